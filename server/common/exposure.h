/* Which addresses a node may listen on, given its store. */
#ifndef SERVER_COMMON_EXPOSURE_H
#define SERVER_COMMON_EXPOSURE_H

#include "address.h"

/* Resolves the setting called `name`, which gives no address if it is off. Refuses one that other
 * hosts can reach, if the node would use the embedded store without having been told to. */
LEAF_CHECKED bool exposure_resolve(const leaf_settings *settings, const char *name,
                                   struct address_list *list, struct fault *fault);

#endif
