#include "linear/log_loss.h"

#include "linear/sums.h"
#include "metrics/targets.h"

static risq_status total_classes(risq_context *context, log_loss *loss)
{
    int64_t rows = loss->rows.matrix.rows;
    int32_t classes = loss->given.classes;
    TRY(HOST_SCRATCH(context, loss->class_weights, classes));
    TRY(allocate_columns(context, rows, classes, &loss->shares));
    TRY(RUN(context, linear, mark_classes, .given = loss->given, .marks = loss->shares,
            .count = rows));
    TRY(sum_columns(context, loss->shares, rows, classes, loss->class_weights));
    return sum_reals_on_host(context, loss->class_weights, classes);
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
    TRY(coordinates_create(context, &made->rows, outputs, made->has_intercept, rule, &made->space));
    made->space.loss.given = made->given;
    made->space.loss.shares = made->shares;
    return RISQ_OK;
}

risq_status measure_log_loss(risq_context *context, const log_loss *loss, const double *point,
                             double *value, double *slopes)
{
    TRY(measure_point(context, &loss->space, loss->total_weight, point, value, slopes));
    for (int32_t i = 0; i < loss->size; i++)
        *value += loss->space.l1[i % loss->space.stride] * fabs(point[i]);
    return RISQ_OK;
}

static square_place block_at(const log_loss *loss, double *whole, int64_t down, int64_t across)
{
    return (square_place){whole + (down * loss->size + across) * loss->space.stride, loss->size,
                          (down == across ? 1 : -1) / loss->total_weight};
}

/* A softmax's curvature is a sum over pairs of classes, each along the difference of their margins.
 * Of two classes only one has an output, and so the pair has one block. */
risq_status measure_curvature(risq_context *context, const log_loss *loss, row_sample sample,
                              double *curvature)
{
    scope_mark mark = scope_open(context);
    const coordinates *space = &loss->space;
    int64_t cells = (int64_t)loss->size * loss->size;
    double *whole, *weights;
    TRY(ZEROED_SCRATCH(context, whole, cells));
    TRY(SCRATCH(context, weights, space->matrix->rows));
    const product_terms terms = {space->matrix, space->device_centres, weights,
                                 loss->has_intercept};
    for (int32_t second = 1; second < loss->given.classes; second++) {
        for (int32_t first = 0; first < second; first++) {
            int32_t other = MIN(second, space->outputs - 1);
            const square_place blocks[] = {
                block_at(loss, whole, first, first), block_at(loss, whole, other, other),
                block_at(loss, whole, first, other), block_at(loss, whole, other, first)};
            TRY(RUN(context, linear, weigh_class_pair, .given = loss->given, .shares = loss->shares,
                    .first = first, .second = second, .curvatures = weights,
                    .count = space->matrix->rows));
            TRY(add_products(context, &terms, sample, blocks,
                             other == first ? 1 : COUNT_OF(blocks)));
        }
    }
    TRY(DOWNLOAD(context, curvature, whole, cells));
    TRY(sum_reals_on_host(context, curvature, cells));
    for (int64_t i = 0; i < loss->size; i++)
        curvature[i * loss->size + i] += space->l2[i % space->stride];
    scope_close(context, mark);
    return RISQ_OK;
}
