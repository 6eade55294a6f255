/* A fitted model on one row. Its margin is the bias plus each feature's contribution in turn, so it
 * has the same bits wherever it is computed. */
#ifndef LINEAR_MARGIN_MATH_H
#define LINEAR_MARGIN_MATH_H

#include "ensemble/result.h"
#include "linear/design_math.h"

typedef struct linear_view {
    int32_t features;
    int32_t terms;
    const feature_terms *layout;
    const double *means;
    const double *coefficients;  /* [output][term] */
    const double *flagged_means; /* [output][feature]: the mean of what its 0/1 terms add */
} linear_view;

/* Its mean over the training rows is 0. */
PORTABLE double contribution_of(const linear_view *model, int32_t output, int32_t feature,
                                double value)
{
    const feature_terms *own = &model->layout[feature];
    const double *coefficients = model->coefficients + (int64_t)output * model->terms;
    double added = 0;
    if (!own->categories && is_finite(value))
        added = coefficients[own->first] * (value - model->means[own->first]);
    else if (value >= 0 && value < own->categories)
        added = coefficients[own->first + (int32_t)value];
    else if (own->has_flag)
        added = coefficients[flag_place(own)];
    return added - model->flagged_means[(int64_t)output * model->features + feature];
}

/* `contributions` may be NULL. Values so large that their contributions cancel as infinities give
 * the one NaN. */
PORTABLE double sum_contributions(const linear_view *model, const feature_cells *cells, int64_t row,
                                  int32_t output, double *contributions)
{
    double sum = 0;
    for (int32_t feature = 0; feature < model->features; feature++) {
        double added = contribution_of(model, output, feature, feature_cell(cells, row, feature));
        sum += added;
        if (contributions)
            contributions[feature] = added;
    }
    return is_nan(sum) ? the_nan() : sum;
}

typedef struct evaluate_linear_args {
    linear_view model;
    feature_cells cells;
    result_writer writer;
    int64_t count;
} evaluate_linear_args;

PORTABLE void evaluate_linear_row(const evaluate_linear_args *args, int64_t row)
{
    const result_writer *to = &args->writer;
    int32_t features = args->model.features;
    for (int32_t output = 0; output < to->outputs; output++) {
        double *parts = to->wanted == RISQ_OUTPUT_CONTRIBUTIONS
                            ? (double *)to->result + (row * to->outputs + output) * (features + 1)
                            : NULL;
        double sum = sum_contributions(&args->model, &args->cells, row, output, parts);
        if (parts)
            parts[features] = to->rule.intercepts[output];
        else
            write_sum(to, row, output, sum);
    }
}

#endif
