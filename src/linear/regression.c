#include "linear/regression.h"

#include "linear/coordinates.h"
#include "linear/inverse.h"
#include "linear/sums.h"

/* Each gains the digits that the eigenvalues keep: four at the usual cutoff. */
enum { REFINEMENTS = 2 };

typedef struct regression {
    risq_context *context;
    const risq_linear_options *options;
    design rows;
    design labels;
    penalty rule;
    coordinates space;
    /* [stride][stride], with none for the intercept, which is the labels' mean. */
    double *curvature;
    double *point; /* [output][stride], as are the slopes */
    double *slopes;
    linear_model *model;
} regression;

static penalty penalty_of(const risq_linear_options *options, double total_weight)
{
    double alpha = options->method == RISQ_LEAST_SQUARES ? 0 : options->alpha;
    double share =
        options->method == RISQ_ELASTIC_NET ? options->l1_ratio : options->method == RISQ_LASSO;
    if (options->method == RISQ_RIDGE)
        alpha /= total_weight;
    return (penalty){alpha * share, alpha * (1 - share), options->standardize};
}

static risq_status measure_slopes(const regression *r)
{
    double value;
    return measure_point(r->context, &r->space, r->rows.total_weight, r->point, &value, r->slopes);
}

/* A value for each output, from a solver. */
static risq_status follow_outputs(const regression *r, void *values, size_t size)
{
    return follow_first_worker(r->context, values, r->space.outputs * (int64_t)size);
}

static risq_status follow_point(const regression *r)
{
    return follow_outputs(r, r->point, (size_t)r->space.stride * sizeof *r->point);
}

static risq_status start(regression *r)
{
    risq_context *context = r->context;
    int64_t stride = r->space.stride, outputs = r->space.outputs;
    const product_terms terms = {&r->rows.matrix, r->space.device_centres, r->rows.weights, false};
    r->space.loss.labels = r->labels.matrix;
    TRY(HOST_SCRATCH(context, r->point, outputs * stride));
    TRY(HOST_SCRATCH(context, r->slopes, outputs * stride));
    TRY(HOST_SCRATCH(context, r->curvature, stride * stride));
    for (int64_t i = 0; i < outputs && r->options->fit_intercept; i++)
        r->point[(i + 1) * stride - 1] = r->labels.means[i];
    TRY(mean_products(context, &terms, r->rows.total_weight, stride, r->curvature));
    for (int64_t i = 0; i < stride; i++)
        r->curvature[i * stride + i] += r->space.l2[i];
    return RISQ_OK;
}

static risq_status solve_directly(const regression *r)
{
    risq_context *context = r->context;
    int64_t stride = r->space.stride, end = r->space.outputs * stride;
    bool is_plain = r->options->method == RISQ_LEAST_SQUARES;
    double cutoff = is_plain ? r->options->cutoff : 0;
    double value;
    measurement first;
    inverse by;
    TRY(start_measuring(context, &r->space, r->point, &first));
    TRY(invert(context, r->curvature, r->space.stride, cutoff * cutoff, &by));
    TRY(finish_measuring(context, &r->space, r->rows.total_weight, first, &value, r->slopes));
    struct {
        int32_t refinements, rank;
    } found = {by.eigenvalues ? REFINEMENTS : 0, by.system.size - by.dropped};
    TRY(follow_first_worker(context, &found, sizeof found));
    for (int round = 0; round <= found.refinements; round++) {
        if (round > 0)
            TRY(measure_slopes(r));
        for (int64_t at = 0; at < end; at += stride) {
            r->model->iterations[at / stride]++;
            TRY(step_by_inverse(context, &by, r->slopes + at, r->point + at));
            if (by.dropped && round == 0)
                TRY(shorten_point(context, &by, r->space.units, r->point + at));
        }
        TRY(follow_point(r));
    }
    if (is_plain)
        r->model->rank = found.rank;
    return RISQ_OK;
}

/* Of the lasso whose rows take in the L2 penalty, at the errors scaled to be feasible.
 * `first_slopes` are those at 0, and `spread` is twice the loss there. */
static double dual_gap(const regression *r, const double *point, const double *first_slopes,
                       const double *slopes, double spread)
{
    int32_t terms = r->rows.terms.count;
    double scale = 1, lengths = 0;
    for (int32_t i = 0; i < terms; i++) {
        double pull = r->options->positive ? -slopes[i] : fabs(slopes[i]);
        if (pull * scale > r->space.l1[i])
            scale = r->space.l1[i] / pull;
        lengths += r->space.l1[i] * fabs(point[i]);
    }
    double with_labels = spread + dot_product(first_slopes, point, terms);
    double squares = with_labels + dot_product(slopes, point, terms);
    return MAX(squares * (1 + scale * scale) / 2 + lengths - scale * with_labels, 0);
}

static risq_status solve_by_descent(const regression *r)
{
    risq_context *context = r->context;
    const risq_linear_options *options = r->options;
    int64_t stride = r->space.stride;
    bool has_converged = true;
    double *slopes;
    quadratic problem = {.size = r->space.stride,
                         .curvature = r->curvature,
                         .l1 = r->space.l1,
                         .is_positive = options->positive,
                         .tolerance = options->tol,
                         .most_sweeps = options->max_iter,
                         .shuffles = options->selection == RISQ_SWEEP_RANDOM,
                         .seed = (uint64_t)options->random_state};
    TRY(measure_slopes(r));
    TRY(prepare_quadratic(context, &problem));
    TRY(HOST_SCRATCH(context, slopes, stride));
    for (int64_t i = 0; i < r->space.outputs; i++) {
        double *point = r->point + i * stride, mean = r->labels.means[i];
        double spread = r->labels.variances[i] + (options->fit_intercept ? 0 : mean * mean);
        problem.scale = sqrt(spread);
        descent outcome;
        memcpy(slopes, r->slopes + i * stride, (size_t)stride * sizeof *slopes);
        TRY(minimise_quadratic(context, &problem, point, slopes, &outcome));
        has_converged &= outcome.has_converged;
        r->model->iterations[i] = outcome.sweeps;
        if (r->rule.l1 > 0)
            r->model->dual_gaps[i] = dual_gap(r, point, r->slopes + i * stride, slopes, spread);
    }
    if (!has_converged)
        warn_of(context, RISQ_TOPIC_UNCONVERGED,
                "did not converge in %lld sweeps. Raise max_iter, alpha or tol.",
                (long long)options->max_iter);
    TRY(follow_outputs(r, r->model->iterations, sizeof *r->model->iterations));
    TRY(follow_outputs(r, r->model->dual_gaps, sizeof *r->model->dual_gaps));
    return follow_point(r);
}

risq_status fit_regression(risq_context *context, const risq_linear_options *options,
                           const training_set *set, const risq_frame *targets,
                           const linear_model **model)
{
    scope_mark mark = scope_open(context);
    regression r = {.context = context, .options = options};
    int32_t outputs = (int32_t)targets->width;
    TRY(design_create(context, set->features, set->category_counts, set->weights, options->missing,
                      &r.rows));
    TRY(design_create(context, targets, NULL, set->weights, RISQ_MISSING_ERROR, &r.labels));
    r.rule = penalty_of(options, r.rows.total_weight);
    TRY(coordinates_create(context, &r.rows, outputs, options->fit_intercept, r.rule, &r.space));
    TRY(linear_create(context, &r.rows, LINK_IDENTITY, outputs, (risq_missing_rule)options->missing,
                      &r.model));
    TRY(start(&r));
    TRY(r.rule.l1 > 0 || options->positive ? solve_by_descent(&r) : solve_directly(&r));
    TRY(linear_finish(context, r.model, r.point, r.space.centres));
    *model = r.model;
    return scope_close_around(context, mark, r.model);
}
