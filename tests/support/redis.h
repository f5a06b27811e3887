/* Talking to a node's Redis port, byte by byte. */
#ifndef TESTS_SUPPORT_REDIS_H
#define TESTS_SUPPORT_REDIS_H

#include "tests/support/leafd.h"
#include "tests/support/wire.h"

#define START(store, ...) leafd_start(.db = (store), .args = ARGS(WITH_REDIS, __VA_ARGS__))

static inline int dial(struct leafd *node)
{
    return wire_connect(leafd_port(node, "redis://"));
}

static inline void assert_reply(int wire, const char *expected)
{
    ck_assert_str_eq(wire_read(wire, strlen(expected)), expected);
}

static inline void assert_answer(int wire, const char *commands, const char *expected)
{
    wire_send(wire, commands);
    assert_reply(wire, expected);
}

static inline const char *read_line(int wire)
{
    return wire_read_through(wire, "\r\n");
}

/* Returns the first line of the reply. */
static inline const char *ask(int wire, const char *command)
{
    wire_send(wire, textf("%s\r\n", command));
    return read_line(wire);
}

/* Reads an integer or a bulk string. */
static inline int64_t read_id(int wire)
{
    const char *line = read_line(wire);
    ck_assert_msg(line[0] == ':' || line[0] == '$', "not an ID: %s", line);
    return strtoll(line[0] == ':' ? line + 1 : read_line(wire), NULL, 10);
}

#endif
