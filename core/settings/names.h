/* The three spellings of a setting's name. */
#ifndef LEAF_SETTINGS_NAMES_H
#define LEAF_SETTINGS_NAMES_H

#include "table.h"

enum spelling {
    AS_KEY,      /* leaf.db.password_file */
    AS_VARIABLE, /* LEAF_DB_PASSWORD_FILE */
    AS_FLAG,     /* --db-password-file */
};

/* It fits every name in the table with room to spare, so a name that is cut to it matches none. */
struct name {
    char text[64];
};

struct name name_spelled(const char *key, enum spelling spelling);

/* The name in `NAME=VALUE`, or in `NAME` alone. */
struct name name_before_value(const char *text);

/* Finds a setting by its name or an alias. */
bool name_find(const char *name, enum spelling spelling, enum setting_id *id);

/* Whether `name` looks like a slip for a known one, which is then put in `nearest`. */
bool name_is_near(const char *name, enum spelling spelling, struct name *nearest);

/* Whether it holds only the characters that names have. */
bool name_is_plain(const char *name);

/* As much of a name as may be shown. After a character that no name has, such as a full-width
 * equals sign, there may come a password. */
struct name name_cut_short(const char *name);

/* Fills `error` for a name that is not known, and returns LEAF_MISCONFIGURED. */
leaf_status name_refuse(const char *name, enum spelling spelling, leaf_error *error);

#endif
