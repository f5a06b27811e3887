/* UUIDs to RFC 9562. Version 7 keeps its order with a counter after the milliseconds (section 6.2,
 * method 1), and has 56 random bits after that. */
#include "node/uuid.h"

#include "system/random.h"

#include <endian.h>
#include <string.h>

enum {
    COUNTER_BITS = 18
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

size_t leaf_ids_read_uuids(leaf_ids *ids, leaf_uuid *uuids, size_t most)
{
    size_t count = most < (size_t)ids->count ? most : (size_t)ids->count;
    random_fill(uuids, count * sizeof *uuids);
    const bool ordered = ids->mode == LEAF_UUID7;
    const uint64_t first = (uint64_t)ids->runs[0].first;
    for (size_t i = 0; i < count; i++) {
        uint8_t *bytes = uuids[i].bytes;
        if (ordered) {
            uint64_t position = first + i;
            uint64_t head =
                htobe64(position >> COUNTER_BITS << 16 | 0x7000 | (position >> 6 & 0xfff));
            memcpy(bytes, &head, sizeof head);
            bytes[8] = (uint8_t)position;
        } else {
            bytes[6] = 0x40 | (bytes[6] & 0x0f);
        }
        bytes[8] = 0x80 | (bytes[8] & 0x3f);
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
