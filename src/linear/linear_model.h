/* A fitted linear model: using it, and its saved form. */
#ifndef LINEAR_LINEAR_MODEL_H
#define LINEAR_LINEAR_MODEL_H

#include "core/archive.h"
#include "ensemble/link.h"
#include "linear/design.h"

/* A counted object on the host. The arrays are as in risq_linear_description. */
typedef struct linear_model {
    object base;
    link_function link;
    int32_t outputs;
    risq_missing_rule missing;
    term_list terms;
    double *means;
    double *deviations;
    double *coefficients;
    double *biases; /* each output's margin at the means */
    int32_t *iterations;
    double *dual_gaps;
    int32_t rank;
    /* These follow from the rest. */
    double *intercepts;
    double *flagged_means; /* see linear_view */
} linear_model;

/* One with a design's terms, and coefficients of 0 for a solver to set. */
risq_status linear_create(risq_context *context, const design *rows, link_function link,
                          int32_t outputs, risq_missing_rule missing, linear_model **model);

/* Gives it a solver's answer, [output][term + 1], in which the last is the margin at `centres`. */
risq_status linear_finish(risq_context *context, linear_model *model, const double *solution,
                          const double *centres);

/* As a kind's methods. */
risq_status linear_check_features(risq_context *context, const linear_model *model,
                                  const risq_frame *features);
risq_status linear_evaluate(risq_context *context, const linear_model *model,
                            const risq_frame *features, risq_output wanted, void *result);
double linear_predict_row(const linear_model *model, const double *features);
risq_status linear_put(risq_context *context, const linear_model *model, archive *fields);

/* `outputs` is the number that it must have, or 0 for any. */
risq_status linear_get(risq_context *context, const archive *fields, link_function link,
                       int32_t outputs, risq_missing_rule missing, int64_t features,
                       const linear_model **model);

#endif
