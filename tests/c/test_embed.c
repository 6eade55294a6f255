/* Components and UMAP through the public calls, against what they must satisfy. */
#include "column/matrix.h"
#include "damaging.h"
#include "embed/force_math.h"

enum { ROWS = 300, WIDTH = 37, COUNT = 3, CLUSTERS = 3 };

/* Far-apart clusters, taking turns. The last rows are all one. */
static risq_status make_examples(risq_context *context, int64_t rows, int64_t width,
                                 risq_examples *examples)
{
    uint64_t state = 3;
    void *memory;
    *examples = (risq_examples){.size = sizeof *examples};
    TRY(use_device(context, RISQ_HOST));
    TRY(frame_of_matrix(context, RISQ_FLOAT64, rows, width, &examples->features, &memory));
    double *cells = memory;
    for (int64_t i = 0; i < rows * width; i++) {
        int64_t row = i / width, column = i % width;
        cells[i] = row >= rows * 3 / 4 + CLUSTERS ? cells[i - CLUSTERS * width]
                                                  : next_uniform(&state) / (double)(1 + column) +
                                                        9 * (column == row % CLUSTERS);
    }
    return RISQ_OK;
}

static double cell_of(const risq_frame *frame, int64_t row, int64_t column)
{
    return view_real(&frame->columns[column]->view, row);
}

/* Each component v, with coordinates y, has X'y = singular value^2 v. */
static risq_status check_components(risq_context *context, risq_context *caller, int64_t rows,
                                    int64_t width, int64_t solver)
{
    const risq_frame *vectors, *values;
    risq_examples examples;
    risq_pca_options options;
    risq_model *model;
    risq_frame *coordinates;
    TRY(make_examples(context, rows, width, &examples));
    risq_pca_defaults(&options, sizeof options);
    options.n_components = "3";
    options.svd_solver = solver;
    CHECK_OK(risq_pca_fit_transform(caller, "pca", &options, &examples, &model, &coordinates));
    TRY(keep(context, model));
    TRY(keep(context, coordinates));
    TRY(matrix_on_host(context, caller, model, "components", &vectors));
    TRY(matrix_on_host(context, caller, model, "singular_values", &values));
    for (int64_t i = 0; i < COUNT * width; i++) {
        double sum = 0, value = cell_of(values, 0, i / width);
        for (int64_t row = 0; row < rows; row++)
            sum +=
                cell_of(examples.features, row, i % width) * cell_of(coordinates, row, i / width);
        CHECK(value > 0.1 &&
              fabs(sum - value * value * cell_of(vectors, i / width, i % width)) < 1e-8);
    }
    return RISQ_OK;
}

static risq_status components_are_singular_vectors(risq_context *context, risq_context *caller)
{
    TRY(check_components(context, caller, 2 * (int64_t)ROWS, WIDTH, RISQ_SVD_FULL));
    TRY(check_components(context, caller, WIDTH, ROWS, RISQ_SVD_FULL));
    return check_components(context, caller, 2 * (int64_t)ROWS, WIDTH, RISQ_SVD_RANDOMIZED);
}

static risq_status all_components_give_the_rows_back(risq_context *context, risq_context *caller)
{
    risq_examples examples;
    risq_model *model;
    risq_frame *coordinates, *rows;
    risq_column *scores;
    double mean;
    TRY(make_examples(context, ROWS, WIDTH, &examples));
    CHECK_OK(risq_model_fit(caller, "pca", NULL, &examples, &model));
    TRY(keep(context, model));
    CHECK_OK(risq_model_evaluate(caller, model, examples.features, NULL, &coordinates));
    TRY(keep(context, coordinates));
    CHECK_OK(risq_pca_invert(caller, model, coordinates, &rows));
    TRY(keep(context, rows));
    for (int i = 0; i < ROWS * WIDTH; i++)
        CHECK(fabs(cell_of(rows, i / WIDTH, i % WIDTH) -
                   cell_of(examples.features, i / WIDTH, i % WIDTH)) < 1e-12);
    CHECK_OK(risq_pca_score(caller, model, rows, &mean, &scores));
    TRY(keep(context, scores));
    for (int row = 0; row < ROWS; row++)
        mean -= view_real(&scores->view, row) / ROWS;
    CHECK(fabs(mean) < 1e-10);
    const risq_request request = {.size = sizeof request, .output = RISQ_OUTPUT_CLASS};
    CHECK_FAILS(risq_model_evaluate(caller, model, rows, &request, &coordinates), RISQ_INVALID,
                "It gives coordinates");
    return RISQ_OK;
}

/* Row i has 1 + i % 4 in column i % 4, so the columns are at right angles. */
static risq_status a_sparse_tables_columns_are_its_axes(risq_context *context, risq_context *caller)
{
    enum { ENTRIES = 2400, COLUMNS = 4 };
    int32_t parts[3][ENTRIES + 1];
    risq_column *columns[3];
    risq_frame *table;
    risq_model *model;
    const risq_frame *values;
    for (int i = 0; i <= ENTRIES; i++) {
        parts[0][i] = i;
        parts[1][i] = i % COLUMNS;
        parts[2][i] = 1 + i % COLUMNS;
    }
    for (int i = 0; i < 3; i++) {
        CHECK_OK(risq_column_create(caller, RISQ_INT32, parts[i], NULL, ENTRIES + (i == 0),
                                    &columns[i]));
        TRY(keep(context, columns[i]));
    }
    CHECK_OK(
        risq_frame_from_csr(caller, columns[0], columns[1], columns[2], COLUMNS, NULL, 0, &table));
    TRY(keep(context, table));
    const risq_examples examples = {.size = sizeof examples, .features = table};
    CHECK_OK(risq_model_fit(caller, "truncated_svd", NULL, &examples, &model));
    TRY(keep(context, model));
    TRY(matrix_on_host(context, caller, model, "singular_values", &values));
    for (int i = 0; i < 2; i++)
        CHECK(fabs(cell_of(values, 0, i) - (COLUMNS - i) * sqrt((double)ENTRIES / COLUMNS)) <
              1e-10);
    return RISQ_OK;
}

static risq_status the_rough_power_is_near(risq_context *context, risq_context *caller)
{
    (void)caller;
    for (int i = -900; i < 900; i++) {
        float base = expf((float)i / 70), exponent = 0.7f + (float)(i & 7) / 6;
        CHECK(fabsf(rough_power(base, exponent) / powf(base, exponent) - 1) < 5e-4f);
    }
    return RISQ_OK;
}

static int64_t nearest_in(const risq_frame *layout, const risq_frame *queries, int64_t query)
{
    int64_t nearest = -1;
    double least = (double)INFINITY;
    for (int64_t row = 0; row < layout->rows; row++) {
        double squares = 0;
        for (int64_t axis = 0; axis < layout->width; axis++)
            squares += pow(cell_of(layout, row, axis) - cell_of(queries, query, axis), 2);
        nearest = squares > 0 && squares < least ? row : nearest;
        least = nearest == row ? squares : least;
    }
    return nearest;
}

static risq_status a_layout_keeps_clusters_and_its_bits(risq_context *context, risq_context *caller)
{
    risq_examples examples, others;
    risq_umap_options options;
    TRY(make_examples(context, ROWS, 5, &examples));
    TRY(make_examples(context, ROWS + 100, 5, &others));
    risq_umap_defaults(&options, sizeof options);
    options.n_neighbors = 20;
    options.n_epochs = 30;
    for (options.n_components = 2; options.n_components <= 5; options.n_components++) {
        const risq_frame *layout;
        risq_model *model;
        risq_frame *placed;
        CHECK_OK(risq_model_fit(caller, "umap", &options, &examples, &model));
        TRY(keep(context, model));
        TRY(matrix_on_host(context, caller, model, "embedding", &layout));
        CHECK_OK(risq_model_evaluate(caller, model, others.features, NULL, &placed));
        TRY(keep(context, placed));
        for (int64_t row = 0; row < placed->rows; row++)
            CHECK(nearest_in(layout, placed, row) % CLUSTERS == row % CLUSTERS);
        record_for_parity(placed->columns[0]->view.values,
                          placed->rows * placed->width * (int64_t)sizeof(double));
    }
    return RISQ_OK;
}

static const char *const kinds[] = {"pca", "truncated_svd", "umap"};

static risq_status fit_tiny(risq_context *caller, const char *kind, const risq_examples *examples,
                            risq_model **model)
{
    risq_umap_options umap;
    risq_umap_defaults(&umap, sizeof umap);
    umap.n_neighbors = 8;
    umap.n_epochs = 3;
    return risq_model_fit(caller, kind, kind == kinds[2] ? &umap : NULL, examples, model);
}

/* Every call that the model's kind has, but for the fits. */
static risq_status use(risq_context *caller, const risq_model *model, const void *features)
{
    risq_frame *results[3] = {0};
    risq_column *scores = NULL;
    bool is_pca = strcmp(risq_model_kind(model), "pca") == 0;
    risq_status status = risq_model_evaluate(caller, model, features, NULL, &results[0]);
    if (!status && strcmp(risq_model_kind(model), "umap") != 0)
        status = risq_pca_invert(caller, model, results[0], &results[1]);
    if (!status && is_pca)
        status = risq_pca_covariance(caller, model, true, &results[2]);
    if (!status && is_pca)
        status = risq_pca_score(caller, model, features, &(double){0}, &scores);
    for (int i = 0; i < COUNT_OF(results); i++)
        risq_frame_free(results[i]);
    risq_column_free(scores);
    return status;
}

static risq_status make_every_call(risq_context *caller, const char *kind,
                                   const risq_examples *examples)
{
    risq_model *models[3] = {0};
    risq_frame *frame = NULL;
    risq_bytes *bytes = NULL;
    bool is_umap = kind == kinds[2];
    risq_status status = fit_tiny(caller, kind, examples, &models[0]);
    status = status ? status : risq_model_to_bytes(caller, models[0], &bytes);
    if (!status)
        status = risq_model_from_bytes(caller, risq_bytes_data(bytes), risq_bytes_size(bytes),
                                       &models[1]);
    status = status ? status : use(caller, models[1], examples->features);
    if (!status && !is_umap)
        status = risq_pca_fit_transform(caller, kind, NULL, examples, &models[2], &frame);
    if (!status && is_umap)
        status = risq_model_matrix(caller, models[1], "embedding", &frame);
    if (!status && is_umap)
        status =
            risq_umap_fit_from(caller, risq_model_settings(models[1]), examples, frame, &models[2]);
    for (int i = 0; i < COUNT_OF(models); i++)
        risq_model_free(models[i]);
    risq_frame_free(frame);
    risq_bytes_free(bytes);
    return status;
}

static risq_status any_allocation_may_fail(risq_context *context, risq_context *caller)
{
    risq_examples examples;
    TRY(make_examples(context, 60, 4, &examples));
    for (int i = 0; i < COUNT_OF(kinds); i++)
        SWEEP(NULL, make_every_call(caller, kinds[i], &examples));
    return RISQ_OK;
}

static risq_status altered_files_are_refused_or_safe(risq_context *context, risq_context *caller)
{
    risq_examples examples;
    if (!is_first_backend(context))
        return RISQ_OK;
    TRY(make_examples(context, 9, 3, &examples));
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        risq_model *model;
        CHECK_OK(fit_tiny(caller, kinds[i], &examples, &model));
        TRY(keep(context, model));
        TRY(damage_each_byte(context, caller, model, use, examples.features));
    }
    return RISQ_OK;
}

int main(void)
{
    static const test tests[] = {
        TEST(components_are_singular_vectors),      TEST(all_components_give_the_rows_back),
        TEST(a_sparse_tables_columns_are_its_axes), TEST(the_rough_power_is_near),
        TEST(a_layout_keeps_clusters_and_its_bits), TEST(any_allocation_may_fail),
        TEST(altered_files_are_refused_or_safe),
    };
    return run_tests(tests, COUNT_OF(tests));
}
