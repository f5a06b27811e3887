/* Stories of tags that are idle, locked or renamed. */
#include "tests/sim/edits.h"
#include "tests/sim/report.h"
#include "tests/sim/schedule.h"
#include "tests/sim/script.h"
#include "tests/support/test.h"

/* A little more than a node keeps active, and than it keeps at all. */
enum {
    MANY = 200,
    TOO_MANY = 4500,
};

static struct host *const host = &hosts[0];

static void add_two_tags(void)
{
    world.tags = 2;
    for (int tag = 0; tag < 2; tag++) {
        primary.rows[tag_key(tag)] = (struct row){true, .max_id = 1, .step = 100};
        primary.rows[mark_key(tag, LEAF_DIGITS_MIN)] = (struct row){.exists = false};
    }
}

static void ignore(void *context, const leaf_ids *ids, const leaf_error *error)
{
    (void)context, (void)error;
    expect(ids != NULL, "a filler is refused");
}

static void use_fillers(int count)
{
    for (int i = 0; i < count; i++) {
        char name[32];
        const int length = snprintf(name, sizeof name, FILLER "%d", i);
        const leaf_request request = {LEAF_HIGHEST, 0, name, (size_t)length, 1, .done = ignore};
        leaf_ids ids;
        leaf_error error;
        fiber_self()->process = host->process;
        expect(leaf_take(host->process->node, &request, &ids, &error) == LEAF_PENDING,
               "a filler is refused");
        fiber_self()->process = NULL;
        fiber_sleep(i % 50 == 0 ? 100 * MILLISECOND_US : 0);
    }
}

/* The first tag has a buffer, and is idle among so many that the audit seldom comes to it. */
static void crowd_out(int fillers)
{
    add_two_tags();
    start_and_wait(host);
    take(host, LEAF_SEGMENT);
    use_fillers(fillers);
    fiber_sleep(15 * SECOND_US);
}

static void advance_an_idle_tag(void)
{
    crowd_out(TOO_MANY);
    edit_to_advance(0, 5000);
    fiber_sleep(5 * SECOND_US);
    expect(take(host, LEAF_SEGMENT) >= 5000, "the old buffer still serves");
}

TEST(an_idle_tag_learns_of_an_advance_within_five_seconds)
{
    schedule_run_script(advance_an_idle_tag);
}

static void delete_an_idle_tag(void)
{
    crowd_out(TOO_MANY);
    primary.rows[tag_key(0)].exists = false;
    ask(host, LEAF_SEGMENT);
    fiber_sleep(3 * SECOND_US);
    expect(ask(host, LEAF_SEGMENT)->status == LEAF_UNKNOWN_TAG, "a deleted tag is served");
}

TEST(an_idle_tag_learns_of_its_deletion_after_its_next_use)
{
    schedule_run_script(delete_an_idle_tag);
}

static void keep_a_buffer(void)
{
    crowd_out(TOO_MANY);
    expect(take(host, LEAF_SEGMENT) == 2, "a fresh buffer is thrown away");
    report.totals.rows_read = 0;
    fiber_sleep(10 * SECOND_US);
    expect(report.totals.rows_read < 10 * 2 * MANY, "idle tags cost %" PRId64 " rows",
           report.totals.rows_read);
}

TEST(idle_tags_keep_their_buffers_for_a_while_and_cost_the_store_little)
{
    schedule_run_script(keep_a_buffer);
}

static void let_tags_go(void)
{
    world.config.segment.reserve_for_ms = 1000;
    crowd_out(TOO_MANY);
    expect(take(host, LEAF_SEGMENT) > 100, "the oldest tag is kept");
}

TEST(the_oldest_idle_tags_are_let_go)
{
    schedule_run_script(let_tags_go);
}

static void delete_a_tag_with_unsaved_floors(void)
{
    add_two_tags();
    start_and_wait(host);
    host->folder->broken_until_us = now_us() + 10 * SECOND_US;
    const int64_t id = take(host, LEAF_SEGMENT);
    primary.rows[tag_key(0)].exists = false;
    fiber_sleep(12 * SECOND_US);
    expect(host->folder->floors[0][0].high_water > id, "the floor is not saved");
}

TEST(a_deleted_tag_is_kept_until_its_floors_are_saved)
{
    schedule_run_script(delete_a_tag_with_unsaved_floors);
}

static void lock_one_of_two(void)
{
    add_two_tags();
    start_and_wait(host);
    struct session *session = session_open(&primary);
    session_lock(session, tag_key(1));
    const int64_t since_us = now_us();
    const struct request *locked =
        request_send(host, (struct request){LEAF_SEQUENCE, 1, .count = 1});
    take(host, LEAF_SEQUENCE);
    expect(now_us() - since_us < 100 * MILLISECOND_US, "a free tag waits for a locked one");
    fiber_sleep(1500 * MILLISECOND_US);
    session_close(session);
    fiber_sleep(500 * MILLISECOND_US);
    expect(locked->status == LEAF_OK && locked->first_id == 1,
           "the locked tag is not served in turn");
}

TEST(a_reservation_passes_over_a_locked_row_and_comes_back_to_it)
{
    schedule_run_script(lock_one_of_two);
}

static void rename_a_tag(void)
{
    add_two_tags();
    primary.rows[tag_key(1)].exists = false;
    start_and_wait(host);
    take(host, LEAF_OPAQUE);
    primary.rows[tag_key(1)] = primary.rows[tag_key(0)];
    primary.rows[tag_key(0)].exists = false;
    const struct request renamed = {LEAF_OPAQUE, 1, LEAF_DIGITS_MIN, .count = 1};
    expect(request_and_wait(host, renamed)->status == LEAF_UNAVAILABLE, "it starts afresh");
}

TEST(a_renamed_tag_starts_no_opaque_counter_again)
{
    schedule_run_script(rename_a_tag);
}

static void outgrow_a_width(void)
{
    add_two_tags();
    primary.rows[tag_key(0)].max_id = 10000005;
    start_and_wait(host);
    expect(ask(host, LEAF_OPAQUE)->status == LEAF_EXHAUSTED, "plain and opaque IDs may meet");
}

TEST(a_width_that_the_plain_ids_have_reached_is_refused)
{
    schedule_run_script(outgrow_a_width);
}
