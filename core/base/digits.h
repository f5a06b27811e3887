/* Numbers that are not negative, as digits. It is inline because batches write millions. */
#ifndef LEAF_DIGITS_H
#define LEAF_DIGITS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    DECIMAL_WIDTH_MAX = 19,
    BASE32_WIDTH_MAX = 13,
    BASE32_BITS = 5,
};

/* The first number that is wider than `width` digits, or else INT64_MAX. */
static inline int64_t decimal_width_end(size_t width)
{
    static const int64_t ends[DECIMAL_WIDTH_MAX] = {
        1,
        10,
        100,
        1000,
        10000,
        100000,
        1000000,
        10000000,
        100000000,
        1000000000,
        10000000000,
        100000000000,
        1000000000000,
        10000000000000,
        100000000000000,
        1000000000000000,
        10000000000000000,
        100000000000000000,
        1000000000000000000,
    };
    return width < DECIMAL_WIDTH_MAX ? ends[width] : INT64_MAX;
}

static inline int64_t base32_width_end(size_t width)
{
    return width < BASE32_WIDTH_MAX ? INT64_C(1) << BASE32_BITS * width : INT64_MAX;
}

/* These two give the number's width, or `least` if that is more. */
static inline size_t decimal_width(int64_t number, size_t least)
{
    while (least < DECIMAL_WIDTH_MAX && number >= decimal_width_end(least)) {
        least++;
    }
    return least;
}

static inline size_t base32_width(int64_t number, size_t least)
{
    while (least < BASE32_WIDTH_MAX && number >= base32_width_end(least)) {
        least++;
    }
    return least;
}

static inline void put_pair(char *at, unsigned pair)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    memcpy(at, pairs + 2 * (size_t)pair, 2);
}

/* These two write a number that fits in `width`, with zeros in front, and return the end. */
static inline char *put_decimal(char *at, int64_t number, size_t width)
{
    uint64_t rest = (uint64_t)number;
    size_t left = width;
    /* Each division waits for the one before, so fewer of them pay. */
    for (; left >= 4; left -= 4, rest /= 10000) {
        unsigned four = (unsigned)(rest % 10000);
        put_pair(at + left - 4, four / 100);
        put_pair(at + left - 2, four % 100);
    }
    if (left >= 2) {
        put_pair(at + left - 2, (unsigned)(rest % 100));
        left -= 2;
        rest /= 100;
    }
    if (left == 1) {
        at[0] = (char)('0' + rest);
    }
    return at + width;
}

static inline char *put_base32(char *at, int64_t number, size_t width)
{
    static const char crockford[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
    for (size_t left = width; left > 0; number >>= BASE32_BITS) {
        at[--left] = crockford[number & 31];
    }
    return at + width;
}

#endif
