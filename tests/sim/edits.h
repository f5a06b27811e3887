/* Those who write to the tags' rows besides the nodes. */
#ifndef SIM_EDITS_H
#define SIM_EDITS_H

#include "tests/sim/database.h"

/* Adds the rows that a run starts with. */
void edits_add_tags(void);

/* Begins a transaction on the primary, and returns that row unless it stays locked. */
struct row *edit_begin(struct session *session, int key);

/* Each picks a tag and blocks, as its user would wait. */
void edit_by_sql(void);
void edit_by_leafctl(void);
void edit_as_java_leaf(void);

/* The commands of leafctl, which may fail. */
void edit_to_advance(int tag, int64_t id);
void edit_to_skip(int tag, int64_t count);
void edit_to_resume(const struct database *database, bool confirmed);
void edit_to_release(const struct database *database, int worker);

#endif
