#include "store/claims.h"

#include "base/claim.h"
#include "base/error.h"

#include <string.h>

enum {
    CLAIMERS_A_TRIP = 32
};

/* ---- Lists of names -------------------------------------------------------------------------- */

static void add_name(struct tag_names *names, const struct value *name)
{
    if (names->count == names->capacity) {
        names->capacity = 2 * names->capacity + 8;
        names->sorted = allocated(reallocarray(names->sorted, names->capacity, sizeof(char *)));
    }
    names->sorted[names->count++] = allocated(strdup(name->text));
}

static int by_bytes(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static void sort_names(struct tag_names *names)
{
    if (names->count > 0) {
        qsort(names->sorted, names->count, sizeof(char *), by_bytes);
    }
}

static void free_names(struct tag_names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        free(names->sorted[i]);
    }
    free(names->sorted);
}

/* The shortest or lowest of the names that begin with `start` and have `least` bytes, or NULL. */
static const char *first_beginning(const struct tag_names *names, const char *start, size_t length,
                                   size_t least)
{
    size_t low = 0;
    for (size_t high = names->count; low < high;) {
        const size_t middle = (low + high) / 2;
        const char *name = names->sorted[middle];
        const int order = strncmp(name, start, length);
        if (order < 0 || (order == 0 && strlen(name) < least)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < names->count && strncmp(names->sorted[low], start, length) == 0
               ? names->sorted[low]
               : NULL;
}

static bool has_name(const struct tag_names *names, const char *name, size_t length)
{
    const char *first = first_beginning(names, name, length, length);
    return first != NULL && strlen(first) == length;
}

/* ---- Reading --------------------------------------------------------------------------------- */

static bool is_tag(const struct value *name)
{
    leaf_error error;
    return leaf_tag_check(name->text, name->length, &error) == LEAF_OK;
}

static void note_keyed(void *claimers, const struct value *row)
{
    if (is_tag(&row[0]) && claim_may_end_in(row[0].text[row[0].length - 1])) {
        add_name(claimers, &row[0]);
    }
}

/* The names that begin with a claimer's, spelled for a range and for LIKE. */
struct beginning {
    struct tag_names *rivals;
    char end[LEAF_TAG_BYTES_MAX + 1], like[2 * LEAF_TAG_BYTES_MAX + 2];
    struct value arguments[3];
};

/* leaf_alloc may ignore case, and so give more rows than were meant. */
static void note_rival(void *context, const struct value *row)
{
    const struct beginning *beginning = context;
    const struct value *claimer = &beginning->arguments[0];
    if (row[0].length > claimer->length && is_tag(&row[0]) &&
        memcmp(row[0].text, claimer->text, claimer->length) == 0) {
        add_name(beginning->rivals, &row[0]);
    }
}

static void spell_beginning(struct beginning *beginning, const char *claimer)
{
    const size_t length = strlen(claimer);
    memcpy(beginning->end, claimer, length + 1);
    beginning->end[length - 1]++;
    char *like = beginning->like;
    for (const char *at = claimer; *at != '\0'; at++) {
        if (strchr("!%_", *at) != NULL) {
            *like++ = '!';
        }
        *like++ = *at;
    }
    memcpy(like, "%", sizeof "%");
    beginning->arguments[0] = TEXT(claimer);
    beginning->arguments[1] = TEXT(beginning->end);
    beginning->arguments[2] = TAG(beginning->like);
}

static leaf_status run_queries(struct connection *connection, bool within, struct step *queries,
                               size_t count, leaf_error *error)
{
    return (within ? connection_run : ledger_read_all)(connection, queries, count, error);
}

leaf_status claims_read(struct claims *claims, struct connection *connection, bool within,
                        leaf_error *error)
{
    claims_clear(claims);
    struct step keyed = {SQL_LIST_KEYED, .on_row = note_keyed, &claims->claimers};
    TRY(run_queries(connection, within, &keyed, 1, error));
    sort_names(&claims->claimers);

    for (size_t next = 0; next < claims->claimers.count;) {
        struct beginning beginnings[CLAIMERS_A_TRIP];
        struct step queries[2 * CLAIMERS_A_TRIP], *end = queries;
        for (size_t i = 0; i < CLAIMERS_A_TRIP && next < claims->claimers.count; i++) {
            struct beginning *one = &beginnings[i];
            one->rivals = &claims->rivals;
            spell_beginning(one, claims->claimers.sorted[next++]);
            *end++ = (struct step){SQL_LIST_TAGS_UNDER, one->arguments, note_rival, .context = one};
            *end++ =
                (struct step){SQL_LIST_MARKS_UNDER, one->arguments, note_rival, .context = one};
        }
        TRY(run_queries(connection, within, queries, (size_t)(end - queries), error));
    }
    sort_names(&claims->rivals);
    return LEAF_OK;
}

void claims_clear(struct claims *claims)
{
    free_names(&claims->claimers);
    free_names(&claims->rivals);
    *claims = (struct claims){0};
}

/* ---- Judging --------------------------------------------------------------------------------- */

static size_t longest_claimer(const struct claims *claims, const char *name, size_t length)
{
    do {
        length = claim_longest(name, length);
    } while (length > 0 && !has_name(&claims->claimers, name, length));
    return length;
}

/* The claimer is the start of the other's name. */
static leaf_status refuse_overlap(const char *other, size_t claimer_length, size_t other_length,
                                  const char *way_out, leaf_error *error)
{
    return fail(error, LEAF_BAD_REQUEST,
                "the keyed tag \"%.*s\" and the tag \"%.*s\", past or present, could answer to one "
                "Redis key and repeat its IDs; %s",
                (int)claimer_length, other, (int)other_length, other, way_out);
}

leaf_status claims_find(const struct claims *claims, const char *name, size_t length,
                        size_t *claimer_length, leaf_error *error)
{
    static const char way_out[] = "name the tag itself, with HINCRBY or LEAF.NEXT";
    const size_t longest = *claimer_length = longest_claimer(claims, name, length);
    if (longest == 0) {
        return LEAF_OK;
    }
    if (has_name(&claims->rivals, name, length)) {
        return refuse_overlap(name, longest, length, way_out, error);
    }
    const size_t shorter = longest_claimer(claims, name, longest);
    return shorter == 0 ? LEAF_OK : refuse_overlap(name, shorter, longest, way_out, error);
}

leaf_status claims_check_tag(const struct claims *claims, const char *tag, leaf_error *error)
{
    static const char way_out[] = "choose another name";
    const size_t length = strlen(tag), shorter = longest_claimer(claims, tag, length);
    if (shorter > 0) {
        return refuse_overlap(tag, shorter, length, way_out, error);
    }
    if (!has_name(&claims->claimers, tag, length)) {
        return LEAF_OK;
    }
    const char *rival = first_beginning(&claims->rivals, tag, length, length + 1);
    rival = rival != NULL ? rival : first_beginning(&claims->claimers, tag, length, length + 1);
    return rival == NULL ? LEAF_OK : refuse_overlap(rival, length, strlen(rival), way_out, error);
}
