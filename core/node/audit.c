/* Comparing the loaded tags with the store, about once a second.
 *
 * It reads without locks, so what it sees may be older than what a reservation has just learnt. It
 * therefore acts alone only where a mistake costs a gap, and leaves repairs to a reservation. */
#include "base/error.h"
#include "modes/segment.h"
#include "node/node.h"

enum {
    CHUNK = 500
};

#define PERIOD_US SECOND_US
/* An audit of very many tags is spaced out, though not so far that a deletion takes 5 s. */
#define PERIOD_MAX_US (2500 * MILLISECOND_US)
#define PERIOD_PER_TAG_US 25

struct pass {
    leaf_node *node;
    size_t rows;
};

static void doubt(leaf_node *node, struct counter *counter)
{
    counter->in_doubt = true;
    reserve_for(node, counter->tag, false);
}

static void stop_buffering(struct counter *counter)
{
    counter->prefetching = false;
    buffer_clear(&counter->buffer);
}

static void check_mark(leaf_node *node, struct counter *counter, const struct tag_row *row)
{
    counter->audited = node->audit.number;
    if (row->mark.generation != counter->floor.generation ||
        row->mark.high_water < counter->floor.high_water) {
        doubt(node, counter);
        return;
    }
    floors_learn(node, counter, row->mark);
    if (counter->digits == 0 && row->mark.high_water > larger(row->max_id, 0)) {
        doubt(node, counter);
    } else if (segment_needs_refill(counter)) {
        reserve_for(node, counter->tag, false);
    }
}

static void check_row(void *context, const struct tag_row *row)
{
    struct pass *pass = context;
    leaf_node *node = pass->node;
    pass->rows++;
    struct tag *tag = tags_find(&node->tags, row->name, row->length);
    if (tag == NULL) {
        return;
    }
    node_lock(node);
    tag->audited = node->audit.number;
    tag->step = row->step;
    for (struct counter *counter = &tag->plain; counter && tag->present; counter = counter->next) {
        if (counter->digits == row->digits) {
            check_mark(node, counter, row);
        }
        if (ledger_outgrown(row->max_id, counter->digits)) {
            stop_buffering(counter);
        }
    }
    node_unlock(node);
}

/* Draws the conclusions from what the rows did not show. */
static void check_absences(leaf_node *node, struct tag *tag)
{
    if (tag->audited != node->audit.number) {
        lookup_forget(node, tag);
        return;
    }
    for (struct counter *counter = &tag->plain; counter != NULL; counter = counter->next) {
        if (counter->audited != node->audit.number && counter->floor.high_water > 0) {
            doubt(node, counter);
        }
        if (counter->digits != 0 && node->opaque.conflict) {
            stop_buffering(counter);
        }
    }
}

static leaf_status read_by_name(struct pass *pass, struct connection *connection, size_t count,
                                leaf_error *error)
{
    leaf_node *node = pass->node;
    for (size_t next = 0; next < count;) {
        struct value names[CHUNK];
        size_t named = 0;
        node_lock(node);
        for (; next < count && named < CHUNK; next++) {
            if (node->tags.all[next]->present) {
                names[named++] = TAG(node->tags.all[next]->name);
            }
        }
        node_unlock(node);
        if (named > 0) {
            TRY(ledger_read_tags(connection, names, named, check_row, pass, error));
        }
    }
    return LEAF_OK;
}

static leaf_status audit_tags(leaf_node *node, struct connection *connection, leaf_error *error)
{
    /* A tag that is looked up from now on is stamped with this number, and so counts as seen. */
    node_lock(node);
    node->audit.number++;
    size_t count = node->tags.count;
    node_unlock(node);

    /* Reading the whole table is cheaper than naming a good part of it. */
    struct pass pass = {.node = node};
    if (count > CHUNK && count >= node->audit.rows_in_table / 4) {
        TRY(ledger_read_tags(connection, NULL, 0, check_row, &pass, error));
        node->audit.rows_in_table = pass.rows;
    } else {
        TRY(read_by_name(&pass, connection, count, error));
    }

    for (size_t next = 0; next < count;) {
        node_lock(node);
        for (size_t end = next + CHUNK; next < count && next < end; next++) {
            if (node->tags.all[next]->present) {
                check_absences(node, node->tags.all[next]);
            }
        }
        node_unlock(node);
    }
    return LEAF_OK;
}

int64_t audit_chore(leaf_node *node)
{
    node_lock(node);
    int64_t start_us = clock_steady_us();
    int64_t due_us = node->state.status == LEAF_MISCONFIGURED ? NEVER : node->pool.retry_at_us;
    node_unlock(node);
    if (start_us < due_us) {
        return due_us;
    }

    leaf_error error;
    struct loan loan = pool_borrow(node);
    leaf_status status = contact_store(node, &loan.connection, &error);
    if (status == LEAF_OK) {
        status = audit_tags(node, &loan.connection, &error);
    }
    pool_return(node, &loan, &error);
    if (status != LEAF_OK) {
        return clock_steady_us() + 50 * MILLISECOND_US;
    }
    node_lock(node);
    node->stats.audits++;
    int64_t period_us =
        larger(PERIOD_US, smaller((int64_t)node->tags.count * PERIOD_PER_TAG_US, PERIOD_MAX_US));
    node_unlock(node);
    return start_us + period_us;
}
