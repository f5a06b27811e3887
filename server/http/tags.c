#include "tags.h"

#include "base/error.h"
#include "exchange.h"
#include "server/common/json_values.h"
#include "tag_options.h"

enum {
    /* Each has a thread and a connection to the store. */
    TAG_JOBS_MAX = 16
};

struct tag_job {
    const struct server *server;
    char tag[LEAF_TAG_BYTES_MAX + 1];
    bool adds;
    struct tag_options options;
    json_t *shown; /* or else there is a fault */
    struct fault fault;
};

static void free_job(struct tag_job *job)
{
    json_decref(job->options.json);
    json_decref(job->shown);
    free(job);
}

static void describe(void *context, const leaf_counter *counter)
{
    struct tag_job *job = context;
    if (!job->shown) {
        job->shown = json_of_tag(counter);
    }
}

static leaf_status add_and_show(struct tag_job *job, leaf_store *store, leaf_error *error)
{
    if (job->adds) {
        struct tag_options *options = &job->options;
        options->tag.name = job->tag;
        options->addition.existing = LEAF_EXISTING_MUST_BE_ALIKE;
        TRY(leaf_store_add_tags_with(store, &options->tag, 1, &options->addition, error));
        leaf_expect_tag(job->server->node, job->tag);
    }
    return leaf_store_show_tag(store, &(leaf_counter_name){.tag = job->tag}, describe, job, error);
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
    struct tag_job *job = context;
    leaf_store *store;
    leaf_error error;
    bool opened = leaf_store_open_existing(job->server->settings, &store, &error) == LEAF_OK;
    if (opened && add_and_show(job, store, &error) == LEAF_OK) {
        job->fault.code = FAULT_NONE;
    } else if (opened && !may_quote_the_database(&error)) {
        fault_from_error(&job->fault, &error);
    } else {
        log_write(job->server->log, LEAF_LOG_WARN, "cannot reach the tag \"%s\": %s", job->tag,
                  error.message);
        fault_set(&job->fault, FAULT_UNAVAILABLE,
                  "the store failed, and the node's log says why; try again");
    }
    leaf_store_close(store);
}

static void render(struct exchange *exchange, void *context)
{
    struct tag_job *job = context;
    exchange->loop->server->tag_jobs--;
    if (job->fault.code != FAULT_NONE) {
        reply_fault(exchange, &job->fault);
    } else if (job->options.addition.added > 0) {
        log_write(job->server->log, LEAF_LOG_INFO, "added the tag \"%s\"", job->tag);
        reply_object(exchange, MHD_HTTP_CREATED, json_incref(job->shown));
    } else {
        reply_object(exchange, MHD_HTTP_OK, json_incref(job->shown));
    }
    free_job(job);
}

static bool prepare(const struct exchange *exchange, struct tag_job *job, struct fault *fault)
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
    job->server = server;
    job->adds = exchange->is_put;
    memcpy(job->tag, tag.data, tag.length);
    if (job->adds && !tag_options_read(exchange_body(exchange), &job->options, fault)) {
        return false;
    }
    if (server->tag_jobs++ >= TAG_JOBS_MAX) {
        server->tag_jobs--;
        return refuse(fault, FAULT_OVERLOADED, "%d requests about tags are under way; try again",
                      TAG_JOBS_MAX);
    }
    return true;
}

void tags_answer(struct exchange *exchange)
{
    struct tag_job *job = allocated(calloc(1, sizeof *job));
    if (prepare(exchange, job, &job->fault)) {
        exchange_defer_to_thread(exchange, run, render, job);
    } else {
        reply_fault(exchange, &job->fault);
        free_job(job);
    }
}
