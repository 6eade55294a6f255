/* Counting a lean page. Nothing is kept for its rows from one step to the next: each run of them is
 * sent down the trees so far, sorted by open node, and counted as a usual page is. */
#ifndef TREES_RUNS_H
#define TREES_RUNS_H

#include "trees/grow.h"

/* It takes half of the page's working bytes, and is in the scope. */
risq_status run_counter_create(risq_context *context, const grower *g, run_counter **created);

/* The longest run that it has room for. */
int64_t most_run_rows(const grower *g);

/* Derives the pairs of such a run, which last until the next. */
risq_status derive_run_pairs(risq_context *context, const grower *g, int64_t first, int64_t rows,
                             const gradient_pair **pairs);

/* Fills the counts of the open nodes, and finds which have too few rows to split. */
risq_status count_runs(risq_context *context, const grower *g, int32_t most_open);

#endif
