#include "certificate.h"

#include "base/error.h"

#include <stdatomic.h>

struct certificate {
    atomic_size_t holders;
    gnutls_certificate_credentials_t credentials;
};

bool certificate_read(const char *chain_path, const char *key_path,
                      struct certificate **certificate, struct fault *fault)
{
    gnutls_certificate_credentials_t credentials;
    if (gnutls_certificate_allocate_credentials(&credentials) < 0) {
        abort();
    }
    int status = gnutls_certificate_set_x509_key_file(credentials, chain_path, key_path,
                                                      GNUTLS_X509_FMT_PEM);
    if (status < 0) {
        gnutls_certificate_free_credentials(credentials);
        return give_up(fault, "cannot use leaf.tls.cert %s with leaf.tls.key %s: %s", chain_path,
                       key_path, gnutls_strerror(status));
    }
    *certificate = allocated(malloc(sizeof **certificate));
    **certificate = (struct certificate){.holders = 1, .credentials = credentials};
    return true;
}

void certificate_present(struct certificate *certificate, gnutls_session_t session)
{
    atomic_fetch_add(&certificate->holders, 1);
    gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, certificate->credentials);
}

void certificate_release(struct certificate *certificate)
{
    if (certificate && atomic_fetch_sub(&certificate->holders, 1) == 1) {
        gnutls_certificate_free_credentials(certificate->credentials);
        free(certificate);
    }
}
