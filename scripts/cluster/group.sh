#!/usr/bin/env bash
# MySQL's Group Replication for throwaway-cluster, whose variables and functions it shares.
# shellcheck disable=SC2034,SC2154

# shellcheck source=scripts/cluster/mysql.sh
source "$scripts/cluster/mysql.sh"

# With its own communication stack the plugin would listen on every interface. Options marked
# "loose" are passed over while the data folder is made, when no plugin is loaded.
server_options=(--gtid-mode=ON --enforce-gtid-consistency --report-host=127.0.0.1
    --plugin-load-add=group_replication.so --loose-group-replication-start-on-boot=OFF
    --loose-group-replication-group-name=1eafd000-0000-4000-8000-000000000000
    --loose-group-replication-communication-stack=MYSQL
    --loose-group-replication-ssl-mode=REQUIRED --loose-group-replication-recovery-use-ssl
    --loose-group-replication-consistency=BEFORE_ON_PRIMARY_FAILOVER
    --loose-group-replication-member-expel-timeout=0)

members=performance_schema.replication_group_members

join_group() {
    sql "$1" "SET GLOBAL group_replication_local_address = '$(address "$1")',
                  GLOBAL group_replication_group_seeds = '$(address db1)',
                  GLOBAL group_replication_bootstrap_group = $2;
              START GROUP_REPLICATION USER = 'leaf', PASSWORD = '$(<"$dir/$1/password")';
              SET GLOBAL group_replication_bootstrap_group = OFF"
    wait_for "$1 to join" answers "$1" \
        "SELECT member_state FROM $members WHERE member_id = @@server_uuid" ONLINE
}

begin_replication() {
    join_group db1 ON
    join_group db2 OFF
    join_group db3 OFF
}

describe() {
    sql "$1" "SELECT CONCAT('  ', LOWER(member_state), IF(@@read_only, ', read-only', ''))
              FROM $members WHERE member_id = @@server_uuid"
}

cut_replicas() { fail "a group has no replicas that could be cut off"; }

find_writer() {
    for successor in $(live_replicas); do
        if answers "$successor" "SELECT @@read_only" 0; then return; fi
    done
    sleep 0.2
    false
}

elect_successor() { wait_for "the group to elect a primary" find_writer; }

hand_over() {
    local id
    id=$(sql "$successor" "SELECT @@server_uuid")
    sql "$primary" "SELECT group_replication_set_as_primary('$id')" >/dev/null
}
