#include "system/random.h"

#include "system/fork_guard.h"

#include <nettle/aes.h>
#include <sodium.h>
#include <string.h>

/* A system call for each UUID would cost more than all the rest of it, so each thread stretches a
 * seed from the kernel into a pool, with AES in counter mode. */
struct pool {
    unsigned char bytes[16384];
    size_t left;
    unsigned forks;
};

static _Thread_local struct pool thread_pool;

static void refill(struct pool *pool)
{
    fork_guard_install();
    struct {
        uint8_t key[AES128_KEY_SIZE];
        uint64_t counter[2];
    } seed;
    randombytes_buf(&seed, sizeof seed);
    struct aes128_ctx cipher;
    aes128_set_encrypt_key(&cipher, seed.key);
    for (size_t at = 0; at < sizeof pool->bytes; at += AES_BLOCK_SIZE, seed.counter[0]++) {
        memcpy(pool->bytes + at, &seed.counter[0], sizeof(uint64_t));
        memcpy(pool->bytes + at + sizeof(uint64_t), &seed.counter[1], sizeof(uint64_t));
    }
    aes128_encrypt(&cipher, sizeof pool->bytes, pool->bytes, pool->bytes);
    pool->left = sizeof pool->bytes;
    pool->forks = fork_count;
}

void random_fill(void *bytes, size_t size)
{
    struct pool *pool = &thread_pool;
    for (unsigned char *to = bytes; size > 0;) {
        if (pool->left == 0 || pool->forks != fork_count) {
            refill(pool);
        }
        size_t part = size < pool->left ? size : pool->left;
        pool->left -= part;
        memcpy(to, pool->bytes + pool->left, part);
        to += part;
        size -= part;
    }
}

uint64_t random_number(void)
{
    uint64_t number = 0;
    random_fill(&number, sizeof number);
    return number;
}
