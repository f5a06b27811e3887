/* Listing and showing tags, with their rules and counters. It only reads. */
#include "admin/rules.h"
#include "admin/store.h"
#include "base/error.h"
#include "base/number.h"
#include "store/fence.h"

#include <stdio.h>
#include <string.h>

enum {
    KEYS_MEASURED = 200000 /* so that a tag with millions cannot stall the listing */
};

/* Stands for the caller's in an example. */
#define EXAMPLE_KEY "KEY"

/* These two take a row of SQL_LIST_TAGS or its kin. */
static leaf_tag tag_of(const struct value *row)
{
    return (leaf_tag){row[0].text, row[1].text, row[2].number, row[3].number,
                      row[4].number == 0 ? row[5].number : 0};
}

/* A tag's rows come together, and the plain counter's first if it has a mark. */
static bool begins_tag(const struct value *row, const char *last_tag)
{
    return row[4].number == 0 || strncmp(row[0].text, last_tag, LEAF_TAG_BYTES_MAX) != 0;
}

/* ---- Tags alone ------------------------------------------------------------------------------ */

struct tag_listing {
    void (*each)(void *context, const leaf_tag *tag);
    void *context;
    char last_tag[LEAF_TAG_BYTES_MAX + 1];
};

static void pass_tag(void *context, const struct value *row)
{
    struct tag_listing *listing = context;
    const leaf_tag tag = tag_of(row);
    if (begins_tag(row, listing->last_tag)) {
        listing->each(listing->context, &tag);
    }
    snprintf(listing->last_tag, sizeof listing->last_tag, "%s", tag.name);
}

/* Unlike the list of counters, this works on a store with none but the tables of release 1.0.0. */
leaf_status leaf_store_list_tags(leaf_store *store,
                                 void (*each)(void *context, const leaf_tag *tag), void *context,
                                 leaf_error *error)
{
    bool described;
    TRY(store_has_descriptions(&store->connection, &described, error));
    struct tag_listing listing = {each, .context = context};
    struct step list = {described ? SQL_LIST_TAGS : SQL_LIST_BARE_TAGS, .on_row = pass_tag,
                        &listing};
    return ledger_read(&store->connection, list, error);
}

/* ---- Counters -------------------------------------------------------------------------------- */

struct listing {
    leaf_counter_fn *each;
    void *context;
    struct stored_rules rules;
    struct measure {
        int64_t fullest;
        bool respells;
    } * measures; /* for each of the rules */
    lane_set lanes;
    bool fenced;

    /* The tag whose rows are passing. */
    char tag[LEAF_TAG_BYTES_MAX + 1];
    const struct stored_rule *stored;
    struct rule *rule;
    leaf_error problem;
};

static struct measure measure_of(const struct listing *listing)
{
    return listing->stored->tag != NULL ? listing->measures[listing->stored - listing->rules.list]
                                        : (struct measure){0};
}

static void turn_to_tag(struct listing *listing, const char *tag)
{
    snprintf(listing->tag, sizeof listing->tag, "%s", tag);
    listing->stored = stored_rules_find(&listing->rules, tag);
    rule_free(listing->rule);
    listing->problem.status =
        rule_row_compile(&listing->stored->row, &listing->rule, &listing->problem);
    if (measure_of(listing).respells) {
        rule_refuse_respelling(&listing->problem);
    } else if (listing->problem.status == LEAF_OK && !listing->fenced &&
               !rules_set_nothing(&listing->stored->row.rule)) {
        error_set(&listing->problem, LEAF_MISCONFIGURED,
                  "release 1.0.0, which ignores rules, is not yet shut out of this store; run: "
                  "leafctl store fence");
    }
}

static leaf_status place_of(const struct listing *listing, leaf_counter_name name,
                            struct counter_place *place, leaf_error *error)
{
    name.key = name.key == NULL && rule_is_keyed(listing->rule) ? EXAMPLE_KEY : name.key;
    return rules_place(listing->rule, &name, lanes_lowest(listing->lanes), place, error);
}

static int64_t next_of(const leaf_tag *tag)
{
    return larger(larger(tag->max_id, tag->high_water), 1);
}

static lane_set lanes_of(const struct listing *listing)
{
    return rule_shows_lane(listing->rule) ? ALL_LANES : listing->lanes;
}

/* Where a keyed or restarting counter that is not yet used would begin. */
static int64_t first_of(const struct listing *listing, const leaf_tag *tag, int period)
{
    const struct stored_rule *stored = listing->stored;
    return lanes_advance(lanes_of(listing), next_of(tag),
                         period <= stored->skipped_through ? stored->skipped : 0);
}

static leaf_counter counter_of(const struct listing *listing, const leaf_tag *tag, int digits,
                               int64_t next)
{
    const leaf_rule *rule = &listing->stored->row.rule;
    return (leaf_counter){
        .tag = tag,
        .rule = rule,
        .problem = listing->problem.status != LEAF_OK ? listing->problem.message : NULL,
        .digits = digits,
        .next = next,
        .limit = counter_limit_under(digits, rule->max),
        .lanes = lanes_of(listing),
    };
}

/* An opaque number is made up, since the next one is a secret. */
static void pass_with_example(const struct listing *listing, leaf_counter counter,
                              const struct counter_place *place, int64_t next)
{
    char example[LEAF_TEXT_SIZE];
    if (rule_digits(listing->rule) != 0) {
        next = INT64_C(123456789012345678) /
               power_of_ten(LEAF_DIGITS_MAX - rule_digits(listing->rule));
    } else {
        next = lanes_stretch((lane_set)counter.lanes, next, 1).first;
    }
    if (counter.problem == NULL && next < counter.limit) {
        example[leaf_form_spell(&place->form, next, example)] = '\0';
        counter.example = example;
    }
    listing->each(listing->context, &counter);
}

static leaf_counter plain_counter(const struct listing *listing, const leaf_tag *tag)
{
    return counter_of(listing, tag, 0, larger(next_of(tag), measure_of(listing).fullest));
}

static void pass_width(const struct listing *listing, const struct value *row)
{
    const leaf_tag tag = tag_of(row);
    const leaf_counter width = counter_of(listing, &tag, (int)row[4].number, row[5].number);
    if (width.digits != 0) {
        listing->each(listing->context, &width);
    }
}

static void pass_row(void *context, const struct value *row)
{
    struct listing *listing = context;
    const leaf_tag tag = tag_of(row);
    if (begins_tag(row, listing->tag)) {
        turn_to_tag(listing, tag.name);
        const leaf_counter plain = plain_counter(listing, &tag);
        struct counter_place place;
        leaf_error error;
        if (listing->rule != NULL &&
            place_of(listing, (leaf_counter_name){0}, &place, &error) == LEAF_OK) {
            pass_with_example(listing, plain, &place, plain.next);
        } else {
            listing->each(listing->context, &plain);
        }
    }
    pass_width(listing, row);
}

static leaf_status measure_rules(struct connection *connection, struct listing *listing,
                                 leaf_error *error)
{
    listing->measures = allocated(calloc(listing->rules.rows.count + 1, sizeof *listing->measures));
    for (size_t i = 0; i < listing->rules.rows.count; i++) {
        turn_to_tag(listing, listing->rules.list[i].tag);
        struct tag_marks marks = {.name = listing->tag};
        TRY(rule_may_respell(listing->rule) ? tag_marks_read(connection, &marks, error) : LEAF_OK);
        listing->measures[i].respells = marks.respells;
        struct counter_place place;
        if (listing->stored->row.rule.max != 0 && rule_has_counters(listing->rule)) {
            TRY(place_of(listing, (leaf_counter_name){0}, &place, error));
            TRY(rules_fullest(connection, listing->tag, place.period, place.period, KEYS_MEASURED,
                              &listing->measures[i].fullest, error));
        }
    }
    listing->tag[0] = '\0';
    return LEAF_OK;
}

static leaf_status prepare(struct connection *connection, struct listing *listing,
                           const struct value *tags, bool *described, leaf_error *error)
{
    struct meta meta;
    TRY(store_has_descriptions(connection, described, error));
    TRY(ledger_read_meta(connection, &meta, error));
    listing->lanes = meta.lanes.own;
    TRY(fence_stands(connection, &listing->fenced, error));
    TRY(stored_rules_read(&listing->rules, connection, tags, false, error));
    return measure_rules(connection, listing, error);
}

static void finish(struct listing *listing)
{
    stored_rules_clear(&listing->rules);
    free(listing->measures);
    rule_free(listing->rule);
}

leaf_status leaf_store_list_counters(leaf_store *store, leaf_counter_fn *each, void *context,
                                     leaf_error *error)
{
    struct listing listing = {each, .context = context};
    bool described;
    leaf_status status = prepare(&store->connection, &listing, NULL, &described, error);
    if (status == LEAF_OK) {
        struct step list = {described ? SQL_LIST_TAGS : SQL_LIST_BARE_TAGS, .on_row = pass_row,
                            &listing};
        status = ledger_read(&store->connection, list, error);
    }
    finish(&listing);
    return status;
}

/* ---- One tag --------------------------------------------------------------------------------- */

struct showing {
    struct listing listing;
    const leaf_counter_name *name;
    struct counter_place place;
    struct rows marks, counters;
};

/* The rows are a key and its next ID, after a period if they are a list. */
static leaf_status read_counters(struct connection *connection, struct showing *showing,
                                 const char *key, leaf_error *error)
{
    const struct value tag = TEXT(showing->name->tag), period = NUMBER(showing->place.period);
    const struct value wanted = TEXT(key != NULL ? key : "");
    const struct value one[] = {tag, period, LIST(&wanted, 1)};
    const struct value some[] = {tag, period, wanted, NUMBER(LEAF_COUNTERS_SHOWN)};
    return ledger_read(connection,
                       key != NULL
                           ? rows_step(&showing->counters, connection, SQL_READ_COUNTERS, one)
                           : rows_step(&showing->counters, connection, SQL_LIST_COUNTERS, some),
                       error);
}

static void pass_keyed(const struct showing *showing, const leaf_tag *tag, const char *key,
                       int64_t next)
{
    const struct listing *listing = &showing->listing;
    leaf_counter counter = counter_of(listing, tag, 0, next);
    counter.key = key;
    counter.period = showing->place.period;
    listing->each(listing->context, &counter);
}

static leaf_status show(struct connection *connection, struct showing *showing, leaf_error *error)
{
    struct listing *listing = &showing->listing;
    const leaf_counter_name *name = showing->name;
    const struct value text = TEXT(name->tag), wanted = TAG(name->tag);
    bool described;
    TRY(prepare(connection, listing, &LIST(&text, 1), &described, error));
    TRY(ledger_read(connection,
                    rows_step(&showing->marks, connection,
                              described ? SQL_SHOW_TAG : SQL_SHOW_BARE_TAG, &wanted),
                    error));
    if (showing->marks.count == 0 || strcmp(rows_at(&showing->marks, 0)->text, name->tag) != 0) {
        return store_refuse_unknown_tag(name->tag, error);
    }
    const leaf_tag tag = tag_of(rows_at(&showing->marks, 0));
    turn_to_tag(listing, name->tag);
    const leaf_counter plain = plain_counter(listing, &tag);
    /* Nothing can be said of the keys and dates of a bad rule. */
    const bool bad = plain.problem != NULL && listing->rule == NULL;
    TRY(place_of(listing, bad ? (leaf_counter_name){0} : *name, &showing->place, error));

    const bool has_counters = rule_has_counters(listing->rule);
    const char *key = rule_is_keyed(listing->rule) ? name->key : "";
    const struct rows *counters = &showing->counters;
    TRY(has_counters ? read_counters(connection, showing, key, error) : LEAF_OK);
    const int64_t first = first_of(listing, &tag, showing->place.period);
    const int64_t next =
        key != NULL && counters->count > 0 ? larger(rows_at(counters, 0)[1].number, first) : first;

    pass_with_example(listing, plain, &showing->place, has_counters ? next : plain.next);
    for (size_t i = 0; i < showing->marks.count; i++) {
        pass_width(listing, rows_at(&showing->marks, i));
    }
    if (has_counters && key != NULL) {
        pass_keyed(showing, &tag, key, next);
    }
    for (size_t i = 0; key == NULL && i < counters->count; i++) {
        const struct value *row = rows_at(counters, i);
        if (row[0].number == showing->place.period) {
            pass_keyed(showing, &tag, row[1].text, larger(row[2].number, first));
        }
    }
    return LEAF_OK;
}

leaf_status leaf_store_show_tag(leaf_store *store, const leaf_counter_name *name,
                                leaf_counter_fn *each, void *context, leaf_error *error)
{
    TRY(leaf_tag_check(name->tag, strlen(name->tag), error));
    struct showing showing = {{each, .context = context}, .name = name};
    const leaf_status status = show(&store->connection, &showing, error);
    finish(&showing.listing);
    rows_clear(&showing.marks);
    rows_clear(&showing.counters);
    return status;
}
