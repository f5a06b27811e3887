/* A Feistel network on a position's high and low decimal digits. Each round adds to one half,
 * modulo its size, a keyed hash of the other; subtracting undoes it, so no two positions meet. */
#include "ids/permutation.h"

#include "base/number.h"

#include <endian.h>
#include <nettle/aes.h>
#include <sodium.h>
#include <stdbool.h>
#include <string.h>

enum {
    ROUNDS = 10,
    /* The rounds of one ID depend on each other, so the processor is given several IDs at once. */
    GROUP = 64,
};

enum half {
    LOW,
    HIGH
};

struct halves {
    uint32_t size[2];
};

static struct halves halves_of(int digits)
{
    int low_digits = digits / 2;
    return (struct halves){{[LOW] = (uint32_t)power_of_ten(low_digits),
                            [HIGH] = (uint32_t)(9 * power_of_ten(digits - low_digits - 1))}};
}

/* Expanding a key takes as long as six rounds, so each thread keeps the last that it has used. */
static const struct aes128_ctx *cipher_of(const uint8_t key[PERMUTATION_KEY_BYTES])
{
    static _Thread_local struct {
        bool is_set;
        uint8_t key[PERMUTATION_KEY_BYTES];
        struct aes128_ctx cipher;
    } last;
    if (!last.is_set || memcmp(last.key, key, sizeof last.key) != 0) {
        aes128_set_encrypt_key(&last.cipher, key);
        memcpy(last.key, key, sizeof last.key);
        last.is_set = true;
    }
    return &last.cipher;
}

/* Each half encrypted with the round's number, and scaled to below `size`. */
static void hash_halves(const struct aes128_ctx *cipher, int round, uint32_t size,
                        const uint32_t *halves, size_t count, uint32_t *values)
{
    /* A vector is stored whole. Were it stored in parts, the cipher would stall on loading it. */
    typedef uint64_t aes_block __attribute__((vector_size(AES_BLOCK_SIZE)));
    aes_block blocks[GROUP];
    for (size_t i = 0; i < count; i++) {
        blocks[i] = (aes_block){htole64(halves[i] | (uint64_t)round << 32), 0};
    }
    aes128_encrypt(cipher, count * sizeof *blocks, (uint8_t *)blocks, (const uint8_t *)blocks);
    for (size_t i = 0; i < count; i++) {
        values[i] = (uint32_t)((unsigned __int128)le64toh(blocks[i][0]) * size >> 64);
    }
}

static uint32_t add_modulo(uint32_t a, uint32_t b, uint32_t size)
{
    return a + b >= size ? a + b - size : a + b;
}

void permutation_key(const uint8_t secret[SECRET_BYTES], const char *tag, int digits,
                     uint8_t key[PERMUTATION_KEY_BYTES])
{
    uint8_t width = (uint8_t)digits;
    crypto_generichash_blake2b_state state;
    crypto_generichash_blake2b_init(&state, secret, SECRET_BYTES, PERMUTATION_KEY_BYTES);
    crypto_generichash_blake2b_update(&state, &width, 1);
    crypto_generichash_blake2b_update(&state, (const uint8_t *)tag, strlen(tag));
    crypto_generichash_blake2b_final(&state, key, PERMUTATION_KEY_BYTES);
}

int64_t permutation_smallest_id(int digits)
{
    return power_of_ten(digits - 1);
}

void permutation_apply(const uint8_t key[PERMUTATION_KEY_BYTES], int digits, int64_t first,
                       size_t count, int64_t *ids)
{
    const struct aes128_ctx *cipher = cipher_of(key);
    const struct halves halves = halves_of(digits);
    const int64_t smallest = permutation_smallest_id(digits), base = halves.size[LOW];
    for (size_t done = 0, group; done < count; done += group) {
        /* A group shares its high half, so its first round needs one hash. */
        const int64_t index = first - 1 + (int64_t)done, low = index % base;
        group = (size_t)smaller(smaller((int64_t)(count - done), GROUP), base - low);
        uint32_t part[2][GROUP], values[GROUP];
        const uint32_t high = (uint32_t)(index / base);
        hash_halves(cipher, 0, halves.size[LOW], &high, 1, values);
        for (size_t i = 0; i < group; i++) {
            part[LOW][i] = add_modulo((uint32_t)low + (uint32_t)i, values[0], halves.size[LOW]);
            part[HIGH][i] = high;
        }
        for (int round = 1; round < ROUNDS; round++) {
            uint32_t *changed = part[round % 2], size = halves.size[round % 2];
            hash_halves(cipher, round, size, part[1 - round % 2], group, values);
            for (size_t i = 0; i < group; i++) {
                changed[i] = add_modulo(changed[i], values[i], size);
            }
        }
        for (size_t i = 0; i < group; i++) {
            ids[done + i] = smallest + part[HIGH][i] * base + part[LOW][i];
        }
    }
}

int64_t permutation_invert(const uint8_t key[PERMUTATION_KEY_BYTES], int digits, int64_t id)
{
    const struct aes128_ctx *cipher = cipher_of(key);
    const struct halves halves = halves_of(digits);
    const int64_t index = id - permutation_smallest_id(digits), base = halves.size[LOW];
    uint32_t part[2] = {[LOW] = (uint32_t)(index % base), [HIGH] = (uint32_t)(index / base)};
    for (int round = ROUNDS - 1; round >= 0; round--) {
        uint32_t size = halves.size[round % 2];
        uint32_t value;
        hash_halves(cipher, round, size, &part[1 - round % 2], 1, &value);
        part[round % 2] = add_modulo(part[round % 2], size - value, size);
    }
    return part[HIGH] * base + part[LOW] + 1;
}
