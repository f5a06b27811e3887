/* The operator who splits the offshoot from the primary, with the real tool. */
#ifndef SIM_SPLITS_H
#define SIM_SPLITS_H

#include "leaf.h"

void splits_init(void);

/* How far a new counter is put ahead, so that it meets the lanes to be given. 0 for no split. */
int64_t splits_head_start(void);

/* Runs the tool, and kills it at that request or reply if `steps` is above 0. `killed` says whether
 * it came to that. */
leaf_status splits_run(int steps, bool *killed);

/* Each runs it and may kill it. The second goes on until it succeeds, and moves a host over. */
void splits_try(void);
void splits_keep_trying(int64_t until_us);

/* Finishes a split that is unfinished or lost, or gives up one that is refused. Returns whether
 * there was nothing to do. */
bool splits_mend(void);

#endif
