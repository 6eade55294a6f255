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
    made->loss = (row_loss){.outputs = outputs, .given.weights = rows->weights};
    return SCRATCH(context, made->loss.margins, rows->matrix.rows * outputs);
}

risq_status start_measuring(risq_context *context, const coordinates *space, const double *point,
                            measurement *started)
{
    measure_loss_args pass = {*space->matrix, space->device_centres, .loss = space->loss};
    started->point = point;
    TRY(UPLOAD(context, pass.coefficients, point, (int64_t)space->outputs * space->stride));
    return start_loss(context, pass, &started->totals);
}

risq_status finish_measuring(risq_context *context, const coordinates *space, double total_weight,
                             measurement started, double *value, double *slopes)
{
    int64_t size = (int64_t)space->outputs * space->stride;
    const double *point = started.point;
    double *totals, squares = 0;
    TRY(HOST_SCRATCH(context, totals, size + 1));
    TRY(DOWNLOAD(context, totals, started.totals, size + 1));
    TRY(sum_reals_on_host(context, totals, size + 1));
    for (int64_t i = 0; i < size; i++) {
        double pull = space->l2[i % space->stride] * point[i];
        slopes[i] = totals[i] / total_weight + pull;
        squares += pull * point[i];
    }
    *value = totals[size] / total_weight + squares / 2;
    return RISQ_OK;
}

risq_status measure_point(risq_context *context, const coordinates *space, double total_weight,
                          const double *point, double *value, double *slopes)
{
    scope_mark mark = scope_open(context);
    measurement started;
    TRY(start_measuring(context, space, point, &started));
    TRY(finish_measuring(context, space, total_weight, started, value, slopes));
    scope_close(context, mark);
    return RISQ_OK;
}
