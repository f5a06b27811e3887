#include "tests/support/key_pair.h"

#include "tests/support/process.h"

struct key_pair key_pair_new(const char *name)
{
    struct key_pair pair = {temp_path(textf("%s.crt", name)), temp_path(textf("%s.key", name))};
    struct outcome made = process_run(
        ARGS("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-subj", textf("/CN=%s", name), "-addext", "subjectAltName=IP:127.0.0.1",
             "-out", pair.cert, "-keyout", pair.key));
    ck_assert_msg(made.status == 0, "%s", made.log);
    return pair;
}
