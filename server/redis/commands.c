#include "commands.h"

#include "about_commands.h"
#include "connection_commands.h"
#include "counter_commands.h"
#include "id_commands.h"
#include "parser.h"
#include "transaction.h"

#define ANY COMMAND_WORDS_MAX
#define ON_A_TAG (COMMAND_OPEN | COMMAND_NAMES_TAG)

static const char no_lowering[] = "a counter that went down would repeat IDs";
static const char no_deleting[] = "a counter that started again would repeat IDs";
static const char only_incr[] = "IDs come from INCR, INCRBY, HINCRBY and LEAF.NEXT";

/* Searched from the top, so the busiest come first. */
/* clang-format off */
const struct redis_command redis_commands[] = {
    {TEXT("INCR"),      "key",         2, 2, run_incr,    .flags = ON_A_TAG | COMMAND_GIVES_NUMBER},
    {TEXT("LEAF.NEXT"), "mode [tag] [KEY k] [DATE d] [COUNT n] [DIGITS d]",
                                       2, 9, run_next,    .flags = COMMAND_OPEN | COMMAND_GIVES_NUMBER},
    {TEXT("INCRBY"),    "key n",       3, 3, run_incrby,  .flags = ON_A_TAG | COMMAND_GIVES_NUMBER},
    {TEXT("HINCRBY"),   "tag field n", 4, 4, run_hincrby, .flags = ON_A_TAG | COMMAND_GIVES_NUMBER},
    {TEXT("GET"),       "key",         2, 2, run_get,     .flags = ON_A_TAG | COMMAND_GIVES_NUMBER},
    {TEXT("HGET"),      "tag field",   3, 3, run_hget,    .flags = ON_A_TAG | COMMAND_GIVES_NUMBER},

    {TEXT("SETNX"),       "key value",             3, 3,   run_setnx,   .flags = ON_A_TAG},
    {TEXT("SET"),         "key value NX [expiry]", 3, 6,   run_set,     .flags = ON_A_TAG},
    {TEXT("EXISTS"),      "key",                   2, 2,   run_exists,  .flags = ON_A_TAG},
    {TEXT("TTL"),         "key",                   2, 2,   run_ttl,     .flags = ON_A_TAG},
    {TEXT("PTTL"),        "key",                   2, 2,   run_ttl,     .flags = ON_A_TAG},
    {TEXT("EXPIRETIME"),  "key",                   2, 2,   run_ttl,     .flags = ON_A_TAG},
    {TEXT("PEXPIRETIME"), "key",                   2, 2,   run_ttl,     .flags = ON_A_TAG},
    {TEXT("PERSIST"),     "key",                   2, 2,   run_persist, .flags = ON_A_TAG},
    {TEXT("EXPIRE"),      "key time [condition]",  3, ANY, run_expire,  .flags = ON_A_TAG | COMMAND_EXPIRES},
    {TEXT("PEXPIRE"),     "key time [condition]",  3, ANY, run_expire,  .flags = ON_A_TAG | COMMAND_EXPIRES},
    {TEXT("EXPIREAT"),    "key time [condition]",  3, ANY, run_expire,  .flags = ON_A_TAG | COMMAND_EXPIRES},
    {TEXT("PEXPIREAT"),   "key time [condition]",  3, ANY, run_expire,  .flags = ON_A_TAG | COMMAND_EXPIRES},

    {TEXT("MULTI"),   "", 1, 1, run_multi,   .flags = COMMAND_NEVER_QUEUED},
    {TEXT("EXEC"),    "", 1, 1, run_exec,    .flags = COMMAND_NEVER_QUEUED | COMMAND_OPEN},
    {TEXT("DISCARD"), "", 1, 1, run_discard, .flags = COMMAND_NEVER_QUEUED | COMMAND_OPEN},

    {TEXT("PING"),   "[text]",       1, 2,   run_ping,   .flags = COMMAND_OPEN},
    {TEXT("ECHO"),   "text",         2, 2,   run_echo,   .flags = 0},
    {TEXT("HELLO"),  "[version [AUTH user token] [SETNAME name]]",
                                     1, 7,   run_hello,  .flags = COMMAND_OPEN},
    {TEXT("AUTH"),   "[user] token", 2, 3,   run_auth,   .flags = COMMAND_OPEN},
    {TEXT("SELECT"), "0",            2, 2,   run_select, .flags = 0},
    {TEXT("CLIENT"), "subcommand",   2, ANY, run_client, .flags = 0},
    {TEXT("QUIT"),   "",             1, 1,   run_quit,   .flags = COMMAND_OPEN | COMMAND_NEVER_QUEUED},

    {TEXT("COMMAND"), "[subcommand]",    1, ANY, run_command, .flags = 0},
    {TEXT("CONFIG"),  "GET pattern ...", 2, ANY, run_config,  .flags = 0},
    {TEXT("INFO"),    "[section ...]",   1, ANY, run_info,    .flags = 0},

    {TEXT("GETSET"),       .refusal = NO_SETTING,  .flags = COMMAND_GIVES_NUMBER},
    {TEXT("DECR"),         .refusal = no_lowering, .flags = COMMAND_GIVES_NUMBER},
    {TEXT("DECRBY"),       .refusal = no_lowering, .flags = COMMAND_GIVES_NUMBER},
    {TEXT("INCRBYFLOAT"),  .refusal = only_incr,   .flags = COMMAND_GIVES_NUMBER},
    {TEXT("EVAL"),         .refusal = only_incr,   .flags = COMMAND_GIVES_NUMBER},
    {TEXT("EVALSHA"),      .refusal = only_incr,   .flags = COMMAND_GIVES_NUMBER},
    {TEXT("FCALL"),        .refusal = only_incr,   .flags = COMMAND_GIVES_NUMBER},
    {TEXT("DEL"),          .refusal = no_deleting},
};
/* clang-format on */

const size_t redis_command_count = sizeof redis_commands / sizeof redis_commands[0];

const struct redis_command *redis_command_find(struct text name)
{
    for (size_t i = 0; i < redis_command_count; i++) {
        struct text known = redis_commands[i].name;
        if (name.length == known.length && text_is_caseless(name, known.data)) {
            return &redis_commands[i];
        }
    }
    return NULL;
}
