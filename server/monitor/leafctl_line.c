#include "leafctl_line.h"

#include "base/error.h"

#include <glib.h>
#include <libgen.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_word(FILE *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-:";
    const bool is_plain = word[0] != '\0' && word[strspn(word, plain)] == '\0';
    char *quoted = g_shell_quote(word);
    fputs(is_plain ? word : quoted, out);
    g_free(quoted);
}

static void write_flag(FILE *out, const char *flag, const char *value)
{
    fprintf(out, " %s ", flag);
    write_word(out, value);
}

static void write_path_flag(FILE *out, const char *flag, const char *path)
{
    char absolute[PATH_MAX];
    if (path) {
        write_flag(out, flag, realpath(path, absolute) ? absolute : path);
    }
}

/* The one beside leafd, which need not be on the PATH. */
static void write_program(FILE *out)
{
    char self[PATH_MAX] = "", path[PATH_MAX + sizeof "/leafctl"];
    const bool found = readlink("/proc/self/exe", self, sizeof self - 1) > 0;
    snprintf(path, sizeof path, "%s/leafctl", dirname(self));
    write_word(out, found && access(path, X_OK) == 0 ? path : "leafctl");
}

/* The last that leafd was given, if it can be read again, which a pipe cannot. */
static const char *settings_file(char *const *arguments)
{
    const char *path = getenv("LEAF_CONFIG");
    for (; *arguments; arguments++) {
        if (strcmp(*arguments, "--config") == 0) {
            path = arguments[1];
        } else if (g_str_has_prefix(*arguments, "--config=")) {
            path = *arguments + strlen("--config=");
        }
    }
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISREG(status.st_mode) ? path : NULL;
}

/* The value in force, or NULL if there is none or the file gives it. */
static const char *unless_in_file(const leaf_settings *of_file, const leaf_settings *settings,
                                  const char *name)
{
    const char *value = leaf_settings_text(settings, name);
    const char *in_file = leaf_settings_text(of_file, name);
    return value && (!in_file || strcmp(value, in_file) != 0) ? value : NULL;
}

static void write_secret(FILE *out, const char *variable)
{
    fprintf(out, "%s=\"${%s:?}\" ", variable, variable);
}

static void write_for_database(FILE *out, const leaf_settings *settings, const char *file)
{
    leaf_settings *of_file = leaf_settings_new(NULL, NULL);
    leaf_error error;
    if (file && leaf_settings_read_file(of_file, file, &error) != LEAF_OK) {
        file = NULL;
        leaf_settings_free(of_file);
        of_file = leaf_settings_new(NULL, NULL);
    }
    const char *url = unless_in_file(of_file, settings, "leaf.db.url");
    const char *user = unless_in_file(of_file, settings, "leaf.db.user");
    const char *password_file = leaf_settings_text(settings, "leaf.db.password_file");
    if (url && strpbrk(url, "@?")) {
        write_secret(out, "LEAF_DB_URL");
        url = NULL;
    }
    if (!password_file && unless_in_file(of_file, settings, "leaf.db.password")) {
        write_secret(out, "LEAF_DB_PASSWORD");
    }
    write_program(out);
    write_path_flag(out, "--config", file);
    if (url) {
        write_flag(out, "--db-url", url);
    }
    if (user) {
        write_flag(out, "--db-user", user);
    }
    write_path_flag(out, "--db-password-file", password_file);
    leaf_settings_free(of_file);
}

struct leafctl_line leafctl_line_new(const leaf_settings *settings, char *const *arguments)
{
    struct passwd entry, *found = NULL;
    char buffer[4096];
    getpwuid_r(geteuid(), &entry, buffer, sizeof buffer, &found);
    /* systemd sets the variable, and nobody can log in as its service's user. */
    if (found && strcmp(found->pw_name, "leafd") == 0 && getenv("INVOCATION_ID")) {
        return (struct leafctl_line){.command = allocated(strdup("sudo leafctl-service"))};
    }
    struct leafctl_line line = {.user = found ? allocated(strdup(found->pw_name)) : NULL};
    size_t length;
    FILE *out = allocated(open_memstream(&line.command, &length));
    if (strcmp(leaf_settings_text(settings, "leaf.db.url"), "embedded") == 0) {
        write_program(out);
        write_flag(out, "--db-url", "embedded");
    } else {
        write_for_database(out, settings, settings_file(arguments));
    }
    write_path_flag(out, "--data-dir", leaf_settings_text(settings, "leaf.data_dir"));
    if (fclose(out) != 0) {
        abort(); /* out of memory */
    }
    return line;
}

void leafctl_line_free(struct leafctl_line *line)
{
    free(line->command);
    free(line->user);
}
