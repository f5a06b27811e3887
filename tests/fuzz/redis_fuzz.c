/* Redis commands: input that arrives in pieces parses as it does whole, and stays within bounds. */
#include "fuzz.h"
#include "server/redis/commands.h"
#include "server/redis/key.h"
#include "server/redis/parser.h"

#include <stdlib.h>
#include <sys/param.h>

static void assert_same_words(const struct command *a, const struct command *b)
{
    assert(a->raw.length == b->raw.length && a->word_count == b->word_count);
    assert(a->raw.length > 0 && a->raw.length <= COMMAND_BYTES_MAX);
    for (size_t i = 0; i < MIN(a->word_count, COMMAND_WORDS_MAX); i++) {
        assert(a->words[i].length == b->words[i].length);
        assert(memcmp(a->words[i].data, b->words[i].data, a->words[i].length) == 0);
    }
}

/* Each start of the input is copied, so that a read beyond it is caught. */
static void parse_in_pieces(struct text input, size_t piece, enum parse_outcome expected,
                            const struct command *whole)
{
    enum parse_outcome outcome = PARSE_PARTIAL;
    for (size_t length = 0; outcome == PARSE_PARTIAL && length < input.length;) {
        length = MIN(length + piece + length / 64, input.length);
        char *copy = memcpy(malloc(length), input.data, length);
        struct command command;
        outcome = command_parse((struct text){copy, length}, &command);
        if (outcome == PARSE_WHOLE) {
            assert_same_words(&command, whole);
        }
        assert(outcome != PARSE_PARTIAL || length < COMMAND_BYTES_MAX);
        assert(outcome != PARSE_BROKEN || command.problem == whole->problem);
        free(copy);
    }
    assert(outcome == expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *scratch = malloc(size);
    assert(key_unwrap((struct text){(const char *)data, size}, scratch).length <= size);
    free(scratch);
    for (struct text input = {(const char *)data, size}; input.length > 0;) {
        struct command command;
        enum parse_outcome outcome = command_parse(input, &command);
        parse_in_pieces(input, 1 + size % 3, outcome, &command);
        if (outcome != PARSE_WHOLE) {
            break;
        }
        if (command.word_count > 0) {
            const struct redis_command *row = redis_command_find(command.words[0]);
            assert(!row || row->name.length == command.words[0].length);
        }
        size_t used = command.raw.length * command_count_repeats(&command, input, size);
        assert(used <= input.length);
        input = (struct text){input.data + used, input.length - used};
    }
    return 0;
}
