/* Dense row-major matrices of one type. New ones are on the current device and in the scope. */
#ifndef COLUMN_MATRIX_H
#define COLUMN_MATRIX_H

#include "column/frame.h"

typedef struct dense_matrix {
    const buffer *storage; /* adopt it to keep the matrix; it tells the device */
    void *cells;
    risq_type type;
    int64_t rows;
    int64_t width;
} dense_matrix;

/* For an op to fill. */
risq_status matrix_allocate(risq_context *context, risq_type type, int64_t rows, int64_t width,
                            dense_matrix *made);

/* A copy of cells on the host. */
risq_status matrix_upload(risq_context *context, risq_type type, const void *host, int64_t rows,
                          int64_t width, dense_matrix *made);

/* The matrix on `device`: itself if it is there. Leaves the current device as it was. */
risq_status matrix_move(risq_context *context, const dense_matrix *matrix, risq_device device,
                        dense_matrix *moved);

/* Numbered columns over the same memory, on its device. */
risq_status frame_over_matrix(risq_context *context, const dense_matrix *matrix,
                              const risq_frame **frame);

/* Of float32 or float64. */
static inline real_matrix reals_of(const dense_matrix *matrix)
{
    return (real_matrix){matrix->cells, matrix->rows, (int32_t)matrix->width,
                         matrix->type == RISQ_FLOAT64};
}

/* Whether the columns are those of one matrix of floats, in order and with no bitmaps. */
bool is_one_matrix(const risq_frame *frame);

/* float32 if every column is, and otherwise float64. */
risq_type real_type_of(const risq_frame *frame);

/* A dense frame of numbers on the current device as a matrix of real_type_of, which may be the
 * frame's own memory. Refuses null, NaN, infinity and LARGEST_CELL by their column and row. Waits
 * for the device. */
risq_status matrix_of_frame(risq_context *context, const risq_frame *frame, dense_matrix *made);

/* The same with no check, for a caller whose own first pass finds bad cells. */
risq_status unchecked_matrix(risq_context *context, const risq_frame *frame, dense_matrix *made);

/* The error for such a cell. */
risq_status refuse_cell(risq_context *context, const char *column, int64_t row, double value);

/* As matrix_of_frame, but never the frame's memory, which its owner may change. */
risq_status matrix_copy_of_frame(risq_context *context, const risq_frame *frame,
                                 dense_matrix *made);

/* A float64 copy of a column on the current device. */
risq_status matrix_of_column(risq_context *context, const risq_column *numbers, dense_matrix *made);

/* Writes int32 on the current device as int64. */
risq_status widen_places(risq_context *context, const int32_t *places, int64_t count,
                         int64_t *wide);

/* The error for a column of text where numbers are needed. */
risq_status refuse_text(risq_context *context, const char *column);

#endif
