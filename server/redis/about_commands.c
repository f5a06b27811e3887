#include "about_commands.h"

#include "commands.h"
#include "resp.h"

#include <fnmatch.h>
#include <stdio.h>

/* ---- COMMAND --------------------------------------------------------------------------------- */

static void describe_command(struct bytes *out, const struct redis_command *row)
{
    char name[32];
    for (size_t i = 0; i < row->name.length; i++) {
        name[i] = (char)(row->name.data[i] | ('a' - 'A'));
    }
    int64_t words = (int64_t)row->words_min;
    resp_array(out, 6);
    resp_bulk(out, (struct text){name, row->name.length});
    resp_integer(out, row->words_min == row->words_max ? words : -words);
    resp_array(out, 0);
    /* The first key, the last, and the step between them. */
    for (int i = 0; i < 3; i++) {
        resp_integer(out, (row->flags & COMMAND_NAMES_TAG) != 0);
    }
}

static size_t count_supported(void)
{
    size_t count = 0;
    for (size_t i = 0; i < redis_command_count; i++) {
        count += !redis_commands[i].refusal;
    }
    return count;
}

static void describe_all(struct bytes *out)
{
    resp_array(out, count_supported());
    for (size_t i = 0; i < redis_command_count; i++) {
        if (!redis_commands[i].refusal) {
            describe_command(out, &redis_commands[i]);
        }
    }
}

static void describe_named(const struct call *call)
{
    resp_array(call_reply(call), call->command->word_count - 2);
    for (size_t i = 2; i < call->command->word_count; i++) {
        const struct redis_command *row = redis_command_find(call->command->words[i]);
        if (row && !row->refusal) {
            describe_command(call_reply(call), row);
        } else {
            resp_null(call_reply(call), call->session->version);
        }
    }
}

bool run_command(struct call *call)
{
    const struct command *command = call->command;
    struct text subcommand = command->word_count > 1 ? command->words[1] : text_of("INFO");
    if (text_is_caseless(subcommand, "INFO") && command->word_count > 2) {
        describe_named(call);
    } else if (text_is_caseless(subcommand, "INFO")) {
        describe_all(call_reply(call));
    } else if (text_is_caseless(subcommand, "COUNT")) {
        resp_integer(call_reply(call), (int64_t)count_supported());
    } else if (text_is_caseless(subcommand, "DOCS")) {
        resp_map(call_reply(call), call->session->version, 0);
    } else {
        return call_refuse(call, "unknown subcommand; COMMAND has COUNT, DOCS and INFO");
    }
    return true;
}

/* ---- CONFIG and INFO ------------------------------------------------------------------------- */

/* Those of Redis's settings that tools ask for. */
static const struct {
    const char *name, *value;
} parameters[] = {
    {"appendonly", "no"}, {"databases", "1"},
    {"maxmemory", "0"},   {"maxmemory-policy", "noeviction"},
    {"save", ""},
};

static bool is_asked_for(const struct command *command, const char *name)
{
    for (size_t i = 2; i < command->word_count; i++) {
        char pattern[64];
        int length = snprintf(pattern, sizeof pattern, "%.*s", (int)command->words[i].length,
                              command->words[i].data);
        if (length < (int)sizeof pattern && fnmatch(pattern, name, FNM_CASEFOLD) == 0) {
            return true;
        }
    }
    return false;
}

bool run_config(struct call *call)
{
    if (!text_is_caseless(call->command->words[1], "GET") || call->command->word_count < 3) {
        return call_refuse(call, "unknown subcommand; CONFIG has only GET pattern");
    }
    struct bytes pairs = {0};
    size_t count = 0;
    for (size_t i = 0; i < sizeof parameters / sizeof parameters[0]; i++) {
        if (is_asked_for(call->command, parameters[i].name)) {
            resp_string(&pairs, parameters[i].name);
            resp_string(&pairs, parameters[i].value);
            count++;
        }
    }
    resp_map(call_reply(call), call->session->version, count);
    bytes_append(call_reply(call), bytes_text(&pairs));
    bytes_free(&pairs);
    return true;
}

bool run_info(struct call *call)
{
    resp_string(call_reply(call), "# Server\r\n"
                                  "redis_version:" REDIS_VERSION "\r\n"
                                  "redis_mode:standalone\r\n"
                                  "leafd_version:" LEAF_VERSION "\r\n"
                                  "\r\n# Persistence\r\n"
                                  "loading:0\r\n"
                                  "\r\n# Replication\r\n"
                                  "role:master\r\n"
                                  "\r\n# Cluster\r\n"
                                  "cluster_enabled:0\r\n");
    return true;
}
