#include "reload.h"

#include "server/auth/certificate.h"
#include "server/auth/tokens.h"
#include "server/net/loop.h"

static void install(struct loop *loop, void *context)
{
    const struct credentials *credentials = context;
    loop->tokens = credentials->tokens;
    loop->certificate = credentials->certificate;
}

void reload_share(struct credentials *credentials, struct server *server)
{
    for (size_t i = 0; i < server->loop_count; i++) {
        loop_call(&server->loops[i], install, credentials);
    }
}

void reload_credentials(struct credentials *credentials, struct server *server)
{
    const struct credentials old = *credentials;
    struct fault fault;
    if (!credentials_read_tokens(credentials, server->settings, &fault)) {
        log_write(server->log, LEAF_LOG_ERROR, "the old tokens stay in force: %s", fault.message);
    }
    if (!credentials_read_certificate(credentials, server->settings, &fault)) {
        log_write(server->log, LEAF_LOG_ERROR, "the old certificate stays in force: %s",
                  fault.message);
    }
    reload_share(credentials, server);
    if (credentials->tokens != old.tokens) {
        tokens_free(old.tokens);
        log_write(server->log, LEAF_LOG_INFO, "reloaded the tokens");
    }
    if (credentials->certificate != old.certificate) {
        certificate_release(old.certificate);
        log_write(server->log, LEAF_LOG_INFO, "reloaded the certificate");
    }
    if (!old.tokens && !old.certificate) {
        log_write(server->log, LEAF_LOG_INFO, "there are no tokens and no certificate to reload");
    }
}
