#include "tests/support/fetch.h"

#include <errno.h>
#include <stdio.h>

void fetch_prepare(CURL *curl, const struct fetch *request)
{
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)PATIENCE_MS);
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, request->unix_socket);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->method && strcmp(request->method, "HEAD") == 0) {
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    }
    if (request->body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    }
    if (request->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, request->ca_file);
    }
}

struct reply fetch_with(struct fetch request)
{
    CURL *curl = curl_easy_init();
    fetch_prepare(curl, &request);
    struct curl_slist *sent_headers = NULL;
    for (const char *const *header = request.headers; header && *header; header++) {
        sent_headers = curl_slist_append(sent_headers, *header);
    }
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, sent_headers);

    char *headers = NULL;
    char *body = NULL;
    size_t headers_size = 0;
    struct reply reply = {0};
    FILE *headers_stream = open_memstream(&headers, &headers_size);
    FILE *body_stream = open_memstream(&body, &reply.size);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, headers_stream);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body_stream);

    int64_t began_ms = steady_ms();
    CURLcode result = curl_easy_perform(curl);
    reply.took_ms = steady_ms() - began_ms;
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(sent_headers);
    fclose(headers_stream);
    fclose(body_stream);

    reply.headers = test_keep(headers);
    reply.body = test_keep(body);
    if (result == CURLE_OK) {
        reply.status = (int)status;
    } else {
        reply.body = curl_easy_strerror(result);
    }
    return reply;
}

const char *reply_header(struct reply reply, const char *name)
{
    const char *start = textf("\r\n%s: ", name);
    const char *found = strcasestr(reply.headers, start);
    if (!found) {
        return NULL;
    }
    found += strlen(start);
    return textf("%.*s", (int)strcspn(found, "\r"), found);
}

static void release_json(void *json)
{
    json_decref(json);
}

json_t *reply_json(struct reply reply)
{
    json_t *json = json_loads(reply.body, JSON_REJECT_DUPLICATES, NULL);
    ck_assert_msg(json, "not JSON: %d %.500s", reply.status, reply.body);
    test_defer(release_json, json);
    return json;
}

const char *json_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int64_t reply_id(struct reply reply)
{
    char *end = NULL;
    errno = 0;
    int64_t id = strtoll(reply.body, &end, 10);
    if (reply.status != 200 || *reply.body < '1' || *reply.body > '9' || *end || errno) {
        ck_abort_msg("not an ID: %d %.500s", reply.status, reply.body);
    }
    return id;
}

void assert_refusal(struct reply reply, int status, const char *code, const char *file, int line)
{
    if (reply.status != status || !strstr(reply.body, textf("\"error\":\"%s\"", code))) {
        _ck_assert_failed(file, line, "", "expected %d %s, got %d %.500s", status, code,
                          reply.status, reply.body);
    }
}

const char *url_escape(const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    const char *kept = textf("%s", escaped);
    curl_free(escaped);
    return kept;
}
