/* What a total of over=all has folded, in a snapshot. docs/formats.md gives the words. */
#ifndef FEATURES_LIVE_SAVED_TOTALS_H
#define FEATURES_LIVE_SAVED_TOTALS_H

#include "features/live/saved_words.h"
#include "features/live/track.h"

/* Its view must cover no entry. */
void write_total(word_writer *out, const live_ledger *ledger, track *rows, const live_total *total);

/* Into a track that knows how many rows it has folded. */
risq_status read_total(word_reader *in, const track_kind *kind, track *rows,
                       const live_total *total);

#endif
