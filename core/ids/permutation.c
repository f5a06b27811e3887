/* A Feistel network on a position's high and low decimal digits. Each round adds to one half,
 * modulo its size, a keyed hash of the other; subtracting undoes it, so no two positions meet. */
#include "ids/permutation.h"

#include "base/number.h"

#include <endian.h>
#include <nettle/aes.h>
#include <sodium.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

enum {
    ROUNDS = 10,
    /* The rounds of one ID depend on each other, so the processor is given many IDs at once. */
    GROUP = 128,
    STEP = 16,
    MEMOS = 4,
    MEMO_IDS = 64,
};

/* A half and the number of the round that hashes it. A vector is stored whole: were it stored in
 * parts, the cipher would stall on loading it. */
typedef uint64_t aes_block __attribute__((vector_size(AES_BLOCK_SIZE)));

/* What a thread has worked out for one key and width. Expanding a key takes as long as six rounds,
 * and an ID alone takes as long as ten in a group. */
struct memo {
    uint8_t key[PERMUTATION_KEY_BYTES];
    int digits; /* 0 until it is used */
    struct aes128_ctx cipher;
    int64_t first, count; /* the positions of `ids` */
    int64_t ids[MEMO_IDS];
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

static bool is_memo_of(const struct memo *memo, const uint8_t *key, int digits)
{
    return memo->digits == digits && memcmp(memo->key, key, sizeof memo->key) == 0;
}

static struct memo *memo_of(const uint8_t key[PERMUTATION_KEY_BYTES], int digits)
{
    static _Thread_local struct {
        struct memo memos[MEMOS];
        unsigned made;
    } thread;
    for (struct memo *memo = thread.memos; memo < thread.memos + MEMOS; memo++) {
        if (is_memo_of(memo, key, digits)) {
            return memo;
        }
    }
    struct memo *memo = &thread.memos[thread.made++ % MEMOS];
    memcpy(memo->key, key, sizeof memo->key);
    memo->digits = digits;
    memo->first = memo->count = 0;
    aes128_set_encrypt_key(&memo->cipher, key);
    return memo;
}

static aes_block block_of(uint32_t half, int round)
{
    return (aes_block){htole64(half | (uint64_t)round << 32), 0};
}

static uint32_t half_in(const aes_block *block)
{
    return (uint32_t)le64toh((*block)[0]);
}

static void hash(const struct memo *memo, const aes_block *blocks, size_t count, aes_block *hashes)
{
    aes128_encrypt(&memo->cipher, count * sizeof *blocks, (uint8_t *)hashes,
                   (const uint8_t *)blocks);
}

static uint32_t scaled_below(const aes_block *hashed, uint32_t size)
{
    return (uint32_t)((unsigned __int128)le64toh((*hashed)[0]) * size >> 64);
}

static uint32_t hash_of_half(const struct memo *memo, uint32_t half, int round, uint32_t size)
{
    aes_block block = block_of(half, round);
    hash(memo, &block, 1, &block);
    return scaled_below(&block, size);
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

/* The hashing keeps a step ahead of the adding, since the processor can do both at once. */
static void run_round(const struct memo *memo, int round, uint32_t size, const aes_block *hashed,
                      aes_block *changed, size_t count)
{
    aes_block hashes[GROUP];
    hash(memo, hashed, MIN(STEP, count), hashes);
    for (size_t from = 0, end; from < count; from = end) {
        end = MIN(from + STEP, count);
        if (end < count) {
            hash(memo, hashed + end, MIN(STEP, count - end), hashes + end);
        }
#pragma GCC unroll 4
        for (size_t i = from; i < end; i++) {
            const uint32_t added = scaled_below(&hashes[i], size);
            changed[i] = block_of(add_modulo(half_in(&changed[i]), added, size), round + 1);
        }
    }
}

static void permute(const struct memo *memo, int64_t first, size_t count, int64_t *ids)
{
    const struct halves halves = halves_of(memo->digits);
    const int64_t smallest = permutation_smallest_id(memo->digits), base = halves.size[LOW];
    for (size_t done = 0, group; done < count; done += group) {
        /* A group shares its high half, so its first round needs one hash. */
        const int64_t index = first - 1 + (int64_t)done, low = index % base;
        group = (size_t)smaller(smaller((int64_t)(count - done), GROUP), base - low);
        const uint32_t high = (uint32_t)(index / base);
        const uint32_t added = hash_of_half(memo, high, 0, halves.size[LOW]);
        aes_block part[2][GROUP];
        for (size_t i = 0; i < group; i++) {
            part[LOW][i] =
                block_of(add_modulo((uint32_t)low + (uint32_t)i, added, halves.size[LOW]), 1);
            part[HIGH][i] = block_of(high, 0);
        }
        for (int round = 1; round < ROUNDS; round++) {
            run_round(memo, round, halves.size[round % 2], part[1 - round % 2], part[round % 2],
                      group);
        }
        for (size_t i = 0; i < group; i++) {
            ids[done + i] = smallest + half_in(&part[HIGH][i]) * base + half_in(&part[LOW][i]);
        }
    }
}

/* Working ahead takes no position from anyone. It doubles while positions follow closely on each
 * other, so a thread that is given few of them wastes little. */
static int64_t permute_one(struct memo *memo, int64_t position)
{
    if (position < memo->first || position >= memo->first + memo->count) {
        const bool follows = position > memo->first && position <= memo->first + 2 * memo->count;
        memo->count = follows ? smaller(2 * memo->count, MEMO_IDS) : 1;
        memo->first = position;
        permute(memo, position, (size_t)memo->count, memo->ids);
    }
    return memo->ids[position - memo->first];
}

void permutation_apply(const uint8_t key[PERMUTATION_KEY_BYTES], int digits, int64_t first,
                       size_t count, int64_t *ids)
{
    struct memo *memo = memo_of(key, digits);
    if (count == 1) {
        *ids = permute_one(memo, first);
    } else {
        permute(memo, first, count, ids);
    }
}

int64_t permutation_invert(const uint8_t key[PERMUTATION_KEY_BYTES], int digits, int64_t id)
{
    const struct memo *memo = memo_of(key, digits);
    const struct halves halves = halves_of(digits);
    const int64_t index = id - permutation_smallest_id(digits), base = halves.size[LOW];
    uint32_t part[2] = {[LOW] = (uint32_t)(index % base), [HIGH] = (uint32_t)(index / base)};
    for (int round = ROUNDS - 1; round >= 0; round--) {
        const uint32_t size = halves.size[round % 2];
        const uint32_t added = hash_of_half(memo, part[1 - round % 2], round, size);
        part[round % 2] = add_modulo(part[round % 2], size - added, size);
    }
    return part[HIGH] * base + part[LOW] + 1;
}
