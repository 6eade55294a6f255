#include "linear/coordinates.h"

#include "linear/sums.h"

risq_status coordinates_create(risq_context *context, const design *rows, int32_t outputs,
                               bool has_intercept, penalty rule, coordinates *made)
{
    int32_t terms = rows->terms.count;
    *made = (coordinates){.matrix = &rows->matrix, .outputs = outputs, .stride = terms + 1};
    TRY(HOST_SCRATCH(context, made->centres, made->stride));
    TRY(HOST_SCRATCH(context, made->units, made->stride));
    TRY(HOST_SCRATCH(context, made->l1, made->stride));
    TRY(HOST_SCRATCH(context, made->l2, made->stride));
    for (int32_t i = 0; i < terms; i++) {
        /* Scaling a rare category would lift its penalty, where it is needed most. */
        bool scales = rule.is_standardized && rows->terms.items[i].category == RISQ_TERM_VALUE &&
                      rows->variances[i] > 0;
        double unit = scales ? sqrt(rows->variances[i]) : 1;
        made->centres[i] = has_intercept ? rows->means[i] : 0;
        made->units[i] = unit;
        made->l1[i] = rule.l1 * unit;
        made->l2[i] = rule.l2 * unit * unit;
    }
    TRY(UPLOAD(context, made->device_centres, made->centres, terms));
    return SCRATCH(context, made->margins, rows->matrix.rows * outputs);
}

risq_status compute_margins(risq_context *context, const coordinates *space, const double *point)
{
    const double *uploaded;
    TRY(UPLOAD(context, uploaded, point, (int64_t)space->outputs * space->stride));
    return RUN(context, linear, multiply_terms, .matrix = *space->matrix,
               .centres = space->device_centres, .coefficients = uploaded,
               .outputs = space->outputs, .margins = space->margins);
}

risq_status gather_slopes(risq_context *context, const coordinates *space, const double *point,
                          double total_weight, double *slopes)
{
    int64_t count = (int64_t)space->outputs * space->stride;
    double *totals;
    TRY(SCRATCH(context, totals, count));
    TRY(sum_weighted_terms(context, space->matrix, space->device_centres, space->margins,
                           space->outputs, totals));
    TRY(DOWNLOAD(context, slopes, totals, count));
    for (int64_t i = 0; i < count; i++)
        slopes[i] = slopes[i] / total_weight + space->l2[i % space->stride] * point[i];
    return RISQ_OK;
}
