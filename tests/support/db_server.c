#include "tests/support/db_server.h"

#include "tests/support/wire.h"

#include <sys/stat.h>

struct db_server *db_server_shared(int kind)
{
    struct db_server *server = test_alloc(sizeof *server);
    server->kind = (enum db_kind)kind;
    server->folder = getenv(kind == DB_MYSQL ? "TEST_DB" : "TEST_POSTGRES");
    ck_assert_msg(server->folder, "no database: run this under `scripts/throwaway-db run`");
    server->port = (int)strtol(file_text(textf("%s/port", server->folder)), NULL, 10);
    server->url_port = server->port;
    server->password = strtok(file_text(textf("%s/password", server->folder)), "\n");
    return server;
}

static void serve(struct db_server *server, const char *const *options)
{
    const bool mysql = server->kind == DB_MYSQL;
    const char *const *command =
        args_join(ARGS("scripts/throwaway-db", "serve", "--fast", "--dir", server->folder, "--port",
                       textf("%d", server->port), "--password", server->password),
                  args_join(mysql ? ARGS("--") : ARGS("--postgres", "--"), options));
    server->process = process_start(NULL, command);
    process_wait_log(server->process, mysql ? "ready for connections" : "ready to accept");
}

void db_server_signal(struct db_server *server, int signal_number)
{
    process_signal(server->process, signal_number);
    const pid_t pid = server->process->pid;
    char *children = server->kind == DB_POSTGRES
                         ? file_text(textf("/proc/%d/task/%d/children", pid, pid))
                         : textf("%s", "");
    for (long child; (child = strtol(children, &children, 10)) > 0;) {
        kill((pid_t)child, signal_number);
    }
}

/* SIGKILL would leave PostgreSQL's shared memory behind. SIGQUIT writes nothing either. */
static void crash(void *context)
{
    struct db_server *server = context;
    if (server->kind == DB_POSTGRES && process_running(server->process)) {
        db_server_signal(server, SIGCONT);
        process_signal(server->process, SIGQUIT);
        process_wait(server->process);
    }
    process_kill(server->process);
}

struct db_server *db_server_start(const char *const *options)
{
    return db_server_start_kind(DB_MYSQL, options);
}

struct db_server *db_server_start_kind(int kind, const char *const *options)
{
    struct db_server *server = test_alloc(sizeof *server);
    server->kind = (enum db_kind)kind;
    server->folder = temp_folder();
    chmod(temp_path(""), 0711); /* under root, PostgreSQL runs as another user */
    server->port = server->url_port = wire_reserve_port();
    /* One password for all, so that a proxy can move a client from one server to another. */
    server->password = db_server_shared(kind)->password;
    serve(server, options);
    test_defer(crash, server);
    return server;
}

void db_server_restart(struct db_server *server, const char *const *options)
{
    crash(server);
    serve(server, options);
    test_defer(crash, server);
}

void db_server_pool(struct db_server *server)
{
    server->url_port = wire_reserve_port();
    process_wait_log(process_start(NULL, ARGS("scripts/throwaway-db", "pool", server->folder,
                                              textf("%d", server->url_port))),
                     "process up");
}
