/* Snowflake IDs: stamped from the ID clock, inside a span of one worker's time. A lease or a pin
 * supplies the spans. */
#ifndef LEAF_SNOWFLAKE_H
#define LEAF_SNOWFLAKE_H

#include "ids/id_clock.h"
#include "runtime/parking.h"
#include "store/workers.h"

struct snowflake;

/* The caller frees it. */
struct snowflake *snowflake_new(struct runtime *runtime, struct timer *timer,
                                struct parking *parking, struct id_clock *clock);

/* Takes the IDs if that can be done with no lock. */
bool snowflake_take_at_once(struct snowflake *snowflake, int64_t count, leaf_ids *ids);

/* leaf_take, for a request that has been checked. It takes the lock itself if need be. */
LEAF_CHECKED leaf_status snowflake_take(struct snowflake *snowflake, const leaf_request *request,
                                        leaf_ids *ids, leaf_error *error);

/* Says why a waiter's time ran out, unless the store is to blame. */
bool snowflake_explain_wait(struct snowflake *snowflake, leaf_error *error);

/* Agrees the layout with the store. Unless this is the first contact, a layout that differs only
 * stops snowflake IDs. It blocks, and takes the lock itself. */
LEAF_CHECKED leaf_status snowflake_check_store(struct snowflake *snowflake,
                                               struct connection *connection, struct meta *meta,
                                               bool first, leaf_error *error);

/* Writes a leased span again if the store has forgotten it. It blocks, and takes the
 * lock itself. */
LEAF_CHECKED leaf_status snowflake_put_back(struct snowflake *snowflake,
                                            struct connection *connection, leaf_error *error);

/* Refuses all requests from now on. */
void snowflake_refuse(struct snowflake *snowflake);

void snowflake_stats(const struct snowflake *snowflake, leaf_node_stats *stats);

/* ---- For the supplier of spans --------------------------------------------------------------- */

/* `supplier` is woken when a request needs more time. With `at_once`, a span is wanted
 * before that. */
void snowflake_set_supplier(struct snowflake *snowflake, struct chore *supplier, bool at_once);

bool snowflake_is_wanted(const struct snowflake *snowflake);

/* The span in use. Its worker is -1 while there is none. */
struct span snowflake_span(const struct snowflake *snowflake);

/* A span, with no worker or token yet, from the first free tick to `length_ms` past all that the
 * clock and the waiters need. It is empty if the clock is outside the layout, or IDs
 * are refused. */
struct span snowflake_plan_span(struct snowflake *snowflake, int64_t length_ms);

/* Moves the ID clock on to an instant, unless it is past that. */
void snowflake_skip_to(struct snowflake *snowflake, int64_t time_ms);

/* Logs and counts that the store had forgotten the lease. */
void snowflake_note_repair(struct snowflake *snowflake);

/* Stamps in a span that is reserved: a new one, or the present one made longer. */
void snowflake_hold(struct snowflake *snowflake, const struct span *span);

/* Stops stamping, and returns the end of the time that was used. */
int64_t snowflake_release(struct snowflake *snowflake);

/* Tells waiters why there is no span, in static text, and the log once, with `detail` if any. */
void snowflake_set_trouble(struct snowflake *snowflake, const char *trouble, const char *detail);

#endif
