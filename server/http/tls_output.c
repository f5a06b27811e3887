#include "tls_output.h"

#include "base/error.h"

#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

struct tls_output {
    int socket;
    bool holds_next;
    struct iovec held; /* what is left to send of `room` */
    char room[256];
};

static ssize_t send_parts(const struct tls_output *output, const struct iovec *parts, size_t count)
{
    const struct msghdr message = {.msg_iov = (struct iovec *)parts, .msg_iovlen = count};
    return sendmsg(output->socket, &message, MSG_NOSIGNAL);
}

/* As writev, so it may take less than it is given. */
static ssize_t push(gnutls_transport_ptr_t context, const giovec_t *parts, int count)
{
    struct tls_output *output = context;
    const bool holds = output->holds_next && count == 1 && output->held.iov_len == 0 &&
                       parts->iov_len <= sizeof output->room;
    output->holds_next = false;
    if (holds) {
        output->held =
            (struct iovec){memcpy(output->room, parts->iov_base, parts->iov_len), parts->iov_len};
        return (ssize_t)parts->iov_len;
    }
    while (output->held.iov_len > 0) {
        struct iovec both[] = {output->held, *parts};
        const ssize_t sent = send_parts(output, both, 2);
        if (sent < 0) {
            return sent;
        }
        const size_t of_held = MIN((size_t)sent, output->held.iov_len);
        output->held.iov_base = (char *)output->held.iov_base + of_held;
        output->held.iov_len -= of_held;
        if ((size_t)sent > of_held) {
            return sent - (ssize_t)of_held;
        }
    }
    return send_parts(output, parts, (size_t)count);
}

struct tls_output *tls_output_new(gnutls_session_t session, int socket)
{
    struct tls_output *output = allocated(malloc(sizeof *output));
    *output = (struct tls_output){.socket = socket};
    gnutls_transport_set_ptr2(session, gnutls_transport_get_ptr(session), output);
    gnutls_transport_set_vec_push_function(session, push);
    return output;
}

void tls_output_join_next_two(struct tls_output *output)
{
    output->holds_next = true;
}
