/* Noticing that a column has many categories that a model lacks. */
#ifndef BINS_UNSEEN_H
#define BINS_UNSEEN_H

#include "column/column.h"

/* `numbers` are what `given` was matched to in `known`, which is NULL for a feature of numbers.
 * Both columns are on the current device. The warning's first line is the same for any rows of the
 * column, and its second has an example. */
risq_status warn_of_unseen(risq_context *context, const char *name, const dictionary *known,
                           const risq_column *given, const risq_column *numbers);

#endif
