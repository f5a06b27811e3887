#include "catalog.h"

#include "base/error.h"

#include <string.h>
#include <uv.h>

#define MILLISECOND_NS UINT64_C(1000000)

enum {
    ROWS_MAX = 250000,
    PATIENCE_MS = 300,
    /* A longer list costs the node and the store more, so it is kept for longer. */
    KEEP_MS = 2000,
    ROWS_PER_EXTRA_MS = 2,
};

struct catalog {
    const struct server *server;
    uv_mutex_t lock;
    uv_cond_t arrived;
    uv_thread_t thread;
    enum {
        THREAD_NONE,
        THREAD_LISTING,
        THREAD_DONE,
    } thread_state;
    uint64_t patience_ends_ns, tried_at_ns;
    struct listing listing;
};

static void free_listing(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++) {
        free(listing->rows[i].tag);
        free(listing->rows[i].description);
        free(listing->rows[i].listed_rule);
    }
    free(listing->rows);
    members_free(&listing->members);
}

static void keep_row(void *context, const leaf_counter *counter)
{
    const leaf_tag *tag = counter->tag;
    struct listing *listing = context;
    if (listing->count == ROWS_MAX) {
        listing->complete = false;
        return;
    }
    if (listing->count == listing->capacity) {
        listing->capacity = 2 * listing->capacity + 16;
        listing->rows =
            allocated(reallocarray(listing->rows, listing->capacity, sizeof *listing->rows));
    }
    const bool plain = counter->digits == 0;
    listing->rows[listing->count++] = (struct stored_counter){
        .tag = allocated(strdup(tag->name)),
        .description = plain && tag->description ? allocated(strdup(tag->description)) : NULL,
        .listed_rule = plain ? listed_rule_copy(counter) : NULL,
        .digits = counter->digits,
        .step = tag->step,
        .high_water = counter->next,
        .limit = counter->limit,
        .lanes = counter->lanes,
    };
}

static bool has_counters(const struct server *server)
{
    return leaf_settings_number(server->settings, "leaf.segment.enable");
}

static bool has_members(const struct server *server)
{
    return strcmp(leaf_settings_text(server->settings, "leaf.db.url"), "embedded") != 0;
}

static bool read_listing(const struct server *server, struct listing *listing)
{
    *listing = (struct listing){.complete = true};
    leaf_store *store;
    leaf_error error;
    bool listed = leaf_store_open_existing(server->settings, &store, &error) == LEAF_OK &&
                  (!has_counters(server) ||
                   leaf_store_list_counters(store, keep_row, listing, &error) == LEAF_OK) &&
                  (!has_members(server) ||
                   leaf_store_list_nodes(store, members_add, &listing->members, &error) == LEAF_OK);
    leaf_store_close(store);
    if (!listed) {
        log_write(server->log, LEAF_LOG_DEBUG, "cannot list the tags: %s", error.message);
        return false;
    }
    listing->listed_at_ms = (int64_t)time(NULL) * 1000;
    return true;
}

static void renew_listing(void *context)
{
    struct catalog *catalog = context;
    struct listing other;
    bool listed = read_listing(catalog->server, &other);

    uv_mutex_lock(&catalog->lock);
    if (listed) {
        const struct listing old = catalog->listing;
        catalog->listing = other;
        other = old;
    }
    catalog->tried_at_ns = uv_hrtime();
    catalog->thread_state = THREAD_DONE;
    uv_cond_broadcast(&catalog->arrived);
    uv_mutex_unlock(&catalog->lock);
    free_listing(&other);
}

static void join(struct catalog *catalog)
{
    if (catalog->thread_state != THREAD_NONE) {
        uv_thread_join(&catalog->thread);
        catalog->thread_state = THREAD_NONE;
    }
}

static void wait_for_listing(struct catalog *catalog, uint64_t until_ns)
{
    for (uint64_t now_ns;
         catalog->thread_state == THREAD_LISTING && (now_ns = uv_hrtime()) < until_ns;) {
        uv_cond_timedwait(&catalog->arrived, &catalog->lock, until_ns - now_ns);
    }
}

void catalog_refresh(struct catalog *catalog, enum freshness freshness)
{
    if (!has_counters(catalog->server) && !has_members(catalog->server)) {
        return;
    }
    uv_mutex_lock(&catalog->lock);
    const uint64_t keep_ms = (KEEP_MS + catalog->listing.count / ROWS_PER_EXTRA_MS) * freshness;
    const bool stale =
        catalog->tried_at_ns == 0 || uv_hrtime() - catalog->tried_at_ns >= keep_ms * MILLISECOND_NS;
    if (catalog->thread_state != THREAD_LISTING && stale) {
        join(catalog);
        if (uv_thread_create(&catalog->thread, renew_listing, catalog) == 0) {
            catalog->thread_state = THREAD_LISTING;
            catalog->patience_ends_ns = uv_hrtime() + PATIENCE_MS * MILLISECOND_NS;
        }
    }
    wait_for_listing(catalog, catalog->patience_ends_ns);
    uv_mutex_unlock(&catalog->lock);
}

const struct listing *catalog_lock(struct catalog *catalog)
{
    uv_mutex_lock(&catalog->lock);
    return &catalog->listing;
}

void catalog_unlock(struct catalog *catalog)
{
    uv_mutex_unlock(&catalog->lock);
}

struct catalog *catalog_new(const struct server *server)
{
    struct catalog *catalog = allocated(calloc(1, sizeof *catalog));
    catalog->server = server;
    if (uv_mutex_init(&catalog->lock) != 0 || uv_cond_init(&catalog->arrived) != 0) {
        abort();
    }
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    uv_mutex_lock(&catalog->lock);
    while (catalog->thread_state == THREAD_LISTING) {
        uv_cond_wait(&catalog->arrived, &catalog->lock);
    }
    join(catalog);
    uv_mutex_unlock(&catalog->lock);
    free_listing(&catalog->listing);
    uv_cond_destroy(&catalog->arrived);
    uv_mutex_destroy(&catalog->lock);
    free(catalog);
}
