/* Filling the missing values of many columns, in one launch for the floats and one for the rest. */
#ifndef PREP_FILLING_H
#define PREP_FILLING_H

#include "prep/cells.h"
#include "prep/values.h"

/* A result is a column of one of the two launches, or with no `work` is `like` itself. */
typedef struct filled_column {
    const cell_work *work;
    int64_t place;
    const risq_column *like; /* has its dictionary and zone; NULL for none */
} filled_column;

typedef struct filling {
    cell_work reals, items;
    impute_cells_rule *real_rules;
    fill_cells_rule *item_rules;
    filled_column *columns;
    int64_t width;
} filling;

/* With room for `most` results, which have the rows and the layout of `like`. */
risq_status begin_filling(risq_context *context, const risq_frame *like, int64_t most,
                          filling *work);

/* `fill` has one value. The column keeps its type if that holds the value, unless `as_real`. */
risq_status add_filled(risq_context *context, filling *work, const risq_column *column,
                       const value_list *fill, bool as_real);

/* 1 where the column is missing, and else 0. */
void add_indicator(filling *work, const risq_column *column);

void add_unchanged(filling *work, const risq_column *column);

/* The results in the order in which they were added. */
risq_status finish_filling(risq_context *context, filling *work, const risq_frame **result);

#endif
