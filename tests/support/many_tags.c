#include "tests/support/many_tags.h"

#include "tests/support/wire.h"

#include <stdio.h>

enum {
    PIPELINE_MAX = 1000
};

void many_tags_add(struct db *db, const char *prefix, int count)
{
    char *rows;
    FILE *text = open_memstream(&rows, &(size_t){0});
    for (int i = 0; i < count; i++) {
        fprintf(text, "%s('%s%d', 1000)", i == 0 ? "" : ",", prefix, i);
    }
    fclose(text);
    db_create_tables(db);
    db_run(db, "INSERT INTO leaf_alloc (biz_tag, step) VALUES %s", (char *)test_keep(rows));
}

static int64_t read_id(FILE *replies)
{
    char line[1024];
    ck_assert_ptr_nonnull(fgets(line, sizeof line, replies));
    return line[0] == '$' && fgets(line, sizeof line, replies) ? strtoll(line, NULL, 10) : 0;
}

int64_t many_tags_take(struct leafd *node, const char *prefix, int count)
{
    const int wire = wire_connect(leafd_port(node, "redis://"));
    FILE *commands = fdopen(dup(wire), "w"), *replies = fdopen(wire, "r");
    int64_t lowest = INT64_MAX;
    for (int sent = 0, answered = 0; sent < count;) {
        for (; sent < count && sent < answered + PIPELINE_MAX; sent++) {
            fprintf(commands, "LEAF.NEXT segment %s%d\r\n", prefix, sent);
        }
        fflush(commands);
        for (; answered < sent; answered++) {
            const int64_t id = read_id(replies);
            lowest = id < lowest ? id : lowest;
        }
    }
    fclose(commands);
    fclose(replies);
    return lowest;
}
