#include "counters/ruling.h"

#include "base/error.h"
#include "store/fence.h"

#include <string.h>

struct ruling ruling_read(const struct tag_row *row)
{
    const struct rule_row *stored = &row->rule;
    struct ruling ruling = {.max = stored->rule.max};
    leaf_error error;
    if (rule_row_compile(stored, &ruling.rule, &error) != LEAF_OK) {
        error_set(&error, LEAF_UNAVAILABLE, "tag \"%s\" is stopped by its row of leaf_rule: %s",
                  row->name, error.message);
        ruling.problem = allocated(strdup(error.message));
    } else if (ruling.rule != NULL || ruling.max != 0) {
        ruling.unfixed = stored->fixed_mode == NULL ||
                         strcmp(stored->fixed_mode, rule_mode_text(ruling.rule)) != 0 ||
                         strcmp(stored->fixed_shape, rule_shape_text(ruling.rule)) != 0;
    }
    return ruling;
}

static bool is_same_rule(const struct ruling *a, const struct ruling *b)
{
    return strcmp(rule_mode_text(a->rule), rule_mode_text(b->rule)) == 0 &&
           strcmp(rule_shape_text(a->rule), rule_shape_text(b->rule)) == 0 &&
           strcmp(a->problem != NULL ? a->problem : "", b->problem != NULL ? b->problem : "") == 0;
}

static void send_back(const struct serving *serving, struct queue *from, struct queue *to)
{
    while (from->length > 0) {
        parking_move(serving->parking, TAILQ_FIRST(&from->waiters), to);
    }
}

void ruling_adopt(const struct serving *serving, struct tag *tag, struct ruling *ruling,
                  struct queue *queue)
{
    const struct ruling *old = &tag->ruling;
    const bool changed = !is_same_rule(old, ruling);
    const bool lowered =
        counter_limit_under(PLAIN, ruling->max) < counter_limit_under(PLAIN, old->max);
    tag->ruling.unfixed = ruling->unfixed;
    if (!changed && ruling->max == old->max) {
        return;
    }
    if (changed && ruling->problem != NULL) {
        runtime_log(serving->runtime, LEAF_LOG_ERROR, "%s", ruling->problem);
    }
    /* A buffer is served with no look at the rule, so it must hold only what the rule allows. */
    FOR_EACH_COUNTER (counter, tag) {
        if (changed || lowered) {
            serving_stop_buffering(counter);
            counter->refilling = false;
            send_back(serving, &counter->waiters, queue);
        }
    }
    if (changed) {
        send_back(serving, &tag->sequence_waiters, queue);
    }
    ruling->lane = lanes_lowest(link_clearance(serving->link).lanes);
    tags_swap_ruling(serving->tags, tag, ruling);
}

static leaf_status check_past(struct connection *connection, const char *tag, leaf_error *error)
{
    struct tag_marks marks = {.name = tag};
    TRY(tag_marks_read(connection, &marks, error));
    return marks.respells ? rule_refuse_respelling(error) : LEAF_OK;
}

leaf_status ruling_fix(const struct serving *serving, struct tag *tag,
                       struct connection *connection, leaf_error *error)
{
    runtime_lock(serving->runtime);
    const bool due = tag->ruling.unfixed;
    const bool keyed = rule_is_keyed(tag->ruling.rule);
    const bool may_respell = rule_may_respell(tag->ruling.rule);
    char *mode = allocated(strdup(rule_mode_text(tag->ruling.rule)));
    char *shape = allocated(strdup(rule_shape_text(tag->ruling.rule)));
    runtime_unlock(serving->runtime);

    struct step fix = {SQL_FIX_RULE, .arguments = ARGUMENTS(TEXT(tag->name), TEXT(mode),
                                                            TEXT(shape), NUMBER(keyed))};
    leaf_status status = due && may_respell ? check_past(connection, tag->name, error) : LEAF_OK;
    status = due && status == LEAF_OK ? fence_ensure(connection, false, error) : status;
    status = due && status == LEAF_OK ? ledger_write(connection, &fix, 1, error) : status;
    free(mode);
    free(shape);
    if (status == LEAF_OK || fault_is_outage(connection->fault)) {
        return status;
    }
    leaf_error refusal;
    error_set(&refusal, LEAF_UNAVAILABLE, "tag \"%s\" cannot begin to use its rule: %s", tag->name,
              connection->fault == STORE_FINE ? error->message : fault_text(connection->fault));
    runtime_lock(serving->runtime);
    serving_refuse(serving, &tag->plain, &refusal);
    runtime_unlock(serving->runtime);
    return LEAF_OK;
}
