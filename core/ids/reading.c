/* Turning the positions that a caller was granted into numeric IDs. */
#include "base/number.h"
#include "ids/permutation.h"
#include "leaf.h"

/* The IDs of the first `most` positions or fewer: those of one tick. */
static leaf_range spell_snowflakes(const leaf_ids *ids, int64_t most)
{
    int bits = ids->with.stamp.sequence_bits;
    int64_t tick = ids->runs[0].first >> bits, sequence = ids->runs[0].first - (tick << bits);
    int64_t id = tick << ids->with.stamp.time_shift | ids->with.stamp.node_part | sequence;
    return (leaf_range){id, id + smaller(most, (INT64_C(1) << bits) - sequence)};
}

static void spell_opaque(const leaf_ids *ids, size_t count, int64_t *numbers)
{
    permutation_apply(ids->with.key, ids->digits, ids->runs[0].first, count, numbers);
}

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
    most = smaller(most, first_run_size(ids));
    if (most <= 0) {
        return (leaf_range){0, 0};
    }
    leaf_range run = {ids->runs[0].first, ids->runs[0].first + most};
    if (ids->mode == LEAF_OPAQUE) {
        spell_opaque(ids, 1, &run.first);
        run.end = run.first + 1;
    } else if (ids->mode == LEAF_SNOWFLAKE) {
        run = spell_snowflakes(ids, most);
    }
    consume(ids, run.end - run.first);
    return run;
}

size_t leaf_ids_read(leaf_ids *ids, int64_t *numbers, size_t most)
{
    const int64_t total = most < (size_t)ids->count ? (int64_t)most : ids->count;
    for (int64_t done = 0, count; done < total; done += count) {
        if (ids->mode == LEAF_OPAQUE) {
            count = smaller(total - done, first_run_size(ids));
            spell_opaque(ids, (size_t)count, numbers + done);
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
