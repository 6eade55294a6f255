/* A step's size is its *decrement*: the root of the fall in the loss that its slopes promise. That
 * does not depend on the columns' units, or on how they are mixed. */
#include "linear/logistic.h"

#include "core/sharing.h"
#include "linear/log_loss.h"
#include "linear/quadratic.h"

/* Below this, rounding in the slopes is all that a decrement measures. */
static const double LEAST_TOLERANCE = 1e-9;
/* A step that promises this share of the loss leaves the curvature out of date. */
static const double LONG_STEP = 0.02;
/* A short step that keeps this share of the previous one's decrement shows poor curvature. */
static const double SLOW_STEP = 0.4;
/* Armijo's rule: the share of its promise that a step must keep. */
static const double KEPT_PROMISE = 1e-4;
static const double LOSS_ROUNDING = 1e-14;
/* The descent within a step is this much finer than the tolerance. */
static const double INNER_SHARE = 0.01;
enum { SAMPLE_ROWS_A_TERM = 256, LEAST_SAMPLE_ROWS = 1 << 14, MOST_SWEEPS = 1000, MOST_CUTS = 40 };

typedef struct position {
    double *point;
    double *slopes;
    double value;
} position;

typedef struct newton {
    risq_context *context;
    const risq_logistic_options *options;
    log_loss loss;
    quadratic local; /* the loss near `now` */
    double *curvature;
    row_sample sample;
    position now;
    position next;
    double *target; /* the minimum of `local` */
    double *spare;
    double promise;
    int32_t age; /* the steps taken with this curvature */
    int32_t steps;
} newton;

static risq_status allocate(newton *n)
{
    risq_context *context = n->context;
    int32_t size = n->loss.size;
    double *l1, **vectors[] = {&n->now.point,
                               &n->now.slopes,
                               &n->next.point,
                               &n->next.slopes,
                               &n->target,
                               &n->spare,
                               &l1};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        TRY(HOST_SCRATCH(context, *vectors[i], size));
    TRY(HOST_SCRATCH(context, n->curvature, (int64_t)size * size));
    for (int32_t i = 0; i < size; i++)
        l1[i] = n->loss.space.l1[i % n->loss.space.stride];
    n->local = (quadratic){.size = size,
                           .curvature = n->curvature,
                           .l1 = l1,
                           .tolerance = INNER_SHARE * n->options->tol,
                           .scale = 1,
                           .most_sweeps = MOST_SWEEPS};
    return prepare_quadratic(context, &n->local);
}

static risq_status follow_point(const newton *n, double *point)
{
    return follow_first_worker(n->context, point, n->loss.size * (int64_t)sizeof *point);
}

/* From the best model that has only intercepts. */
static risq_status start(newton *n)
{
    const log_loss *loss = &n->loss;
    const coordinates *space = &loss->space;
    const double *weights = loss->class_weights, least = loss->total_weight * LOSS_ROUNDING;
    for (int64_t i = 0; i < space->outputs && loss->has_intercept; i++)
        n->now.point[(i + 1) * space->stride - 1] =
            space->outputs == 1 ? log(weights[1] / weights[0]) : log(MAX(weights[i], least));
    TRY(follow_point(n, n->now.point));
    int64_t wanted = MAX((int64_t)SAMPLE_ROWS_A_TERM * space->stride, LEAST_SAMPLE_ROWS);
    n->sample = (row_sample){.step = MAX(loss->rows.share.total / wanted, 1),
                             .seed = (uint64_t)n->options->random_state,
                             .first = loss->rows.share.first};
    return measure_log_loss(n->context, loss, n->now.point, &n->now.value, n->now.slopes);
}

/* The first step is rough whatever its curvature, and takes a smaller sample. */
static risq_status refresh(newton *n)
{
    enum { FIRST_COARSENESS = 4 };
    row_sample sample = n->sample;
    sample.round = (uint32_t)n->steps;
    sample.step *= n->steps == 0 && sample.step > 1 ? FIRST_COARSENESS : 1;
    n->age = 0;
    n->local.has_factor = false;
    return measure_curvature(n->context, &n->loss, sample, n->curvature);
}

static risq_status aim(newton *n)
{
    int32_t size = n->loss.size;
    descent outcome;
    memcpy(n->target, n->now.point, (size_t)size * sizeof *n->target);
    memcpy(n->spare, n->now.slopes, (size_t)size * sizeof *n->spare);
    TRY(minimise_quadratic(n->context, &n->local, n->target, n->spare, &outcome));
    TRY(follow_point(n, n->target));
    n->promise = 0;
    for (int32_t i = 0; i < size; i++)
        n->promise += n->now.slopes[i] * (n->now.point[i] - n->target[i]) +
                      n->local.l1[i] * (fabs(n->now.point[i]) - fabs(n->target[i]));
    return RISQ_OK;
}

/* Finds `next` on the way to the target. `cuts` is how often the step was shortened: MOST_CUTS if
 * no step would do. */
static risq_status search_line(newton *n, int *cuts)
{
    const position *now = &n->now;
    double share = 1;
    for (*cuts = 0; *cuts < MOST_CUTS; ++*cuts) {
        for (int32_t i = 0; i < n->loss.size; i++)
            n->next.point[i] = n->target[i] - (1 - share) * (n->target[i] - now->point[i]);
        TRY(measure_log_loss(n->context, &n->loss, n->next.point, &n->next.value, n->next.slopes));
        double rise = n->next.value - now->value, promised = share * n->promise;
        if (rise <= now->value * LOSS_ROUNDING - KEPT_PROMISE * promised)
            break;
        /* The lowest point of the parabola that fits, within bounds. */
        double best = promised / (2 * (rise + promised));
        share *= best > 0.1 ? MIN(best, 0.5) : 0.1;
    }
    return RISQ_OK;
}

static void advance(newton *n)
{
    position older = n->now;
    n->now = n->next;
    n->next = older;
}

/* `has_converged` is false if the steps run out, or if not even true curvature gives one that
 * lowers the loss. */
static risq_status iterate(newton *n, bool *has_converged)
{
    double tolerance = MAX(n->options->tol, LEAST_TOLERANCE), previous = INFINITY;
    *has_converged = false;
    TRY(refresh(n));
    while (n->steps < n->options->max_iter) {
        TRY(report_progress(n->context, "fitting", n->steps, n->options->max_iter));
        TRY(aim(n));
        n->steps++;
        *has_converged = n->promise <= tolerance * tolerance;
        if (*has_converged) {
            n->now.point = n->target;
            break;
        }
        int cuts;
        TRY(search_line(n, &cuts));
        n->age++;
        if (cuts == MOST_CUTS && n->age == 1 && n->sample.step == 1)
            break;
        bool is_long = n->promise > LONG_STEP * n->now.value;
        bool is_slow = !is_long && n->age > 1 && n->promise > SLOW_STEP * SLOW_STEP * previous;
        previous = n->promise;
        if (cuts < MOST_CUTS)
            advance(n);
        else
            TRY(measure_log_loss(n->context, &n->loss, n->now.point, &n->now.value, n->now.slopes));
        /* The sample may lack the rows that matter. */
        if (is_slow || cuts > 1)
            n->sample.step = 1;
        if (is_long || is_slow || cuts > 0)
            TRY(refresh(n));
    }
    return RISQ_OK;
}

/* Adding one number to every class's coefficient changes no probability. Where no L1 penalty
 * settles it, they sum to 0. */
static void centre_classes(const coordinates *space, double *point)
{
    for (int64_t i = 0; i < space->stride && space->outputs > 1; i++) {
        double sum = 0;
        for (int64_t output = 0; output < space->outputs; output++)
            sum += point[output * space->stride + i];
        /* The intercepts at the origin are to sum to 0, and not the margins at the centres. */
        for (int64_t output = 0; i == space->stride - 1 && output < space->outputs; output++)
            sum -= dot_product(point + output * space->stride, space->centres, i);
        for (int64_t output = 0; output < space->outputs && space->l1[i] == 0; output++)
            point[output * space->stride + i] -= sum / space->outputs;
    }
}

risq_status fit_logistic(risq_context *context, const risq_logistic_options *options,
                         const training_set *set, const linear_model **model)
{
    scope_mark mark = scope_open(context);
    newton n = {.context = context, .options = options};
    const coordinates *space = &n.loss.space;
    bool has_converged;
    linear_model *made;
    TRY(log_loss_create(context, options, set, &n.loss));
    TRY(allocate(&n));
    TRY(start(&n));
    TRY(iterate(&n, &has_converged));
    if (!has_converged)
        warn_of(context, RISQ_TOPIC_UNCONVERGED,
                "did not converge in %d step%s. Raise max_iter or tol, or lower C.", n.steps,
                n.steps == 1 ? "" : "s");
    centre_classes(space, n.now.point);
    TRY(linear_create(context, &n.loss.rows, logistic_link(options), space->outputs,
                      (risq_missing_rule)options->missing, &made));
    for (int32_t i = 0; i < space->outputs; i++)
        made->iterations[i] = n.steps;
    TRY(linear_finish(context, made, n.now.point, space->centres));
    *model = made;
    return scope_close_around(context, mark, made);
}
