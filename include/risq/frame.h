/* Typed, nullable columns, and frames of named columns, on the host or on a GPU. */
#ifndef RISQ_FRAME_H
#define RISQ_FRAME_H

#include "risq/context.h"

RISQ_BEGIN

typedef enum risq_type {
    RISQ_BOOL, /* one byte a value */
    RISQ_INT8,
    RISQ_INT16,
    RISQ_INT32,
    RISQ_INT64,
    RISQ_UINT8,
    RISQ_UINT16,
    RISQ_UINT32,
    RISQ_UINT64,
    RISQ_FLOAT32,
    RISQ_FLOAT64,
    RISQ_DATE,   /* int32 days since 1970 */
    RISQ_TIME_S, /* int64 ticks since 1970: in UTC if the column has a zone, else as written */
    RISQ_TIME_MS,
    RISQ_TIME_US,
    RISQ_TIME_NS,
    RISQ_TEXT /* int32 codes into a dictionary, which stays on the host */
} risq_type;

/* As messages write it: "int64", "time[ms]", "text". NULL if there is no such type. */
RISQ_API const char *risq_type_name(risq_type type);

enum { RISQ_MOST_FEATURES = 65535 }; /* in a set of features, or a model */

/* At most 2^31 - 1 rows. */
typedef struct risq_column risq_column;

/* Columns of one length on one device, with distinct names. */
typedef struct risq_frame risq_frame;

/* Such as an expression, or an option's value. */
typedef struct risq_named_text {
    const char *name;
    const char *text;
} risq_named_text;

/* Copies `rows` host values of any type but text into a host column. `valid` has a byte a row,
 * 0 for null, or is NULL. */
RISQ_API risq_status risq_column_create(risq_context *context, risq_type type, const void *values,
                                        const uint8_t *valid, int64_t rows, risq_column **column);

/* Copies `rows` strings, NULL for null, into a host text column. */
RISQ_API risq_status risq_column_create_text(risq_context *context, const char *const *values,
                                             int64_t rows, risq_column **column);

RISQ_API void risq_column_free(risq_column *column);
RISQ_API risq_type risq_column_type(const risq_column *column);
RISQ_API int64_t risq_column_rows(const risq_column *column);
RISQ_API risq_device risq_column_device(const risq_column *column);

/* Writes a column of any type but text to host memory as doubles, NaN for null. Dates and times
 * are written as their days or ticks. */
RISQ_API risq_status risq_column_read(risq_context *context, const risq_column *column,
                                      double *values);

/* Whole numbers, in a column of any number type, as their decimal text, which a model takes as
 * categories. NaN becomes null, and a fraction is an error. The text is where the numbers are. */
RISQ_API risq_status risq_column_as_text(risq_context *context, const risq_column *numbers,
                                         risq_column **text);

/* Makes a frame that shares the given columns. */
RISQ_API risq_status risq_frame_create(risq_context *context, const char *const *names,
                                       const risq_column *const *columns, int64_t count,
                                       risq_frame **frame);

/* A sparse frame, from a CSR matrix's indptr, indices and data; it is on the device of `values`.
 * The cells that it does not store are `absent`, which is NaN or 0. A row's entries may be in any
 * order, and those of one cell are added up. `names` may be NULL, for x0, x1 ...
 *
 * It serves as a model's features, and can be moved and have rows taken or a value masked. Whatever
 * needs its columns refuses it. */
RISQ_API risq_status risq_frame_from_csr(risq_context *context, const risq_column *row_starts,
                                         const risq_column *columns, const risq_column *values,
                                         int64_t width, const char *const *names, double absent,
                                         risq_frame **frame);

/* The same values, dense or sparse, under other names: one for each column. */
RISQ_API risq_status risq_frame_rename(risq_context *context, const risq_frame *frame,
                                       const char *const *names, risq_frame **renamed);

/* The frame with null wherever a number equals `value`, which a float32 column takes as float32. */
RISQ_API risq_status risq_frame_without_value(risq_context *context, const risq_frame *frame,
                                              double value, risq_frame **masked);

/* A copy of the given rows, which are integers from 0, on the frame's device. */
RISQ_API risq_status risq_frame_take(risq_context *context, const risq_frame *frame,
                                     const risq_column *rows, risq_frame **taken);

/* A copy on the frame's device, which later changes to imported memory do not reach. */
RISQ_API risq_status risq_frame_copy(risq_context *context, const risq_frame *frame,
                                     risq_frame **copy);

RISQ_API void risq_frame_free(risq_frame *frame);
RISQ_API int64_t risq_frame_rows(const risq_frame *frame);
RISQ_API int64_t risq_frame_width(const risq_frame *frame);
RISQ_API risq_device risq_frame_device(const risq_frame *frame);

/* These two are borrowed from the frame. NULL if there is no such index, and for the columns of
 * a sparse frame. */
RISQ_API const char *risq_frame_name(const risq_frame *frame, int64_t index);
RISQ_API const risq_column *risq_frame_column(const risq_frame *frame, int64_t index);

/* The column of that name, which may outlive the frame. The error suggests the nearest name. */
RISQ_API risq_status risq_frame_get(risq_context *context, const risq_frame *frame,
                                    const char *name, risq_column **column);

/* The same columns on the context's device: shared if they are already there, else copied.
 * With "auto" they stay where they are. */
RISQ_API risq_status risq_frame_move(risq_context *context, const risq_frame *frame,
                                     risq_frame **moved);

RISQ_END

#endif
