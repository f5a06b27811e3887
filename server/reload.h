/* Putting credentials in force, at the start and at each SIGHUP. For the main thread. */
#ifndef SERVER_RELOAD_H
#define SERVER_RELOAD_H

#include "server/auth/credentials.h"
#include "server/net/server.h"

/* Puts them in force on every loop. */
void reload_share(struct credentials *credentials, struct server *server);

/* Replaces each of the two whose files are good, and logs the outcome. */
void reload_credentials(struct credentials *credentials, struct server *server);

#endif
