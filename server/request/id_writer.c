#include "id_writer.h"

#include "base/digits.h"

#include <sys/param.h>

enum {
    READ_AT_ONCE = 256,
};

/* What is left of the caller's memory. */
struct space {
    char *at, *end;
};

/* A form holds no control character, and these escapes add no digit for a check digit to count. */
static bool needs_escape(char byte)
{
    return byte == '"' || byte == '\\';
}

void id_form_escape_json(leaf_form *form)
{
    const size_t before = form->before;
    size_t length = before + form->after, added = 0;
    for (size_t i = 0; i < length; i++) {
        added += needs_escape(form->text[i]);
    }
    while (added > 0) {
        const char byte = form->text[--length];
        form->text[length + added] = byte;
        if (needs_escape(byte)) {
            form->text[length + --added] = '\\';
            (*(length < before ? &form->before : &form->after))++;
        }
    }
}

/* The width of every number or UUID, or 0 in the modes that come in runs. */
static size_t fixed_width(const struct id_writer *writer)
{
    switch (writer->ids.mode) {
    case LEAF_UUID7:
    case LEAF_UUID4:
        return writer->dashes ? 36 : 32;
    case LEAF_OPAQUE:
        return spelling_width(writer->spelling.form,
                              decimal_width_end((size_t)writer->ids.digits) - 1);
    default:
        return 0;
    }
}

/* An item is an ID with what surrounds it, starting with `between`. */
static inline size_t item_size(const struct id_writer *writer, size_t width)
{
    const struct id_style *style = writer->style;
    size_t length = spelling_length(writer->spelling.form, width);
    size_t count = style->counted ? decimal_width((int64_t)length, 1) + style->after.length : 0;
    return style->between.length + style->before.length + count + length + style->after.length;
}

static size_t size_of_runs(const struct id_writer *writer)
{
    size_t size = 0;
    for (leaf_ids ids = writer->ids; ids.count > 0;) {
        for (leaf_range run = leaf_ids_read_run(&ids, ids.count); run.first < run.end;) {
            size_t width = spelling_width(writer->spelling.form, run.first);
            int64_t end = MIN(run.end, spelling_width_end(writer->spelling.form, width));
            size += (size_t)(end - run.first) * item_size(writer, width);
            run.first = end;
        }
    }
    return size;
}

void id_writer_start(struct id_writer *writer, const leaf_ids *ids, const leaf_form *form,
                     const struct id_style *style, bool dashes)
{
    static const leaf_form plain;
    /* Field by field: clearing it all would cost as much as writing an ID. */
    writer->style = style;
    writer->dashes = dashes;
    writer->begun = false;
    writer->ids = *ids;
    writer->run = (leaf_range){0, 0};
    spelling_start(&writer->spelling, form && form->patterned ? form : &plain);
    size_t width = fixed_width(writer);
    size_t items = width ? (size_t)ids->count * item_size(writer, width) : size_of_runs(writer);
    writer->left = style->open.length + items - style->between.length + style->close.length;
}

/* The pieces are a byte or two, for which a loop beats a call. */
static char *put(char *at, struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        *at++ = text.data[i];
    }
    return at;
}

/* How many items fit. The first is counted alone, since it starts with `open` and not `between`. */
static size_t items_that_fit(const struct id_writer *writer, const struct space *space, size_t size)
{
    return writer->begun ? (size_t)(space->end - space->at) / size : 1;
}

/* Writes all of an item but the ID itself, and returns where that goes. */
static char *put_frame(struct id_writer *writer, struct space *space, size_t length)
{
    const struct id_style *style = writer->style;
    char *at = put(space->at, writer->begun ? style->between : style->open);
    writer->begun = true;
    at = put(at, style->before);
    if (style->counted) {
        at = put(put_decimal(at, (int64_t)length, decimal_width((int64_t)length, 1)), style->after);
    }
    space->at = put(at + length, style->after);
    return at;
}

/* Writes an item but for its number, and returns where its ID starts. */
static inline char *put_form(struct id_writer *writer, struct space *space, size_t width)
{
    const leaf_form *form = writer->spelling.form;
    char *id = put_frame(writer, space, spelling_length(form, width));
    spelling_put_text(form, width, id);
    return id;
}

/* Adds copies of the one item that begins at `item`, to make `count`. */
static inline void repeat_item(struct space *space, const char *item, size_t count)
{
    size_t size = (size_t)(space->at - item);
    for (size_t copied = 1; copied < count; copied *= 2) {
        space->at = mempcpy(space->at, item, MIN(copied, count - copied) * size);
    }
}

static bool write_adjacent(struct id_writer *writer, struct space *space)
{
    if (writer->run.first == writer->run.end) {
        writer->run = leaf_ids_read_run(&writer->ids, writer->ids.count);
    }
    const leaf_form *form = writer->spelling.form;
    int64_t first = writer->run.first;
    size_t width = spelling_width(form, first), size = item_size(writer, width);
    int64_t end = MIN(writer->run.end, spelling_width_end(form, width));
    unsigned pair = (unsigned)(first % 100);
    size_t count = MIN((size_t)(end - first), 100 - pair);
    count = MIN(count, items_that_fit(writer, space, size));
    if (count == 0) {
        return false;
    }
    char *item = space->at, *id = put_form(writer, space, width);
    spelling_put_number(&writer->spelling, first, width, id);
    repeat_item(space, item, count);
    if (width > 1 && !form->base32 && !form->luhn) {
        /* Within one hundred, they differ only in their last two digits. */
        char *last_two = id + form->before + width - 2;
        for (unsigned i = 1; i < count; i++) {
            put_pair(last_two + i * size, pair + i);
        }
    } else {
        for (unsigned i = 1; i < count; i++) {
            spelling_put_number(&writer->spelling, first + i, width, id + i * size);
        }
    }
    writer->run.first += (int64_t)count;
    return true;
}

static bool write_scattered(struct id_writer *writer, struct space *space, size_t width)
{
    size_t size = item_size(writer, width);
    size_t count = MIN(READ_AT_ONCE, items_that_fit(writer, space, size));
    if (count == 0) {
        return false;
    }
    count = MIN(count, (size_t)writer->ids.count);
    char *item = space->at, *id = put_form(writer, space, width);
    repeat_item(space, item, count);
    if (writer->ids.mode == LEAF_OPAQUE) {
        int64_t numbers[READ_AT_ONCE];
        leaf_ids_read(&writer->ids, numbers, count);
        for (size_t i = 0; i < count; i++) {
            spelling_put_number(&writer->spelling, numbers[i], width, id + i * size);
        }
    } else {
        leaf_uuid uuids[READ_AT_ONCE];
        leaf_ids_read_uuids(&writer->ids, uuids, count);
        for (size_t i = 0; i < count; i++) {
            leaf_uuid_text(&uuids[i], writer->dashes, id + i * size);
        }
    }
    return true;
}

static bool has_ids(const struct id_writer *writer)
{
    return writer->ids.count > 0 || writer->run.first < writer->run.end;
}

size_t id_writer_write(struct id_writer *writer, char *out, size_t room)
{
    struct space space = {out, out + room};
    size_t width = fixed_width(writer);
    for (bool fits = true; fits && has_ids(writer);) {
        fits = width ? write_scattered(writer, &space, width) : write_adjacent(writer, &space);
    }
    if (writer->left > 0 && writer->left <= room) {
        space.at = put(space.at, writer->style->close);
    }
    size_t written = (size_t)(space.at - out);
    writer->left -= written;
    return written;
}
