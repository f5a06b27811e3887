#include "tests/sim/spaces.h"

#include "base/error.h"
#include "base/number.h"
#include "tests/sim/database.h"
#include "tests/sim/report.h"

#include <stdlib.h>
#include <string.h>

enum {
    UUIDS = LAYOUT_KEY,
    TEXTS,
    SPACE_COUNT
};

static struct space spaces[SPACE_COUNT];

void spaces_init(void)
{
    for (int i = 0; i < SPACE_COUNT; i++) {
        spaces[i].count = spaces[i].waiver_count = 0;
    }
}

struct space *space_of_row(int key)
{
    return &spaces[key];
}

struct space *space_of_uuids(void)
{
    return &spaces[UUIDS];
}

struct space *space_of_texts(void)
{
    return &spaces[TEXTS];
}

/* Shortens `run` to a start that is either waived for one cause or not at all, and says which. */
static enum cause first_piece(const struct space *space, leaf_range *run)
{
    for (size_t i = 0; i < space->waiver_count; i++) {
        const leaf_range waived = space->waivers[i].range;
        if (waived.first <= run->first && run->first < waived.end) {
            run->end = smaller(run->end, waived.end);
            return space->waivers[i].cause;
        }
        run->end = waived.first > run->first ? smaller(run->end, waived.first) : run->end;
    }
    return NO_CAUSE;
}

/* Returns where a run that is not waived belongs, which is mostly near the end. */
static size_t place_of(const struct space *space, leaf_range run)
{
    size_t at = space->count;
    for (; at > 0 && space->runs[at - 1].end > run.first; at--) {
        expect(space->runs[at - 1].first >= run.end, "%s %" PRId64 " is issued twice",
               space == &spaces[TEXTS] ? "the text with hash" : "ID",
               larger(run.first, space->runs[at - 1].first));
    }
    return at;
}

static void insert(struct space *space, leaf_range run)
{
    if (space->count == space->room) {
        space->room = 2 * space->room + 64;
        space->runs = allocated(realloc(space->runs, space->room * sizeof run));
    }
    const size_t at = place_of(space, run);
    memmove(space->runs + at + 1, space->runs + at, (space->count++ - at) * sizeof run);
    space->runs[at] = run;
}

bool space_add(struct space *space, leaf_range run)
{
    bool whole = true;
    report_digest((uint64_t)run.first);
    for (leaf_range piece = run; piece.first < run.end; piece = (leaf_range){piece.end, run.end}) {
        const enum cause cause = first_piece(space, &piece);
        if (cause == NO_CAUSE) {
            insert(space, piece);
        } else {
            report.totals.waived_ids[cause] += piece.end - piece.first;
            whole = false;
        }
    }
    return whole;
}

void space_expect_unissued(const struct space *space, leaf_range run)
{
    for (leaf_range piece = run; piece.first < run.end; piece = (leaf_range){piece.end, run.end}) {
        if (first_piece(space, &piece) == NO_CAUSE) {
            place_of(space, piece);
        }
    }
}

void space_waive(struct space *space, leaf_range range, enum cause cause)
{
    if (range.first < range.end) {
        trace("%" PRId64 " to %" PRId64 " may repeat: %s", range.first, range.end - 1,
              cause_texts[cause]);
        space->waivers = allocated(
            reallocarray(space->waivers, space->waiver_count + 1, sizeof *space->waivers));
        space->waivers[space->waiver_count++] = (struct waiver){range, cause};
    }
}
