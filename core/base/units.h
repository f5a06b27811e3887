/* Time is counted in microseconds unless a name says otherwise. */
#ifndef LEAF_UNITS_H
#define LEAF_UNITS_H

#include <stdint.h>

#define MILLISECOND_US INT64_C(1000)
#define SECOND_US INT64_C(1000000)
#define NEVER INT64_MAX

#define SECOND_MS INT64_C(1000)
#define DAY_MS INT64_C(86400000)

#endif
