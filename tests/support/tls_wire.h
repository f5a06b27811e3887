/* TLS over a raw socket, a step at a time. It trusts any certificate. */
#ifndef TESTS_SUPPORT_TLS_WIRE_H
#define TESTS_SUPPORT_TLS_WIRE_H

#include <gnutls/gnutls.h>
#include <stdbool.h>

struct tls_wire {
    int wire;
    gnutls_session_t session;
};

struct tls_wire tls_wire_over(int wire);        /* sends nothing */
void tls_wire_say_hello(struct tls_wire tls);   /* and leaves the answer unread */
bool tls_wire_shake_hands(struct tls_wire tls); /* false if the peer hung up */
void tls_wire_send(struct tls_wire tls, const char *text);
char *tls_wire_read(struct tls_wire tls); /* the start of the next record */

#endif
