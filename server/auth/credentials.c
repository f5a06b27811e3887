#include "credentials.h"

#include "certificate.h"
#include "tokens.h"

bool credentials_read_tokens(struct credentials *credentials, const leaf_settings *settings,
                             struct fault *fault)
{
    const char *path = leaf_settings_text(settings, "leaf.auth.file");
    return !path || tokens_read(path, &credentials->tokens, fault);
}

bool credentials_read_certificate(struct credentials *credentials, const leaf_settings *settings,
                                  struct fault *fault)
{
    const char *chain = leaf_settings_text(settings, "leaf.tls.cert");
    const char *key = leaf_settings_text(settings, "leaf.tls.key");
    /* leaf_open refuses one without the other. */
    return !chain || !key || certificate_read(chain, key, &credentials->certificate, fault);
}

bool credentials_read(struct credentials *credentials, const leaf_settings *settings,
                      struct fault *fault)
{
    *credentials = (struct credentials){0};
    return credentials_read_tokens(credentials, settings, fault) &&
           credentials_read_certificate(credentials, settings, fault);
}

void credentials_free(struct credentials *credentials)
{
    tokens_free(credentials->tokens);
    certificate_release(credentials->certificate);
}
