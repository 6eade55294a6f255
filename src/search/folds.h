/* Folds from inside. Functions work on the current device, move their columns there, and leave
 * their results in the scope. Options are full-sized. */
#ifndef SEARCH_FOLDS_H
#define SEARCH_FOLDS_H

#include "column/column.h"
#include "risq/folds.h"
#include "search/ops.h"

/* Dense int32 row numbers. */
typedef struct fold_rows {
    const risq_column *train;
    const risq_column *test;
} fold_rows;

/* Either `lists`, or a mark for each row and bounds for each fold, from which lists are made when
 * they are wanted: a fold for every row would otherwise take rows^2 of memory. */
struct risq_folds {
    object base;
    int64_t rows;
    int64_t count;
    risq_device device;
    fold_rows *lists;
    const risq_column *marks;
    fold_bounds *bounds; /* on the host */
};

risq_status folds_deal(risq_context *context, int64_t rows, const risq_fold_options *options,
                       const risq_folds **folds);
risq_status folds_in_time(risq_context *context, int64_t rows,
                          const risq_time_fold_options *options, const risq_folds **folds);

/* A fold's rows on the current device, whichever the folds are on. */
risq_status rows_of_fold(risq_context *context, const risq_folds *folds, int64_t fold,
                         fold_rows *rows);

/* The rest is for the makers of folds. */

/* With empty lists to fill in by folds_set_lists. */
risq_status folds_of_lists(risq_context *context, int64_t rows, int64_t count, risq_folds **folds);
risq_status folds_set_lists(risq_context *context, risq_folds *folds, int64_t fold, fold_rows rows);

/* With zeroed bounds, and `marks` on the device for an op to fill. */
risq_status folds_of_marks(risq_context *context, int64_t rows, int64_t count, risq_folds **folds,
                           int32_t **marks);

/* The rows with these marks, as a column: ascending, or as they come in `order`. */
risq_status list_marked_rows(risq_context *context, const int32_t *marks, const int32_t *order,
                             int64_t rows, mark_range wanted, mark_range unwanted,
                             const risq_column **listed);

/* Replaces 0 by the default, and refuses fewer than 2. */
risq_status read_split_count(risq_context *context, int64_t given, int64_t *count);

/* Starts a public call. Either column may be NULL. */
risq_status place_folds(risq_context *context, int64_t rows, const risq_column *one,
                        const risq_column *other);

#endif
