/* Random and isolation forests, against plain loops over their trees. */
#include "forest/isolation.h"
#include "forest/lesson.h"
#include "forest/random_forest.h"
#include "model/model.h"
#include "scoring.h"

enum { ROWS = 240, WIDTH = 4, CLASSES = 3, TREES = 7, MOST_NODES = 2 * ROWS };

/* The columns are on the host. Feature 1 has missing values, and feature 3 is constant. */
typedef struct sample {
    float values[WIDTH][ROWS];
    double labels[ROWS];
    double weights[ROWS];
    risq_examples examples;
} sample;

static risq_status host_column(risq_context *context, risq_context *caller, risq_type type,
                               const void *values, int64_t rows, const risq_column **column)
{
    risq_column *made;
    CHECK_OK(risq_column_create(caller, type, values, NULL, rows, &made));
    *column = made;
    return keep(context, made);
}

/* `classes` is 0 for real labels. Only the first `rows` rows become examples. */
static risq_status make_sample(risq_context *context, risq_context *caller, int classes,
                               int64_t rows, sample *s)
{
    uint64_t state = 5;
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < WIDTH - 1; i++)
            s->values[i][row] = (float)(next_random(&state) % 20);
        int signal = (int)(s->values[0][row] + s->values[1][row]) + (int)(next_random(&state) % 9);
        s->labels[row] = classes ? signal / 12 % classes : 100 + signal / 7.0;
        s->weights[row] = (double)(next_random(&state) % 4) / 2;
        s->values[1][row] = row % 9 ? s->values[1][row] : NAN;
        s->values[WIDTH - 1][row] = 1;
    }
    risq_frame *features;
    TRY(frame_create(context, rows, RISQ_HOST, &features));
    for (int i = 0; i < WIDTH; i++) {
        const risq_column *column;
        TRY(host_column(context, caller, RISQ_FLOAT32, s->values[i], rows, &column));
        TRY(frame_add_numbered(context, features, column));
    }
    s->examples = (risq_examples){.size = sizeof s->examples, .features = features};
    TRY(host_column(context, caller, RISQ_FLOAT64, s->labels, rows, &s->examples.labels));
    return host_column(context, caller, RISQ_FLOAT64, s->weights, rows, &s->examples.weights);
}

static risq_forest_options forest_of(int classes)
{
    risq_forest_options options;
    risq_forest_defaults(&options, sizeof options);
    options.criterion = classes ? RISQ_CRITERION_GINI : RISQ_CRITERION_SQUARED_ERROR;
    options.n_classes = MAX(classes, 2);
    options.n_estimators = TREES;
    return options;
}

static risq_isolation_options isolation_of(const char *max_samples)
{
    risq_isolation_options options;
    risq_isolation_defaults(&options, sizeof options);
    options.n_estimators = TREES;
    options.max_samples = max_samples;
    return options;
}

static risq_status fit(risq_context *context, risq_context *caller, const char *kind,
                       const void *options, const sample *s, risq_model **model)
{
    risq_bytes *bytes;
    CHECK_OK(risq_model_fit(caller, kind, options, &s->examples, model));
    TRY(keep(context, *model));
    CHECK_OK(risq_model_to_bytes(caller, *model, &bytes));
    record_for_parity(risq_bytes_data(bytes), risq_bytes_size(bytes));
    return keep(context, bytes);
}

static int32_t leaf_of(const fitted_tree *tree, const sample *s, int row, int *depth)
{
    int32_t at = 0;
    for (*depth = 0; tree->nodes[at].left; ++*depth) {
        const tree_node *node = &tree->nodes[at];
        float value = s->values[node->feature][row];
        at = node->left + (isnan(value) ? !node->missing_left : value >= node->threshold);
    }
    return at;
}

/* draws[tree][row] */
static risq_status find_bags(risq_context *context, const risq_forest_options *options,
                             const sample *s, int32_t (*draws)[ROWS])
{
    const risq_column *labels;
    const risq_column *weights;
    lesson taught;
    int32_t *counts;
    int32_t found[TREES * ROWS];
    TRY(column_move(context, s->examples.labels, context->device, &labels));
    TRY(column_move(context, s->examples.weights, context->device, &weights));
    TRY(read_lesson(context, options, labels, weights, &taught));
    TRY(SCRATCH(context, counts, TREES * taught.bags.members.count));
    TRY(count_draws(context, &taught.bags, 0, TREES, counts));
    TRY(DOWNLOAD(context, found, counts, TREES * taught.bags.members.count));
    for (int tree = 0, next = 0; tree < TREES; tree++)
        for (int row = 0; row < ROWS; row++)
            draws[tree][row] = s->weights[row] > 0 ? found[next++] : 0;
    return RISQ_OK;
}

static risq_status bags_draw_rows_in_proportion_to_their_weights(risq_context *context,
                                                                 risq_context *caller)
{
    sample s;
    int32_t draws[TREES][ROWS];
    risq_forest_options options = forest_of(2);
    options.max_samples = "20001";
    options.class_weight = "1,3";
    TRY(make_sample(context, caller, 2, ROWS, &s));
    TRY(find_bags(context, &options, &s, draws));
    double total = 0;
    for (int row = 0; row < ROWS; row++)
        total += s.weights[row] * (1 + 2 * s.labels[row]);
    for (int tree = 0; tree < TREES; tree++) {
        int32_t sum = 0;
        for (int row = 0; row < ROWS; row++) {
            double expected = 20001 * s.weights[row] * (1 + 2 * s.labels[row]) / total;
            CHECK(fabs(draws[tree][row] - expected) <= 5 * sqrt(expected));
            sum += draws[tree][row];
        }
        CHECK(sum == 20001);
    }
    CHECK(memcmp(draws[0], draws[1], sizeof draws[0]) != 0);
    return RISQ_OK;
}

static risq_status balancing_gives_each_class_of_a_bag_the_same_weight(risq_context *context,
                                                                       risq_context *caller)
{
    for (int bootstrap = 0; bootstrap < 2; bootstrap++) {
        sample s;
        risq_model *model;
        risq_forest_options options = forest_of(CLASSES);
        options.class_weight = "balanced_subsample";
        options.bootstrap = bootstrap;
        options.min_samples_split = "1000";
        TRY(make_sample(context, caller, CLASSES, ROWS, &s));
        TRY(fit(context, caller, "forest", &options, &s, &model));
        const fitted_tree *trees = ((const ensemble *)model->fitted)->trees;
        for (int i = 0; i < TREES * CLASSES; i++)
            CHECK(fabs(trees[i / CLASSES].values[i % CLASSES] - 1.0 / CLASSES) < 1e-6);
    }
    return RISQ_OK;
}

static bool count_looks(void *looks, const char *stage, int64_t done, int64_t total)
{
    *(int *)looks += strcmp(stage, "growing trees") == 0 && done < total;
    return true;
}

/* The trees are stumps, so the rest of the fit asks only twice. */
static risq_status the_cpu_can_be_cancelled_while_it_draws_large_bags(risq_context *context,
                                                                      risq_context *caller)
{
    sample s;
    risq_model *model;
    int looks = 0;
    risq_forest_options options = forest_of(2);
    options.n_estimators = 2;
    options.max_depth = 1;
    options.max_samples = "2100001";
    TRY(make_sample(context, caller, 2, ROWS, &s));
    s.examples.weights = NULL;
    caller->options.progress = count_looks;
    caller->options.user = &looks;
    TRY(fit(context, caller, "forest", &options, &s, &model));
    caller->options.progress = NULL;
    CHECK(looks > 2 || context->device != RISQ_HOST);
    for (int i = 0; i < options.n_estimators; i++)
        CHECK(((const ensemble *)model->fitted)->trees[i].nodes->cover == 2100001);
    return RISQ_OK;
}

/* What output `index` of a leaf is the mean of. */
static double target_of(const sample *s, int classes, int row, int index)
{
    return classes > 2 ? s->labels[row] == index : s->labels[row];
}

static risq_status check_leaves(risq_context *context, const ensemble *forest, int number,
                                const sample *s, int classes, const int32_t *draws)
{
    const fitted_tree *tree = &forest->trees[number];
    int size = forest->shape.leaf_size;
    double sums[MOST_NODES][CLASSES] = {{0}};
    int32_t covers[MOST_NODES] = {0};
    int32_t rows[MOST_NODES] = {0};
    for (int row = 0, depth; row < ROWS; row++) {
        int32_t leaf = leaf_of(tree, s, row, &depth);
        covers[leaf] += draws[row];
        rows[leaf] += draws[row] > 0;
        for (int i = 0; i < size; i++)
            sums[leaf][i] += draws[row] * target_of(s, classes, row, i);
    }
    CHECK(tree->size > 9);
    for (int32_t node = 0; node < tree->size; node++)
        for (int i = 0; i < size && !tree->nodes[node].left; i++) {
            double value = forest->intercepts[i] + tree->values[node * size + i];
            CHECK(rows[node] >= 3 && tree->nodes[node].cover == (float)covers[node]);
            CHECK(fabs(value - sums[node][i] / covers[node]) < 1e-5);
        }
    return RISQ_OK;
}

static risq_status leaves_are_the_means_of_their_bags_even_when_pruned(risq_context *context,
                                                                       risq_context *caller)
{
    static const int class_counts[] = {0, 2, CLASSES};
    for (int variant = 0; variant < 2 * COUNT_OF(class_counts); variant++) {
        int classes = class_counts[variant / 2];
        sample s;
        int32_t draws[TREES][ROWS];
        risq_model *model;
        risq_forest_options options = forest_of(classes);
        options.min_samples_leaf = "3";
        options.ccp_alpha = variant % 2 * 0.005;
        TRY(make_sample(context, caller, classes, ROWS, &s));
        TRY(find_bags(context, &options, &s, draws));
        TRY(fit(context, caller, "forest", &options, &s, &model));
        for (int tree = 0; tree < TREES; tree++)
            TRY(check_leaves(context, model->fitted, tree, &s, classes, draws[tree]));
    }
    return RISQ_OK;
}

static risq_status a_node_of_equal_labels_is_not_split(risq_context *context, risq_context *caller)
{
    for (int bootstrap = 0; bootstrap < 2; bootstrap++) {
        sample s;
        risq_model *model;
        risq_forest_options options = forest_of(0);
        options.bootstrap = bootstrap;
        TRY(make_sample(context, caller, 0, ROWS, &s));
        for (int row = 0; row < ROWS; row++) {
            s.labels[row] = s.values[2][row] < 7 ? -0.1 : 0.7;
            s.weights[row] *= 1 + row / 333.0;
        }
        TRY(host_column(context, caller, RISQ_FLOAT64, s.labels, ROWS, &s.examples.labels));
        TRY(host_column(context, caller, RISQ_FLOAT64, s.weights, ROWS, &s.examples.weights));
        TRY(fit(context, caller, "forest", &options, &s, &model));
        for (int tree = 0; tree < TREES; tree++)
            CHECK(((const ensemble *)model->fitted)->trees[tree].size == 3);
    }
    return RISQ_OK;
}

/* 0 if every tree drew the row. */
static double mean_out_of_bag(const ensemble *forest, const sample *s, int32_t (*draws)[ROWS],
                              int row, int output)
{
    double sum = 0;
    int voters = 0;
    for (int i = 0, depth; i < TREES; i++) {
        const fitted_tree *tree = &forest->trees[i];
        int32_t at = leaf_of(tree, s, row, &depth) * forest->shape.leaf_size + output;
        sum += draws[i][row] ? 0 : forest->intercepts[output] + tree->values[at];
        voters += !draws[i][row];
    }
    return voters ? sum / voters : 0;
}

static risq_status out_of_bag_is_the_mean_of_the_trees_that_left_a_row_out(risq_context *context,
                                                                           risq_context *caller)
{
    for (int classes = 0; classes <= CLASSES; classes += CLASSES) {
        sample s;
        int32_t draws[TREES][ROWS];
        risq_model *model;
        risq_frame *predictions;
        risq_column *choices;
        double score;
        risq_forest_options options = forest_of(classes);
        TRY(make_sample(context, caller, classes, ROWS, &s));
        TRY(find_bags(context, &options, &s, draws));
        TRY(fit(context, caller, "forest", &options, &s, &model));
        CHECK_OK(
            risq_forest_out_of_bag(caller, model, &s.examples, &score, &predictions, &choices));
        TRY(keep(context, predictions));
        TRY(keep(context, choices));
        CHECK(predictions->width == MAX(classes, 1) && !choices == !classes);
        for (int i = 0; i < predictions->width; i++)
            for (int row = 0; row < ROWS; row++)
                CHECK(fabs(view_real(&predictions->columns[i]->view, row) -
                           mean_out_of_bag(model->fitted, &s, draws, row, i)) < 1e-6);
        record_for_parity(&score, sizeof score);
    }
    return RISQ_OK;
}

static bool have_same_trees(const ensemble *a, const ensemble *b)
{
    bool same = a->tree_count == TREES && b->tree_count == TREES;
    for (int i = 0; same && i < TREES; i++) {
        size_t size = (size_t)a->trees[i].size;
        same = a->trees[i].size == b->trees[i].size &&
               !memcmp((const char *)a->trees[i].nodes, (const char *)b->trees[i].nodes,
                       size * sizeof(tree_node)) &&
               !memcmp((const char *)a->trees[i].values, (const char *)b->trees[i].values,
                       size * a->shape.leaf_size * sizeof(float));
    }
    return same;
}

static risq_status trees_do_not_depend_on_how_many_grow_at_a_time(risq_context *context,
                                                                  risq_context *caller)
{
    sample s;
    risq_model *model;
    training_set set;
    population members;
    risq_forest_options options = forest_of(CLASSES);
    risq_isolation_options isolation = isolation_of("50");
    options.class_weight = "balanced_subsample";
    isolation.max_features = "2";
    TRY(make_sample(context, caller, CLASSES, ROWS, &s));
    TRY(model_begin(context, &forest_kind, &options, &s.examples, NULL, &model, &set));
    TRY(find_population(context, &(weight_source){.weights = set.weights->view}, ROWS, &members));
    static const int32_t batches[] = {1, 3, TREES};
    ensemble *grown[COUNT_OF(batches)];
    ensemble *isolated[COUNT_OF(batches)];
    for (int i = 0; i < COUNT_OF(batches); i++) {
        TRY(grow_random_forest(context, &options, &set, NULL, batches[i], &grown[i]));
        TRY(grow_isolation_forest(context, &isolation, &set, &members, NULL, batches[i],
                                  &isolated[i]));
        CHECK(have_same_trees(grown[0], grown[i]) && have_same_trees(isolated[0], isolated[i]));
    }
    return RISQ_OK;
}

/* Equation 1 of Liu, Ting and Zhou. */
static double unsuccessful_search(int rows)
{
    return rows > 2 ? 2 * (log(rows - 1) + 0.5772156649) - 2.0 * (rows - 1) / rows : rows - 1;
}

static bool rows_are_equal(const sample *s, int a, int b)
{
    bool equal = true;
    for (int i = 0; i < WIDTH; i++)
        equal &= ordered_float(s->values[i][a]) == ordered_float(s->values[i][b]);
    return equal;
}

static risq_status isolation_leaves_hold_their_rows_depth(risq_context *context,
                                                          risq_context *caller)
{
    enum { DEEPEST = 8 };
    sample s;
    risq_model *model;
    risq_isolation_options options = isolation_of("1.0");
    options.contamination = 0.1;
    TRY(make_sample(context, caller, 0, ROWS, &s));
    s.examples.weights = NULL;
    TRY(fit(context, caller, "isolation", &options, &s, &model));
    CHECK(risq_isolation_samples(model) == ROWS);
    for (int i = 0; i < TREES; i++) {
        const fitted_tree *tree = &((const ensemble *)model->fitted)->trees[i];
        int32_t counts[MOST_NODES] = {0};
        int last_rows[MOST_NODES];
        for (int row = 0, depth; row < ROWS; row++) {
            int32_t leaf = leaf_of(tree, &s, row, &depth);
            double length = depth + unsuccessful_search((int)tree->nodes[leaf].cover);
            CHECK(fabs(tree->values[leaf] - length / unsuccessful_search(ROWS)) < 1e-6);
            CHECK(depth == DEEPEST || !counts[leaf] || rows_are_equal(&s, row, last_rows[leaf]));
            counts[leaf]++;
            last_rows[leaf] = row;
        }
        for (int32_t node = 0; node < tree->size; node++)
            CHECK(tree->nodes[node].left ||
                  (counts[node] > 0 && tree->nodes[node].cover == (float)counts[node]));
    }
    return RISQ_OK;
}

static risq_status isolation_roots_cut_uniformly(risq_context *context, risq_context *caller)
{
    enum { MANY = 600, PARTS = 4 };
    sample s;
    risq_model *model;
    risq_isolation_options options = isolation_of("1.0");
    options.n_estimators = MANY;
    TRY(make_sample(context, caller, 0, 64, &s));
    s.examples.weights = NULL;
    TRY(fit(context, caller, "isolation", &options, &s, &model));
    int counts[WIDTH][PARTS] = {{0}};
    for (int i = 0; i < MANY; i++) {
        const tree_node *root = ((const ensemble *)model->fitted)->trees[i].nodes;
        counts[root->feature][(int)(root->threshold / 19.001 * PARTS)]++;
    }
    double expected = (double)MANY / (WIDTH - 1) / PARTS;
    for (int feature = 0; feature < WIDTH - 1; feature++)
        for (int part = 0; part < PARTS; part++)
            CHECK(fabs(counts[feature][part] - expected) < 4 * sqrt(expected));
    return RISQ_OK;
}

static risq_status misuse_is_refused(risq_context *context, risq_context *caller)
{
    sample s;
    risq_model *model;
    risq_model *other = NULL;
    risq_frame *frame;
    risq_column *column;
    double score;
    risq_forest_options options = forest_of(CLASSES);
    TRY(make_sample(context, caller, CLASSES + 1, ROWS, &s));
    CHECK_FAILS(risq_model_fit(caller, "forest", &options, &s.examples, &other), RISQ_INVALID,
                "whole numbers from 0 to 2, but row");
    options = forest_of(0);
    options.bootstrap = 0;
    TRY(fit(context, caller, "forest", &options, &s, &model));
    CHECK_FAILS(risq_forest_out_of_bag(caller, model, &s.examples, &score, &frame, &column),
                RISQ_INVALID, "without bootstrap");
    CHECK_FAILS(
        risq_isolation_evaluate(caller, model, s.examples.features, RISQ_ISOLATION_SCORE, &column),
        RISQ_INVALID, "of kind \"isolation\", not \"forest\"");
    options.criterion = RISQ_CRITERION_POISSON;
    CHECK_FAILS(risq_forest_extend(caller, model, &options, &s.examples, &other), RISQ_INVALID,
                "must go on with the classes, criterion");
    CHECK_FAILS(risq_trees_slice(caller, model, 1, 2, &other), RISQ_INVALID, "its first tree");
    CHECK_FAILS(risq_forest_extend(caller, NULL, NULL, &s.examples, &other), RISQ_INVALID,
                "earlier must not be NULL");
    CHECK(!other && isnan(risq_isolation_offset(model)));
    return RISQ_OK;
}

static risq_status every_allocation_may_fail(risq_context *context, risq_context *caller)
{
    sample s;
    risq_forest_options options = forest_of(CLASSES);
    risq_isolation_options isolation = isolation_of("8");
    options.n_estimators = isolation.n_estimators = 1;
    options.class_weight = "balanced";
    options.ccp_alpha = isolation.contamination = 0.01;
    TRY(make_sample(context, caller, CLASSES, 24, &s));
    risq_model *models[3] = {NULL};
    risq_frame *frame = NULL;
    risq_column *columns[2] = {NULL};
    double score;
    const risq_examples *examples = &s.examples;
    SWEEP(models[0], risq_model_fit(caller, "forest", &options, examples, &models[0]));
    options.n_estimators++;
    SWEEP(models[1], risq_forest_extend(caller, models[0], &options, examples, &models[1]));
    SWEEP(frame, risq_forest_out_of_bag(caller, models[1], examples, &score, &frame, &columns[0]));
    TRY(keep(context, columns[0]));
    SWEEP(models[2], risq_model_fit(caller, "isolation", &isolation, examples, &models[2]));
    SWEEP(columns[1], risq_isolation_evaluate(caller, models[2], examples->features,
                                              RISQ_ISOLATION_LABEL, &columns[1]));
    return RISQ_OK;
}

int main(void)
{
    static const test tests[] = {
        TEST(bags_draw_rows_in_proportion_to_their_weights),
        TEST(balancing_gives_each_class_of_a_bag_the_same_weight),
        TEST(the_cpu_can_be_cancelled_while_it_draws_large_bags),
        TEST(leaves_are_the_means_of_their_bags_even_when_pruned),
        TEST(a_node_of_equal_labels_is_not_split),
        TEST(out_of_bag_is_the_mean_of_the_trees_that_left_a_row_out),
        TEST(trees_do_not_depend_on_how_many_grow_at_a_time),
        TEST(isolation_leaves_hold_their_rows_depth),
        TEST(isolation_roots_cut_uniformly),
        TEST(misuse_is_refused),
        TEST(every_allocation_may_fail),
    };
    return run_tests(tests, COUNT_OF(tests));
}
