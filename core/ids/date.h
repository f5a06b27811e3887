/* A date is a number such as 20261231, in the years 1 to 9999. */
#ifndef LEAF_DATE_H
#define LEAF_DATE_H

#include "leaf.h"

static inline int date_of(int year, int month, int day)
{
    return year * 10000 + month * 100 + day;
}

static inline int date_year(int date)
{
    return date / 10000;
}

static inline int date_month(int date)
{
    return date / 100 % 100;
}

static inline int date_day(int date)
{
    return date % 100;
}

/* Refuses, as LEAF_BAD_REQUEST, a number that is no day of the calendar. */
LEAF_CHECKED leaf_status date_check(int date, leaf_error *error);

/* The date that many seconds after 1970 began, or the nearest that there is. */
int date_at(int64_t seconds);

#endif
