#include "server/auth/tokens.h"
#include "tests/support/test.h"

static void free_tokens(void *tokens)
{
    tokens_free(tokens);
}

static struct tokens *parsed(const char *file)
{
    struct tokens *tokens;
    struct fault fault;
    ck_assert_msg(tokens_parse("tokens", text_of(file), &tokens, &fault), "%s", fault.message);
    test_defer(free_tokens, tokens);
    return tokens;
}

static enum fault_code ask(const struct tokens *tokens, const char *token, enum grant grant,
                           const char *tag)
{
    struct fault fault;
    return tokens_allow(tokens, text_of(token), grant, text_of(tag), &fault) ? FAULT_NONE
                                                                             : fault.code;
}

TEST(a_token_has_its_grants_and_no_others)
{
    struct tokens *tokens = parsed("shop orders a%20b %2A @uuid\nall *\nshop refunds\n");
    const char *granted[] = {"orders", "a b", "*", "refunds"};
    for (size_t i = 0; i < LENGTH(granted); i++) {
        ck_assert_int_eq(ask(tokens, "shop", GRANT_TAG, granted[i]), FAULT_NONE);
    }
    const char *withheld[] = {"order", "orders2", "Orders", "a%20b", "@uuid", ""};
    for (size_t i = 0; i < LENGTH(withheld); i++) {
        ck_assert_int_eq(ask(tokens, "shop", GRANT_TAG, withheld[i]), FAULT_FORBIDDEN);
    }
    ck_assert_int_eq(ask(tokens, "shop", GRANT_UUID, ""), FAULT_NONE);
    ck_assert_int_eq(ask(tokens, "shop", GRANT_SNOWFLAKE, ""), FAULT_FORBIDDEN);
    ck_assert_int_eq(ask(tokens, "all", GRANT_TAG, "anything"), FAULT_NONE);
    ck_assert_int_eq(ask(tokens, "all", GRANT_STATUS, ""), FAULT_FORBIDDEN);
}

TEST(only_the_whole_token_is_known)
{
    struct tokens *tokens = parsed("secret *\n");
    ck_assert_int_eq(ask(tokens, "secret", GRANT_NONE, ""), FAULT_NONE);
    const char *strangers[] = {"", "secre", "secret1", "Secret", "anonymous", "*"};
    for (size_t i = 0; i < LENGTH(strangers); i++) {
        ck_assert_int_eq(ask(tokens, strangers[i], GRANT_TAG, "t"), FAULT_UNAUTHORIZED);
    }
}

TEST(a_random_token_may_start_with_a_mark_and_a_tag_may_if_it_is_encoded)
{
    struct tokens *tokens = parsed("//Kq3vX+9bTzW0aLr5uYhg== %21urgent\n");
    ck_assert_int_eq(ask(tokens, "//Kq3vX+9bTzW0aLr5uYhg==", GRANT_TAG, "!urgent"), FAULT_NONE);
}

TEST(what_anonymous_may_use_every_known_token_may_too)
{
    struct tokens *tokens = parsed("anonymous open\nsecret closed\n");
    ck_assert_int_eq(ask(tokens, "", GRANT_TAG, "open"), FAULT_NONE);
    ck_assert_int_eq(ask(tokens, "secret", GRANT_TAG, "open"), FAULT_NONE);
    ck_assert_int_eq(ask(tokens, "", GRANT_TAG, "closed"), FAULT_UNAUTHORIZED);
    ck_assert_int_eq(ask(tokens, "wrong", GRANT_TAG, "open"), FAULT_UNAUTHORIZED);
}

TEST(admin_is_only_for_a_secret_token_that_names_it)
{
    struct tokens *tokens = parsed("anonymous *\nshop * @status\ndeploy @admin\n");
    ck_assert_int_eq(ask(tokens, "deploy", GRANT_ADMIN, ""), FAULT_NONE);
    ck_assert_int_eq(ask(tokens, "shop", GRANT_ADMIN, ""), FAULT_FORBIDDEN);
    ck_assert_int_eq(ask(tokens, "", GRANT_ADMIN, ""), FAULT_UNAUTHORIZED);
    ck_assert_int_eq(ask(NULL, "deploy", GRANT_ADMIN, ""), FAULT_DISABLED);
    struct fault fault;
    ck_assert(!tokens_parse("tokens", text_of("a b\nanonymous * @admin"), &tokens, &fault));
    assert_contains(fault.message, "tokens:2: anonymous cannot have @admin");
    ck_assert(!tokens_parse("tokens", text_of("Anonymous @admin"), &tokens, &fault));
}

static const char *const untidy_files[] = {
    "one a\ntwo b",
    "\xEF\xBB\xBFone a\r\ntwo b\r\n",
    "one a\rtwo b\r",
    "\n\n  one \t a  \n\t\n\ttwo\tb\t\n\n",
    "# \xE4\xBB\xA4\xE7\x89\x8C c\none a # c\n  #two c\ntwo b\n",
};

TEST_EACH(an_untidy_file_reads_like_a_clean_one, LENGTH(untidy_files))
{
    struct tokens *tokens = parsed(untidy_files[_i]);
    ck_assert_int_eq(ask(tokens, "one", GRANT_TAG, "a"), FAULT_NONE);
    ck_assert_int_eq(ask(tokens, "two", GRANT_TAG, "b"), FAULT_NONE);
    ck_assert_int_eq(ask(tokens, "one", GRANT_TAG, "c"), FAULT_FORBIDDEN);
    ck_assert_int_eq(ask(tokens, "one", GRANT_TAG, "two"), FAULT_FORBIDDEN);
    ck_assert_int_eq(ask(tokens, "#two", GRANT_TAG, "c"), FAULT_UNAUTHORIZED);
}

static const struct {
    const char *file, *complaint;
} bad_files[] = {
    {"# nothing\n", "tokens holds no token"},
    {"ok *\nsecret\n", "tokens:2: the token has no grants"},
    {"ok *\r\n\r\nsecret @secret\r\n", "tokens:3: a grant with @"},
    {"secret 50%\n", "tokens:1: a tag has a %"},
    {"secret secret%00\n", "tokens:1: the tag holds the control character"},
    {"secret\xC2\xA0orders\n", "tokens:1: a token is"},
    {"ok *\n! secret takes orders\n", "tokens:2: this looks like a comment"},
    {";secret takes orders\n", "tokens:1: this looks like a comment"},
    {"// secret takes orders\n", "tokens:1: this looks like a comment"},
    {"REM secret takes orders\n", "tokens:1: this looks like a comment"},
    {"-------------------- secret ----\n", "tokens:1: this looks like a comment"},
    {"checkout: secret orders\n", "tokens:1: this looks like a comment or a label"},
    {"secret orders // was *\n", "tokens:1: only # starts a comment"},
    {"secret orders ! not refunds\n", "tokens:1: only # starts a comment"},
    {"token = secret\n", "tokens:1: only # starts a comment, and only a space"},
    {"\xFF\xFEs", "UTF-8"},
};

TEST_EACH(a_bad_file_is_refused_by_line_without_being_quoted, LENGTH(bad_files))
{
    struct tokens *tokens;
    struct fault fault;
    ck_assert(!tokens_parse("tokens", text_of(bad_files[_i].file), &tokens, &fault));
    assert_contains(fault.message, bad_files[_i].complaint);
    assert_lacks(fault.message, "secret");
}

TEST(a_file_that_cannot_be_read_or_never_ends_is_refused)
{
    struct tokens *tokens;
    struct fault fault;
    ck_assert(!tokens_read(temp_path("absent"), &tokens, &fault));
    assert_contains(fault.message, "leaf.auth.file: cannot open");
    ck_assert(!tokens_read(temp_folder(), &tokens, &fault));
    assert_contains(fault.message, "Is a directory");
    ck_assert(!tokens_read("/dev/zero", &tokens, &fault));
    assert_contains(fault.message, "larger than 16 MiB");
}
