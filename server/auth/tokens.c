#include "tokens.h"

#include "base/error.h"

#include <ctype.h>
#include <errno.h>
#include <sodium.h>
#include <stdio.h>

enum {
    FILE_MIB_MAX = 16,
    TOKEN_LENGTH_MAX = 512,
    RANDOM_TOKEN_LENGTH_MIN = 12, /* in letters and digits */
};

static const char anonymous[] = "anonymous";

static const char *const grant_words[] = {
    [GRANT_EVERY_TAG] = "*",    [GRANT_SNOWFLAKE] = "@snowflake", [GRANT_UUID] = "@uuid",
    [GRANT_STATUS] = "@status", [GRANT_ADMIN] = "@admin",
};

struct digest {
    unsigned char bytes[crypto_shorthash_siphashx24_BYTES];
};

/* Each token has a permit with GRANT_NONE, and one for each of its grants. */
struct permit {
    struct digest holder;
    enum grant grant;
    struct text tag;
};

struct tokens {
    unsigned char key[crypto_shorthash_siphashx24_KEYBYTES];
    struct digest anonymous;
    struct permit *permits; /* sorted */
    size_t count, capacity;
    size_t tags_length;
    char tags[]; /* decoded, one after another */
};

static struct digest digest_of(const struct tokens *tokens, struct text token)
{
    struct digest digest;
    crypto_shorthash_siphashx24(digest.bytes, (const unsigned char *)token.data, token.length,
                                tokens->key);
    return digest;
}

static int compare_permits(const void *left, const void *right)
{
    const struct permit *a = left;
    const struct permit *b = right;
    int order = memcmp(a->holder.bytes, b->holder.bytes, sizeof a->holder.bytes);
    if (order != 0) {
        return order;
    }
    if (a->grant != b->grant) {
        return a->grant < b->grant ? -1 : 1;
    }
    if (a->tag.length != b->tag.length) {
        return a->tag.length < b->tag.length ? -1 : 1;
    }
    return a->tag.length > 0 ? memcmp(a->tag.data, b->tag.data, a->tag.length) : 0;
}

static bool has_permit(const struct tokens *tokens, struct permit permit)
{
    return bsearch(&permit, tokens->permits, tokens->count, sizeof permit, compare_permits) != NULL;
}

static bool is_granted(const struct tokens *tokens, struct digest holder, enum grant grant,
                       struct text tag)
{
    if (grant != GRANT_TAG) {
        return has_permit(tokens, (struct permit){.holder = holder, .grant = grant});
    }
    return has_permit(tokens, (struct permit){holder, GRANT_TAG, tag}) ||
           has_permit(tokens, (struct permit){.holder = holder, .grant = GRANT_EVERY_TAG});
}

bool tokens_allow(const struct tokens *tokens, struct text token, enum grant grant, struct text tag,
                  struct fault *fault)
{
    if (!tokens) {
        return grant != GRANT_ADMIN ||
               refuse(fault, FAULT_DISABLED,
                      "this is off until leaf.auth.file names a file with a token for @admin");
    }
    if (token.length == 0) {
        return is_granted(tokens, tokens->anonymous, grant, tag) ||
               refuse(fault, FAULT_UNAUTHORIZED, "this needs a token, and none was sent");
    }
    struct digest holder = digest_of(tokens, token);
    if (is_granted(tokens, holder, grant, tag)) {
        return true;
    }
    if (!is_granted(tokens, holder, GRANT_NONE, tag)) {
        return refuse(fault, FAULT_UNAUTHORIZED, "the token is not one of those in leaf.auth.file");
    }
    return is_granted(tokens, tokens->anonymous, grant, tag) ||
           refuse(fault, FAULT_FORBIDDEN,
                  "the token lacks %s; add it to its line in leaf.auth.file",
                  grant == GRANT_TAG ? "this tag" : grant_words[grant]);
}

static void add_permit(struct tokens *tokens, struct permit permit)
{
    if (tokens->count == tokens->capacity) {
        tokens->capacity = tokens->capacity * 2 + 16;
        tokens->permits = allocated(reallocarray(tokens->permits, tokens->capacity, sizeof permit));
    }
    tokens->permits[tokens->count++] = permit;
}

/* Returns the next word of a line, which is empty at its end or at a comment. */
static struct text next_word(struct text *line)
{
    *line = text_trim(*line);
    struct text word = {line->data, 0};
    if (line->length == 0 || line->data[0] == '#') {
        return word;
    }
    while (word.length < line->length && !isblank((unsigned char)word.data[word.length])) {
        word.length++;
    }
    *line = (struct text){line->data + word.length, line->length - word.length};
    return word;
}

static bool has_prefix(struct text word, const char *prefix)
{
    return word.length >= strlen(prefix) && memcmp(word.data, prefix, strlen(prefix)) == 0;
}

/* How comments and assignments go in other files. Read as tags, their words would be grants. */
static bool is_foreign_syntax(struct text word)
{
    return has_prefix(word, "!") || has_prefix(word, ";") || has_prefix(word, "//") ||
           has_prefix(word, "/*") || has_prefix(word, "--") || has_prefix(word, "=") ||
           has_prefix(word, "\xEF\xBC\x83"); /* a full-width # */
}

/* Such as "!", ";checkout", "REM", "checkout:" or a rule of dashes, which anyone could guess. A
 * random token may start with any character, but it is long. */
static bool starts_a_remark(struct text word)
{
    size_t alphanumerics = 0;
    for (size_t i = 0; i < word.length; i++) {
        alphanumerics += isalnum((unsigned char)word.data[i]) != 0;
    }
    bool marked = !isalnum((unsigned char)word.data[0]) || word.data[word.length - 1] == ':';
    return (marked && alphanumerics < RANDOM_TOKEN_LENGTH_MIN) || text_is(word, "REM") ||
           text_is(word, "rem");
}

static bool parse_grant(struct tokens *tokens, struct text word, struct permit *permit,
                        struct fault *fault)
{
    for (permit->grant = GRANT_EVERY_TAG; permit->grant <= GRANT_ADMIN; permit->grant++) {
        if (text_is(word, grant_words[permit->grant])) {
            return true;
        }
    }
    if (word.data[0] == '@') {
        return give_up(
            fault, "a grant with @ is @snowflake, @uuid, @status or @admin; in a tag write %%40");
    }
    if (is_foreign_syntax(word)) {
        return give_up(fault, "only # starts a comment, and only a space follows the token; in a "
                              "tag, percent-encode a leading !, ;, /, - or =");
    }
    permit->grant = GRANT_TAG;
    if (!text_percent_decode(word, tokens->tags + tokens->tags_length, &permit->tag)) {
        return give_up(fault, "a tag has a %% that starts no escape; write it as %%25");
    }
    tokens->tags_length += permit->tag.length;
    leaf_error error;
    return leaf_tag_check(permit->tag.data, permit->tag.length, &error) == LEAF_OK ||
           give_up(fault, "%s", error.message);
}

static bool parse_line(struct tokens *tokens, struct text line, struct fault *fault)
{
    struct text token = next_word(&line);
    if (token.length == 0) {
        return true;
    }
    for (size_t i = 0; i < token.length; i++) {
        if (token.data[i] < '!' || token.data[i] > '~' || i == TOKEN_LENGTH_MAX) {
            return give_up(fault,
                           "a token is up to %d visible ASCII characters and then a plain space, "
                           "in a UTF-8 file",
                           TOKEN_LENGTH_MAX);
        }
    }
    if (starts_a_remark(token)) {
        return give_up(fault, "this looks like a comment or a label, not a token; only # starts a "
                              "comment, and a short token starts with a letter or digit");
    }
    struct digest holder = digest_of(tokens, token);
    struct text word = next_word(&line);
    if (word.length == 0) {
        return give_up(fault, "the token has no grants; add a space and its tags, or *");
    }
    add_permit(tokens, (struct permit){.holder = holder, .grant = GRANT_NONE});
    for (; word.length > 0; word = next_word(&line)) {
        struct permit permit = {.holder = holder};
        if (!parse_grant(tokens, word, &permit, fault)) {
            return false;
        }
        /* In capitals it would be a token, and one that anyone could guess. */
        if (permit.grant == GRANT_ADMIN && text_is_caseless(token, anonymous)) {
            return give_up(fault, "anonymous cannot have @admin; give that to a secret token");
        }
        add_permit(tokens, permit);
    }
    return true;
}

static bool parse_lines(struct tokens *tokens, const char *path, struct text file,
                        struct fault *fault)
{
    static const char byte_order_mark[] = {'\xEF', '\xBB', '\xBF'};
    for (size_t number = 1; file.data; number++) {
        struct text line = text_cut(&file, '\n');
        if (line.length >= sizeof byte_order_mark &&
            memcmp(line.data, byte_order_mark, sizeof byte_order_mark) == 0) {
            line.data += sizeof byte_order_mark;
            line.length -= sizeof byte_order_mark;
        }
        while (line.data) {
            struct fault cause;
            if (!parse_line(tokens, text_cut(&line, '\r'), &cause)) {
                return give_up(fault, "%s:%zu: %s", path, number, cause.message);
            }
        }
    }
    return tokens->count > 0 || give_up(fault, "%s holds no token", path);
}

bool tokens_parse(const char *path, struct text file, struct tokens **tokens, struct fault *fault)
{
    if (sodium_init() < 0) {
        return give_up(fault, "libsodium cannot start");
    }
    struct tokens *parsed = allocated(calloc(1, sizeof *parsed + file.length));
    randombytes_buf(parsed->key, sizeof parsed->key);
    parsed->anonymous = digest_of(parsed, text_of(anonymous));
    if (!parse_lines(parsed, path, file, fault)) {
        tokens_free(parsed);
        return false;
    }
    qsort(parsed->permits, parsed->count, sizeof *parsed->permits, compare_permits);
    *tokens = parsed;
    return true;
}

bool tokens_read(const char *path, struct tokens **tokens, struct fault *fault)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        return give_up(fault, "leaf.auth.file: cannot open %s: %s", path, strerror(errno));
    }
    const size_t most = (size_t)FILE_MIB_MAX << 20;
    char *bytes = allocated(malloc(most + 1));
    size_t length = fread(bytes, 1, most + 1, file);
    bool parsed = false;
    if (ferror(file)) {
        fault_set(fault, FAULT_UNAVAILABLE, "leaf.auth.file: cannot read %s: %s", path,
                  strerror(errno));
    } else if (length > most) {
        fault_set(fault, FAULT_UNAVAILABLE, "%s is larger than %d MiB", path, FILE_MIB_MAX);
    } else {
        parsed = tokens_parse(path, (struct text){bytes, length}, tokens, fault);
    }
    sodium_memzero(bytes, length);
    free(bytes);
    fclose(file);
    return parsed;
}

void tokens_free(struct tokens *tokens)
{
    if (tokens) {
        free(tokens->permits);
        free(tokens);
    }
}
