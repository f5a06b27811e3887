#include "store/standing.h"

#include "base/error.h"
#include "base/number.h"
#include "system/random.h"

#include <stdio.h>

static void note_survey(void *context, const struct value *row)
{
    struct survey *survey = context;
    survey->now_ms = row[0].number;
    survey->standing = (struct standing){
        .revision = row[2].number,
        .epoch = row[4].number,
        .open_epoch = row[5].number,
        .phase = (enum phase)row[6].number,
        .evidence = row[7].number,
        .silent_since_ms = row[8].number,
        .starts = row[9].number,
        .starts_known = row[10].number,
        .opaque_skipped = row[11].number,
        .resumed_starts = row[12].number,
    };
    snprintf(survey->site, SITE_SIZE, "%s", row[1].text);
    snprintf(survey->standing.site, SITE_SIZE, "%s", row[3].text);
    survey->own = (struct member){.serial = row[13].number,
                                  .starts = row[14].number,
                                  .epoch = row[15].number,
                                  .seen_ms = row[16].number,
                                  .stopped = row[17].number != 0};
}

leaf_status standing_survey(struct connection *connection, int64_t node, struct survey *survey,
                            leaf_error *error)
{
    survey->now_ms = 0;
    struct step read = {SQL_READ_STANDING, ARGUMENTS(NUMBER(node)), note_survey, .context = survey};
    TRY(ledger_read(connection, read, error));
    if (survey->now_ms == 0) {
        /* As it is for a moment while a dump is restored. */
        return connection_fail(
            connection, STORE_DOWN, error,
            "leaf_store is empty; if that lasts, run the store's SQL file again");
    }
    return LEAF_OK;
}

leaf_status standing_write(struct connection *connection, struct standing *standing, bool *won,
                           leaf_error *error)
{
    struct step write = {
        SQL_WRITE_STANDING,
        .arguments =
            ARGUMENTS(NUMBER(standing->revision), TEXT(standing->site), NUMBER(standing->epoch),
                      NUMBER(standing->open_epoch), NUMBER(standing->phase),
                      NUMBER(standing->evidence), NUMBER(standing->silent_since_ms),
                      NUMBER(standing->starts), NUMBER(standing->starts_known),
                      NUMBER(standing->opaque_skipped), NUMBER(standing->resumed_starts))};
    TRY(ledger_write(connection, &write, 1, error));
    *won = write.matched == 1;
    standing->revision++;
    return LEAF_OK;
}

int64_t standing_next_epoch(const struct survey *survey)
{
    return larger(survey->standing.epoch, survey->now_ms << 18) + 1 +
           (int64_t)(random_number() >> 46);
}

leaf_status standing_put_member(struct connection *connection, const struct member *member,
                                int64_t new_starts, const struct counter_rate *rates,
                                size_t rate_count, leaf_error *error)
{
    struct step *steps = allocated(calloc(rate_count + 2, sizeof *steps)), *end = steps;
    struct value(*values)[4] = allocated(calloc(rate_count + 1, sizeof *values));
    const struct value starts = NUMBER(new_starts);
    if (new_starts > 0) {
        *end++ = (struct step){SQL_ADD_STARTS, .arguments = &starts};
    }
    const struct value row[] = {NUMBER(member->id),      NUMBER(member->serial),
                                NUMBER(member->starts),  NUMBER(member->epoch),
                                NUMBER(member->stopped), NUMBER(member->datacenter),
                                NUMBER(member->worker),  TEXT(member->host),
                                TEXT(member->listeners), TEXT(member->version)};
    *end++ = (struct step){SQL_PUT_NODE, .arguments = row};
    for (size_t i = 0; i < rate_count; i++) {
        values[i][0] = TEXT(rates[i].tag);
        values[i][1] = NUMBER(rates[i].digits);
        values[i][2] = NUMBER(member->id);
        values[i][3] = NUMBER(rates[i].per_second);
        *end++ = (struct step){SQL_PUT_RATE, .arguments = values[i]};
    }
    leaf_status status = ledger_write(connection, steps, (size_t)(end - steps), error);
    free(values);
    free(steps);
    return status;
}

struct listener {
    member_fn *each;
    void *context;
};

static void pass_member(void *context, const struct value *row)
{
    const struct listener *listener = context;
    const struct member member = {row[0].number, row[1].number,      row[2].number, row[3].number,
                                  row[4].number, row[5].number != 0, row[6].number, row[7].number,
                                  row[8].text,   row[9].text,        row[10].text};
    listener->each(listener->context, &member, row[11].number);
}

leaf_status standing_list_members(struct connection *connection, member_fn *each, void *context,
                                  leaf_error *error)
{
    struct listener listener = {each, context};
    return ledger_read(connection, (struct step){SQL_LIST_NODES, .on_row = pass_member, &listener},
                       error);
}

leaf_status standing_expire_members(struct connection *connection, int64_t before_ms,
                                    leaf_error *error)
{
    struct step steps[] = {{SQL_EXPIRE_NODES, .arguments = ARGUMENTS(NUMBER(before_ms))},
                           {.statement = SQL_EXPIRE_RATES}};
    return ledger_write(connection, steps, 2, error);
}
