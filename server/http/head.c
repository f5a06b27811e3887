#include "head.h"

#include <sodium.h>

struct survey {
    struct head *head;
    int hosts, lengths, encodings;
    const char *problem;
};

static bool has_zero_weight(struct text parameters)
{
    while (parameters.data) {
        struct text value = text_cut(&parameters, ';');
        if (text_is_caseless(text_trim(text_cut(&value, '=')), "q")) {
            value = text_trim(value);
            int64_t zero;
            return text_is(text_cut(&value, '.'), "0") &&
                   (value.length == 0 || text_to_number(value, 0, 0, &zero));
        }
    }
    return false;
}

static void read_accept(struct text list, struct head *head)
{
    while (list.data) {
        struct text parameters = text_cut(&list, ',');
        struct text type = text_trim(text_cut(&parameters, ';'));
        if (!has_zero_weight(parameters)) {
            head->accepts_json |= text_is_caseless(type, "application/json");
            head->accepts_text |= text_is_caseless(type, "text/plain");
        }
    }
}

static enum MHD_Result survey_header(void *context, enum MHD_ValueKind kind, const char *key,
                                     size_t key_length, const char *data, size_t length)
{
    (void)kind;
    struct survey *survey = context;
    struct text name = {key, key_length};
    struct text value = text_trim((struct text){data, length});
    if (text_is_caseless(name, "Host")) {
        survey->hosts++;
    } else if (text_is_caseless(name, "Accept")) {
        read_accept(value, survey->head);
    } else if (text_is_caseless(name, "Authorization")) {
        survey->head->authorization = value;
    } else if (text_is_caseless(name, "Idempotency-Key")) {
        survey->head->idempotency_key = value;
        survey->head->idempotency_keys++;
    } else if (text_is_caseless(name, "Content-Type")) {
        survey->head->has_form =
            text_is_caseless(text_trim(text_cut(&value, ';')), "application/x-www-form-urlencoded");
    } else if (text_is_caseless(name, "Content-Length")) {
        if (++survey->lengths > 1 ||
            !text_to_number(value, 0, INT64_MAX, &survey->head->content_length)) {
            survey->problem = "Content-Length must be one number";
        }
    } else if (text_is_caseless(name, "Transfer-Encoding")) {
        /* Untrimmed, since that is how libmicrohttpd decides whether to read chunks. */
        if (++survey->encodings > 1 || !text_is_caseless((struct text){data, length}, "chunked")) {
            survey->problem = "Transfer-Encoding can only be chunked";
        }
    } else if (key_length == 0 || text_trim(name).length != key_length) {
        survey->problem = "a header's name is empty, or has space around it";
    }
    return MHD_YES;
}

bool head_read(struct MHD_Connection *connection, const char *version, struct head *head,
               struct fault *fault)
{
    if (MHD_get_connection_info(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size >
        HEAD_BYTES_MAX) {
        return refuse(fault, FAULT_HEADERS_TOO_LARGE,
                      "the request line and headers are longer than %d bytes", HEAD_BYTES_MAX);
    }
    *head = (struct head){0};
    struct survey survey = {.head = head};
    MHD_get_connection_values_n(connection, MHD_HEADER_KIND, survey_header, &survey);
    bool is_old = strcmp(version, MHD_HTTP_VERSION_1_0) == 0;
    if (survey.encodings > 0 && (survey.lengths > 0 || is_old)) {
        survey.problem = "Transfer-Encoding goes with neither Content-Length nor HTTP/1.0";
    } else if (survey.hosts > 1 || (survey.hosts == 0 && !is_old)) {
        survey.problem = "a request needs one Host header";
    }
    return !survey.problem || refuse(fault, FAULT_BAD_REQUEST, "%s", survey.problem);
}

struct text head_token(struct text authorization, char scratch[HEAD_TOKEN_SIZE])
{
    struct text scheme = text_cut(&authorization, ' ');
    struct text value = text_trim(authorization);
    if (text_is_caseless(scheme, "Bearer")) {
        return value;
    }
    struct text user_and_password = {scratch, 0};
    if (!text_is_caseless(scheme, "Basic") || !value.data ||
        sodium_base642bin((unsigned char *)scratch, HEAD_TOKEN_SIZE, value.data, value.length, NULL,
                          &user_and_password.length, NULL, sodium_base64_VARIANT_ORIGINAL) != 0) {
        return (struct text){0};
    }
    text_cut(&user_and_password, ':');
    return user_and_password;
}
