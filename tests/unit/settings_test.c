#include "settings/names.h"
#include "settings/settings.h"
#include "tests/support/test.h"

#include <sched.h>
#include <unistd.h>

/* What came of reading settings and resolving them. */
struct loaded {
    leaf_settings *settings;
    struct config config;
    const char *error, *warnings, *rest;
};

static void keep_warning(void *context, leaf_log_level level, const char *message)
{
    struct loaded *loaded = context;
    ck_assert_int_eq(level, LEAF_LOG_WARN);
    loaded->warnings = textf("%s%s\n", loaded->warnings, message);
}

static void free_settings(void *settings)
{
    leaf_settings_free(settings);
}

static struct loaded *load_flags(const char *const *flags)
{
    struct loaded *loaded = test_alloc(sizeof *loaded);
    loaded->error = loaded->warnings = loaded->rest = "";
    loaded->settings = leaf_settings_new(keep_warning, loaded);
    test_defer(free_settings, loaded->settings);

    char *argv[16] = {"program"};
    int argc = 1;
    for (; flags != NULL && *flags != NULL; flags++) {
        argv[argc++] = textf("%s", *flags);
    }
    leaf_error error;
    if (leaf_settings_load(loaded->settings, &argc, argv, &error) != LEAF_OK ||
        settings_resolve(loaded->settings, &loaded->config, &error) != LEAF_OK) {
        loaded->error = textf("%s", error.message);
    }
    for (int i = 1; i < argc; i++) {
        loaded->rest = textf("%s<%s>", loaded->rest, argv[i]);
    }
    return loaded;
}

static struct loaded *load_file(const char *text)
{
    return load_flags(ARGS("--config", temp_file("leaf.properties", text)));
}

static const char *text_in(const struct loaded *loaded, const char *name)
{
    ck_assert_str_eq(loaded->error, "");
    return leaf_settings_text(loaded->settings, name);
}

TEST(the_defaults_are_leafs_layout_on_the_embedded_store_at_loopback)
{
    struct loaded *loaded = load_flags(NULL);
    ck_assert_str_eq(text_in(loaded, "leaf.listen"), "127.0.0.1:8080");
    ck_assert_ptr_null(text_in(loaded, "leaf.redis.listen"));
    ck_assert(loaded->config.db.embedded && !leaf_settings_name_a_store(loaded->settings));
    ck_assert_int_eq(loaded->config.timeout_ms, 3000);
    ck_assert_int_eq(loaded->config.segment.step_max, INT64_MAX);
    ck_assert_int_eq(loaded->config.snowflake.pinned_worker, -1);
    const struct layout *layout = &loaded->config.snowflake.layout;
    ck_assert(layout->time_bits == 41 && layout->datacenter_bits == 0);
    ck_assert(layout->worker_bits == 10 && layout->sequence_bits == 12);
    ck_assert(layout->epoch_ms == 1288834974657 && layout->lease_from == 512);
}

TEST(flags_override_the_environment_which_overrides_the_file)
{
    const char *path = temp_file("f", "leaf.name=file\nleaf.timeout=1s\nleaf.drain=1s");
    setenv("LEAF_TIMEOUT", "2s", 1);
    setenv("LEAF_DRAIN", "2s", 1);
    struct loaded *loaded = load_flags(ARGS("--drain=3s", "--config", path));
    ck_assert_str_eq(text_in(loaded, "leaf.name"), "file");
    ck_assert_str_eq(text_in(loaded, "leaf.timeout"), "2s");
    ck_assert_str_eq(text_in(loaded, "leaf.drain"), "3s");
}

TEST(a_variable_reads_the_same_with_a_stray_line_end)
{
    setenv("LEAF_DB_URL", " mysql://db/ids \r", 1);
    setenv("LEAF_DB_PASSWORD", "ends in a blank \n", 1);
    const struct db_address *db = &load_flags(NULL)->config.db;
    ck_assert_str_eq(db->database, "ids");
    ck_assert_str_eq(db->password, "ends in a blank ");
}

TEST(a_variable_names_the_file_unless_a_flag_does)
{
    setenv("LEAF_CONFIG", temp_file("by-variable", "leaf.name=variable"), 1);
    ck_assert_str_eq(text_in(load_flags(NULL), "leaf.name"), "variable");
    ck_assert_str_eq(text_in(load_file("leaf.drain=1s"), "leaf.name"), "leaf");
}

TEST(every_setting_is_found_by_each_spelling_and_is_in_the_help)
{
    const char *help = test_keep(leaf_settings_help());
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        for (enum spelling spelling = AS_KEY; spelling <= AS_FLAG; spelling++) {
            enum setting_id found;
            ck_assert(
                name_find(name_spelled(setting_table[id].name, spelling).text, spelling, &found));
            ck_assert_int_eq(found, id);
        }
        assert_contains(help, textf("  %s ", name_spelled(setting_table[id].name, AS_FLAG).text));
    }
    assert_contains(name_spelled("leaf.db.password_file", AS_VARIABLE).text,
                    "LEAF_DB_PASSWORD_FILE");
    assert_contains(help, "--snowflake-lease-from N");
}

TEST(other_arguments_are_kept_in_order)
{
    struct loaded *loaded =
        load_flags(ARGS("tag", "--name", "a", "add", "--step=5", "--", "--name", "b"));
    ck_assert_str_eq(text_in(loaded, "leaf.name"), "a");
    ck_assert_str_eq(loaded->rest, "<tag><add><--step=5><--><--name><b>");
}

TEST(an_empty_value_never_turns_a_node_to_the_embedded_store)
{
    setenv("LEAF_DB_URL", "", 1);
    ck_assert(!load_file("leaf.db.url=mysql://db/ids\nleaf.jdbc.url=")->config.db.embedded);
    assert_contains(load_flags(ARGS("--db-url", ""))->error, "--db-url needs a value");
    assert_contains(load_flags(ARGS("--db-url"))->error, "--db-url needs a value");
    assert_contains(load_flags(ARGS("--name", "--db-url=embedded"))->error, "--name needs a value");
}

TEST(an_unknown_key_is_refused_with_its_line_and_the_nearest_name)
{
    assert_contains(load_file("# note\n\nleaf.db.uri=mysql://db/ids")->error,
                    "leaf.properties:3: unknown setting \"leaf.db.uri\" "
                    "(did you mean \"leaf.db.url\"?)");
    assert_contains(load_file("LEAF_DB_URL=embedded")->error, "is spelled leaf.db.url");
}

TEST(the_problems_of_every_source_are_told_at_once)
{
    const char *path = temp_file("f", "leaf.secure.enable=true\nleaf.name=sound\nredis.host=a\n"
                                      "leaf.name=C:\\users\nleaf.segment.enabled=true");
    setenv("LEAF_THREADS", "0", 1);
    const char *error = load_flags(ARGS("--config", path, "--drain"))->error;
    assert_contains(error, "/f:1: unknown setting \"leaf.secure.enable\"");
    assert_contains(error, " | line 3: unknown setting \"redis.host\" | line 4: \\u must be");
    assert_contains(error, "line 5: unknown setting \"leaf.segment.enabled\" (did you mean");
    assert_contains(error, " | bad LEAF_THREADS \"0\"");
    assert_contains(error, " | --drain needs a value");
}

TEST(problems_that_do_not_fit_in_the_error_are_counted)
{
    const char *error = load_file(text_repeat("leaf.colour=green\n", 100))->error;
    assert_contains(error, textf(" | and %zu more", 100 - text_count(error, "unknown setting")));
}

static const char *const wrapped_passwords[] = {
    "SECRET",        "c2VjSECRET==",   "my.SECRET:word",        "leaf.SECRET",
    "leaf_SECRET=1", "SpringSECRET=1", "my.SECRET@db:3306/ids", "a\nmy.SECRET=1",
};

TEST_EACH(a_line_that_may_be_a_wrapped_password_is_told_by_its_number_alone,
          LENGTH(wrapped_passwords))
{
    struct loaded *loaded = load_file(textf("leaf.db.password=\n%s\n", wrapped_passwords[_i]));
    assert_contains(loaded->error, "leaf.properties:2: not a setting");
    assert_lacks(textf("%s%s", loaded->error, loaded->warnings), "SECRET");
}

TEST(an_unknown_flag_is_refused_without_its_value)
{
    leaf_error error;
    leaf_settings_refuse_flag("--db-pasword=SECRET", &error);
    ck_assert_str_eq(error.message,
                     "unknown flag \"--db-pasword\" (did you mean \"--db-password\"?)");
}

TEST(every_unknown_variable_is_warned_of_but_those_of_kubernetes)
{
    setenv("LEAF_PORT", "tcp://10.0.0.1:8080", 1);
    setenv("LEAF_DB_PORT_3306_TCP_ADDR", "10.0.0.2", 1);
    setenv("LEAF_DB_SERVICE_HOST", "10.0.0.2", 1);
    setenv("LEAF_SERVICE_PORT_HTTP", "8080", 1);
    setenv("LEAF_SNOWFLAKE_PORT", "tcp://10.0.0.3:8080", 1);
    setenv("LEAF_TIMEOUTT", "1s", 1);
    setenv("LEAF_WORKER_ID", "SECRET", 1);
    struct loaded *loaded = load_flags(NULL);
    ck_assert_str_eq(loaded->error, "");
    ck_assert_str_eq(loaded->warnings, "LEAF_TIMEOUTT is ignored (did you mean LEAF_TIMEOUT?)\n"
                                       "LEAF_WORKER_ID is ignored: it is not a setting\n");
}

static const struct {
    const char *variable, *value, *cause;
} signs_of_a_store[] = {
    {"LEAF_DB_URL", "", "LEAF_DB_URL is empty"},
    {"LEAF_SEGMENT_URL", " \n", "LEAF_SEGMENT_URL is empty"},
    {"LEAF_CONFIG", "", "LEAF_CONFIG is empty"},
    {"LEAF_DB_USER", "leaf", "user or password is set"},
    {"LEAF_JDBC_PASSWORD", "SECRET", "user or password is set"},
    {"LEAF_DB_PASSWORD_FILE", "/no/such", "user or password is set"},
    {"LEAF_DB_HOST", "db", "LEAF_DB_HOST is not a setting"},
    {"LEAF_DATABASE", "mysql://leaf:SECRET@db/ids", "LEAF_DATABASE is not a setting"},
};

TEST_EACH(a_sign_that_a_database_was_meant_is_an_error_until_a_store_is_named,
          LENGTH(signs_of_a_store))
{
    setenv(signs_of_a_store[_i].variable, signs_of_a_store[_i].value, 1);
    assert_contains(load_flags(NULL)->error, signs_of_a_store[_i].cause);
    assert_lacks(load_flags(NULL)->error, "SECRET");
    struct loaded *loaded = load_flags(ARGS("--db-url", "embedded"));
    ck_assert_str_eq(loaded->error, "");
    ck_assert(loaded->config.db.named);
    assert_contains(loaded->warnings, ", but leaf.db.url is embedded");
}

TEST(zookeepers_address_counts_as_a_variable_too)
{
    setenv("LEAF_SNOWFLAKE_ZK_ADDRESS", "zk:2181", 1);
    assert_contains(load_flags(NULL)->error, "the same snowflake worker");
}

TEST(a_source_may_not_name_two_stores)
{
    setenv("LEAF_DB_URL", "mysql://db/ids", 1);
    setenv("LEAF_JDBC_URL", "mysql://db/ids", 1);
    ck_assert_str_eq(load_file("leaf.segment.url=mysql://db/other")->config.db.database, "ids");
    setenv("LEAF_JDBC_URL", "mysql://db/other", 1);
    assert_contains(load_flags(NULL)->error, "LEAF_JDBC_URL contradicts the LEAF_DB_URL");
}

static const struct {
    const char *text, *meaning;
} placeholders[] = {
    {"${SET}", "${as is}"},      {"a${SET:no}b", "a${as is}b"},
    {"${UNSET:a:b}", "a:b"},     {"${UNSET:}", ""},
    {"${EMPTY:no}", ""},         {"${UNSET:${EMPTY:{no}}a}b", "ab"},
    {"${UNSET:{a}b}}", "{a}b}"}, {"pa$$w{o}rd$", "pa$$w{o}rd$"},
    {"${LEAF_PW}", "mine"},
};

TEST_EACH(a_placeholder_is_filled_in_as_spring_would, LENGTH(placeholders))
{
    setenv("SET", "${as is}\n", 1);
    setenv("EMPTY", "", 1);
    setenv("LEAF_PW", "mine", 1);
    struct loaded *loaded = load_file(textf("leaf.jdbc.url=mysql://db/ids\nleaf.name=${LEAF_PW}\n"
                                            "leaf.jdbc.password=%s",
                                            placeholders[_i].text));
    ck_assert_str_eq(textf("%s%s", loaded->error, loaded->warnings), "");
    ck_assert_str_eq(loaded->config.db.password, placeholders[_i].meaning);
}

static const char *const misread_paths[] = {
    "\"/srv/ids\"",
    "'/srv/ids'",
    "“/srv/ids”",
    "`pwd`/ids",
    "$HOME/ids",
    "/srv/$USER",
    "%APPDATA%/ids",
    "/srv/ids # the store",
    "/srv/ids\t; the store",
    "/srv/ids // the store",
    "/srv/ids;",
    "=/srv/ids",
    "C:/ids",
    "file:/srv/ids",
    "@data.dir@",
    "/srv/{{ name }}",
    "\xC2\xA0/srv/ids",
    "/srv/ids\xE3\x80\x80",
    "/srv/ids leaf.name=a",
};

TEST_EACH(text_that_others_would_read_otherwise_is_no_path_in_any_source, LENGTH(misread_paths))
{
    const char *path = misread_paths[_i];
    assert_contains(load_file(textf("leaf.data_dir=%s", path))->error, "bad leaf.data_dir");
    assert_contains(load_flags(ARGS("--auth-file", path))->error, "bad --auth-file");
    assert_contains(load_file(textf("leaf.listen=unix:%s", path))->error, "bad leaf.listen");
    setenv("LEAF_DATA_DIR", path, 1);
    assert_contains(load_flags(NULL)->error, "bad LEAF_DATA_DIR");
}

TEST(an_odd_path_that_exists_is_kept_if_it_is_absolute_and_pointed_out_if_not)
{
    const char *path = temp_file("$ids", "");
    ck_assert_str_eq(load_flags(ARGS("--data-dir", path))->config.data_dir, path);
    ck_assert_int_eq(chdir(temp_path("")), 0);
    assert_contains(load_flags(ARGS("--data-dir", "$ids"))->error, "move it first");
}

static const struct {
    const char *name, *text;
    int64_t number;
} values[] = {
    {"leaf.timeout", "250ms", 250},
    {"leaf.timeout", "3 s", 3000},
    {"leaf.drain", "0", 0},
    {"leaf.segment.reserve_for", "24h", 86400000},
    {"leaf.segment.enable", "FALSE", 0},
    {"leaf.segment.step_max", "9223372036854775807", INT64_MAX},
    {"leaf.snowflake.worker", "010", 10},
    {"leaf.snowflake.worker", "none", -1},
    {"leaf.log.level", "warn", LEAF_LOG_WARN},
    {"leaf.snowflake.epoch", "0", 0},
    {"leaf.snowflake.epoch", "2016-05-20", 1463702400000},
    {"leaf.snowflake.epoch", "2010-11-04T01:42:54.657Z", 1288834974657},
    {"leaf.snowflake.epoch", "2016-05-20T00:00:00.5+08:00", 1463673600500},
    {"leaf.listen", "localhost:0 , [::1]:65535,unix:/run/a b", 3},
};

TEST_EACH(a_value_gives_its_number, LENGTH(values))
{
    setenv("TZ", "CST-8", 1);
    struct loaded *loaded = load_file(textf("%s=%s", values[_i].name, values[_i].text));
    ck_assert_str_eq(loaded->error, "");
    ck_assert_int_eq(leaf_settings_number(loaded->settings, values[_i].name), values[_i].number);
}

static const struct {
    const char *file, *cause;
} refusals[] = {
    {"leaf.timeout=3", ":1: bad leaf.timeout \"3\": expected a whole number and a unit"},
    {"leaf.timeout=0s", "from 1ms to 1h"},
    {"leaf.timeout=1.5s", "a whole number"},
    {"leaf.timeout=213503982335d", "from 1ms to 1h"},
    {"leaf.threads=-1", "from 1 to 256"},
    {"leaf.segment.step_max=9223372036854775808", "a whole number"},
    {"leaf.segment.enable=yes", "false|true"},
    {"leaf.name=\xD7\xA2\xB2\xE1", "UTF-8"},
    {"leaf.data_dir=~/ids", "only a shell"},
    {"", "holds no setting"},
    {"# leaf.name=a\nleaf.jdbc.url=\nspring.main.banner-mode=off", "holds no setting"},
    {"leaf.name=a\nleaf.db.url=", "leaf.db.url is empty"},
    {"leaf.name=a\nleaf.jdbc.url=${UNSET:}", "leaf.jdbc.url is empty"},
    {"leaf.name=a\nspring.datasource.url=jdbc:mysql://db/ids", "spring.datasource.url is not read"},
    {"leaf.db.url=embedded\nleaf.data_dir=${UNSET:}", "leaf.data_dir is set but empty"},
    {"leaf.db.url=mysql://db/ids\nleaf.db.url=embedded", ":2: leaf.db.url contradicts"},
    {"leaf.jdbc.url=mysql://db/a\nleaf.segment.url=mysql://db/b", "contradicts the leaf.jdbc.url"},
    {"leaf.jdbc.password=${UNSET}", "bad leaf.jdbc.password: the variable UNSET is not set"},
    {"leaf.jdbc.url=${spring.datasource.url:embedded}", "a placeholder must be"},
    {"leaf.data_dir=${UNSET:-/srv/ids}", "a placeholder must be"},
    {"leaf.name=${UNSET:a", "lacks its }"},
    {"leaf.name=${PATH:a", "lacks its }"},
    {"leaf.jdbc.password=ENC(abc)", "leaf.jdbc.password is encrypted"},
    {"leaf.name=a\nserver.ssl.key-store=a", "unknown setting \"server.ssl.key-store\""},
    {"leaf.segment.table-name=t_leaf_alloc", "unknown setting \"leaf.segment.table-name\""},
    {"leaf.name=a\nleaf.snowflake.address=zk", "the same snowflake worker"},
    {"leaf.listen=8080", "host:port"},
    {"leaf.listen=a:1,", "host:port"},
    {"leaf.listen=::1:80", "[v6]:port"},
    {"server.port=http", "bad server.port"},
    {"leaf.tls.cert=/cert.pem", "both"},
    {"leaf.segment.enable=false\nleaf.snowflake.enable=false", "both false"},
    {"leaf.db.url=mysql://db/ids\nleaf.db.password_file=/no/such", "leaf.db.password_file /no/"},
    {"leaf.snowflake.epoch=2023-02-30", "Unix milliseconds"},
    {"leaf.snowflake.epoch=2023-02-01T00:00:00", "its zone"},
    {"leaf.snowflake.epoch=1577836800", "rather than seconds"},
    {"leaf.snowflake.epoch=20200102", "a date with dashes"},
    {"leaf.snowflake.epoch=02/01/2020", "such as 2024-01-01"},
    {"leaf.snowflake.epoch=1969-12-31", "1970 or later"},
    {"leaf.snowflake.bits=41,10,12", "four numbers"},
    {"leaf.snowflake.bits=42,5,5,12", "at most 63"},
    {"leaf.snowflake.bits=0,5,5,12", "at least one bit"},
    {"leaf.snowflake.bits=60,0,1,2\nleaf.snowflake.tick=1s", "reach further"},
    {"leaf.snowflake.datacenter=1", "hold at most 0"},
    {"leaf.snowflake.worker=1024", "hold at most 1023"},
    {"leaf.snowflake.worker=512", "below leaf.snowflake.lease_from (512)"},
    {"leaf.snowflake.lease_from=1025", "only 1024 workers"},
    {"leaf.snowflake.lease_from=1024", "no worker to lease"},
    {"leaf.snowflake.bits=41,0,0,22\nleaf.snowflake.worker=0", "could lease"},
    {"leaf.name=a\nleaf.snowflake.zk.address=zk:2181", "the same snowflake worker"},
    {"leaf.name=a\nleaf.snowflake.local.workIdMap={\"a:8080\":1}", "the same snowflake worker"},
};

TEST_EACH(bad_settings_are_refused_with_the_cause, LENGTH(refusals))
{
    assert_contains(load_file(refusals[_i].file)->error, refusals[_i].cause);
}

static const char *const sound_files[] = {
    "leaf.snowflake.bits=41, 5, 5, 12\nleaf.snowflake.datacenter=31\nleaf.snowflake.worker=15",
    "leaf.snowflake.bits=28,0,22,13\nleaf.snowflake.tick=1s\nleaf.snowflake.epoch=2024-01-01",
    "leaf.snowflake.bits=41,0,0,12",
    "leaf.snowflake.bits=41,0,0,12\nleaf.snowflake.lease_from=1\nleaf.snowflake.worker=0",
    "leaf.snowflake.zk.address=zk:2181\nleaf.snowflake.worker=3",
    "leaf.snowflake.zk.address=zk:2181\nleaf.snowflake.enable=false",
    "leaf.name=a\nleaf.snowflake.zk.address=\nleaf.jdbc.url=\nleaf.jdbc.password=",
    "leaf.name=a\nleaf.snowflake.zk.address=${UNSET:}",
    "leaf.db.url=embedded\nleaf.jdbc.url=mysql://db/ids\nleaf.name=a\nleaf.name=b",
    "leaf.data_dir=/srv/Ann's IDs (订单)#2/50%\nleaf.auth.file=../令牌",
};

TEST_EACH(sound_settings_are_accepted, LENGTH(sound_files))
{
    ck_assert_str_eq(load_file(sound_files[_i])->error, "");
}

TEST(a_java_leaf_file_names_the_database_and_the_port)
{
    struct loaded *loaded = load_file(
        textf("\xEF\xBB\xBFleaf.name=com.example.orders\r\n"
              "#\xBA\xC5\xB6\xCE\r\n"
              "  leaf.segment.enable = true \r\n"
              "leaf.jdbc.url=jdbc\\:mysql\\://db\\:3307/leaf?%s\\\r\n    useSSL\\=true\r\n"
              "leaf.jdbc.username=leaf\r\nleaf.jdbc.password=a ;b#c\r\n"
              "leaf.snowflake.zk.address=zk:2181\r\nleaf.snowflake.port=8080\r\n"
              "server.port=8081\r\nspring.datasource.password=SECRET\r\nlogging.level.root=x\r\n",
              text_repeat("characterEncoding=utf8&", 40)));
    ck_assert_str_eq(text_in(loaded, "leaf.listen"), "0.0.0.0:8081");
    const struct db_address *db = &loaded->config.db;
    ck_assert_str_eq(db->servers->host, "db");
    ck_assert(db->servers->port == 3307 && db->ssl_mode == SSL_VERIFY_CA);
    ck_assert_str_eq(db->user, "leaf");
    ck_assert_str_eq(db->password, "a ;b#c");
    ck_assert_uint_eq(text_count(loaded->warnings, "is not needed"), 2);
    ck_assert_uint_eq(text_count(loaded->warnings, "is skipped"), 2);
    assert_lacks(loaded->warnings, "SECRET");
}

TEST(the_starters_keys_work_and_a_pools_tuning_is_skipped_in_any_spelling)
{
    setenv("LEAF_JDBC_MAX_ACTIVE", "20", 1);
    struct loaded *loaded = load_file(
        "leaf.segment.url=jdbc:mysql://db/ids\nleaf.segment.username=u\nleaf.segment.password=p\n"
        "leaf.snowflake.address=zk\nleaf.snowflake.twepoch=1600000000000\nserver.port=${UNSET:81}\n"
        "leaf.jdbc.driver-class-name=a\nleaf.segment.driverClassName=a\nleaf.jdbc.initialSize=1\n"
        "leaf.jdbc.druid.test_on_borrow=true\nleaf.jdbc.hikari.maximum-pool-size=9\n"
        "management.server.port=${spring.port}\n");
    ck_assert_str_eq(text_in(loaded, "leaf.listen"), "0.0.0.0:81");
    const struct db_address *db = &loaded->config.db;
    ck_assert_str_eq(textf("%s:%s@%s/%s", db->user, db->password, db->servers->host, db->database),
                     "u:p@db/ids");
    ck_assert_int_eq(loaded->config.snowflake.layout.epoch_ms, 1600000000000);
    ck_assert_uint_eq(text_count(loaded->warnings, "is skipped"), 7);
}

TEST(springs_address_narrows_its_port_and_leaf_listen_overrides_both)
{
    ck_assert_str_eq(text_in(load_file("server.address=::1\nserver.port=1"), "leaf.listen"),
                     "[::1]:1");
    ck_assert_str_eq(text_in(load_file("server.port=1\nserver.address=here"), "leaf.listen"),
                     "here:1");
    ck_assert_str_eq(text_in(load_file("leaf.listen=here:2\nserver.port=1"), "leaf.listen"),
                     "here:2");
}

TEST(the_later_form_of_the_password_wins_over_the_earlier_and_the_url)
{
    const char *secret = temp_file("password", "\xEF\xBB\xBF from file \r\n\r\n");
    setenv("LEAF_DB_URL", "mysql://a:url@db/ids", 1);
    setenv("LEAF_DB_PASSWORD", "variable", 1);
    ck_assert_str_eq(load_flags(NULL)->config.db.password, "variable");
    ck_assert_str_eq(load_flags(ARGS("--db-password-file", secret))->config.db.password,
                     "from file");
    ck_assert_str_eq(
        load_flags(ARGS("--db-password-file", secret, "--db-password", "flag"))->config.db.password,
        "flag");
}

TEST(an_empty_password_file_is_warned_of)
{
    const char *path = temp_file("password", " \n");
    assert_contains(load_flags(ARGS("--db-password-file", path))->warnings, "password is empty");
}

TEST(a_password_from_a_pipe_serves_for_every_connection)
{
    int ends[2];
    ck_assert(pipe(ends) == 0 && write(ends[1], "piped\n", 6) == 6 && close(ends[1]) == 0);
    setenv("LEAF_DB_URL", "mysql://a@db/ids", 1);
    setenv("LEAF_DB_PASSWORD_FILE", textf("/dev/fd/%d", ends[0]), 1);
    leaf_settings *settings = leaf_settings_new(NULL, NULL);
    leaf_error error;
    ck_assert_int_eq(leaf_settings_load(settings, NULL, NULL, &error), LEAF_OK);
    for (int i = 0; i < 2; i++) {
        struct config config;
        ck_assert_int_eq(settings_resolve(settings, &config, &error), LEAF_OK);
        ck_assert_str_eq(config.db.password, "piped");
    }
    leaf_settings_free(settings);
}

TEST(secrets_are_in_no_error_and_no_description)
{
    assert_lacks(load_file("leaf.jdbc.url=jdbc:mysql://a,b/ids?password=SECRET")->error, "SECRET");
    const char *error = load_flags(ARGS("--db-password", text_repeat("SECRET", 200)))->error;
    ck_assert_str_eq(error, "bad --db-password: expected at most 1023 bytes of UTF-8");
    assert_contains(load_file("leaf.db.password＝SECRET")->error,
                    "\"leaf.db.password＝...\" (did you mean \"leaf.db.password\"?)");
    assert_lacks(load_file("leaf.timeout=3s\\\nleaf.db.password=SECRET")->error, "SECRET");
    assert_lacks(load_file("leaf.db.password=a${aSECRET}")->error, "SECRET");
    leaf_error refusal;
    leaf_settings_refuse_flag("mysql://a:SECRET@db/ids", &refusal);
    assert_lacks(refusal.message, "SECRET");
    char store[100];
    leaf_settings_describe_store(load_file("leaf.db.url=mysql://a:SECRET@[::1]/ids")->settings,
                                 store, sizeof store);
    ck_assert_str_eq(store, "mysql://[::1]:3306/ids");
}

TEST(a_file_that_is_no_settings_file_is_refused)
{
    assert_contains(load_flags(ARGS("--config", temp_path("absent")))->error, "No such file");
    assert_contains(load_flags(ARGS("--config", temp_folder()))->error, "Is a directory");
    assert_contains(load_file(text_repeat("#", 1024 * 1024 + 1))->error, "longer than 1048576");
    const char *path = temp_file("wide", "l");
    ck_assert_int_eq(truncate(path, 2), 0);
    assert_contains(load_flags(ARGS("--config", path))->error, "save it as UTF-8");
}

TEST(the_data_folder_follows_systemd_then_xdg_then_home)
{
    setenv("STATE_DIRECTORY", "/state/a:/state/b", 1);
    setenv("XDG_STATE_HOME", "/xdg", 1);
    setenv("HOME", "/home/me", 1);
    ck_assert_str_eq(text_in(load_flags(NULL), "leaf.data_dir"), "/state/a");
    unsetenv("STATE_DIRECTORY");
    ck_assert_str_eq(text_in(load_flags(NULL), "leaf.data_dir"), "/xdg/leafd");
    setenv("XDG_STATE_HOME", "relative", 1);
    ck_assert_str_eq(text_in(load_flags(NULL), "leaf.data_dir"), "/home/me/.local/state/leafd");
}

TEST(a_relative_data_folder_is_fixed_to_the_working_directory)
{
    const char *expected = textf("%s/ids", (char *)test_keep(getcwd(NULL, 0)));
    ck_assert_str_eq(load_flags(ARGS("--data-dir", "ids"))->config.data_dir, expected);
}

TEST(threads_follow_the_cpus_that_the_process_may_use)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    ck_assert_int_eq(leaf_settings_number(load_flags(NULL)->settings, "leaf.threads"), 1);
}
