#include "invocation.h"

#include "output.h"
#include "server/common/text.h"

#include <inttypes.h>
#include <limits.h>

void invocation_announce_store(const struct invocation *invocation)
{
    char store[PATH_MAX];
    leaf_settings_describe_store(invocation->settings, store, sizeof store);
    output_line(stderr, "leafctl: store: %s", store);
}

leaf_status invocation_open_or_make_store(struct invocation *invocation, leaf_error *error)
{
    invocation_announce_store(invocation);
    return leaf_store_open(invocation->settings, &invocation->store, error);
}

leaf_status invocation_open_existing_store(struct invocation *invocation, leaf_error *error)
{
    invocation_announce_store(invocation);
    TRY(leaf_store_open_existing(invocation->settings, &invocation->store, error));
    leaf_store_close(invocation->store);
    return leaf_store_open(invocation->settings, &invocation->store, error);
}

leaf_status invocation_open_store(struct invocation *invocation, leaf_error *error)
{
    return leaf_settings_name_a_store(invocation->settings)
               ? invocation_open_or_make_store(invocation, error)
               : invocation_open_existing_store(invocation, error);
}

leaf_status invocation_number(const char *name, const char *text, int64_t most, int64_t *number,
                              leaf_error *error)
{
    if (text == NULL || text_to_number(text_trim(text_of(text)), 1, most, number)) {
        return LEAF_OK;
    }
    return fail(error, LEAF_BAD_REQUEST,
                "bad %s \"%.100s\": expected a whole number from 1 to %" PRId64, name, text, most);
}

leaf_status invocation_counter(const struct invocation *invocation, leaf_counter_name *name,
                               leaf_error *error)
{
    const char *date = invocation->options[OPTION_DATE];
    *name = (leaf_counter_name){invocation->operands[0], .key = invocation->options[OPTION_KEY]};
    return date != NULL ? leaf_date_read(date, strlen(date), &name->date, error) : LEAF_OK;
}
