#include "counters/journal.h"

#include "base/error.h"
#include "base/number.h"

#include <sodium.h>
#include <string.h>
#include <sys/queue.h>

enum {
    /* About 100,000 entries, which can be put back well within a hold. */
    BYTES_MAX = 8 << 20,
    RECENT_SLOTS = 16384,
    RECEIPT = RECENT_SLOTS, /* in place of a slot */
};

struct entry {
    TAILQ_ENTRY(entry) by_age;
    int64_t serial, number, asked;
    int date;
    uint16_t slot, name_at;
    char text[]; /* the tag, and then the key or the idempotency key */
};

struct journal {
    TAILQ_HEAD(entries, entry) entries;
    size_t bytes;
    int64_t horizon;
    /* A counter that is still found here keeps one entry, so a busy one does not crowd out
     * the rest. */
    struct entry **recent;
};

struct journal *journal_new(void)
{
    struct journal *journal = allocated(calloc(1, sizeof *journal));
    TAILQ_INIT(&journal->entries);
    return journal;
}

static const char *name_of(const struct entry *entry)
{
    return entry->text + entry->name_at;
}

static size_t size_of(const struct entry *entry)
{
    return sizeof *entry + entry->name_at + strlen(name_of(entry)) + 1;
}

static void drop(struct journal *journal, struct entry *entry)
{
    if (entry->slot != RECEIPT && journal->recent[entry->slot] == entry) {
        journal->recent[entry->slot] = NULL;
    }
    journal->bytes -= size_of(entry);
    TAILQ_REMOVE(&journal->entries, entry, by_age);
    free(entry);
}

void journal_free(struct journal *journal)
{
    for (struct entry *entry = TAILQ_FIRST(&journal->entries), *next; entry != NULL; entry = next) {
        next = TAILQ_NEXT(entry, by_age);
        free(entry);
    }
    free(journal->recent);
    free(journal);
}

static struct entry *entry_new(const char *tag, const char *name, int date, int64_t number,
                               int64_t serial)
{
    const size_t name_at = strlen(tag) + 1, name_size = strlen(name) + 1;
    struct entry *entry = allocated(malloc(sizeof *entry + name_at + name_size));
    *entry = (struct entry){.serial = serial, number, 0, date, RECEIPT, (uint16_t)name_at};
    memcpy(mempcpy(entry->text, tag, name_at), name, name_size);
    return entry;
}

static void append(struct journal *journal, struct entry *entry)
{
    journal->bytes += size_of(entry);
    TAILQ_INSERT_TAIL(&journal->entries, entry, by_age);
    for (struct entry *oldest = TAILQ_FIRST(&journal->entries), *next; journal->bytes > BYTES_MAX;
         oldest = next) {
        next = TAILQ_NEXT(oldest, by_age);
        journal->horizon = larger(journal->horizon, oldest->serial);
        drop(journal, oldest);
    }
}

void journal_note_counter(struct journal *journal, const struct counter_row *row, int64_t serial)
{
    if (journal->recent == NULL) {
        journal->recent = allocated(calloc(RECENT_SLOTS, sizeof(struct entry *)));
    }
    struct entry *entry = entry_new(row->tag, row->key, row->period, row->next_id, serial);
    const int key[crypto_shorthash_KEYBYTES / sizeof(int)] = {row->period};
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)entry->text,
                     size_of(entry) - sizeof *entry, (const unsigned char *)key);
    entry->slot = (uint16_t)(hash % RECENT_SLOTS);

    struct entry *earlier = journal->recent[entry->slot];
    if (earlier != NULL && earlier->date == entry->date && strcmp(earlier->text, row->tag) == 0 &&
        strcmp(name_of(earlier), row->key) == 0) {
        entry->number = larger(entry->number, earlier->number);
        entry->serial = larger(entry->serial, earlier->serial);
        drop(journal, earlier);
    }
    journal->recent[entry->slot] = entry;
    append(journal, entry);
}

void journal_note_receipt(struct journal *journal, const struct receipt_row *row, int64_t serial)
{
    struct entry *entry =
        entry_new(row->tag, row->idempotency_key, row->day, row->first_id, serial);
    entry->asked = row->asked;
    append(journal, entry);
}

int64_t journal_horizon(const struct journal *journal)
{
    return journal->horizon;
}

leaf_status journal_put_back(const struct journal *journal, int64_t serial,
                             struct connection *connection, leaf_error *error)
{
    for (const struct entry *entry = TAILQ_FIRST(&journal->entries); entry != NULL;) {
        struct counter_row counters[KEYED_ROWS_MAX];
        struct receipt_row receipts[KEYED_ROWS_MAX];
        size_t counter_count = 0, receipt_count = 0;
        for (; entry != NULL && counter_count < KEYED_ROWS_MAX && receipt_count < KEYED_ROWS_MAX;
             entry = TAILQ_NEXT(entry, by_age)) {
            if (entry->serial > serial && entry->slot != RECEIPT) {
                counters[counter_count++] =
                    (struct counter_row){entry->text, entry->date, name_of(entry), entry->number};
            } else if (entry->serial > serial) {
                receipts[receipt_count++] = (struct receipt_row){
                    entry->text, name_of(entry), entry->asked, entry->date, entry->number};
            }
        }
        TRY(keyed_raise_counters(connection, counters, counter_count, error));
        TRY(keyed_offer_receipts(connection, receipts, receipt_count, error));
    }
    return LEAF_OK;
}
