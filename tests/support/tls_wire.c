#include "tests/support/tls_wire.h"

#include "tests/support/wire.h"

#include <sys/socket.h>

enum {
    READ_BYTES = 256
};

static void free_session(void *session)
{
    gnutls_deinit(session);
}

struct tls_wire tls_wire_over(int wire)
{
    static gnutls_certificate_credentials_t credentials;
    ck_assert(credentials || gnutls_certificate_allocate_credentials(&credentials) == 0);
    struct tls_wire tls = {.wire = wire};
    ck_assert_int_eq(gnutls_init(&tls.session, GNUTLS_CLIENT | GNUTLS_NO_SIGNAL), 0);
    test_defer(free_session, tls.session);
    gnutls_set_default_priority(tls.session);
    gnutls_credentials_set(tls.session, GNUTLS_CRD_CERTIFICATE, credentials);
    gnutls_transport_set_int(tls.session, wire);
    return tls;
}

void tls_wire_say_hello(struct tls_wire tls)
{
    int nothing[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, nothing), 0);
    gnutls_transport_set_int2(tls.session, nothing[0], tls.wire);
    ck_assert_int_eq(gnutls_handshake(tls.session), GNUTLS_E_AGAIN);
    gnutls_transport_set_int(tls.session, tls.wire);
    close(nothing[0]);
    close(nothing[1]);
    ck_assert(wire_readable(tls.wire, PATIENCE_MS));
}

bool tls_wire_shake_hands(struct tls_wire tls)
{
    return gnutls_handshake(tls.session) == 0;
}

void tls_wire_send(struct tls_wire tls, const char *text)
{
    ck_assert_int_eq(gnutls_record_send(tls.session, text, strlen(text)), (ssize_t)strlen(text));
}

char *tls_wire_read(struct tls_wire tls)
{
    char *text = test_alloc(READ_BYTES + 1);
    ck_assert_int_gt(gnutls_record_recv(tls.session, text, READ_BYTES), 0);
    return text;
}
