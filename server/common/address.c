#include "address.h"

#include "text.h"

#include <arpa/inet.h>
#include <glib.h>
#include <netdb.h>
#include <stdio.h>

static const char unix_prefix[] = "unix:";

static bool append(struct address_list *list, const struct address *address, struct fault *fault)
{
    if (list->count == ADDRESSES_MAX) {
        return give_up(fault, "more than %d addresses are named", ADDRESSES_MAX);
    }
    list->items[list->count++] = *address;
    return true;
}

static bool resolve_path(const char *path, struct address_list *list, struct fault *fault)
{
    struct address address = {.local.sun_family = AF_UNIX, .length = sizeof address.local};
    if (strlen(path) >= sizeof address.local.sun_path) {
        return give_up(fault, "the path %s is too long for a socket", path);
    }
    memcpy(address.local.sun_path, path, strlen(path) + 1);
    return append(list, &address, fault);
}

/* A hosts file may give one address twice. */
static bool is_repeat(const struct addrinfo *first, const struct addrinfo *entry)
{
    for (; first != entry; first = first->ai_next) {
        if (first->ai_addrlen == entry->ai_addrlen &&
            memcmp(first->ai_addr, entry->ai_addr, entry->ai_addrlen) == 0) {
            return true;
        }
    }
    return false;
}

static bool resolve_host(char *host, struct address_list *list, struct fault *fault)
{
    char *colon = strrchr(host, ':');
    if (!colon) {
        return give_up(fault, "%s has no port", host);
    }
    *colon = '\0';
    if (host[0] == '[') {
        host++;
        colon[-1] = '\0';
    }
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    int status = getaddrinfo(host, colon + 1, &hints, &found);
    if (status != 0) {
        return give_up(fault, "cannot resolve %s: %s", host, gai_strerror(status));
    }
    bool has_v4 = false;
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next) {
        has_v4 |= entry->ai_family == AF_INET;
    }
    bool fits = true;
    for (const struct addrinfo *entry = found; entry && fits; entry = entry->ai_next) {
        struct address address = {.length = entry->ai_addrlen,
                                  .optional = has_v4 && entry->ai_family == AF_INET6};
        memcpy(&address.local, entry->ai_addr, entry->ai_addrlen);
        fits = is_repeat(found, entry) || append(list, &address, fault);
    }
    freeaddrinfo(found);
    return fits;
}

bool address_resolve(const char *text, struct address_list *list, struct fault *fault)
{
    list->count = 0;
    for (struct text rest = text_of(text); rest.data;) {
        struct text item = text_trim(text_cut(&rest, ','));
        char name[NI_MAXHOST];
        snprintf(name, sizeof name, "%.*s", (int)item.length, item.data);
        bool is_path = g_str_has_prefix(name, unix_prefix);
        if (is_path ? !resolve_path(name + strlen(unix_prefix), list, fault)
                    : !resolve_host(name, list, fault)) {
            return false;
        }
    }
    return true;
}

bool address_is_private(const struct address *address)
{
    const struct in6_addr *v6 = &address->v6.sin6_addr;
    switch (address->any.sa_family) {
    case AF_INET:
        return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    case AF_INET6:
        return IN6_IS_ADDR_LOOPBACK(v6) ||
               (IN6_IS_ADDR_V4MAPPED(v6) && v6->s6_addr[12] == IN_LOOPBACKNET);
    default:
        return true;
    }
}

void address_text(const struct address *address, char text[ADDRESS_TEXT_SIZE])
{
    char host[INET6_ADDRSTRLEN];
    switch (address->any.sa_family) {
    case AF_INET:
        inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host);
        snprintf(text, ADDRESS_TEXT_SIZE, "%s:%d", host, ntohs(address->v4.sin_port));
        break;
    case AF_INET6:
        inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host);
        snprintf(text, ADDRESS_TEXT_SIZE, "[%s]:%d", host, ntohs(address->v6.sin6_port));
        break;
    default:
        snprintf(text, ADDRESS_TEXT_SIZE, "%s%s", unix_prefix, address->local.sun_path);
    }
}
