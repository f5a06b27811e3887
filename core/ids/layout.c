#include "ids/layout.h"

#include "base/error.h"
#include "base/number.h"
#include "settings/settings.h"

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

/* Removes the lowest `bits` bits of a number, and returns them. */
static int64_t cut(int64_t *number, int bits)
{
    int64_t field = *number & (INT64_MAX >> (63 - bits));
    *number >>= bits;
    return field;
}

leaf_status leaf_snowflake_decode(const leaf_settings *settings, int64_t id, leaf_snowflake *parts,
                                  leaf_error *error)
{
    struct layout layout;
    TRY(settings_layout(settings, &layout, error));
    int64_t rest = id;
    parts->sequence = cut(&rest, layout.sequence_bits);
    parts->worker = cut(&rest, layout.worker_bits);
    parts->datacenter = cut(&rest, layout.datacenter_bits);
    parts->unix_ms = layout_tick_start_ms(&layout, cut(&rest, layout.time_bits));
    if (id < 1 || rest != 0 || parts->unix_ms == INT64_MAX) {
        return fail(error, LEAF_BAD_REQUEST,
                    "%" PRId64 " is not a snowflake ID of the layout in leaf.snowflake.bits", id);
    }
    return LEAF_OK;
}
