/* A pinned worker. Its spans are reserved in the data folder, so it serves with the store down. A
 * restart takes the ID clock to the span's end, so spans are kept as short as borrowing. */
#ifndef LEAF_PIN_H
#define LEAF_PIN_H

#include "snowflake/snowflake.h"
#include "store/link.h"

struct pin;

/* It moves the ID clock past the time that earlier processes reserved. */
LEAF_CHECKED leaf_status pin_open(struct runtime *runtime, struct link *link,
                                  struct snowflake *snowflake, struct pin **pin, leaf_error *error);

/* Once the threads have stopped. It stops the stamping and gives back the time left, so
 * it blocks. */
void pin_close(struct pin *pin);

/* Whether the worker is this folder's, as far as the node knows. It stamps only then. */
bool pin_is_claimed(const struct pin *pin);

/* Takes or checks the claim, about once a second. At the `first` contact another's claim is an
 * error, and later it only stops the stamping. It blocks, and takes the lock itself. */
LEAF_CHECKED leaf_status pin_claim(struct pin *pin, struct connection *connection, bool first,
                                   leaf_error *error);

/* For a node that has no store to claim it in. */
void pin_do_without_store(struct pin *pin);

#endif
