#include "front.h"

#include "base/error.h"
#include "session.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    /* Beyond this a caller's commands stay in the kernel, which soon makes it wait. */
    INPUT_BYTES_MAX = 2 * COMMAND_BYTES_MAX,
    /* At a stop, how long a caller that never pauses is still read. */
    STOP_READING_MS = 1000,
};

struct redis_front {
    struct loop *loop;
    /* Callers are served once the loop has read all its sockets and letters, so that each gets one
     * write however many of its requests were answered. */
    uv_check_t turn_end;
    TAILQ_HEAD(, caller) due;
    char received[INPUT_BYTES_MAX];
};

struct caller {
    struct connection connection;
    struct redis_front *front;
    uv_poll_t poll;
    int events;          /* that `poll` watches */
    size_t left_to_read; /* no end until it has sent its last command, or the node stops */
    bool is_lingering;   /* all is sent, and it has been told so; its input is thrown away */
    bool is_due;
    TAILQ_ENTRY(caller) due_link;
    struct session session;
};

static void make_due(void *context)
{
    struct caller *caller = context;
    if (!caller->is_due) {
        caller->is_due = true;
        TAILQ_INSERT_TAIL(&caller->front->due, caller, due_link);
    }
}

static void clear_due(struct caller *caller)
{
    if (caller->is_due) {
        caller->is_due = false;
        TAILQ_REMOVE(&caller->front->due, caller, due_link);
    }
}

static void free_owner(uv_handle_t *handle)
{
    free(handle->data);
}

static void hang_up(struct connection *connection)
{
    struct caller *caller = (struct caller *)connection;
    clear_due(caller);
    session_free(&caller->session);
    loop_remove_connection(caller->front->loop, connection);
    uv_close((uv_handle_t *)&caller->poll, free_owner);
    close(connection->socket);
}

/* ---- Reading and writing --------------------------------------------------------------------- */

/* Both return false if the connection is of no more use. */
static bool receive(struct caller *caller)
{
    struct bytes *input = &caller->session.input;
    /* A busy loop may report a socket twice in a turn, and reading 0 bytes looks like its end. */
    if (input->length == INPUT_BYTES_MAX) {
        return true;
    }
    char *received = caller->front->received;
    size_t room = MIN(INPUT_BYTES_MAX - input->length, caller->left_to_read);
    ssize_t size =
        recv(caller->connection.socket, received, caller->is_lingering ? INPUT_BYTES_MAX : room, 0);
    if (size < 0) {
        return errno == EAGAIN;
    }
    if (caller->is_lingering) {
        return size > 0;
    }
    caller->left_to_read = size > 0 ? caller->left_to_read - (size_t)size : 0;
    if (caller->connection.state == CONNECTION_IDLE) {
        loop_note_progress(caller->front->loop, &caller->connection);
    }
    bytes_append(input, (struct text){received, (size_t)size});
    return true;
}

static bool transmit(struct caller *caller)
{
    struct bytes *output = &caller->session.pipeline.output;
    if (output->length == 0) {
        return true;
    }
    ssize_t size =
        send(caller->connection.socket, bytes_text(output).data, output->length, MSG_NOSIGNAL);
    if (size < 0) {
        return errno == EAGAIN;
    }
    bytes_drop(output, (size_t)size);
    loop_note_progress(caller->front->loop, &caller->connection);
    return true;
}

static void on_socket(uv_poll_t *poll, int status, int events)
{
    struct caller *caller = poll->data;
    if (status < 0 || ((events & UV_READABLE) && !receive(caller))) {
        hang_up(&caller->connection);
    } else if (!caller->is_lingering) {
        make_due(caller);
    }
}

static void watch(struct caller *caller, int events)
{
    if (events != caller->events) {
        caller->events = events;
        uv_poll_start(&caller->poll, events, on_socket);
    }
}

/* ---- Serving --------------------------------------------------------------------------------- */

/* The protocol has no way to say "this is my last answer". So a stop ends a connection as soon as
 * the caller has nothing under way, or else after what it has sent within STOP_READING_MS. */
static void heed_stop(struct caller *caller)
{
    const struct loop *loop = caller->front->loop;
    const struct session *session = &caller->session;
    int unread = 0;
    ioctl(caller->connection.socket, FIONREAD, &unread);
    bool at_rest = unread == 0 && session->input.length == 0 &&
                   pipeline_is_empty(&session->pipeline) &&
                   session->transaction.state == TRANSACTION_NONE;
    if (at_rest || uv_now(&loop->uv) >= loop->stop_began_ms + STOP_READING_MS) {
        caller->left_to_read = MIN(caller->left_to_read, (size_t)unread);
    }
}

/* Closing a socket with input unread would reset it, and could destroy the last replies. */
static void linger(struct caller *caller)
{
    shutdown(caller->connection.socket, SHUT_WR);
    bytes_free(&caller->session.input);
    caller->is_lingering = true;
    caller->connection.state =
        caller->front->loop->stop_deadline_ms != 0 ? CONNECTION_IDLE : CONNECTION_BUSY;
    watch(caller, UV_READABLE);
}

static void serve(struct caller *caller)
{
    const struct loop *loop = caller->front->loop;
    struct session *session = &caller->session;
    const struct pipeline *pipeline = &session->pipeline;
    bool has_commands = session_run(session) == SESSION_NEEDS_ROOM;
    bool had_output = pipeline->output.length > 0;
    if (!transmit(caller) ||
        (loop->stop_deadline_ms != 0 && uv_now(&loop->uv) >= loop->stop_deadline_ms)) {
        hang_up(&caller->connection);
        return;
    }
    if (session->ended) {
        caller->left_to_read = 0;
    } else if (loop->stop_deadline_ms != 0) {
        heed_stop(caller);
    }
    bool is_done = !has_commands && pipeline_is_empty(pipeline);
    if (is_done && caller->left_to_read == 0) {
        linger(caller);
        return;
    }

    /* What is left waits for the next turn, so that other callers get theirs. */
    bool is_parked = pipeline->output.length == 0 && pipeline_is_waiting(pipeline);
    bool has_work = is_parked ? has_commands && had_output : !is_done;
    bool reads = caller->left_to_read > 0 && session->input.length < INPUT_BYTES_MAX;
    watch(caller, (reads ? UV_READABLE : 0) | (has_work ? UV_WRITABLE : 0));
    caller->connection.state = is_parked                               ? CONNECTION_PARKED
                               : is_done && session->input.length == 0 ? CONNECTION_IDLE
                                                                       : CONNECTION_BUSY;
}

static void serve_due(uv_check_t *turn_end)
{
    struct redis_front *front = turn_end->data;
    for (struct caller *caller; (caller = TAILQ_FIRST(&front->due));) {
        clear_due(caller);
        serve(caller);
    }
}

/* ---- The protocol's hooks -------------------------------------------------------------------- */

static void *start(struct loop *loop)
{
    struct redis_front *front = allocated(malloc(sizeof *front));
    front->loop = loop;
    TAILQ_INIT(&front->due);
    uv_check_init(&loop->uv, &front->turn_end);
    front->turn_end.data = front;
    uv_check_start(&front->turn_end, serve_due);
    return front;
}

static void adopt(void *context, const struct arrival *arrival)
{
    struct redis_front *front = context;
    struct caller *caller = allocated(malloc(sizeof *caller));
    *caller = (struct caller){.front = front, .poll.data = caller, .left_to_read = SIZE_MAX};
    if (uv_poll_init(&front->loop->uv, &caller->poll, arrival->socket) != 0) {
        close(arrival->socket);
        free(caller);
        return;
    }
    loop_add_connection(front->loop, &caller->connection, PROTOCOL_REDIS, arrival->socket);
    session_init(&caller->session, front->loop, make_due, caller);
    watch(caller, UV_READABLE);
}

static void stop(void *context)
{
    struct redis_front *front = context;
    uv_close((uv_handle_t *)&front->turn_end, free_owner);
}

const struct protocol redis_protocol = {
    .scheme = "redis",
    /* Redis's own words but for its ERR, which phpredis would pass on as an ID of false. */
    .refusal = "-OVERLOADED max number of clients reached\r\n",
    .start = start,
    .adopt = adopt,
    .hang_up = hang_up,
    .stop = stop,
};
