#include "front.h"

#include "base/error.h"
#include "exchange.h"
#include "handshake.h"
#include "server/auth/certificate.h"

#include <gnutls/abstract.h>
#include <limits.h>

enum {
    /* Half of it takes the head, and the other half its index and a copy of its cookies.
     * libmicrohttpd clears it all after every request, so more would also cost time. */
    CONNECTION_BYTES = 5 * HEAD_BYTES_MAX / 2
};

/* From 1.0 on, a daemon otherwise puts off new connections, in case another thread added them. */
#if MHD_VERSION >= 0x01000000
#define ONE_THREAD MHD_USE_NO_THREAD_SAFETY
#else
#define ONE_THREAD 0
#endif

struct front {
    struct loop *loop;
    enum protocol_id protocol;
    struct MHD_Daemon *daemon;
    uv_poll_t sockets; /* the daemon's epoll descriptor */
    uv_idle_t soon;
    struct handshakes handshakes;
};

/* ---- Driving the daemon ---------------------------------------------------------------------- */

/* The daemon's own thread stalls when exactly 128 sockets are ready, since it then waits for more.
 * MHD_run never waits. */
static void run_daemon(struct front *front)
{
    MHD_run(front->daemon);
    handshakes_rest(&front->handshakes);
    MHD_UNSIGNED_LONG_LONG wait_ms;
    if (MHD_get_timeout(front->daemon, &wait_ms) == MHD_YES && wait_ms == 0) {
        front_run_soon(front);
    } else {
        uv_idle_stop(&front->soon);
    }
}

static void on_sockets(uv_poll_t *sockets, int status, int events)
{
    (void)status;
    (void)events;
    run_daemon(sockets->data);
}

static void on_soon(uv_idle_t *soon)
{
    run_daemon(soon->data);
}

void front_run_soon(struct front *front)
{
    uv_idle_start(&front->soon, on_soon);
}

/* ---- The daemon's callbacks ------------------------------------------------------------------ */

static struct exchange *open_exchange(struct front *front, struct MHD_Connection *mhd)
{
    struct exchange *exchange = allocated(malloc(sizeof *exchange));
    *exchange = (struct exchange){.loop = front->loop, .front = front, .mhd = mhd};
    int socket = MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    loop_add_connection(front->loop, &exchange->connection, front->protocol, socket);
    if (front->protocol == PROTOCOL_HTTPS) {
        handshake_begin(&front->handshakes, exchange);
    }
    return exchange;
}

static void close_exchange(struct exchange *exchange)
{
    handshake_end(exchange);
    exchange_end(exchange);
    reply_free(&exchange->reply);
    certificate_release(exchange->certificate);
    free(exchange->tls_output);
    loop_remove_connection(exchange->loop, &exchange->connection);
    free(exchange);
}

static void on_connection(void *front, struct MHD_Connection *mhd, void **exchange,
                          enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *exchange = open_exchange(front, mhd);
    } else {
        close_exchange(*exchange);
    }
}

static void *on_request_line(void *unused, const char *target, struct MHD_Connection *mhd)
{
    (void)unused;
    struct exchange *exchange =
        MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    handshake_end(exchange);
    exchange_begin(exchange, target ? target : "");
    return exchange;
}

/* Decoded before routing, %2F would part the path and %00 would end it. */
static size_t leave_encoded(void *unused, struct MHD_Connection *mhd, char *text)
{
    (void)unused;
    (void)mhd;
    return strlen(text);
}

static enum MHD_Result on_request(void *unused, struct MHD_Connection *mhd, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_length, void **exchange)
{
    (void)unused;
    (void)mhd;
    return exchange_advance(*exchange, path, method, version, upload, upload_length);
}

static void on_request_end(void *unused, struct MHD_Connection *mhd, void **exchange,
                           enum MHD_RequestTerminationCode why)
{
    (void)unused;
    (void)mhd;
    (void)why;
    if (*exchange) {
        exchange_end(*exchange);
    }
}

/* The daemon starts only with a source of certificates. This one is never asked, since each session
 * is given the certificate that is in force. */
static int no_certificate(gnutls_session_t session, const gnutls_datum_t *authorities,
                          int authority_count, const gnutls_pk_algorithm_t *algorithms,
                          int algorithm_count, struct gnutls_pcert_st **chain,
                          unsigned *chain_length, gnutls_privkey_t *key)
{
    (void)session, (void)authorities, (void)authority_count, (void)algorithms;
    (void)algorithm_count, (void)chain, (void)chain_length, (void)key;
    return -1;
}

/* ---- The protocol's hooks -------------------------------------------------------------------- */

/* The loop keeps the limits on connections and time, so the daemon has neither. */
static struct MHD_Daemon *start_daemon(struct front *front)
{
    unsigned flags = MHD_USE_EPOLL | MHD_USE_TURBO | MHD_USE_NO_LISTEN_SOCKET |
                     MHD_ALLOW_SUSPEND_RESUME | ONE_THREAD;
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_CERT_CALLBACK, 0, (void *)no_certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    if (front->protocol == PROTOCOL_HTTPS) {
        flags |= MHD_USE_TLS;
    } else {
        tls[0].option = MHD_OPTION_END;
    }
    /* clang-format off */
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, NULL,
                            MHD_OPTION_NOTIFY_CONNECTION, on_connection, front,
                            MHD_OPTION_URI_LOG_CALLBACK, on_request_line, NULL,
                            MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded, NULL,
                            MHD_OPTION_NOTIFY_COMPLETED, on_request_end, NULL,
                            MHD_OPTION_CONNECTION_LIMIT, (unsigned)INT_MAX,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES,
                            MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
                            MHD_OPTION_ARRAY, tls,
                            MHD_OPTION_END);
    /* clang-format on */
}

static void *start(struct loop *loop, enum protocol_id protocol)
{
    struct front *front = allocated(malloc(sizeof *front));
    *front = (struct front){
        .loop = loop, .protocol = protocol, .sockets.data = front, .soon.data = front};
    front->daemon = start_daemon(front);
    if (!front->daemon) {
        free(front);
        return NULL;
    }
    int sockets = MHD_get_daemon_info(front->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    if (uv_poll_init(&loop->uv, &front->sockets, sockets) != 0) {
        abort();
    }
    uv_poll_start(&front->sockets, UV_READABLE, on_sockets);
    uv_idle_init(&loop->uv, &front->soon);
    return front;
}

static void *start_http(struct loop *loop)
{
    return start(loop, PROTOCOL_HTTP);
}

static void *start_https(struct loop *loop)
{
    return start(loop, PROTOCOL_HTTPS);
}

static void adopt(void *context, const struct arrival *arrival)
{
    struct front *front = context;
    MHD_add_connection(front->daemon, arrival->socket, (const struct sockaddr *)&arrival->peer,
                       arrival->peer_length);
    front_run_soon(front);
}

/* The daemon has no call for this, but closes a socket that it finds shut. The timeout makes it
 * look even at a connection whose socket it has stopped watching. A handshake needs none,
 * and the daemon would never free one that timed out. */
static void hang_up(struct connection *connection)
{
    struct exchange *exchange = (struct exchange *)connection;
    shutdown(connection->socket, SHUT_RDWR);
    if (!exchange->handshake) {
        MHD_set_connection_option(exchange->mhd, MHD_CONNECTION_OPTION_TIMEOUT, 1U);
    }
    front_run_soon(exchange->front);
}

static void free_front(uv_handle_t *sockets)
{
    free(sockets->data);
}

static void stop_daemon(uv_handle_t *soon)
{
    struct front *front = soon->data;
    uv_close((uv_handle_t *)&front->sockets, free_front);
    MHD_stop_daemon(front->daemon);
}

static void stop(void *context)
{
    struct front *front = context;
    uv_close((uv_handle_t *)&front->soon, stop_daemon);
}

const struct protocol http_protocol = {
    .scheme = "http",
    .refusal = "HTTP/1.1 503 Service Unavailable\r\n"
               "Content-Type: " REPLY_JSON "\r\n"
               "Cache-Control: no-store\r\n"
               "Retry-After: 1\r\n"
               "Connection: close\r\n"
               "Content-Length: 73\r\n\r\n"
               "{\"error\":\"overloaded\",\"message\":\"too many connections; try another node\"}",
    .start = start_http,
    .adopt = adopt,
    .hang_up = hang_up,
    .stop = stop,
};

const struct protocol https_protocol = {
    .scheme = "https",
    .start = start_https,
    .adopt = adopt,
    .hang_up = hang_up,
    .stop = stop,
};
