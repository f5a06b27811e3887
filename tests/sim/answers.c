#include "tests/sim/answers.h"

#include "base/number.h"
#include "ids/permutation.h"
#include "tests/sim/losses.h"
#include "tests/sim/report.h"
#include "tests/sim/rules.h"
#include "tests/sim/spaces.h"

#include <sodium.h>
#include <string.h>

/* The highest IDs that one process has issued. */
struct node_record {
    const struct process *process;
    int64_t segment[TAGS_MAX], snowflake;
    leaf_uuid uuid;
};

static struct answers {
    struct node_record nodes[HOSTS_MAX];
    int64_t plain[2][TAGS_MAX]; /* the highest that any node of each store has issued */
    bool reset[TAGS_MAX];
} record;

void answers_init(void)
{
    record = (struct answers){0};
}

static struct node_record *record_of(const struct process *process)
{
    struct node_record *node = &record.nodes[process->host->number];
    if (node->process != process) {
        *node = (struct node_record){.process = process};
    }
    return node;
}

static int64_t *highest_plain(const struct request *request)
{
    return &record.plain[request->process->database == &offshoot][request->tag];
}

int64_t answers_bar(const struct request *request)
{
    switch (request->mode) {
    case LEAF_SEGMENT:
    case LEAF_RANGE:
        return record_of(request->process)->segment[request->tag];
    case LEAF_SEQUENCE:
    case LEAF_HIGHEST:
        return *highest_plain(request);
    case LEAF_SNOWFLAKE:
        return record_of(request->process)->snowflake;
    default:
        return 0;
    }
}

static void expect_rising(const struct request *request, leaf_range run, int64_t above)
{
    expect(run.first > above, "#%d gets %" PRId64 " after %" PRId64 " was issued", request->number,
           run.first, above);
}

static void expect_committed(const struct request *request, int64_t end, int64_t committed)
{
    expect(end <= committed, "#%d reaches %" PRId64 ", and no more than %" PRId64 " was committed",
           request->number, end, committed);
}

/* The primary's buffers may be from before the split. */
static void expect_in_lanes(const struct request *request, int first_lane, int last_lane)
{
    expect(request->process->database != &offshoot || (lanes_have(world.given_lanes, first_lane) &&
                                                       lanes_have(world.given_lanes, last_lane)),
           "#%d is in a lane of the other store", request->number);
}

bool answers_check_run(const struct request *request, int key, leaf_range run)
{
    expect_committed(request, run.end, losses_highest_committed(key));
    if (key < FIRST_COUNTER_KEY || !counter_of_key(key)->apart) {
        expect_in_lanes(request, leaf_lane_of_value(run.first), leaf_lane_of_value(run.end - 1));
    }
    return space_add(space_of_row(key), run);
}

void answers_expect_key(const struct request *request, const char *secret)
{
    uint8_t bytes[SECRET_BYTES], key[PERMUTATION_KEY_BYTES];
    sodium_hex2bin(bytes, sizeof bytes, secret, strlen(secret), NULL, NULL, NULL);
    permutation_key(bytes, tag_names[request->tag], request->digits, key);
    expect(permutation_invert(key, request->digits, request->first_id) == request->first_position,
           "#%d is served under another key", request->number);
}

/* Each of these three checks one run, which must exceed `above`. */

static void check_plain(const struct request *request, leaf_range run, int64_t above)
{
    const int tag = request->tag, key = mark_key(tag, 0);
    /* A node keeps its own order through any loss. */
    if (!record.reset[tag] && (request->mode != LEAF_SEQUENCE || !losses_have_exposed(key))) {
        expect_rising(request, run, above);
    }
    *highest_plain(request) = larger(*highest_plain(request), run.end - 1);
    if (request->mode != LEAF_SEQUENCE) {
        int64_t *highest = &record_of(request->process)->segment[tag];
        *highest = larger(*highest, run.end - 1);
    }
    rules_check_max(request, run.end - 1);
    if (answers_check_run(request, key, run)) {
        rules_check_texts(request, run);
    }
}

static void check_opaque(const struct request *request, leaf_range run)
{
    const int tag = request->tag, digits = request->digits, key = mark_key(tag, digits);
    expect(run.first >= power_of_ten(digits - 1) && run.end <= power_of_ten(digits),
           "#%d gets %" PRId64 ", which has not %d digits", request->number, run.first, digits);
    /* Without locks a reservation may overshoot, and is then thrown away. */
    expect(world.myisam || losses_highest_committed(key) <= 9 * power_of_ten(digits - 1) + 1,
           "more positions are reserved than there are IDs of %d digits", digits);
    rules_check_max(request, run.first);
    const char *secret = losses_only_secret();
    expect(secret != NULL || world.company == FORGETFUL, "#%d is served with no key or a second",
           request->number);
    if (secret != NULL && run.first == request->first_id) {
        answers_expect_key(request, secret);
    }
}

/* Under one key, opaque IDs repeat if and only if their positions do. */
static void check_positions(struct request *request, const leaf_ids *ids)
{
    const int key = mark_key(request->tag, request->digits);
    request->first_position = ids->runs[0].first;
    int64_t left = ids->count;
    for (const leaf_range *run = ids->runs; left > 0; run++) {
        expect(run->end <= 9 * power_of_ten(request->digits - 1) + 1,
               "#%d is past the last position", request->number);
        answers_check_run(request, key, *run);
        left -= run->end - run->first;
    }
}

int64_t snowflake_time_ms(int64_t id)
{
    const struct layout *layout = &world.config.snowflake.layout;
    int shift = layout->datacenter_bits + layout->worker_bits + layout->sequence_bits;
    expect(id >> shift >> layout->time_bits == 0, "%" PRId64 " overflows the layout", id);
    return layout->epoch_ms + (id >> shift) * layout->tick_ms;
}

static void check_snowflake(const struct request *request, leaf_range run, int64_t above)
{
    const struct layout *layout = &world.config.snowflake.layout;
    const struct host *host = request->process->host;
    const int64_t prefix = run.first >> layout->sequence_bits, worker = prefix & world_top_worker();
    const int64_t time_ms = snowflake_time_ms(run.first);
    expect((run.end - 1) >> layout->sequence_bits == prefix, "a sequence runs into the worker");
    expect((prefix >> layout->worker_bits & ((INT64_C(1) << layout->datacenter_bits) - 1)) ==
               world.config.snowflake.datacenter,
           "#%d has another datacenter", request->number);
    expect(time_ms <= process_clock_ms(request->process) + world.config.snowflake.borrow_ms,
           "#%d borrows too far ahead of the clock", request->number);
    expect_in_lanes(request, leaf_lane_of_worker(worker), leaf_lane_of_worker(worker));
    expect_rising(request, run, above);
    int64_t *highest = &record_of(request->process)->snowflake;
    *highest = larger(*highest, run.end - 1);

    if (request->process->pin >= 0) {
        expect(worker == request->process->pin, "#%d has not the pinned worker", request->number);
        expect_committed(request, time_ms + layout->tick_ms,
                         host->folder->pins[worker].reserved_until_ms);
        losses_note_pinned_run(request->process, run);
    } else {
        expect(worker >= layout->lease_from, "#%d has a worker that is left to pins",
               request->number);
        expect_committed(request, time_ms + layout->tick_ms,
                         losses_highest_committed(worker_key(worker)));
    }
    space_add(space_of_row(worker_key(worker)), run);
}

static void check_numbers(struct request *request, leaf_ids *ids)
{
    int64_t count = 0, runs = 0, above = request->above;
    if (request->mode == LEAF_OPAQUE) {
        check_positions(request, ids);
    }
    for (; ids->count > 0; runs++) {
        const leaf_range run = leaf_ids_read_run(ids, INT64_MAX);
        trace("#%d gets %" PRId64 " to %" PRId64, request->number, run.first, run.end - 1);
        expect(run.first >= 1 && run.end > run.first, "#%d is out of range", request->number);
        request->first_id = runs == 0 ? run.first : request->first_id;
        if (request->mode == LEAF_OPAQUE) {
            check_opaque(request, run);
        } else if (request->mode == LEAF_SNOWFLAKE) {
            check_snowflake(request, run, above);
        } else {
            check_plain(request, run, above);
        }
        above = run.end - 1;
        count += run.end - run.first;
    }
    report.totals.ids += count;
    report.totals.offshoot_ids += request->process->database == &offshoot ? count : 0;
    expect(request->mode == LEAF_RANGE
               ? count > 0 && (count <= request->count || request->count == 0)
               : count == request->count,
           "#%d gets %" PRId64 " IDs", request->number, count);
    expect(runs == 1 || (request->mode != LEAF_RANGE && request->mode != LEAF_SEQUENCE),
           "the IDs of #%d are not adjacent", request->number);
}

/* These never wait, so each exceeds all that the process issued before. */
static void check_uuids(const struct request *request, leaf_ids *ids)
{
    leaf_uuid *last = &record_of(request->process)->uuid, uuid;
    int64_t count = 0;
    for (; leaf_ids_read_uuids(ids, &uuid, 1) == 1; count++) {
        expect(uuid.bytes[6] >> 4 == 7 && uuid.bytes[8] >> 6 == 2, "a UUID is not of version 7");
        expect(memcmp(&uuid, last, sizeof uuid) > 0, "the UUIDs of #%d fall", request->number);
        *last = uuid;
        /* If these 62 bits never repeat, neither does the whole. */
        int64_t tail = 0;
        for (size_t i = 8; i < sizeof uuid; i++) {
            tail = tail << 8 | (i == 8 ? uuid.bytes[i] & 0x3f : uuid.bytes[i]);
        }
        space_add(space_of_uuids(), (leaf_range){tail, tail + 1});
    }
    report.totals.ids += count;
    expect(count == request->count, "#%d gets %" PRId64 " UUIDs", request->number, count);
}

/* It writes nothing, so it can show a loss that no node has repaired yet. */
static void check_highest(const struct request *request, leaf_ids *ids)
{
    int64_t highest = -1;
    leaf_ids_read(ids, &highest, 1);
    trace("#%d is told %" PRId64, request->number, highest);
    bool exact = world.company != FORGETFUL && !record.reset[request->tag];
    expect(highest >= (exact ? request->above : 0), "#%d is told %" PRId64 " after %" PRId64,
           request->number, highest, request->above);
}

void answers_check_ids(struct request *request, leaf_ids ids)
{
    if (request->spelled && ids.mode != request->mode) {
        request->mode = ids.mode;
        request->digits = ids.digits;
        request->above = 0;
    }
    if (request->mode == LEAF_UUID7) {
        check_uuids(request, &ids);
    } else if (request->mode == LEAF_HIGHEST) {
        check_highest(request, &ids);
    } else {
        check_numbers(request, &ids);
    }
}

void answers_check_refusal(const struct request *request)
{
    const leaf_status status = request->status;
    /* A layout may be too small ever to make the batch. */
    bool too_many = request->mode == LEAF_SNOWFLAKE && request->count > 1;
    expect(request->mode != LEAF_UUID7 &&
               (status == LEAF_UNAVAILABLE || status == LEAF_OVERLOADED ||
                status == LEAF_EXHAUSTED ||
                (status == LEAF_UNKNOWN_TAG && world.company == ALONE) ||
                (status == LEAF_BAD_REQUEST && too_many) || rules_may_refuse(request)),
           "#%d is refused with status %d", request->number, status);
}

void answers_begin_reset(int tag)
{
    record.reset[tag] = true;
}

void answers_end_resets(void)
{
    for (int tag = 0; tag < TAGS_MAX; tag++) {
        if (record.reset[tag]) {
            record.reset[tag] = false;
            record.plain[0][tag] = 0;
            for (int host = 0; host < HOSTS_MAX; host++) {
                record.nodes[host].segment[tag] = 0;
            }
        }
    }
}
