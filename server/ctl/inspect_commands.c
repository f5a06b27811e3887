/* The commands that explain IDs and their makers. */
#include "commands.h"
#include "output.h"

#include <inttypes.h>
#include <string.h>

/* Prints the rows if their listing has succeeded, and frees them. */
static leaf_status finish_list(const struct invocation *invocation, leaf_status status,
                               json_t *rows, const char *when_empty)
{
    if (status == LEAF_OK) {
        output_list(rows, invocation_has(invocation, OPTION_JSON), when_empty);
    }
    json_decref(rows);
    return status;
}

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
    return finish_list(invocation, status, rows, "no worker has been leased yet");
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
    json_t *row = json_of_member(member);
    json_object_set_new(row, "seen", json_of_time(member->seen_ms));
    json_array_append_new(rows, row);
}

leaf_status run_node_list(struct invocation *invocation, leaf_error *error)
{
    TRY(invocation_open_store(invocation, error));
    json_t *rows = json_array();
    leaf_status status = leaf_store_list_nodes(invocation->store, append_member, rows, error);
    return finish_list(invocation, status, rows, "no node has used this store lately");
}

/* Prints what has been decoded, with its lane if the store is split, and frees it. */
static void output_decoded(json_t *decoded, const leaf_store_view *view, int lane)
{
    json_add_lane(decoded, view, lane);
    output_json(decoded);
    json_decref(decoded);
}

leaf_status run_decode_number(struct invocation *invocation, leaf_error *error)
{
    int64_t id = 0;
    leaf_store_view view;
    TRY(invocation_number("ID", invocation->operands[0], INT64_MAX, &id, error));
    TRY(invocation_open_existing_store(invocation, error));
    TRY(leaf_store_show(invocation->store, &view, error));
    const int lane = leaf_lane_of_value(id);
    json_t *decoded = json_pack("{so si so}", "id", json_of_id(id), "lane", lane, "store",
                                json_of_identity(view.identity));
    output_decoded(decoded, &view, lane);
    return LEAF_OK;
}

leaf_status run_decode_snowflake(struct invocation *invocation, leaf_error *error)
{
    int64_t id = 0;
    leaf_snowflake parts;
    TRY(invocation_number("ID", invocation->operands[0], INT64_MAX, &id, error));
    TRY(leaf_snowflake_decode(invocation->settings, id, &parts, error));
    /* It needs no store, so one that does not answer only leaves the lane out. */
    leaf_store_view view;
    if (leaf_store_open_existing(invocation->settings, &invocation->store, error) != LEAF_OK ||
        leaf_store_show(invocation->store, &view, error) != LEAF_OK) {
        view.lanes = 0;
    }
    output_decoded(json_of_snowflake(id, &parts), &view, leaf_lane_of_worker(parts.worker));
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
    leaf_store_view view;
    TRY(leaf_store_show(invocation->store, &view, error));
    json_t *decoded =
        json_pack("{so so si so sb}", "id", json_of_id(id), "tag", json_of_text(tag), "digits",
                  parts.digits, "position", json_of_id(parts.position), "reserved", parts.reserved);
    output_decoded(decoded, &view, leaf_lane_of_value(parts.position));
    return LEAF_OK;
}
