/* Self-signed certificates for 127.0.0.1. */
#ifndef TESTS_SUPPORT_KEY_PAIR_H
#define TESTS_SUPPORT_KEY_PAIR_H

/* The paths of two PEM files. */
struct key_pair {
    const char *cert, *key;
};

struct key_pair key_pair_new(const char *name);

#endif
