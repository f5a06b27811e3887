/* A node's tags, and the IDs that come from their counters: segment, range, sequence and opaque. */
#ifndef LEAF_COUNTERS_H
#define LEAF_COUNTERS_H

#include "folder/memory.h"
#include "ids/buffer.h"
#include "runtime/parking.h"
#include "store/link.h"
#include "store/standing.h"

struct counters;
struct tag;

struct counters *counters_new(struct runtime *runtime, struct parking *parking, struct link *link,
                              const struct home *home);

/* Once the threads have stopped. It saves the floors, so it blocks, and returns whether
 * it could. */
bool counters_free(struct counters *counters);

/* Reads the data folder, once that is known to be the store's. This and the next two block, and
 * take the lock themselves. */
LEAF_CHECKED leaf_status counters_recall(struct counters *counters, leaf_error *error);

/* Takes in what the store now says. */
LEAF_CHECKED leaf_status counters_check_store(struct counters *counters,
                                              struct connection *connection, struct meta *meta,
                                              leaf_error *error);

/* Repairs the store, which has the node's commits up to `stored_serial`, from all that the node
 * remembers. `lost` says whether commits are known to be lost, and is set if it finds so. */
LEAF_CHECKED leaf_status counters_put_back(struct counters *counters, struct connection *connection,
                                           int64_t stored_serial, bool *lost, leaf_error *error);

/* Keyed counters can be put back only if the store has this process's commits up to this serial. */
int64_t counters_horizon(const struct counters *counters);

/* Empties every buffer, as the store may have given the same IDs to another node. */
void counters_drop_buffers(struct counters *counters);

/* Moves up to `most` rates that the store should record to `rates`. The caller frees their tags. */
size_t counters_take_rates(struct counters *counters, struct counter_rate *rates, size_t most);

/* leaf_take, for a request that has been checked, but for its tag's name. It takes the lock itself
 * if need be. */
LEAF_CHECKED leaf_status counters_take(struct counters *counters, leaf_request *request,
                                       const leaf_details *details, leaf_ids *ids,
                                       leaf_error *error);

/* Forgets that a tag had no row. */
void counters_expect_tag(struct counters *counters, const char *name);

/* The last trouble with a tag's own row. */
enum store_fault counters_fault_of(const struct counters *counters, const leaf_request *request);

/* For a handle: keeps the request's tag, if the node has it, so that IDs can be taken without a
 * search. The other three need no lock, and releasing may come after the node has closed. */
struct tag *counters_keep_tag(struct counters *counters, const leaf_request *request);
void counters_release_tag(struct tag *tag);
bool counters_take_from(struct tag *tag, const leaf_request *request, leaf_ids *ids);
struct buffer *counters_plain_buffer(struct tag *tag);

void counters_stats(const struct counters *counters, leaf_node_stats *stats);

/* Describes the counters of the next tag from `position` on, and returns how many: 0 at the end.
 * With `keep`, the tag's name stays valid for as long as the node does. */
size_t counters_describe_next(struct counters *counters, size_t *position, bool keep,
                              leaf_counter_stats stats[LEAF_COUNTERS_PER_TAG]);

#endif
