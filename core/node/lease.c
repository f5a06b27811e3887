/* A leased worker's span: taking one, checking it once a second, and extending it in good time. */
#include "base/error.h"
#include "modes/snowflake.h"
#include "node/node.h"
#include "system/random.h"

#include <inttypes.h>

#define SPAN_MIN_MS INT64_C(10000)
#define CHECK_US SECOND_US
#define RETRY_US (100 * MILLISECOND_US)

/* Short at first, so that a crash loop cannot use up the workers, and long once the node has
 * settled, so that it rides out an outage. */
static int64_t span_length_ms(const leaf_node *node)
{
    int64_t uptime_ms = (clock_steady_us() - node->opened_us) / MILLISECOND_US;
    return smaller(larger(2 * uptime_ms, SPAN_MIN_MS), node->config.snowflake.reserve_max_ms);
}

static leaf_status take_worker(leaf_node *node, struct connection *connection, struct span span,
                               leaf_error *error)
{
    static const char no_worker[] = "every snowflake worker from leaf.snowflake.lease_from up is "
                                    "taken (see `leafctl worker list`)";

    span.token = (int64_t)(random_number() >> 1);
    TRY(ledger_lease(connection, &span, error));
    node_lock(node);
    if (span.worker >= 0) {
        node_log(node, LEAF_LOG_INFO, "leased snowflake worker %" PRId64, span.worker);
        node->snowflake.span_can_grow = true;
        snowflake_hold(node, &span);
    } else if (node->snowflake.trouble == NULL) {
        node->snowflake.trouble = no_worker;
        node_log(node, LEAF_LOG_ERROR, "%s", no_worker);
    }
    node_unlock(node);
    return LEAF_OK;
}

static leaf_status keep_worker(leaf_node *node, struct connection *connection, struct span span,
                               int64_t until_ms, leaf_error *error)
{
    enum tenure tenure;
    TRY(ledger_extend(connection, &span, until_ms, &tenure, error));
    node_lock(node);
    if (tenure == TENURE_RESTORED) {
        node->stats.repairs++;
        node_log(node, LEAF_LOG_ERROR,
                 "the store has lost commits: it forgot the lease of snowflake worker %" PRId64
                 "; repaired",
                 span.worker);
    }
    if (tenure == TENURE_HELD || tenure == TENURE_RESTORED) {
        span.until_ms = larger(span.until_ms, until_ms);
        snowflake_hold(node, &span);
    } else {
        node_log(node, tenure == TENURE_LOST ? LEAF_LOG_ERROR : LEAF_LOG_WARN,
                 "another node has taken snowflake worker %" PRId64 "; leasing anew", span.worker);
        node->snowflake.span_can_grow = false;
        if (tenure == TENURE_LOST) {
            snowflake_release(node);
        }
        node_wake(node, CHORE_SPAN);
    }
    node_unlock(node);
    return LEAF_OK;
}

int64_t lease_chore(leaf_node *node)
{
    const struct snowflake *snowflake = &node->snowflake;
    node_lock(node);
    const int64_t now_us = clock_steady_us(), length_ms = span_length_ms(node);
    const struct span held = snowflake->span;
    const struct span planned =
        snowflake_plan_span(node, length_ms + node->config.snowflake.borrow_ms);
    const bool keep = held.worker >= 0 && snowflake->span_can_grow;
    int64_t due_us = node->pool.retry_at_us;
    if (!snowflake->wanted || !node->attached) {
        due_us = NEVER;
    } else if (snowflake->refused || planned.from_ms == planned.until_ms) {
        due_us = now_us + CHECK_US;
    }
    node_unlock(node);
    if (now_us < due_us) {
        return due_us;
    }

    /* Like a segment, a span is renewed once a tenth of it is spent. */
    int64_t until_ms = planned.until_ms - held.until_ms >= length_ms / 10 ? planned.until_ms : 0;
    leaf_error error;
    struct loan loan = pool_borrow(node);
    leaf_status status = keep ? keep_worker(node, &loan.connection, held, until_ms, &error)
                              : take_worker(node, &loan.connection, planned, &error);
    pool_return(node, &loan, &error);
    return status == LEAF_OK ? now_us + smaller(CHECK_US, length_ms * MILLISECOND_US / 4)
                             : clock_steady_us() + RETRY_US;
}

void lease_give_back(leaf_node *node, const struct span *span, int64_t end_ms)
{
    leaf_error error;
    struct loan loan = pool_borrow(node);
    if (ledger_give_back(&loan.connection, span, end_ms, &error) != LEAF_OK) {
        node_log(node, LEAF_LOG_WARN,
                 "snowflake worker %" PRId64 " stays reserved until its span ends: %s",
                 span->worker, error.message);
    }
    connection_close(&loan.connection);
}
