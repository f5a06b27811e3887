#include "store/driver.h"

#include "base/error.h"
#include "base/number.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct connection connection_to_store(const struct config *config)
{
    const struct driver *database =
        strcmp(config->db.scheme, SCHEME_POSTGRES) == 0 ? &postgres_driver : &mysql_driver;
    return (struct connection){config->db.embedded ? &embedded_driver : database, .config = config};
}

int64_t connection_patience_us(const struct connection *connection)
{
    return larger(2, smaller(connection->config->timeout_ms / 1000 - 1, 60)) * SECOND_US;
}

int64_t connection_idle_max_us(const struct connection *connection)
{
    return larger(connection->driver->idle_max_us, CONNECTION_IDLE_MAX_US);
}

leaf_status connection_refresh(struct connection *connection, leaf_error *error)
{
    if (clock_steady_us() - connection->used_us > connection_idle_max_us(connection)) {
        connection_close(connection);
    }
    connection->fault = STORE_FINE;
    return connection->session == NULL ? connection->driver->connect(connection, error) : LEAF_OK;
}

leaf_status connection_run(struct connection *connection, struct step *steps, size_t count,
                           leaf_error *error)
{
    connection->fault = STORE_FINE;
    if (connection->session == NULL) {
        TRY(connection->driver->connect(connection, error));
    }
    leaf_status status = connection->driver->run(connection, steps, count, error);
    connection->used_us = clock_steady_us();
    return status;
}

leaf_status connection_read(struct connection *connection, struct step query, leaf_error *error)
{
    struct step steps[] = {{.statement = SQL_BEGIN_READING}, query, {.statement = SQL_COMMIT}};
    return RUN(connection, steps, error);
}

void note_any_row(void *any, const struct value *row)
{
    (void)row;
    *(bool *)any = true;
}

leaf_status connection_fail(struct connection *connection, enum store_fault fault,
                            leaf_error *error, const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    connection_close(connection);
    connection->fault = fault;
    bool lasting = fault == STORE_MOVED || fault == STORE_FOREIGN || fault == STORE_REFUSED ||
                   fault == STORE_NO_TABLE;
    return fail(error, lasting ? LEAF_MISCONFIGURED : LEAF_UNAVAILABLE, "%s", message);
}

void connection_close(struct connection *connection)
{
    if (connection->session != NULL) {
        connection->driver->disconnect(connection);
        connection->session = NULL;
        connection->site_found_us = 0;
    }
}
