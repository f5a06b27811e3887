#include "loop.h"

#include "base/error.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    SWEEP_MS = 1000,
    PROBE_QUIET_MS = 500,
    /* For a request to arrive in full, and for a reader to take the next part of an answer. */
    STALL_MS = 30000,
    HANDSHAKE_MS = 10000,
    STOP_SWEEP_MS = 20,
    /* A caller that was active this recently may have a request on its way. */
    STOP_QUIET_MS = 500,
    /* Time to send a request and read its answer, on top of the longest that it may be parked. */
    STOP_TRANSFER_MS = 2000,
};

/* ---- The mailbox ----------------------------------------------------------------------------- */

void loop_post(struct loop *loop, struct letter *letter)
{
    uv_mutex_lock(&loop->mailbox_lock);
    bool was_empty = STAILQ_EMPTY(&loop->mailbox);
    STAILQ_INSERT_TAIL(&loop->mailbox, letter, link);
    if (was_empty) {
        /* Under the lock, since the loop may end as soon as it has read this letter. */
        uv_async_send(&loop->doorbell);
    }
    uv_mutex_unlock(&loop->mailbox_lock);
}

static void read_letters(uv_async_t *doorbell)
{
    struct loop *loop = doorbell->data;
    uv_mutex_lock(&loop->mailbox_lock);
    struct letter *next = STAILQ_FIRST(&loop->mailbox);
    STAILQ_INIT(&loop->mailbox);
    uv_mutex_unlock(&loop->mailbox_lock);
    while (next) {
        struct letter *letter = next;
        next = STAILQ_NEXT(letter, link);
        letter->run(loop, letter);
    }
}

struct awaited_letter {
    struct letter letter;
    void (*function)(struct loop *loop, void *context);
    void *context;
    uv_sem_t done;
};

static void run_awaited(struct loop *loop, struct letter *letter)
{
    struct awaited_letter *awaited = (struct awaited_letter *)letter;
    awaited->function(loop, awaited->context);
    uv_sem_post(&awaited->done);
}

void loop_call(struct loop *loop, void (*function)(struct loop *loop, void *context), void *context)
{
    struct awaited_letter awaited = {
        .letter.run = run_awaited, .function = function, .context = context};
    uv_sem_init(&awaited.done, 0);
    loop_post(loop, &awaited.letter);
    uv_sem_wait(&awaited.done);
    uv_sem_destroy(&awaited.done);
}

/* ---- Connections ----------------------------------------------------------------------------- */

static void adopt(struct loop *loop, enum protocol_id protocol, const struct arrival *arrival)
{
    if (!loop->fronts[protocol]) {
        loop->fronts[protocol] = loop->server->protocols[protocol]->start(loop);
    }
    if (loop->fronts[protocol]) {
        loop->server->protocols[protocol]->adopt(loop->fronts[protocol], arrival);
    } else {
        log_write(loop->server->log, LEAF_LOG_ERROR, "cannot start serving %s on a thread",
                  loop->server->protocols[protocol]->scheme);
        close(arrival->socket);
    }
}

struct handover {
    struct letter letter;
    enum protocol_id protocol;
    struct arrival arrival;
};

static void adopt_handed_over(struct loop *loop, struct letter *letter)
{
    struct handover *handover = (struct handover *)letter;
    atomic_fetch_sub(&loop->arriving, 1);
    adopt(loop, handover->protocol, &handover->arrival);
    free(handover);
}

void loop_hand_over(struct loop *from, struct loop *to, enum protocol_id protocol,
                    const struct arrival *arrival)
{
    if (from == to) {
        adopt(to, protocol, arrival);
        return;
    }
    struct handover *handover = allocated(malloc(sizeof *handover));
    *handover = (struct handover){
        .letter.run = adopt_handed_over, .protocol = protocol, .arrival = *arrival};
    atomic_fetch_add(&to->arriving, 1);
    loop_post(to, &handover->letter);
}

/* `queue` is SIOCINQ or SIOCOUTQ. */
static bool has_queued(const struct connection *connection, unsigned long queue)
{
    int bytes = 0;
    return ioctl(connection->socket, queue, &bytes) == 0 && bytes > 0;
}

/* libmicrohttpd misses a hang-up that arrives together with part of a request. So quiet connections
 * are looked at, the more rarely the longer they have been quiet. */
static bool is_abandoned(const struct loop *loop, struct connection *connection)
{
    uint64_t now_ms = uv_now(&loop->uv);
    uint64_t quiet_ms = now_ms - connection->progress_ms;
    if (quiet_ms < PROBE_QUIET_MS || now_ms - connection->probed_ms < quiet_ms / 2) {
        return false;
    }
    connection->probed_ms = now_ms;
    char byte;
    return recv(connection->socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 0 &&
           !has_queued(connection, SIOCOUTQ);
}

static bool is_overdue(const struct loop *loop, const struct connection *connection)
{
    uint64_t now_ms = uv_now(&loop->uv);
    uint64_t quiet_ms = now_ms - connection->progress_ms;
    bool stopping = loop->stop_deadline_ms != 0;
    if (stopping && now_ms >= loop->stop_deadline_ms) {
        return true;
    }
    if (connection->state == CONNECTION_HANDSHAKING) {
        return quiet_ms >= (stopping ? STOP_QUIET_MS : MIN(HANDSHAKE_MS, loop->idle_ms));
    }
    if (connection->state == CONNECTION_BUSY) {
        return quiet_ms >= MIN(STALL_MS, loop->idle_ms);
    }
    return quiet_ms >= (stopping ? STOP_QUIET_MS : loop->idle_ms) &&
           !has_queued(connection, SIOCINQ);
}

static void finish(struct loop *loop)
{
    for (size_t i = 0; i < PROTOCOL_COUNT; i++) {
        if (loop->fronts[i]) {
            loop->server->protocols[i]->stop(loop->fronts[i]);
        }
    }
    uv_close((uv_handle_t *)&loop->sweeper, NULL);
    uv_close((uv_handle_t *)&loop->doorbell, NULL);
}

static void sweep(uv_timer_t *sweeper)
{
    struct loop *loop = sweeper->data;
    for (struct connection *next = LIST_FIRST(&loop->connections); next;) {
        struct connection *connection = next;
        next = LIST_NEXT(connection, link);
        if (connection->state != CONNECTION_PARKED &&
            (is_overdue(loop, connection) || is_abandoned(loop, connection))) {
            loop->server->protocols[connection->protocol]->hang_up(connection);
        }
    }
    if (LIST_EMPTY(&loop->connections) && loop->stop_deadline_ms == 0) {
        uv_timer_stop(sweeper);
    } else if (LIST_EMPTY(&loop->connections) && loop->holds == 0) {
        finish(loop);
    }
}

void loop_add_connection(struct loop *loop, struct connection *connection,
                         enum protocol_id protocol, int socket)
{
    *connection = (struct connection){.protocol = protocol, .socket = socket};
    loop_note_progress(loop, connection);
    LIST_INSERT_HEAD(&loop->connections, connection, link);
    count_add(&loop->counts.connections_open[protocol], 1);
    count_add(&loop->counts.connections_total[protocol], 1);
    if (!uv_is_active((uv_handle_t *)&loop->sweeper)) {
        uint64_t every_ms = MIN(SWEEP_MS, loop->idle_ms / 4 + 1);
        uv_timer_start(&loop->sweeper, sweep, every_ms, every_ms);
    }
}

void loop_remove_connection(struct loop *loop, struct connection *connection)
{
    LIST_REMOVE(connection, link);
    count_add(&loop->counts.connections_open[connection->protocol], -1);
}

int64_t loop_load(const struct loop *loop)
{
    int64_t load = loop->arriving;
    for (size_t i = 0; i < PROTOCOL_COUNT; i++) {
        load += loop->counts.connections_open[i];
    }
    return load;
}

void loop_report_fault(struct loop *loop, const struct fault *fault)
{
    const struct fault_kind *kind = &fault_kinds[fault->code];
    count_add(&loop->counts.faults[fault->code], 1);
    log_write(loop->server->log, kind->log_level, "answered %s: %s", kind->name, fault->message);
}

void loop_sum_counts(const struct server *server, struct counts *sum)
{
    *sum = (struct counts){0};
    for (const struct loop *loop = server->loops; loop < server->loops + server->loop_count;
         loop++) {
        for (size_t i = 0; i < LEAF_MODE_COUNT; i++) {
            count_add(&sum->ids[i], loop->counts.ids[i]);
        }
        for (size_t i = 0; i < FAULT_CODE_COUNT; i++) {
            count_add(&sum->faults[i], loop->counts.faults[i]);
        }
        for (size_t i = 0; i < PROTOCOL_COUNT; i++) {
            count_add(&sum->connections_open[i], loop->counts.connections_open[i]);
            count_add(&sum->connections_total[i], loop->counts.connections_total[i]);
        }
    }
}

/* ---- The thread ------------------------------------------------------------------------------ */

void loop_hold(struct loop *loop)
{
    loop->holds++;
}

void loop_release(struct loop *loop)
{
    loop->holds--;
}

static void run(void *context)
{
    struct loop *loop = context;
    uv_run(&loop->uv, UV_RUN_DEFAULT);
}

bool loop_start(struct loop *loop, struct server *server, struct fault *fault)
{
    *loop = (struct loop){
        .server = server,
        .idle_ms = (uint64_t)leaf_settings_number(server->settings, "leaf.limit.idle"),
        .sweeper.data = loop,
        .doorbell.data = loop,
    };
    STAILQ_INIT(&loop->mailbox);
    int status;
    if ((status = uv_loop_init(&loop->uv)) || (status = uv_mutex_init(&loop->mailbox_lock)) ||
        (status = uv_timer_init(&loop->uv, &loop->sweeper)) ||
        (status = uv_async_init(&loop->uv, &loop->doorbell, read_letters)) ||
        (status = uv_thread_create(&loop->thread, run, loop))) {
        return give_up(fault, "cannot start an I/O thread: %s; lower leaf.threads",
                       uv_strerror(status));
    }
    return true;
}

static void begin_stop(struct loop *loop, void *unused)
{
    (void)unused;
    uint64_t timeout_ms = (uint64_t)leaf_settings_number(loop->server->settings, "leaf.timeout");
    loop->stop_began_ms = uv_now(&loop->uv);
    loop->stop_deadline_ms = loop->stop_began_ms + timeout_ms + STOP_TRANSFER_MS;
    uv_timer_start(&loop->sweeper, sweep, 0, STOP_SWEEP_MS);
}

void loop_stop(struct loop *loop)
{
    loop_call(loop, begin_stop, NULL);
}

void loop_join(struct loop *loop)
{
    uv_thread_join(&loop->thread);
    uv_loop_close(&loop->uv);
    uv_mutex_destroy(&loop->mailbox_lock);
    free(loop->spare_parked);
}
