/* How a snowflake ID's bits are divided: time, datacenter, worker, sequence, from the top. */
#ifndef LEAF_LAYOUT_H
#define LEAF_LAYOUT_H

#include "leaf.h"

struct layout {
    int time_bits, datacenter_bits, worker_bits, sequence_bits;
    int64_t epoch_ms, tick_ms;
    int64_t lease_from;
};

enum {
    LAYOUT_TEXT_SIZE = 128
};

/* The form in which a store and a data folder record the layout. It is a stored format. */
void layout_text(const struct layout *layout, char text[LAYOUT_TEXT_SIZE]);

/* Refuses, with LEAF_MISCONFIGURED, a layout that differs from the one recorded in `place`. */
LEAF_CHECKED leaf_status layout_check(const char *configured, const char *recorded,
                                      const char *place, leaf_error *error);

/* The tick that holds an instant, which is negative before the epoch. */
int64_t layout_tick_at(const struct layout *layout, int64_t unix_ms);

/* The first tick that starts at or after an instant. */
int64_t layout_tick_from(const struct layout *layout, int64_t unix_ms);

/* When a tick starts, or INT64_MAX if that is further off. */
int64_t layout_tick_start_ms(const struct layout *layout, int64_t tick);

/* The first tick that is never stamped. */
int64_t layout_end_tick(const struct layout *layout);

/* Refuses a tick before the epoch or past the time bits. */
LEAF_CHECKED leaf_status layout_check_tick(const struct layout *layout, int64_t tick,
                                           leaf_error *error);

/* Says how the calendar stands at an instant: an error outside the layout, and a warning in its
 * last year. */
leaf_log_level layout_review(const struct layout *layout, int64_t unix_ms, leaf_error *finding);

#endif
