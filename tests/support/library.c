#include "tests/support/library.h"

_Thread_local leaf_error last_error;

leaf_settings *settings_for(const struct db *db)
{
    leaf_settings *settings = leaf_settings_new(NULL, NULL);
    const char *data_dir = db->kind == DB_EMBEDDED ? db->data_dir : temp_folder();
    assert_ok(leaf_settings_set(settings, "leaf.db.url", db->url, &last_error));
    assert_ok(leaf_settings_set(settings, "leaf.data_dir", data_dir, &last_error));
    assert_ok(leaf_settings_set(settings, "leaf.timeout", "30s", &last_error));
    return settings;
}

static void close_node(void *node)
{
    leaf_close(node);
}

static void close_handle(void *handle)
{
    leaf_handle_close(handle);
}

leaf_node *open_node(const struct db *db)
{
    leaf_settings *settings = settings_for(db);
    leaf_node *node;
    assert_ok(leaf_open(settings, NULL, &node, &last_error));
    leaf_settings_free(settings);
    test_defer(close_node, node);
    return node;
}

leaf_handle *open_handle(leaf_node *node, leaf_mode mode, const char *tag)
{
    leaf_handle *handle;
    assert_ok(leaf_handle_open(node, mode, tag, 0, &handle, &last_error));
    test_defer(close_handle, handle);
    return handle;
}
