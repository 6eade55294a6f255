#include "linear/log_loss.h"

#include "linear/quadratic.h"
#include "linear/sums.h"
#include "metrics/targets.h"

static risq_status total_classes(risq_context *context, log_loss *loss)
{
    int64_t rows = loss->rows.matrix.rows;
    int32_t classes = loss->given.classes;
    TRY(HOST_SCRATCH(context, loss->class_weights, classes));
    TRY(ZEROED_SCRATCH(context, loss->shares, rows * classes));
    TRY(RUN(context, linear, mark_classes, .given = loss->given, .marks = loss->shares,
            .count = rows));
    return sum_columns(context, loss->shares, rows, classes, loss->class_weights);
}

static int32_t count_weighted_classes(const log_loss *loss)
{
    int32_t count = 0;
    for (int32_t i = 0; i < loss->given.classes; i++)
        count += loss->class_weights[i] > 0;
    return count;
}

static risq_status read_class_factors(risq_context *context, const log_loss *loss, const char *text,
                                      double **factors)
{
    int32_t classes = loss->given.classes;
    if (strcmp(text, "balanced") != 0)
        return parse_class_weights(context, text, classes, "\"balanced\"", factors);
    double each = loss->rows.total_weight / count_weighted_classes(loss);
    TRY(HOST_SCRATCH(context, *factors, classes));
    for (int32_t i = 0; i < classes; i++)
        (*factors)[i] = loss->class_weights[i] > 0 ? each / loss->class_weights[i] : 0;
    return RISQ_OK;
}

static risq_status weigh_classes(risq_context *context, log_loss *loss, const char *text)
{
    double *factors, *uploaded;
    TRY(read_class_factors(context, loss, text, &factors));
    TRY(UPLOAD(context, uploaded, factors, loss->given.classes));
    loss->total_weight = 0;
    for (int32_t i = 0; i < loss->given.classes; i++) {
        loss->class_weights[i] *= factors[i];
        loss->total_weight += loss->class_weights[i];
    }
    return RUN(context, linear, weigh_by_class, .given = loss->given, .factors = uploaded,
               .count = loss->rows.matrix.rows);
}

risq_status log_loss_create(risq_context *context, const risq_logistic_options *options,
                            const training_set *set, log_loss *made)
{
    int32_t classes = (int32_t)options->num_class, outputs = classes == 2 ? 1 : classes;
    targets_view view = view_of_targets(set->labels, set->weights);
    *made = (log_loss){.has_intercept = options->fit_intercept};
    TRY(locate(context, check_classes(context, &view, set->labels, classes, NULL),
               "num_class is %d", classes));
    TRY(design_create(context, set->features, set->category_counts, set->weights, options->missing,
                      &made->rows));
    int32_t terms = made->rows.terms.count;
    if (outputs * terms > RISQ_MOST_COEFFICIENTS)
        return FAIL(context, RISQ_INVALID,
                    "%d classes of %d terms make %d coefficients, and the limit is %d. Select "
                    "fewer features.",
                    classes, terms, outputs * terms, RISQ_MOST_COEFFICIENTS);
    made->size = outputs * (terms + 1);
    made->given = (classed_rows){set->labels->view, made->rows.rows, made->rows.weights, classes};
    made->total_weight = made->rows.total_weight;
    TRY(total_classes(context, made));
    if (options->class_weight)
        TRY(weigh_classes(context, made, options->class_weight));
    if (count_weighted_classes(made) < 2)
        return FAIL(context, RISQ_INVALID,
                    "logistic regression needs samples of at least 2 classes, but the rows that "
                    "have weight are of only one class");
    double strength = 1 / (options->C * made->total_weight);
    if (!is_finite(strength))
        return FAIL(context, RISQ_INVALID, "C must be above 0");
    penalty rule = {strength * options->l1_ratio, strength * (1 - options->l1_ratio),
                    options->standardize};
    TRY(SCRATCH(context, made->by_row, made->rows.matrix.rows));
    return coordinates_create(context, &made->rows, outputs, made->has_intercept, rule,
                              &made->space);
}

double l1_penalty(const log_loss *loss, const double *point)
{
    double sum = 0;
    for (int32_t i = 0; i < loss->size; i++)
        sum += loss->space.l1[i % loss->space.stride] * fabs(point[i]);
    return sum;
}

risq_status measure_log_loss(risq_context *context, const log_loss *loss, const double *point,
                             double *value, double *slopes)
{
    scope_mark mark = scope_open(context);
    const coordinates *space = &loss->space;
    int64_t rows = space->matrix->rows;
    TRY(compute_margins(context, space, point));
    TRY(RUN(context, linear, find_log_losses, .given = loss->given, .margins = space->margins,
            .shares = loss->shares, .losses = loss->by_row, .count = rows));
    TRY(gather_slopes(context, space, point, loss->total_weight, slopes));
    TRY(sum_columns(context, loss->by_row, rows, 1, value));
    double squares = 0;
    for (int32_t i = 0; i < loss->size; i++)
        squares += space->l2[i % space->stride] * point[i] * point[i];
    *value = *value / loss->total_weight + squares / 2 + l1_penalty(loss, point);
    scope_close(context, mark);
    return RISQ_OK;
}

static void add_block(const log_loss *loss, int64_t down, int64_t across, double sign,
                      const double *products, double *curvature)
{
    int64_t stride = loss->space.stride, used = stride - !loss->has_intercept;
    for (int64_t i = 0; i < used; i++)
        add_multiple(curvature + (down * stride + i) * loss->size + across * stride,
                     sign / loss->total_weight, products + i * stride, used);
}

/* A softmax's curvature is a sum over pairs of classes, each along the difference of their margins.
 * Of two classes, the first has no output. */
risq_status measure_curvature(risq_context *context, const log_loss *loss, row_sample sample,
                              double *curvature)
{
    scope_mark mark = scope_open(context);
    const coordinates *space = &loss->space;
    int32_t classes = loss->given.classes, fixed = classes - space->outputs;
    double *products;
    TRY(HOST_SCRATCH(context, products, (int64_t)space->stride * space->stride));
    memset(curvature, 0, (size_t)loss->size * (size_t)loss->size * sizeof *curvature);
    for (int32_t second = 1; second < classes; second++) {
        for (int32_t first = 0; first < second; first++) {
            TRY(RUN(context, linear, weigh_class_pair, .given = loss->given, .shares = loss->shares,
                    .first = first, .second = second, .curvatures = loss->by_row,
                    .count = space->matrix->rows));
            TRY(sum_products(context, space->matrix, space->device_centres, loss->by_row, sample,
                             products));
            add_block(loss, second - fixed, second - fixed, 1, products, curvature);
            if (fixed)
                continue;
            add_block(loss, first, first, 1, products, curvature);
            add_block(loss, first, second, -1, products, curvature);
            add_block(loss, second, first, -1, products, curvature);
        }
    }
    for (int64_t i = 0; i < loss->size; i++)
        curvature[i * loss->size + i] += space->l2[i % space->stride];
    scope_close(context, mark);
    return RISQ_OK;
}
