/* A pinned worker's span, which is reserved in the data folder and needs no store. A restart takes
 * the ID clock to the span's end, so spans are kept as short as borrowing. */
#ifndef LEAF_PIN_H
#define LEAF_PIN_H

#include "snowflake/snowflake.h"

struct pin;

/* Gives the end of the time that earlier processes reserved. */
LEAF_CHECKED leaf_status pin_open(struct runtime *runtime, struct snowflake *snowflake,
                                  struct pin **pin, int64_t *saved_ms, leaf_error *error);

/* Once the threads have stopped. It stops the stamping and gives back the time left, so it blocks.
 */
void pin_close(struct pin *pin);

#endif
