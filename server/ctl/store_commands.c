/* The commands that concern a store as a whole. */
#include "commands.h"
#include "output.h"
#include "server/auth/credentials.h"
#include "server/common/exposure.h"

#include <limits.h>

struct findings {
    json_t *rows;
    size_t failures;
};

static void append_finding(void *context, const leaf_finding *finding)
{
    static const char *const results[] = {
        [LEAF_LOG_INFO] = "ok", [LEAF_LOG_WARN] = "warning", [LEAF_LOG_ERROR] = "failed"};
    struct findings *findings = context;
    findings->failures += finding->level == LEAF_LOG_ERROR;
    json_array_append_new(findings->rows,
                          json_pack("{ss ss so}", "result", results[finding->level], "subject",
                                    finding->subject, "message", json_of_text(finding->message)));
}

/* These settings are the server's, so the library's check leaves them out. */
static void check_server(const leaf_settings *settings, struct findings *findings)
{
    static const char *const addresses[] = {"leaf.listen", "leaf.redis.listen", NULL};
    struct fault fault;
    const leaf_finding failure = {LEAF_LOG_ERROR, "server", fault.message};
    size_t failures_before = findings->failures;
    for (const char *const *name = addresses; *name != NULL; name++) {
        struct address_list list;
        if (!exposure_resolve(settings, *name, &list, &fault)) {
            append_finding(findings, &failure);
        }
    }
    struct credentials credentials;
    if (!credentials_read(&credentials, settings, &fault)) {
        append_finding(findings, &failure);
    }
    credentials_free(&credentials);
    if (findings->failures == failures_before) {
        append_finding(findings,
                       &(leaf_finding){LEAF_LOG_INFO, "server",
                                       "its addresses suit the store, and its files are sound"});
    }
}

leaf_status run_check(struct invocation *invocation, leaf_error *error)
{
    invocation_announce_store(invocation);
    struct findings findings = {.rows = json_array()};
    leaf_store_check(invocation->settings, append_finding, &findings);
    check_server(invocation->settings, &findings);
    output_list(findings.rows, invocation->options[OPTION_JSON] != NULL, "nothing was checked");
    json_decref(findings.rows);
    if (findings.failures > 0) {
        snprintf(error->message, sizeof error->message, "checks failed: %zu", findings.failures);
        return LEAF_MISCONFIGURED;
    }
    return LEAF_OK;
}

leaf_status run_move(struct invocation *invocation, leaf_error *error)
{
    /* The source is the embedded store, even if the settings already name the database. */
    TRY(leaf_settings_set(invocation->settings, "leaf.db.url", "embedded", error));
    invocation_announce_store(invocation);
    if (leaf_settings_set(invocation->settings, "leaf.db.url", invocation->operands[0], error) !=
        LEAF_OK) {
        return LEAF_BAD_REQUEST;
    }
    leaf_moved moved;
    TRY(leaf_store_move(invocation->settings, &moved, error));
    char target[PATH_MAX];
    leaf_settings_describe_store(invocation->settings, target, sizeof target);
    output_line(stdout, "moved to %s (tags: %zu, marks: %zu, workers: %zu)", target, moved.tags,
                moved.marks, moved.workers);
    output_line(stdout, "the embedded store is sealed; restart its nodes with that leaf.db.url");
    return LEAF_OK;
}
