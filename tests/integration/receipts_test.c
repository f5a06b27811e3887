/* Idempotency keys under faults: callers who retry see no gap. */
#include "tests/support/leafctl.h"
#include "tests/support/load.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

/* A tag's own counter, a key's, and a day's. Each answer begins with its number. */
static const char *const paths[] = {"/api/sequence/get/plain", "/api/id/tenants?key=acme",
                                    "/api/id/daily?date=2027-01-04"};

static struct db *with_tags(struct db *db)
{
    leafctl_ok(db, "tag", "add", "plain");
    leafctl_ok(db, "tag", "add", "tenants", "--keyed");
    leafctl_ok(db, "tag", "add", "daily", "--restart=day", "--zone=UTC",
               "--pattern={0}-{YYYY}{MM}{DD}");
    return db;
}

static int64_t number_of(struct reply reply)
{
    ck_assert_msg(reply.status == 200, "status %d: %s", reply.status, reply.body);
    return strtoll(reply.body, NULL, 10);
}

enum {
    CALLERS = 4 * LENGTH(paths),
    SALES_MAX = 20000,
};

struct shop {
    _Atomic(const char *) urls[2];
    atomic_bool closing;
    atomic_int sales[LENGTH(paths)], answered;
    int64_t numbers[LENGTH(paths)][SALES_MAX + CALLERS];
};

struct caller {
    struct shop *shop;
    size_t counter;
    bool joins_in; /* it also repeats another's request, which may be under way elsewhere */
    pthread_t thread;
};

static size_t keep_body(char *data, size_t size, size_t count, void *body)
{
    snprintf(body, 32, "%.*s", (int)(size * count), data);
    return size * count;
}

static int64_t retry_until_answered(struct shop *shop, CURL *curl, size_t counter, int sale,
                                    int node)
{
    char url[128], header[64], body[32];
    snprintf(header, sizeof header, "Idempotency-Key: sale-%d", sale);
    struct curl_slist *headers = curl_slist_append(NULL, header);
    for (long status = 0; status != 200; node = 1 - node) {
        snprintf(url, sizeof url, "%s%s", (const char *)shop->urls[node], paths[counter]);
        fetch_prepare(curl, &(struct fetch){.url = url});
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
        curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_body);
        curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
        if (curl_easy_perform(curl) == CURLE_OK) {
            curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
        }
        sleep_ms(status == 200 ? 2 : 10);
    }
    curl_slist_free_all(headers);
    return strtoll(body, NULL, 10);
}

static void *sell(void *argument)
{
    struct caller *caller = argument;
    struct shop *shop = caller->shop;
    CURL *curl = curl_easy_init();
    while (!shop->closing && shop->sales[caller->counter] < SALES_MAX) {
        const int sale = shop->sales[caller->counter]++;
        if (caller->joins_in && sale > 0) {
            retry_until_answered(shop, curl, caller->counter, sale - 1, sale % 2);
        }
        shop->numbers[caller->counter][sale] =
            retry_until_answered(shop, curl, caller->counter, sale, sale % 2);
        shop->answered++;
    }
    curl_easy_cleanup(curl);
    return NULL;
}

static void let_them_sell(struct shop *shop)
{
    const int wanted = shop->answered + 100;
    WAIT_UNTIL(shop->answered >= wanted);
}

static void assert_one_to_n(const struct shop *shop, size_t counter, const struct leafd *node)
{
    struct history *history = history_new();
    for (int sale = 0; sale < shop->sales[counter]; sale++) {
        history_add(history, shop->numbers[counter][sale], shop->numbers[counter][sale]);
    }
    assert_gapless(history);
    ck_assert_int_eq(history->lowest, 1);
    ck_assert_int_eq(number_of(leafd_get_once(node, paths[counter], "sale-0")),
                     shop->numbers[counter][0]);
    ck_assert_int_eq(number_of(leafd_get_once(node, paths[counter], "last")),
                     shop->sales[counter] + 1);
}

TEST_EACH(callers_who_retry_through_kills_cuts_and_a_crash_end_with_one_to_n, DB_KINDS)
{
    struct db_server *server = _i < DB_SERVERS ? db_server_start_kind(_i, NULL) : NULL;
    struct db *db = with_tags(server ? db_behind_proxy(db_new_on(server, "shop")) : db_new(_i));
    struct leafd *nodes[] = {leafd_start(.db = db), leafd_start(.db = db)};
    struct shop *shop = test_alloc(sizeof *shop);
    shop->urls[0] = nodes[0]->url;
    shop->urls[1] = nodes[1]->url;
    struct caller callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++) {
        callers[i] = (struct caller){shop, i % LENGTH(paths), .joins_in = i < LENGTH(paths)};
        ck_assert_int_eq(pthread_create(&callers[i].thread, NULL, sell, &callers[i]), 0);
    }
    for (int round = 0; round < 4; round++) {
        let_them_sell(shop);
        leafd_kill(nodes[round % 2]);
        nodes[round % 2] = leafd_start_again(nodes[round % 2]);
        shop->urls[round % 2] = nodes[round % 2]->url;
    }
    const char *const tags[] = {"plain", "tenants", "daily"};
    for (size_t round = 0; server && round < 6; round++) {
        proxy_trap(db->proxy, round < 4 ? PROXY_CUT_AFTER : PROXY_CUT_BEFORE,
                   db_tag_as_sent(db, tags[round % LENGTH(tags)]), 0);
        WAIT_UNTIL(proxy_trapped(db->proxy));
        let_them_sell(shop);
        proxy_cut(db->proxy);
    }
    if (server) {
        let_them_sell(shop);
        db_server_signal(server, SIGKILL);
        db_server_restart(server, NULL);
    }
    let_them_sell(shop);
    shop->closing = true;
    for (size_t i = 0; i < CALLERS; i++) {
        pthread_join(callers[i].thread, NULL);
    }
    for (size_t counter = 0; counter < LENGTH(paths); counter++) {
        assert_one_to_n(shop, counter, nodes[0]);
    }
}

TEST_EACH(a_commit_whose_answer_is_lost_is_found_by_its_receipt, DB_SERVERS)
{
    struct db *db = with_tags(db_behind_proxy(db_new(_i)));
    struct leafd *node = leafd_start(.db = db);
    for (size_t i = 0; i < LENGTH(paths); i++) {
        ck_assert_int_eq(number_of(leafd_get_once(node, paths[i], "first")), 1);
        proxy_trap(db->proxy, PROXY_CUT_AFTER, db_tag_as_sent(db, "second"), 0);
        ck_assert_int_eq(number_of(leafd_get_once(node, paths[i], "second")), 2);
        ck_assert_ptr_nonnull(proxy_trapped(db->proxy));

        ck_assert_int_eq(number_of(leafd_get_once(node, paths[i], textf("third%zu", i))), 3);
        ck_assert_uint_eq(proxy_statements(db->proxy, db_tag_as_sent(db, textf("third%zu", i))), 1);
    }
}

TEST_EACH(receipts_expire_after_a_day, DB_KINDS)
{
    struct db *db = with_tags(db_new(_i));
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(number_of(leafd_get_once(node, paths[1], "old")), 1);
    ck_assert_int_eq(number_of(leafd_get_once(node, paths[1], "young")), 2);
    leafd_stop(node);
    db_run(db, "UPDATE leaf_receipt SET made_ms = made_ms - "
               "CASE first_id WHEN 1 THEN 86460000 ELSE 86100000 END");
    node = leafd_start_again(node);
    WAIT_UNTIL(db_number(db, "SELECT COUNT(*) FROM leaf_receipt") < 2);
    ck_assert_int_eq(number_of(leafd_get_once(node, paths[1], "young")), 2);
    ck_assert_int_eq(number_of(leafd_get_once(node, paths[1], "old")), 3);
}
