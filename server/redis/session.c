#include "session.h"

#include "commands.h"
#include "counter_commands.h"
#include "key.h"
#include "resp.h"

#include <sys/param.h>

void session_init(struct session *session, struct loop *loop, void (*wake)(void *context),
                  void *context)
{
    /* Each loop numbers its own connections, in a way that no other's can meet. */
    const struct server *server = loop->server;
    int64_t id = loop->counts.connections_total[PROTOCOL_REDIS] * (int64_t)server->loop_count +
                 (loop - server->loops);
    *session = (struct session){.loop = loop, .id = id, .version = 2};
    pipeline_init(&session->pipeline, loop, wake, context);
}

void session_free(struct session *session)
{
    pipeline_free(&session->pipeline);
    bytes_free(&session->input);
    bytes_free(&session->transaction.commands);
    bytes_free(&session->token);
    bytes_free(&session->name);
}

bool call_ok(const struct call *call)
{
    resp_status(call_reply(call), "OK");
    return true;
}

static bool check(struct call *call, const struct redis_command *row)
{
    const struct command *command = call->command;
    if (!row) {
        struct text name = command->words[0];
        return call_refuse(call,
                           "unknown command '%.*s'; leafd only issues IDs, by INCR and LEAF.NEXT",
                           (int)MIN(name.length, WORD_SHOWN_MAX), name.data);
    }
    if (row->refusal) {
        return call_refuse(call, "%s is not supported: %s", row->name.data, row->refusal);
    }
    if (command->word_count < row->words_min || command->word_count > row->words_max) {
        return call_refuse(call, "wrong number of arguments; use %s%s%s", row->name.data,
                           row->arguments[0] ? " " : "", row->arguments);
    }
    /* Where it can be told this early, a transaction is refused before it spends an ID. */
    if ((row->flags & COMMAND_EXPIRES) && !key_request_by_name(call, LEAF_HIGHEST).may_hold_key) {
        return call_refuse(call, NO_EXPIRING);
    }
    return (row->flags & COMMAND_OPEN) ||
           tokens_allow(call->session->loop->tokens, bytes_text(&call->session->token), GRANT_NONE,
                        (struct text){0}, &call->fault);
}

static bool dispatch(struct call *call, const struct redis_command *row)
{
    struct transaction *transaction = &call->session->transaction;
    if (!check(call, row)) {
        transaction_spoil(transaction);
        return false;
    }
    return transaction_is_queuing(transaction) && !(row->flags & COMMAND_NEVER_QUEUED)
               ? transaction_queue(call)
               : row->run(call);
}

/* Clients that probe for a feature look for Redis's own ERR. But phpredis turns it into a silent
 * false, which must never stand in for a number. */
static void run(struct call *call)
{
    const struct redis_command *row = redis_command_find(call->command->words[0]);
    if (dispatch(call, row)) {
        return;
    }
    bool gives_number = row && (row->flags & COMMAND_GIVES_NUMBER);
    if (!call->fault_word && call->fault.code == FAULT_BAD_REQUEST && !gives_number) {
        call->fault_word = "ERR";
    }
    pipeline_refuse(&call->session->pipeline, call->fault_word, &call->fault);
}

/* Returns false if `source` does not start with a whole command. */
static bool run_first(struct session *session, struct bytes *source)
{
    /* Neither has an initialiser, which would clear kilobytes for each command. */
    struct command command;
    struct call call;
    call.session = session;
    call.command = &command;
    call.input = bytes_text(source);
    call.repeats = 1;
    call.fault_word = NULL;

    enum parse_outcome outcome = command_parse(call.input, &command);
    if (outcome == PARSE_BROKEN) {
        fault_set(&call.fault, FAULT_BAD_REQUEST, "Protocol error: %s", command.problem);
        pipeline_refuse(&session->pipeline, NULL, &call.fault);
        session->ended = true;
    }
    if (outcome != PARSE_WHOLE) {
        return false;
    }
    if (command.word_count > 0) {
        run(&call);
    }
    bytes_drop(source, call.repeats * command.raw.length);
    return true;
}

enum session_need session_run(struct session *session)
{
    pipeline_flush(&session->pipeline);
    while (!session->ended) {
        struct bytes *queued = transaction_next(&session->transaction);
        struct bytes *source = queued ? queued : &session->input;
        if (source->length > 0 && !pipeline_has_room(&session->pipeline)) {
            return SESSION_NEEDS_ROOM;
        }
        if (source->length == 0 || !run_first(session, source)) {
            break;
        }
    }
    return SESSION_NEEDS_INPUT;
}
