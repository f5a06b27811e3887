#include "id_writer.h"

#include <sys/param.h>

enum {
    WIDTH_MAX = 19,
    READ_AT_ONCE = 64,
};

/* What is left of the caller's memory. */
struct space {
    char *at, *end;
};

/* The first number that is wider than `width` digits. */
static int64_t width_end(size_t width)
{
    static const int64_t ends[WIDTH_MAX] = {
        1,
        10,
        100,
        1000,
        10000,
        100000,
        1000000,
        10000000,
        100000000,
        1000000000,
        10000000000,
        100000000000,
        1000000000000,
        10000000000000,
        100000000000000,
        1000000000000000,
        10000000000000000,
        100000000000000000,
        1000000000000000000,
    };
    return width < WIDTH_MAX ? ends[width] : INT64_MAX;
}

static size_t width_of(int64_t number)
{
    size_t width = 1;
    while (width < WIDTH_MAX && number >= width_end(width)) {
        width++;
    }
    return width;
}

/* The width of every ID, or 0 in the modes that come in runs. */
static size_t fixed_width(const struct id_writer *writer)
{
    switch (writer->ids.mode) {
    case LEAF_UUID7:
    case LEAF_UUID4:
        return writer->dashes ? 36 : 32;
    case LEAF_OPAQUE:
        return (size_t)writer->ids.digits;
    default:
        return 0;
    }
}

/* An item is an ID with what surrounds it, starting with `between`. */
static size_t item_size(const struct id_style *style, size_t width)
{
    size_t count = style->counted ? width_of((int64_t)width) + style->after.length : 0;
    return style->between.length + style->before.length + count + width + style->after.length;
}

static size_t size_of_runs(leaf_ids ids, const struct id_style *style)
{
    size_t size = 0;
    while (ids.count > 0) {
        for (leaf_range run = leaf_ids_read_run(&ids, ids.count); run.first < run.end;) {
            size_t width = width_of(run.first);
            int64_t end = MIN(run.end, width_end(width));
            size += (size_t)(end - run.first) * item_size(style, width);
            run.first = end;
        }
    }
    return size;
}

void id_writer_start(struct id_writer *writer, const leaf_ids *ids, const struct id_style *style,
                     bool dashes)
{
    *writer = (struct id_writer){.style = style, .dashes = dashes, .ids = *ids};
    size_t width = fixed_width(writer);
    size_t items = width ? (size_t)ids->count * item_size(style, width) : size_of_runs(*ids, style);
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

static void put_pair(char *at, unsigned pair)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    memcpy(at, pairs + 2 * (size_t)pair, 2);
}

static char *put_digits(char *at, int64_t number, size_t width)
{
    uint64_t rest = (uint64_t)number;
    size_t left = width;
    /* Each division waits for the one before, so fewer of them pay. */
    for (; left >= 4; left -= 4, rest /= 10000) {
        unsigned four = (unsigned)(rest % 10000);
        put_pair(at + left - 4, four / 100);
        put_pair(at + left - 2, four % 100);
    }
    if (left >= 2) {
        put_pair(at + left - 2, (unsigned)(rest % 100));
        left -= 2;
        rest /= 100;
    }
    if (left == 1) {
        at[0] = (char)('0' + rest);
    }
    return at + width;
}

/* How many items fit. The first is counted alone, since it starts with `open` and not `between`. */
static size_t items_that_fit(const struct id_writer *writer, const struct space *space,
                             size_t width)
{
    return writer->begun ? (size_t)(space->end - space->at) / item_size(writer->style, width) : 1;
}

/* Writes all of an item but the ID itself, and returns where that goes. */
static char *put_frame(struct id_writer *writer, struct space *space, size_t width)
{
    const struct id_style *style = writer->style;
    char *at = put(space->at, writer->begun ? style->between : style->open);
    writer->begun = true;
    at = put(at, style->before);
    if (style->counted) {
        at = put(put_digits(at, (int64_t)width, width_of((int64_t)width)), style->after);
    }
    space->at = put(at + width, style->after);
    return at;
}

/* Adjacent IDs within one hundred differ only in their last two digits. So the first is converted,
 * and the others are copies of it with those two replaced. */
static bool write_adjacent(struct id_writer *writer, struct space *space)
{
    if (writer->run.first == writer->run.end) {
        writer->run = leaf_ids_read_run(&writer->ids, writer->ids.count);
    }
    int64_t first = writer->run.first;
    size_t width = width_of(first);
    unsigned pair = (unsigned)(first % 100);
    size_t count = MIN((size_t)(writer->run.end - first), width == 1 ? 1 : 100 - pair);
    count = MIN(count, items_that_fit(writer, space, width));
    if (count == 0) {
        return false;
    }
    char *items = space->at;
    char *digits_end = put_digits(put_frame(writer, space, width), first, width);
    size_t size = (size_t)(space->at - items);
    for (size_t copied = 1; copied < count; copied *= 2) {
        space->at = mempcpy(space->at, items, MIN(copied, count - copied) * size);
    }
    for (unsigned i = 1; i < count; i++) {
        put_pair(digits_end + i * size - 2, pair + i);
    }
    writer->run.first += (int64_t)count;
    return true;
}

static bool write_scattered(struct id_writer *writer, struct space *space, size_t width)
{
    size_t count = MIN(READ_AT_ONCE, items_that_fit(writer, space, width));
    if (count == 0) {
        return false;
    }
    if (writer->ids.mode == LEAF_OPAQUE) {
        int64_t numbers[READ_AT_ONCE];
        count = leaf_ids_read(&writer->ids, numbers, count);
        for (size_t i = 0; i < count; i++) {
            put_digits(put_frame(writer, space, width), numbers[i], width);
        }
    } else {
        leaf_uuid uuids[READ_AT_ONCE];
        count = leaf_ids_read_uuids(&writer->ids, uuids, count);
        for (size_t i = 0; i < count; i++) {
            leaf_uuid_text(&uuids[i], writer->dashes, put_frame(writer, space, width));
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
