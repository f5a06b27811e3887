/* The way to the store (as mysql_driver and embedded_driver), and all that goes wrong on it. */
#ifndef SIM_NETWORK_H
#define SIM_NETWORK_H

#include <stdint.h>

struct network {
    int64_t refused_until_us;     /* calls fail at once */
    int64_t frozen_until_us;      /* calls wait, with their sockets open */
    int64_t misdirected_until_us; /* new connections reach the replica, with a right to write */
    int64_t estranged_until_us;   /* or the stranger, if their folder has a home */
    int64_t settled_at_us;        /* when the last call that went wrong has no more effect */
};

extern struct network network;

#endif
