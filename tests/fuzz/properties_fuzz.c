/* Settings files: any text is read or refused, and an entry that is written out again with every
 * byte escaped reads the same. */
#include "fuzz.h"
#include "leaf.h"
#include "settings/properties.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct entry {
    const char *key, *value;
    int times_read;
};

static char *write_escaped(char *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++) {
        out += sprintf(out, *at < 0x80 ? "\\u%04x" : "\\%c", *at);
    }
    return out;
}

static void compare(void *context, const struct property *read)
{
    struct entry *entry = context;
    assert(strcmp(read->key, entry->key) == 0 && strcmp(read->value, entry->value) == 0);
    entry->times_read++;
}

static void rewrite(void *context, const struct property *read)
{
    (void)context;
    if (read->key == NULL) {
        return;
    }
    char *text = calloc(strlen(read->key) + strlen(read->value) + 1, 6);
    write_escaped(stpcpy(write_escaped(text, read->key), "="), read->value);
    struct entry entry = {read->key, read->value, 0};
    properties_parse(text, compare, &entry);
    assert(entry.times_read == 1);
    free(text);
}

static void read_as_file(const char *text)
{
    int file = memfd_create("leaf.properties", 0);
    dprintf(file, "%s", text);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    setenv("SET", "value", 1);
    leaf_settings *settings = leaf_settings_new(NULL, NULL);
    leaf_error error;
    if (leaf_settings_read_file(settings, path, &error) != LEAF_OK) {
        assert(strstr(error.message, path) != NULL);
    }
    leaf_settings_free(settings);
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    properties_parse(text, rewrite, NULL);
    read_as_file(text);
    free(text);
    return 0;
}
