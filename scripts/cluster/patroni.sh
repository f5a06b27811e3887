#!/usr/bin/env bash
# PostgreSQL under Patroni for throwaway-cluster, whose variables and functions it shares. A
# database's pid is its Patroni's. Nodes list all three, so nothing stands in front.
# shellcheck disable=SC2034,SC2154

helper=etcd
unset "${!PATRONI_@}" "${!ETCD_@}" "${!PG@}"

sql() { "$scripts/throwaway-db" sql "$dir/$1" --quiet --tuples-only --no-align --command="$2"; }
db_url() { echo "postgres://leafd:$password@$(address db1),$(address db2),$(address db3)/leaf"; }
show_helper() { show etcd running "$(address etcd)"; }
route_to() { note_primary "$1"; }

ask() { curl --noproxy '*' --silent --fail --max-time 60 "http://$1" "${@:2}"; }
api() { echo "127.0.0.1:$(<"$dir/$1/api-port")"; }
is_standby() { [[ -e $dir/$1/data/standby.signal ]]; }

# A check costs Patroni and PostgreSQL more than a moment, so they get a rest between two.
reports() {
    [[ -e /proc/$(<"$dir/$1/pid") ]] || fail "$1 has ended: $(tail -n 30 "$dir/$1/log")"
    ask "$(api "$1")/$2" --output /dev/null || ! sleep 0.15
}

start_etcd() {
    local peers
    mkdir -m 700 "$dir/etcd"
    "$scripts/throwaway-db" reserve-port >"$dir/etcd/port"
    peers=http://127.0.0.1:$("$scripts/throwaway-db" reserve-port)
    etcd --data-dir "$dir/etcd/data" --initial-cluster "default=$peers" --election-timeout 500 \
        --listen-peer-urls "$peers" --initial-advertise-peer-urls "$peers" \
        --listen-client-urls "http://$(address etcd)" \
        --advertise-client-urls "http://$(address etcd)" </dev/null &>"$dir/etcd/log" &
    echo $! >"$dir/etcd/pid"
    disown
    wait_for "etcd to start" ask "$(address etcd)/health" --output /dev/null
}

# The folder is one that `throwaway-db sql` can use.
configure() {
    local home=$dir/$1 waits=true
    [[ $replication == synchronous ]] || waits=false
    mkdir -m 700 "$home"
    echo postgres >"$home/kind"
    echo "$password" >"$home/password"
    "$scripts/throwaway-db" reserve-port >"$home/port"
    "$scripts/throwaway-db" reserve-port >"$home/api-port"
    cat >"$home/patroni.yml" <<END
scope: leaf
name: $1
etcd3: {host: "$(address etcd)"}
restapi:
  listen: $(api "$1")
  connect_address: $(api "$1")
  authentication: {username: leaf, password: "$password"}
watchdog: {mode: "off"}
bootstrap:
  initdb: [no-sync, encoding: UTF8, locale: C, wal-segsize: "1"]
  dcs:
    loop_wait: 1
    synchronous_mode: $waits
    synchronous_mode_strict: $waits
    # With one, the other may be ahead of it, and must be rewound before its promotion is of use.
    synchronous_node_count: 2
    maximum_lag_on_failover: 1000000000
postgresql:
  bin_dir: $(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
  data_dir: $home/data
  pgpass: $home/pgpass
  listen: $(address "$1")
  connect_address: $(address "$1")
  authentication:
    superuser: {username: leaf, password: "$password"}
    replication: {username: replicator, password: "$password"}
  pg_hba: [host all all 127.0.0.1/32 scram-sha-256, host replication all 127.0.0.1/32 scram-sha-256]
  basebackup: [no-sync, checkpoint: fast]
  parameters:
    unix_socket_directories: ""
    shared_buffers: 16MB
    # A new primary commits nothing until a standby follows it, which by default tries every 5 s.
    wal_retrieve_retry_interval: 100ms
    dynamic_shared_memory_type: mmap
END
    # Not fsync=off, of which leafd would warn.
    echo "${fast:+libeatmydata.so}" >"$home/preload"
}

# PostgreSQL refuses to run as root.
start_database() {
    local as_owner=()
    if ((EUID == 0)); then
        as_owner=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
        chmod 711 "$dir"
        chown -R nobody: "$dir/$1"
        "${as_owner[@]}" test -w "$dir/$1" ||
            fail "PostgreSQL runs as the user nobody, who must be able to reach $dir"
    fi
    "${as_owner[@]}" env --chdir="$dir/$1" HOME="$dir/$1" LD_PRELOAD="$(<"$dir/$1/preload")" \
        patroni "$dir/$1/patroni.yml" </dev/null &>>"$dir/$1/log" &
    echo $! >"$dir/$1/pid"
    disown
}

streams() { answers "$primary" "SELECT state FROM pg_stat_replication
                                WHERE application_name = '$1'" streaming || ! sleep 0.15; }

# In synchronous mode Patroni promotes only a standby that it has recorded as such.
wait_for_standbys() {
    local db
    for db in $(live_replicas); do
        wait_for "$db to stream" streams "$db"
        wait_for "$db to be $replication" reports "$db" "$replication"
    done
}

start_databases() {
    local db
    { command -v patroni && command -v etcd; } >/dev/null ||
        fail "there is no patroni or no etcd; run scripts/install-deps database patroni"
    start_etcd
    for db in db1 db2 db3; do configure "$db"; done
    start_database db1
    wait_for "db1 to lead" reports db1 primary
    "$scripts/throwaway-db" sql "$dir/db1" --quiet --dbname=postgres <<END
SET synchronous_commit = local;
CREATE DATABASE leaf;
\\connect leaf
SET synchronous_commit = local;
$(<"$scripts/../sql/postgres.sql")
CREATE USER leafd PASSWORD '$password';
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO leafd;
END
    start_database db2
    start_database db3
    for db in db2 db3; do wait_for "$db to follow" reports "$db" replica; done
    wait_for_standbys
}

orphan_primary() {
    end_part KILL "$primary"
    echo "$primary has lost its Patroni"
}

is_postmaster() { grep -qsF -- "$dir/$1/data" "/proc/$2/cmdline"; }
is_no_postmaster() { ! is_postmaster "$@"; }

# Ends a database's Patroni, and sends $2 to all its server's processes. Sets `lock` if it had any.
signal_database() {
    local children
    end_part KILL "$1"
    mapfile -t lock 2>/dev/null <"$dir/$1/data/postmaster.pid" || return 1
    is_postmaster "$1" "${lock[0]}" || return 1
    kill -STOP "${lock[0]}"
    mapfile -t children < <(pgrep --parent "${lock[0]}")
    kill "-$2" "${children[@]}" "${lock[0]}" || true # one may have just ended
}

freeze_primary() {
    signal_database "$primary" STOP || fail "$primary is dead"
    echo "$primary is silent"
}

kill_database() {
    local lock
    signal_database "$1" KILL || return 0
    wait_for "$1 to end" is_no_postmaster "$1" "${lock[0]}"
    # Its shared memory would outlast it.
    [[ -z ${lock[6]:-} ]] || ipcrm --shmem-id "${lock[6]##* }"
}

rebuild_replica() {
    kill_database "$1"
    rm -rf "$dir/$1/data"
    start_database "$1"
    wait_for "$1 to follow" reports "$1" replica
    wait_for_standbys
}

describe() {
    sql "$1" "SELECT '  at ' || CASE WHEN pg_is_in_recovery()
              THEN pg_last_wal_replay_lsn() || ', read-only' ELSE pg_current_wal_lsn()::text END"
}

# Anywhere but in its wait, it may hold a lock that the whole server needs.
freeze_sender() {
    kill -STOP "$1"
    answers "$primary" "SELECT wait_event FROM pg_stat_activity WHERE pid = $1" WalSenderMain ||
        ! kill -CONT "$1"
}

# If their connections were closed, Patroni would stop counting on the standbys.
cut_replicas() {
    local position sender
    wait_for_standbys
    position=$(sql "$primary" "SELECT pg_current_wal_flush_lsn()")
    wait_for "the standbys to catch up" answers "$primary" \
        "SELECT bool_and(flush_lsn >= '$position') FROM pg_stat_replication" t
    for sender in $(sql "$primary" "SELECT pid FROM pg_stat_replication"); do
        wait_for "a sender to rest" freeze_sender "$sender"
    done
}

# A promotion removes standby.signal just before the server takes writes.
find_promoted() {
    for successor in "$@"; do is_standby "$successor" || return 0; done
    false
}

wait_for_promotion() {
    local standbys
    mapfile -t standbys < <(live_replicas)
    wait_for "Patroni to promote a standby" find_promoted "${standbys[@]}"
}

# Patroni elects one when the leader's lease ends, which would take up to 30 s.
elect_successor() {
    local key lease
    key=$(printf %s "/service/leaf/members/$primary" | base64)
    lease=$(ask "$(address etcd)/v3/kv/range" --data "{\"key\": \"$key\"}" |
        sed -n 's/.*"lease":"\([0-9]*\)".*/\1/p')
    [[ -z $lease ]] || ask "$(address etcd)/v3/lease/revoke" --data "{\"ID\": $lease}" >/dev/null
    wait_for_promotion
}

# Patroni's answer comes well after the promotion.
hand_over() {
    wait_for_standbys
    ask "$(api "$primary")/switchover" --user "leaf:$(<"$dir/$primary/password")" \
        --data "{\"leader\": \"$primary\"}" </dev/null &>/dev/null &
    wait_for_promotion
}
