/* The routes that hand out IDs. */
#ifndef SERVER_HTTP_IDS_H
#define SERVER_HTTP_IDS_H

struct exchange;

void ids_answer_by_rule(struct exchange *exchange);
void ids_answer_segment(struct exchange *exchange);
void ids_answer_sequence(struct exchange *exchange);
void ids_answer_opaque(struct exchange *exchange);
void ids_answer_snowflake(struct exchange *exchange);
void ids_answer_uuid(struct exchange *exchange);
void ids_answer_range(struct exchange *exchange);

#endif
