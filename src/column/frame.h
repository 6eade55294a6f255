/* Frames from inside. */
#ifndef COLUMN_FRAME_H
#define COLUMN_FRAME_H

#include "column/column.h"

struct risq_frame {
    object base;
    int64_t rows;
    int64_t width;
    risq_device device;
    const char **names;
    const risq_column **columns;      /* each NULL if the frame is sparse */
    const struct sparse_rows *sparse; /* see sparse.h; usually NULL */
    dictionary *index;                /* from a name to its column */
};

/* A frame with no columns yet, in the scope. */
risq_status frame_create(risq_context *context, int64_t rows, risq_device device,
                         risq_frame **frame);

/* Refuses a repeated name, another length and another device. Only before the frame is shared. */
risq_status frame_add(risq_context *context, risq_frame *frame, const char *name,
                      const risq_column *column);

/* The same for a column named by its place: x0, x1 ... */
risq_status frame_add_numbered(risq_context *context, risq_frame *frame, const risq_column *column);

/* The same for a new column on the current device. `pointer` is set to its values, to be filled. */
risq_status frame_add_new(risq_context *context, risq_frame *frame, const char *name,
                          risq_type type, void *pointer);

/* Numbered columns of one row-major matrix on the current device, for an op to fill at `memory`. */
risq_status frame_of_matrix(risq_context *context, risq_type type, int64_t rows, int64_t width,
                            const risq_frame **frame, void **memory);

/* The columns of `frame` and then those of `changes`, each of which replaces one of its name in
 * place. Both are dense. */
risq_status frame_overlay(risq_context *context, const risq_frame *frame, const risq_frame *changes,
                          const risq_frame **changed);

/* The views of some columns of a dense frame (NULL: the first `count`), on the current device. */
risq_status upload_views(risq_context *context, const risq_frame *frame, const int32_t *columns,
                         int64_t count, const column_view **uploaded);

/* Whether they have the same names over the same memory. */
bool frames_share_values(const risq_frame *a, const risq_frame *b);

/* Refuses a sparse frame. */
risq_status require_dense(risq_context *context, const risq_frame *frame);

/* NULL if there is no such column. */
const risq_column *frame_find(const risq_frame *frame, const char *name);

/* The same, but a missing column is an error that suggests the nearest name. */
risq_status frame_require(risq_context *context, const risq_frame *frame, const char *name,
                          const risq_column **column);

/* The same for the column's place. */
risq_status frame_place(risq_context *context, const risq_frame *frame, const char *name,
                        int64_t *place);

/* As column_move. Columns that fill most of a matrix still share it, and it is copied once. */
risq_status frame_move(risq_context *context, const risq_frame *frame, risq_device device,
                       const risq_frame **moved);

/* As column_slice, for a dense frame. */
risq_status frame_slice(risq_context *context, const risq_frame *frame, int64_t begin,
                        int64_t count, const risq_frame **slice);

/* As column_take, for all columns at once. Row -1 of a dense frame is null in every column. A
 * sparse frame needs `rows`. Waits for the device. */
risq_status frame_take(risq_context *context, const risq_frame *frame, const int32_t *rows,
                       int64_t count, const risq_frame **taken);

/* The same for rows that are known to ascend from 0 or more, as those of a selection do.
 * They may repeat. */
risq_status frame_take_ascending(risq_context *context, const risq_frame *frame,
                                 const int32_t *rows, int64_t count, const risq_frame **taken);

/* As frame_take, for one column. */
risq_status column_take_or_null(risq_context *context, const risq_column *column,
                                const int32_t *rows, int64_t count, const risq_column **taken);

#endif
