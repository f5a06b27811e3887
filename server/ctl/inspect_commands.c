/* The commands that explain IDs and their makers. */
#include "commands.h"
#include "output.h"

#include <inttypes.h>
#include <string.h>

static void append_worker(void *rows, const leaf_worker *worker)
{
    json_array_append_new(rows, json_pack("{sI sI sb so so so}", "datacenter",
                                          (json_int_t)worker->datacenter, "worker",
                                          (json_int_t)worker->worker, "held", worker->held, "from",
                                          json_of_time(worker->reserved_from_ms), "until",
                                          json_of_time(worker->reserved_until_ms), "holder",
                                          json_of_text(worker->holder)));
}

leaf_status run_worker_list(struct invocation *invocation, leaf_error *error)
{
    TRY(invocation_open_store(invocation, error));
    json_t *rows = json_array();
    leaf_status status = leaf_store_list_workers(invocation->store, append_worker, rows, error);
    if (status == LEAF_OK) {
        output_list(rows, invocation->options[OPTION_JSON] != NULL,
                    "no worker has been leased yet");
    }
    json_decref(rows);
    return status;
}

leaf_status run_worker_release(struct invocation *invocation, leaf_error *error)
{
    int64_t worker = 0;
    if (strcmp(invocation->operands[0], "0") != 0) {
        TRY(invocation_number("WORKER", invocation->operands[0], INT64_MAX, &worker, error));
    }
    TRY(invocation_open_store(invocation, error));
    TRY(leaf_store_release_worker(invocation->store, worker, error));
    output_line(stdout, "worker %" PRId64 " is free for another node", worker);
    return LEAF_OK;
}

static void append_member(void *rows, const leaf_member *member)
{
    json_array_append_new(rows, json_of_member(member));
}

leaf_status run_node_list(struct invocation *invocation, leaf_error *error)
{
    TRY(invocation_open_store(invocation, error));
    json_t *rows = json_array();
    leaf_status status = leaf_store_list_nodes(invocation->store, append_member, rows, error);
    if (status == LEAF_OK) {
        output_list(rows, invocation->options[OPTION_JSON] != NULL,
                    "no node has used this store lately");
    }
    json_decref(rows);
    return status;
}

leaf_status run_decode_snowflake(struct invocation *invocation, leaf_error *error)
{
    int64_t id = 0;
    leaf_snowflake parts;
    TRY(invocation_number("ID", invocation->operands[0], INT64_MAX, &id, error));
    TRY(leaf_snowflake_decode(invocation->settings, id, &parts, error));
    json_t *decoded = json_of_snowflake(id, &parts);
    output_json(decoded);
    json_decref(decoded);
    return LEAF_OK;
}

leaf_status run_decode_opaque(struct invocation *invocation, leaf_error *error)
{
    const char *tag = invocation->operands[0];
    int64_t id = 0;
    leaf_opaque parts;
    TRY(invocation_number("ID", invocation->operands[1], INT64_MAX, &id, error));
    TRY(invocation_open_store(invocation, error));
    TRY(leaf_store_decode_opaque(invocation->store, tag, id, &parts, error));
    json_t *decoded =
        json_pack("{so so si so sb}", "id", json_of_id(id), "tag", json_of_text(tag), "digits",
                  parts.digits, "position", json_of_id(parts.position), "reserved", parts.reserved);
    output_json(decoded);
    json_decref(decoded);
    return LEAF_OK;
}
