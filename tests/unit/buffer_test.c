#include "ids/buffer.h"
#include "ids/demand.h"
#include "tests/support/test.h"

#include <pthread.h>

static void add(struct buffer *buffer, int64_t first, int64_t end)
{
    buffer_pause(buffer);
    buffer_add(buffer, (leaf_range){first, end}, ALL_LANES);
    buffer_resume(buffer);
}

/* Takes one position as a node does, or returns 0. */
static int64_t take(struct buffer *buffer, bool *wants_spare)
{
    int64_t position;
    if (buffer_take_one(buffer, &position)) {
        return position;
    }
    buffer_pause(buffer);
    position = buffer_take(buffer, 1).first;
    *wants_spare = buffer_wants_spare(buffer);
    buffer_resume(buffer);
    return position;
}

TEST(the_spare_is_wanted_as_a_tenth_is_spent)
{
    struct buffer buffer;
    buffer_init(&buffer);
    add(&buffer, 1, 1001);
    for (int64_t id = 1; id <= 100; id++) {
        bool wants_spare = false;
        ck_assert_int_eq(take(&buffer, &wants_spare), id);
        ck_assert_int_eq(wants_spare, id == 100);
    }
}

TEST(runs_are_served_whole_and_in_order)
{
    struct buffer buffer;
    buffer_init(&buffer);
    add(&buffer, 5, 8);
    add(&buffer, INT64_MAX - 2, INT64_MAX);
    const int64_t expected[] = {5, 6, 7, INT64_MAX - 2, INT64_MAX - 1, 0, 0};
    bool wants_spare = false;
    for (size_t i = 0; i < LENGTH(expected); i++) {
        ck_assert_int_eq(take(&buffer, &wants_spare), expected[i]);
    }
    ck_assert_int_eq(buffer.issued, 5);
}

TEST(a_batch_that_does_not_fit_spends_nothing)
{
    struct buffer buffer;
    buffer_init(&buffer);
    add(&buffer, 1, 1001);
    leaf_range run;
    ck_assert(!buffer_take_run(&buffer, 5000, &run));
    ck_assert(buffer_take_run(&buffer, 50, &run));
    ck_assert(run.first == 1 && run.end == 51);
}

TEST(dropping_keeps_what_lies_above)
{
    struct buffer buffer;
    buffer_init(&buffer);
    add(&buffer, 1, 101);
    add(&buffer, 201, 301);
    bool wants_spare = false;
    buffer_drop_below(&buffer, 250);
    ck_assert_int_eq(take(&buffer, &wants_spare), 250);
    buffer_clear(&buffer);
    ck_assert_int_eq(take(&buffer, &wants_spare), 0);
}

static bool is_owned(lane_set lanes, int64_t position)
{
    return lanes >> position / 1000000 % 10 & 1;
}

TEST(a_run_yields_just_what_its_lanes_own)
{
    struct buffer buffer;
    buffer_init(&buffer);
    buffer_pause(&buffer);
    buffer_add(&buffer, (leaf_range){1000000, 2000000}, 1);
    ck_assert_int_eq(buffer.held, 0);
    buffer_add(&buffer, (leaf_range){2999998, 10000002}, 1 | 1 << 2);
    buffer_add(&buffer, (leaf_range){10999999, 11000001}, ALL_LANES);
    buffer_add(&buffer, (leaf_range){11000001, 20000000}, 1 << 1 | 1 << 9);
    ck_assert_int_eq(buffer_current_left(&buffer), 4);
    ck_assert_int_eq(buffer_left(&buffer), 4 + 2 + 1999999);
    buffer_resume(&buffer);
    const int64_t expected[] = {2999998, 2999999, 10000000, 10000001, 10999999, 11000000, 11000001};
    bool wants_spare = false;
    for (size_t i = 0; i < LENGTH(expected); i++) {
        ck_assert_int_eq(take(&buffer, &wants_spare), expected[i]);
    }
    ck_assert_int_eq(buffer_issued(&buffer), LENGTH(expected));
}

TEST(a_batch_drops_the_scraps_that_would_make_it_four_pieces)
{
    struct buffer buffer;
    buffer_init(&buffer);
    buffer_pause(&buffer);
    buffer_add(&buffer, (leaf_range){999999, 10000002}, 1);
    buffer_add(&buffer, (leaf_range){10999997, 20000010}, 1);
    leaf_range runs[BUFFER_RUNS] = {{0}};
    ck_assert(!buffer_take_batch(&buffer, 16, runs));
    ck_assert_int_eq(buffer_left(&buffer), 16);
    ck_assert(buffer_take_batch(&buffer, 14, runs));
    const leaf_range expected[] = {
        {10000000, 10000002}, {10999997, 11000000}, {20000000, 20000009}};
    for (size_t i = 0; i < LENGTH(expected); i++) {
        ck_assert_int_eq(runs[i].first, expected[i].first);
        ck_assert_int_eq(runs[i].end, expected[i].end);
    }
    ck_assert_int_eq(buffer_left(&buffer), 1);
}

TEST(batches_are_whole_rising_and_within_the_lanes)
{
    for (int round = 0; round < 300; round++) {
        const lane_set lanes = (lane_set)(1 + test_random(ALL_LANES));
        struct buffer buffer;
        buffer_init(&buffer);
        int64_t reserved = 1 + (int64_t)test_random(30000000), last = 0, issued = 0;
        for (int batch = 0; batch < 50; batch++) {
            const int64_t count = 1 + (int64_t)test_random(test_random(2) ? LEAF_COUNT_MAX : 1000);
            leaf_range runs[BUFFER_RUNS] = {{0}};
            if (!buffer_take_run(&buffer, count, runs)) {
                buffer_pause(&buffer);
                if (!buffer_take_batch(&buffer, count, runs)) {
                    const int64_t end =
                        lanes_advance(lanes, reserved, count + (int64_t)test_random(3000000));
                    buffer_add(&buffer, (leaf_range){reserved, end}, lanes);
                    reserved = end;
                    ck_assert(buffer_take_batch(&buffer, count, runs));
                }
                buffer_resume(&buffer);
            }
            issued += count;
            int64_t got = 0;
            for (const leaf_range *run = runs; got < count; last = run++->end) {
                ck_assert(run->first >= last && run->end <= reserved);
                ck_assert(is_owned(lanes, run->first) && is_owned(lanes, run->end - 1));
                got += run->end - run->first;
            }
            ck_assert_int_eq(got, count);
            ck_assert_int_eq(buffer_issued(&buffer), issued);
        }
    }
}

enum {
    TAKERS = 4,
    POSITIONS = 1000000,
    /* Of each hundred positions, the first sixty are this buffer's and the rest another node's. */
    RUN = 60,
    STRIDE = 100,
};

struct race {
    struct buffer buffer;
    pthread_mutex_t lock;
    int64_t unreserved;
    _Atomic uint8_t *times_taken;
    _Atomic int64_t disorders;
    _Atomic bool over;
};

static void note_taken(struct race *race, leaf_range run)
{
    for (int64_t position = run.first; position < run.end; position++) {
        race->times_taken[position]++;
    }
}

static leaf_range take_or_refill(struct race *race, int64_t count)
{
    leaf_range run;
    if (buffer_take_run(&race->buffer, count, &run)) {
        return run;
    }
    pthread_mutex_lock(&race->lock);
    buffer_pause(&race->buffer);
    if (buffer_wants_spare(&race->buffer) && race->unreserved < POSITIONS) {
        buffer_add(&race->buffer, (leaf_range){race->unreserved, race->unreserved + RUN},
                   ALL_LANES);
        race->unreserved += STRIDE;
    }
    run = buffer_take(&race->buffer, count);
    buffer_resume(&race->buffer);
    pthread_mutex_unlock(&race->lock);
    return run;
}

static void *take_all(void *argument)
{
    struct race *race = argument;
    for (int64_t last = 0;;) {
        leaf_range run = take_or_refill(race, last % 3 + 1);
        if (run.first == run.end) {
            return NULL;
        }
        race->disorders += run.first < last;
        last = run.end;
        note_taken(race, run);
    }
}

TEST(racing_takers_get_each_reserved_position_at_most_once)
{
    struct race race = {.lock = PTHREAD_MUTEX_INITIALIZER,
                        .unreserved = STRIDE,
                        .times_taken = test_alloc(POSITIONS)};
    buffer_init(&race.buffer);
    pthread_t takers[TAKERS];
    for (int i = 0; i < TAKERS; i++) {
        ck_assert_int_eq(pthread_create(&takers[i], NULL, take_all, &race), 0);
    }
    for (int i = 0; i < TAKERS; i++) {
        pthread_join(takers[i], NULL);
    }
    int64_t taken = 0, wrong = 0;
    for (int64_t position = 0; position < POSITIONS; position++) {
        taken += race.times_taken[position];
        wrong += race.times_taken[position] > (position % STRIDE < RUN ? 1 : 0);
    }
    ck_assert_int_eq(wrong, 0);
    ck_assert_int_eq(race.disorders, 0);
    ck_assert_int_gt(taken, POSITIONS / 2);
}

static void *take_from_window(void *argument)
{
    struct race *race = argument;
    for (int64_t tries = 0; !race->over; tries++) {
        leaf_range run;
        if (buffer_take_run(&race->buffer, tries % 2 + 1, &run)) {
            note_taken(race, run);
        }
    }
    return NULL;
}

/* A taker may have read the window's end before the reset, and take its position after. */
TEST(a_taker_who_races_with_a_reset_gets_no_position_of_another)
{
    struct race race = {.times_taken = test_alloc(POSITIONS)};
    buffer_init(&race.buffer);
    pthread_t taker;
    ck_assert_int_eq(pthread_create(&taker, NULL, take_from_window, &race), 0);
    for (int64_t first = POSITIONS - STRIDE; first > 0; first -= 4) {
        buffer_pause(&race.buffer);
        leaf_range rest = buffer_take(&race.buffer, 2);
        buffer_add(&race.buffer, (leaf_range){first, first + 2}, ALL_LANES);
        buffer_resume(&race.buffer);
        note_taken(&race, rest);
    }
    race.over = true;
    pthread_join(taker, NULL);
    int64_t wrong = 0;
    for (int64_t position = 0; position < POSITIONS; position++) {
        wrong += race.times_taken[position] > (position % 4 < 2 ? 1 : 0);
    }
    ck_assert_int_eq(wrong, 0);
}

TEST(demand_is_what_came_in_the_last_stretch)
{
    const int64_t stretch = 600;
    struct demand demand = demand_start(0);
    ck_assert_int_eq(demand_measure(&demand, 1000, 100, stretch), 1000);
    ck_assert_int_eq(demand_measure(&demand, 6000, 600, stretch), 6000);
    ck_assert_int_eq(demand_measure(&demand, 18000, 1800, stretch), 6000);
    /* A long quiet spell shrinks it, and a burst after that shows at once. */
    ck_assert_int_lt(demand_measure(&demand, 18010, 1000000, stretch), 20);
    ck_assert_int_eq(demand_measure(&demand, 68010, 1000001, stretch), 50000);
}
