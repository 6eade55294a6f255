#include "boost/boost.h"
#include "check.h"

#include <stdio.h>

/* Row-major float32 features with labels and weights, on the host and as examples on the device. */
typedef struct table {
    int64_t rows;
    int width;
    float *values;
    double *labels;
    double *weights;
    training_set examples;
} table;

static risq_status device_column(risq_context *context, risq_type type, const void *values,
                                 int64_t stride, int64_t rows, const risq_column **column)
{
    risq_column *made;
    TRY(column_allocate(context, type, 0, &made));
    made->rows = rows;
    made->view.values = values;
    made->view.stride = stride;
    *column = made;
    return RISQ_OK;
}

static risq_status upload_table(risq_context *context, table *t)
{
    risq_frame *frame;
    float *values;
    double *numbers;
    TRY(UPLOAD(context, values, t->values, t->rows * t->width));
    TRY(frame_create(context, t->rows, context->device, &frame));
    for (int i = 0; i < t->width; i++) {
        const risq_column *column;
        char name[16];
        snprintf(name, sizeof name, "x%d", i);
        TRY(device_column(context, RISQ_FLOAT32, values + i, t->width, t->rows, &column));
        TRY(frame_add(context, frame, name, column));
    }
    t->examples = (training_set){.features = frame};
    TRY(UPLOAD(context, numbers, t->labels, t->rows));
    TRY(device_column(context, RISQ_FLOAT64, numbers, 1, t->rows, &t->examples.labels));
    TRY(UPLOAD(context, numbers, t->weights, t->rows));
    return device_column(context, RISQ_FLOAT64, numbers, 1, t->rows, &t->examples.weights);
}

/* A tenth of the values are missing, and a fifth of the rows have no weight. With an odd width,
 * one row is so heavy that gradients need two parts. */
static risq_status draw_table(risq_context *context, int64_t rows, int width, table *t)
{
    uint64_t state = (uint64_t)(rows * width);
    *t = (table){.rows = rows, .width = width};
    TRY(HOST_SCRATCH(context, t->values, rows * width));
    TRY(HOST_SCRATCH(context, t->labels, rows));
    TRY(HOST_SCRATCH(context, t->weights, rows));
    for (int64_t row = 0; row < rows; row++) {
        float *values = t->values + row * width;
        for (int i = 0; i < width; i++)
            values[i] =
                next_random(&state) % 10 ? (float)(next_random(&state) % (4000 >> i % 11)) : NAN;
        t->labels[row] = next_random(&state) % 10 < (values[0] > 1000 ? 2U : 7U);
        t->weights[row] = row == 5 && width % 2 ? 1e4 : (double)((row + 1) % 5) / 2;
    }
    return upload_table(context, t);
}

static risq_boost_options few_trees(void)
{
    risq_boost_options options;
    risq_boost_defaults(&options, sizeof options);
    options.n_estimators = 3;
    return options;
}

static int32_t leaf_of(const fitted_tree *tree, const float *values)
{
    int32_t at = 0;
    while (tree->nodes[at].left) {
        const tree_node *node = &tree->nodes[at];
        float value = values[node->feature];
        at = node->left + (is_nan(value) ? !node->missing_left : !(value < node->threshold));
    }
    return at;
}

static double link_of(const risq_boost_options *options, double margin)
{
    return options->objective == RISQ_OBJECTIVE_LOGISTIC ? 1 / (1 + exp(-margin)) : margin;
}

static double row_weight(const table *t, const risq_boost_options *options, int64_t row)
{
    return t->weights[row] * (t->labels[row] == 1 ? options->scale_pos_weight : 1);
}

/* Checks a tree's leaves against Newton's step from the margins so far, and adds it to them. */
static risq_status check_tree(risq_context *context, const table *t,
                              const risq_boost_options *options, const fitted_tree *tree,
                              double *margins)
{
    double(*sums)[2];
    TRY(HOST_SCRATCH(context, sums, tree->size));
    for (int64_t row = 0; row < t->rows; row++) {
        int32_t leaf = leaf_of(tree, t->values + row * t->width);
        double p = link_of(options, margins[row]);
        double weight = row_weight(t, options, row);
        sums[leaf][0] += weight * (p - t->labels[row]);
        sums[leaf][1] += weight * (options->objective == RISQ_OBJECTIVE_LOGISTIC ? p * (1 - p) : 1);
        margins[row] += tree->values[leaf];
    }
    for (int32_t i = tree->size - 1; i >= 0; i--) {
        int32_t left = tree->nodes[i].left;
        double shrunk = copysign(fmax(fabs(sums[i][0]) - options->reg_alpha, 0), sums[i][0]);
        if (left)
            sums[i][1] = sums[left][1] + sums[left + 1][1];
        else
            CHECK(fabs(tree->values[i] + options->learning_rate * shrunk /
                                             (sums[i][1] + options->reg_lambda)) < 1e-5);
        CHECK(fabs(tree->nodes[i].cover - sums[i][1]) < 1e-5 * sums[i][1]);
    }
    return RISQ_OK;
}

static risq_status check_fit(risq_context *context, const table *t,
                             const risq_boost_options *options)
{
    const ensemble *model;
    double *margins;
    double *predictions;
    double *on_device;
    TRY(boost(context, options, &t->examples, &model));
    TRY(HOST_SCRATCH(context, margins, t->rows));
    double mean[2] = {0};
    for (int64_t row = 0; row < t->rows; row++) {
        margins[row] = model->intercepts[0];
        mean[0] += row_weight(t, options, row) * t->labels[row];
        mean[1] += row_weight(t, options, row);
    }
    CHECK(fabs(link_of(options, model->intercepts[0]) - mean[0] / mean[1]) < 1e-6);
    CHECK(model->tree_count == options->n_estimators);
    for (int64_t i = 0; i < model->tree_count; i++)
        TRY(check_tree(context, t, options, &model->trees[i], margins));

    archive *fields;
    int64_t size;
    TRY(archive_create(context, "boost", 1, &fields));
    TRY(ensemble_put(context, model, fields));
    const void *records = archive_records(fields, &size);
    record_for_parity(records, size);
    TRY(ensemble_get(context, fields, model->shape.link, t->width, &model));
    TRY(SCRATCH(context, on_device, t->rows));
    TRY(HOST_SCRATCH(context, predictions, t->rows));
    TRY(ensemble_predict(context, model, t->examples.features, on_device));
    TRY(DOWNLOAD(context, predictions, on_device, t->rows));
    for (int64_t row = 0; row < t->rows; row++)
        CHECK(fabs(predictions[row] - link_of(options, margins[row])) < 1e-12);
    record_for_parity(predictions, t->rows * (int64_t)sizeof *predictions);
    return RISQ_OK;
}

#define PICK(state, ...) \
    ((const double[]){__VA_ARGS__})[next_random(state) % COUNT_OF(((const double[]){__VA_ARGS__}))]

static risq_status leaves_are_newton_steps_over_a_sweep_of_options(risq_context *context,
                                                                   risq_context *caller)
{
    (void)caller;
    const int shapes[][2] = {{1, 1}, {2, 3}, {33, 1}, {700, 33}, {2049, 7}, {5000, 66}, {30000, 4}};
    uint64_t state = 7;
    for (int run = 0; run < 3 * COUNT_OF(shapes); run++) {
        scope_mark mark = scope_open(context);
        table t;
        risq_boost_options options = few_trees();
        options.objective = run % 2;
        options.max_depth = (int64_t)PICK(&state, 1, 2, 4, 6, 9, 13);
        options.learning_rate = PICK(&state, 0.1, 0.3, 1);
        options.max_bin = (int64_t)PICK(&state, 2, 16, 256, 256, 300, 1024);
        options.reg_lambda = PICK(&state, 0.1, 1, 20);
        options.reg_alpha = PICK(&state, 0, 0, 0.5);
        options.gamma = PICK(&state, 0, 0, 1);
        options.min_child_weight = PICK(&state, 0, 1, 10);
        options.scale_pos_weight = PICK(&state, 1, 1, 4);
        options.random_state = run;
        TRY(draw_table(context, shapes[run / 3][0], shapes[run / 3][1], &t));
        TRY(locate(context, check_fit(context, &t, &options), "run %d", run));
        scope_close(context, mark);
    }
    return RISQ_OK;
}

static risq_status trees_with_no_depth_limit_and_many_rounds_fit(risq_context *context,
                                                                 risq_context *caller)
{
    (void)caller;
    table t;
    risq_boost_options options = few_trees();
    options.max_depth = 0;
    options.min_child_weight = 0;
    options.max_bin = 32;
    TRY(draw_table(context, 20000, 6, &t));
    TRY(check_fit(context, &t, &options));
    options.max_depth = 2;
    options.n_estimators = 53;
    TRY(draw_table(context, 300, 3, &t));
    return check_fit(context, &t, &options);
}

/* A chain of splits, each on a feature of its own. */
static risq_status a_model_of_thousands_of_features_predicts(risq_context *context,
                                                             risq_context *caller)
{
    (void)caller;
    enum { ROWS = 70, WIDTH = 1100 };
    table t;
    ensemble *model;
    fitted_tree *tree;
    double *on_device;
    double predictions[ROWS];
    TRY(draw_table(context, ROWS, WIDTH, &t));
    TRY(ensemble_create(context, (ensemble_shape){LINK_IDENTITY, 1, 1, false}, NULL, &model));
    TRY(ensemble_add_tree(context, model, 2 * WIDTH + 1, 0, &tree));
    for (int i = 0; i < WIDTH; i++) {
        tree->nodes[2 * (int64_t)i] =
            (tree_node){.left = 2 * i + 1, .feature = i, .threshold = i % 11 ? -1 : 40, .category_set = NO_CATEGORY_SET};
        tree->values[2 * i + 1] = (float)i;
    }
    TRY(ensemble_seal(context, model, WIDTH));
    TRY(SCRATCH(context, on_device, ROWS));
    TRY(ensemble_predict(context, model, t.examples.features, on_device));
    TRY(DOWNLOAD(context, predictions, on_device, ROWS));
    for (int64_t row = 0; row < ROWS; row++)
        CHECK(predictions[row] == tree->values[leaf_of(tree, t.values + row * WIDTH)]);
    return RISQ_OK;
}

static risq_status load_back(risq_context *context, const ensemble *model, int64_t width)
{
    archive *fields;
    TRY(archive_create(context, "boost", 1, &fields));
    TRY(ensemble_put(context, model, fields));
    return ensemble_get(context, fields, model->shape.link, width, &model);
}

static risq_status impossible_trees_are_refused_on_loading(risq_context *context,
                                                           risq_context *caller)
{
    (void)caller;
    table t;
    const ensemble *model;
    risq_boost_options options = few_trees();
    TRY(draw_table(context, 500, 3, &t));
    TRY(boost(context, &options, &t.examples, &model));
    fitted_tree *tree = &model->trees[1];
    tree_node *node = &tree->nodes[1];
    const tree_node sound = *node;
    CHECK(sound.left);
#define CHECK_REFUSED(field, value)                                \
    do {                                                           \
        node->field = value;                                       \
        CHECK(load_back(context, model, t.width) == RISQ_DAMAGED); \
        *node = sound;                                             \
    } while (0)
    CHECK_REFUSED(left, 0);
    CHECK_REFUSED(left, 1);
    CHECK_REFUSED(left, -3);
    CHECK_REFUSED(left, tree->size - 1);
    CHECK_REFUSED(left, INT32_MAX);
    CHECK_REFUSED(feature, -1);
    CHECK_REFUSED(feature, t.width);
    CHECK_REFUSED(threshold, NAN);
    CHECK_REFUSED(missing_left, 2);
    CHECK_REFUSED(category_set, 0);
    CHECK_REFUSED(cover, -1);
    CHECK_REFUSED(gain, INFINITY);
    TRY(load_back(context, model, t.width));
    tree->size--;
    CHECK(load_back(context, model, t.width) == RISQ_DAMAGED);
    tree->values[tree->size++] = NAN;
    CHECK(load_back(context, model, t.width) == RISQ_DAMAGED);
    tree->size = 0;
    CHECK(load_back(context, model, t.width) == RISQ_DAMAGED);
    return RISQ_OK;
}

static bool stop_after_30_trees(void *latest, const char *stage, int64_t done, int64_t total)
{
    (void)total;
    *(int64_t *)latest = done;
    return strcmp(stage, "boosting") != 0 || done < 30;
}

static risq_status the_progress_callback_can_cancel(risq_context *context, risq_context *caller)
{
    (void)caller;
    table t;
    const ensemble *model;
    int64_t latest = 0;
    risq_boost_options options = few_trees();
    options.n_estimators = 1000000;
    options.max_depth = 1;
    TRY(draw_table(context, 100, 2, &t));
    context->options.progress = stop_after_30_trees;
    context->options.user = &latest;
    CHECK(boost(context, &options, &t.examples, &model) == RISQ_CANCELLED);
    CHECK(latest >= 30 && latest < 100);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(leaves_are_newton_steps_over_a_sweep_of_options),
        TEST(trees_with_no_depth_limit_and_many_rounds_fit),
        TEST(a_model_of_thousands_of_features_predicts),
        TEST(impossible_trees_are_refused_on_loading),
        TEST(the_progress_callback_can_cancel),
    };
    return run_tests(tests, COUNT_OF(tests));
}
