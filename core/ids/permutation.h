/* The keyed one-to-one mapping from a counter's positions to opaque IDs.
 *
 * It is a stored format: any change to it would repeat IDs. */
#ifndef LEAF_PERMUTATION_H
#define LEAF_PERMUTATION_H

#include <stddef.h>
#include <stdint.h>

enum {
    SECRET_BYTES = 32,
    PERMUTATION_KEY_BYTES = 16,
};

/* Each tag and width has its own key, made from the store's secret. */
void permutation_key(const uint8_t secret[SECRET_BYTES], const char *tag, int digits,
                     uint8_t key[PERMUTATION_KEY_BYTES]);

/* The smallest ID of a width. Its positions run from 1 to nine times this. */
int64_t permutation_smallest_id(int digits);

/* Writes the IDs of `count` positions from `first` on. */
void permutation_apply(const uint8_t key[PERMUTATION_KEY_BYTES], int digits, int64_t first,
                       size_t count, int64_t *ids);

/* The position of an ID that has exactly `digits` digits. */
int64_t permutation_invert(const uint8_t key[PERMUTATION_KEY_BYTES], int digits, int64_t id);

#endif
