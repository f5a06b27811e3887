/* What a run of leafctl is expected to give. */
#ifndef TESTS_SUPPORT_LEAFCTL_H
#define TESTS_SUPPORT_LEAFCTL_H

#include "tests/support/leafd.h"

/* Each expects status 0, and returns the output. */
const char *assert_succeeded(struct outcome outcome);
#define leafctl_ok(db, ...) assert_succeeded(leafctl(db, __VA_ARGS__))
#define leafctl_json(db, ...) json_of_output(leafctl_ok(db, __VA_ARGS__, "--json"))
json_t *json_of_output(const char *output);

void assert_failed(struct outcome outcome, int status, const char *cause);

/* Kills a run once the proxy's trap springs. Returns false if the run has succeeded instead. */
bool leafctl_kill_at_trap(struct process *run, struct proxy *proxy);

#endif
