/* The `fitted` of the kinds that are a few named matrices: neighbours, clusters and embeddings.
 *
 * A matrix with a row for each training row stays on the device of the fit, so that using the model
 * there moves nothing. Matrices never change once they are added. */
#ifndef MODEL_MATRIX_FIT_H
#define MODEL_MATRIX_FIT_H

#include "column/matrix.h"
#include "model/kind.h"

enum { MOST_MATRICES = 12 };

typedef struct matrix_fit {
    object base;
    const void *options; /* a copy of the kind's */
    int count;
    const char *names[MOST_MATRICES]; /* constants */
    dense_matrix matrices[MOST_MATRICES];
} matrix_fit;

risq_status matrix_fit_create(risq_context *context, const model_kind *kind, const void *options,
                              matrix_fit **fit);

/* Of int32, int64, float32 or float64, on any device. */
risq_status matrix_fit_add(risq_context *context, matrix_fit *fit, const char *name,
                           const dense_matrix *matrix);

/* The same for a copy, on the host, of float64 on the host. */
risq_status matrix_fit_add_reals(risq_context *context, matrix_fit *fit, const char *name,
                                 const double *values, int64_t rows, int64_t width);

/* NULL if there is none. */
const dense_matrix *matrix_named(const matrix_fit *fit, const char *name);

/* One that is there, on the current device. */
risq_status matrix_fit_fetch(risq_context *context, const matrix_fit *fit, const char *name,
                             dense_matrix *matrix);

/* What a saved matrix must be like. RISQ_FLOAT32 admits float64 too, and ANY_COUNT any size from 0
 * that a frame can have. */
typedef struct matrix_shape {
    risq_type type;
    int64_t rows;
    int64_t width;
} matrix_shape;

/* Adds a saved matrix, refusing another shape and floats that are not finite. `matrix` may be NULL.
 */
risq_status matrix_fit_get(risq_context *context, const archive *fields, matrix_fit *fit,
                           const char *name, matrix_shape shape, const dense_matrix **matrix);

/* The same for floats that distances are taken to: at least one row, and no LARGEST_CELL. */
risq_status matrix_fit_get_points(risq_context *context, const archive *fields, matrix_fit *fit,
                                  const char *name, int64_t rows, int64_t width,
                                  const dense_matrix **matrix);

/* The `put` of fitted_methods. A kind that has it has a matrix_fit. */
risq_status matrix_fit_put(risq_context *context, const void *fitted, archive *fields);

/* Refuses a set with text, or with no rows on any worker. */
risq_status require_points(risq_context *context, const training_set *set);

/* For a kind that has no use for them. */
risq_status refuse_weights(risq_context *context, const model_kind *kind, const training_set *set);

/* `has` lists the outputs that the kind does have. */
risq_status refuse_output(risq_context *context, const model_kind *kind, const char *has);

#endif
