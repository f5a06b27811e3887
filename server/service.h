/* The server's life, on the main thread: start, reload on SIGHUP, drain and stop on SIGTERM. */
#ifndef SERVER_SERVICE_H
#define SERVER_SERVICE_H

#include "server/common/fault.h"
#include "server/log/log.h"

/* Serves until it is told to stop. Fails if it cannot start, or the store refuses the node. */
LEAF_CHECKED bool service_run(const leaf_settings *settings, char *const *arguments,
                              struct log *log, struct fault *fault);

#endif
