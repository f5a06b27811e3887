#include "settings/url.h"
#include "tests/support/test.h"

static struct db_address *parsed(const char *url)
{
    struct db_address *address = test_alloc(sizeof *address);
    leaf_error error;
    ck_assert_msg(url_parse(url, address, &error) == LEAF_OK, "%s: %s", url, error.message);
    return address;
}

static const struct {
    const char *url, *parts;
} addresses[] = {
    {"mysql://db/ids", "||db|3306|ids"},
    {"mysql://leaf:pw@db.example:3307/ids/", "leaf|pw|db.example|3307|ids"},
    {"MySQL://leaf@10.0.0.1/ids?", "leaf||10.0.0.1|3306|ids"},
    {"mysql://leaf:pw@[fd00::1]:1/ids", "leaf|pw|fd00::1|1|ids"},
    {"mysql://a%40b:%2f%3F%25+%2541@db/%E8%AE%A2%E5%8D%95", "a@b|/?%+%41|db|3306|订单"},
    {"mysql://me@tenant:p@ss:w#r,d@db/ids", "me@tenant|p@ss:w#r,d|db|3306|ids"},
    {"jdbc:mysql://db/ids?user=leaf&password=a@b%26c&autoReconnect=true", "leaf|a@b&c|db|3306|ids"},
    {"jdbc:mariadb://db:3306/ids?serverTimezone=GMT%2B8&x=100%&&y", "||db|3306|ids"},
};

TEST_EACH(a_url_gives_its_parts, LENGTH(addresses))
{
    const struct db_address *db = parsed(addresses[_i].url);
    ck_assert(!db->embedded);
    const char *parts = textf("%s|%s|%s|%u|%s", db->user, db->password, db->servers->host,
                              db->servers->port, db->database);
    ck_assert_str_eq(parts, addresses[_i].parts);
}

static const struct {
    const char *options;
    enum ssl_mode mode;
} wishes[] = {
    {"", SSL_PREFERRED},
    {"ssl-mode=disabled", SSL_DISABLED},
    {"ssl-mode=REQUIRED&ssl-ca=/ca.pem", SSL_REQUIRED},
    {"ssl-ca=/ca.pem", SSL_VERIFY_CA},
    {"ssl-cert=/cert.pem&ssl-key=/key.pem", SSL_REQUIRED},
    {"useSSL=false&verifyServerCertificate=true", SSL_DISABLED},
    {"useSSL=true", SSL_VERIFY_CA},
    {"useSSL=true&requireSSL=false", SSL_VERIFY_CA},
    {"useSSL=true&verifyServerCertificate=false", SSL_REQUIRED},
    {"useSSL=true&verifyServerCertificate=false&requireSSL=false", SSL_PREFERRED},
    {"useSSL=true&trustServerCertificate=true", SSL_REQUIRED},
    {"useSsl=true&serverSslCert=/ca.pem", SSL_VERIFY_IDENTITY},
    {"useSsl=true&serverSslCert=/ca.pem&disableSslHostnameVerification=true", SSL_VERIFY_CA},
    {"requireSSL=true", SSL_REQUIRED},
    {"useSSL=true&verifyServerCertificate=true", SSL_VERIFY_CA},
    {"sslMode=VERIFY_IDENTITY&useSSL=false", SSL_VERIFY_IDENTITY},
    {"sslMode=verify-full&serverSslCert=/ca.pem", SSL_VERIFY_IDENTITY},
    {"trustCertificateKeyStoreUrl=file:/a.jks&ssl-ca=/ca.pem", SSL_VERIFY_CA},
    {"useSSL=true&verifyServerCertificate=false&trustCertificateKeyStoreUrl=file:/a", SSL_REQUIRED},
};

TEST_EACH(tls_options_are_honoured_in_every_spelling, LENGTH(wishes))
{
    ck_assert_int_eq(parsed(textf("jdbc:mysql://db/ids?%s", wishes[_i].options))->ssl_mode,
                     wishes[_i].mode);
}

TEST(a_url_for_mariadbs_driver_checks_the_name_and_heeds_no_word_of_connector_j)
{
    const char *url = "jdbc:mariadb://db/ids?useSSL=true&verifyServerCertificate=false";
    ck_assert_int_eq(parsed(url)->ssl_mode, SSL_VERIFY_IDENTITY);
}

TEST(certificate_paths_are_decoded)
{
    const struct db_address *db = parsed("mysql://db/ids?ssl-ca=/a%20b&ssl-cert=/c&ssl-key=/k");
    ck_assert_str_eq(db->ssl_ca, "/a b");
    ck_assert_str_eq(db->ssl_cert, "/c");
    ck_assert_str_eq(db->ssl_key, "/k");
}

static const struct {
    const char *url, *described, *login, *options;
} postgres_urls[] = {
    {"postgres://db/ids", "postgres://db:5432/ids", "|", ""},
    {"PostgreSQL://a%40b:p%2F+@a:1,[::1],c:3/ids", "postgres://a:1,[::1]:5432,c:3/ids", "a@b|p/+",
     ""},
    {"postgres:///ids?host=a,b&port=7&user=u", "postgres://a:7,b:7/ids", "u|", ""},
    {"postgres://%2Frun%2Fpg/ids", "postgres://%2Frun%2Fpg:5432/ids", "|", ""},
    {"postgres://db/ids?sslrootcert=/a%20'%5C&sslmode=verify-ca", "postgres://db:5432/ids", "|",
     "sslmode='verify-ca' sslrootcert='/a \\'\\\\' "},
    {"jdbc:postgresql://a,b/ids?user=u&password=p+=%26@&targetServerType=primary&x=%&&y",
     "postgres://a:5432,b:5432/ids", "u|p =&@", ""},
    {"jdbc:postgresql://db/ids?ssl", "postgres://db:5432/ids", "|", "sslmode='verify-full' "},
    {"jdbc:postgresql://db/ids?ssl=false", "postgres://db:5432/ids", "|", ""},
    {"jdbc:postgresql://db/ids?sslmode=require&ssl=true", "postgres://db:5432/ids", "|",
     "sslmode='require' "},
    {"jdbc:postgresql://db/ids?currentSchema=a&options=-c+x=1", "postgres://db:5432/ids", "|",
     "options='-c x=1 -csearch_path=a' "},
};

TEST_EACH(a_postgres_url_gives_its_hosts_login_and_options, LENGTH(postgres_urls))
{
    const struct db_address *db = parsed(postgres_urls[_i].url);
    char described[256];
    url_describe(db, described, sizeof described);
    ck_assert_str_eq(described, postgres_urls[_i].described);
    const char *login = textf("%s|%s", db->user, db->password);
    ck_assert_str_eq(login, postgres_urls[_i].login);
    ck_assert_str_eq(db->libpq_options, postgres_urls[_i].options);
}

static const struct {
    const char *url, *cause;
} refusals[] = {
    {"oracle://u:SECRET@db/ids", "postgres://"},
    {"postgres://u:SECRET@db", "one database"},
    {"postgres://u:SECRET@db/a%3Db", "one database"},
    {"postgres://u:SECRET@/ids", "host or port"},
    {"postgres://u:SECRET@a,,b/ids", "host or port"},
    {"postgres://u:SECRET@db:0/ids", "host or port"},
    {"postgres://u:SECRET@db:65536/ids", "host or port"},
    {"postgres:///ids?host=a,b,c&port=1,2&password=SECRET", "host or port"},
    {"postgres://u:SECRET@1,2,3,4,5,6,7,8,9/ids", "at most 8 hosts"},
    {"postgres://u:SECRET@[::1/ids", "malformed"},
    {"postgres://u:x@SECRET@db/ids", "%40"},
    {"postgres://u:SECRET/x@db/ids", "%2F"},
    {"postgres://u:12/SECRET@db/ids", "%2F"},
    {"postgres://u:SECRET%@db/ids", "%25"},
    {"postgres://u:SECRET%00@db/ids", "malformed"},
    {"postgres://db/ids?ssl-mode=SECRET", "sslrootcert"},
    {"postgres://db/ids?sslmode=SECRET", "verify-full"},
    {"jdbc:postgresql://db/ids?sslmode=SECRET", "verify-full"},
    {"postgres://db/ids?target_session_attrs=standby", "only the writer"},
    {"postgres://db/ids?service=SECRET", "option service"},
    {"u:SECRET@db/ids", "expected mysql://"},
    {"mysql://u:SECRET@a,b/ids", "two writers"},
    {"jdbc:mysql://a:3306,b:3306/ids?password=SECRET", "two writers"},
    {"jdbc:mysql:loadbalance://a/ids", "two writers"},
    {"mysql://u:SECRET@db", "one database"},
    {"mysql://u:SECRET@/ids", "host or port"},
    {"mysql://u:SECRET@db:0/ids", "host or port"},
    {"mysql://u:SECRET@db:65536/ids", "host or port"},
    {"mysql://u:SECRET@::1/ids", "host or port"},
    {"mysql://u:SECRET@[::1/ids", "host or port"},
    {"mysql://u:SECRET/x@db/ids", "%2F"},
    {"mysql://u:12/SECRET@db/ids", "%2F"},
    {"mysql://u:12?SECRET@db/ids", "%3F"},
    {"mysql://u:SECRET%@db/ids", "%25"},
    {"mysql://u:SECRET%00@db/ids", "%00"},
    {"mysql://db/ids?SECRET=1", "option other than"},
    {"mysql://db/ids?ssl-mode=SECRET", "VERIFY_IDENTITY"},
    {"mysql://db/ids?ssl-key=SECRET", "needs an ssl-cert"},
    {"jdbc:mysql://db/ids?useSSL=SECRET", "true or false"},
    {"jdbc:mysql://db/ids?trustCertificateKeyStoreUrl=file:/SECRET", "ssl-ca=PATH"},
    {"jdbc:mariadb://db/ids?useSSL=true&trustStore=/SECRET", "ssl-ca=PATH"},
    {"jdbc:mysql://db/ids?clientCertificateKeyStoreUrl=file:/SECRET", "ssl-cert=PATH"},
};

TEST_EACH(a_bad_url_is_refused_with_its_cause_and_without_its_password, LENGTH(refusals))
{
    struct db_address address;
    leaf_error error;
    ck_assert_int_eq(url_parse(refusals[_i].url, &address, &error), LEAF_MISCONFIGURED);
    assert_contains(error.message, refusals[_i].cause);
    assert_lacks(error.message, "SECRET");
}

TEST(a_part_that_is_too_long_is_refused_rather_than_cut)
{
    ck_assert_uint_eq(strlen(parsed(textf("mysql://db/%s", text_repeat("d", 255)))->database), 255);
    struct db_address address;
    leaf_error error;
    const char *url = textf("mysql://db/%s", text_repeat("d", 256));
    ck_assert_int_eq(url_parse(url, &address, &error), LEAF_MISCONFIGURED);
    assert_contains(error.message, "at most 255 bytes");
}
