/* The table of modes, and reading the IDs that one of them has granted. */
#include "base/number.h"
#include "modes/mode.h"

const struct mode *const modes[LEAF_MODE_COUNT] = {
    [LEAF_SEGMENT] = &segment_mode,   [LEAF_RANGE] = &range_mode,
    [LEAF_SEQUENCE] = &sequence_mode, [LEAF_HIGHEST] = &highest_mode,
    [LEAF_OPAQUE] = &opaque_mode,     [LEAF_SNOWFLAKE] = &snowflake_mode,
    [LEAF_UUID7] = &uuid7_mode,       [LEAF_UUID4] = &uuid4_mode,
};

static int64_t first_run_size(const leaf_ids *ids)
{
    return ids->runs[0].end - ids->runs[0].first;
}

static void consume(leaf_ids *ids, int64_t count)
{
    ids->count -= count;
    ids->runs[0].first += count;
    if (first_run_size(ids) == 0 && ids->count > 0) {
        ids->runs[0] = ids->runs[1];
        ids->runs[1] = ids->runs[2];
    }
}

leaf_range leaf_ids_read_run(leaf_ids *ids, int64_t most)
{
    const struct mode *mode = modes[ids->mode];
    most = smaller(most, first_run_size(ids));
    if (most <= 0) {
        return (leaf_range){0, 0};
    }
    leaf_range run = {ids->runs[0].first, ids->runs[0].first + most};
    if (mode->spell != NULL) {
        mode->spell(ids, 1, &run.first);
        run.end = run.first + 1;
    } else if (mode->spell_run != NULL) {
        run = mode->spell_run(ids, most);
    }
    consume(ids, run.end - run.first);
    return run;
}

size_t leaf_ids_read(leaf_ids *ids, int64_t *numbers, size_t most)
{
    const struct mode *mode = modes[ids->mode];
    const int64_t total = most < (size_t)ids->count ? (int64_t)most : ids->count;
    for (int64_t done = 0, count; done < total; done += count) {
        if (mode->spell != NULL) {
            count = smaller(total - done, first_run_size(ids));
            mode->spell(ids, (size_t)count, numbers + done);
            consume(ids, count);
        } else {
            leaf_range run = leaf_ids_read_run(ids, total - done);
            count = run.end - run.first;
            for (int64_t i = 0; i < count; i++) {
                numbers[done + i] = run.first + i;
            }
        }
    }
    return (size_t)total;
}
