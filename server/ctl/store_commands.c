/* The commands that concern a store as a whole. */
#include "commands.h"
#include "output.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

static leaf_status describe_url(const char *url, char text[PATH_MAX], leaf_error *error)
{
    leaf_settings *settings = leaf_settings_new(NULL, NULL);
    const leaf_status status = leaf_settings_set(settings, "leaf.db.url", url, error);
    leaf_settings_describe_store(settings, text, PATH_MAX);
    leaf_settings_free(settings);
    return status == LEAF_OK ? LEAF_OK : LEAF_BAD_REQUEST;
}

static leaf_status move_embedded(struct invocation *invocation, leaf_moved *moved,
                                 leaf_error *error)
{
    TRY(leaf_settings_set(invocation->settings, "leaf.db.url", "embedded", error));
    invocation_announce_store(invocation);
    TRY(leaf_settings_set(invocation->settings, "leaf.db.url", invocation->operands[0], error));
    return leaf_store_move(invocation->settings, moved, error);
}

leaf_status run_move(struct invocation *invocation, leaf_error *error)
{
    char source[PATH_MAX], target[PATH_MAX];
    leaf_settings_describe_store(invocation->settings, source, sizeof source);
    TRY(describe_url(invocation->operands[0], target, error));
    leaf_moved moved;
    /* Settings that already name the target leave the embedded store as the source. */
    if (strncmp(source, "embedded", strlen("embedded")) == 0 || strcmp(source, target) == 0) {
        TRY(move_embedded(invocation, &moved, error));
    } else {
        invocation_announce_store(invocation);
        TRY(leaf_store_move_database(invocation->settings, invocation->operands[0],
                                     invocation_has(invocation, OPTION_YES), &moved, error));
    }
    output_line(stdout, "moved to %s (tags: %zu, marks: %zu, workers: %zu)", target, moved.tags,
                moved.marks, moved.workers);
    output_line(stdout, "the source is sealed; restart its nodes with that leaf.db.url, after "
                        "`leafctl store adopt --keep-floors` for any other data folder");
    return LEAF_OK;
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "unknown";
}

static void show_lanes(const json_t *shown)
{
    output_line(stdout, "lanes: %s", text_at(shown, "lanes"));
    const json_t *others = json_object_get(shown, "other_stores");
    for (size_t i = 0; i < json_array_size(others); i++) {
        const json_t *other = json_array_get(others, i);
        output_line(stdout, "other store: lanes %s, identity %s, address %s",
                    text_at(other, "lanes"), text_at(other, "identity"), text_at(other, "address"));
    }
}

static leaf_status show(struct invocation *invocation, leaf_error *error)
{
    leaf_store_view view;
    TRY(leaf_store_show(invocation->store, &view, error));
    const char *state = view.in_doubt ? "in doubt" : view.held ? "held" : "open";
    json_t *shown =
        json_pack("{so ss}", "identity", json_of_identity(view.identity), "state", state);
    json_add_lanes(shown, &view);
    if (invocation_has(invocation, OPTION_JSON)) {
        output_json(shown);
    } else {
        output_line(stdout, "identity: %s",
                    view.identity[0] ? view.identity : "none until a node starts on it");
        output_line(stdout, "state: %s", state);
        show_lanes(shown);
    }
    json_decref(shown);
    return LEAF_OK;
}

leaf_status run_store_show(struct invocation *invocation, leaf_error *error)
{
    TRY(invocation_open_existing_store(invocation, error));
    return show(invocation, error);
}

leaf_status run_store_fork(struct invocation *invocation, leaf_error *error)
{
    TRY(invocation_open_existing_store(invocation, error));
    TRY(leaf_store_fork(invocation->store, error));
    return show(invocation, error);
}

leaf_status run_store_fence(struct invocation *invocation, leaf_error *error)
{
    TRY(invocation_open_existing_store(invocation, error));
    TRY(leaf_store_fence(invocation->store, invocation_has(invocation, OPTION_YES), error));
    output_line(stdout, "release 1.0.0 is shut out of this store");
    return LEAF_OK;
}

leaf_status run_store_split(struct invocation *invocation, leaf_error *error)
{
    if (!invocation_has(invocation, OPTION_LANES)) {
        return fail(error, LEAF_BAD_REQUEST, "say which lanes to hand over, as in --lanes 5-9");
    }
    leaf_moved moved;
    TRY(invocation_open_existing_store(invocation, error));
    TRY(leaf_store_split(invocation->store, invocation->operands[0],
                         invocation->options[OPTION_LANES], invocation_has(invocation, OPTION_YES),
                         &moved, error));
    output_line(stdout, "the split is complete (carried tags: %zu, marks: %zu, workers: %zu)",
                moved.tags, moved.marks, moved.workers);
    TRY(show(invocation, error));
    output_line(stdout, "back up both stores now, since an older backup of this one has the lanes; "
                        "then start the other's nodes, each with a new data folder");
    return LEAF_OK;
}

leaf_status run_store_adopt(struct invocation *invocation, leaf_error *error)
{
    const bool keep = invocation_has(invocation, OPTION_KEEP_FLOORS);
    if (keep == invocation_has(invocation, OPTION_DROP_FLOORS)) {
        return fail(error, LEAF_BAD_REQUEST,
                    "give --keep-floors if this store is to continue the IDs that the folder has "
                    "served, or --drop-floors if it has nothing to do with them");
    }
    invocation_announce_store(invocation);
    TRY(leaf_store_adopt(invocation->settings, keep, error));
    output_line(stdout, "the data folder now belongs to this store, %s its floors",
                keep ? "with" : "without");
    if (keep) {
        output_line(stderr, "leafctl: a folder has no floors of keyed or restarting tags; if this "
                            "store lacks their counters, move them with tag advance or tag skip");
    }
    return LEAF_OK;
}

static void show_skip(void *left_in_doubt, const leaf_skipped *counter)
{
    char width[32] = "";
    if (counter->digits != 0) {
        snprintf(width, sizeof width, ", opaque of %d digits", counter->digits);
    }
    *(size_t *)left_in_doubt += counter->in_doubt;
    if (counter->in_doubt) {
        output_line(stdout,
                    "\"%s\"%s: not moved, as a skip of %" PRId64
                    " would use up opaque IDs or the counter, or its rule is bad",
                    counter->tag, width, counter->by);
    } else if (counter->keyed) {
        output_line(stdout, "\"%s\": skipped %" PRId64 " for every key and period", counter->tag,
                    counter->by);
    } else {
        output_line(stdout, "\"%s\"%s: skipped %" PRId64 ", to %" PRId64, counter->tag, width,
                    counter->by, counter->next);
    }
}

leaf_status run_store_resume(struct invocation *invocation, leaf_error *error)
{
    const bool nothing_lost = invocation_has(invocation, OPTION_NOTHING_LOST);
    if (nothing_lost && invocation_has(invocation, OPTION_SKIP)) {
        return fail(error, LEAF_BAD_REQUEST, "give --skip or --nothing-lost, not both");
    }
    size_t left_in_doubt = 0;
    leaf_resume resume = {nothing_lost ? 0 : -1, invocation_has(invocation, OPTION_YES),
                          nothing_lost ? NULL : show_skip, &left_in_doubt};
    TRY(invocation_number("--skip", invocation->options[OPTION_SKIP], INT64_MAX, &resume.skip,
                          error));
    TRY(invocation_open_existing_store(invocation, error));
    TRY(leaf_store_resume(invocation->store, &resume, error));
    if (left_in_doubt > 0) {
        return fail(
            error, LEAF_EXHAUSTED,
            "%zu counters are still in doubt; run this again with a smaller --skip, or with --yes",
            left_in_doubt);
    }
    output_line(stdout, "the store is open");
    return LEAF_OK;
}
