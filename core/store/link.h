/* A node's connections to its store, and whether the store is answering.
 *
 * The most recently used connection goes out first, so a quiet node keeps one alive and closes the
 * rest. */
#ifndef LEAF_LINK_H
#define LEAF_LINK_H

#include "runtime/runtime.h"
#include "store/driver.h"

struct link;

struct link *link_new(struct runtime *runtime);
void link_free(struct link *link);

/* Has `chore` woken whenever the store becomes usable, at first or again. */
void link_watch(struct link *link, struct chore *chore);

/* The store is attached once it is known to suit the node, and until its tables vanish. */
void link_attach(struct link *link);
bool link_is_attached(const struct link *link);

/* After a failure the store is left alone until the first time. The second is the same, but NEVER
 * unless the store is attached. */
int64_t link_retry_at_us(const struct link *link);
int64_t link_usable_at_us(const struct link *link);

struct loan {
    struct connection connection;
    int64_t since_us;
};

/* These two take the lock themselves. The second learns from how the use ended, and reads `error`
 * if it failed. */
struct loan link_borrow(struct link *link);
void link_return(struct link *link, struct loan *loan, const leaf_error *error);

/* STORE_FINE unless the store as a whole is failing. */
enum store_fault link_fault(const struct link *link);

void link_stats(const struct link *link, leaf_node_stats *stats);

/* Whether a fault concerns the whole store rather than one row. */
bool fault_is_outage(enum store_fault fault);

/* The cause in words that any caller may be shown. */
const char *fault_text(enum store_fault fault);

#endif
