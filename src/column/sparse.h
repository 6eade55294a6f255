/* Frames that store only some of their cells. Such a frame has names but no columns. Moving and
 * taking rows (frame.h) work on it, and whatever needs its columns refuses it. */
#ifndef COLUMN_SPARSE_H
#define COLUMN_SPARSE_H

#include "column/frame.h"

/* Compressed sparse rows. Within a row the features ascend, and none is repeated. */
typedef struct sparse_rows {
    const risq_column *starts;   /* dense int32, with one more than the rows */
    const risq_column *features; /* dense int32, for each entry */
    const risq_column *values;   /* numbers, for each entry */
    double absent;               /* what the other cells hold: NaN or 0 */
} sparse_rows;

sparse_view sparse_view_of(const sparse_rows *rows);

/* In the scope. `names` is NULL for numbered ones. */
risq_status sparse_create(risq_context *context, const char *const *names, int64_t width,
                          sparse_rows rows, const risq_frame **frame);

/* The sparse half of frame_take. */
risq_status sparse_take(risq_context *context, const risq_frame *frame, const int32_t *rows,
                        int64_t count, const risq_frame **taken);

/* Gets the rows from `first` on as a dense frame that lasts until it returns. */
typedef risq_status block_visitor(risq_context *context, void *state, const risq_frame *block,
                                  int64_t first);

/* Visits a sparse frame on the current device in blocks of bounded size. Only the columns listed in
 * `wanted` have their values. O(entries), after one block has been filled. */
risq_status visit_dense_blocks(risq_context *context, const risq_frame *frame,
                               const int32_t *wanted, int32_t wanted_count, block_visitor *visit,
                               void *state);

#endif
