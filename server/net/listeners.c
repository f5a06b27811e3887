#include "listeners.h"

#include "server/common/exposure.h"

#include <errno.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Without it the kernel would hold megabytes for each caller that does not read. */
    UNSENT_BYTES_MAX = 128 * 1024
};

static const struct listen_setting {
    const char *name;
    enum protocol_id plain, with_certificate;
} listen_settings[] = {
    {"leaf.listen", PROTOCOL_HTTP, PROTOCOL_HTTPS},
    {"leaf.redis.listen", PROTOCOL_REDIS, PROTOCOL_REDIS},
};

/* A crash leaves its socket's file behind. Anything else at the path, or a live socket, stays. */
static void remove_dead_socket(const struct address *address)
{
    struct stat file;
    if (lstat(address->local.sun_path, &file) != 0 || !S_ISSOCK(file.st_mode)) {
        return;
    }
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connect(probe, &address->any, address->length) != 0 && errno == ECONNREFUSED) {
        unlink(address->local.sun_path);
    }
    close(probe);
}

/* [::] takes IPv4 callers too, unless the list gives them a listener of their own. */
static bool has_v4_twin(const struct address_list *list, const struct address *address)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].any.sa_family == AF_INET && address->v6.sin6_port != 0 &&
            list->items[i].v4.sin_port == address->v6.sin6_port) {
            return true;
        }
    }
    return false;
}

static void set_option(int socket, int level, int option, int value)
{
    setsockopt(socket, level, option, &value, sizeof value);
}

/* Returns the socket, or -1 with errno set. Accepted sockets inherit its options. */
static int listen_at(struct address *address, const struct address_list *list)
{
    int family = address->any.sa_family;
    int listening = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listening < 0) {
        return -1;
    }
    if (family == AF_UNIX) {
        remove_dead_socket(address);
    } else {
        set_option(listening, SOL_SOCKET, SO_REUSEADDR, 1);
        set_option(listening, IPPROTO_TCP, TCP_NODELAY, 1);
        set_option(listening, IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_BYTES_MAX);
    }
    if (family == AF_INET6) {
        set_option(listening, IPPROTO_IPV6, IPV6_V6ONLY, has_v4_twin(list, address));
    }
    if (bind(listening, &address->any, address->length) != 0 || listen(listening, INT_MAX) != 0 ||
        getsockname(listening, &address->any, &address->length) != 0) {
        int cause = errno;
        close(listening);
        errno = cause;
        return -1;
    }
    return listening;
}

static bool open_setting(struct listeners *listeners, const struct listen_setting *setting,
                         const leaf_settings *settings, struct fault *fault)
{
    struct address_list list;
    if (!exposure_resolve(settings, setting->name, &list, fault)) {
        return false;
    }
    if (listeners->count + list.count > ADDRESSES_MAX) {
        return give_up(fault, "%s: there can be %d listeners in all", setting->name, ADDRESSES_MAX);
    }
    for (size_t i = 0; i < list.count; i++) {
        struct address address = list.items[i];
        char where[ADDRESS_TEXT_SIZE];
        address_text(&address, where);
        int socket = listen_at(&address, &list);
        if (socket >= 0) {
            bool secure =
                address.any.sa_family != AF_UNIX && leaf_settings_text(settings, "leaf.tls.cert");
            listeners->items[listeners->count++] = (struct listener){
                secure ? setting->with_certificate : setting->plain, address, socket};
        } else if (!address.optional || (errno != EAFNOSUPPORT && errno != EADDRNOTAVAIL)) {
            return give_up(fault, "%s: cannot listen on %s: %s", setting->name, where,
                           strerror(errno));
        }
    }
    return true;
}

bool listeners_open(struct listeners *listeners, const leaf_settings *settings, struct fault *fault)
{
    listeners->count = 0;
    for (size_t i = 0; i < sizeof listen_settings / sizeof listen_settings[0]; i++) {
        if (!open_setting(listeners, &listen_settings[i], settings, fault)) {
            return false;
        }
    }
    return true;
}

#define LISTENING "listening on "

void listeners_announce(const struct listeners *listeners, const struct server *server)
{
    char texts[ADDRESSES_MAX][2 * ADDRESS_TEXT_SIZE];
    const char *lines[ADDRESSES_MAX];
    for (size_t i = 0; i < listeners->count; i++) {
        const struct listener *listener = &listeners->items[i];
        char where[ADDRESS_TEXT_SIZE];
        address_text(&listener->address, where);
        if (listener->address.any.sa_family == AF_UNIX && listener->protocol == PROTOCOL_HTTP) {
            snprintf(texts[i], sizeof texts[i], LISTENING "%s", where);
        } else {
            snprintf(texts[i], sizeof texts[i], LISTENING "%s://%s",
                     server->protocols[listener->protocol]->scheme, where);
        }
        lines[i] = texts[i];
    }
    log_announce(server->log, lines, listeners->count);

    char all[sizeof texts] = "", *end = all;
    for (size_t i = 0; i < listeners->count; i++) {
        end = stpcpy(stpcpy(end, i > 0 ? " " : ""), texts[i] + strlen(LISTENING));
    }
    leaf_set_listeners(server->node, all);
}

void listeners_close(struct listeners *listeners)
{
    for (size_t i = 0; i < listeners->count; i++) {
        const struct listener *listener = &listeners->items[i];
        /* First, or it might remove the socket of a successor that has found this one dead. */
        if (listener->address.any.sa_family == AF_UNIX) {
            unlink(listener->address.local.sun_path);
        }
        close(listener->socket);
    }
    listeners->count = 0;
}
