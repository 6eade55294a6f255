/* How much a model of any kind relies on each feature. Results are on the host. */
#ifndef SELECTION_IMPORTANCES_H
#define SELECTION_IMPORTANCES_H

#include "model/model.h"

/* As risq_model_importances. */
risq_status model_importances(risq_context *context, const risq_model *model, double *values);

/* Whether it is a linear model that does not standardize its features. */
bool has_raw_coefficients(const risq_model *model);

/* For a linear model: the L1 or L2 norm of each feature's coefficients, over terms and outputs. */
void coefficient_sizes(const risq_model *model, int power, double *values);

/* Whether it is a linear model whose whole penalty is L1. */
bool has_only_l1_penalty(const risq_model *model);

#endif
