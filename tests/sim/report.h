/* What a run tells: its trace, its digest, its totals, and the violation that ends it. */
#ifndef SIM_REPORT_H
#define SIM_REPORT_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

/* Why an ID may be a repeat. docs/guarantees.md names each. */
enum cause {
    NO_CAUSE,
    CAUSE_RESET,
    CAUSE_UNMISSED,
    CAUSE_UNLISTED,
    CAUSE_UNUSED,
    CAUSE_DISK,
    CAUSE_BEYOND_SKIP,
    CAUSE_WORKER,
    CAUSE_RELEASED_PIN,
    CAUSE_KEY,
    CAUSE_LANES,
    CAUSE_COUNT,
};

extern const char *const cause_texts[CAUSE_COUNT];

struct report {
    FILE *trace; /* NULL for none */
    uint64_t seed;
    uint64_t digest; /* of every thread switch and every ID in the run */
    struct totals {
        int64_t schedules, simulated_us, requests, refusals, ids, waived_ids[CAUSE_COUNT];
        int64_t faults, mishaps, doubtful_commits, losses, holds, skips, doubts, rows_read;
        int64_t sales, repeats, gapless_counters, splits, killed_splits, offshoot_ids;
    } totals; /* of all runs so far */
};

extern struct report report;

static inline void report_digest(uint64_t value)
{
    report.digest = (report.digest ^ value) * 0x100000001b3;
}

__attribute__((format(printf, 1, 2))) void report_line(const char *format, ...);

/* Prints the seed and the cause, and exits. */
__attribute__((format(printf, 1, 2), noreturn)) void report_violation(const char *format, ...);

/* Their messages are worked out only if printed, so these must have no effects, nor roll dice. */
#define trace(...) (report.trace != NULL ? report_line(__VA_ARGS__) : (void)0)
#define expect(condition, ...) ((condition) ? (void)0 : report_violation(__VA_ARGS__))

#endif
