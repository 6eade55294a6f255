/* Least squares, with and without penalties. risq/linear.h has the method. */
#ifndef LINEAR_REGRESSION_H
#define LINEAR_REGRESSION_H

#include "bins/training_set.h"
#include "linear/linear_model.h"

/* An output for each column of `targets`, which are checked labels on the current device. */
risq_status fit_regression(risq_context *context, const risq_linear_options *options,
                           const training_set *set, const risq_frame *targets,
                           const linear_model **model);

#endif
