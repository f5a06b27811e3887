#include "tests/support/load.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

struct client {
    CURL *curl;
    const struct leafd *node;
    int sent;
    struct curl_slist *key; /* until it has been served */
    int64_t began_us, due_us;
    FILE *stream; /* NULL between requests */
    char *body;
    size_t size;
};

struct load {
    struct load_options options;
    struct client *clients;
    CURLM *multi;
    pthread_t thread;
    atomic_bool stopping;
    atomic_size_t served;
    int keys;
};

static void send_request(struct load *load, struct client *client)
{
    client->sent += !client->key;
    if (load->options.idempotent && !client->key) {
        client->key = curl_slist_append(NULL, textf("Idempotency-Key: %d", ++load->keys));
        curl_easy_setopt(client->curl, CURLOPT_HTTPHEADER, client->key);
    }
    client->stream = open_memstream(&client->body, &client->size);
    curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, client->stream);
    client->began_us = steady_us();
    curl_multi_add_handle(load->multi, client->curl);
}

static void record_answer(struct load *load, CURL *curl, CURLcode result)
{
    char *owner = NULL;
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_PRIVATE, &owner);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_multi_remove_handle(load->multi, curl);
    struct client *client = (struct client *)owner;
    fclose(client->stream);
    client->stream = NULL;

    struct reply reply = {.status = (int)status, .body = client->body};
    if (result != CURLE_OK) {
        reply = (struct reply){.body = curl_easy_strerror(result)};
    }
    history_add_reply(load->options.history, client->node, client->began_us, reply);
    free(client->body);
    if (reply.status == 200) {
        load->served++;
        curl_slist_free_all(client->key);
        client->key = NULL;
    }
    client->due_us = steady_us() + load->options.pause_ms * 1000L;
}

/* Returns whether any client has a request under way or yet to send. */
static bool send_due_requests(struct load *load)
{
    bool busy = false;
    for (int i = 0; i < load->options.clients; i++) {
        struct client *client = &load->clients[i];
        bool has_more =
            client->key ||
            (!load->stopping && (!load->options.requests || client->sent < load->options.requests));
        if (has_more && !client->stream && client->due_us <= steady_us()) {
            send_request(load, client);
        }
        busy |= has_more || client->stream;
    }
    return busy;
}

static void *drive_clients(void *argument)
{
    struct load *load = argument;
    while (send_due_requests(load)) {
        int count = 0;
        curl_multi_poll(load->multi, NULL, 0, load->options.pause_ms ? 2 : 100, NULL);
        curl_multi_perform(load->multi, &count);
        for (CURLMsg *done; (done = curl_multi_info_read(load->multi, &count));) {
            record_answer(load, done->easy_handle, done->data.result);
        }
    }
    return NULL;
}

struct load *load_start_with(struct load_options options)
{
    struct load *load = test_alloc(sizeof *load);
    options.history = options.history ? options.history : history_new();
    load->options = options;
    load->clients = test_alloc((size_t)options.clients * sizeof *load->clients);
    struct leafd *const *node = options.nodes;
    for (int i = 0; i < options.clients; i++) {
        struct client *client = &load->clients[i];
        client->node = *node;
        client->curl = curl_easy_init();
        fetch_prepare(client->curl,
                      &(struct fetch){.url = textf("%s%s", (*node)->url, options.path)});
        curl_easy_setopt(client->curl, CURLOPT_PRIVATE, client);
        node = node[1] ? node + 1 : options.nodes;
    }
    load->multi = curl_multi_init();
    curl_multi_setopt(load->multi, CURLMOPT_MAXCONNECTS, (long)options.clients);
    ck_assert_int_eq(pthread_create(&load->thread, NULL, drive_clients, load), 0);
    return load;
}

void load_wait_served(struct load *load, size_t count)
{
    size_t wanted = load->served + count;
    WAIT_UNTIL(load->served >= wanted);
}

struct history *load_finish(struct load *load)
{
    pthread_join(load->thread, NULL);
    for (int i = 0; i < load->options.clients; i++) {
        curl_easy_cleanup(load->clients[i].curl);
    }
    curl_multi_cleanup(load->multi);
    return load->options.history;
}

struct history *load_stop(struct load *load)
{
    load->stopping = true;
    return load_finish(load);
}
