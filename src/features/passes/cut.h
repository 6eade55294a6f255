/* Cutting a pass's rows into pieces that each fit in the device's memory: groups of whole keys,
 * runs of time within a group that is too large, or, without windows, runs of rows. */
#ifndef FEATURES_PASSES_CUT_H
#define FEATURES_PASSES_CUT_H

#include "features/passes/deal.h"
#include "features/passes/plan.h"

/* Larger pieces are no faster, and take more of the host's memory on their way. */
enum { AMPLE_ROWS = 1 << 24 };

typedef struct row_piece {
    row_list *tables; /* all the rows that it needs, by the pass's table */
    row_list asking;  /* those of the first table that it answers for; never none */
    /* Their places among that table's, or NULL if they are all of them. */
    const int32_t *asking_places;
} row_piece;

typedef struct piece_list {
    object base;
    row_piece *pieces;
    int32_t count;
    int32_t table_count;
} piece_list;

/* A piece takes at most the sum of its tables' rows times their costs. */
typedef struct piece_budget {
    const int64_t *costs; /* bytes a row, by table */
    int64_t bytes;
} piece_budget;

/* In the scope. The tables and the current device are the host. `step` may be NULL, for one table
 * with no windows. If no cut fits, `needed` is a budget that would, and otherwise 0. */
risq_status cut_pass(risq_context *context, const pass *step, const risq_frame *const *tables,
                     piece_budget budget, piece_list **list, int64_t *needed);

/* Leaves out one in which no row asks. It copies `tables`. */
risq_status add_piece(risq_context *context, piece_list *list, const row_list *tables,
                      row_list asking);

/* Adds a group as runs of time, each with the earlier rows that its windows reach. If the history
 * leaves too little room, it adds nothing and raises `needed`. */
risq_status cut_by_time(risq_context *context, const pass *step, const risq_frame *const *tables,
                        const row_piece *group, piece_budget budget, piece_list *list,
                        int64_t *needed);

#endif
