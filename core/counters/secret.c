#include "counters/secret.h"

#include "base/error.h"

#include <assert.h>
#include <sodium.h>
#include <string.h>

struct secret {
    struct runtime *runtime;
    const struct home *home;
    struct known {
        char text[META_SIZE]; /* empty until one is known */
        bool unsaved;         /* the data folder could not take it */
        bool compared;        /* with one in the store */
        bool disputed;
    } known;
};

struct secret *secret_new(struct runtime *runtime, const struct home *home)
{
    struct secret *secret = allocated(calloc(1, sizeof *secret));
    secret->runtime = runtime;
    secret->home = home;
    return secret;
}

static bool is_well_formed(const char *text)
{
    size_t digits = strspn(text, "0123456789abcdef");
    return digits == 2 * SECRET_BYTES && text[digits] == '\0';
}

static struct known known_now(struct secret *secret)
{
    runtime_lock(secret->runtime);
    const struct known known = secret->known;
    runtime_unlock(secret->runtime);
    return known;
}

leaf_status secret_recall(struct secret *secret, leaf_error *error)
{
    char text[META_SIZE] = "";
    TRY(memory_recall_secret(secret->home, text, error));
    runtime_lock(secret->runtime);
    memcpy(secret->known.text, text, META_SIZE);
    runtime_unlock(secret->runtime);
    return LEAF_OK;
}

/* Takes the folder's secret, which another process may have saved, or else the one offered. */
static struct known adopt(struct secret *secret, const char *offered)
{
    char text[META_SIZE];
    memcpy(text, offered, META_SIZE);
    leaf_error error;
    const bool failed =
        (offered[0] != '\0' && memory_save_secret(secret->home, offered, &error) != LEAF_OK) ||
        memory_recall_secret(secret->home, text, &error) != LEAF_OK;

    runtime_lock(secret->runtime);
    struct known *known = &secret->known;
    if (failed && !known->unsaved) {
        runtime_log(secret->runtime, LEAF_LOG_WARN,
                    "cannot remember the opaque key, and will keep trying: %s", error.message);
    }
    known->unsaved = failed || (known->unsaved && offered[0] == '\0');
    if (known->text[0] == '\0') {
        memcpy(known->text, text, META_SIZE);
    }
    const struct known now = *known;
    runtime_unlock(secret->runtime);
    return now;
}

static void compare(struct secret *secret, const char *stored)
{
    runtime_lock(secret->runtime);
    const bool disputed = strcmp(secret->known.text, stored) != 0;
    if (disputed && !secret->known.disputed) {
        runtime_log(secret->runtime, LEAF_LOG_ERROR,
                    "the opaque key in leaf_meta is not the one remembered in %s/memory.db, so no "
                    "opaque IDs are served; put the original back in leaf_meta",
                    secret->runtime->config.data_dir);
    }
    secret->known.compared = true;
    secret->known.disputed = disputed;
    runtime_unlock(secret->runtime);
}

leaf_status secret_check(struct secret *secret, struct connection *connection, struct meta *meta,
                         leaf_error *error)
{
    struct known known = known_now(secret);
    if (known.text[0] == '\0' && is_well_formed(meta->secret)) {
        known = adopt(secret, meta->secret);
    } else if (known.text[0] != '\0' && known.unsaved) {
        adopt(secret, known.text);
    }
    if (known.text[0] != '\0' && meta->secret[0] == '\0') {
        /* Another thread may have made the secret since `meta` was read. */
        TRY(ledger_read_meta(connection, meta, error));
    }
    if (known.text[0] != '\0' && meta->secret[0] == '\0') {
        TRY(ledger_offer_meta(connection, META_SECRET, known.text, meta, error));
        runtime_log(secret->runtime, LEAF_LOG_ERROR,
                    "the store has lost the opaque key; repaired from memory");
    }
    if (meta->secret[0] != '\0') {
        compare(secret, meta->secret);
    }
    return LEAF_OK;
}

leaf_status secret_agree(struct secret *secret, struct connection *connection, leaf_error *error)
{
    if (known_now(secret).compared) {
        return LEAF_OK;
    }
    struct meta meta;
    TRY(ledger_read_meta(connection, &meta, error));
    if (meta.secret[0] == '\0' && adopt(secret, meta.secret).text[0] == '\0') {
        char text[META_SIZE];
        meta_make_random(text, SECRET_BYTES);
        TRY(ledger_offer_meta(connection, META_SECRET, text, &meta, error));
    }
    TRY(secret_check(secret, connection, &meta, error));
    if (meta.secret[0] == '\0') {
        return connection_fail(connection, STORE_BUSY, error, "the store lost the key at once");
    }
    return LEAF_OK;
}

bool secret_is_disputed(const struct secret *secret)
{
    return secret->known.disputed;
}

void secret_key_counter(const struct secret *secret, struct counter *counter)
{
    assert(is_well_formed(secret->known.text));
    if (!counter->has_key) {
        uint8_t bytes[SECRET_BYTES];
        sodium_hex2bin(bytes, sizeof bytes, secret->known.text, 2 * sizeof bytes, NULL, NULL, NULL);
        permutation_key(bytes, counter->tag->name, counter->digits, counter->key);
        counter->has_key = true;
    }
}
