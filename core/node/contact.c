#include "node/contact.h"

#include "base/error.h"

#include <string.h>

#define PERIOD_US SECOND_US
#define RETRY_US (50 * MILLISECOND_US)

struct contact {
    struct runtime *runtime;
    struct link *link;
    struct counters *counters;
    struct snowflake *snowflake;
    leaf_error state;
    bool started; /* leaf_open has got past the first try */
    bool made;    /* the store has suited the node at some time */
};

static leaf_status check_store(struct contact *contact, struct connection *connection,
                               bool attached, leaf_error *error)
{
    TRY(attached ? LEAF_OK : ledger_attach(connection, error));
    struct meta meta;
    TRY(ledger_read_meta(connection, &meta, error));
    TRY(snowflake_check_store(contact->snowflake, connection, &meta, !contact->made, error));
    return counters_check_store(contact->counters, connection, &meta, error);
}

/* Returns whether leaf_state has a new answer. */
static bool note_first_try(struct contact *contact, leaf_status status, const leaf_error *error)
{
    const leaf_status before = contact->state.status;
    if (status == LEAF_OK) {
        contact->made = true;
        contact->state.status = LEAF_OK;
    } else if (status == LEAF_MISCONFIGURED) {
        contact->state = *error;
        snowflake_refuse(contact->snowflake);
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
    const int64_t now_us = clock_steady_us();
    const int64_t due_us =
        contact->state.status == LEAF_MISCONFIGURED ? NEVER : link_retry_at_us(contact->link);
    const bool attached = link_is_attached(contact->link);
    runtime_unlock(runtime);
    if (now_us < due_us) {
        return due_us;
    }

    leaf_error error;
    struct loan loan = link_borrow(contact->link);
    const leaf_status status = check_store(contact, &loan.connection, attached, &error);
    link_return(contact->link, &loan, &error);

    runtime_lock(runtime);
    const bool changed = !contact->made && note_first_try(contact, status, &error);
    if (status == LEAF_OK) {
        link_attach(contact->link);
    }
    runtime_unlock(runtime);
    if (changed && contact->started && runtime->options.state_changed != NULL) {
        runtime->options.state_changed(runtime->options.context);
    }
    return status == LEAF_OK ? now_us + PERIOD_US : clock_steady_us() + RETRY_US;
}

struct contact *contact_new(struct runtime *runtime, struct link *link, struct counters *counters,
                            struct snowflake *snowflake)
{
    const struct config *config = &runtime->config;
    const bool needs_store = config->segment.enabled || config->snowflake.pinned_worker < 0;
    struct contact *contact = allocated(malloc(sizeof *contact));
    *contact = (struct contact){runtime, link, counters, snowflake,
                                .state.status = needs_store ? LEAF_UNAVAILABLE : LEAF_OK};
    link_watch(link, threads_add(runtime->threads, "leaf-contact", 1, keep_contact, contact));
    return contact;
}

leaf_status contact_start(struct contact *contact, leaf_error *error)
{
    keep_contact(contact);
    contact->started = true;
    return contact->state.status == LEAF_MISCONFIGURED ? contact_state(contact, error) : LEAF_OK;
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
