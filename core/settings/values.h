/* The kinds of value that a setting can have. */
#ifndef LEAF_SETTINGS_VALUES_H
#define LEAF_SETTINGS_VALUES_H

#include "ids/layout.h"
#include "table.h"

value_reader read_text;      /* UTF-8 of up to `max` bytes */
value_reader read_path;      /* which need not exist yet */
value_reader read_number;    /* from `min` to `max` */
value_reader read_duration;  /* from `min` to `max` milliseconds */
value_reader read_choice;    /* gives its index */
value_reader read_instant;   /* gives Unix milliseconds */
value_reader read_bits;      /* gives what unpack_bits takes */
value_reader read_addresses; /* to listen on */
value_reader read_store;     /* a database's URL, or "embedded" */

void unpack_bits(int64_t number, struct layout *layout);

/* Reads the decimal digits at `*text` and moves past them. False if there are none or too many. */
bool take_digits(const char **text, int64_t *number);

#endif
