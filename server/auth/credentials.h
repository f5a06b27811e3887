/* The token file and the certificate, as the settings name them. */
#ifndef SERVER_AUTH_CREDENTIALS_H
#define SERVER_AUTH_CREDENTIALS_H

#include "server/common/fault.h"

/* Each is NULL unless the settings name it. */
struct credentials {
    struct tokens *tokens;
    struct certificate *certificate;
};

/* Free `credentials` whether or not this succeeds. */
LEAF_CHECKED bool credentials_read(struct credentials *credentials, const leaf_settings *settings,
                                   struct fault *fault);

/* Each replaces one of the two without freeing it, and changes nothing if it fails. */
LEAF_CHECKED bool credentials_read_tokens(struct credentials *credentials,
                                          const leaf_settings *settings, struct fault *fault);
LEAF_CHECKED bool credentials_read_certificate(struct credentials *credentials,
                                               const leaf_settings *settings, struct fault *fault);

void credentials_free(struct credentials *credentials);

#endif
