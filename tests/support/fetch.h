/* HTTP requests through libcurl. */
#ifndef TESTS_SUPPORT_FETCH_H
#define TESTS_SUPPORT_FETCH_H

#include "tests/support/test.h"

#include <curl/curl.h>
#include <jansson.h>

struct fetch {
    const char *url;    /* sent as it is written */
    const char *method; /* GET, or POST if there is a body */
    const char *const *headers;
    const char *body;
    const char *unix_socket, *ca_file;
};

struct reply {
    int status; /* 0 if no answer came, and then the body says why */
    const char *headers, *body;
    size_t size;
    int64_t took_ms;
};

/* As in fetch(.url = url, .method = "HEAD"). Each request has a connection of its own. */
#define fetch(...) fetch_with((struct fetch){__VA_ARGS__})
struct reply fetch_with(struct fetch request);

/* Sets all but the headers on a handle that the caller drives. */
void fetch_prepare(CURL *curl, const struct fetch *request);

const char *reply_header(struct reply reply, const char *name); /* NULL if absent */
json_t *reply_json(struct reply reply);
const char *json_text(const json_t *object, const char *key); /* NULL unless it is a string */
int64_t reply_id(struct reply reply); /* of a 200 that holds one ID and nothing else */

/* Holds a reply to a status and the error code in its body. */
#define assert_refused(reply, status, code) assert_refusal(reply, status, code, __FILE__, __LINE__)
void assert_refusal(struct reply reply, int status, const char *code, const char *file, int line);

const char *url_escape(const char *text);

#endif
