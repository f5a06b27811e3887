/* Raw sockets to 127.0.0.1, for what a good client would not send. The caller closes them. */
#ifndef TESTS_SUPPORT_WIRE_H
#define TESTS_SUPPORT_WIRE_H

#include "tests/support/test.h"

#include <unistd.h>

/* A port that the kernel assigns to nobody else until the test ends. A server that names it can
 * listen on it, and while none does, it refuses connections. */
int wire_reserve_port(void);

int wire_connect(int port);
void wire_send(int wire, const char *text);
bool wire_send_bytes(int wire, const void *bytes, size_t size); /* false if the peer hung up */

/* Each returns text with a terminator, and reads no further than it must. */
char *wire_read(int wire, size_t size);
char *wire_read_through(int wire, const char *ending);
char *wire_read_to_end(int wire); /* until the peer hangs up */
char *wire_read_http(int wire);   /* the head of one answer, and its Content-Length of body */

bool wire_readable(int wire, int within_ms); /* bytes or a hang-up */
void wire_reset(int wire);                   /* closes it abruptly */

#endif
