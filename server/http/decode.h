/* The routes that take a snowflake ID apart. */
#ifndef SERVER_HTTP_DECODE_H
#define SERVER_HTTP_DECODE_H

struct exchange;

void decode_answer(struct exchange *exchange);
void decode_answer_for_page(struct exchange *exchange);
void decode_answer_as_leaf(struct exchange *exchange);

#endif
