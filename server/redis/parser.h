/* Reads commands out of bytes. It keeps no state, so how the bytes were split cannot matter. */
#ifndef SERVER_REDIS_PARSER_H
#define SERVER_REDIS_PARSER_H

#include "server/common/text.h"

enum {
    COMMAND_BYTES_MAX = 16 * 1024,
    COMMAND_WORDS_MAX = 16,
};

/* Its text lies in the input, or in `unquoted`. */
struct command {
    struct text raw;   /* as it was sent */
    size_t word_count; /* 0 for an empty one; it counts the words beyond those kept, too */
    struct text words[COMMAND_WORDS_MAX];
    const char *problem;
    char unquoted[COMMAND_BYTES_MAX];
};

enum parse_outcome {
    PARSE_WHOLE,
    PARSE_PARTIAL, /* never for an input of COMMAND_BYTES_MAX or more */
    PARSE_BROKEN,  /* `problem` says why, and nothing after it can be trusted */
};

/* Reads the first command of `input`: an array of bulk strings, or a line as a person types it. */
enum parse_outcome command_parse(struct text input, struct command *command);

/* How many times in a row, from 1 to `most`, the command starts the input that it came from. */
size_t command_count_repeats(const struct command *command, struct text input, size_t most);

#endif
