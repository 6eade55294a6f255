/* A ledger's tracks, by key, and what one row does to them. The row is the evaluator's, which has
 * run the ledger's stage. */
#ifndef FEATURES_LIVE_LEDGERS_H
#define FEATURES_LIVE_LEDGERS_H

#include "features/live/track.h"

typedef struct ledger_state {
    track_kind kind;
    word_table tracks;   /* a key, the latest time in its track, and the track's address */
    word_table placed;   /* with moving keys: a row, its time, and the key that it is under */
    track *empty;        /* stands for any key that has none */
    int64_t horizon;     /* rows before it are settled */
    int64_t tracks_hand; /* where the sweep is in each table */
    int64_t placed_hand;
    /* Of the row last read. */
    int64_t *key;
    int64_t *asked; /* `key` itself, unless the ledger has an `of` */
    int64_t *arguments;
    bool has_key;
    bool has_asked;
    bool is_kept;
} ledger_state;

/* Its scratch is in the scope. */
risq_status ledger_start(risq_context *context, track_kind kind, ledger_state *state);
void ledger_free(ledger_state *state);

/* Takes the row's keys, condition and arguments from the evaluator's `values`. */
void ledger_read(ledger_state *state, const int64_t *values);

/* The node of a window whose sum cannot hold the row, or NO_OPERAND. */
int32_t ledger_find_too_large(const ledger_state *state);

/* Slides the views of the key that the row asks for to it, and unless `values` is NULL writes its
 * windows there. */
void ledger_ask(ledger_state *state, stamp at, int64_t *values);

/* Slides the views of every key to its latest row. */
void ledger_slide_to_ends(const ledger_state *state);

static inline bool words_agree(const int64_t *a, const int64_t *b, int32_t count)
{
    return memcmp(a, b, (size_t)count * sizeof *a) == 0;
}

/* NULL if the key has none. */
track *ledger_track(const ledger_state *state, const int64_t *key);

/* The track at a place below the table's capacity, or NULL, and its key. */
track *ledger_track_at(const ledger_state *state, int64_t place, const int64_t **key);

/* The track of the key last read, which is made if need be, with room for an entry. */
risq_status ledger_open(risq_context *context, ledger_state *state, int64_t time, track **rows);

/* Adds the row, if it has a key, is kept and is not settled. */
risq_status ledger_insert(risq_context *context, ledger_state *state, stamp at);

/* The key that the row is under now, until the next change, or NULL; and where. */
const int64_t *ledger_locate(const ledger_state *state, stamp at, track **rows, int32_t *position);

/* Looks at about `places` places of its tables, and lets go of what has become idle. */
risq_status ledger_sweep(risq_context *context, ledger_state *state, int64_t places);

/* Takes out every row that is not settled, and the keys that then have nothing. */
void ledger_rewind(ledger_state *state);

#endif
