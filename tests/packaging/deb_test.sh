#!/usr/bin/env bash
# The Debian package under the real dpkg, in a copy-on-write view of this system that no other
# process sees and that ends with the test.

if [[ $# == 0 ]]; then
    architecture=$(dpkg --print-architecture)
    scratch=$(mktemp -d -t leafd-deb.XXXXXX)
    trap 'rmdir "$scratch"' EXIT
    as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" unshare --mount --propagation private "$0" prepare "$scratch" \
        "$BUILD/leafd_${VERSION}_$architecture.deb" "$RELEASED/leafd_1.0.0_$architecture.deb"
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
    cp "$4" "$root/tmp/old.deb"
    cp "$0" tests/packaging/checks.sh docs/examples/embed.c "$root/tmp"
    rm -rf "$root"/{etc,var/lib}/leafd
    rm -f "$root/var/lib/man-db/auto-update" # or each install would index the manual pages
    exec chroot "$root" /tmp/deb_test.sh inside
fi

[[ $1 == inside && -e /tmp/leafd.deb ]] || exit
cd /tmp || exit
# shellcheck source=tests/packaging/checks.sh
. ./checks.sh
PATH=/usr/sbin:/usr/bin:/sbin:/bin
settings=/etc/leafd/leaf.properties

# Runs the unit's command as the unit's user.
service() {
    local unit=/usr/lib/systemd/system/leafd.service user command
    user=$(sed -n 's/^User=//p' $unit)
    read -ra command < <(sed -n 's/^ExecStart=//p' $unit)
    exec setpriv --reuid="$user" --regid="$user" --init-groups "${command[@]}" "$@"
}

the_package_installs_with_its_user_and_its_libraries_named() {
    dpkg --install leafd.deb
    [[ $(stat -c '%U %a' /var/lib/leafd) == "leafd 700" ]]
    [[ $(stat -c '%U %G %a' /etc/leafd) == "root leafd 750" ]]
    depends=$(dpkg-deb --field leafd.deb Depends)
    for package in lib{c6,microhttpd,sqlite3,sodium,uv1,jansson,pq5,glib2.0} tzdata; do
        [[ $depends == *"$package"* ]]
    done
    [[ $depends != *libunistring* ]]
    [[ $(ldconfig -p) == *libleaf.so.1* ]]
    systemd-analyze verify --man=no leafd.service
}

the_service_refuses_to_start_until_a_store_is_chosen() {
    [[ $(leafctl-service check) == *"no store is named"* ]]
    [[ $(id_from service 2>&1) == *"no store is named"* ]]
    [[ ! -e /var/lib/leafd/leaf.db ]]
}

the_service_serves_a_tag_that_leafctl_service_adds() {
    sed -i 's/^#leaf.db.url=/leaf.db.url=/' $settings
    leafctl-service tag add orders --step 10
    [[ $(id_from service) == 1 ]]
    [[ -z $(find /var/lib/leafd ! -user leafd) ]]
}

an_upgrade_keeps_edited_settings() {
    echo leaf.name=edited >>$settings
    dpkg --install leafd.deb
    grep edited $settings
}

a_purge_keeps_the_store_so_that_ids_go_on_after_a_new_install() {
    dpkg --purge leafd
    [[ ! -e /usr/bin/leafd && ! -e /etc/leafd ]]
    dpkg --install leafd.deb
    (($(id_from service) > 10))
}

# Adds IDs of every mode to the files in ids/. Those that share the tag's counter share a file.
take_ids() {
    local range
    for mode in segment sequence; do
        ask "$mode/get/orders?count=100" >>ids/counted
    done
    range=$(ask segment/range/orders)
    [[ $range =~ \"first\":\"([0-9]+)\".*\"last\":\"([0-9]+)\" ]]
    seq "${BASH_REMATCH[@]:1}" >>ids/counted
    setpriv --reuid=leafd --regid=leafd --init-groups env LEAF_CONFIG=$settings \
        LEAF_SNOWFLAKE_ENABLE=false ./embed orders >>ids/counted
    ask 'opaque/get/orders?digits=12&count=100' >>ids/opaque
    ask 'snowflake/get?count=100' >>ids/snowflake
    ask 'uuid/get?count=100' >>ids/uuid
}

# Installs a package over the running service, and restarts that as postinst has systemd do.
replace_with() {
    dpkg --force-confold --install "$1"
    stop_node
    start_node service
    grep -F "leafd $(dpkg-deb --field "$1" Version)," "$node_log"
}

a_running_1_0_0_upgrades_goes_back_and_upgrades_with_no_repeat() {
    local package opaque decoded
    dpkg --purge leafd
    rm -r /var/lib/leafd
    dpkg --install old.deb
    printf '%s\n' leaf.db.url=embedded leaf.snowflake.worker=7 >>$settings
    leafctl-service tag add orders
    cc embed.c -lleaf -o embed
    mkdir ids
    start_node service
    take_ids
    opaque=$(head -n 1 ids/opaque)
    decoded=$(leafctl-service decode opaque orders "$opaque")

    for package in leafd.deb old.deb leafd.deb; do
        replace_with $package
        take_ids
        leafctl-service check
        [[ $(leafctl-service decode opaque orders "$opaque") == "$decoded" ]]
    done
    for file in ids/*; do
        (($(wc -l <"$file") >= 400))
        [[ -z $(sort "$file" | uniq --repeated) ]]
    done
    sort --check --numeric-sort ids/snowflake
    leafctl-service decode snowflake "$(tail -n 1 ids/snowflake)" | grep '"worker": *7\b'
}

after_the_first_rule_1_0_0_refuses_the_store() {
    leafctl-service tag add so --pattern 'SO{YYYY}-{000}' --restart year --zone Asia/Shanghai
    start_node service
    [[ $(ask id/so) == SO20??-001 ]]
    stop_node
    dpkg --force-confold --install old.deb
    [[ $(id_from service 2>&1) == *format* ]]
}

# Release 1.0.0's settings named no store, and its service made one.
an_embedded_store_that_no_setting_names_serves_on() {
    local last
    dpkg --purge leafd
    rm -r /var/lib/leafd
    dpkg --install old.deb
    leafctl-service tag add orders
    last=$(id_from service)
    dpkg --install leafd.deb
    (($(id_from service) > last))
}

check the_package_installs_with_its_user_and_its_libraries_named
check the_service_refuses_to_start_until_a_store_is_chosen
check the_service_serves_a_tag_that_leafctl_service_adds
check an_upgrade_keeps_edited_settings
check a_purge_keeps_the_store_so_that_ids_go_on_after_a_new_install
check a_running_1_0_0_upgrades_goes_back_and_upgrades_with_no_repeat
check after_the_first_rule_1_0_0_refuses_the_store
check an_embedded_store_that_no_setting_names_serves_on
