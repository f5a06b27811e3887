/* Where to listen: from the text of a setting to socket addresses, and back. */
#ifndef SERVER_COMMON_ADDRESS_H
#define SERVER_COMMON_ADDRESS_H

#include "fault.h"

#include <netinet/in.h>
#include <sys/un.h>

enum {
    ADDRESSES_MAX = 32,
    ADDRESS_TEXT_SIZE = 128,
};

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
    socklen_t length;
    bool optional; /* one of several that a name has, of a family that this host may lack */
};

struct address_list {
    size_t count;
    struct address items[ADDRESSES_MAX];
};

/* Resolves a comma list of host:port, [v6]:port and unix:PATH, which the settings have checked. A
 * name gives all of its addresses. Blocks. */
LEAF_CHECKED bool address_resolve(const char *text, struct address_list *list, struct fault *fault);

/* Whether only this host can reach it. */
bool address_is_private(const struct address *address);

/* Writes 127.0.0.1:8080, [::1]:8080 or unix:PATH. */
void address_text(const struct address *address, char text[ADDRESS_TEXT_SIZE]);

#endif
