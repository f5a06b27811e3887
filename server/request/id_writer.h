/* Spells IDs out as text for every front end, a piece at a time, with the length known first. */
#ifndef SERVER_REQUEST_ID_WRITER_H
#define SERVER_REQUEST_ID_WRITER_H

#include "base/spelling.h"
#include "leaf.h"
#include "server/common/text.h"

/* An answer is `open`, each ID between `before` and `after` with `between` parting them, and
 * `close`. Give them with TEXT, or leave them out. None is longer than 32 bytes. */
struct id_style {
    struct text open, before, after, between, close;
    bool counted; /* `before` is followed by the ID's length and `after`, as in a Redis string */
};

enum {
    ID_WRITER_ROOM_MIN = 1024
};

/* A plain value. Only `left` is for others to read. */
struct id_writer {
    size_t left; /* bytes not yet written */
    const struct id_style *style;
    bool dashes, begun;
    struct spelling spelling;
    leaf_ids ids;
    leaf_range run; /* read from `ids`, and not yet written */
};

/* Changes the form's text, so that its IDs may stand between the quotes of a JSON string. Call it
 * once, and give the form to nothing but id_writer_start afterwards. */
void id_form_escape_json(leaf_form *form);

/* `ids` holds one or more. `form` may be NULL; it and `style` outlive the writer. `dashes` is for
 * UUIDs. */
void id_writer_start(struct id_writer *writer, const leaf_ids *ids, const leaf_form *form,
                     const struct id_style *style, bool dashes);

/* Writes as many whole IDs as fit in `room`, which is at least `left` or ID_WRITER_ROOM_MIN, and
 * returns the number of bytes. It writes no terminator. */
size_t id_writer_write(struct id_writer *writer, char *out, size_t room);

#endif
