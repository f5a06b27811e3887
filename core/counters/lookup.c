#include "counters/lookup.h"

#include "base/error.h"
#include "base/number.h"
#include "counters/claims.h"
#include "counters/ruling.h"

#include <string.h>

enum {
    NAMES_MAX = 512,
    MISSES_MAX = 4096,
};

/* Short enough for a new row to be served within a second. */
#define MISS_US (500 * MILLISECOND_US)
#define REST_US (5 * MILLISECOND_US)

struct lookup {
    const struct serving *serving;
    struct chore *chore;
    struct queue queue;
    int64_t rested_at_us, queries;
    int64_t expected_us; /* when a tag was last said to be new */
    struct known_claims known;
    struct miss {
        uint64_t hash;
        int64_t until_us;
    } misses[MISSES_MAX];
};

struct search {
    const struct serving *serving;
    int64_t began_us;
    bool reads_claims;
    struct claims claims;
    size_t count;
    struct name {
        char *text;       /* a copy, since the waiter may expire during the query */
        int64_t step;     /* 0 if it has no row */
        struct mark mark; /* the plain one */
        struct ruling ruling;
        struct tag *tag;    /* kept, once a row is found */
        struct tag *to_fix; /* kept */
    } names[NAMES_MAX];     /* in order */
};

/* A request whose tag may hold a key might be for the same counter, and so must stay ahead. */
static bool must_follow(const struct lookup *lookup, const struct tag *tag,
                        const struct admission *admission)
{
    const leaf_mode mode = admission->request->mode;
    return tag->awaited_in > lookup->queries &&
           (mode == LEAF_SEQUENCE || mode == LEAF_HIGHEST || admission->details->key != NULL);
}

static leaf_status admit_by_name(struct lookup *lookup, struct admission *admission,
                                 int64_t arrived_us, leaf_error *error)
{
    const struct tags *tags = lookup->serving->tags;
    const leaf_request *request = admission->request;
    struct tag *tag = tags_find(tags, request->tag, request->tag_length);
    if (tag != NULL && tag->activity != TAG_GONE) {
        return must_follow(lookup, tag, admission)
                   ? LEAF_PENDING
                   : serving_admit(lookup->serving, tag, admission, error);
    }
    const uint64_t hash = tags_hash(tags, request->tag, request->tag_length);
    const struct miss *miss = &lookup->misses[hash % MISSES_MAX];
    if (miss->hash == hash && arrived_us < miss->until_us) {
        return refuse_unknown_tag(request->tag, request->tag_length, error);
    }
    return LEAF_PENDING;
}

static leaf_status admit(struct lookup *lookup, struct admission *admission, leaf_details *details,
                         int64_t arrived_us, leaf_error *error)
{
    const struct tags *tags = lookup->serving->tags;
    leaf_status status =
        details->may_hold_key
            ? claims_resolve(&lookup->known, tags, admission->request, details, arrived_us, error)
            : LEAF_OK;
    status = status == LEAF_OK ? admit_by_name(lookup, admission, arrived_us, error) : status;
    if (status == LEAF_PENDING && details->may_hold_key) {
        claims_mark_candidates(tags, admission->request, lookup->queries + 1);
    }
    admission->queue = admission->queue != NULL ? admission->queue : &lookup->queue;
    return status;
}

leaf_status lookup_admit(struct lookup *lookup, struct admission *admission, leaf_details *details,
                         leaf_error *error)
{
    const bool wanted_claims = lookup->known.wanted;
    leaf_status status = admit(lookup, admission, details, clock_steady_us(), error);
    if (lookup->known.wanted != wanted_claims ||
        (status == LEAF_PENDING && admission->queue == &lookup->queue &&
         lookup->queue.length == 0)) {
        chore_wake(lookup->chore);
    }
    return status;
}

void lookup_adopt_ruling(struct lookup *lookup, struct tag *tag, struct ruling *ruling)
{
    const int64_t waiting = lookup->queue.length;
    ruling_adopt(lookup->serving, tag, ruling, &lookup->queue);
    if (lookup->queue.length > waiting) {
        chore_wake(lookup->chore);
    }
}

void lookup_expect(struct lookup *lookup, const char *name)
{
    const uint64_t hash = tags_hash(lookup->serving->tags, name, strlen(name));
    lookup->misses[hash % MISSES_MAX].until_us = 0;
    lookup->expected_us = clock_steady_us();
    lookup->known.read_us = 0;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct name *)left)->text, ((const struct name *)right)->text);
}

static void gather(struct lookup *lookup, struct search *search)
{
    search->reads_claims = lookup->known.wanted;
    lookup->known.wanted = false;
    size_t count = 0;
    for (struct waiter *waiter = TAILQ_FIRST(&lookup->queue.waiters); waiter && count < NAMES_MAX;
         waiter = TAILQ_NEXT(waiter, in_queue)) {
        const bool may_hold_key = waiter->details.may_hold_key;
        search->reads_claims = search->reads_claims || may_hold_key;
        /* Until the claims have spoken, the name is likely to be a key. */
        if (!may_hold_key || claims_are_fresh(&lookup->known, waiter->arrived_us)) {
            search->names[count++] =
                (struct name){.text = allocated(strndup(waiter->tag, waiter->request.tag_length))};
        }
    }
    qsort(search->names, count, sizeof *search->names, compare_names);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_names(&search->names[i], &search->names[search->count - 1]) != 0) {
            search->names[search->count++].text = search->names[i].text;
        } else {
            free(search->names[i].text);
        }
    }
    for (struct name *name = search->names; name < search->names + search->count; name++) {
        struct tag *tag = tags_find(lookup->serving->tags, name->text, strlen(name->text));
        name->to_fix = tag != NULL && tag->awaits_fixing ? tag_keep(tag) : NULL;
    }
    search->began_us = clock_steady_us();
}

static struct name *find_name(struct search *search, const char *text)
{
    return bsearch(&(struct name){.text = (char *)text}, search->names, search->count,
                   sizeof *search->names, compare_names);
}

static void note_row(void *search, const struct tag_row *row)
{
    struct name *name = find_name(search, row->name);
    if (name != NULL && strlen(row->name) == row->length) {
        name->ruling = name->step == 0 ? ruling_read(row) : name->ruling;
        name->step = row->step;
        name->mark = row->digits == PLAIN ? row->mark : name->mark;
    }
}

static void note_floor(void *context, const struct floor *floor)
{
    struct search *search = context;
    runtime_lock(search->serving->runtime);
    floor_raise(tag_get_counter(find_name(search, floor->tag)->tag, floor->digits), floor->mark);
    runtime_unlock(search->serving->runtime);
}

/* Gives the names that have rows their tags, with the saved floors. Returns how many there are. */
static size_t load(struct search *search)
{
    const struct serving *serving = search->serving;
    struct value found[NAMES_MAX];
    size_t count = 0;
    runtime_lock(serving->runtime);
    for (struct name *name = search->names; name < search->names + search->count; name++) {
        if (name->step != 0) {
            name->tag = tag_keep(tags_get(serving->tags, name->text));
            found[count++] = TEXT(name->text);
        }
    }
    runtime_unlock(serving->runtime);

    /* Floors are a second line of defence, and no reason to stop serving. */
    leaf_error error;
    if (count > 0 &&
        memory_recall_floors(serving->home, found, count, note_floor, search, &error) != LEAF_OK) {
        runtime_log(serving->runtime, LEAF_LOG_WARN, "cannot read the saved floors: %s",
                    error.message);
    }
    return count;
}

/* All of them, so that none who arrives later for a tag overtakes one who is still here. */
static void readmit_waiters(struct lookup *lookup)
{
    struct parking *parking = lookup->serving->parking;
    for (struct waiter *waiter = TAILQ_FIRST(&lookup->queue.waiters), *next; waiter;
         waiter = next) {
        next = TAILQ_NEXT(waiter, in_queue);
        struct admission admission = {&waiter->request, &waiter->details, .ids = &waiter->ids};
        leaf_error error;
        leaf_status status =
            admit(lookup, &admission, &waiter->details, waiter->arrived_us, &error);
        waiter->date = admission.date;
        if (status == LEAF_OK) {
            parking_grant(parking, waiter);
        } else if (status != LEAF_PENDING) {
            parking_refuse(parking, waiter, &error);
        } else if (admission.queue != &lookup->queue) {
            parking_move(parking, waiter, admission.queue);
        }
    }
}

static void settle(struct lookup *lookup, struct search *search)
{
    const struct serving *serving = lookup->serving;
    const size_t found = load(search);
    runtime_lock(serving->runtime);
    const int64_t now_us = clock_steady_us();
    lookup->queries++;
    if (search->reads_claims) {
        const struct claims old = lookup->known.claims;
        const int64_t read_us = search->began_us > lookup->expected_us ? search->began_us : 0;
        lookup->known = (struct known_claims){search->claims, read_us, .lookup = lookup->queries};
        search->claims = old;
    }
    for (struct name *name = search->names; name < search->names + search->count; name++) {
        if (name->tag != NULL) {
            ruling_adopt(serving, name->tag, &name->ruling, &lookup->queue);
            name->tag->awaits_fixing = false;
            if (name->tag->activity == TAG_GONE) {
                name->tag->found_in = lookup->queries;
            }
            name->tag->step = name->step;
            floors_learn(serving->floors, &name->tag->plain, name->mark);
            tags_set_activity(serving->tags, name->tag, TAG_ACTIVE);
            tag_release(name->tag);
        } else if (search->began_us > lookup->expected_us) {
            const uint64_t hash = tags_hash(serving->tags, name->text, strlen(name->text));
            lookup->misses[hash % MISSES_MAX] = (struct miss){hash, now_us + MISS_US};
        }
    }
    readmit_waiters(lookup);
    /* Tags that exist are finite, so only a miss calls for a rest. */
    lookup->rested_at_us = found < search->count ? now_us + REST_US : 0;
    runtime_unlock(serving->runtime);
}

static leaf_status query(struct search *search, struct connection *connection, leaf_error *error)
{
    struct value names[NAMES_MAX];
    for (size_t i = 0; i < search->count; i++) {
        struct tag *to_fix = search->names[i].to_fix;
        TRY(to_fix != NULL ? ruling_fix(search->serving, to_fix, connection, error) : LEAF_OK);
        names[i] = TAG(search->names[i].text);
    }
    const struct tag_reader reader = {note_row, search};
    TRY(search->count > 0 ? marks_read(connection, names, search->count, reader, error) : LEAF_OK);
    return search->reads_claims ? claims_read(&search->claims, connection, false, error) : LEAF_OK;
}

static int64_t look_up(void *context)
{
    struct lookup *lookup = context;
    const struct serving *serving = lookup->serving;
    struct search search;
    search.serving = serving;
    search.reads_claims = false;
    search.claims = (struct claims){0};
    search.count = 0;
    runtime_lock(serving->runtime);
    const int64_t due_us = lookup->queue.length == 0 && !lookup->known.wanted
                               ? NEVER
                               : larger(link_usable_at_us(serving->link), lookup->rested_at_us);
    if (due_us <= clock_steady_us()) {
        gather(lookup, &search);
    }
    runtime_unlock(serving->runtime);
    if (search.count == 0 && !search.reads_claims) {
        return due_us;
    }

    leaf_error error;
    struct loan loan = link_borrow(serving->link);
    leaf_status status = query(&search, &loan.connection, &error);
    link_return(serving->link, &loan, &error);
    if (status == LEAF_OK) {
        settle(lookup, &search);
    }
    for (struct name *name = search.names; name < search.names + search.count; name++) {
        free(name->text);
        ruling_clear(&name->ruling);
        if (name->to_fix != NULL) {
            tag_release(name->to_fix);
        }
    }
    claims_clear(&search.claims);
    return status == LEAF_OK ? 0 : clock_steady_us() + REST_US;
}

struct lookup *lookup_new(const struct serving *serving)
{
    struct lookup *lookup = allocated(calloc(1, sizeof *lookup));
    lookup->serving = serving;
    lookup->chore = threads_add(serving->runtime->threads, "leaf-lookup", 1, look_up, lookup);
    link_watch(serving->link, lookup->chore);
    queue_init(&lookup->queue);
    return lookup;
}

void lookup_free(struct lookup *lookup)
{
    claims_clear(&lookup->known.claims);
    free(lookup);
}

void lookup_stats(const struct lookup *lookup, leaf_node_stats *stats)
{
    stats->lookups = lookup->queries;
}
