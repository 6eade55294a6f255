/* Objectives and sampling, against numerical derivatives of the losses and sorted residuals. */
#include <stdlib.h>

#include "boost/ops.h"
#include "boosting.h"

static const double ALPHAS[CLASSES] = {0.1, 0.5, 0.875};

static int32_t leaf_of(const fitted_tree *tree, const double *values)
{
    int32_t at = 0;
    while (tree->nodes[at].left) {
        const tree_node *node = &tree->nodes[at];
        double value = values[node->feature];
        at = node->left + (is_nan(value) ? !node->missing_left : !(value < node->threshold));
    }
    return at;
}

/* A row's loss if `shift` is added to one of its margins. */
static long double loss_at(const risq_boost_options *options, double label, const double *margins,
                           int output, long double shift)
{
    long double margin = margins[output] + shift;
    long double error = margin - label;
    long double power = options->tweedie_variance_power;
    long double slope = options->huber_slope;
    long double total = 0;
    switch (options->objective) {
    case RISQ_OBJECTIVE_SQUARED:
        return error * error / 2;
    case RISQ_OBJECTIVE_PSEUDO_HUBER:
        return slope * sqrtl(slope * slope + error * error);
    case RISQ_OBJECTIVE_POISSON:
        return expl(margin) - label * margin;
    case RISQ_OBJECTIVE_GAMMA:
        return label * expl(-margin) + margin;
    case RISQ_OBJECTIVE_TWEEDIE:
        return expl((2 - power) * margin) / (2 - power) -
               label * expl((1 - power) * margin) / (1 - power);
    case RISQ_OBJECTIVE_SOFTPROB:
    case RISQ_OBJECTIVE_SOFTMAX:
        for (int i = 0; i < CLASSES; i++)
            total += expl(i == output ? margin : margins[i]);
        return logl(total) - (label == output ? margin : margins[(int)label]);
    default:
        return log1pl(expl(margin)) - label * margin;
    }
}

static double step_limit(const risq_boost_options *options)
{
    double usual = options->objective == RISQ_OBJECTIVE_POISSON ? 0.7 : INFINITY;
    return options->max_delta_step > 0 ? options->max_delta_step : usual;
}

/* XGBoost overstates two of the curvatures, to shorten their steps. */
static real_pair differentiate(const risq_boost_options *options, double label,
                               const double *margins, int output)
{
    const long double shift = 1e-4L;
    long double above = loss_at(options, label, margins, output, shift);
    long double below = loss_at(options, label, margins, output, -shift);
    long double bend = above + below - 2 * loss_at(options, label, margins, output, 0);
    double factor = options->objective == RISQ_OBJECTIVE_POISSON
                        ? exp(step_limit(options))
                        : 1 + has_classes(options->objective);
    return (real_pair){(double)((above - below) / (2 * shift)),
                       factor * (double)(bend / (shift * shift))};
}

/* One tree, with the rows as it saw them. */
typedef struct witness {
    const risq_boost_options *options;
    const table *t;
    const fitted_tree *tree;
    int output;
    int outputs;
    const double *margins; /* [row][output] */
    double *weights;       /* 0 for a row that is not in the sample */
} witness;

static void weigh_rows(const witness *w, uint32_t round)
{
    const table *t = w->t;
    for (int64_t row = 0, place = 0; row < t->rows; row++) {
        random_words lots = random_draw((uint64_t)w->options->random_state, RANDOM_ROW_SAMPLE,
                                        (uint64_t)w->output << 32 | place / 4, round);
        bool is_drawn = random_unit(lots.word[place % 4]) < w->options->subsample;
        w->weights[row] =
            is_drawn * t->weights[row] * (t->labels[row] == 1 ? w->options->scale_pos_weight : 1);
        place += t->weights[row] > 0;
    }
}

static risq_status check_newton_steps(risq_context *context, const witness *w)
{
    const risq_boost_options *options = w->options;
    const fitted_tree *tree = w->tree;
    real_pair *sums;
    TRY(HOST_SCRATCH(context, sums, tree->size));
    for (int64_t row = 0; row < w->t->rows; row++) {
        real_pair *sum = &sums[leaf_of(tree, w->t->values + row * w->t->width)];
        real_pair slopes =
            differentiate(options, w->t->labels[row], w->margins + row * w->outputs, w->output);
        sum->gradient += w->weights[row] * slopes.gradient;
        sum->hessian += w->weights[row] * slopes.hessian;
    }
    for (int32_t i = tree->size - 1; i >= 0; i--) {
        int32_t left = tree->nodes[i].left;
        double shrunk = fmax(fabs(sums[i].gradient) - options->reg_alpha, 0);
        double size = fmin(shrunk / (sums[i].hessian + options->reg_lambda), step_limit(options));
        if (tree->size == 1 && sums[0].hessian < options->min_child_weight)
            size = 0;
        if (left)
            sums[i].hessian = sums[left].hessian + sums[left + 1].hessian;
        else
            CHECK(fabs(tree->values[i] + options->learning_rate *
                                             copysign(size, sums[i].gradient)) < 1e-5 * (1 + size));
        CHECK(fabs(tree->nodes[i].cover - sums[i].hessian) <= 1e-5 * sums[i].hessian + 1e-7);
    }
    return RISQ_OK;
}

typedef struct weighed {
    double value;
    double weight;
} weighed;

static int by_value(const void *a, const void *b)
{
    double first = ((const weighed *)a)->value;
    double second = ((const weighed *)b)->value;
    return (first > second) - (first < second);
}

static double quantile_of(weighed *items, int64_t count, double alpha, bool is_weighted)
{
    qsort(items, (size_t)count, sizeof *items, by_value);
    if (!is_weighted) {
        double place = fmin(fmax(alpha * (double)(count + 1) - 1, 0), (double)count - 1);
        double low = items[(int64_t)place].value;
        return low + (place - floor(place)) * (items[(int64_t)ceil(place)].value - low);
    }
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += items[i].weight;
    int64_t found = 0;
    double through = items[0].weight;
    while (through < alpha * total - 1e-9)
        through += items[++found].weight;
    return items[found].value;
}

static bool refits(int64_t objective)
{
    return objective == RISQ_OBJECTIVE_ABSOLUTE || objective == RISQ_OBJECTIVE_QUANTILE;
}

static risq_status check_quantiles(risq_context *context, const witness *w)
{
    const table *t = w->t;
    weighed *items;
    int32_t *leaves;
    TRY(HOST_SCRATCH(context, items, t->rows));
    TRY(HOST_SCRATCH(context, leaves, t->rows));
    for (int64_t row = 0; row < t->rows; row++)
        leaves[row] = leaf_of(w->tree, t->values + row * t->width);
    for (int32_t leaf = 0; leaf < w->tree->size; leaf++) {
        int64_t count = 0;
        for (int64_t row = 0; row < t->rows; row++)
            if (leaves[row] == leaf && w->weights[row] > 0)
                items[count++] = (weighed){
                    t->labels[row] - w->margins[row * w->outputs + w->output], w->weights[row]};
        double alpha = w->outputs > 1 ? ALPHAS[w->output] : 0.5;
        double expected = count ? quantile_of(items, count, alpha, t->examples.weights) : 0;
        CHECK(fabs(w->tree->values[leaf] - w->options->learning_rate * expected) < 1e-5);
    }
    return RISQ_OK;
}

static risq_status check_fit(risq_context *context, risq_context *caller, const table *t,
                             const risq_boost_options *options)
{
    risq_model *model;
    double *margins;
    const double *given;
    TRY(fit(context, caller, options, t, &model));
    const ensemble *fitted = model->fitted;
    int outputs = fitted->shape.outputs;
    CHECK(outputs == outputs_of(options->objective));
    CHECK(fitted->tree_count == options->n_estimators * outputs);
    witness w = {options, t, .outputs = outputs};
    TRY(HOST_SCRATCH(context, margins, t->rows * outputs));
    TRY(HOST_SCRATCH(context, w.weights, t->rows));
    for (int64_t i = 0; i < t->rows * outputs; i++)
        margins[i] = t->base ? t->base[i] : fitted->intercepts[i % outputs];
    w.margins = margins;
    for (int64_t round = 0; round < options->n_estimators; round++) {
        const fitted_tree *trees = fitted->trees + round * outputs;
        for (w.output = 0; w.output < outputs; w.output++) {
            w.tree = &trees[w.output];
            weigh_rows(&w, (uint32_t)round);
            TRY((refits(options->objective) ? check_quantiles : check_newton_steps)(context, &w));
        }
        for (int64_t i = 0; i < t->rows * outputs; i++)
            margins[i] +=
                trees[i % outputs]
                    .values[leaf_of(&trees[i % outputs], t->values + i / outputs * t->width)];
    }
    TRY(evaluate(context, caller, model, t, RISQ_OUTPUT_MARGIN, &given));
    for (int64_t i = 0; i < t->rows * outputs; i++)
        CHECK(fabs(given[i] - margins[i]) < 1e-10);
    return saved_bytes(context, caller, model, &(const void *){0}, &(int64_t){0});
}

static void draw_options(uint64_t *state, risq_boost_options *options)
{
    int64_t objective = options->objective;
    options->n_estimators = 2;
    options->num_class = has_classes(objective) ? CLASSES : 0;
    options->max_depth = (int64_t)PICK(state, 1, 2, 4, 6, 9, 13);
    options->learning_rate = PICK(state, 0.1, 0.3, 1);
    options->max_bin = (int64_t)PICK(state, 2, 16, 256, 256, 300, 1024);
    options->reg_lambda = PICK(state, 0.1, 1, 20);
    options->reg_alpha = PICK(state, 0, 0, 0.5);
    options->gamma = PICK(state, 0, 0, 1);
    options->min_child_weight = PICK(state, 0, 1, 10);
    options->max_delta_step = PICK(state, 0, 0, 0.2);
    options->subsample = PICK(state, 1, 1, 0.5);
    options->colsample_bytree = PICK(state, 1, 1, 0.7);
    options->colsample_bynode = PICK(state, 1, 1, 0.7);
    options->max_leaves = (int64_t)PICK(state, 0, 0, 0, 11);
    options->grow_policy = (int64_t)PICK(state, RISQ_GROW_DEPTHWISE, RISQ_GROW_LOSSGUIDE);
    options->random_state = (int64_t)(next_random(state) >> 1);
    if (objective == RISQ_OBJECTIVE_LOGISTIC)
        options->scale_pos_weight = PICK(state, 1, 4);
    if (objective == RISQ_OBJECTIVE_PSEUDO_HUBER)
        options->huber_slope = PICK(state, 1, 3);
    if (objective == RISQ_OBJECTIVE_TWEEDIE)
        options->tweedie_variance_power = PICK(state, 1.2, 1.9);
}

static risq_status leaves_minimise_each_loss_over_a_sweep_of_options(risq_context *context,
                                                                     risq_context *caller)
{
    const int shapes[][2] = {{1, 1}, {2, 3}, {33, 1}, {300, 33}, {701, 7}, {400, 66}, {4500, 4}};
    uint64_t state = 7;
    for (int run = 0; run < 4 * RISQ_OBJECTIVE_CUSTOM; run += trial_step()) {
        scope_mark mark = scope_open(context);
        table t;
        risq_boost_options options = few_trees(run % RISQ_OBJECTIVE_CUSTOM);
        const int *shape = shapes[run % COUNT_OF(shapes)];
        draw_options(&state, &options);
        TRY(draw_table(context, options.objective, shape[0], shape[1], &t));
        if (run / RISQ_OBJECTIVE_CUSTOM % 2)
            drop_weights(&t);
        if (run % 5 == 0)
            TRY(draw_base_margin(context, outputs_of(options.objective), &t));
        TRY(locate(context, check_fit(context, caller, &t, &options), "run %d", run));
        scope_close(context, mark);
    }
    return RISQ_OK;
}

static risq_status trees_with_no_depth_limit_and_many_rounds_fit(risq_context *context,
                                                                 risq_context *caller)
{
    table t;
    risq_boost_options options = few_trees(RISQ_OBJECTIVE_LOGISTIC);
    options.max_depth = 0;
    options.min_child_weight = 0;
    TRY(draw_table(context, options.objective, 9000, 6, &t));
    TRY(check_fit(context, caller, &t, &options));
    options.max_depth = 2;
    options.n_estimators = 53;
    TRY(draw_table(context, options.objective, 300, 3, &t));
    TRY(check_fit(context, caller, &t, &options));

    options = few_trees(RISQ_OBJECTIVE_ABSOLUTE); /* room for so many nodes shortens the digits */
    options.max_depth = 0;
    options.min_child_weight = 200;
    TRY(draw_table(context, options.objective, 9000, 2, &t));
    drop_weights(&t);
    return check_fit(context, caller, &t, &options);
}

/* At the best constant, the slopes of the rows cancel. */
static risq_status check_intercepts(risq_context *context, const table *t,
                                    const risq_boost_options *options, const double *intercepts)
{
    for (int output = 0; output < outputs_of(options->objective); output++) {
        double slope = 0;
        double below = 0;
        double through = 0;
        double total = 0;
        for (int64_t row = 0; row < t->rows; row++) {
            double label = t->labels[row];
            slope += t->weights[row] * differentiate(options, label, intercepts, output).gradient;
            below += t->weights[row] * (label < intercepts[output] - 1e-6);
            through += t->weights[row] * (label < intercepts[output] + 1e-6);
            total += t->weights[row];
        }
        double alpha = options->objective == RISQ_OBJECTIVE_QUANTILE ? ALPHAS[output] : 0.5;
        if (refits(options->objective))
            CHECK(below < alpha * total && through >= alpha * total - 1e-9);
        else
            CHECK(fabs(slope / total) < 1e-5);
    }
    return RISQ_OK;
}

static risq_status intercepts_are_the_best_constants(risq_context *context, risq_context *caller)
{
    table t;
    risq_model *model;
    for (int64_t objective = 0; objective < RISQ_OBJECTIVE_CUSTOM; objective++) {
        risq_boost_options options = few_trees(objective);
        if (objective == RISQ_OBJECTIVE_PSEUDO_HUBER)
            continue;
        TRY(draw_table(context, objective, 500, 2, &t));
        TRY(fit(context, caller, &options, &t, &model));
        const ensemble *fitted = model->fitted;
        TRY(locate(context, check_intercepts(context, &t, &options, fitted->intercepts),
                   "objective %d", (int)objective));
    }
    return RISQ_OK;
}

/* Its few rows leave nearly every split to a feature of its own. */
static risq_status a_model_of_a_thousand_features_predicts(risq_context *context,
                                                           risq_context *caller)
{
    table t;
    risq_boost_options options = few_trees(RISQ_OBJECTIVE_SQUARED);
    options.n_estimators = 40;
    options.learning_rate = 0.05;
    options.max_depth = 6;
    options.max_bin = 4;
    options.colsample_bytree = 0.05;
    TRY(draw_table(context, options.objective, 70, 1100, &t));
    return check_fit(context, caller, &t, &options);
}

static risq_status huber_fits_labels_far_from_zero(risq_context *context, risq_context *caller)
{
    table t;
    risq_model *model;
    const double *predictions;
    risq_boost_options options = few_trees(RISQ_OBJECTIVE_PSEUDO_HUBER);
    TRY(draw_table(context, options.objective, 300, 2, &t));
    for (int64_t row = 0; row < t.rows; row++)
        t.labels[row] += 1000;
    TRY(fit(context, caller, &options, &t, &model));
    TRY(evaluate(context, caller, model, &t, RISQ_OUTPUT_PREDICTION, &predictions));
    for (int64_t row = 0; row < t.rows; row++)
        CHECK(fabs(predictions[row] - 1001) < 6);
    return RISQ_OK;
}

/* The labels first fall with x0 and then rise, so that either direction has splits to make. */
static risq_status refitted_leaves_obey_monotone_constraints(risq_context *context,
                                                             risq_context *caller)
{
    enum { ROWS = 400, WIDTH = 2 };
    table t, moved;
    risq_model *model;
    const double *before, *after;
    for (int run = 0; run < 8; run += trial_step()) {
        risq_boost_options options =
            few_trees(run % 2 ? RISQ_OBJECTIVE_QUANTILE : RISQ_OBJECTIVE_ABSOLUTE);
        int direction = run & 2 ? 1 : -1;
        options.grow_policy = RISQ_GROW_LOSSGUIDE;
        options.max_leaves = run & 4 ? 13 : 0;
        options.monotone_constraints = direction > 0 ? "(1, 0)" : "(-1, 0)";
        options.max_depth = 6;
        options.n_estimators = 8;
        TRY(draw_table(context, options.objective, ROWS, WIDTH, &t));
        TRY(draw_table(context, options.objective, ROWS, WIDTH, &moved));
        TRY(fit(context, caller, &options, &t, &model));
        for (int64_t row = 0; row < ROWS; row++)
            moved.values[row * WIDTH] += 150;
        TRY(evaluate(context, caller, model, &t, RISQ_OUTPUT_MARGIN, &before));
        TRY(evaluate(context, caller, model, &moved, RISQ_OUTPUT_MARGIN, &after));
        int changes = 0;
        for (int i = 0; i < ROWS * outputs_of(options.objective); i++) {
            CHECK(direction * (after[i] - before[i]) >= 0);
            changes += after[i] != before[i];
        }
        CHECK(changes > 0);
        record_for_parity(after, ROWS * sizeof *after);
    }
    return RISQ_OK;
}

static double size_of_pair(gradient_pair pair)
{
    return sqrt((double)pair.gradient * pair.gradient + 0.1 * pair.hessian * pair.hessian);
}

static double threshold_by_bisection(const gradient_pair *pairs, int64_t rows, double wanted)
{
    double low = 0;
    double high = 1e6;
    for (int step = 0; step < 40; step++) {
        double middle = (low + high) / 2;
        double chances = 0;
        for (int64_t row = 0; row < rows; row++)
            chances += fmin(size_of_pair(pairs[row]) / middle, 1);
        *(chances > wanted ? &low : &high) = middle;
    }
    return low;
}

static risq_status sample_pairs(risq_context *context, const gradient_pair *pairs, int64_t rows,
                                double share, gradient_pair *sampled, double *threshold)
{
    round_state start = {0};
    for (int64_t row = 0; row < rows; row++)
        put_pair(&sampled[row], pairs[row], start.gathered);
    round_state *state;
    gradient_pair *on_device;
    size_grades *grades;
    TRY(UPLOAD(context, state, &start, 1));
    TRY(UPLOAD(context, on_device, pairs, rows));
    TRY(ZEROED_SCRATCH(context, grades, 1));
    TRY(RUN(context, boost, tally_grades, on_device, state, rows, grades->counts));
    TRY(RUN(context, boost, find_threshold, grades, state, rows, share, 1));
    TRY(RUN(context, boost, sample_by_size, on_device, 0, {0, rows}, grades, state, 3,
            ceiling_division(rows, ROWS_PER_DRAW), state->gathered));
    TRY(DOWNLOAD(context, threshold, &grades->threshold, 1));
    return DOWNLOAD(context, sampled, on_device, rows);
}

static risq_status a_sample_by_gradient_has_its_size_and_no_bias(risq_context *context,
                                                                 risq_context *caller)
{
    (void)caller;
    enum { ROWS = 40001 };
    const double shares[] = {0.02, 0.3, 0.9};
    uint64_t state = 1;
    gradient_pair *pairs, *sampled;
    TRY(HOST_SCRATCH(context, pairs, ROWS));
    TRY(HOST_SCRATCH(context, sampled, ROWS));
    for (int64_t row = 0; row < ROWS; row++)
        pairs[row] = (gradient_pair){(float)exp(-8 * next_uniform(&state)), (float)(row % 7) / 100};
    for (int i = 0; i < COUNT_OF(shares); i++) {
        double threshold;
        double wanted = shares[i] * ROWS;
        TRY(sample_pairs(context, pairs, ROWS, shares[i], sampled, &threshold));
        CHECK(fabs(threshold / threshold_by_bisection(pairs, ROWS, wanted) - 1) < 0.05);
        double kept = 0;
        double error = 0;
        for (int64_t row = 0; row < ROWS; row++) {
            kept += sampled[row].gradient != 0;
            error += sampled[row].gradient - pairs[row].gradient;
            CHECK(size_of_pair(pairs[row]) < 1.1 * threshold ||
                  sampled[row].gradient == pairs[row].gradient);
        }
        CHECK(fabs(kept - wanted) < 4 * sqrt(wanted * (1 - shares[i])));
        CHECK(fabs(error) < 4 * threshold * sqrt(wanted));
        record_for_parity(sampled, ROWS * sizeof *sampled);
    }
    return RISQ_OK;
}

/* Reweighted, a third of the rows stand for all of them. */
static risq_status each_loss_can_be_sampled_by_gradient(risq_context *context, risq_context *caller)
{
    table t;
    risq_model *whole, *sampled;
    for (int64_t objective = 0; objective < RISQ_OBJECTIVE_CUSTOM; objective += trial_step()) {
        risq_boost_options options = few_trees(objective);
        options.n_estimators = 2;
        TRY(draw_table(context, objective, 3000, 2, &t));
        TRY(fit(context, caller, &options, &t, &whole));
        options.subsample = 0.3;
        options.sampling_method = RISQ_SAMPLING_GRADIENT_BASED;
        TRY(fit(context, caller, &options, &t, &sampled));
        const ensemble *all = whole->fitted;
        const ensemble *some = sampled->fitted;
        for (int64_t i = 0; i < all->tree_count; i++) {
            double ratio = some->trees[i].nodes[0].cover / all->trees[i].nodes[0].cover;
            CHECK(ratio != 1 && fabs(ratio - 1) < 0.15);
        }
        TRY(saved_bytes(context, caller, sampled, &(const void *){0}, &(int64_t){0}));
    }
    return RISQ_OK;
}

static risq_status labels_that_an_objective_cannot_fit_are_refused(risq_context *context,
                                                                   risq_context *caller)
{
    const struct {
        int64_t objective;
        double label;
        const char *message;
    } cases[] = {
        {RISQ_OBJECTIVE_LOGISTIC, 0.5, "must be 0 or 1, but row 3 has 0.5"},
        {RISQ_OBJECTIVE_SOFT_LOGISTIC, 1.5, "reg:logistic: labels must be from 0 to 1, but row 3"},
        {RISQ_OBJECTIVE_LOGIT_RAW, -1, "from 0 to 1, but row 3 has -1"},
        {RISQ_OBJECTIVE_SOFTPROB, 1.5, "whole numbers from 0 to 511, but row 3 has 1.5"},
        {RISQ_OBJECTIVE_SOFTMAX, 512, "whole numbers from 0 to 511, but row 3"},
        {RISQ_OBJECTIVE_POISSON, -1, "must not be negative, but row 3"},
        {RISQ_OBJECTIVE_TWEEDIE, -1, "must not be negative, but row 3"},
        {RISQ_OBJECTIVE_GAMMA, 0, "must be above 0, but row 3 has 0"},
        {RISQ_OBJECTIVE_ABSOLUTE, 1e39, "row 3: the label"},
    };
    table t;
    risq_model *model;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        risq_boost_options options = few_trees(cases[i].objective);
        TRY(draw_table(context, options.objective, 20, 2, &t));
        t.labels[2] = cases[i].label;
        CHECK_FAILS(risq_model_fit(caller, "boost", &options, &t.examples, &model), RISQ_INVALID,
                    cases[i].message);
        t.weights[2] = 0;
        TRY(fit(context, caller, &options, &t, &model));
    }
    return RISQ_OK;
}

static risq_status options_that_cannot_work_are_refused(risq_context *context, risq_context *caller)
{
    const char *const cases[][4] = {
        {"binary:logistic", "base_score", "1", "between 0 and 1"},
        {"count:poisson", "base_score", "0", "above 0"},
        {"reg:squarederror", "base_score", "[1, 2]", "has 2 numbers"},
        {"reg:squarederror", "base_score", "1;2", "a number or a list"},
        {"reg:squarederror", "base_score", "[]", "a number or a list"},
        {"reg:squarederror", "num_class", "3", "no classes to count"},
        {"reg:squarederror", "subsample", "0", "above 0"},
        {"reg:squarederror", "early_stopping_rounds", "5", "needs an evaluation set"},
        {"reg:squarederror", "eval_metric", "rmse, logloos", "Did you mean \"logloss\""},
        {"reg:squarederror", "eval_metric", "auc@3", "take a number after @"},
        {"reg:squarederror", "eval_metric", "error@x", "needs a number"},
        {"multi:softprob", "num_class", "1", "2 or more"},
        {"reg:quantileerror", "max_depth", "2", "needs quantile_alpha"},
        {"reg:quantileerror", "quantile_alpha", "0.5, 1.5", "from 0 to 1, not 1.5"},
        {"reg:pseudohubererror", "huber_slope", "0", "above 0"},
        {"reg:tweedie", "tweedie_variance_power", "2", "use reg:gamma"},
        {"custom", "max_depth", "2", "risq_booster_step"},
    };
    const risq_option_table *known = risq_model_options("boost");
    table t;
    risq_model *model;
    TRY(draw_table(context, RISQ_OBJECTIVE_LOGISTIC, 20, 2, &t));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        risq_boost_options options = few_trees(0);
        CHECK_OK(risq_options_set(caller, known, &options, "objective", cases[i][0]));
        CHECK_OK(risq_options_set(caller, known, &options, cases[i][1], cases[i][2]));
        CHECK_FAILS(risq_model_fit(caller, "boost", &options, &t.examples, &model), RISQ_INVALID,
                    cases[i][3]);
    }
    TRY(draw_base_margin(context, 2, &t));
    CHECK_FAILS(risq_model_fit(caller, "boost", NULL, &t.examples, &model), RISQ_INVALID,
                "base_margin has 2 columns");
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(leaves_minimise_each_loss_over_a_sweep_of_options),
        TEST(trees_with_no_depth_limit_and_many_rounds_fit),
        TEST(intercepts_are_the_best_constants),
        TEST(a_model_of_a_thousand_features_predicts),
        TEST(huber_fits_labels_far_from_zero),
        TEST(refitted_leaves_obey_monotone_constraints),
        TEST(a_sample_by_gradient_has_its_size_and_no_bias),
        TEST(each_loss_can_be_sampled_by_gradient),
        TEST(labels_that_an_objective_cannot_fit_are_refused),
        TEST(options_that_cannot_work_are_refused),
    };
    return run_tests(tests, COUNT_OF(tests));
}
