/* Every ID that has been issued, by ID space. */
#ifndef SIM_SPACES_H
#define SIM_SPACES_H

#include "leaf.h"
#include "tests/sim/report.h"

struct space {
    leaf_range *runs; /* in order */
    size_t count, room;
    size_t waiver_count;
    struct waiver {
        leaf_range range;
        enum cause cause;
    } * waivers;
};

/* Empties them all. */
void spaces_init(void);

/* The space of a counter's mark, which for an opaque one holds positions, or of a worker's row. */
struct space *space_of_row(int key);
struct space *space_of_uuids(void);

/* Of the hashes of IDs as text. */
struct space *space_of_texts(void);

/* It is a violation if any of the run is there already, and is not waived. The first returns
 * whether none is waived, and the second only looks. */
bool space_add(struct space *space, leaf_range run);
void space_expect_unissued(const struct space *space, leaf_range run);

/* Lets the IDs of a range repeat. */
void space_waive(struct space *space, leaf_range range, enum cause cause);

#endif
