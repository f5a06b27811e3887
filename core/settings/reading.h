/* One reading of the sources. It goes on past a problem, so that its error names them all. */
#ifndef LEAF_SETTINGS_READING_H
#define LEAF_SETTINGS_READING_H

#include "names.h"

struct reading {
    leaf_settings *settings;
    leaf_error error;
    size_t problems, problems_told;
    struct name given_as[SETTING_COUNT]; /* by the source that is being read */
    char expanded[1024];                 /* the variables that files have used, each as <NAME> */
};

/* Notes `problem`, unless `status` is LEAF_OK. */
void reading_note(struct reading *reading, leaf_status status, const leaf_error *problem);

/* Gives LEAF_OK, or fills `error` with every problem. */
LEAF_CHECKED leaf_status reading_finish(const struct reading *reading, leaf_error *error);

/* As setting_assign, but refuses a source that contradicts itself. */
LEAF_CHECKED leaf_status reading_assign(struct reading *reading, enum setting_id id,
                                        const char *name, const char *text, leaf_error *error);

/* Each reads one source, which overrides those before it. */
void read_file(struct reading *reading, const char *path);
void read_environment(struct reading *reading);

#endif
