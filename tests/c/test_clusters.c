/* Neighbours and clusters through the public calls, against plain loops. */
#include "column/frame.h"
#include "damaging.h"
#include "risq/cluster.h"

enum { ROWS = 4300, QUERIES = 70, NEAREST = 6, CLUSTERS = 37, FEW_ROWS = 500 };

/* One, two and three chunks of a sketch. */
static const int widths[] = {3, 34, 67};

typedef struct table {
    const float *cells;
    int width;
    risq_examples examples;
} table;

static risq_status make_table(risq_context *context, int rows, int width, uint64_t seed, table *t)
{
    float *cells;
    TRY(use_device(context, RISQ_HOST));
    *t = (table){.width = width, .examples = {.size = sizeof t->examples}};
    TRY(frame_of_matrix(context, RISQ_FLOAT32, rows, width, &t->examples.features,
                        (void **)&cells));
    for (int cell = 0; cell < rows * width; cell++)
        cells[cell] = (float)(next_random(&seed) % 1000) / 999 + (float)(cell / width % 3 * 2);
    t->cells = cells;
    return RISQ_OK;
}

static double distance_between(risq_distance kind, const float *a, const float *b, int width)
{
    double squares = 0, sizes = 0, product = 0, a_squares = 0, b_squares = 0;
    for (int i = 0; i < width; i++) {
        double x = a[i], y = b[i];
        squares += (x - y) * (x - y);
        sizes += fabs(x - y);
        product += x * y;
        a_squares += x * x;
        b_squares += y * y;
    }
    if (kind == RISQ_COSINE)
        return 1 - product / sqrt(a_squares * b_squares);
    return kind == RISQ_EUCLIDEAN ? sqrt(squares) : sizes;
}

static const float *row_of(const table *t, int64_t row)
{
    return t->cells + row * t->width;
}

/* The cells of a result, on the host and in the scope. They are recorded for parity. */
static risq_status cells_of(risq_context *context, risq_frame *result, void *pointer)
{
    const risq_frame *moved;
    TRY(keep(context, result));
    TRY(frame_move(context, result, RISQ_HOST, &moved));
    const column_view *view = &moved->columns[0]->view;
    record_for_parity(view->values, moved->rows * view->stride * type_width(view->type));
    memcpy(pointer, &view->values, sizeof view->values);
    return RISQ_OK;
}

static risq_status matrix_of(risq_context *context, risq_context *caller, const risq_model *model,
                             const char *name, void *pointer)
{
    const risq_frame *matrix;
    TRY(matrix_on_host(context, caller, model, name, &matrix));
    retain(matrix);
    return cells_of(context, (risq_frame *)matrix, pointer);
}

static risq_status check_searches(risq_context *context, risq_context *caller, int width,
                                  risq_distance kind)
{
    table points, queries;
    risq_neighbors_options options;
    risq_model *model;
    risq_frame *found, *measured, *pairs;
    risq_column *starts;
    const int64_t *rows, *asked;
    const double *distances;
    TRY(make_table(context, ROWS, width, 1, &points));
    TRY(make_table(context, QUERIES, width, 2, &queries));
    risq_neighbors_defaults(&options, sizeof options);
    options.metric = kind;
    CHECK_OK(risq_model_fit(caller, "neighbors", &options, &points.examples, &model));
    TRY(keep(context, model));
    CHECK_OK(
        risq_neighbors_find(caller, model, queries.examples.features, NEAREST, &found, &measured));
    TRY(cells_of(context, found, &rows));
    TRY(cells_of(context, measured, &distances));
    double radius = distances[NEAREST - 1] * 1.01;
    CHECK_OK(
        risq_neighbors_within(caller, model, queries.examples.features, radius, &pairs, &starts));
    TRY(keep(context, starts));
    TRY(cells_of(context, pairs, &asked));
    const int64_t *places = starts->view.values;
    for (int64_t query = 0; query < QUERIES; query++) {
        const float *own = row_of(&queries, query);
        int64_t last = query * NEAREST + NEAREST - 1, nearer = 0, within = 0;
        for (int row = 0; row < ROWS; row++) {
            double distance = distance_between(kind, own, row_of(&points, row), width);
            nearer += distance < distances[last] - 1e-12;
            within += distance <= radius;
        }
        CHECK(nearer < NEAREST && within == places[query + 1] - places[query]);
        for (int64_t at = query * NEAREST; at <= last; at++) {
            double distance = distance_between(kind, own, row_of(&points, rows[at]), width);
            CHECK(fabs(distance - distances[at]) < 1e-12);
            CHECK(at == last || (distances[at] <= distances[at + 1] && rows[at] != rows[at + 1]));
        }
    }
    return RISQ_OK;
}

static risq_status searches_miss_no_row(risq_context *context, risq_context *caller)
{
    for (int i = 0; i < COUNT_OF(widths); i++)
        for (risq_distance kind = RISQ_EUCLIDEAN; kind <= RISQ_MANHATTAN; kind++)
            TRY(check_searches(context, caller, widths[i], kind));
    return RISQ_OK;
}

static risq_status check_means(risq_context *context, risq_context *caller, int width,
                               risq_kmeans_start init)
{
    table t;
    risq_kmeans_options options;
    risq_model *model;
    const int32_t *labels;
    const float *centres;
    const double *inertia;
    double *sums, sizes[CLUSTERS] = {0}, total = 0;
    TRY(make_table(context, FEW_ROWS, width, 3, &t));
    risq_kmeans_defaults(&options, sizeof options);
    options.n_clusters = CLUSTERS;
    options.init = init;
    options.n_init = 2;
    CHECK_OK(risq_model_fit(caller, "kmeans", &options, &t.examples, &model));
    TRY(keep(context, model));
    TRY(matrix_of(context, caller, model, "labels", &labels));
    TRY(matrix_of(context, caller, model, "centres", &centres));
    TRY(matrix_of(context, caller, model, "inertia", &inertia));
    TRY(HOST_SCRATCH(context, sums, (int64_t)CLUSTERS * width));
    for (int row = 0; row < FEW_ROWS; row++) {
        const float *x = row_of(&t, row);
        double own =
            distance_between(RISQ_EUCLIDEAN, x, centres + (int64_t)labels[row] * width, width);
        for (int64_t other = 0; other < CLUSTERS; other++)
            CHECK(distance_between(RISQ_EUCLIDEAN, x, centres + other * width, width) >
                  own - 1e-12);
        for (int i = 0; i < width; i++)
            sums[labels[row] * width + i] += x[i];
        sizes[labels[row]]++;
        total += own * own;
    }
    CHECK(fabs(total - *inertia) < 1e-9);
    for (int cell = 0; cell < CLUSTERS * width; cell++)
        CHECK(fabs(sums[cell] / sizes[cell / width] - centres[cell]) < 0.05);
    return RISQ_OK;
}

static risq_status rows_end_at_their_nearest_mean(risq_context *context, risq_context *caller)
{
    for (int i = 0; i < COUNT_OF(widths); i++)
        TRY(check_means(context, caller, widths[i],
                        i == 1 ? RISQ_START_RANDOM : RISQ_START_GREEDY));
    return RISQ_OK;
}

/* Grows each cluster from its first core, as the paper does. */
static void flood(const table *t, const risq_dbscan_options *options, int32_t *labels)
{
    bool is_core[FEW_ROWS];
    int waiting[FEW_ROWS], clusters = 0;
    for (int row = 0; row < FEW_ROWS; row++) {
        int near = 0;
        for (int other = 0; other < FEW_ROWS; other++)
            near += distance_between(RISQ_EUCLIDEAN, row_of(t, row), row_of(t, other), t->width) <=
                    options->eps;
        is_core[row] = near >= options->min_samples;
        labels[row] = -1;
    }
    for (int first = 0; first < FEW_ROWS; first++) {
        if (!is_core[first] || labels[first] >= 0)
            continue;
        labels[waiting[0] = first] = clusters;
        for (int count = 1; count > 0;) {
            const float *core = row_of(t, waiting[--count]);
            for (int row = 0; row < FEW_ROWS; row++) {
                if (labels[row] >= 0 ||
                    distance_between(RISQ_EUCLIDEAN, core, row_of(t, row), t->width) > options->eps)
                    continue;
                labels[row] = clusters;
                if (is_core[row])
                    waiting[count++] = row;
            }
        }
        clusters++;
    }
}

static risq_status dense_rows_flood_into_clusters(risq_context *context, risq_context *caller)
{
    static const double radii[] = {0.17, 0.25, 2.5};
    table t;
    risq_dbscan_options options;
    TRY(make_table(context, FEW_ROWS, 3, 4, &t));
    risq_dbscan_defaults(&options, sizeof options);
    for (int i = 0; i < COUNT_OF(radii); i++) {
        risq_model *model;
        int32_t expected[FEW_ROWS];
        const int32_t *labels;
        options.eps = radii[i];
        CHECK_OK(risq_model_fit(caller, "dbscan", &options, &t.examples, &model));
        TRY(keep(context, model));
        TRY(matrix_of(context, caller, model, "labels", &labels));
        flood(&t, &options, expected);
        CHECK(memcmp(labels, expected, sizeof expected) == 0);
    }
    return RISQ_OK;
}

static risq_status silhouettes_compare_mean_distances(risq_context *context, risq_context *caller)
{
    enum { GROUPS = 4, SIZE = FEW_ROWS / GROUPS };
    table t;
    risq_column *labels, *values;
    double mean, total = 0;
    TRY(make_table(context, FEW_ROWS, 5, 5, &t));
    TRY(column_allocate(context, RISQ_INT32, FEW_ROWS, &labels));
    for (int row = 0; row < FEW_ROWS; row++)
        ((int32_t *)labels->values->memory)[row] = row % GROUPS;
    CHECK_OK(risq_silhouette(caller, t.examples.features, labels, NULL, &mean, &values));
    TRY(keep(context, values));
    record_for_parity(values->view.values, FEW_ROWS * sizeof mean);
    for (int row = 0; row < FEW_ROWS; row++) {
        double sums[GROUPS] = {0}, nearest = INFINITY;
        for (int other = 0; other < FEW_ROWS; other++)
            sums[other % GROUPS] +=
                distance_between(RISQ_EUCLIDEAN, row_of(&t, row), row_of(&t, other), t.width);
        for (int group = 1; group < GROUPS; group++)
            nearest = MIN(nearest, sums[(row + group) % GROUPS] / SIZE);
        double within = sums[row % GROUPS] / (SIZE - 1);
        double expected = (nearest - within) / MAX(nearest, within);
        CHECK(fabs(view_real(&values->view, row) - expected) < 1e-12);
        total += expected;
    }
    CHECK(fabs(total / FEW_ROWS - mean) < 1e-12);
    return RISQ_OK;
}

/* Every call that the model's kind has. */
static risq_status use(risq_context *caller, const risq_model *model, const void *state)
{
    const table *t = state;
    const risq_request classes = {.size = sizeof classes, .output = RISQ_OUTPUT_CLASS};
    const risq_frame *features = t->examples.features;
    risq_frame *results[5] = {0};
    risq_column *starts = NULL;
    risq_model *changed = NULL;
    bool has_neighbors = strcmp(risq_model_kind(model), "neighbors") == 0;
    bool has_centres = strcmp(risq_model_kind(model), "kmeans") == 0;
    risq_status status = risq_model_matrix(caller, model, "labels", &results[0]);
    if (!status && (has_neighbors || has_centres))
        status = risq_model_evaluate(caller, model, features, &classes, &results[1]);
    if (!status && has_centres)
        status = risq_kmeans_inertia(caller, model, &t->examples, &(double){0});
    if (!status && has_neighbors)
        status = risq_neighbors_with_options(caller, model, risq_model_settings(model), &changed);
    risq_model_free(changed);
    if (!status && has_neighbors)
        status = risq_neighbors_find(caller, model, NULL, 0, &results[2], &results[3]);
    if (!status && has_neighbors)
        status = risq_neighbors_within(caller, model, features, 1, &results[4], &starts);
    for (int i = 0; i < COUNT_OF(results); i++)
        risq_frame_free(results[i]);
    risq_column_free(starts);
    return status;
}

static const char *const kinds[] = {"neighbors", "kmeans", "dbscan"};

static risq_status make_tiny_table(risq_context *context, table *t)
{
    enum { TINY_ROWS = 9 };
    risq_column *labels;
    TRY(make_table(context, TINY_ROWS, 2, 6, t));
    TRY(column_allocate(context, RISQ_INT32, TINY_ROWS, &labels));
    for (int row = 0; row < TINY_ROWS; row++)
        ((int32_t *)labels->values->memory)[row] = row % 2;
    t->examples.labels = labels;
    return RISQ_OK;
}

static risq_status fit_tiny(risq_context *caller, const char *kind, const table *t,
                            risq_model **model)
{
    risq_neighbors_options votes;
    risq_neighbors_defaults(&votes, sizeof votes);
    votes.task = RISQ_NEIGHBORS_CLASSIFY;
    return risq_model_fit(caller, kind, kind == kinds[0] ? &votes : NULL, &t->examples, model);
}

static risq_status given_centres_take_the_place_of_init(risq_context *context, risq_context *caller)
{
    table t;
    risq_kmeans_options options;
    const risq_frame *centres;
    risq_model *model;
    TRY(make_tiny_table(context, &t));
    TRY(frame_slice(context, t.examples.features, 0, 2, &centres));
    risq_kmeans_defaults(&options, sizeof options);
    options.n_clusters = 2;
    CHECK_OK(risq_kmeans_fit_from(caller, &options, &t.examples, centres, &model));
    TRY(keep(context, model));
    options = *(const risq_kmeans_options *)risq_model_settings(model);
    CHECK(options.init == RISQ_START_GIVEN);
    CHECK_FAILS(risq_model_fit(caller, "kmeans", &options, &t.examples, &model), RISQ_INVALID,
                "started from centres");
    return RISQ_OK;
}

static risq_status every_allocation_can_fail(risq_context *context, risq_context *caller)
{
    table t;
    if (!is_first_backend(context))
        return RISQ_OK;
    TRY(make_tiny_table(context, &t));
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        risq_model *model;
        SWEEP(model, fit_tiny(caller, kinds[i], &t, &model));
        SWEEP(NULL, use(caller, model, &t));
    }
    SWEEP(NULL, risq_silhouette(caller, t.examples.features, t.examples.labels, NULL, &(double){0},
                                NULL));
    return RISQ_OK;
}

static risq_status damaged_files_are_refused_or_harmless(risq_context *context,
                                                         risq_context *caller)
{
    table t;
    if (!is_first_backend(context))
        return RISQ_OK;
    TRY(make_tiny_table(context, &t));
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        risq_model *model;
        CHECK_OK(fit_tiny(caller, kinds[i], &t, &model));
        TRY(keep(context, model));
        TRY(damage_each_byte(context, caller, model, use, &t));
    }
    return RISQ_OK;
}

int main(void)
{
    static const test tests[] = {TEST(searches_miss_no_row),
                                 TEST(rows_end_at_their_nearest_mean),
                                 TEST(dense_rows_flood_into_clusters),
                                 TEST(silhouettes_compare_mean_distances),
                                 TEST(given_centres_take_the_place_of_init),
                                 TEST(every_allocation_can_fail),
                                 TEST(damaged_files_are_refused_or_harmless)};
    return run_tests(tests, COUNT_OF(tests));
}
