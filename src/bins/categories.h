/* Choosing a text feature's categories, from rows that may come in pieces or lie with many workers.
 */
#ifndef BINS_CATEGORIES_H
#define BINS_CATEGORIES_H

#include "bins/page.h"
#include "column/column.h"

enum { MOST_CATEGORIES = MOST_BINS - 1 }; /* that fitting keeps of one feature */

/* How many rows hold each text. A counted object on the host. */
typedef struct text_tally {
    object base;
    dictionary *texts;
    int64_t *rows;
} text_tally;

/* An empty one, in the scope. */
risq_status tally_create(risq_context *context, text_tally **created);

/* Adds the rows of positive weight. The columns, text or whole numbers, are on the current device,
 * and `weights` may be NULL. `most` is as for count_texts. */
risq_status tally_column(risq_context *context, text_tally *tally, const risq_column *column,
                         const risq_column *weights, int32_t most);

/* Replaces it by the tally of all workers, in the scope. */
risq_status tally_over_workers(risq_context *context, text_tally **tally);

/* The texts that `known`, which may be NULL, lacks: whole numbers first and by value, then the
 * others by their bytes. Beyond MOST_CATEGORIES in all, the commonest are kept, with a warning.
 * They are in the scope. */
risq_status choose_categories(risq_context *context, const char *name, const text_tally *tally,
                              const dictionary *known, const char ***texts, int32_t *count);

#endif
