/* What every test program uses. It needs no main and no suite:
 *
 *     TEST(the_behaviour_that_holds)
 *     {
 *         ck_assert_int_eq(1 + 1, 2);
 *     }
 *
 * Each test runs in a process and a temporary folder of its own, from the repository's root, with
 * no LEAF_ variable set. Whatever tests/support returns lives until the test ends, and whatever
 * goes wrong in it fails the test. Call it from the test's first thread, unless noted. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <check.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define TEST(name) TEST_EACH(name, 1)

/* Runs `count` times, with `_i` from 0. If that is a multiple of DB_KINDS or DB_SERVERS, `_i`
 * modulo that must be the kind of store, which the run is then named after. */
#define TEST_EACH(name, count)                                       \
    static void name(int);                                           \
    __attribute__((constructor)) static void name##_register(void)   \
    {                                                                \
        static const TTest test = {#name, name, __FILE__, __LINE__}; \
        test_register(&test, (int)(count), #count);                  \
    }                                                                \
    static void name(int _i CK_ATTRIBUTE_UNUSED) /* NOLINT: Check's name for the index */

void test_register(const TTest *test, int count, const char *count_as_written);

/* Calls `action` once the test has passed, the latest first. It may still fail the test. */
void test_defer(void (*action)(void *), void *argument);

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* ---- Memory and text ---- */

/* Takes over memory from malloc. Any thread may call these four. */
void *test_keep(void *memory);
void *test_alloc(size_t size); /* zeroed */
PRINTF_LIKE(1) char *textf(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *vtextf(const char *format, va_list arguments);

char *text_repeat(const char *text, size_t times);
size_t text_count(const char *text, const char *part);

#define assert_contains(text, part) assert_presence(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) assert_presence(text, part, false, __FILE__, __LINE__)
void assert_presence(const char *text, const char *part, bool wanted, const char *file, int line);

/* A number below `bound`. The run follows from TEST_SEED, which a failure prints. */
uint64_t test_random(uint64_t bound);

/* ---- Files ---- */

const char *temp_path(const char *name); /* inside the test's folder; nothing is created */
const char *temp_folder(void);           /* a new, empty one */
const char *temp_file(const char *name, const char *content); /* replaces the file at a stroke */
char *file_text(const char *path);
const char *build_path(const char *name); /* such as "leafd" */

/* A shell script by this name runs if the test fails, to end what has left its process group. */
#define FAILURE_SCRIPT "on-failure"

/* ---- Time ---- */

enum {
    PATIENCE_MS = 30000 /* for what must happen, but at no promised time */
};

int64_t steady_us(void);
int64_t steady_ms(void);
int64_t unix_ms(void);
void sleep_ms(int64_t duration_ms);

/* A promised time, plus what a loaded machine is allowed on top: TEST_SLACK_MS, or 2 s. */
int64_t with_slack_ms(int64_t promised_ms);

/* Each fails the test if `condition` is still false when it is tried after the time is up. */
#define WAIT_UNTIL(condition) WAIT_AT_MOST(PATIENCE_MS, condition)
#define WAIT_WITHIN(promised_ms, condition) WAIT_AT_MOST(with_slack_ms(promised_ms), condition)
#define WAIT_AT_MOST(limit_ms, condition)                                    \
    for (struct waiting waiting_ = waiting_begin(limit_ms); !(condition);) { \
        waiting_continue(&waiting_, #condition, __FILE__, __LINE__);         \
    }

struct waiting {
    int64_t limit_ms, began_ms, tried_ms;
};

struct waiting waiting_begin(int64_t limit_ms);
void waiting_continue(struct waiting *waiting, const char *condition, const char *file, int line);

#endif
