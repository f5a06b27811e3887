#include "tests/sim/rules.h"

#include "base/number.h"
#include "tests/sim/dice.h"
#include "tests/sim/edits.h"
#include "tests/sim/losses.h"
#include "tests/sim/report.h"
#include "tests/sim/sales.h"
#include "tests/sim/spaces.h"
#include "tests/sim/splits.h"

#include <string.h>

#define DATE "{YYYY}{MM}{DD}"
#define DAILY .zone = "West", .restart = "day"
#define BAD_MODE "sequins"

enum {
    TEXTS_PER_RUN = 3
};

static const struct numbering numberings[NUMBERING_COUNT] = {
    [NUMBERING_SEQUENCE] = {.rule = {.mode = "sequence"}},
    [NUMBERING_DATED_SEQUENCE] = {{"sequence", .pattern = "S" DATE "-{0}", .zone = "West"},
                                  .other_pattern = "s" DATE "-{0}"},
    [NUMBERING_KEYED] = {.rule = {.keyed = true}},
    [NUMBERING_SHOWN_KEY] = {{.pattern = "K{key}-{0}", .keyed = true},
                             .other_pattern = "k{key}-{0}"},
    [NUMBERING_DAILY] = {{.pattern = "D" DATE "-{0}", DAILY}, .other_pattern = "d" DATE "-{0}"},
    [NUMBERING_DAILY_KEYED] = {.rule = {.pattern = "H" DATE "-{0}", DAILY, .keyed = true}},
    [NUMBERING_DAILY_BY_LANE] = {{.pattern = "L" DATE "-{lane}-{0}", DAILY}, .shows_lane = true},
};

/* For RULED_TAG. The last two spell 15 and 5 alike. */
static const leaf_rule dressings[] = {
    {.mode = NULL},       {.mode = "segment"},
    {.mode = "sequence"}, {"opaque", .digits = LEAF_DIGITS_MIN},
    {.mode = BAD_MODE},   {.pattern = "U{0}"},
    {.pattern = "U1{0}"},
};

static char first_patterns[TAGS_MAX]; /* by which each tag was spelled: a letter, or the length */

/* Each store fixes a pattern for itself, and may lose that like any commit. */
static bool may_change_patterns(void)
{
    return world.company != FORGETFUL && world.given_lanes == 0;
}

static leaf_rule any_dressing(void)
{
    return dressings[dice_below(COUNT_OF(dressings) - !may_change_patterns())];
}

/* Somewhere near where the tag's fullest counter stands. */
static int64_t any_max(int tag)
{
    int64_t next = larger(primary.rows[tag_key(tag)].max_id, 1);
    for (int key = FIRST_COUNTER_KEY; key < counter_keys_end(); key++) {
        next = counter_of_key(key)->tag == tag ? larger(next, primary.rows[key].mark.high_water)
                                               : next;
    }
    const int64_t reach = tag == RULED_TAG ? PICK(30, 600) : 20;
    return one_in(3) ? 0 : larger(capped_sum(next, dice_below(reach)) - reach / 3, 1);
}

void rules_add_sold_tag(int tag, int numbering)
{
    world.numberings[tag] = &numberings[numbering];
    primary.rows[tag_key(tag)] = (struct row){true, .max_id = 1 + splits_head_start(), .step = 10};
    primary.rows[FIRST_RULE_KEY + tag] = (struct row){true, .rule = numberings[numbering].rule};
}

void rules_init(void)
{
    memset(first_patterns, 0, sizeof first_patterns);
    for (int tag = RULED_TAG; world.ruled && tag < TAGS_MAX; tag++) {
        struct row *row = &primary.rows[FIRST_RULE_KEY + tag];
        if (tag == RULED_TAG) {
            *row = (struct row){one_in(2), .rule = any_dressing()};
        } else if (tag == FIRST_SOLD_TAG || one_in(2)) {
            rules_add_sold_tag(tag, (int)dice_below(NUMBERING_COUNT));
            /* Until it is inserted, every sale is refused for its key. */
            row->exists = !row->rule.keyed || world.company == FORGETFUL || !one_in(4);
        }
        row->rule.max = row->exists && world.given_lanes == 0 && one_in(3) ? any_max(tag) : 0;
    }
}

static void edit_sold_rule(struct row *row, const struct numbering *numbering)
{
    row->rule = numbering->rule;
    if (one_in(4)) {
        row->rule.mode = BAD_MODE;
    } else if (numbering->other_pattern != NULL && may_change_patterns() && one_in(3)) {
        row->rule.pattern = numbering->other_pattern;
    } else if (row->rule.keyed && world.company != FORGETFUL && one_in(4)) {
        row->exists = false;
    }
}

void rules_edit(void)
{
    const int tag = RULED_TAG + (int)dice_below(TAGS_MAX - RULED_TAG);
    if (tag != RULED_TAG && world.numberings[tag] == NULL) {
        return;
    }
    if (tag != RULED_TAG && one_in(12)) {
        losses_note_skip();
        edit_to_skip(tag, world.company == FORGETFUL ? LEAF_COUNT_MAX : 7);
        return;
    }
    struct session *session = session_open(&primary);
    struct row *row = edit_begin(session, FIRST_RULE_KEY + tag);
    if (row != NULL) {
        const bool only_max = row->exists && one_in(2);
        const int64_t max = only_max ? any_max(tag) : row->rule.max;
        if (!only_max && tag == RULED_TAG) {
            *row = (struct row){!one_in(6), .rule = any_dressing()};
        } else if (!only_max) {
            row->exists = true;
            edit_sold_rule(row, world.numberings[tag]);
        }
        row->rule.max = max;
        trace("%s the rule of %s: mode %s, pattern %s, max %" PRId64,
              row->exists ? "writes" : "deletes", tag_names[tag],
              row->rule.mode != NULL ? row->rule.mode : "-",
              row->rule.pattern != NULL ? row->rule.pattern : "-", max);
        session_commit(session);
    }
    session_close(session);
}

bool rules_have_stopped(const struct database *database, int tag)
{
    const struct row *row = &database->rows[FIRST_RULE_KEY + tag];
    const struct row *fixed = &database->rows[FIRST_FIXED_KEY + tag];
    struct rule *rule;
    leaf_error error;
    const struct rule_row stored = {row->exists, row->rule, fixed->fixed.mode, fixed->fixed.shape};
    const bool stopped = rule_row_compile(&stored, &rule, &error) != LEAF_OK;
    rule_free(rule);
    return stopped;
}

bool rules_mend(void)
{
    bool well = true;
    for (int tag = RULED_TAG; world.ruled && tag < TAGS_MAX; tag++) {
        const struct numbering *numbering = world.numberings[tag];
        struct row *row = &primary.rows[FIRST_RULE_KEY + tag];
        if (numbering != NULL && (!row->exists || rules_have_stopped(&primary, tag))) {
            const int64_t max = row->rule.max;
            *row = (struct row){true, .rule = numbering->rule};
            row->rule.max = max;
            row->rule.pattern =
                rules_have_stopped(&primary, tag) ? numbering->other_pattern : row->rule.pattern;
            well = false;
        }
        struct row *copy = &offshoot.rows[FIRST_RULE_KEY + tag];
        if (offshoot.rows[tag_key(tag)].exists || copy->exists) {
            *copy = *row;
        }
    }
    return well;
}

int64_t rules_max(const struct database *database, int tag)
{
    const struct row *row = &database->rows[FIRST_RULE_KEY + tag];
    return row->exists && row->rule.max > 0 ? row->rule.max : INT64_MAX;
}

bool rules_leave_room(const struct database *database, int tag, lane_set lanes, int64_t next,
                      int64_t count)
{
    return lanes_stretch(lanes, larger(next, 1), count).first <=
           smaller(rules_max(database, tag), INT64_MAX - 1) - count + 1;
}

leaf_status rules_refusal(const struct database *database, int tag, leaf_mode mode)
{
    static const char *const names[] = {
        [LEAF_SEGMENT] = "segment", [LEAF_SEQUENCE] = "sequence", [LEAF_OPAQUE] = "opaque"};
    const struct row *row = &database->rows[FIRST_RULE_KEY + tag];
    if (rules_have_stopped(database, tag)) {
        return LEAF_UNAVAILABLE;
    }
    const bool other =
        row->exists && row->rule.mode != NULL && strcmp(row->rule.mode, names[mode]) != 0;
    const bool too_wide =
        mode == LEAF_OPAQUE && rules_max(database, tag) < power_of_ten(LEAF_DIGITS_MIN) - 1;
    return other || too_wide ? LEAF_WRONG_MODE : LEAF_OK;
}

bool rules_may_refuse(const struct request *request)
{
    if (request->sale == NULL) {
        return world.ruled && request->tag == RULED_TAG && request->status == LEAF_WRONG_MODE;
    }
    return (request->status == LEAF_BAD_REQUEST && request->details.key != NULL) ||
           (request->status == LEAF_MISMATCH && request->count != request->sale->count);
}

void rules_check_max(const struct request *request, int64_t id)
{
    const int64_t max = witness_max(request->process, request->tag, request->sent_us);
    expect(id <= max, "#%d gets %" PRId64 ", past the max of %" PRId64 " that its node was told",
           request->number, id, max);
}

static int64_t hash_of(const struct request *request, const char *text, size_t length)
{
    const char *key = request->details.key != NULL ? request->details.key : "";
    uint64_t hash = (uint64_t)request->tag << 8 | (unsigned char)key[0];
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ hash >> 29 ^ (unsigned char)text[i]) * 0x9e3779b97f4a7c15;
    }
    return (int64_t)(hash >> 2);
}

void rules_check_texts(const struct request *request, leaf_range run)
{
    const leaf_form *form = request->details.form;
    if (form == NULL || !form->patterned) {
        return;
    }
    const char pattern = (char)(request->tag == RULED_TAG ? form->before : form->text[0]);
    char *first = &first_patterns[request->tag];
    expect(*first == 0 || *first == pattern, "#%d is spelled by a second pattern", request->number);
    *first = pattern;
    for (int64_t id = run.first; id < run.end && id - run.first < TEXTS_PER_RUN; id++) {
        char text[LEAF_TEXT_SIZE];
        const int64_t hash = hash_of(request, text, leaf_form_spell(form, id, text));
        space_add(space_of_texts(), (leaf_range){hash, hash + 1});
    }
}
