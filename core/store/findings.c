#include "store/findings.h"

#include <stdarg.h>
#include <stdio.h>

void findings_add(const struct findings *findings, leaf_log_level level, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    findings->report(findings->context, level, message);
}

void findings_add_missing_right(const struct findings *findings, const char *privilege,
                                const char *table, const char *loss)
{
    if (loss != NULL) {
        findings_add(findings, LEAF_LOG_WARN,
                     "without %s ON %s, this account can serve tags but not %s", privilege, table,
                     loss);
    } else {
        findings_add(findings, LEAF_LOG_ERROR, "this account needs: GRANT %s ON %s", privilege,
                     table);
    }
}

void findings_add_keyless_tags(const struct findings *findings)
{
    findings_add(
        findings, LEAF_LOG_ERROR,
        "leaf_alloc can hold a tag twice; run: ALTER TABLE leaf_alloc ADD UNIQUE (biz_tag)");
}

void findings_add_other_table(const struct findings *findings, const char *quoted_name)
{
    findings_add(findings, LEAF_LOG_WARN,
                 "leaf_alloc is empty, and %s has its columns; if the tags are there, drop "
                 "leaf_alloc and run: " VIEW_OF_TAGS,
                 quoted_name, quoted_name);
}
