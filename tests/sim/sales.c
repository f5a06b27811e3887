#include "tests/sim/sales.h"

#include "base/number.h"
#include "tests/sim/answers.h"
#include "tests/sim/dice.h"
#include "tests/sim/losses.h"
#include "tests/sim/report.h"
#include "tests/sim/rules.h"

#include <stdlib.h>
#include <string.h>

#define PREFIX "sale-"
#define RECEIPT_LIFE_MS (86400 * SECOND_MS)
#define YESTERDAY 20270114
/* Only this key's counters are started by hand. */
#define STARTED_KEY "zenith"

enum {
    START_AFTER = 100
};

static struct sale sales[SALES_MAX];

static struct {
    int count;
    struct tally {
        int64_t issued, highest;
        int starts[2]; /* in each store */
    } counters[FIRST_WORKER_KEY];
} books;

void sales_init(void)
{
    memset(&books, 0, sizeof books);
}

int sales_receipt_key(const char *idempotency_key)
{
    return FIRST_RECEIPT_KEY + (int)strtol(idempotency_key + strlen(PREFIX), NULL, 10);
}

struct sale *sale_new(struct sale sale)
{
    expect(books.count < SALES_MAX, "there are too many sales");
    snprintf(sale.name, sizeof sale.name, PREFIX "%d", books.count);
    sale.made_ms = world_time_ms();
    report.totals.sales++;
    sales[books.count] = sale;
    return &sales[books.count++];
}

static const struct request *ask_for(const struct host *host, struct sale *sale, int64_t count)
{
    const bool starts = sale->count == 0;
    return request_send(
        host,
        (struct request){starts ? LEAF_HIGHEST : LEAF_SEQUENCE,
                         sale->tag,
                         .count = count,
                         .spelled = !starts && world.numberings[sale->tag]->rule.pattern != NULL,
                         {sale->key, .idempotency_key = sale->retries ? sale->name : NULL,
                          .date = sale->date, .starts = starts, .start_after = START_AFTER},
                         sale});
}

const struct request *sale_ask(const struct host *host, struct sale *sale)
{
    return ask_for(host, sale, sale->count);
}

static struct sale any_sale(void)
{
    static const char *const keys[] = {"acme", "acme", "bolt", STARTED_KEY};
    const int tag = FIRST_SOLD_TAG + (world.numberings[FIRST_SOLD_TAG + 1] != NULL && one_in(2));
    const leaf_rule *rule = &world.numberings[tag]->rule;
    struct sale sale = {tag, .key = rule->keyed ? keys[dice_below(COUNT_OF(keys))] : NULL};
    sale.date = rule->zone != NULL && one_in(8) ? YESTERDAY : 0;
    sale.count = PICK(1, 1, 1, 2, 5);
    if (rule->keyed && rule->restart == NULL && strcmp(sale.key, STARTED_KEY) == 0 && one_in(2)) {
        sale.count = 0;
    }
    sale.retries = sale.count > 0 && (world.all_retry || one_in(2));
    return sale;
}

void sales_act(void)
{
    const struct host *host = &hosts[dice_below(world.hosts)];
    if (!host_is_serving(host)) {
        return;
    }
    /* Most retries come at once, while the first try may still be under way. */
    const int back = (int)dice_below(one_in(4) ? SALES_MAX : 3);
    struct sale *old = back < books.count && one_in(2) ? &sales[books.count - 1 - back] : NULL;
    if (old != NULL && old->retries) {
        const bool alters = old->answer_count > 0 && world.company != FORGETFUL &&
                            world.given_lanes == 0 && one_in(8);
        ask_for(host, old, old->count + alters);
    } else if (books.count < SALES_MAX) {
        sale_ask(host, sale_new(any_sale()));
    }
}

/* ---- Checking -------------------------------------------------------------------------------- */

static int counter_of(const struct database *database, const struct sale *sale, int date)
{
    const leaf_rule *rule = &world.numberings[sale->tag]->rule;
    if (!rule->keyed && rule->restart == NULL) {
        return mark_key(sale->tag, 0);
    }
    return counter_key(database, sale->tag, rule->restart != NULL ? date : 0,
                       sale->key != NULL ? sale->key : "");
}

/* The date that the ID shows, or 0. */
static int date_in(const struct request *request)
{
    if (world.numberings[request->tag]->rule.zone == NULL) {
        return 0;
    }
    char text[LEAF_TEXT_SIZE];
    leaf_form_spell(request->details.form, 1, text);
    const int date = (int)strtol(text + 1, NULL, 10);
    expect(request->sale->date == 0 || date == request->sale->date, "#%d shows another date",
           request->number);
    return date;
}

static void check_start(const struct request *request, const leaf_ids *ids)
{
    const struct database *database = request->process->database;
    const int key = counter_of(database, request->sale, 0);
    trace("#%d %s its counter", request->number, ids->count == 0 ? "starts" : "finds");
    books.counters[key].starts[database == &offshoot] += ids->count == 0;
    expect(losses_highest_committed(key) > (ids->count == 0 ? START_AFTER : ids->runs[0].first),
           "#%d is told of what was never committed", request->number);
    expect(books.counters[key].starts[database == &offshoot] <= 1 || losses_have_happened(),
           "#%d starts a counter a second time", request->number);
}

/* Returns whether the sale has had this answer before. */
static bool is_repeat(const struct request *request, struct sale_answer answer)
{
    struct sale *sale = request->sale;
    bool differs = false;
    for (const struct sale_answer *old = sale->answers; old < sale->answers + sale->answer_count;
         old++) {
        if (old->database == answer.database && old->first == answer.first &&
            old->date == answer.date) {
            return true;
        }
        differs |= old->database == answer.database;
    }
    expect(
        !differs || world_time_ms() - sale->made_ms > RECEIPT_LIFE_MS ||
            (answer.database == &primary && losses_have_forgotten(sales_receipt_key(sale->name))),
        "#%d gets another answer than %s had", request->number, sale->name);
    expect(sale->answer_count < ANSWERS_MAX, "a sale has too many answers");
    sale->answers[sale->answer_count++] = answer;
    return false;
}

void sales_check_ids(struct request *request, leaf_ids ids)
{
    const struct sale *sale = request->sale;
    const struct database *database = request->process->database;
    if (sale->count == 0) {
        check_start(request, &ids);
        return;
    }
    const leaf_range run = leaf_ids_read_run(&ids, INT64_MAX);
    const int date = date_in(request), key = counter_of(database, sale, date);
    trace("#%d gets %" PRId64 " to %" PRId64 ", dated %d", request->number, run.first, run.end - 1,
          date);
    expect(run.first >= 1 && run.end - run.first == sale->count && request->count == sale->count,
           "#%d gets %" PRId64 " IDs", request->number, run.end - run.first);
    request->first_id = run.first;
    if (is_repeat(request, (struct sale_answer){database, run.first, date})) {
        report.totals.repeats++;
        return;
    }
    /* A receipt may be from before the max was lowered. */
    if (!sale->retries) {
        rules_check_max(request, run.end - 1);
    }
    if (answers_check_run(request, key, run)) {
        rules_check_texts(request, run);
    }
    struct tally *tally = &books.counters[key];
    expect(tally->starts[database == &offshoot] == 0 || run.first > START_AFTER ||
               losses_have_happened(),
           "#%d is below where its counter was started", request->number);
    tally->issued += sale->count;
    tally->highest = larger(tally->highest, run.end - 1);
    report.totals.ids += sale->count;
    report.totals.offshoot_ids += database == &offshoot ? sale->count : 0;
}

/* ---- The end --------------------------------------------------------------------------------- */

static void finish_at(const struct host *host)
{
    const struct request *requests[SALES_MAX];
    /* In lots that no node is too busy for. */
    for (int first = 0, end; first < books.count; first = end) {
        end = (int)smaller(first + world.config.parked_max, books.count);
        for (int i = first; i < end; i++) {
            requests[i] = sales[i].retries ? sale_ask(host, &sales[i]) : NULL;
        }
        for (int i = first; i < end; i++) {
            const leaf_status status =
                requests[i] != NULL ? request_await(requests[i])->status : LEAF_OK;
            expect(status == LEAF_OK || (status == LEAF_EXHAUSTED &&
                                         rules_max(host->database, sales[i].tag) < INT64_MAX),
                   "#%d is refused although the faults have stopped", requests[i]->number);
        }
    }
}

static void expect_no_gap(int key)
{
    const struct tally *tally = &books.counters[key];
    expect(losses_taken(key) == tally->issued,
           "%" PRId64 " numbers were taken from a counter, and its callers have %" PRId64,
           losses_taken(key), tally->issued);
    const bool may_be_started =
        key >= FIRST_COUNTER_KEY && strcmp(counter_of_key(key)->key, STARTED_KEY) == 0;
    if (tally->issued > 0 && world.given_lanes == 0 && !losses_have_moved_counters() &&
        !may_be_started) {
        expect(tally->highest == tally->issued, "callers have %" PRId64 " numbers, up to %" PRId64,
               tally->issued, tally->highest);
        report.totals.gapless_counters++;
    }
}

void sales_finish(void)
{
    finish_at(&hosts[0]);
    for (int i = 1; i < world.hosts; i++) {
        if (hosts[i].database == &offshoot) {
            finish_at(&hosts[i]);
            break;
        }
    }
    if (!world.all_retry || losses_have_happened()) {
        return;
    }
    /* MyISAM does not roll back the max_id of a node that loses the race for a receipt. */
    for (int tag = FIRST_SOLD_TAG; tag < TAGS_MAX && !world.myisam; tag++) {
        expect_no_gap(mark_key(tag, 0));
    }
    for (int key = FIRST_COUNTER_KEY; key < counter_keys_end(); key++) {
        expect_no_gap(key);
    }
}
