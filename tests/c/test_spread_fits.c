/* Linear models, scalers, k-means and PCA across workers, against one process. */
#include "risq/risq.h"
#include "scoring.h"
#include "workers.h"

enum { ROWS = 700, WIDTH = 5, LIGHT_ROWS = 40, CLUSTERS = 7 };

/* Where each worker's rows end, as shares of them all. With weights, the first 5% have none, and
 * the first 20% are all of one class. */
static const struct {
    int count;
    double ends[MOST_TEST_WORKERS];
} splits[] = {{1, {1}}, {2, {0.17, 1}}, {4, {0, 0.05, 0.611, 1}}, {4, {0.002, 0.5, 1, 1}}};

enum { HARDEST_SPLIT = 2 };

typedef struct fit_job {
    const char *kind;
    const void *options;
    risq_examples examples;
    const risq_frame *centres; /* for k-means to start from */
    bool is_transformer;
    risq_examples shares[MOST_TEST_WORKERS];
    risq_bytes *saved[MOST_TEST_WORKERS];
} fit_job;

typedef struct table_shape {
    risq_type type;
    int64_t rows, width;
    int classes; /* 0 for a regression */
    bool has_weights, has_gaps;
} table_shape;

/* Columns of very different sizes, which drift, so that no worker's rows are like the others'. The
 * last is a constant. */
static double draw_cell(const table_shape *shape, int64_t row, int64_t column, uint64_t *seed)
{
    double late = (double)row / (double)shape->rows, noise = next_uniform(seed) + late;
    if (shape->has_gaps && column == 0 && row >= shape->rows * 7 / 10 && row % 3 == 0)
        return NAN;
    return column == shape->width - 1 ? 0.1 : column == 1 ? 1000 + 30 * noise : noise;
}

static risq_status make_examples(risq_context *context, table_shape shape, risq_examples *made)
{
    uint64_t seed = 3;
    risq_column *labels, *weights;
    void *cells;
    TRY(use_device(context, RISQ_HOST));
    *made = (risq_examples){.size = sizeof *made};
    TRY(frame_of_matrix(context, shape.type, shape.rows, shape.width, &made->features, &cells));
    TRY(column_allocate(context, RISQ_FLOAT64, shape.rows, &labels));
    TRY(column_allocate(context, RISQ_FLOAT64, shape.rows, &weights));
    for (int64_t row = 0; row < shape.rows; row++) {
        double label = next_uniform(&seed);
        for (int64_t column = 0; column < shape.width; column++) {
            double value = draw_cell(&shape, row, column, &seed);
            if (shape.type == RISQ_FLOAT32)
                ((float *)cells)[row * shape.width + column] = (float)value;
            else
                ((double *)cells)[row * shape.width + column] = value;
            label += column == 2 ? value : 0;
        }
        if (shape.classes)
            label = row < shape.rows / 5 ? 0 : (int)(label * 1.2) % shape.classes;
        ((double *)labels->values->memory)[row] = label;
        ((double *)weights->values->memory)[row] =
            row < LIGHT_ROWS || row % 9 == 0 ? 0 : next_uniform(&seed) * (double)row;
    }
    made->labels = labels;
    made->weights = shape.has_weights ? weights : NULL;
    return RISQ_OK;
}

static risq_status fit_and_save(risq_context *caller, const fit_job *job,
                                const risq_examples *examples, risq_bytes **saved)
{
    risq_model *model = NULL;
    risq_transformer *scaler = NULL;
    if (job->is_transformer)
        TRY(risq_transformer_fit(caller, job->kind, job->options, examples, NULL, &scaler));
    else if (job->centres)
        TRY(risq_kmeans_fit_from(caller, job->options, examples, job->centres, &model));
    else
        TRY(risq_model_fit(caller, job->kind, job->options, examples, &model));
    risq_status status = model ? risq_model_to_bytes(caller, model, saved)
                               : risq_transformer_to_bytes(caller, scaler, saved);
    risq_model_free(model);
    risq_transformer_free(scaler);
    return status;
}

static risq_status fit_share(risq_context *worker, int rank, void *state)
{
    fit_job *job = state;
    return fit_and_save(worker, job, &job->shares[rank], &job->saved[rank]);
}

static risq_status share_out(risq_context *context, fit_job *job, int split)
{
    const risq_examples *all = &job->examples;
    for (int64_t rank = 0, first = 0; rank < splits[split].count; rank++) {
        int64_t rows = (int64_t)(splits[split].ends[rank] * (double)all->features->rows) - first;
        risq_examples *own = &job->shares[rank];
        *own = *all;
        TRY(frame_slice(context, all->features, first, rows, &own->features));
        if (all->labels)
            TRY(column_slice(context, all->labels, first, rows, &own->labels));
        if (all->weights)
            TRY(column_slice(context, all->weights, first, rows, &own->weights));
        first += rows;
    }
    return RISQ_OK;
}

/* Whether two fitted models are near enough. */
typedef risq_status comparison(risq_context *context, risq_context *caller, const risq_model *alone,
                               const risq_model *spread);

static risq_status load(risq_context *context, risq_context *caller, const risq_bytes *saved,
                        risq_model **model)
{
    CHECK_OK(risq_model_from_bytes(caller, risq_bytes_data(saved), risq_bytes_size(saved), model));
    return keep(context, *model);
}

/* With no comparison, the bytes must be those of one process. The workers' always must agree. */
static risq_status check_splits(risq_context *context, risq_context *caller, fit_job job,
                                comparison *compare)
{
    risq_bytes *expected;
    CHECK_OK(fit_and_save(caller, &job, &job.examples, &expected));
    TRY(keep(context, expected));
    for (int split = 0; split < COUNT_OF(splits); split++) {
        risq_model *alone, *spread;
        if (split != HARDEST_SPLIT && strstr(caller->plugin, "guarded"))
            continue; /* guarding the memory of so many contexts is slow */
        TRY(share_out(context, &job, split));
        CHECK_OK(run_workers(caller, splits[split].count, fit_share, &job));
        for (int rank = 0; rank < splits[split].count; rank++) {
            TRY(keep(context, job.saved[rank]));
            CHECK(same_bytes(job.saved[rank], compare ? job.saved[0] : expected));
        }
        if (!compare)
            continue;
        TRY(load(context, caller, expected, &alone));
        TRY(load(context, caller, job.saved[0], &spread));
        TRY(compare(context, caller, alone, spread));
    }
    return RISQ_OK;
}

static bool are_near(const double *a, const double *b, int64_t count)
{
    double largest = 0, furthest = 0;
    for (int64_t i = 0; i < count; i++) {
        largest = MAX(largest, fabs(a[i]));
        furthest = fabs(a[i] - b[i]) <= furthest ? furthest : fabs(a[i] - b[i]);
        if (is_nan(furthest))
            return false;
    }
    return furthest <= 1e-9 * largest;
}

static risq_status compare_linear(risq_context *context, risq_context *caller,
                                  const risq_model *alone, const risq_model *spread)
{
    risq_linear_description a = {.size = sizeof a}, b = a;
    int64_t outputs = risq_model_outputs(alone);
    CHECK_OK(risq_linear_describe(caller, alone, &a));
    CHECK_OK(risq_linear_describe(caller, spread, &b));
    CHECK(a.term_count == b.term_count && a.rank == b.rank && a.iterations[0] == b.iterations[0]);
    CHECK(are_near(a.coefficients, b.coefficients, outputs * a.term_count));
    CHECK(are_near(a.intercepts, b.intercepts, outputs));
    CHECK(are_near(a.means, b.means, a.term_count));
    CHECK(are_near(a.deviations, b.deviations, a.term_count));
    CHECK(b.deviations[WIDTH - 1 + (a.term_count > WIDTH)] == 0);
    return RISQ_OK;
}

static risq_status regressions_are_those_of_one_process(risq_context *context, risq_context *caller)
{
    for (int method = RISQ_LEAST_SQUARES; method <= RISQ_ELASTIC_NET; method++) {
        risq_linear_options options;
        fit_job job = {.kind = "linear", .options = &options};
        risq_linear_defaults(&options, sizeof options);
        options.method = method;
        options.alpha = method >= RISQ_LASSO ? 0.01 : options.alpha;
        options.missing = RISQ_MISSING_INDICATOR;
        options.standardize = method == RISQ_RIDGE;
        const table_shape shape = {method == RISQ_LASSO ? RISQ_FLOAT32 : RISQ_FLOAT64, ROWS, WIDTH,
                                   .has_weights = method % 2, .has_gaps = method <= RISQ_RIDGE};
        TRY(make_examples(context, shape, &job.examples));
        TRY(check_splits(context, caller, job, compare_linear));
    }
    return RISQ_OK;
}

/* The last has rows enough for its curvature to be sampled, and stops early, so it would show a
 * sample that depended on the workers. */
static risq_status classifiers_take_the_steps_of_one_process(risq_context *context,
                                                             risq_context *caller)
{
    const table_shape shapes[] = {{RISQ_FLOAT64, ROWS, WIDTH, 2, true, true},
                                  {RISQ_FLOAT32, ROWS, WIDTH, 3, false, false},
                                  {RISQ_FLOAT32, 33001, WIDTH, 2, false, false}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        risq_logistic_options options;
        fit_job job = {.kind = "logistic", .options = &options};
        risq_logistic_defaults(&options, sizeof options);
        options.num_class = shapes[i].classes;
        options.missing = RISQ_MISSING_INDICATOR;
        options.class_weight = i == 0 ? "balanced" : NULL;
        options.l1_ratio = i == 0 ? 0.5 : 0;
        options.max_iter = i == 2 ? 1 : options.max_iter;
        TRY(make_examples(context, shapes[i], &job.examples));
        TRY(check_splits(context, caller, job, compare_linear));
    }
    return RISQ_OK;
}

static risq_status scalers_have_the_bytes_of_one_process(risq_context *context,
                                                         risq_context *caller)
{
    for (int i = 0; i < 3; i++) {
        fit_job job = {i ? "standard_scaler" : "min_max_scaler", .is_transformer = true};
        TRY(make_examples(context, (table_shape){RISQ_FLOAT64, ROWS, WIDTH, 0, i == 2, true},
                          &job.examples));
        job.examples.labels = NULL;
        TRY(check_splits(context, caller, job, NULL));
    }
    return RISQ_OK;
}

/* The given centres are all far from the rows, so clusters are left empty and must be filled. */
static risq_status clusters_have_the_bytes_of_one_process(risq_context *context,
                                                          risq_context *caller)
{
    const int64_t starts[] = {RISQ_START_GREEDY, RISQ_START_RANDOM, RISQ_START_GIVEN};
    for (int i = 0; i < 2 * COUNT_OF(starts); i += trial_step()) {
        risq_kmeans_options options;
        fit_job job = {.kind = "kmeans", .options = &options};
        double *far;
        risq_kmeans_defaults(&options, sizeof options);
        options.n_clusters = CLUSTERS;
        options.init = starts[i / 2];
        options.n_init = options.init == RISQ_START_GIVEN ? 1 : 2;
        options.max_iter = 4;
        options.random_state = i;
        const table_shape shape = {i % 2 ? RISQ_FLOAT64 : RISQ_FLOAT32, ROWS + 1, WIDTH,
                                   .has_weights = i % 2};
        TRY(make_examples(context, shape, &job.examples));
        job.examples.labels = NULL;
        if (options.init == RISQ_START_GIVEN) {
            TRY(frame_of_matrix(context, RISQ_FLOAT64, CLUSTERS, WIDTH, &job.centres,
                                (void **)&far));
            for (int cell = 0; cell < CLUSTERS * WIDTH; cell++)
                far[cell] = -cell;
        }
        TRY(check_splits(context, caller, job, NULL));
    }
    return RISQ_OK;
}

static risq_status compare_axes(risq_context *context, risq_context *caller,
                                const risq_model *alone, const risq_model *spread)
{
    const char *const names[] = {"components",
                                 "explained_variance",
                                 "explained_variance_ratio",
                                 "singular_values",
                                 "mean",
                                 "noise_variance",
                                 "n_samples"};
    int count = strcmp(risq_model_kind(alone), "pca") ? 4 : COUNT_OF(names);
    for (int i = 0; i < count; i++) {
        const risq_frame *a, *b;
        TRY(matrix_on_host(context, caller, alone, names[i], &a));
        TRY(matrix_on_host(context, caller, spread, names[i], &b));
        CHECK(a->rows == b->rows && a->width == b->width);
        CHECK(are_near(a->columns[0]->view.values, b->columns[0]->view.values, a->rows * a->width));
    }
    return RISQ_OK;
}

static risq_status axes_are_those_of_one_process(risq_context *context, risq_context *caller)
{
    const struct {
        const char *count;
        int64_t solver, rows, width;
    } cases[] = {{NULL, RISQ_SVD_FULL, ROWS, WIDTH},
                 {"0.999", RISQ_SVD_COVARIANCE_EIGH, ROWS, WIDTH},
                 {"2", RISQ_SVD_RANDOMIZED, ROWS, 20},
                 {"3", RISQ_SVD_FULL, 9, 20},
                 {"truncated", 0, ROWS, 20}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        risq_pca_options options;
        fit_job job = i < COUNT_OF(cases) - 1 ? (fit_job){.kind = "pca", .options = &options}
                                              : (fit_job){.kind = "truncated_svd"};
        risq_pca_defaults(&options, sizeof options);
        options.n_components = cases[i].count;
        options.svd_solver = cases[i].solver;
        TRY(make_examples(context,
                          (table_shape){RISQ_FLOAT64, cases[i].rows, .width = cases[i].width},
                          &job.examples));
        job.examples.labels = NULL;
        TRY(check_splits(context, caller, job, compare_axes));
    }
    return RISQ_OK;
}

static risq_status what_cannot_be_fitted_is_refused(risq_context *context, risq_context *caller)
{
    fit_job job = {.kind = "linear"};
    risq_examples narrow;
    TRY(make_examples(context, (table_shape){RISQ_FLOAT64, ROWS, WIDTH, .has_gaps = true},
                      &job.examples));
    TRY(share_out(context, &job, HARDEST_SPLIT));
    CHECK_FAILS(run_workers(caller, 4, fit_share, &job), RISQ_INVALID, "contains NaN");

    TRY(make_examples(context, (table_shape){RISQ_FLOAT32, ROWS, .width = WIDTH}, &narrow));
    TRY(make_examples(context, (table_shape){RISQ_FLOAT64, 3, .width = WIDTH}, &job.examples));
    job.examples.labels = NULL;
    TRY(share_out(context, &job, 1));
    job.kind = "kmeans";
    CHECK_FAILS(run_workers(caller, 2, fit_share, &job), RISQ_INVALID, "n_samples=3,");
    job.shares[0].features = narrow.features;
    CHECK_FAILS(run_workers(caller, 2, fit_share, &job), RISQ_INVALID, "float32");

    job.kind = "standard_scaler";
    job.is_transformer = true;
    TRY(make_examples(context, (table_shape){RISQ_FLOAT64, ROWS, .width = WIDTH - 1}, &narrow));
    job.shares[0].features = narrow.features;
    CHECK_FAILS(run_workers(caller, 2, fit_share, &job), RISQ_INVALID, "the features' names");

    job.kind = "imputer";
    CHECK_FAILS(run_workers(caller, 2, fit_share, &job), RISQ_INVALID,
                "\"imputer\" cannot be fitted across workers");
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(regressions_are_those_of_one_process),
        TEST(classifiers_take_the_steps_of_one_process),
        TEST(scalers_have_the_bytes_of_one_process),
        TEST(clusters_have_the_bytes_of_one_process),
        TEST(axes_are_those_of_one_process),
        TEST(what_cannot_be_fitted_is_refused),
    };
    return run_tests(tests, COUNT_OF(tests));
}
