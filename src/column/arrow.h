/* Turning one Arrow array into a column. */
#ifndef COLUMN_ARROW_H
#define COLUMN_ARROW_H

#include "column/foreign.h"

/* Rows of an array whose buffers are on the current device. */
typedef struct arrow_piece {
    const struct ArrowSchema *schema;
    const struct ArrowArray *array; /* may be NULL if there are no rows */
    int64_t offset;                 /* its own and its parent's together */
    int64_t rows;
    const void *owner;   /* the counted object that keeps the buffers alive */
    dictionary *entries; /* gets its text; the pieces of one column share it */
} arrow_piece;

/* The format of any type but text. A time's zone follows it. */
const char *arrow_format(risq_type type);

risq_status arrow_decode(risq_context *context, const arrow_piece *piece, risq_column **column);

/* These two read on the host. They leave the bitmap to their caller. */
risq_status arrow_decode_text(risq_context *context, const arrow_piece *piece,
                              risq_column **column);
risq_status arrow_decode_decimal(risq_context *context, const arrow_piece *piece,
                                 risq_column **column);

/* Bytes [begin, begin + size) of one of the piece's buffers, readable on the host. */
risq_status arrow_host_bytes(risq_context *context, const arrow_piece *piece, int64_t index,
                             int64_t begin, int64_t size, const char **bytes);

/* A view that serves only to ask view_is_valid on the host. */
risq_status arrow_host_validity(risq_context *context, const arrow_piece *piece, column_view *view);

#endif
