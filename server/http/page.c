#include "page.h"

#include "exchange.h"

/* The page may load and ask only its own node, and cannot turn text into markup. */
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "                                \
    "require-trusted-types-for 'script'"

#define SCRIPT "text/javascript;charset=UTF-8"

static const unsigned char page[] = {
#include "server/web/status.html.inc"
};

static const struct file {
    const char *name, *type;
    const unsigned char *text;
} files[] = {
    /* clang-format off */
    {"status.css", "text/css;charset=UTF-8", (const unsigned char[]){
#include "server/web/status.css.inc"
    }},
    {"api.js", SCRIPT, (const unsigned char[]){
#include "server/web/api.js.inc"
    }},
    {"cards.js", SCRIPT, (const unsigned char[]){
#include "server/web/cards.js.inc"
    }},
    {"commands.js", SCRIPT, (const unsigned char[]){
#include "server/web/commands.js.inc"
    }},
    {"decoder.js", SCRIPT, (const unsigned char[]){
#include "server/web/decoder.js.inc"
    }},
    {"format.js", SCRIPT, (const unsigned char[]){
#include "server/web/format.js.inc"
    }},
    {"nodes.js", SCRIPT, (const unsigned char[]){
#include "server/web/nodes.js.inc"
    }},
    {"session.js", SCRIPT, (const unsigned char[]){
#include "server/web/session.js.inc"
    }},
    {"status.js", SCRIPT, (const unsigned char[]){
#include "server/web/status.js.inc"
    }},
    {"tags.js", SCRIPT, (const unsigned char[]){
#include "server/web/tags.js.inc"
    }},
    {"verdict.js", SCRIPT, (const unsigned char[]){
#include "server/web/verdict.js.inc"
    }},
    {"view.js", SCRIPT, (const unsigned char[]){
#include "server/web/view.js.inc"
    }},
    /* clang-format on */
};

static void send_file(struct exchange *exchange, const char *type, const unsigned char *text)
{
    reply_bytes(exchange, MHD_HTTP_OK, type, text_of((const char *)text));
    reply_add_header(exchange, MHD_HTTP_HEADER_CONTENT_SECURITY_POLICY, POLICY);
}

void page_answer(struct exchange *exchange)
{
    send_file(exchange, "text/html;charset=UTF-8", page);
}

void page_answer_file(struct exchange *exchange)
{
    for (size_t i = 0; i < sizeof files / sizeof files[0]; i++) {
        if (text_is(exchange->argument, files[i].name)) {
            send_file(exchange, files[i].type, files[i].text);
            return;
        }
    }
    struct fault fault;
    fault_set(&fault, FAULT_NOT_FOUND, "the status page has no such file");
    reply_fault(exchange, &fault);
}

void page_redirect(struct exchange *exchange)
{
    reply_bytes(exchange, MHD_HTTP_FOUND, REPLY_TEXT, text_of("The status page is at /\n"));
    reply_add_header(exchange, MHD_HTTP_HEADER_LOCATION, "/");
}
