/* One key of one ledger: its rows in order, and for each view a span of them with its totals.
 *
 * A span is only a cache. Asking for a row's windows slides it there from wherever it was, forward
 * or back, and the totals are exact, so the way that it came leaves no trace. Only making room can
 * fail. */
#ifndef FEATURES_LIVE_TRACK_H
#define FEATURES_LIVE_TRACK_H

#include "features/live/texts.h"
#include "features/live/totals.h"
#include "features/live/value_tree.h"

/* A row's place in the order of events. */
typedef struct stamp {
    int64_t time;
    int64_t row;
} stamp;

/* For qsort. */
int compare_stamps(const void *left, const void *right);

typedef struct entry {
    stamp at;
    int64_t arguments[];
} entry;

typedef struct track {
    int64_t *storage; /* `capacity` entries, and then the trees */
    int32_t head;     /* its entries are [head, end) */
    int32_t end;
    int32_t capacity;
    int32_t folded;  /* rows that are only in the totals of over=all */
    int64_t pass;    /* the latest repair that listed its rows */
    int64_t words[]; /* the spans, the totals, the sets and the orders */
} track;

/* What the tracks of a ledger share. */
typedef struct track_kind {
    const live_ledger *ledger;
    heap *memory;
    text_pool *texts;
} track_kind;

static inline int64_t entry_words(const live_ledger *ledger)
{
    return (int64_t)(sizeof(entry) / sizeof(int64_t)) + ledger->argument_count;
}

static inline entry *entry_at(const live_ledger *ledger, const track *rows, int32_t position)
{
    return (entry *)(rows->storage + position * entry_words(ledger));
}

static inline span *span_of(track *rows, int32_t view)
{
    return (span *)&rows->words[view];
}

static inline void *total_of(const live_ledger *ledger, track *rows, const live_total *total)
{
    return &rows->words[ledger->view_count + total->offset];
}

static inline word_table *set_of(const live_ledger *ledger, track *rows, int32_t set)
{
    return (word_table *)&rows->words[ledger->view_count + ledger->total_words] + set;
}

static inline value_tree *order_of(const live_ledger *ledger, track *rows, int32_t order)
{
    return (value_tree *)set_of(ledger, rows, ledger->set_count) + order;
}

risq_status track_create(risq_context *context, const track_kind *kind, track **created);
void track_free(const track_kind *kind, track *rows);

/* Asks at once for the memory that a row with these arguments will touch, which is scattered and
 * seldom in the cache. */
void track_prefetch(const live_ledger *ledger, track *rows, const int64_t *arguments);

/* The first position whose entry is not before `at`. */
int32_t track_find(const live_ledger *ledger, const track *rows, stamp at);

/* For `more` entries, 0 or 1. It also gives back room that has long been unused. Positions move. */
risq_status track_make_room(risq_context *context, const track_kind *kind, track *rows, int more);

/* These two need room for 1. */
void track_insert(const track_kind *kind, track *rows, stamp at, const int64_t *arguments);
void track_replace(const track_kind *kind, track *rows, int32_t position, const int64_t *arguments);

void track_erase(const track_kind *kind, track *rows, int32_t position);

/* Settles the rows before `horizon`. */
void track_settle(const track_kind *kind, track *rows, int64_t horizon);

void track_slide(const live_ledger *ledger, track *rows, int32_t view, span target);

/* The record of a value, which must have room, in one of the sets. */
int64_t *track_add_value(const track_kind *kind, track *rows, int32_t set, int64_t key);

/* Adds runs of rows that come after those that a total of over=all has folded so far. */
void track_fold_runs(const track_kind *kind, track *rows, const live_total *total,
                     value_runs later);

#endif
