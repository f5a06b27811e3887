#include "ids/layout.h"

#include "base/error.h"
#include "base/number.h"
#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void layout_text(const struct layout *layout, char text[LAYOUT_TEXT_SIZE])
{
    snprintf(text, LAYOUT_TEXT_SIZE,
             "bits=%d,%d,%d,%d epoch=%" PRId64 " tick=%" PRId64 "ms lease_from=%" PRId64,
             layout->time_bits, layout->datacenter_bits, layout->worker_bits, layout->sequence_bits,
             layout->epoch_ms, layout->tick_ms, layout->lease_from);
}

leaf_status layout_check(const char *configured, const char *recorded, const char *place,
                         leaf_error *error)
{
    if (strcmp(configured, recorded) != 0) {
        return fail(
            error, LEAF_MISCONFIGURED,
            "the snowflake layout recorded in %s is \"%s\", but the leaf.snowflake settings "
            "give \"%s\"; set them to match, since two layouts can make the same ID",
            place, recorded, configured);
    }
    return LEAF_OK;
}

int64_t layout_tick_at(const struct layout *layout, int64_t unix_ms)
{
    int64_t since_ms = unix_ms - layout->epoch_ms;
    if (layout->tick_ms == 1) {
        return since_ms; /* a division would be a fifth of the cost of an ID */
    }
    return since_ms / layout->tick_ms - (since_ms % layout->tick_ms < 0);
}

int64_t layout_tick_from(const struct layout *layout, int64_t unix_ms)
{
    return layout_tick_at(layout, unix_ms - 1) + 1;
}

int64_t layout_tick_start_ms(const struct layout *layout, int64_t tick)
{
    return capped_sum(layout->epoch_ms, capped_product(tick, layout->tick_ms));
}

int64_t layout_end_tick(const struct layout *layout)
{
    /* The very last tick is left out, so that the end of a span always fits in 63 bits. */
    return INT64_MAX >> (63 - layout->time_bits);
}

leaf_status layout_check_tick(const struct layout *layout, int64_t tick, leaf_error *error)
{
    if (tick < 0) {
        return fail(error, LEAF_UNAVAILABLE,
                    "the clock is before leaf.snowflake.epoch; correct the one or the other");
    }
    if (tick >= layout_end_tick(layout)) {
        return fail(error, LEAF_EXHAUSTED,
                    "the time bits of the snowflake layout have run out; check the clock, "
                    "leaf.snowflake.epoch and leaf.snowflake.bits");
    }
    return LEAF_OK;
}

leaf_log_level layout_review(const struct layout *layout, int64_t unix_ms, leaf_error *finding)
{
    if (layout_check_tick(layout, layout_tick_at(layout, unix_ms), finding) != LEAF_OK) {
        return LEAF_LOG_ERROR;
    }
    int64_t days_left = (layout_tick_start_ms(layout, layout_end_tick(layout)) - unix_ms) / DAY_MS;
    error_set(finding, LEAF_OK, "the time bits of the snowflake layout run out in %" PRId64 " days",
              days_left);
    return days_left <= 365 ? LEAF_LOG_WARN : LEAF_LOG_INFO;
}
