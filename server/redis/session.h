/* One caller's conversation, from the bytes that it sent to those that it is owed. It knows nothing
 * of sockets. */
#ifndef SERVER_REDIS_SESSION_H
#define SERVER_REDIS_SESSION_H

#include "parser.h"
#include "pipeline.h"
#include "transaction.h"

enum {
    WORD_SHOWN_MAX = 40 /* of a caller's word, in an error */
};

struct session {
    struct loop *loop;
    struct bytes input;
    struct pipeline pipeline;
    struct transaction transaction;
    int64_t id;
    int version; /* of RESP */
    struct bytes token, name;
    bool ended; /* by QUIT or a broken command: no more input will be run */
};

/* A command on its way through its row of the table. */
struct call {
    struct session *session;
    const struct command *command;
    struct text input; /* from the command's first byte on */
    size_t repeats;    /* 1, unless the command answers for the equal ones that follow it too */
    struct fault fault;
    const char *fault_word;          /* for resp_fault */
    char scratch[COMMAND_BYTES_MAX]; /* key.c's */
};

/* `wake` is called when session_run has more to do although no input has come. */
void session_init(struct session *session, struct loop *loop, void (*wake)(void *context),
                  void *context);
void session_free(struct session *session);

enum session_need {
    SESSION_NEEDS_INPUT, /* every whole command has been run */
    SESSION_NEEDS_ROOM,  /* for replies to be sent, or parked requests to be answered */
};

/* Runs the commands in `input`, and fills the pipeline's output. */
enum session_need session_run(struct session *session);

/* Where a command writes its reply. */
static inline struct bytes *call_reply(const struct call *call)
{
    return pipeline_reply(&call->session->pipeline);
}

/* Each writes the reply or fills the fault, and yields what the command returns. */
bool call_ok(const struct call *call);
#define call_refuse(call, ...) refuse(&(call)->fault, FAULT_BAD_REQUEST, __VA_ARGS__)

#endif
