#include "base/error.h"
#include "settings/settings.h"

#include <inttypes.h>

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
