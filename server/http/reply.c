#include "reply.h"

#include "base/error.h"
#include "exchange.h"
#include "tls_output.h"

#include <sys/param.h>

enum {
    /* The most that is held for a caller, and written for one before the others get their turn.
     * With its headers it fits the kernel's largest packet, where 64 KiB would need a second. */
    CHUNK_BYTES = 63 * 1024,
    /* Short answers wait for a turn of every long one, so beside them the turns are brief. */
    BRIEF_CHUNK_BYTES = 12 * 1024,
    BRIEF_FOR_MS = 10,
};

static struct MHD_Response *labelled(struct MHD_Response *response, const char *type)
{
    MHD_add_response_header(allocated(response), MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    if (type) {
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    }
    return response;
}

static void forbid_sniffing(struct MHD_Response *response)
{
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
}

static void set_response(struct exchange *exchange, unsigned status, struct MHD_Response *response)
{
    exchange->reply.status = status;
    exchange->reply.response = response;
}

void reply_add_header(struct exchange *exchange, const char *name, const char *value)
{
    MHD_add_response_header(exchange->reply.response, name, value);
}

void reply_lent(struct exchange *exchange, unsigned status, const char *type, struct text body,
                void (*release)(void *context), void *context)
{
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        body.length, (char *)body.data, release, context);
    set_response(exchange, status, labelled(response, type));
    forbid_sniffing(response);
}

/* Takes over `body`, which came from malloc. */
static void reply_owned(struct exchange *exchange, unsigned status, const char *type, char *body,
                        size_t length)
{
    reply_lent(exchange, status, type, (struct text){body, length}, free, body);
}

void reply_bytes(struct exchange *exchange, unsigned status, const char *type, struct text body)
{
    char *copy = memcpy(allocated(malloc(body.length + 1)), body.data, body.length);
    reply_owned(exchange, status, type, copy, body.length);
}

void reply_object(struct exchange *exchange, unsigned status, json_t *json)
{
    char *body = allocated(json_dumps(allocated(json), JSON_COMPACT));
    json_decref(json);
    reply_owned(exchange, status, REPLY_JSON, body, strlen(body));
}

void reply_fault_unreported(struct exchange *exchange, const struct fault *fault)
{
    const struct fault_kind *kind = &fault_kinds[fault->code];
    char *message = text_printable(fault->message);
    reply_object(exchange, kind->http_status,
                 json_pack("{s:s, s:s}", "error", kind->name, "message", message));
    free(message);
    if (kind->http_status == MHD_HTTP_UNAUTHORIZED) {
        /* Basic comes first, as some clients read no further. It makes a browser ask, which the
         * status page declines, having a form of its own. */
        const char *asker =
            MHD_lookup_connection_value(exchange->mhd, MHD_HEADER_KIND, "X-Requested-With");
        if (!asker || strcmp(asker, "leafd") != 0) {
            reply_add_header(exchange, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Basic realm=\"leafd\"");
        }
        reply_add_header(exchange, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer realm=\"leafd\"");
    } else if (kind->http_status == MHD_HTTP_SERVICE_UNAVAILABLE) {
        reply_add_header(exchange, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    }
}

void reply_fault(struct exchange *exchange, const struct fault *fault)
{
    loop_report_fault(exchange->loop, fault);
    reply_fault_unreported(exchange, fault);
}

/* A pattern holds users' text, which a browser must not take for a page. */
static struct MHD_Response *labelled_as_ids(struct MHD_Response *response, const char *type,
                                            bool patterned)
{
    labelled(response, type);
    if (patterned) {
        forbid_sniffing(response);
    }
    return response;
}

static struct MHD_Response *short_response(struct reply *reply, const char *type, bool patterned,
                                           struct id_writer *writer)
{
    size_t length = id_writer_write(writer, reply->kept.body, sizeof reply->kept.body);
    if (!reply->kept.response || reply->kept.length != length || reply->kept.type != type ||
        reply->kept.patterned != patterned) {
        reply_free(reply);
        reply->kept.response = labelled_as_ids(
            MHD_create_response_from_buffer(length, reply->kept.body, MHD_RESPMEM_PERSISTENT), type,
            patterned);
        reply->kept.patterned = patterned;
        reply->kept.type = type;
        reply->kept.length = length;
    }
    return reply->kept.response;
}

static struct MHD_Response *whole_response(struct id_writer *writer)
{
    char *body = allocated(malloc(writer->left));
    size_t length = id_writer_write(writer, body, writer->left);
    return MHD_create_response_from_buffer_with_free_callback(length, body, free);
}

struct stream {
    struct exchange *exchange;
    struct id_writer writer;
    leaf_form form;
};

static ssize_t write_chunk(void *context, uint64_t position, char *out, size_t room)
{
    (void)position;
    struct stream *stream = context;
    struct loop *loop = stream->exchange->loop;
    loop_note_progress(loop, &stream->exchange->connection);
    if (uv_now(&loop->uv) < loop->short_answer_ms + BRIEF_FOR_MS) {
        room = MIN(room, BRIEF_CHUNK_BYTES);
    }
    return (ssize_t)id_writer_write(&stream->writer, out, room);
}

/* Returns what the writer is to use: a copy in `room`, or NULL. */
static const leaf_form *form_for(const struct result *result, const char *type, leaf_form *room)
{
    if (!result->form) {
        return NULL;
    }
    *room = *result->form;
    if (strcmp(type, REPLY_JSON) == 0) {
        id_form_escape_json(room);
    }
    return room;
}

void reply_ids(struct exchange *exchange, const char *type, const struct result *result,
               const struct id_style *style, bool dashes)
{
    leaf_form form;
    struct id_writer writer;
    id_writer_start(&writer, &result->ids, form_for(result, type, &form), style, dashes);
    const bool patterned = result->form != NULL;
    struct MHD_Response *response;
    if (writer.left <= BRIEF_CHUNK_BYTES) {
        exchange->loop->short_answer_ms = uv_now(&exchange->loop->uv);
    }
    if (writer.left <= sizeof exchange->reply.kept.body) {
        response = short_response(&exchange->reply, type, patterned, &writer);
    } else if (writer.left <= CHUNK_BYTES) {
        response = labelled_as_ids(whole_response(&writer), type, patterned);
    } else {
        struct stream *stream = allocated(malloc(sizeof *stream));
        stream->exchange = exchange;
        id_writer_start(&stream->writer, &result->ids, form_for(result, type, &stream->form), style,
                        dashes);
        response = labelled_as_ids(
            MHD_create_response_from_callback(writer.left, CHUNK_BYTES, write_chunk, stream, free),
            type, patterned);
    }
    set_response(exchange, MHD_HTTP_OK, response);
}

const char *reply_type_of_number(const struct exchange *exchange)
{
    return exchange->head.accepts_json && !exchange->head.accepts_text ? REPLY_JSON : REPLY_TEXT;
}

static ssize_t write_nothing(void *context, uint64_t position, char *out, size_t room)
{
    (void)context, (void)position, (void)out, (void)room;
    return MHD_CONTENT_READER_END_OF_STREAM;
}

/* An answer of unknown length is chunked unless it is for HTTP/1.0, and libmicrohttpd 0.9 would
 * send the last chunk even for HEAD. So this one closes the connection. */
void reply_head(struct exchange *exchange)
{
    struct MHD_Response *response = labelled(
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 1, write_nothing, NULL, NULL), NULL);
    MHD_set_response_options(response, MHD_RF_HTTP_VERSION_1_0_ONLY, MHD_RO_END);
    set_response(exchange, MHD_HTTP_OK, response);
}

enum MHD_Result reply_send(struct exchange *exchange)
{
    /* Told with an answer, a caller loses nothing. Were its idle connection closed instead, it
     * might be sending a request at that very moment. */
    if (atomic_load_explicit(&exchange->loop->server->draining, memory_order_relaxed)) {
        reply_add_header(exchange, MHD_HTTP_HEADER_CONNECTION, "close");
    }
    if (exchange->tls_output && !exchange->is_head &&
        exchange->reply.response == exchange->reply.kept.response) {
        tls_output_join_next_two(exchange->tls_output);
    }
    return MHD_queue_response(exchange->mhd, exchange->reply.status, exchange->reply.response);
}

void reply_end(struct reply *reply)
{
    if (reply->response && reply->response != reply->kept.response) {
        MHD_destroy_response(reply->response);
    }
    reply->response = NULL;
}

void reply_free(struct reply *reply)
{
    if (reply->kept.response) {
        MHD_destroy_response(reply->kept.response);
    }
}
