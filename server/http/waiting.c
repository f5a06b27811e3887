/* The part of exchange.h that waits: for IDs, or for work that is done off the loop. */
#include "base/error.h"
#include "exchange.h"
#include "front.h"

static void park(struct exchange *exchange)
{
    exchange->connection.state = CONNECTION_PARKED;
    MHD_suspend_connection(exchange->mhd);
}

static void resume(struct exchange *exchange)
{
    exchange->connection.state = CONNECTION_BUSY;
    loop_note_progress(exchange->loop, &exchange->connection);
    MHD_resume_connection(exchange->mhd);
    front_run_soon(exchange->front);
}

static void render_parked(void *context, const struct result *result)
{
    struct exchange *exchange = context;
    exchange->render(exchange, result);
    resume(exchange);
}

void exchange_take(struct exchange *exchange, const struct request *request,
                   exchange_render_fn *render)
{
    struct result result;
    if (exchange->is_head) {
        if (request_check(exchange->loop, request, &result.fault)) {
            reply_head(exchange);
        } else {
            render(exchange, &result);
        }
    } else if (request_take(exchange->loop, request, &result, render_parked, exchange) ==
               REQUEST_PARKED) {
        exchange->render = render;
        park(exchange);
    } else {
        render(exchange, &result);
    }
}

struct deferred {
    union {
        uv_work_t job;
        struct letter letter;
    };
    uv_thread_t thread;
    struct exchange *exchange;
    void (*work)(void *context);
    void (*render)(struct exchange *exchange, void *context);
    void *context;
};

static void do_deferred(uv_work_t *job)
{
    struct deferred *deferred = (struct deferred *)job;
    deferred->work(deferred->context);
}

static void render_deferred(uv_work_t *job, int status)
{
    (void)status;
    struct deferred *deferred = (struct deferred *)job;
    deferred->render(deferred->exchange, deferred->context);
    resume(deferred->exchange);
    free(deferred);
}

static struct deferred *defer(struct exchange *exchange, void (*work)(void *context),
                              void (*render)(struct exchange *exchange, void *context),
                              void *context)
{
    struct deferred *deferred = allocated(malloc(sizeof *deferred));
    *deferred =
        (struct deferred){.exchange = exchange, .work = work, .render = render, .context = context};
    park(exchange);
    return deferred;
}

void exchange_defer(struct exchange *exchange, void (*work)(void *context),
                    void (*render)(struct exchange *exchange, void *context), void *context)
{
    struct deferred *deferred = defer(exchange, work, render, context);
    uv_queue_work(&exchange->loop->uv, &deferred->job, do_deferred, render_deferred);
}

static void do_on_thread(void *context)
{
    struct deferred *deferred = context;
    deferred->work(deferred->context);
    loop_post(deferred->exchange->loop, &deferred->letter);
}

static void render_from_thread(struct loop *loop, struct letter *letter)
{
    (void)loop;
    struct deferred *deferred = (struct deferred *)letter;
    uv_thread_join(&deferred->thread);
    render_deferred(&deferred->job, 0);
}

void exchange_defer_to_thread(struct exchange *exchange, void (*work)(void *context),
                              void (*render)(struct exchange *exchange, void *context),
                              void *context)
{
    struct deferred *deferred = defer(exchange, work, render, context);
    deferred->letter.run = render_from_thread;
    if (uv_thread_create(&deferred->thread, do_on_thread, deferred) != 0) {
        uv_queue_work(&exchange->loop->uv, &deferred->job, do_deferred, render_deferred);
    }
}
