#include "ids/date.h"

#include "base/error.h"
#include "base/number.h"

#include <glib.h>

enum {
    YEAR_MAX = 9999,
    DAY_SECONDS = 86400,
    /* GLib counts days from 1, which is 0001-01-01. */
    UNIX_FIRST_DAY = 719163,
    LAST_DAY = 3652059,
};

leaf_status date_check(int date, leaf_error *error)
{
    if (date < 0 || date_year(date) > YEAR_MAX) {
        return fail(error, LEAF_BAD_REQUEST, "the date must be a number like 20261231, not %d",
                    date);
    }
    if (!g_date_valid_dmy((GDateDay)date_day(date), (GDateMonth)date_month(date),
                          (GDateYear)date_year(date))) {
        return fail(error, LEAF_BAD_REQUEST,
                    "the date %04d-%02d-%02d is not in the calendar; give a year, month and day",
                    date_year(date), date_month(date), date_day(date));
    }
    return LEAF_OK;
}

int date_at(int64_t seconds)
{
    const int64_t day = (seconds + (int64_t)UNIX_FIRST_DAY * DAY_SECONDS) / DAY_SECONDS;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_julian(&date, (guint32)larger(1, smaller(day, LAST_DAY)));
    return date_of(g_date_get_year(&date), (int)g_date_get_month(&date), g_date_get_day(&date));
}

leaf_status leaf_date_read(const char *text, size_t length, int *date, leaf_error *error)
{
    static const char model[] = "2026-12-31";
    bool fits = length == sizeof model - 1;
    int number = 0;
    for (size_t i = 0; fits && i < length; i++) {
        fits = model[i] == '-' ? text[i] == '-' : g_ascii_isdigit(text[i]);
        if (fits && model[i] != '-') {
            number = number * 10 + (text[i] - '0');
        }
    }
    if (!fits) {
        return fail(error, LEAF_BAD_REQUEST, "the date must be written as YYYY-MM-DD, like %s",
                    model);
    }
    TRY(date_check(number, error));
    *date = number;
    return LEAF_OK;
}
