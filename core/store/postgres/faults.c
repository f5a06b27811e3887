#include "store/postgres/faults.h"

#include <stdio.h>
#include <string.h>

struct meaning {
    const char *text;
    enum store_fault fault;
};

/* By how the SQLSTATE starts. */
static const struct meaning states[] = {
    {"25006", STORE_READ_ONLY}, {"3F000", STORE_NO_TABLE}, /* no schema to make them in */
    {"42501", STORE_NO_TABLE},                             /* no right */
    {"42703", STORE_NO_TABLE},                             /* no such column */
    {"42P01", STORE_NO_TABLE},  {"42P10", STORE_NO_TABLE}, /* no unique key */
    {"42", STORE_REFUSED},  /* it does not understand a statement, or a column has a wrong type */
    {"23505", STORE_BUSY},  /* duplicate key */
    {"40001", STORE_BUSY},  /* the row changed under the transaction */
    {"40P01", STORE_BUSY},  /* deadlock */
    {"55P03", STORE_BUSY},  /* lock timeout */
    {"22", STORE_REJECTED}, /* a value does not fit its column */
    {"23", STORE_REJECTED}, /* a constraint objects */
    {"P0", STORE_REJECTED}, /* or a trigger */
    {NULL, STORE_DOWN},
};

/* libpq gives its own errors no code, and PgBouncer gives all of its the same. */
static const struct meaning phrases[] = {
    {"session is read-only", STORE_READ_ONLY},
    {":  28000: ", STORE_REFUSED}, /* the account or the host is not allowed */
    {":  28P01: ", STORE_REFUSED}, /* wrong password */
    {":  3D000: ", STORE_REFUSED}, /* no such database */
    {":  42501: ", STORE_REFUSED}, /* no right to it */
    {":  42704: ", STORE_REFUSED}, /* an unknown setting in `options` */
    {":  22023: ", STORE_REFUSED}, /* or a bad value */
    {"authentication failed", STORE_REFUSED},
    {"no password supplied", STORE_REFUSED},
    {"no such database", STORE_REFUSED},
    {"unsupported startup parameter", STORE_REFUSED},
    {"does not support SSL", STORE_REFUSED},
    {"certificate", STORE_REFUSED},
    {"private key", STORE_REFUSED},
    {"channel binding", STORE_REFUSED},
    {"alert unknown ca", STORE_REFUSED},
    {" value: \"", STORE_REFUSED}, /* an option's is invalid */
    {"invalid integer value", STORE_REFUSED},
    {NULL, STORE_DOWN},
};

enum store_fault postgres_fault_of_state(const char *sqlstate)
{
    const struct meaning *state = states;
    while (state->text != NULL && strncmp(sqlstate, state->text, strlen(state->text)) != 0) {
        state++;
    }
    return state->fault;
}

enum store_fault postgres_fault_of_message(const char *message)
{
    const struct meaning *phrase = phrases;
    while (phrase->text != NULL && strstr(message, phrase->text) == NULL) {
        phrase++;
    }
    return phrase->fault;
}

void postgres_tidy_message(const char *message, char *line, size_t size)
{
    const char *preface = "connection to server ", *preface_end = " failed: ";
    if (strncmp(message, preface, strlen(preface)) == 0 && strstr(message, preface_end) != NULL) {
        message = strstr(message, preface_end) + strlen(preface_end);
    }
    snprintf(line, size, "%.*s", (int)strcspn(message, "\n"), message);
}
