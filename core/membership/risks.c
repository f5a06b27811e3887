#include "membership/risks.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

struct inquiry {
    const struct runtime *runtime;
    const struct risks *before;
    struct risks *now;
    enum risk risk;
};

static void note_finding(void *context, leaf_log_level level, const char *message)
{
    (void)level;
    const struct inquiry *inquiry = context;
    struct risks *now = inquiry->now;
    now->unflushed = now->unflushed || inquiry->risk == RISK_UNFLUSHED;
    now->asynchronous = now->asynchronous || inquiry->risk == RISK_ASYNCHRONOUS;
    const size_t length = strlen(now->text);
    snprintf(now->text + length, sizeof now->text - length, "%s%s", length > 0 ? "\n" : "",
             message);
    if (strstr(inquiry->before->text, message) == NULL) {
        runtime_log(inquiry->runtime, LEAF_LOG_WARN, "the database is at risk: %s", message);
    }
}

leaf_status risks_examine(const struct runtime *runtime, struct connection *connection,
                          const struct risks *before, struct risks *now, leaf_error *error)
{
    *now = (struct risks){.unflushed = false};
    struct inquiry inquiry = {runtime, before, .now = now};
    const struct examination *examination = connection->driver->examinations;
    for (; examination->subject != NULL; examination++) {
        inquiry.risk = examination->risk;
        if (inquiry.risk != RISK_NONE) {
            TRY(examination->run(connection, &(struct findings){note_finding, &inquiry}, error));
        }
    }
    return LEAF_OK;
}
