#!/usr/bin/env bash
# What MariaDB's and MySQL's clusters have in common: their servers, and HAProxy in front.
# shellcheck disable=SC2034,SC2154

helper=haproxy

sql() { "$scripts/throwaway-db" sql "$dir/$1" --batch --skip-column-names --execute="$2"; }

start_database() {
    local options
    mapfile -t options <"$dir/db-options"
    "$scripts/throwaway-db" start --dir "$dir/$1" "${options[@]}" --server-id="${1#db}" \
        --log-bin=binlog --relay-log=relay "${server_options[@]}" >/dev/null
}

start_databases() {
    local n starting=()
    command -v haproxy >/dev/null || fail "there is no haproxy; run scripts/install-deps test"
    printf '%s\n' --password "$password" ${group_bin:+--bin "$group_bin"} ${fast:+--fast} -- \
        --sync-binlog=$((fast ? 0 : 1)) >"$dir/db-options"
    for n in 1 2 3; do
        start_database "db$n" &
        starting+=($!)
    done
    local failed=0
    for n in "${starting[@]}"; do wait "$n" || failed=1; done
    ((!failed)) || exit 1
    begin_replication
    sql db1 "$(<"$scripts/../sql/mysql.sql")
             CREATE USER leafd@'%' IDENTIFIED BY '$password';
             GRANT SELECT, INSERT, UPDATE, DELETE ON leaf.* TO leafd@'%'"
    mkdir "$dir/haproxy"
    "$scripts/throwaway-db" reserve-port >"$dir/haproxy/port"
    route_to db1
}

kill_database() { end_part KILL "$1"; }
db_url() { echo "mysql://leafd:$password@$(address haproxy)/leaf"; }
show_helper() { show haproxy "to $primary" "$(address haproxy)"; }

# A reload leaves open connections where they are: leaving the old primary is up to the nodes.
route_to() {
    note_primary "$1"
    cat >"$dir/haproxy/haproxy.cfg" <<END
global
    nbthread 1
    maxconn 200
    hard-stop-after 30s
listen writer
    mode tcp
    bind $(address haproxy)
    timeout connect 1s
    timeout client 1m
    timeout server 1m
    retries 0
    server $primary $(address "$primary")
END
    local reload=()
    has_ended haproxy || reload=(-sf "$(<"$dir/haproxy/pid")")
    haproxy -db -f "$dir/haproxy/haproxy.cfg" "${reload[@]}" </dev/null &>>"$dir/haproxy/log" &
    echo $! >"$dir/haproxy/pid"
    wait_for "HAProxy to reach $primary" leads_to "$primary"
}

leads_to() {
    [[ $("$scripts/throwaway-db" sql "$dir/$1" --port="$(<"$dir/haproxy/port")" --batch \
        --skip-column-names --execute='SELECT @@port' 2>&1) == "$(<"$dir/$1/port")" ]]
}
