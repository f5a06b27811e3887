#!/usr/bin/env bash
# MariaDB's replication for throwaway-cluster, whose variables and functions it shares.
# shellcheck disable=SC2034,SC2154

# shellcheck source=scripts/cluster/mysql.sh
source "$scripts/cluster/mysql.sh"

# Only the primary waits for acknowledgements, so crown turns that on. The timeout is 49 days.
server_options=(--read-only --log-slave-updates --binlog-format=ROW --gtid-strict-mode
    --rpl-semi-sync-slave-enabled --rpl-semi-sync-master-wait-point=AFTER_SYNC
    --rpl-semi-sync-master-timeout=4294967295 --rpl-semi-sync-master-wait-no-slave)

follow() {
    sql "$1" "STOP SLAVE; SET GLOBAL gtid_slave_pos = @@gtid_binlog_pos;
              CHANGE MASTER TO master_host = '127.0.0.1', master_port = $(<"$dir/$2/port"),
                  master_user = 'leaf', master_password = '$(<"$dir/$2/password")',
                  master_use_gtid = slave_pos;
              START SLAVE"
}

# Makes $1 the primary of the databases that follow it in the arguments.
crown() {
    local db waits=OFF
    [[ $replication == asynchronous ]] || waits=ON
    sql "$1" "STOP SLAVE; RESET SLAVE ALL; SET GLOBAL rpl_semi_sync_master_enabled = $waits"
    for db in "${@:2}"; do follow "$db" "$1"; done
    sql "$1" "SET GLOBAL read_only = OFF"
}

catch_up() {
    answers "$1" "SELECT MASTER_GTID_WAIT('$2', 20)" 0 || fail "$1 has not applied $2"
}

begin_replication() { crown db1 db2 db3; }

# A former primary may have commits that its successor lacks, so it starts again from a dump.
rebuild_replica() {
    local dump=$dir/$1/dump.sql position
    start_database "$1"
    MYSQL_PWD=$(<"$dir/$primary/password") mariadb-dump --no-defaults --host=127.0.0.1 --user=leaf \
        --port="$(<"$dir/$primary/port")" --single-transaction --master-data=2 --gtid leaf >"$dump"
    position=$(sed -n "s/^-- SET GLOBAL gtid_slave_pos='\(.*\)';/\1/p" "$dump")
    "$scripts/throwaway-db" sql "$dir/$1" <"$dump"
    sql "$1" "RESET MASTER; SET GLOBAL gtid_binlog_state = '$position'"
    follow "$1" "$primary"
}

describe() {
    sql "$1" "SELECT CONCAT('  at ', @@gtid_binlog_pos, IF(@@read_only, ', read-only', ''))"
}

cut_replicas() {
    local db position
    position=$(sql "$primary" "SELECT @@gtid_binlog_pos")
    for db in $(live_replicas); do
        catch_up "$db" "$position"
        sql "$db" "STOP SLAVE IO_THREAD"
    done
}

# A commit is acknowledged once one replica has received it, which is before any has applied it.
elect_successor() {
    local db received most=-1 other
    for db in $(live_replicas); do
        received=$("$scripts/throwaway-db" sql "$dir/$db" --vertical \
            --execute='STOP SLAVE IO_THREAD; SHOW SLAVE STATUS' | sed -n 's/.*Gtid_IO_Pos: //p')
        catch_up "$db" "$received"
        if ((${received##*-} > most)); then most=${received##*-} successor=$db; fi
    done
    other=$(live_replicas | grep -vx "$successor")
    crown "$successor" "$other"
}

hand_over() {
    local others
    sql "$successor" "START SLAVE"
    catch_up "$successor" "$(sql "$primary" "SET GLOBAL read_only = ON; SELECT @@gtid_binlog_pos")"
    sql "$primary" "SET GLOBAL rpl_semi_sync_master_enabled = OFF"
    mapfile -t others < <(live_replicas | grep -vx "$successor")
    crown "$successor" "$primary" "${others[@]}"
}
