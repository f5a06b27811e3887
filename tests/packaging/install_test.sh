#!/usr/bin/env bash
# `make install` and what it installs, used from outside the checkout.
. tests/packaging/checks.sh

checkout=$PWD
scratch=$(mktemp -d -t leafd-install.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
prefix=$scratch/prefix
export HOME=$scratch/home PKG_CONFIG_PATH=$prefix/lib/pkgconfig
cd "$scratch" || exit

make_here() {
    make --silent -C "$checkout" BUILD="$BUILD" LDCONFIG=true "$@"
}

the_installed_programs_serve_an_id() {
    make_here install PREFIX="$prefix"
    "$prefix/bin/leafctl" tag add orders
    [[ $(id_from "$prefix/bin/leafd") == 1 ]]
    [[ $(cd "$prefix/share/leafd/sql" && echo *) == "from-tinyid.sql mysql.sql postgres.sql" ]]
}

# shellcheck disable=SC2046 # pkg-config prints several words
the_example_links_shared_and_static_through_pkg_config() {
    local compile=(cc -std=c11 -Wall -Wextra -Werror "$checkout/docs/examples/embed.c")
    "$prefix/bin/leafctl" tag add shared static --start 7
    "${compile[@]}" $(pkg-config --cflags --libs leaf) -o shared
    [[ $(readelf -d shared) == *"[libleaf.so.1]"* ]]
    [[ $(LD_LIBRARY_PATH=$prefix/lib ./shared shared) == "$(seq 7 11)" ]]
    "${compile[@]}" -l:libleaf.a -Wl,--as-needed $(pkg-config --static --cflags --libs leaf) \
        -o static
    [[ $(readelf -d static) != *libleaf* ]]
    [[ $(./static static) == "$(seq 7 11)" ]]
    [[ $(./static missing 2>&1) == *"leafctl tag add"* ]]
}

# shellcheck disable=SC2046
the_header_serves_cplusplus() {
    c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -x c++ "$checkout/docs/examples/embed.c" \
        $(pkg-config --cflags --libs leaf) -o cplusplus
}

both_libraries_export_leaf_names_alone() {
    local shared static
    shared=$(nm --dynamic --defined-only --format=just-symbols "$prefix/lib/libleaf.so" | sort)
    static=$(nm --extern-only --defined-only --format=just-symbols "$prefix/lib/libleaf.a" | sort)
    [[ $shared == *leaf_open* && $shared == "$static" ]]
    for name in $shared; do
        [[ $name == leaf_* ]]
        grep -qw "$name" "$prefix/include/leaf.h"
    done
    [[ $(readelf -d "$prefix/lib/libleaf.so.1") == *"soname: [libleaf.so.1]"* ]]
    [[ $(pkg-config --modversion leaf) == "$VERSION" ]]
}

the_binaries_are_hardened() {
    for file in "$prefix"/bin/{leafd,leafctl} "$prefix/lib/libleaf.so"; do
        readelf --wide --file-header --segments --dynamic --dyn-syms "$file" >elf
        for sign in 'Type: *DYN' GNU_RELRO BIND_NOW 'GNU_STACK.* RW ' __stack_chk_fail printf_chk; do
            grep -q "$sign" elf
        done
    done
}

the_manual_pages_are_well_formed_and_have_every_flag_and_command() {
    local pages=$prefix/share/man/man8 term
    mandoc -T lint -W warning "$pages"/{leafd,leafctl}.8
    mandoc -T ascii -O width=200 "$pages"/{leafd,leafctl}.8 | sed 's/.\x08//g' >manual
    "$prefix/bin/leafctl" --help | sed -n 's/^  \([^ ]\+\( [^ ]\+\)*\).*/\1/p' >terms
    (($(wc -l <terms) > 40))
    while read -r term; do
        grep -qF -- "$term" manual
    done <terms
}

systemd_accepts_the_unit_and_finds_it_confined() {
    local unit=$prefix/lib/systemd/system/leafd.service complaints
    complaints=$(systemd-analyze verify --man=no "$unit" 2>&1)
    [[ $complaints != *leafd* ]]
    systemd-analyze security --offline=true --threshold=20 "$unit"
}

uninstall_removes_all_but_edited_settings() {
    local places=(DESTDIR="$scratch/staged root" PREFIX=/usr)
    local settings="$scratch/staged root/etc/leafd/leaf.properties"
    make_here install "${places[@]}"
    grep -x libdir=/usr/lib "staged root/usr/lib/pkgconfig/leaf.pc"
    make_here uninstall "${places[@]}"
    [[ -z $(find "staged root" ! -type d) ]]

    make_here install "${places[@]}"
    echo leaf.name=edited >>"$settings"
    make_here install "${places[@]}"
    make_here uninstall "${places[@]}"
    [[ $(find "$scratch/staged root" ! -type d) == "$settings" ]]
    grep edited "$settings"
}

# One unoptimised build serves for both, as the archive holds what the clone does.
a_clone_and_its_archive_install_and_serve_an_id() {
    git clone --quiet "file://$checkout" clone
    make --silent -C clone dist
    tar -xf "clone/build/leafd-$VERSION.tar.gz"
    diff --recursive --exclude=.git --exclude=build clone "leafd-$VERSION"
    make --silent -C "leafd-$VERSION" -j2 install CFLAGS=-O0 PREFIX="$scratch/cloned" LDCONFIG=true
    rm -rf clone "leafd-$VERSION"
    cloned/bin/leafctl --data-dir data tag add orders --start 42
    [[ $(id_from cloned/bin/leafd --data-dir data) == 42 ]]
}

check the_installed_programs_serve_an_id
check the_example_links_shared_and_static_through_pkg_config
check the_header_serves_cplusplus
check both_libraries_export_leaf_names_alone
check the_binaries_are_hardened
check the_manual_pages_are_well_formed_and_have_every_flag_and_command
check systemd_accepts_the_unit_and_finds_it_confined
check uninstall_removes_all_but_edited_settings
check a_clone_and_its_archive_install_and_serve_an_id
