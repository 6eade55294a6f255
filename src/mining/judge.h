/* What evaluation and mining share: ranks, forward returns, and comparing the two. All of it is on
 * the panel's device and in the scope. */
#ifndef MINING_JUDGE_H
#define MINING_JUDGE_H

#include "factors/bars.h"
#include "factors/engine.h"
#include "mining/ops.h"

#define NEEDS_OF_AN_IC                                                                             \
    "which needs a bar in which min_symbols (%lld) symbols have a value and a return, and differ " \
    "in both"

/* The default of the options' `price`. */
static inline const char *price_column(const char *given)
{
    return given ? given : "close";
}

/* Refuses a panel with too many symbols, or fewer than `least`. */
risq_status check_symbols(risq_context *context, const risq_panel *panel, int64_t least);

/* The returns from `delay` bars on to `horizon` bars after that, with `spare` null bars at the end.
 * No price from bar `end` on is read. */
risq_status rank_returns(risq_context *context, const risq_panel *panel, const double *prices,
                         int64_t delay, int64_t horizon, int64_t end, int64_t spare,
                         ranked_cells *returns);

/* The most factors to judge at once, if each also needs so many series over the bars. */
int64_t factors_at_once(const risq_context *context, const risq_panel *panel, int64_t series);

/* Ranks a batch in the bars from `first` up to `end`. Its infinite values become null. */
risq_status rank_batch(risq_context *context, const risq_panel *panel, const factor_batch *batch,
                       int64_t first, int64_t end, int64_t least, factor_bars *ranked);

/* A team for each of those bars, with room to compare its ranks. */
risq_status plan_teams(risq_context *context, const factor_bars *own, team_job *job);

#endif
