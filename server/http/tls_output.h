/* What a TLS session writes to its socket. libmicrohttpd sends an answer's head and its body as two
 * records, and this lets them share a system call. */
#ifndef SERVER_HTTP_TLS_OUTPUT_H
#define SERVER_HTTP_TLS_OUTPUT_H

#include <gnutls/gnutls.h>

struct tls_output;

/* The caller frees it, once the session writes no more. */
struct tls_output *tls_output_new(gnutls_session_t session, int socket);

/* Holds the next record back, if it is short, until the one after. That one must be on its way. */
void tls_output_join_next_two(struct tls_output *output);

#endif
