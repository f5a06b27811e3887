#include "tests/sim/spaces.h"

#include "base/error.h"
#include "base/number.h"
#include "tests/sim/database.h"
#include "tests/sim/report.h"

#include <stdlib.h>
#include <string.h>

enum {
    PINS = KEY_COUNT,
    UUIDS,
    SPACE_COUNT
};

static struct space spaces[SPACE_COUNT];

void spaces_init(void)
{
    for (int i = 0; i < SPACE_COUNT; i++) {
        space_begin_anew(&spaces[i]);
    }
}

struct space *space_of_row(int key)
{
    return &spaces[key];
}

struct space *space_of_pins(void)
{
    return &spaces[PINS];
}

struct space *space_of_uuids(void)
{
    return &spaces[UUIDS];
}

void space_add(struct space *space, leaf_range run)
{
    report_digest((uint64_t)run.first);
    if (space->waived) {
        return;
    }
    if (space->count == space->room) {
        space->room = 2 * space->room + 64;
        space->runs = allocated(realloc(space->runs, space->room * sizeof run));
    }
    /* Most runs belong near the end. */
    size_t at = space->count++;
    for (; at > 0 && space->runs[at - 1].end > run.first; at--) {
        expect(space->runs[at - 1].first >= run.end, "ID %" PRId64 " is issued twice",
               larger(run.first, space->runs[at - 1].first));
        space->runs[at] = space->runs[at - 1];
    }
    space->runs[at] = run;
}

void space_waive(struct space *space, const char *reason)
{
    trace("the checker waives an ID space: %s", reason);
    space->waived = true;
}

void space_begin_anew(struct space *space)
{
    space->waived = false;
    space->count = 0;
}
