#!/usr/bin/env bash
# What the packaging tests share. Each test is a function, which fails at its first failing command.

unset "${!LEAF_@}" STATE_DIRECTORY XDG_STATE_HOME MAKEFLAGS WERROR

check() {
    local log
    log=$(mktemp)
    (set -exo pipefail && "$1") >"$log" 2>&1
    # shellcheck disable=SC2181 # as a condition, the test would run without set -e
    if (($? == 0)); then echo "ok $1"; else echo "not ok $1" && tail -n 30 "$log"; fi
    rm "$log"
}

# Starts the command as a node at $url, which runs until stop_node or the end of this shell.
start_node() {
    local tries=0
    node_log=$(mktemp)
    "$@" --listen 127.0.0.1:0 >"$node_log" 2>&1 &
    node=$!
    trap stop_node EXIT
    until url=$(grep -om 1 'http://[0-9.:]*' "$node_log"); do
        kill -0 $node && ((++tries < 600)) || exit
        sleep 0.05
    done
}

stop_node() {
    trap - EXIT
    if kill "$node"; then wait "$node"; fi
    cat "$node_log" >&2
    rm "$node_log"
}

ask() {
    curl --silent --show-error --fail --noproxy '*' "$url/api/$1"
}

# Starts the command as a node, prints one ID of the tag "orders", and stops it.
id_from() (
    start_node "$@"
    ask segment/get/orders
)
