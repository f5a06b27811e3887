/* Two regions, on MySQL and on PostgreSQL, with Python callers that list the nodes of both. */
#include "tests/support/split.h"

#include <stdio.h>

enum {
    REGIONS = 2,
    ROUNDS = 40
};

struct region {
    struct db *db;
    struct leafd *node;
    struct proxy *link; /* by which the other region reaches the node */
    struct process *caller;
};

static size_t rounds_of(struct process *caller)
{
    ck_assert_msg(process_running(caller), "a call failed: %s", process_log(caller));
    return text_count(process_output(caller), "opaque ");
}

static void await_rounds(struct region *regions)
{
    for (struct region *region = regions; region < regions + REGIONS; region++) {
        const size_t before = rounds_of(region->caller);
        WAIT_UNTIL(rounds_of(region->caller) >= before + ROUNDS);
    }
}

/* Adds a caller's IDs of one kind to `history`, and returns the last. */
static int64_t collect(struct history *history, struct process *caller, const char *kind)
{
    int64_t id = 0;
    for (const char *at = process_output(caller); (at = strstr(at, kind)) && strchr(at, '\n');) {
        at += strlen(kind);
        id = strtoll(at, NULL, 10);
        history_add(history, id, id);
    }
    return id;
}

TEST_EACH(callers_outlast_a_cut_link_and_then_the_end_of_either_database, REGIONS)
{
    struct region regions[REGIONS];
    for (int kind = 0; kind < REGIONS; kind++) {
        regions[kind].db = db_new_on(db_server_start_kind(kind, NULL), "ids");
    }
    struct region *lost = &regions[_i], *left = &regions[1 - _i];
    leafctl_ok(lost->db, "tag", "add", "orders");
    leafctl_ok(lost->db, "tag", "add", "tickets", "--keyed");
    leafctl_ok(lost->db, "tag", "add", "coupons", "--mode", "opaque");
    split(lost->db, left->db, "5-9");
    for (struct region *region = regions; region < regions + REGIONS; region++) {
        region->node = leafd_start(.db = region->db, .args = ARGS("--timeout", "1s"));
        region->link = proxy_start(0, region->node->port);
    }
    for (int i = 0; i < REGIONS; i++) {
        const char *far = textf("http://127.0.0.1:%d", proxy_port(regions[1 - i].link));
        const char *near = regions[i].node->url;
        /* One prefers the far node, so that the cut is felt. */
        const bool strays = &regions[i] == lost;
        regions[i].caller =
            process_start(NULL, ARGS("python3", "-B", "tests/integration/regions_caller.py",
                                     strays ? far : near, strays ? near : far));
    }
    await_rounds(regions);

    proxy_set(lost->link, PROXY_DOWN);
    proxy_set(left->link, PROXY_DOWN);
    await_rounds(regions);
    assert_value_in("01234", collect(history_new(), lost->caller, "keyed "));

    proxy_set(lost->link, PROXY_OPEN);
    proxy_set(left->link, PROXY_OPEN);
    db_server_signal(lost->db->server, SIGKILL);
    await_rounds(regions);
    assert_value_in("56789", collect(history_new(), lost->caller, "keyed "));

    process_kill(lost->caller);
    process_kill(left->caller);
    const char *const kinds[] = {"plain ", "snowflake ", "keyed ", "opaque "};
    for (size_t kind = 0; kind < LENGTH(kinds); kind++) {
        struct history *history = history_new();
        collect(history, lost->caller, kinds[kind]);
        collect(history, left->caller, kinds[kind]);
        ck_assert_int_ge(history->id_count, (int64_t)REGIONS * 3 * ROUNDS);
        assert_unique(history);
    }
    proxy_stop(lost->link);
    proxy_stop(left->link);
}
