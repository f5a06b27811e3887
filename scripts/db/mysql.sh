# shellcheck shell=bash disable=SC2034,SC2154
# What scripts/throwaway-db does for MariaDB and MySQL. The variables are shared with it.

ready='ready for connections'
stop_signal=KILL

find_server() {
    bin=${bin:-${TEST_DB_BIN:-}}
    local path=${bin:-$PATH:/usr/sbin}
    if server=$(PATH=$path command -v mariadbd); then
        own_options=(--innodb-log-file-size=16M --innodb-use-native-aio=0 ${fast:+--debug-no-sync})
    elif server=$(PATH=$path command -v mysqld); then
        own_options=(--innodb-use-native-aio=0 --loose-innodb-redo-log-capacity=16M
            --loose-mysqlx=OFF)
        # conda-forge's 5.7 looks for these in the wrong place.
        local home=${server%/*/*}
        [[ ! -d $home/lib/plugin ]] ||
            own_options+=(--plugin-dir="$home/lib/plugin" --lc-messages-dir="$home/share/mysql")
    else
        fail "no mariadbd or mysqld in $path; run scripts/install-deps database"
    fi
    ((EUID != 0)) || own_options+=(--user=root)
    [[ -z $fast ]] || own_options+=(--innodb-flush-method=nosync --innodb-doublewrite=0)
}

initialize() {
    local create=("$server" --no-defaults --initialize-insecure)
    if [[ $server == */mariadbd ]]; then
        create=("${bin:+$bin/}mariadb-install-db" --no-defaults --skip-test-db --skip-name-resolve)
    fi
    TMPDIR=$dir "${create[@]}" --datadir="$dir/data" "${own_options[@]}" >"$dir/log" 2>&1 ||
        fail "cannot create the data folder: $(cat "$dir/log")"
    rm -f "$dir/data/auto.cnf" # MySQL's identity, which copies must not share
}

create_account() {
    cat >"$dir/first-start.sql" <<END
SET sql_log_bin = 0;
CREATE DATABASE leaf CHARACTER SET utf8mb4;
CREATE USER leaf@'%' IDENTIFIED BY '$(<"$dir/password")';
GRANT ALL ON *.* TO leaf@'%' WITH GRANT OPTION;
END
    own_options+=(--init-file="$dir/first-start.sql")
}

spell_command() {
    server_command=("$server" --no-defaults --datadir="$dir/data" --tmpdir="$dir"
        --socket="$dir/socket" --pid-file="$dir/pid" --bind-address=127.0.0.1
        --port="$(<"$dir/port")" --skip-name-resolve --max-connections=1000
        --innodb-buffer-pool-size=64M --performance-schema=OFF
        "${own_options[@]}" "${extra_options[@]}")
}

run_client() {
    MYSQL_PWD=$(<"$dir/password") exec mariadb --no-defaults --host=127.0.0.1 \
        --port="$(<"$dir/port")" --user=leaf --database=leaf --default-character-set=utf8mb4 "$@"
}
