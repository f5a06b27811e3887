/* TLS handshakes in progress.
 *
 * libmicrohttpd never notes that a handshake has drained its socket, and so would try it again
 * without pause. Each is therefore suspended after its turn, until the socket is ready. */
#ifndef SERVER_HTTP_HANDSHAKE_H
#define SERVER_HTTP_HANDSHAKE_H

#include <sys/queue.h>

struct exchange;

/* Those of one daemon that are not suspended. Zeroed, it is empty. */
LIST_HEAD(handshakes, handshake);

void handshake_begin(struct handshakes *awake, struct exchange *exchange);

/* Call it after each run of the daemon. It ends those that are complete, and suspends the rest. */
void handshakes_rest(struct handshakes *awake);

/* For a connection that begins a request, or closes. Does nothing if its handshake has ended. */
void handshake_end(struct exchange *exchange);

#endif
