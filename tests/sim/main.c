/* Runs a range of seeds, and prints what they came to. */
#include "system/clock.h"
#include "tests/sim/report.h"
#include "tests/sim/schedule.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void name_the_seed(int signal_number)
{
    /* The program has failed already, and has one thread. */
    report_violation("%s", strsignal(signal_number)); /* NOLINT(bugprone-signal-handler) */
}

static bool read_number(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return text[0] >= '0' && text[0] <= '9' && *end == '\0';
}

static void print_totals(uint64_t first)
{
    const struct totals *totals = &report.totals;
    const double runs = (double)totals->schedules;
    printf("seeds %" PRIu64 " to %" PRIu64 ": no violation. A schedule has on average:\n", first,
           report.seed);
    printf("  %.1f simulated seconds in %.2f ms of CPU\n",
           (double)totals->simulated_us / SECOND_US / runs,
           1000.0 * (double)clock() / CLOCKS_PER_SEC / runs);
    printf("  %.1f faults, and %.1f mishaps of single calls, %.1f of them commits in doubt\n",
           (double)totals->faults / runs, (double)totals->mishaps / runs,
           (double)totals->doubtful_commits / runs);
    printf("  %.2f losses of commits; %.2f holds, of which %.2f end in a skip and %.2f in doubt\n",
           (double)totals->losses / runs, (double)totals->holds / runs,
           (double)totals->skips / runs, (double)totals->doubts / runs);
    printf("  %.0f requests, %.0f of them refused, for %.0f IDs\n", (double)totals->requests / runs,
           (double)totals->refusals / runs, (double)totals->ids / runs);
    printf("  %.1f sales by a rule, %.1f repeats of their keys, %.2f counters checked for gaps\n",
           (double)totals->sales / runs, (double)totals->repeats / runs,
           (double)totals->gapless_counters / runs);
    printf("  %.2f splits, %.2f kills of the tool, and %.0f IDs from the new store\n",
           (double)totals->splits / runs, (double)totals->killed_splits / runs,
           (double)totals->offshoot_ids / runs);
    puts("The share of IDs that were allowed to be repeats, because:");
    for (enum cause cause = NO_CAUSE + 1; cause < CAUSE_COUNT; cause++) {
        printf("  %7.4f%%  %s\n", 100.0 * (double)totals->waived_ids[cause] / (double)totals->ids,
               cause_texts[cause]);
    }
}

int main(int argc, char **argv)
{
    const bool traced = argc == 3 && strcmp(argv[1], "--trace") == 0;
    uint64_t first, count = 1;
    if (argc != 3 || !read_number(argv[traced ? 2 : 1], &first) ||
        (!traced && (!read_number(argv[2], &count) || count == 0))) {
        fputs("usage: sim FIRST_SEED COUNT\n       sim --trace SEED\n", stderr);
        return 2;
    }
    report.trace = traced ? stdout : NULL;
    signal(SIGABRT, name_the_seed);
    signal(SIGSEGV, name_the_seed);
    /* Or the memory of each node would go back to the kernel, only to be asked for again. */
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);

    for (uint64_t i = 0; i < count; i++) {
        schedule_run(first + i);
    }
    print_totals(first);
    return 0;
}
