#include "admin/check_tags.h"

#include "base/error.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct survey {
    const struct findings *findings;
    void *names; /* a tree of tsearch */
};

static int compare_names(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void inspect_tag(void *context, const leaf_tag *tag)
{
    struct survey *survey = context;
    leaf_error error;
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

leaf_status check_tags(leaf_store *store, const struct findings *findings, leaf_error *error)
{
    struct survey survey = {.findings = findings};
    leaf_status status = leaf_store_list_tags(store, inspect_tag, &survey, error);
    twalk_r(survey.names, inspect_dots, &survey);
    tdestroy(survey.names, free);
    return status;
}
