/* How to run leafctl on this node's store, for the status page to show. */
#ifndef SERVER_MONITOR_LEAFCTL_LINE_H
#define SERVER_MONITOR_LEAFCTL_LINE_H

#include "leaf.h"

struct leafctl_line {
    char *command; /* for a POSIX shell in any folder, up to leafctl's own command */
    char *user;    /* whom to run it as; NULL if the command sees to that */
};

/* `arguments` are leafd's. The command holds no secret: it takes one from the node's settings file,
 * or else fails unless the shell has that variable. This reads files. */
struct leafctl_line leafctl_line_new(const leaf_settings *settings, char *const *arguments);
void leafctl_line_free(struct leafctl_line *line);

#endif
