#include "tests/support/proxy.h"

#include "tests/support/loopback.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    STATEMENTS_MAX = 100000,
    STATEMENT_BYTES_MAX = 8192,
    HEADER_BYTES = 5, /* of a query, to MySQL and to PostgreSQL */
    MYSQL_COM_QUERY = 3,
};

/* One client's connection, served by a thread of its own. */
struct link {
    struct proxy *proxy;
    int client, server, target_port;
    bool spoken, postgres, disguised; /* to PostgreSQL, the client speaks first */
    bool cut, answer_trapped, in_transaction;
    LIST_ENTRY(link) siblings;
};

struct proxy {
    int listener, port;
    pthread_t acceptor;
    pthread_mutex_t lock; /* guards all below, and the links' flags */
    pthread_cond_t changed;
    LIST_HEAD(, link) links;
    enum proxy_state state;
    int target_port, delay_ms;
    struct trap {
        enum {
            TRAP_IDLE,
            TRAP_SET,
            TRAP_CHOSEN,
            TRAP_SPRUNG
        } stage;
        enum proxy_fault fault;
        int spared;
        bool holding;
        char text[STATEMENT_BYTES_MAX]; /* what to look for, and then what was caught */
    } trap;
    const char *garbled, *garbling;
    size_t connections, stray_selects, statement_count;
    char *statements[STATEMENTS_MAX];
};

static void lock(struct proxy *proxy)
{
    pthread_mutex_lock(&proxy->lock);
}

static void unlock(struct proxy *proxy)
{
    pthread_cond_broadcast(&proxy->changed);
    pthread_mutex_unlock(&proxy->lock);
}

static void cut_link(struct link *link)
{
    link->cut = true;
    shutdown(link->client, SHUT_RDWR);
    shutdown(link->server, SHUT_RDWR);
}

static void spring_trap(struct link *link)
{
    struct proxy *proxy = link->proxy;
    proxy->trap.stage = TRAP_SPRUNG;
    if (proxy->trap.fault == PROXY_CUT_BEFORE || proxy->trap.fault == PROXY_CUT_AFTER) {
        cut_link(link);
        return;
    }
    proxy->trap.holding = true;
    while (proxy->trap.holding && !link->cut) {
        pthread_cond_wait(&proxy->changed, &proxy->lock);
    }
}

/* A link that is cut may still read a statement, whose answer would never come. */
static void check_trap(struct link *link, const char *statement)
{
    struct trap *trap = &link->proxy->trap;
    if (trap->stage != TRAP_SET || link->cut || !strstr(statement, trap->text) ||
        trap->spared-- > 0) {
        return;
    }
    trap->stage = TRAP_CHOSEN;
    snprintf(trap->text, sizeof trap->text, "%s", statement);
    if (trap->fault == PROXY_CUT_AFTER || trap->fault == PROXY_HOLD_AFTER) {
        link->answer_trapped = true;
    } else {
        spring_trap(link);
    }
}

static bool starts_with(const char *text, const char *end, const char *start)
{
    return (size_t)(end - text) >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

/* MySQL's texts go as hexadecimal, so every semicolon ends a statement. */
static void follow_transactions(struct link *link, const char *text, const char *end)
{
    for (const char *at = text; at < end; at++) {
        if (at > text && at[-1] != ';') {
            continue;
        }
        if (starts_with(at, end, "START TRANSACTION")) {
            link->in_transaction = true;
        } else if (starts_with(at, end, "COMMIT") || starts_with(at, end, "ROLLBACK")) {
            link->in_transaction = false;
        } else if (starts_with(at, end, "SELECT") && !link->in_transaction) {
            link->proxy->stray_selects++;
        }
    }
}

static void garble(const struct proxy *proxy, char *text, size_t size)
{
    size_t length = proxy->garbled ? strlen(proxy->garbled) : 0;
    char *place = length > 0 ? memmem(text, size, proxy->garbled, length) : NULL;
    if (place) {
        memcpy(place, proxy->garbling, length);
    }
}

/* A client awaits each answer, so a statement starts a read, with MySQL's sequence number 0. */
static void note_statement(struct link *link, char *bytes, size_t size)
{
    struct proxy *proxy = link->proxy;
    size_t start = HEADER_BYTES;
    if (size <= start || (link->postgres ? bytes[0] != 'Q' || bytes[1] != 0
                                         : bytes[3] != 0 || bytes[4] != MYSQL_COM_QUERY)) {
        return;
    }
    /* Oracle's client puts an empty list of attributes first. */
    start += bytes[start] == 0 && size > start + 2 ? 2 : 0;
    follow_transactions(link, bytes + start, bytes + size);
    garble(proxy, bytes + start, size - start);
    char statement[STATEMENT_BYTES_MAX];
    snprintf(statement, sizeof statement, "%.*s", (int)(size - start), bytes + start);
    if (proxy->statement_count < STATEMENTS_MAX) {
        proxy->statements[proxy->statement_count++] = strdup(statement);
    }
    check_trap(link, statement);
}

/* Changes the process ID in PostgreSQL's greeting, as a pooler does. leafd then prepares nothing,
 * so each statement passes in full. */
static void disguise(struct link *link, char *bytes, size_t size)
{
    char *key = memmem(bytes, size - 1, "K\0\0\0\14", HEADER_BYTES);
    if (key) {
        key[HEADER_BYTES] ^= 0x40;
        link->disguised = true;
    }
}

/* Passes on one read's worth. Returns whether the link lives on. */
static bool relay(struct link *link, int from, int to)
{
    struct proxy *proxy = link->proxy;
    char bytes[65536];
    ssize_t size = recv(from, bytes, sizeof bytes, 0);

    link->postgres = link->spoken ? link->postgres : from == link->client;
    link->spoken = true;
    if (size > 0 && from == link->server && link->postgres && !link->disguised) {
        disguise(link, bytes, (size_t)size);
    }

    lock(proxy);
    if (size > 0 && from == link->client) {
        note_statement(link, bytes, (size_t)size);
    } else if (link->answer_trapped) {
        link->answer_trapped = false;
        spring_trap(link);
    }
    while (proxy->state == PROXY_FROZEN && !link->cut) {
        pthread_cond_wait(&proxy->changed, &proxy->lock);
    }
    bool alive = size > 0 && !link->cut;
    int delay_ms = from == link->client ? proxy->delay_ms : 0;
    pthread_mutex_unlock(&proxy->lock);

    if (alive && delay_ms > 0) {
        poll(NULL, 0, delay_ms);
    }
    return alive && send(to, bytes, (size_t)size, MSG_NOSIGNAL) == size;
}

static void *serve_link(void *argument)
{
    struct link *link = argument;
    struct proxy *proxy = link->proxy;
    struct sockaddr_in target = loopback(link->target_port);
    bool alive = connect(link->server, (struct sockaddr *)&target, sizeof target) == 0;
    setsockopt(link->client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(link->server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));

    struct pollfd ends[] = {{.fd = link->client, .events = POLLIN},
                            {.fd = link->server, .events = POLLIN}};
    while (alive) {
        poll(ends, 2, -1);
        for (int i = 0; i < 2 && alive; i++) {
            alive = !ends[i].revents || relay(link, ends[i].fd, ends[1 - i].fd);
        }
    }

    lock(proxy);
    LIST_REMOVE(link, siblings);
    close(link->client);
    close(link->server);
    free(link);
    unlock(proxy);
    return NULL;
}

static void *accept_links(void *argument)
{
    struct proxy *proxy = argument;
    for (int client; (client = accept4(proxy->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        lock(proxy);
        proxy->connections++;
        if (proxy->state == PROXY_DOWN) {
            close(client);
        } else {
            struct link *link = malloc(sizeof *link);
            *link = (struct link){.proxy = proxy,
                                  .client = client,
                                  .server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0),
                                  .target_port = proxy->target_port};
            LIST_INSERT_HEAD(&proxy->links, link, siblings);
            pthread_t thread;
            pthread_create(&thread, NULL, serve_link, link);
            pthread_detach(thread);
        }
        unlock(proxy);
    }
    return NULL;
}

struct proxy *proxy_start(int port, int target_port)
{
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(port);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){port != 0}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0) {
        close(listener);
        return NULL;
    }
    struct proxy *proxy = calloc(1, sizeof *proxy);
    proxy->listener = listener;
    proxy->port = ntohs(address.sin_port);
    proxy->target_port = target_port;
    pthread_mutex_init(&proxy->lock, NULL);
    pthread_cond_init(&proxy->changed, NULL);
    pthread_create(&proxy->acceptor, NULL, accept_links, proxy);
    return proxy;
}

void proxy_stop(struct proxy *proxy)
{
    shutdown(proxy->listener, SHUT_RDWR);
    pthread_join(proxy->acceptor, NULL);
    close(proxy->listener);
    proxy_cut(proxy);
    lock(proxy);
    while (!LIST_EMPTY(&proxy->links)) {
        pthread_cond_wait(&proxy->changed, &proxy->lock);
    }
    unlock(proxy);
    for (size_t i = 0; i < proxy->statement_count; i++) {
        free(proxy->statements[i]);
    }
    free(proxy);
}

int proxy_port(const struct proxy *proxy)
{
    return proxy->port;
}

void proxy_set(struct proxy *proxy, enum proxy_state state)
{
    lock(proxy);
    proxy->state = state;
    unlock(proxy);
    if (state == PROXY_DOWN) {
        proxy_cut(proxy);
    }
}

void proxy_delay(struct proxy *proxy, int round_trip_ms)
{
    lock(proxy);
    proxy->delay_ms = round_trip_ms;
    unlock(proxy);
}

void proxy_retarget(struct proxy *proxy, int target_port)
{
    lock(proxy);
    proxy->target_port = target_port;
    unlock(proxy);
}

void proxy_cut(struct proxy *proxy)
{
    lock(proxy);
    struct link *link;
    LIST_FOREACH (link, &proxy->links, siblings) {
        cut_link(link);
    }
    unlock(proxy);
}

void proxy_garble(struct proxy *proxy, const char *text, const char *replacement)
{
    lock(proxy);
    proxy->garbled = text;
    proxy->garbling = replacement;
    unlock(proxy);
}

void proxy_trap(struct proxy *proxy, enum proxy_fault fault, const char *text, int spared)
{
    lock(proxy);
    proxy->trap = (struct trap){.stage = TRAP_SET, .fault = fault, .spared = spared};
    snprintf(proxy->trap.text, sizeof proxy->trap.text, "%s", text);
    unlock(proxy);
}

void proxy_release(struct proxy *proxy)
{
    lock(proxy);
    proxy->trap.holding = false;
    unlock(proxy);
}

const char *proxy_trapped(struct proxy *proxy)
{
    lock(proxy);
    const char *statement = proxy->trap.stage == TRAP_SPRUNG ? proxy->trap.text : NULL;
    unlock(proxy);
    return statement;
}

size_t proxy_statements(struct proxy *proxy, const char *text)
{
    size_t count = 0;
    lock(proxy);
    for (size_t i = 0; i < proxy->statement_count; i++) {
        count += strstr(proxy->statements[i], text) != NULL;
    }
    unlock(proxy);
    return count;
}

size_t proxy_connections(struct proxy *proxy)
{
    lock(proxy);
    size_t count = proxy->connections;
    unlock(proxy);
    return count;
}

size_t proxy_stray_selects(struct proxy *proxy)
{
    lock(proxy);
    size_t count = proxy->stray_selects;
    unlock(proxy);
    return count;
}
