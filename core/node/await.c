/* Waiting for a request that parks. */
#include "base/error.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

struct wait {
    sem_t ended;
    leaf_ids *ids;
    leaf_error *error;
    leaf_status status;
};

static void end_wait(void *context, const leaf_ids *ids, const leaf_error *error)
{
    struct wait *wait = context;
    if (ids != NULL) {
        *wait->ids = *ids;
    } else {
        *wait->error = *error;
        wait->status = error->status;
    }
    sem_post(&wait->ended);
}

leaf_status leaf_await(leaf_node *node, const leaf_request *request, const leaf_details *details,
                       leaf_ids *ids, leaf_error *error)
{
    struct wait wait = {.ids = ids, .error = error, .status = LEAF_OK};
    sem_init(&wait.ended, 0, 0);
    leaf_request awaited = *request;
    awaited.done = end_wait;
    awaited.context = &wait;
    leaf_status status = leaf_take_with(node, &awaited, details, ids, error);
    if (status == LEAF_PENDING) {
        /* The node holds a pointer into this stack, so the thread must not be cancelled here. */
        int cancel_state;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        while (sem_wait(&wait.ended) != 0 && errno == EINTR) {
        }
        pthread_setcancelstate(cancel_state, NULL);
        status = wait.status;
    }
    sem_destroy(&wait.ended);
    return status;
}

static size_t length_of(const char *text)
{
    return text != NULL ? strlen(text) : 0;
}

leaf_status leaf_next_text(leaf_node *node, const char *tag, const char *key,
                           const char *idempotency_key, char text[LEAF_TEXT_SIZE],
                           leaf_error *error)
{
    leaf_form form;
    const leaf_details details = {key, length_of(key), idempotency_key, length_of(idempotency_key),
                                  .form = &form};
    leaf_ids ids;
    TRY(leaf_await(node, &(leaf_request){.tag = tag, length_of(tag), .count = 1}, &details, &ids,
                   error));
    text[leaf_form_spell(&form, leaf_ids_read_run(&ids, 1).first, text)] = '\0';
    return LEAF_OK;
}
