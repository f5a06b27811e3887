#include "tags.h"

#include "base/error.h"
#include "exchange.h"
#include "server/common/json_values.h"
#include "tag_options.h"

enum {
    /* Each has a thread and a connection to the store. */
    ERRANDS_MAX = 16
};

struct errand {
    const struct server *server;
    char tag[LEAF_TAG_BYTES_MAX + 1];
    bool adds;
    struct tag_options options;
    json_t *shown; /* or else there is a fault */
    struct fault fault;
};

static void free_errand(struct errand *errand)
{
    json_decref(errand->options.json);
    json_decref(errand->shown);
    free(errand);
}

static void describe(void *context, const leaf_counter *counter)
{
    struct errand *errand = context;
    if (!errand->shown) {
        errand->shown = json_of_tag(counter);
    }
}

static leaf_status add_and_show(struct errand *errand, leaf_store *store, leaf_error *error)
{
    if (errand->adds) {
        struct tag_options *options = &errand->options;
        options->tag.name = errand->tag;
        options->addition.existing = LEAF_EXISTING_MUST_BE_ALIKE;
        TRY(leaf_store_add_tags_with(store, &options->tag, 1, &options->addition, error));
        leaf_expect_tag(errand->server->node, errand->tag);
    }
    return leaf_store_show_tag(store, &(leaf_counter_name){.tag = errand->tag}, describe, errand,
                               error);
}

/* The database's own words may name its accounts and statements, and come with either status. The
 * refusal of a first rule, which asks for the fence, is the library's and is meant for callers. */
static bool may_quote_the_database(const leaf_error *error)
{
    return error->status == LEAF_UNAVAILABLE ||
           (error->status == LEAF_MISCONFIGURED && !strstr(error->message, "leafctl store fence"));
}

static void run(void *context)
{
    struct errand *errand = context;
    leaf_store *store;
    leaf_error error;
    bool opened = leaf_store_open_existing(errand->server->settings, &store, &error) == LEAF_OK;
    if (opened && add_and_show(errand, store, &error) == LEAF_OK) {
        errand->fault.code = FAULT_NONE;
    } else if (opened && !may_quote_the_database(&error)) {
        fault_from_error(&errand->fault, &error);
    } else {
        log_write(errand->server->log, LEAF_LOG_WARN, "cannot reach the tag \"%s\": %s",
                  errand->tag, error.message);
        fault_set(&errand->fault, FAULT_UNAVAILABLE,
                  "the store failed, and the node's log says why; try again");
    }
    leaf_store_close(store);
}

static void render(struct exchange *exchange, void *context)
{
    struct errand *errand = context;
    exchange->loop->server->errands--;
    if (errand->fault.code != FAULT_NONE) {
        reply_fault(exchange, &errand->fault);
    } else if (errand->options.addition.added > 0) {
        log_write(errand->server->log, LEAF_LOG_INFO, "added the tag \"%s\"", errand->tag);
        reply_object(exchange, MHD_HTTP_CREATED, json_incref(errand->shown));
    } else {
        reply_object(exchange, MHD_HTTP_OK, json_incref(errand->shown));
    }
    free_errand(errand);
}

static bool prepare(const struct exchange *exchange, struct errand *errand, struct fault *fault)
{
    struct server *server = exchange->loop->server;
    const struct text tag = exchange->argument;
    leaf_error error;
    if (!leaf_settings_number(server->settings, "leaf.segment.enable")) {
        return refuse(fault, FAULT_DISABLED, "tags are off on this node: see leaf.segment.enable");
    }
    if (leaf_tag_check(tag.data, tag.length, &error) != LEAF_OK) {
        fault_from_error(fault, &error);
        return false;
    }
    if (exchange_has_query(exchange)) {
        return refuse(fault, FAULT_BAD_REQUEST,
                      "this path takes no parameters; a tag's options go in a JSON body");
    }
    errand->server = server;
    errand->adds = exchange->is_put;
    memcpy(errand->tag, tag.data, tag.length);
    if (errand->adds && !tag_options_read(exchange_body(exchange), &errand->options, fault)) {
        return false;
    }
    if (server->errands++ >= ERRANDS_MAX) {
        server->errands--;
        return refuse(fault, FAULT_OVERLOADED, "%d requests about tags are under way; try again",
                      ERRANDS_MAX);
    }
    return true;
}

void tags_answer(struct exchange *exchange)
{
    struct errand *errand = allocated(calloc(1, sizeof *errand));
    if (prepare(exchange, errand, &errand->fault)) {
        exchange_defer_apart(exchange, run, render, errand);
    } else {
        reply_fault(exchange, &errand->fault);
        free_errand(errand);
    }
}
