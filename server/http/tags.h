/* The route that adds and shows a tag, for scripts that hold no database password. */
#ifndef SERVER_HTTP_TAGS_H
#define SERVER_HTTP_TAGS_H

struct exchange;

void tags_answer(struct exchange *exchange);

#endif
