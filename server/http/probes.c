#include "probes.h"

#include "exchange.h"

void probe_answer_health(struct exchange *exchange)
{
    reply_bytes(exchange, MHD_HTTP_OK, REPLY_TEXT, text_of("ok\n"));
}

void probe_answer_readiness(struct exchange *exchange)
{
    enum server_state state = server_state(exchange->loop->server);
    if (state == SERVER_SERVING) {
        probe_answer_health(exchange);
        return;
    }
    /* Anyone may ask, so the answer says nothing about the store. */
    struct fault fault;
    fault_set(&fault, FAULT_UNAVAILABLE,
              state == SERVER_DRAINING ? "this node is stopping; use another"
                                       : "this node has not reached its store yet; see its log");
    reply_fault_unreported(exchange, &fault);
}

void probe_answer_as_spring(struct exchange *exchange)
{
    static const char *const statuses[] = {
        [SERVER_STARTING] = "DOWN", [SERVER_SERVING] = "UP", [SERVER_DRAINING] = "OUT_OF_SERVICE"};
    enum server_state state = server_state(exchange->loop->server);
    reply_object(exchange, state == SERVER_SERVING ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE,
                 json_pack("{s:s}", "status", statuses[state]));
}
