/* The training rows as a matrix of terms on the current device. */
#ifndef LINEAR_DESIGN_H
#define LINEAR_DESIGN_H

#include "core/workers.h"
#include "linear/terms.h"

/* All of it is in the scope. */
typedef struct design {
    term_list terms;
    real_matrix matrix;  /* the frame's own memory, if that is such a matrix */
    const int32_t *rows; /* on the device: the frame's row for each of the matrix's; NULL for all */
    double *weights;     /* on the device */
    double own_weight;
    /* The rest are of all workers' rows. */
    worker_share share;
    double total_weight;
    double *means; /* on the host, as are the variances */
    double *variances;
} design;

/* Beside those of risq_missing_rule: the mean, with no flag. */
enum { MISSING_AS_MEAN = -1 };

/* Of the rows of positive weight. `category_counts` and `weights` may be NULL. */
risq_status design_create(risq_context *context, const risq_frame *features,
                          const int32_t *category_counts, const risq_column *weights,
                          int64_t missing, design *made);

#endif
