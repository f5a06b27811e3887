/* The manual and the shipped file say what the tables of settings and commands say. */
#include "server/ctl/commands.h"
#include "settings/names.h"
#include "settings/table.h"
#include "tests/support/test.h"

TEST(every_setting_that_the_settings_page_names_exists)
{
    const char *at = file_text("docs/settings.md");
    assert_contains(at, "(../conf/leaf.properties)");
    while ((at = strstr(at + 1, "`leaf.")) != NULL) {
        const char *name = textf("%.*s", (int)strcspn(at + 1, "`="), at + 1);
        enum setting_id id;
        ck_assert_msg(name_find(name, AS_KEY, &id) || strcmp(name, "leaf.properties") == 0,
                      "there is no setting %s", name);
    }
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

TEST(the_leafctl_page_has_a_use_for_each_command)
{
    const char *start = strstr(file_text("docs/leafctl.md"), "| To | Use |");
    ck_assert_ptr_nonnull(start);
    const char *table = textf("%.*s", (int)(strstr(start, "\n\n") - start), start);
    size_t commands = 0;
    for (; ctl_commands[commands].name != NULL; commands++) {
        assert_contains(table, textf("`%s`", ctl_commands[commands].name));
    }
    ck_assert_uint_eq(text_count(table, "`"), 2 * commands);
}
