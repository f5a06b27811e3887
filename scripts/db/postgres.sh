# shellcheck shell=bash disable=SC2034,SC2154
# What scripts/throwaway-db does for PostgreSQL. The variables are shared with it.

ready='ready to accept'
stop_signal=QUIT # which ends its other processes too, and writes nothing

# PostgreSQL refuses to run as root. Changing user clears the signal for a parent's death, by which
# a test's server ends with it.
as_owner=(setpriv)
((EUID != 0)) || as_owner+=(--reuid=nobody --regid="$(id -g nobody)" --clear-groups)
[[ $action != serve ]] || as_owner+=(--pdeathsig=keep)

find_server() {
    bin=${bin:-${TEST_POSTGRES_BIN:-$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)}}
    server=$bin/postgres
    [[ -x $server ]] || fail "no postgres in $bin; run scripts/install-deps database"
    # Not fsync=off, of which leafd would warn.
    [[ -z $fast ]] || as_owner+=(env LD_PRELOAD=libeatmydata.so)
}

hand_over() {
    ((EUID != 0)) || chown nobody: "$dir" "$dir/password"
    "${as_owner[@]}" test -w "$dir" -a -x "$server" ||
        fail "PostgreSQL runs as the user nobody, who must be able to reach $dir and $bin"
}

initialize() {
    hand_over
    (cd "$dir" && "${as_owner[@]}" "$bin/initdb" --pgdata=data --username=leaf --encoding=UTF8 \
        --locale=C --auth-host=scram-sha-256 --auth-local=reject --wal-segsize=1 --no-sync \
        --pwfile=password >log 2>&1) ||
        fail "cannot create the data folder: $(cat "$dir/log")"
}

create_account() {
    hand_over
    printf '%s\n' "ALTER ROLE leaf PASSWORD '$(<"$dir/password")'" 'CREATE DATABASE leaf' |
        (cd "$dir" && "${as_owner[@]}" "$server" --single -F -D data -c exit_on_error=on postgres \
            >log 2>&1) || fail "cannot create the database: $(cat "$dir/log")"
}

spell_command() {
    # The processes of a server that was killed take a moment to notice, and keep the next out.
    while find /proc/[0-9]*/cwd -maxdepth 0 -lname "$dir/data" 2>/dev/null | grep -q .; do
        ((SECONDS < 10)) || fail "a server is running in $dir"
        sleep 0.02
    done
    server_command=(env --chdir="$dir" "${as_owner[@]}" "$server" -D "$dir/data"
        --external-pid-file="$dir/pid" --listen-addresses=127.0.0.1 --port="$(<"$dir/port")"
        --unix-socket-directories= --max-connections=400 --shared-buffers=64MB
        --dynamic-shared-memory-type=mmap "${extra_options[@]}")
}

run_client() {
    PGPASSWORD=$(<"$dir/password") exec psql --no-psqlrc --host=127.0.0.1 \
        --port="$(<"$dir/port")" --username=leaf --dbname=leaf --set=ON_ERROR_STOP=1 "$@"
}

# It lends a session for one transaction at a time, and to another client each time if it can.
spell_pooler() {
    local files=$dir/pooler-$1
    echo "\"leaf\" \"$(<"$dir/password")\"" >"$files.users"
    cat >"$files.ini" <<END
[databases]
* = host=127.0.0.1 port=$(<"$dir/port")
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $1
unix_socket_dir =
auth_type = scram-sha-256
auth_file = $files.users
auth_user = leaf
pool_mode = transaction
server_round_robin = 1
server_login_retry = 1
max_client_conn = 1000
END
    server_command=("${as_owner[@]}" "$(PATH=$PATH:/usr/sbin command -v pgbouncer)"
        "$files.ini") || fail "no pgbouncer; run scripts/install-deps test"
}
