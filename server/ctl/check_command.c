/* The command that tests the settings and the store. */
#include "commands.h"
#include "output.h"
#include "server/auth/credentials.h"
#include "server/common/exposure.h"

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
    output_list(findings.rows, invocation_has(invocation, OPTION_JSON), "nothing was checked");
    json_decref(findings.rows);
    if (findings.failures > 0) {
        snprintf(error->message, sizeof error->message, "checks failed: %zu", findings.failures);
        return LEAF_MISCONFIGURED;
    }
    return LEAF_OK;
}
