/* Choosing a scorer's model options by cross-validation, and the table that says why. */
#ifndef SCORER_TUNING_H
#define SCORER_TUNING_H

#include "scorer/recipe.h"

/* What a search found, on the host: a counted object with a row a candidate, the best first. */
typedef struct leaderboard {
    object base;
    int64_t count;
    int64_t folds;
    const char **values; /* [candidate][axis] */
    double *scores;      /* [candidate][the mean, the standard deviation, and then each fold's] */
    const risq_frame *table;
} leaderboard;

/* `times`, one an example, is NULL if the recipe has no time. All is on the current device.
 * `winner` is one of the recipe's candidates. */
risq_status tune(risq_context *context, const recipe *plan, const risq_examples *examples,
                 const risq_column *times, const void **winner, const leaderboard **board);

risq_status put_leaderboard(risq_context *context, const recipe *plan, const leaderboard *board,
                            archive *stored);
risq_status get_leaderboard(risq_context *context, const recipe *plan, const archive *stored,
                            const leaderboard **board);

#endif
