#include "ids/permutation.h"
#include "tests/support/test.h"

static void key_for(const char *tag, int digits, uint8_t key[PERMUTATION_KEY_BYTES])
{
    uint8_t secret[SECRET_BYTES];
    for (size_t i = 0; i < sizeof secret; i++) {
        secret[i] = (uint8_t)i;
    }
    permutation_key(secret, tag, digits, key);
}

/* Worked out by a separate program from the description in docs/formats.md. If one of these
 * changes, stores in use would repeat IDs. */
static const struct {
    const char *tag;
    int digits;
    int64_t position, id;
} vectors[] = {
    {"order", 8, 1, 94786605},
    {"order", 8, 2, 97180329},
    {"order", 8, 90000000, 75815507},
    {"order", 9, 12345, 620433119},
    {"order", 10, 12345, 3585196020},
    {"order", 11, 12345, 20069507488},
    {"order", 12, 12345, 788974065696},
    {"order", 13, 12345, 6444104133918},
    {"order", 14, 12345, 18664477675004},
    {"order", 15, 12345, 728932889746518},
    {"order", 16, 12345, 2279934766510751},
    {"order", 17, 12345, 83230934335226724},
    {"order", 18, 12345, 614417132786890161},
    {"order", 18, 900000000000000000, 935757312970522196},
    {"订单", 15, 1, 574122161408864},
    {"Order", 15, 1, 258646471092667},
};

TEST_EACH(the_mapping_never_changes, LENGTH(vectors))
{
    uint8_t key[PERMUTATION_KEY_BYTES];
    key_for(vectors[_i].tag, vectors[_i].digits, key);
    int64_t id;
    permutation_apply(key, vectors[_i].digits, vectors[_i].position, 1, &id);
    ck_assert_int_eq(id, vectors[_i].id);
    ck_assert_int_eq(permutation_invert(key, vectors[_i].digits, id), vectors[_i].position);
}

TEST(every_width_keeps_its_digits_and_can_be_undone)
{
    for (int digits = 8; digits <= 18; digits++) {
        uint8_t key[PERMUTATION_KEY_BYTES];
        key_for("order", digits, key);
        const int64_t smallest = permutation_smallest_id(digits);
        int64_t ids[100];
        /* The last of these crosses from one high half into the next. */
        const int64_t firsts[] = {1, 9 * smallest - 99,
                                  1 + (int64_t)test_random(8 * (uint64_t)smallest), smallest - 50};
        for (size_t f = 0; f < LENGTH(firsts); f++) {
            permutation_apply(key, digits, firsts[f], LENGTH(ids), ids);
            for (size_t i = 0; i < LENGTH(ids); i++) {
                ck_assert(ids[i] >= smallest && ids[i] < 10 * smallest);
                ck_assert_int_eq(permutation_invert(key, digits, ids[i]), firsts[f] + (int64_t)i);
            }
        }
    }
}

TEST(neighbouring_positions_show_no_order)
{
    uint8_t key[PERMUTATION_KEY_BYTES];
    key_for("order", 15, key);
    int64_t *ids = test_alloc(90000 * sizeof *ids);
    permutation_apply(key, 15, 1, 90000, ids);
    int rises = 0, leading[10] = {0}, trailing[10] = {0};
    for (int i = 0; i < 90000; i++) {
        rises += i > 0 && ids[i] > ids[i - 1];
        leading[ids[i] / permutation_smallest_id(15)]++;
        trailing[ids[i] % 10]++;
    }
    ck_assert_int_lt(abs(rises - 45000), 500);
    for (int digit = 1; digit < 10; digit++) {
        ck_assert_int_lt(abs(leading[digit] - 10000), 500);
        ck_assert_int_lt(abs(trailing[digit] - 9000), 500);
    }
}

/* More keys than a thread remembers, and positions that mostly follow on, but also skip, go back
 * and reach the width's end. */
TEST(ids_worked_out_ahead_are_those_of_their_own_key_and_position)
{
    enum {
        KEYS = 6,
        POSITIONS = 3000
    };
    static int64_t expected[KEYS][POSITIONS];
    uint8_t keys[KEYS][PERMUTATION_KEY_BYTES];
    int64_t firsts[KEYS], at[KEYS] = {0};
    for (int k = 0; k < KEYS; k++) {
        key_for(k % 2 ? "order" : "user", 8, keys[k]);
        firsts[k] = k < 4 ? 1 : 9 * permutation_smallest_id(8 + k / 2) - POSITIONS + 1;
        permutation_apply(keys[k], 8 + k / 2, firsts[k], POSITIONS, expected[k]);
    }
    for (int i = 0, k = 0; i < 100000; i++) {
        k = test_random(50) == 0 ? (int)test_random(KEYS) : k;
        const int64_t move = test_random(40) == 0 ? (int64_t)test_random(200) - 70 : 1;
        at[k] = (at[k] + move + POSITIONS) % POSITIONS;
        int64_t id;
        permutation_apply(keys[k], 8 + k / 2, firsts[k] + at[k], 1, &id);
        if (id != expected[k][at[k]]) {
            ck_abort_msg("key %d differs at %d", k, (int)at[k]);
        }
    }
}
