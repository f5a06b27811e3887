#include "admin/check_tags.h"

#include "admin/rules.h"
#include "base/error.h"
#include "base/number.h"
#include "store/claims.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct survey {
    const struct findings *findings;
    void *names; /* a tree of tsearch */
    struct claims claims;
};

static int compare_names(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void inspect_rule(const struct survey *survey, const leaf_counter *counter)
{
    const char *name = counter->tag->name;
    const int64_t left = leaf_lanes_count(counter->lanes, counter->next, counter->limit);
    leaf_error error;
    if (counter->problem != NULL) {
        findings_add(survey->findings, LEAF_LOG_ERROR, "\"%s\" is stopped: %s", name,
                     counter->problem);
    } else if (counter->rule->max > 0 &&
               left <= leaf_lanes_count(counter->lanes, 1, counter->limit) / 5) {
        findings_add(survey->findings, LEAF_LOG_WARN,
                     "\"%s\" has %" PRId64 " IDs left to reserve below its max of %" PRId64
                     "; widen what stores them, then raise that with leafctl tag set",
                     name, left, counter->rule->max);
    }
    if (claims_check_tag(&survey->claims, name, &error) != LEAF_OK) {
        findings_add(survey->findings, LEAF_LOG_WARN, "%s", error.message);
    }
}

static void inspect_tag(void *context, const leaf_counter *counter)
{
    struct survey *survey = context;
    const leaf_tag *tag = counter->tag;
    leaf_error error;
    if (counter->digits != 0) {
        return;
    }
    if (leaf_tag_check(tag->name, strlen(tag->name), &error) != LEAF_OK) {
        findings_add(survey->findings, LEAF_LOG_WARN, "\"%.200s\" cannot be asked for: %s",
                     tag->name, error.message);
        return;
    }
    if (tag->max_id < tag->high_water && tag->high_water > 0) {
        findings_add(survey->findings, LEAF_LOG_WARN,
                     "the max_id of \"%s\" is below IDs already reserved, which Java Leaf would "
                     "repeat; run leafctl tag advance with %" PRId64,
                     tag->name, tag->high_water);
    }
    if (tag->max_id == INT64_MAX || tag->high_water == INT64_MAX) {
        findings_add(survey->findings, LEAF_LOG_WARN, "\"%s\" has no IDs left to reserve",
                     tag->name);
    }
    inspect_rule(survey, counter);
    if (tfind(tag->name, &survey->names, compare_names) == NULL) {
        allocated(tsearch(allocated(strdup(tag->name)), &survey->names, compare_names));
    }
}

/* Spring takes what follows a path's last dot for a file extension, and drops it. */
static void inspect_dots(const void *node, VISIT visit, void *context)
{
    struct survey *survey = context;
    const char *name = *(const char *const *)node;
    const char *dot = strrchr(name, '.');
    if (dot == NULL || (visit != postorder && visit != leaf)) {
        return;
    }
    char *stem = allocated(strndup(name, (size_t)(dot - name)));
    if (tfind(stem, &survey->names, compare_names) != NULL) {
        findings_add(survey->findings, LEAF_LOG_WARN,
                     "Java Leaf serves \"%s\" from \"%s\"; if it ever did, stop it and run leafctl "
                     "tag advance on the former with the max_id of the latter",
                     name, stem);
    }
    free(stem);
}

static leaf_status inspect_strays(leaf_store *store, struct survey *survey, leaf_error *error)
{
    struct stored_rules rules = {.list = NULL};
    const leaf_status status = stored_rules_read(&rules, &store->connection, NULL, false, error);
    for (const struct stored_rule *rule = rules.list; rule < rules.list + rules.rows.count;
         rule++) {
        if (rule->row.exists && tfind(rule->tag, &survey->names, compare_names) == NULL) {
            findings_add(
                survey->findings, LEAF_LOG_WARN,
                "leaf_rule has a row for \"%.200s\", which is no tag; mend the name, which "
                "must match byte for byte, or delete the row",
                rule->tag);
        }
    }
    stored_rules_clear(&rules);
    return status;
}

static leaf_status inspect(leaf_store *store, struct survey *survey, leaf_error *error)
{
    TRY(claims_read(&survey->claims, &store->connection, false, error));
    TRY(leaf_store_list_counters(store, inspect_tag, survey, error));
    twalk_r(survey->names, inspect_dots, survey);
    return inspect_strays(store, survey, error);
}

leaf_status check_tags(leaf_store *store, const struct findings *findings, leaf_error *error)
{
    struct survey survey = {.findings = findings};
    const leaf_status status = inspect(store, &survey, error);
    tdestroy(survey.names, free);
    claims_clear(&survey.claims);
    return status;
}
