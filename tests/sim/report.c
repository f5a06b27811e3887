#include "tests/sim/report.h"

#include "tests/sim/host.h"

#include <stdarg.h>
#include <unistd.h>

struct report report;

const char *const cause_texts[CAUSE_COUNT] = {
    [CAUSE_RESET] = "an operator reset the tag",
    [CAUSE_UNMISSED] = "a node was away for a whole hold, and no other missed a commit",
    [CAUSE_UNLISTED] = "a node was away for a whole hold, and the store's list lacked it",
    [CAUSE_UNUSED] = "the store went back to before its first node, and a new one came first",
    [CAUSE_DISK] = "a node ended, and its disk failed",
    [CAUSE_BEYOND_SKIP] = "a node was away, and its IDs lay beyond the skip",
    [CAUSE_WORKER] = "a lost lease or claim was taken while its holder was away",
    [CAUSE_RELEASED_PIN] = "a folder whose pin had passed on started without the store",
    [CAUSE_KEY] = "the opaque key was lost while all who had it were away",
    [CAUSE_LANES] = "a split was lost while all who knew of it were away",
};

__attribute__((format(printf, 2, 0))) static void print(FILE *to, const char *format,
                                                        va_list arguments)
{
    const struct fiber *fiber = fiber_self();
    fprintf(to, "%4" PRId64 ".%06" PRId64 " %-4s %-13s ", now_us() / SECOND_US,
            now_us() % SECOND_US, fiber->process != NULL ? fiber->process->name : "", fiber->name);
    vfprintf(to, format, arguments);
    fputc('\n', to);
}

void report_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(report.trace, format, arguments);
    va_end(arguments);
}

void report_violation(const char *format, ...)
{
    fflush(NULL);
    fprintf(stderr, "violation in seed %" PRIu64 ":", report.seed);
    va_list arguments;
    va_start(arguments, format);
    print(stderr, format, arguments);
    va_end(arguments);
    _exit(1);
}
