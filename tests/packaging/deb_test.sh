#!/usr/bin/env bash
# The Debian package under the real dpkg, in a copy-on-write view of this system that no other
# process sees and that ends with the test.

if [[ $# == 0 ]]; then
    package=$BUILD/leafd_${VERSION}_$(dpkg --print-architecture).deb
    scratch=$(mktemp -d -t leafd-deb.XXXXXX)
    trap 'rmdir "$scratch"' EXIT
    as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" unshare --mount --propagation private "$0" prepare "$scratch" "$package" "$RELEASED"
    exit
fi

if [[ $1 == prepare ]]; then
    set -e
    scratch=$2 root=$2/root
    mount -t tmpfs scratch "$scratch"
    mkdir "$scratch"/{root,upper,work}
    mount -t overlay system -o "lowerdir=/,upperdir=$scratch/upper,workdir=$scratch/work" "$root"
    # With an empty /run, the package's scripts find no systemd to talk to.
    for folder in run tmp dev; do
        mount -t tmpfs empty "$root/$folder"
    done
    cp -a /dev/{null,random,urandom} "$root/dev"
    ln -s /proc/self/fd "$root/dev/fd"
    mount -t proc proc "$root/proc"
    cp "$3" "$root/tmp/leafd.deb"
    cp "$0" tests/packaging/checks.sh "$root/tmp"
    install -D -t "$root/tmp/released" "$4"/{leafd,leafctl,conf/leaf.properties}
    rm -rf "$root"/{etc,var/lib}/leafd
    exec chroot "$root" /tmp/deb_test.sh inside
fi

[[ $1 == inside && -e /tmp/leafd.deb ]] || exit
cd /tmp || exit
# shellcheck source=tests/packaging/checks.sh
. ./checks.sh
PATH=/usr/sbin:/usr/bin:/sbin:/bin

# Runs the unit's command as the unit's user.
id_from_the_service() {
    local unit=/usr/lib/systemd/system/leafd.service user command
    user=$(sed -n 's/^User=//p' $unit)
    read -ra command < <(sed -n 's/^ExecStart=//p' $unit)
    id_from setpriv --reuid="$user" --regid="$user" --init-groups "${command[@]}"
}

the_package_installs_with_its_user_and_its_libraries_named() {
    dpkg --install leafd.deb
    [[ $(stat -c '%U %a' /var/lib/leafd) == "leafd 700" ]]
    [[ $(stat -c '%U %G %a' /etc/leafd) == "root leafd 750" ]]
    for library in libc6 libmicrohttpd libsqlite3 libsodium libuv1 libjansson; do
        [[ $(dpkg-deb --field leafd.deb Depends) == *"$library"* ]]
    done
    [[ $(ldconfig -p) == *libleaf.so.1* ]]
    systemd-analyze verify --man=no leafd.service
}

the_service_refuses_to_start_until_a_store_is_chosen() {
    [[ $(leafctl-service check) == *"no store is named"* ]]
    [[ $(id_from_the_service 2>&1) == *"no store is named"* ]]
    [[ ! -e /var/lib/leafd/leaf.db ]]
}

the_service_serves_a_tag_that_leafctl_service_adds() {
    sed -i 's/^#leaf.db.url=/leaf.db.url=/' /etc/leafd/leaf.properties
    leafctl-service tag add orders --step 10
    [[ $(id_from_the_service) == 1 ]]
    [[ -z $(find /var/lib/leafd ! -user leafd) ]]
}

an_upgrade_keeps_edited_settings() {
    echo leaf.name=edited >>/etc/leafd/leaf.properties
    dpkg --install leafd.deb
    grep edited /etc/leafd/leaf.properties
}

a_purge_keeps_the_store_so_that_ids_go_on_after_a_new_install() {
    dpkg --purge leafd
    [[ ! -e /usr/bin/leafd && ! -e /etc/leafd ]]
    dpkg --install leafd.deb
    (($(id_from_the_service) > 10))
}

# Release 1.0.0's settings named no store, and its service made one.
an_embedded_store_of_release_1_0_0_serves_on_with_its_settings_or_the_new_ones() {
    local settings=/etc/leafd/leaf.properties last id
    rm -f /var/lib/leafd/*
    sed 's|^#leaf.data_dir=.*|leaf.data_dir=/var/lib/leafd|' released/leaf.properties >old
    local as_leafd=(setpriv --reuid=leafd --regid=leafd --init-groups)
    "${as_leafd[@]}" released/leafctl --config old tag add orders
    last=$(id_from "${as_leafd[@]}" released/leafd --config old)
    cp $settings new
    for file in new old; do
        cp $file $settings
        id=$(id_from_the_service)
        ((id > last))
        last=$id
    done
}

check the_package_installs_with_its_user_and_its_libraries_named
check the_service_refuses_to_start_until_a_store_is_chosen
check the_service_serves_a_tag_that_leafctl_service_adds
check an_upgrade_keeps_edited_settings
check a_purge_keeps_the_store_so_that_ids_go_on_after_a_new_install
check an_embedded_store_of_release_1_0_0_serves_on_with_its_settings_or_the_new_ones
