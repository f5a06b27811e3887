/* How much of a running total came in the last stretch of time, from two checkpoints. */
#ifndef LEAF_DEMAND_H
#define LEAF_DEMAND_H

#include <stdint.h>

struct demand {
    struct checkpoint {
        int64_t at_us, total;
    } older, newer;
};

struct demand demand_start(int64_t now_us);

/* Estimates what the total has gained in the last `stretch_us`, never above what it really has. */
int64_t demand_measure(struct demand *demand, int64_t total, int64_t now_us, int64_t stretch_us);

/* How fast a running total grows. It rises at once and falls slowly, so that a lull does not pass
 * for an idle tag with an endless runway. */
struct rate {
    struct checkpoint last;
    double per_second;
};

struct rate rate_start(int64_t total, int64_t now_us);

/* Call it about once a second, or more often. */
void rate_update(struct rate *rate, int64_t total, int64_t now_us);

#endif
