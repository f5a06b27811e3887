#!/usr/bin/env bash
# The container image, built by buildah on a base that debootstrap makes from this host's own Debian
# mirror. Its commands run in a chroot, which needs no container runtime.
# shellcheck source=tests/packaging/checks.sh
source tests/packaging/checks.sh

work=$(mktemp -d -t leafd-image.XXXXXX)
trap 'rm -rf --one-file-system "$work"' EXIT
export BUILDAH_ISOLATION=chroot
buildah=(buildah --root "$work/images" --runroot "$work/run" --storage-driver vfs)

the_dockerfile_builds() {
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' | head -n 1)
    debootstrap --variant=minbase bookworm "$work/base" "$mirror"
    base=$("${buildah[@]}" from scratch)
    "${buildah[@]}" add "$base" "$work/base" /
    "${buildah[@]}" commit --rm "$base" base
    "${buildah[@]}" build --pull-never --build-arg BASE=localhost/base --tag leafd \
        --file scripts/packaging/Dockerfile .
    mkdir "$work/volume" "$work/second-volume"
    chown 999 "$work/volume" "$work/second-volume"
}

# Runs a command in a new container, with the folder $1 as its volume.
in_container() {
    local volume=$1
    shift
    exec "${buildah[@]}" run --volume "$work/$volume:/var/lib/leafd" \
        "$("${buildah[@]}" from --pull-never leafd)" -- "$@"
}

it_makes_no_store_until_one_is_named() {
    for program in leafd 'leafctl tag add orders'; do
        read -ra words <<<"$program"
        if (in_container volume "${words[@]}") 2>"$work/error"; then false; fi
        grep "set leaf.db.url" "$work/error"
    done
    [[ ! -e $work/volume/leaf.db ]]
}

a_new_container_goes_on_from_the_volume() {
    (in_container volume leafctl tag add orders --db-url embedded)
    [[ $(id_from in_container volume leafd --db-url embedded) == 1 ]]
    [[ $(id_from in_container volume leafd --db-url embedded) == 1001 ]]
    [[ $(stat -c %u "$work/volume/leaf.db") == 999 ]]
}

it_serves_from_mysql() {
    url=$(scripts/throwaway-db url "$TEST_DB")
    (in_container second-volume leafctl tag add orders --start 500 --db-url "$url")
    [[ $(id_from in_container second-volume leafd --db-url "$url") == 500 ]]
}

check the_dockerfile_builds
check it_makes_no_store_until_one_is_named
check a_new_container_goes_on_from_the_volume
check it_serves_from_mysql
