/* The certificate chain and key for HTTPS. Connections hold on to the one they started with, so it
 * can be replaced while they run. */
#ifndef SERVER_AUTH_CERTIFICATE_H
#define SERVER_AUTH_CERTIFICATE_H

#include "server/common/fault.h"

#include <gnutls/gnutls.h>

struct certificate;

/* Reads two PEM files, whose key and certificate must match. The caller holds the result. */
LEAF_CHECKED bool certificate_read(const char *chain_path, const char *key_path,
                                   struct certificate **certificate, struct fault *fault);

/* Makes a session that has not shaken hands yet present the certificate, and adds a holder. */
void certificate_present(struct certificate *certificate, gnutls_session_t session);

/* The last holder frees it. Accepts NULL. */
void certificate_release(struct certificate *certificate);

#endif
