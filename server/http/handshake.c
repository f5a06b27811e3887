#include "handshake.h"

#include "base/error.h"
#include "exchange.h"
#include "front.h"
#include "server/auth/certificate.h"
#include "tls_output.h"

struct handshake {
    uv_poll_t socket;
    LIST_ENTRY(handshake) link; /* unless it is suspended, when the daemon cannot close it */
    struct handshakes *awake;
    struct exchange *exchange;
    gnutls_session_t session;
};

void handshake_begin(struct handshakes *awake, struct exchange *exchange)
{
    struct handshake *handshake = allocated(malloc(sizeof *handshake));
    *handshake = (struct handshake){
        .awake = awake,
        .exchange = exchange,
        .session =
            MHD_get_connection_info(exchange->mhd, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session,
    };
    if (uv_poll_init(&exchange->loop->uv, &handshake->socket, exchange->connection.socket) != 0) {
        abort();
    }
    LIST_INSERT_HEAD(awake, handshake, link);
    exchange->handshake = handshake;
    exchange->connection.state = CONNECTION_HANDSHAKING;
    exchange->certificate = exchange->loop->certificate;
    exchange->tls_output = tls_output_new(handshake->session, exchange->connection.socket);
    certificate_present(exchange->certificate, handshake->session);
}

static void free_handshake(uv_handle_t *socket)
{
    free(socket);
}

void handshake_end(struct exchange *exchange)
{
    struct handshake *handshake = exchange->handshake;
    if (handshake) {
        LIST_REMOVE(handshake, link);
        uv_close((uv_handle_t *)&handshake->socket, free_handshake);
        exchange->handshake = NULL;
        exchange->connection.state = CONNECTION_IDLE;
    }
}

/* A socket that has failed or been shut comes here too, and the daemon then closes it. */
static void wake(uv_poll_t *socket, int status, int events)
{
    (void)status;
    (void)events;
    struct handshake *handshake = (struct handshake *)socket;
    uv_poll_stop(socket);
    LIST_INSERT_HEAD(handshake->awake, handshake, link);
    MHD_resume_connection(handshake->exchange->mhd);
    front_run_soon(handshake->exchange->front);
}

/* A session has no description until then. */
static bool is_complete(const struct handshake *handshake)
{
    char *description = gnutls_session_get_desc(handshake->session);
    bool described = description != NULL;
    gnutls_free(description);
    return described;
}

void handshakes_rest(struct handshakes *awake)
{
    for (struct handshake *handshake; (handshake = LIST_FIRST(awake));) {
        if (is_complete(handshake)) {
            handshake_end(handshake->exchange);
        } else {
            LIST_REMOVE(handshake, link);
            MHD_suspend_connection(handshake->exchange->mhd);
            bool writes = gnutls_record_get_direction(handshake->session) == 1;
            uv_poll_start(&handshake->socket, writes ? UV_WRITABLE : UV_READABLE, wake);
        }
    }
}
