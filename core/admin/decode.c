/* Taking an opaque ID back to its position. */
#include "admin/store.h"
#include "base/digits.h"
#include "base/error.h"
#include "ids/permutation.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

static leaf_status read_secret(struct connection *connection, uint8_t secret[SECRET_BYTES],
                               leaf_error *error)
{
    struct meta meta;
    TRY(ledger_read_meta(connection, &meta, error));
    size_t length;
    if (sodium_hex2bin(secret, SECRET_BYTES, meta.secret, strlen(meta.secret), NULL, &length,
                       NULL) != 0 ||
        length != SECRET_BYTES) {
        return fail(error, LEAF_MISCONFIGURED,
                    "this store has no opaque key, so the ID cannot have come from it");
    }
    return LEAF_OK;
}

leaf_status leaf_store_decode_opaque(leaf_store *store, const char *tag, int64_t id,
                                     leaf_opaque *parts, leaf_error *error)
{
    TRY(leaf_tag_check(tag, strlen(tag), error));
    const int digits = (int)decimal_width(id, 1);
    if (digits < LEAF_DIGITS_MIN || digits > LEAF_DIGITS_MAX) {
        return fail(error, LEAF_BAD_REQUEST,
                    "%" PRId64 " is not an opaque ID, which has %d to %d digits", id,
                    LEAF_DIGITS_MIN, LEAF_DIGITS_MAX);
    }
    struct tag_marks counters = {.name = tag};
    TRY(tag_marks_read(&store->connection, &counters, error));
    if (!counters.exists) {
        return store_refuse_unknown_tag(tag, error);
    }
    uint8_t secret[SECRET_BYTES], key[PERMUTATION_KEY_BYTES];
    TRY(read_secret(&store->connection, secret, error));
    permutation_key(secret, tag, digits, key);
    int64_t position = permutation_invert(key, digits, id);
    *parts = (leaf_opaque){digits, position, position < counters.marks[digits].high_water};
    return LEAF_OK;
}
