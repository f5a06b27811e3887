#include "text_file.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

leaf_status text_file_read(const char *purpose, const char *path, char *text, size_t size,
                           leaf_error *error)
{
    FILE *file = fopen(path, "re");
    size_t length = file == NULL ? 0 : fread(text, 1, size, file);
    int problem = file == NULL || ferror(file) ? errno : 0;
    if (file != NULL) {
        fclose(file);
    }
    if (problem != 0) {
        return fail(error, LEAF_MISCONFIGURED, "cannot read %s %s: %s", purpose, path,
                    strerror(problem));
    }
    if (length == size) {
        return fail(error, LEAF_MISCONFIGURED, "%s %s is longer than %zu bytes", purpose, path,
                    size - 1);
    }
    if (memchr(text, '\0', length) != NULL) {
        return fail(error, LEAF_MISCONFIGURED,
                    "%s %s holds NUL bytes, as UTF-16 does; save it as UTF-8", purpose, path);
    }
    text[length] = '\0';
    return LEAF_OK;
}

size_t length_without_trailing(const char *text, const char *stray)
{
    size_t length = strlen(text);
    while (length > 0 && strchr(stray, text[length - 1]) != NULL) {
        length--;
    }
    return length;
}

leaf_status text_file_read_line(const char *purpose, const char *path, char *line, size_t size,
                                leaf_error *error)
{
    TRY(text_file_read(purpose, path, line, size, error));
    char *start = line + (strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    start += strspn(start, " \t\r\n");
    start[strcspn(start, "\r\n")] = '\0';
    start[length_without_trailing(start, " \t")] = '\0';
    memmove(line, start, strlen(start) + 1);
    return LEAF_OK;
}
