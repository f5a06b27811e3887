/* The manual and the shipped file say what the tables of settings and commands say. */
#include "server/ctl/commands.h"
#include "settings/table.h"
#include "tests/support/test.h"

TEST(the_settings_page_has_a_row_for_each_setting_with_its_default)
{
    const char *page = file_text("docs/settings.md");
    for (const struct setting *row = setting_table; row < setting_table + SETTING_COUNT; row++) {
        assert_contains(page, row->fallback != NULL
                                  ? textf("\n| `%s` | `%s` |", row->name, row->fallback)
                                  : textf("\n| `%s` | ", row->name));
    }
    const char *java_leafs_keys = strstr(page, "| Java Leaf's key");
    ck_assert_uint_eq(text_count(page, "\n| `leaf.") - text_count(java_leafs_keys, "\n| `leaf."),
                      SETTING_COUNT);
}

TEST(the_shipped_file_shows_each_setting_with_its_default_or_a_valid_example)
{
    char *file = file_text("conf/leaf.properties");
    char *only_line_in_force = strstr(file, "\nleaf.listen=");
    ck_assert_ptr_nonnull(only_line_in_force);
    file = textf("%.*s\n#%s", (int)(only_line_in_force - file), file, only_line_in_force + 1);
    assert_lacks(file, "\nleaf.");
    for (const struct setting *row = setting_table; row < setting_table + SETTING_COUNT; row++) {
        assert_contains(file, row->fallback != NULL ? textf("\n#%s=%s\n", row->name, row->fallback)
                                                    : textf("\n#%s=", row->name));
    }
    ck_assert_uint_eq(text_count(file, "\n#leaf."), SETTING_COUNT);

    for (char *line = file; (line = strstr(line, "\n#leaf.")) != NULL;) {
        line[1] = ' ';
    }
    leaf_settings *settings = leaf_settings_new(NULL, NULL);
    leaf_error error;
    ck_assert_msg(leaf_settings_read_file(settings, temp_file("all", file), &error) == LEAF_OK,
                  "%s", error.message);
    leaf_settings_free(settings);
}

static size_t rows_of_table(const char *page, const char *heading)
{
    const char *start = strstr(page, heading);
    ck_assert_ptr_nonnull(start);
    return text_count(textf("%.*s", (int)(strstr(start, "\n\n") - start), start), "\n| `");
}

static const char *row_for(const char *name, const char *arguments)
{
    bool has_arguments = arguments != NULL && arguments[0] != '\0';
    return has_arguments ? textf("\n| `%s %s` |", name, arguments) : textf("\n| `%s` |", name);
}

TEST(the_leafctl_page_has_a_row_for_each_command_and_option)
{
    const char *page = file_text("docs/leafctl.md");
    size_t commands = 0;
    for (; ctl_commands[commands].name != NULL; commands++) {
        assert_contains(page,
                        row_for(ctl_commands[commands].name, ctl_commands[commands].operands));
    }
    ck_assert_uint_eq(rows_of_table(page, "| Command |"), commands);
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        assert_contains(page, row_for(ctl_options[i].flag, ctl_options[i].argument));
    }
    ck_assert_uint_eq(rows_of_table(page, "| Option |"), OPTION_COUNT);
}
