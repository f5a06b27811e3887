#include "routes.h"

#include "decode.h"
#include "ids.h"
#include "page.h"
#include "probes.h"
#include "reports.h"
#include "tags.h"
#include "tinyid.h"

/* Searched from the top, so the busiest come first. */
const struct route routes[] = {
    {"/api/segment/get/<tag>", ids_answer_segment, GRANT_NONE},
    {"/api/snowflake/get/<anything>", ids_answer_snowflake, GRANT_NONE},
    {"/api/id/<tag>", ids_answer_by_rule, GRANT_NONE},
    {"/api/sequence/get/<tag>", ids_answer_sequence, GRANT_NONE},
    {"/api/opaque/get/<tag>", ids_answer_opaque, GRANT_NONE},
    {"/api/uuid/get", ids_answer_uuid, GRANT_NONE},
    {"/api/segment/range/<tag>", ids_answer_range, GRANT_NONE},
    {"/tinyid/id/nextId", tinyid_answer_ids, GRANT_NONE},
    {"/tinyid/id/nextIdSimple", tinyid_answer_ids_simply, GRANT_NONE},
    {"/tinyid/id/nextSegmentId", tinyid_answer_segment, GRANT_NONE},
    {"/tinyid/id/nextSegmentIdSimple", tinyid_answer_segment_simply, GRANT_NONE},
    {"/api/snowflake/decode/<id>", decode_answer, GRANT_SNOWFLAKE},
    {"/decodeSnowflakeId", decode_answer_as_leaf, GRANT_SNOWFLAKE},
    {"/api/tags/<tag>", tags_answer, GRANT_ADMIN},
    {"/healthz", probe_answer_health, GRANT_NONE},
    {"/readyz", probe_answer_readiness, GRANT_NONE},
    {"/actuator/health", probe_answer_as_spring, GRANT_NONE},
    {"/metrics", report_answer_metrics, GRANT_STATUS},
    {"/api/status", report_answer_status, GRANT_STATUS},
    {"/api/status/decode/<id>", decode_answer_for_page, GRANT_STATUS},
    {"/", page_answer, GRANT_NONE},
    {"/web/<file>", page_answer_file, GRANT_NONE},
    {"/cache", page_redirect, GRANT_NONE},
    {"/db", page_redirect, GRANT_NONE},
};

const size_t route_count = sizeof routes / sizeof routes[0];

/* A request that was meant for a proxy names the host too, and a server must accept that. */
static struct text without_origin(struct text target)
{
    struct text rest = target;
    struct text scheme = text_cut(&rest, '/');
    if ((!text_is_caseless(scheme, "http:") && !text_is_caseless(scheme, "https:")) ||
        text_cut(&rest, '/').length > 0) {
        return target;
    }
    text_cut(&rest, '/');
    return rest.data ? (struct text){rest.data - 1, rest.length + 1} : text_of("/");
}

static bool matches(const char *pattern, struct text path, struct text *argument)
{
    const char *at = path.data, *end = path.data + path.length;
    for (; *pattern != '\0' && *pattern != '<'; pattern++) {
        if (at == end) {
            *argument = text_of("");
            return pattern[0] == '/' && pattern[1] == '<';
        }
        if (*at++ != *pattern) {
            return false;
        }
        while (*pattern == '/' && at < end && *at == '/') {
            at++;
        }
    }
    while (at < end && *at == '/') {
        at++;
    }
    *argument = (struct text){at, (size_t)(end - at)};
    return *pattern == '<' || at == end;
}

const struct route *route_find(struct text path, struct text *argument)
{
    path = without_origin(path);
    if (path.length > 1 && path.data[path.length - 1] == '/') {
        path.length--;
    }
    for (size_t i = 0; i < route_count; i++) {
        if (matches(routes[i].path, path, argument)) {
            return &routes[i];
        }
    }
    return NULL;
}
