#include "exposure.h"

/* Replicas that each fell back on an embedded store would repeat each other's IDs. */
static bool may_face_the_network(const leaf_settings *settings)
{
    return leaf_settings_name_a_store(settings) ||
           (!leaf_settings_number(settings, "leaf.segment.enable") &&
            leaf_settings_number(settings, "leaf.snowflake.worker") >= 0);
}

bool exposure_resolve(const leaf_settings *settings, const char *name, struct address_list *list,
                      struct fault *fault)
{
    const char *text = leaf_settings_text(settings, name);
    struct fault cause;
    list->count = 0;
    if (text && !address_resolve(text, list, &cause)) {
        return give_up(fault, "%s: %s", name, cause.message);
    }
    for (size_t i = 0; i < list->count; i++) {
        if (!address_is_private(&list->items[i]) && !may_face_the_network(settings)) {
            char where[ADDRESS_TEXT_SIZE];
            address_text(&list->items[i], where);
            return give_up(fault,
                           "%s: other hosts can reach %s, and nodes that each used their own "
                           "embedded store would repeat each other's IDs; set leaf.db.url to a "
                           "database that they share, or to \"embedded\" if this is the only node",
                           name, where);
        }
    }
    return true;
}
