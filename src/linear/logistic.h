/* Logistic regression. risq/linear.h has the method. */
#ifndef LINEAR_LOGISTIC_H
#define LINEAR_LOGISTIC_H

#include "bins/training_set.h"
#include "linear/linear_model.h"

risq_status fit_logistic(risq_context *context, const risq_logistic_options *options,
                         const training_set *set, const linear_model **model);

static inline link_function logistic_link(const risq_logistic_options *options)
{
    return options->num_class == 2 ? LINK_LOGISTIC : LINK_SOFTMAX;
}

#endif
