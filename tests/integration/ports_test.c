/* Tests run side by side, so a port must be a server's from the moment that it is chosen. */
#include "tests/support/leafd.h"
#include "tests/support/loopback.h"
#include "tests/support/wire.h"

static bool can_listen(int port, bool as_a_server)
{
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){as_a_server}, sizeof(int));
    struct sockaddr_in address = loopback(port);
    bool listening = bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                     listen(listener, 1) == 0;
    close(listener);
    return listening;
}

static void assert_reserved(int port)
{
    ck_assert_msg(!can_listen(port, false), "the kernel counts port %d as free", port);
    ck_assert_msg(can_listen(port, true), "a server cannot have port %d", port);
}

TEST(the_port_that_the_script_prints_is_kept_for_a_server)
{
    struct outcome printed = process_run(ARGS("scripts/throwaway-db", "reserve-port"));
    ck_assert_int_eq(printed.status, 0);
    assert_reserved((int)strtol(printed.output, NULL, 10));
}

TEST(the_port_of_a_node_that_has_ended_stays_reserved)
{
    struct leafd *node = leafd_wait_listening(leafd_spawn(.db = db_new(DB_EMBEDDED)));
    leafd_kill(node);
    assert_reserved(node->port);
}
