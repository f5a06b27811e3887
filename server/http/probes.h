/* The routes for load balancers and orchestrators. */
#ifndef SERVER_HTTP_PROBES_H
#define SERVER_HTTP_PROBES_H

struct exchange;

void probe_answer_health(struct exchange *exchange);
void probe_answer_readiness(struct exchange *exchange);
void probe_answer_as_spring(struct exchange *exchange);

#endif
