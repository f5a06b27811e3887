/* Database URLs: any text gives a whole address or an error, and any password survives encoding. */
#include "fuzz.h"
#include "settings/url.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void read_as_url(const char *text)
{
    struct db_address address;
    leaf_error error;
    if (url_parse(text, &address, &error) == LEAF_OK && !address.embedded) {
        const char *host = address.servers->host;
        assert(host[0] == '/' || (host[0] != '\0' && strpbrk(host, ",@/") == NULL));
        assert(address.server_count >= 1 && address.server_count <= DB_SERVERS_MAX);
        char described[128];
        url_describe(&address, described, sizeof described);
        assert(address.servers->port >= 1 && address.servers->port <= 65535);
        assert(address.database[0] != '\0');
        assert(address.ssl_mode <= SSL_VERIFY_IDENTITY);
    }
}

static void read_as_password(const char *text)
{
    struct db_address address;
    char url[3 * sizeof address.password + 32];
    char *end = stpcpy(url, "mysql://user:");
    size_t length = strnlen(text, sizeof address.password - 1);
    for (size_t i = 0; i < length; i++) {
        end += sprintf(end, "%%%02x", (unsigned char)text[i]);
    }
    stpcpy(end, "@host/ids");
    leaf_error error;
    leaf_status status = url_parse(url, &address, &error);
    assert(status == LEAF_OK);
    assert(strlen(address.password) == length && memcmp(address.password, text, length) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    read_as_url(text);
    read_as_password(text);
    free(text);
    return 0;
}
