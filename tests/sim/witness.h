/* What a process has been told and has said, as the wire and its log show it. */
#ifndef SIM_WITNESS_H
#define SIM_WITNESS_H

#include "tests/sim/queries.h"

struct witness {
    int64_t seat;                    /* the birth of its record in the folder; 0 for none yet */
    int row;                         /* its key in the store; 0 until it has written there */
    int64_t marks[TAGS_MAX][WIDTHS]; /* the highest of the counters that it has reserved from */
    int64_t last_commit;             /* of those that it signed, and was told of */
    bool misses_commit, owes_report; /* until the store is open, and until it has logged that */
    int64_t looked_us;
    int64_t in_touch_us; /* when it last made a whole round of the open store */
    bool predates_loss, has_secret, has_read_pin, knows_split;
    struct told_max {
        int64_t latest, former; /* the last ID that it was last told, and the highest before that */
        int64_t changed_us;
    } maxes[TAGS_MAX];
};

/* For a reply of the primary that has reached the session's process. */
void witness_note_reply(const struct session *session, const struct reply *reply);

/* For any reply that has. */
void witness_note_rules(struct process *process, const struct reply *reply);

/* The last ID that the process may give to a request sent then. */
int64_t witness_max(const struct process *process, int tag, int64_t sent_us);

void witness_note_error(struct process *process, const char *message);

#endif
