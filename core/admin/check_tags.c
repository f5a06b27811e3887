#include "admin/check_tags.h"

#include "admin/rules.h"
#include "base/error.h"
#include "store/claims.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct inspection {
    const struct findings *findings;
    void *names; /* a tree of tsearch */
    struct claims claims;
};

static int compare_names(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void inspect_rule(const struct inspection *inspection, const leaf_counter *counter)
{
    const char *name = counter->tag->name;
    const int64_t left = leaf_lanes_count(counter->lanes, counter->next, counter->limit);
    leaf_error error;
    if (counter->problem != NULL) {
        findings_add(inspection->findings, LEAF_LOG_ERROR, "\"%s\" is stopped: %s", name,
                     counter->problem);
    } else if (counter->rule->max > 0 &&
               left <= leaf_lanes_count(counter->lanes, 1, counter->limit) / 5) {
        findings_add(inspection->findings, LEAF_LOG_WARN,
                     "\"%s\" has %" PRId64 " IDs left to reserve below its max of %" PRId64
                     "; widen what stores them, then raise that with leafctl tag set",
                     name, left, counter->rule->max);
    }
    if (claims_check_tag(&inspection->claims, name, &error) != LEAF_OK) {
        findings_add(inspection->findings, LEAF_LOG_WARN, "%s", error.message);
    }
}

static void inspect_tag(void *context, const leaf_counter *counter)
{
    struct inspection *inspection = context;
    const leaf_tag *tag = counter->tag;
    leaf_error error;
    if (counter->digits != 0) {
        return;
    }
    if (leaf_tag_check(tag->name, strlen(tag->name), &error) != LEAF_OK) {
        findings_add(inspection->findings, LEAF_LOG_WARN, "\"%.200s\" cannot be asked for: %s",
                     tag->name, error.message);
        return;
    }
    if (tag->max_id < tag->high_water && tag->high_water > 0) {
        findings_add(inspection->findings, LEAF_LOG_WARN,
                     "the max_id of \"%s\" is below IDs already reserved, which Java Leaf would "
                     "repeat; run leafctl tag advance with %" PRId64,
                     tag->name, tag->high_water);
    }
    if (tag->max_id == INT64_MAX || tag->high_water == INT64_MAX) {
        findings_add(inspection->findings, LEAF_LOG_WARN, "\"%s\" has no IDs left to reserve",
                     tag->name);
    }
    inspect_rule(inspection, counter);
    if (tfind(tag->name, &inspection->names, compare_names) == NULL) {
        allocated(tsearch(allocated(strdup(tag->name)), &inspection->names, compare_names));
    }
}

/* Spring takes what follows a path's last dot for a file extension, and drops it. */
static void inspect_dots(const void *node, VISIT visit, void *context)
{
    struct inspection *inspection = context;
    const char *name = *(const char *const *)node;
    const char *dot = strrchr(name, '.');
    if (dot == NULL || (visit != postorder && visit != leaf)) {
        return;
    }
    char *stem = allocated(strndup(name, (size_t)(dot - name)));
    if (tfind(stem, &inspection->names, compare_names) != NULL) {
        findings_add(inspection->findings, LEAF_LOG_WARN,
                     "Java Leaf serves \"%s\" from \"%s\"; if it ever did, stop it and run leafctl "
                     "tag advance on the former with the max_id of the latter",
                     name, stem);
    }
    free(stem);
}

static leaf_status inspect_strays(leaf_store *store, struct inspection *inspection,
                                  leaf_error *error)
{
    struct stored_rules rules = {.list = NULL};
    const leaf_status status = stored_rules_read(&rules, &store->connection, NULL, false, error);
    for (const struct stored_rule *rule = rules.list; rule < rules.list + rules.rows.count;
         rule++) {
        if (rule->row.exists && tfind(rule->tag, &inspection->names, compare_names) == NULL) {
            findings_add(
                inspection->findings, LEAF_LOG_WARN,
                "leaf_rule has a row for \"%.200s\", which is no tag; mend the name, which "
                "must match byte for byte, or delete the row",
                rule->tag);
        }
    }
    stored_rules_clear(&rules);
    return status;
}

static leaf_status inspect(leaf_store *store, struct inspection *inspection, leaf_error *error)
{
    TRY(claims_read(&inspection->claims, &store->connection, false, error));
    TRY(leaf_store_list_counters(store, inspect_tag, inspection, error));
    twalk_r(inspection->names, inspect_dots, inspection);
    return inspect_strays(store, inspection, error);
}

leaf_status check_tags(leaf_store *store, const struct findings *findings, leaf_error *error)
{
    struct inspection inspection = {.findings = findings};
    const leaf_status status = inspect(store, &inspection, error);
    tdestroy(inspection.names, free);
    claims_clear(&inspection.claims);
    return status;
}
