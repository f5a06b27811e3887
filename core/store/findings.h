/* What `leafctl check` finds amiss, with the words that the drivers of both databases use. */
#ifndef LEAF_FINDINGS_H
#define LEAF_FINDINGS_H

#include "leaf.h"

#define VIEW_OF_TAGS "CREATE VIEW leaf_alloc AS SELECT * FROM %s"
#define RIGHTS_NEEDED \
    "SELECT, INSERT and UPDATE on its tables, and DELETE on leaf_node, leaf_rate and leaf_receipt"

struct findings {
    void (*report)(void *context, leaf_log_level level, const char *message);
    void *context;
};

__attribute__((format(printf, 3, 4))) void
findings_add(const struct findings *findings, leaf_log_level level, const char *format, ...);

/* `loss` is what the account then cannot do to tags, or NULL if no node can run without it. */
void findings_add_missing_right(const struct findings *findings, const char *privilege,
                                const char *table, const char *loss);

/* leaf_alloc has no unique key. */
void findings_add_keyless_tags(const struct findings *findings);

/* leaf_alloc is empty, and another table has its columns. */
void findings_add_other_table(const struct findings *findings, const char *quoted_name);

#endif
