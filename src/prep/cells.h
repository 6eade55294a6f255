/* Setting up the ops of grid.h. Everything is on the current device and in the scope. */
#ifndef PREP_CELLS_H
#define PREP_CELLS_H

#include "column/frame.h"
#include "prep/ops.h"

/* The columns that an op reads, and what it is to write for each. */
typedef struct cell_work {
    int64_t rows;
    int64_t width;
    column_view *views; /* on the host, as are the next two */
    risq_type *types;
    risq_column **results; /* set by prepare_cells, for the caller to complete */
    bool is_row_major;
} cell_work;

/* Results are laid out as the columns that they come from are. */
bool is_row_major(const risq_frame *frame);

/* With room for `most` columns. */
risq_status begin_cells(risq_context *context, int64_t rows, bool by_rows, int64_t most,
                        cell_work *work);
void add_cells(cell_work *work, const risq_column *source, risq_type result);

/* Allocates the results, as one matrix for each type. */
risq_status prepare_cells(risq_context *context, cell_work *work, cell_grid *grid);

/* Runs a map or a cell op. `host_rules` has an item for each column. */
#define RUN_CELLS(context, work, name, host_rules)                    \
    do {                                                              \
        name##_args args_ = {0};                                      \
        TRY(prepare_cells(context, work, &args_.grid));               \
        TRY(UPLOAD(context, args_.rules, host_rules, (work)->width)); \
        TRY(RUN_WITH(context, prep, name, &args_));                   \
    } while (0)

/* The results, as numbered columns. */
risq_status frame_of_cells(risq_context *context, const cell_work *work, const risq_frame **frame);

/* A whole frame, for a fold. */
risq_status grid_of_frame(risq_context *context, const risq_frame *frame, cell_grid *grid);

/* What folds over a grid gather: FOLD_LANES for each column. */
typedef struct fold_lanes {
    uint64_t *gathering; /* on the device, for the op */
    uint64_t *collected; /* on the host */
    int64_t count;
} fold_lanes;

risq_status lanes_create(risq_context *context, const cell_grid *grid, fold_lanes *lanes);

/* Waits for a fold, collects its lanes, and clears them for the next. */
risq_status collect_lanes(risq_context *context, const fold_lanes *lanes);

/* float32 for float32, and otherwise float64. */
risq_type real_type_for(const risq_column *column);

#endif
