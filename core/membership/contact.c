#include "membership/contact.h"

#include "base/error.h"
#include "folder/home.h"
#include "membership/known_lanes.h"
#include "membership/risks.h"

#include <stdio.h>
#include <string.h>

#define RETRY_US (50 * MILLISECOND_US)
#define TABLE_GAP_US SECOND_US    /* longer than a restore takes to replace a table that it drops */
#define RECALL_US (5 * SECOND_US) /* and than running nodes take to put an identity back */
/* An address that leads to two servers has every use of the other ask for another look. */
#define REST_US (10 * MILLISECOND_US)
#define EXAMINE_US (60 * SECOND_US)
#define EXPIRE_US (3600 * SECOND_US)

struct contact {
    struct runtime *runtime;
    struct link *link;
    struct home *home;
    struct counters *counters;
    struct snowflake *snowflake;
    struct pin *pin;
    struct membership *membership;
    struct chore *chore;
    leaf_error state;
    char identity[META_SIZE];
    struct risks risks;
    struct known_lanes lanes;
    /* The rest is its thread's alone. */
    bool started;       /* leaf_open has got past the first try */
    bool bound;         /* the folder is known to be the store's */
    bool made;          /* the store has suited the node at some time */
    bool storeless;     /* it is pinned, serves no tags, and has no store */
    int64_t unbound_us; /* since when tables or the identity have been missing, or 0 */
    int64_t rested_at_us, examined_epoch, examine_at_us, expire_at_us;
};

static bool needs_store(const struct config *config)
{
    return config->segment.enabled || config->snowflake.pinned_worker < 0;
}

static leaf_status check_home(struct contact *contact, struct connection *connection,
                              const char *identity, leaf_error *error)
{
    leaf_status status = home_check(contact->home, identity, error);
    return status == LEAF_MISCONFIGURED
               ? connection_fail(connection, STORE_FOREIGN, error, "%s", error->message)
               : status;
}

/* What has vanished from a store is most likely on its way back, in a restore. */
static leaf_status await_restore(struct contact *contact, struct connection *connection,
                                 int64_t patience_us, leaf_error *error)
{
    const int64_t now_us = clock_steady_us();
    contact->unbound_us = contact->unbound_us != 0 ? contact->unbound_us : now_us;
    if (now_us - contact->unbound_us < patience_us) {
        return connection_fail(connection, STORE_CHANGED, error,
                               "it lacks tables or its identity, as during a restore");
    }
    return ledger_check_at_rest(connection, error);
}

static void note_any(void *any, const struct member *member, int64_t now_ms)
{
    (void)member, (void)now_ms;
    *(bool *)any = true;
}

/* A store that lists nodes has had an identity, and a new one would lock their folders out. */
static leaf_status make_identity(struct contact *contact, struct connection *connection,
                                 char identity[META_SIZE], leaf_error *error)
{
    bool had_one = false;
    TRY(standing_list_members(connection, note_any, &had_one, error));
    TRY(had_one ? await_restore(contact, connection, RECALL_US, error) : LEAF_OK);
    meta_make_random(identity, IDENTITY_BYTES);
    return LEAF_OK;
}

/* Nothing is written, to the store or to the folder, until they are known to belong together. */
static leaf_status bind(struct contact *contact, struct connection *connection, struct meta *meta,
                        leaf_error *error)
{
    struct home *home = contact->home;
    const bool absent = connection->fault == STORE_NO_TABLE;
    TRY(check_home(contact, connection, meta->identity, error));
    if (absent && !home->config->db.named) {
        contact->storeless = !contact->made && !needs_store(home->config);
        connection->fault = STORE_FINE;
        return home_refuse_unnamed(home->config, error);
    }
    TRY(contact->made ? await_restore(contact, connection, TABLE_GAP_US, error) : LEAF_OK);
    const char *remembered = home->identity[0] != '\0' ? home->identity : NULL;
    TRY(ledger_attach(connection, remembered, error));
    TRY(meta->identity[0] == '\0' ? ledger_read_meta(connection, meta, error) : LEAF_OK);
    if (meta->identity[0] == '\0') {
        char identity[META_SIZE];
        TRY(remembered == NULL ? make_identity(contact, connection, identity, error) : LEAF_OK);
        TRY(ledger_offer_meta(connection, META_IDENTITY, remembered ? remembered : identity, meta,
                              error));
    }
    if (meta->identity[0] == '\0') {
        return connection_fail(connection, STORE_BUSY, error,
                               "the store lost its identity at once");
    }
    TRY(check_home(contact, connection, meta->identity, error));
    TRY(home_settle(home, meta->identity, error));
    TRY(contact->bound ? LEAF_OK : counters_recall(contact->counters, error));
    contact->bound = true;
    runtime_lock(contact->runtime);
    memcpy(contact->identity, meta->identity, META_SIZE);
    runtime_unlock(contact->runtime);
    return LEAF_OK;
}

/* The first expiry also shows, before the node is listed, whether the account may delete. */
static leaf_status expire_members(struct contact *contact, struct connection *connection,
                                  leaf_error *error)
{
    if (clock_steady_us() < contact->expire_at_us) {
        return LEAF_OK;
    }
    TRY(membership_expire(contact->membership, connection, error));
    contact->expire_at_us = clock_steady_us() + EXPIRE_US;
    return LEAF_OK;
}

static leaf_status examine(struct contact *contact, struct connection *connection,
                           leaf_error *error)
{
    if (!contact->started || (connection->pass.epoch == contact->examined_epoch &&
                              clock_steady_us() < contact->examine_at_us)) {
        return LEAF_OK;
    }
    struct risks risks;
    TRY(risks_examine(contact->runtime, connection, &contact->risks, &risks, error));
    contact->examined_epoch = connection->pass.epoch;
    contact->examine_at_us = clock_steady_us() + EXAMINE_US;
    runtime_lock(contact->runtime);
    contact->risks = risks;
    runtime_unlock(contact->runtime);
    return LEAF_OK;
}

static leaf_status check_store(struct contact *contact, struct connection *connection,
                               bool attached, int64_t *due_us, leaf_error *error)
{
    connection->pass = (struct pass){.epoch = 0};
    struct meta meta;
    if (ledger_read_meta(connection, &meta, error) != LEAF_OK &&
        (attached || connection->fault != STORE_NO_TABLE)) {
        return error->status;
    }
    connection->pass.keeps_session = true;
    if (!attached || strcmp(meta.identity, contact->home->identity) != 0) {
        TRY(bind(contact, connection, &meta, error));
    }
    contact->unbound_us = 0;
    TRY(membership_survey(contact->membership, connection, error));
    TRY(known_lanes_agree(&contact->lanes, contact->runtime, contact->home, connection, &meta,
                          error));
    TRY(snowflake_check_store(contact->snowflake, connection, &meta, !contact->made, error));
    TRY(counters_check_store(contact->counters, connection, &meta, error));
    TRY(expire_members(contact, connection, error));
    TRY(membership_attend(contact->membership, connection, due_us, error));
    TRY(contact->pin != NULL ? pin_claim(contact->pin, connection, !contact->made, error)
                             : LEAF_OK);
    return examine(contact, connection, error);
}

/* Returns whether leaf_state has a new answer. */
static bool note_first_try(struct contact *contact, leaf_status status, const leaf_error *error)
{
    const leaf_status before = contact->state.status;
    if (status == LEAF_OK || contact->storeless) {
        contact->made = true;
        contact->state.status = LEAF_OK;
    } else if (status == LEAF_MISCONFIGURED) {
        contact->state = *error;
        snowflake_refuse(contact->snowflake);
        /* One that leaf_open is about to close needs its clearance to record the stop. */
        if (contact->started) {
            link_withdraw(contact->link);
        }
    } else if (strcmp(error->message, contact->state.message) != 0) {
        runtime_log(contact->runtime, LEAF_LOG_WARN,
                    "cannot reach the store yet, and will keep trying: %s", error->message);
        memcpy(contact->state.message, error->message, sizeof error->message);
    }
    return contact->state.status != before;
}

static int64_t keep_contact(void *context)
{
    struct contact *contact = context;
    struct runtime *runtime = contact->runtime;
    runtime_lock(runtime);
    int64_t due_us = contact->state.status == LEAF_MISCONFIGURED || contact->storeless
                         ? NEVER
                         : larger(link_retry_at_us(contact->link), contact->rested_at_us);
    const bool attached = link_is_attached(contact->link);
    runtime_unlock(runtime);
    if (clock_steady_us() < due_us) {
        return due_us;
    }

    leaf_error error;
    struct loan loan = link_borrow(contact->link);
    leaf_status status = check_store(contact, &loan.connection, attached, &due_us, &error);
    contact->rested_at_us = clock_steady_us() + REST_US;
    if (status != LEAF_OK) {
        status = ledger_explain_tables(&loan.connection, &error);
        due_us = contact->rested_at_us = clock_steady_us() + RETRY_US;
    }
    link_return(contact->link, &loan, &error);

    runtime_lock(runtime);
    /* During a hold a pin may yet prove to be another node's, which must end the start. */
    const bool undecided =
        status == LEAF_OK && contact->pin != NULL && !pin_is_claimed(contact->pin);
    const bool changed = !contact->made && !undecided && note_first_try(contact, status, &error);
    if (contact->storeless) {
        pin_do_without_store(contact->pin);
    }
    runtime_unlock(runtime);
    if (changed && contact->started && runtime->options.state_changed != NULL) {
        runtime->options.state_changed(runtime->options.context);
    }
    return due_us;
}

struct contact *contact_new(struct runtime *runtime, struct link *link, struct home *home,
                            struct counters *counters, struct snowflake *snowflake, struct pin *pin,
                            struct membership *membership)
{
    const bool can_serve = !needs_store(&runtime->config) && pin_is_claimed(pin);
    struct contact *contact = allocated(malloc(sizeof *contact));
    *contact =
        (struct contact){runtime,
                         link,
                         home,
                         counters,
                         snowflake,
                         pin,
                         membership,
                         threads_add(runtime->threads, "leaf-contact", 1, keep_contact, contact),
                         .state.status = can_serve ? LEAF_OK : LEAF_UNAVAILABLE};
    link_watch(link, contact->chore);
    return contact;
}

leaf_status contact_start(struct contact *contact, leaf_error *error)
{
    keep_contact(contact);
    contact->started = true;
    return contact->state.status == LEAF_MISCONFIGURED ? contact_state(contact, error) : LEAF_OK;
}

void contact_hasten(struct contact *contact)
{
    chore_wake(contact->chore);
}

leaf_status contact_state(const struct contact *contact, leaf_error *error)
{
    if (contact->state.status == LEAF_MISCONFIGURED) {
        *error = contact->state;
    } else if (contact->state.status != LEAF_OK) {
        error_set(error, contact->state.status, "the node has not started yet: %s",
                  fault_text(link_fault(contact->link)));
    }
    return contact->state.status;
}

void contact_view(const struct contact *contact, leaf_store_view *view)
{
    snprintf(view->identity, sizeof view->identity, "%.*s", 2 * IDENTITY_BYTES, contact->identity);
    lane_map_show(&contact->lanes.map, view);
    view->unflushed = contact->risks.unflushed;
    view->asynchronous = contact->risks.asynchronous;
    memcpy(view->risks, contact->risks.text, sizeof view->risks);
}
