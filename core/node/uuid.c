/* UUIDs to RFC 9562. Version 7 keeps its order with a counter after the milliseconds (section 6.2,
 * method 1), and has 56 random bits after that. */
#include "node/uuid.h"

#include "system/random.h"

#include <endian.h>
#include <string.h>
#include <sys/param.h>

enum {
    COUNTER_BITS = 18,
    NOISE_AT_ONCE = 128,
};

leaf_range uuid_take_ordered(_Atomic int64_t *next, int64_t now_ms, int64_t count)
{
    /* A millisecond's counter starts anywhere in its lower half. One that runs out carries over. */
    int64_t now = now_ms << COUNTER_BITS, seen = atomic_load(next), first;
    do {
        first = seen > now ? seen : now | (int64_t)(random_number() >> (64 - COUNTER_BITS + 1));
    } while (!atomic_compare_exchange_weak(next, &seen, first + count));
    return (leaf_range){first, first + count};
}

static void write_ordered(uint64_t position, leaf_uuid *uuids, size_t count)
{
    uint64_t noise[NOISE_AT_ONCE];
    for (size_t done = 0, part; done < count; done += part) {
        part = MIN(count - done, NOISE_AT_ONCE);
        random_fill(noise, part * sizeof *noise);
        for (size_t i = 0; i < part; i++, position++) {
            const uint64_t head =
                htobe64(position >> COUNTER_BITS << 16 | 0x7000 | (position >> 6 & 0xfff));
            const uint64_t tail = htobe64((0x80 | (position & 0x3f)) << 56 | noise[i] >> 8);
            memcpy(uuids[done + i].bytes, &head, sizeof head);
            memcpy(uuids[done + i].bytes + sizeof head, &tail, sizeof tail);
        }
    }
}

static void write_random(leaf_uuid *uuids, size_t count)
{
    random_fill(uuids, count * sizeof *uuids);
    for (leaf_uuid *uuid = uuids; uuid < uuids + count; uuid++) {
        uuid->bytes[6] = 0x40 | (uuid->bytes[6] & 0x0f);
        uuid->bytes[8] = 0x80 | (uuid->bytes[8] & 0x3f);
    }
}

size_t leaf_ids_read_uuids(leaf_ids *ids, leaf_uuid *uuids, size_t most)
{
    const size_t count = MIN(most, (size_t)ids->count);
    if (ids->mode == LEAF_UUID7) {
        write_ordered((uint64_t)ids->runs[0].first, uuids, count);
    } else {
        write_random(uuids, count);
    }
    ids->runs[0].first += (int64_t)count;
    ids->count -= (int64_t)count;
    return count;
}

static char hex_digit(uint8_t value)
{
    return (char)(value + '0' + (-((int8_t)value > 9) & ('a' - '0' - 10)));
}

size_t leaf_uuid_text(const leaf_uuid *uuid, bool dashes, char *text)
{
    /* Compilers make a few vector instructions of this loop. */
    char hex[32];
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        hex[2 * i] = hex_digit(uuid->bytes[i] >> 4);
        hex[2 * i + 1] = hex_digit(uuid->bytes[i] & 0x0f);
    }
    if (!dashes) {
        memcpy(text, hex, sizeof hex);
        return sizeof hex;
    }
    memcpy(text, hex, 8);
    memcpy(text + 9, hex + 8, 4);
    memcpy(text + 14, hex + 12, 4);
    memcpy(text + 19, hex + 16, 4);
    memcpy(text + 24, hex + 20, 12);
    text[8] = text[13] = text[18] = text[23] = '-';
    return 36;
}
