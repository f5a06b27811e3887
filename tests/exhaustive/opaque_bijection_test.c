#include "ids/permutation.h"
#include "tests/support/test.h"

enum {
    SMALLEST = 10000000,
    COUNT = 9 * SMALLEST,
    CHUNK = 10000,
};

TEST(all_ninety_million_positions_give_different_ids_of_eight_digits)
{
    uint8_t key[PERMUTATION_KEY_BYTES];
    for (size_t i = 0; i < sizeof key; i++) {
        key[i] = (uint8_t)test_random(256);
    }
    uint8_t *seen = test_alloc(COUNT / 8);
    int64_t *ids = test_alloc(CHUNK * sizeof *ids), different = 0;
    for (int64_t first = 1; first <= COUNT; first += CHUNK) {
        permutation_apply(key, 8, first, CHUNK, ids);
        for (size_t i = 0; i < CHUNK; i++) {
            int64_t index = ids[i] - SMALLEST;
            if (index >= 0 && index < COUNT) {
                different += (seen[index / 8] >> index % 8 & 1) == 0;
                seen[index / 8] |= (uint8_t)(1 << index % 8);
            }
        }
    }
    ck_assert_int_eq(different, COUNT);
}
