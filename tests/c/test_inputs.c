/* What a model takes: categories, classes, sparse rows, bins made beforehand and constraints. */
#include "column/sparse.h"
#include "model/model.h"
#include "scoring.h"
#include "trees/constraints.h"

/* A public call that fills `handle`, which then belongs to the scope. */
#define MAKE(handle, call)          \
    do {                            \
        CHECK_OK(call);             \
        TRY(keep(context, handle)); \
    } while (0)

/* These two make a column on the backend under test. */
static risq_status numbers(risq_context *context, risq_context *caller, risq_type type,
                           const void *values, int64_t rows, const risq_column **column)
{
    risq_column *made;
    MAKE(made, risq_column_create(caller, type, values, NULL, rows, &made));
    TRY(column_move(context, made, context->device, column));
    return wait_for_device(context);
}

static risq_status texts(risq_context *context, risq_context *caller, const char *const *values,
                         int64_t rows, const risq_column **column)
{
    risq_column *made;
    MAKE(made, risq_column_create_text(caller, values, rows, &made));
    TRY(column_move(context, made, context->device, column));
    return wait_for_device(context);
}

#define NUMBERS(column, type, array) \
    TRY(numbers(context, caller, type, array, COUNT_OF(array), &(column)))
#define TEXTS(column, array) TRY(texts(context, caller, array, COUNT_OF(array), &(column)))

static risq_status alone(risq_context *context, const risq_column *column, const risq_frame **frame)
{
    risq_frame *made;
    TRY(frame_create(context, column->rows, column->device, &made));
    *frame = made;
    return frame_add_numbered(context, made, column);
}

static risq_status expect_values(risq_context *context, risq_context *caller,
                                 const risq_column *column, const double *expected, int64_t rows)
{
    double *values;
    CHECK(column->rows == rows);
    TRY(HOST_SCRATCH(context, values, column->rows));
    TRY(wait_for_device(context));
    CHECK_OK(risq_column_read(caller, column, values));
    for (int64_t row = 0; row < rows; row++)
        CHECK(values[row] == expected[row] || (is_nan(values[row]) && is_nan(expected[row])));
    return RISQ_OK;
}

#define EXPECT(column, ...)                                         \
    expect_values(context, caller, column, (double[]){__VA_ARGS__}, \
                  COUNT_OF(((double[]){__VA_ARGS__})))

static risq_status fit(risq_context *context, risq_context *caller, risq_examples examples,
                       risq_model **model)
{
    risq_boost_options options;
    risq_boost_defaults(&options, sizeof options);
    options.objective = RISQ_OBJECTIVE_SQUARED;
    options.n_estimators = 3;
    options.max_depth = 4;
    options.max_bin = 16;
    examples.size = sizeof examples;
    CHECK_OK(risq_model_fit(caller, "boost", &options, &examples, model));
    return keep(context, *model);
}

static risq_status expect_same_model(risq_context *context, risq_context *caller,
                                     const risq_model *a, const risq_model *b)
{
    risq_bytes *left, *right;
    MAKE(left, risq_model_to_bytes(caller, a, &left));
    MAKE(right, risq_model_to_bytes(caller, b, &right));
    CHECK(risq_bytes_size(left) == risq_bytes_size(right));
    CHECK(memcmp(risq_bytes_data(left), risq_bytes_data(right), (size_t)risq_bytes_size(left)) ==
          0);
    record_for_parity(risq_bytes_data(left), risq_bytes_size(left));
    return RISQ_OK;
}

static risq_status learn(risq_context *context, const risq_column *column,
                         const risq_column *weights, const feature_schema **schema,
                         const risq_frame **numbered)
{
    TRY(alone(context, column, numbered));
    return schema_learn(context, *schema, weights, numbered, schema);
}

static risq_status categories_are_those_of_weighted_rows_in_a_fixed_order(risq_context *context,
                                                                          risq_context *caller)
{
    const char *const words[] = {"b", "10", "unseen", NULL, "-3", "007", "9", "", "-20", "b"};
    const double weights[] = {1, 1, 0, 1, 1, 1, 1, 1, 1, 0};
    const char *const order[] = {"-20", "-3", "9", "10", "", "007", "b"};
    const risq_column *column, *weighted;
    const feature_schema *schema = NULL;
    const risq_frame *numbered;
    TEXTS(column, words);
    NUMBERS(weighted, RISQ_FLOAT64, weights);
    TRY(learn(context, column, weighted, &schema, &numbered));
    CHECK(schema->category_counts[0] == COUNT_OF(order));
    for (int i = 0; i < COUNT_OF(order); i++)
        CHECK(strcmp(schema->categories[0].texts[i], order[i]) == 0);
    TRY(EXPECT(numbered->columns[0], 6, 3, NAN, NAN, 1, 5, 2, 4, 0, 6));

    const float wholes[] = {10, 7, -20, 9.5F, NAN, 1e30F};
    NUMBERS(column, RISQ_FLOAT32, wholes);
    TRY(alone(context, column, &numbered));
    TRY(schema_read(context, schema, numbered, &numbered));
    TRY(EXPECT(numbered->columns[0], 3, NAN, 0, NAN, NAN, NAN));

    const int16_t later[] = {9, 4, -20, 2};
    NUMBERS(column, RISQ_INT16, later);
    TRY(learn(context, column, NULL, &schema, &numbered));
    return EXPECT(numbered->columns[0], 2, 8, 0, 7);
}

static risq_status only_the_commonest_of_too_many_categories_are_kept(risq_context *context,
                                                                      risq_context *caller)
{
    enum { DISTINCT = 1500, ROWS = DISTINCT + MOST_CATEGORIES - 1 };
    int32_t codes[ROWS];
    double expected[ROWS];
    /* The highest codes come twice, which leaves one place for the first of the others. */
    int32_t first_common = 2 * DISTINCT - ROWS;
    for (int32_t i = 0; i < ROWS; i++) {
        codes[i] = i < DISTINCT ? i : i - DISTINCT + first_common;
        expected[i] = codes[i] >= first_common ? codes[i] - first_common + 1.0 : i ? NAN : 0;
    }
    const risq_column *column;
    risq_column *text;
    const feature_schema *schema = NULL;
    const risq_frame *numbered;
    NUMBERS(column, RISQ_INT32, codes);
    MAKE(text, risq_column_as_text(caller, column, &text));
    TRY(learn(context, text, NULL, &schema, &numbered));
    return expect_values(context, caller, numbered->columns[0], expected, ROWS);
}

static risq_status classes_are_numbered_in_ascending_order(risq_context *context,
                                                           risq_context *caller)
{
    const uint64_t huge[] = {UINT64_MAX, 5, UINT64_C(1) << 63, 5};
    const double reals[] = {3, -1e15, -0.0, 0, 3};
    const char *const words[] = {"b", "9", "10", "b"};
    const risq_column *labels;
    risq_column *classes, *numbered;
    NUMBERS(labels, RISQ_UINT64, huge);
    MAKE(classes, risq_classes_find(caller, labels, &classes, &numbered));
    TRY(keep(context, numbered));
    TRY(EXPECT(numbered, 2, 0, 1, 0));
    TEXTS(labels, words);
    MAKE(classes, risq_classes_find(caller, labels, &classes, &numbered));
    TRY(keep(context, numbered));
    TRY(EXPECT(numbered, 2, 1, 0, 2));
    NUMBERS(labels, RISQ_FLOAT64, reals);
    MAKE(classes, risq_classes_find(caller, labels, &classes, &numbered));
    TRY(keep(context, numbered));
    CHECK(classes->device == RISQ_HOST && classes->rows == 3 && numbered->device == labels->device);
    TRY(EXPECT(classes, -1e15, 0, 3));
    TRY(EXPECT(numbered, 2, 0, 1, 1, 2));

    const int8_t known[] = {3, 0}, unknown[] = {3, 1};
    const double fraction[] = {1, 2, 0.5}, missing[] = {1, NAN};
    NUMBERS(labels, RISQ_INT8, known);
    MAKE(numbered, risq_classes_match(caller, labels, classes, &numbered));
    TRY(EXPECT(numbered, 2, 1));
    NUMBERS(labels, RISQ_INT8, unknown);
    CHECK_FAILS(risq_classes_match(caller, labels, classes, &numbered), RISQ_INVALID, "row 2");
    NUMBERS(labels, RISQ_FLOAT64, fraction);
    CHECK_FAILS(risq_classes_find(caller, labels, &classes, &numbered), RISQ_INVALID,
                "row 3 has 0.5");
    NUMBERS(labels, RISQ_FLOAT64, missing);
    MAKE(classes, risq_classes_find(caller, labels, &classes, &numbered));
    TRY(keep(context, numbered));
    return EXPECT(numbered, 0, NAN);
}

static risq_status categories_classes_and_notes_are_saved(risq_context *context,
                                                          risq_context *caller)
{
    const char *const words[] = {"c", "a", "b", "a"}, *const names[] = {"no", "yes"};
    const risq_named_text notes[] = {{"best_iteration", "2"}};
    const double labels[] = {0, 1, 0, 1};
    const risq_column *column;
    risq_examples examples = {0};
    risq_model *model, *noted = NULL, *loaded = NULL;
    risq_bytes *bytes = NULL;
    TEXTS(column, words);
    TEXTS(examples.classes, names);
    NUMBERS(examples.labels, RISQ_FLOAT64, labels);
    TRY(alone(context, column, &examples.features));
    TRY(fit(context, caller, examples, &model));
    SWEEP(noted, risq_model_with_notes(caller, model, notes, 1, &noted));
    SWEEP(bytes, risq_model_to_bytes(caller, noted, &bytes));
    SWEEP(loaded,
          risq_model_from_bytes(caller, risq_bytes_data(bytes), risq_bytes_size(bytes), &loaded));
    int64_t count;
    CHECK(strcmp(risq_model_categories(loaded, 0, &count)[2], "c") == 0 && count == 3);
    CHECK(strcmp(risq_model_notes(loaded, &count)->text, "2") == 0 && count == 1);
    CHECK(dictionary_find(risq_model_classes(loaded)->dictionary, "yes", 3) == 1);
    risq_model_notes(model, &count);
    CHECK(count == 0);
    return expect_same_model(context, caller, noted, loaded);
}

typedef struct table {
    risq_frame *sparse;
    risq_examples dense;
} table;

/* Each row's entries fall in order, and the first columns are the fullest. */
static risq_status make_table(risq_context *context, risq_context *caller, int64_t rows, int width,
                              double absent, table *made)
{
    uint64_t state = 7;
    int64_t *starts, *columns, entries = 0;
    double *values, *labels, *weights, *cells;
    TRY(HOST_SCRATCH(context, starts, rows + 1));
    TRY(HOST_SCRATCH(context, columns, rows * width));
    TRY(HOST_SCRATCH(context, values, rows * width));
    TRY(HOST_SCRATCH(context, cells, rows * width));
    TRY(HOST_SCRATCH(context, labels, rows));
    TRY(HOST_SCRATCH(context, weights, rows));
    for (int64_t row = 0; row < rows; row++) {
        for (int column = width - 1; column >= 0; column--) {
            double *cell = &cells[column * rows + row];
            *cell = absent;
            if (next_random(&state) % (uint64_t)(1 + column * column) != 0)
                continue;
            int64_t drawn = (int64_t)(next_random(&state) % 200) - 60;
            *cell = drawn == 1 ? NAN : (double)(drawn % 9 ? drawn : 0);
            columns[entries] = column;
            values[entries++] = *cell;
            labels[row] += (double)(drawn * (column + 1));
        }
        starts[row + 1] = entries;
        weights[row] = (double)(next_random(&state) % 4);
    }
    const risq_column *parts[3];
    risq_frame *dense;
    TRY(numbers(context, caller, RISQ_INT64, starts, rows + 1, &parts[0]));
    TRY(numbers(context, caller, RISQ_INT64, columns, entries, &parts[1]));
    TRY(numbers(context, caller, RISQ_FLOAT64, values, entries, &parts[2]));
    MAKE(made->sparse, risq_frame_from_csr(caller, parts[0], parts[1], parts[2], width, NULL,
                                           absent, &made->sparse));
    TRY(frame_create(context, rows, context->device, &dense));
    for (int column = 0; column < width; column++) {
        TRY(numbers(context, caller, RISQ_FLOAT64, cells + column * rows, rows, parts));
        TRY(frame_add_numbered(context, dense, *parts));
    }
    made->dense = (risq_examples){.size = sizeof made->dense, .features = dense};
    TRY(numbers(context, caller, RISQ_FLOAT64, labels, rows, &made->dense.labels));
    return numbers(context, caller, RISQ_FLOAT64, weights, rows, &made->dense.weights);
}

static risq_status expect_same_results(risq_context *context, risq_context *caller,
                                       const risq_model *model, const table *t)
{
    const int64_t outputs[] = {RISQ_OUTPUT_MARGIN, RISQ_OUTPUT_LEAVES, RISQ_OUTPUT_CONTRIBUTIONS};
    risq_request request = {.size = sizeof request};
    double *expected;
    TRY(HOST_SCRATCH(context, expected, t->sparse->rows));
    TRY(alone(context, t->dense.labels, &request.base_margin));
    for (int i = 0; i < COUNT_OF(outputs); i++) {
        risq_frame *dense, *sparse;
        request.output = outputs[i];
        MAKE(dense, risq_model_evaluate(caller, model, t->dense.features, &request, &dense));
        MAKE(sparse, risq_model_evaluate(caller, model, t->sparse, &request, &sparse));
        for (int64_t column = 0; column < dense->width; column++) {
            CHECK_OK(risq_column_read(caller, dense->columns[column], expected));
            TRY(expect_values(context, caller, sparse->columns[column], expected, dense->rows));
        }
    }
    return RISQ_OK;
}

/* The narrow table is full enough to be binned densely. */
static risq_status sparse_rows_and_kept_bins_give_the_dense_model(risq_context *context,
                                                                  risq_context *caller)
{
    for (int run = 0; run < 4; run++) {
        table t;
        risq_model *expected, *model;
        TRY(make_table(context, caller, 3000, run < 2 ? 40 : 5, run % 2 ? 0 : NAN, &t));
        TRY(fit(context, caller, t.dense, &expected));
        for (int way = 1; way < 4; way++) {
            risq_examples examples = t.dense;
            risq_bins *bins = NULL;
            examples.features = way % 2 ? t.sparse : t.dense.features;
            if (way > 1)
                MAKE(bins,
                     risq_bins_create(caller, examples.features, examples.weights, 16, &bins));
            CHECK(!bins || (bins->page.sparse.spans != NULL) == (way == 3 && run < 2));
            examples.bins = bins;
            TRY(fit(context, caller, examples, &model));
            TRY(expect_same_model(context, caller, expected, model));
        }
        TRY(expect_same_results(context, caller, expected, &t));
    }
    return RISQ_OK;
}

static risq_status a_sample_of_sparse_rows_gives_the_dense_cuts(risq_context *context,
                                                                risq_context *caller)
{
    table t;
    risq_bins *dense, *sparse;
    TRY(make_table(context, caller, 140000, 3, 0, &t));
    MAKE(dense, risq_bins_create(caller, t.dense.features, NULL, 64, &dense));
    MAKE(sparse, risq_bins_create(caller, t.sparse, NULL, 64, &sparse));
    CHECK(dense->cuts.layout.total_bins == 3 * 64 && sparse->cuts.layout.total_bins == 3 * 64);
    for (int i = 0; i < 3 * 64; i++)
        CHECK(dense->cuts.host_edges[i] == sparse->cuts.host_edges[i]);
    return RISQ_OK;
}

enum { DIAGONAL = 12000 };

/* A row's only entry is on the diagonal. The first column shows whether it has been erased. */
static risq_status check_block(risq_context *context, void *state, const risq_frame *block,
                               int64_t first)
{
    float top_left, on_diagonal;
    ++*(int64_t *)state;
    TRY(DOWNLOAD(context, &top_left, block->columns[0]->view.values, 1));
    TRY(DOWNLOAD(context, &on_diagonal, block->columns[first]->view.values, 1));
    CHECK(on_diagonal == first + 1 && top_left == (first == 0));
    return RISQ_OK;
}

static risq_status each_dense_block_holds_only_its_own_rows(risq_context *context,
                                                            risq_context *caller)
{
    int32_t *counting;
    const risq_column *starts, *columns, *values;
    risq_frame *frame;
    int64_t blocks = 0;
    TRY(HOST_SCRATCH(context, counting, DIAGONAL + 1));
    for (int32_t i = 0; i <= DIAGONAL; i++)
        counting[i] = i;
    TRY(numbers(context, caller, RISQ_INT32, counting, DIAGONAL + 1, &starts));
    TRY(column_slice(context, starts, 0, DIAGONAL, &columns));
    TRY(column_slice(context, starts, 1, DIAGONAL, &values));
    MAKE(frame, risq_frame_from_csr(caller, starts, columns, values, DIAGONAL, NULL, 0, &frame));
    TRY(visit_dense_blocks(context, frame, counting, DIAGONAL, check_block, &blocks));
    CHECK(blocks > 1);
    return RISQ_OK;
}

static risq_status bins_serve_only_their_features_but_on_any_device(risq_context *context,
                                                                    risq_context *caller)
{
    table t, other;
    risq_context *on_host;
    risq_bins *bins = NULL;
    risq_model *expected, *model;
    TRY(make_table(context, caller, 300, 5, NAN, &t));
    TRY(make_table(context, caller, 300, 5, 0, &other));
    TRY(fit(context, caller, t.dense, &expected));
    const risq_frame *features;
    const risq_column *weights;
    TRY(frame_move(context, t.dense.features, RISQ_HOST, &features));
    TRY(column_move(context, t.dense.weights, RISQ_HOST, &weights));
    TRY(risq_context_create(&on_host)); /* "auto", for which this is too small for a card */
    risq_status status = risq_bins_create(on_host, features, weights, 16, &bins);
    risq_context_free(on_host);
    MAKE(bins, status);
    CHECK(bins->device == RISQ_HOST);
    t.dense.features = features;
    t.dense.bins = other.dense.bins = bins;
    TRY(fit(context, caller, t.dense, &model));
    TRY(expect_same_model(context, caller, expected, model));
    CHECK_FAILS(risq_model_fit(caller, "boost", risq_model_settings(model), &other.dense, &model),
                RISQ_INVALID, "other features");
    risq_boost_options finer = *(const risq_boost_options *)risq_model_settings(model);
    finer.max_bin = 17;
    CHECK_FAILS(risq_model_fit(caller, "boost", &finer, &t.dense, &model), RISQ_INVALID,
                "made with 16");
    return RISQ_OK;
}

static risq_status check_masked(risq_context *context, void *caller, const risq_frame *block,
                                int64_t first)
{
    CHECK(first == 0);
    TRY(EXPECT(block->columns[0], 0, NAN, 0));
    return EXPECT(block->columns[1], 8, 3, 0);
}

static risq_status a_csr_matrix_is_put_in_order_or_refused(risq_context *context,
                                                           risq_context *caller)
{
    const int32_t starts[] = {0, 3, 3, 5}, columns[] = {1, 0, 1, 0, 1}, rows[] = {2, 0, 1};
    const float values[] = {1, -999, 2, 0, 8};
    const risq_column *parts[3], *chosen;
    risq_frame *frame = NULL, *copy = NULL, *taken = NULL, *masked = NULL;
    NUMBERS(parts[0], RISQ_INT32, starts);
    NUMBERS(parts[1], RISQ_INT32, columns);
    NUMBERS(parts[2], RISQ_FLOAT32, values);
    NUMBERS(chosen, RISQ_INT32, rows);
    SWEEP(frame, risq_frame_from_csr(caller, parts[0], parts[1], parts[2], 2, NULL, 0, &frame));
    SWEEP(copy, risq_frame_copy(caller, frame, &copy));
    SWEEP(taken, risq_frame_take(caller, copy, chosen, &taken));
    SWEEP(masked, risq_frame_without_value(caller, taken, -999, &masked));
    TRY(visit_dense_blocks(context, masked, (int32_t[]){0, 1}, 2, check_masked, caller));

    struct DLManagedTensorVersioned *tensor;
    CHECK_FAILS(risq_frame_to_dlpack(caller, frame, 0, &tensor), RISQ_INVALID, "sparse");
    CHECK_FAILS(risq_frame_take(caller, frame, parts[0], &taken), RISQ_INVALID, "item 2");
    CHECK_FAILS(risq_frame_from_csr(caller, parts[0], parts[1], parts[2], 1, NULL, 0, &frame),
                RISQ_INVALID, "(indices) must be from 0 to 0");
    CHECK_FAILS(risq_frame_rename(caller, frame, (const char *[]){"a", "a"}, &taken), RISQ_INVALID,
                "two columns are named");
    const struct {
        int32_t starts[3];
        const char *message;
    } faults[] = {{{1, 3, 5}, "begin with 0"},
                  {{0, 5, 4}, "row 2"},
                  {{0, 2, 4}, "ends at 4"},
                  {{0, 2, 6}, "item 3"},
                  {{0, -1, 5}, "item 2"}};
    for (int i = 0; i < COUNT_OF(faults); i++) {
        NUMBERS(parts[0], RISQ_INT32, faults[i].starts);
        CHECK_FAILS(risq_frame_from_csr(caller, parts[0], parts[1], parts[2], 2, NULL, 0, &frame),
                    RISQ_INVALID, faults[i].message);
    }
    return RISQ_OK;
}

static risq_status any_allocation_may_fail(risq_context *context, risq_context *caller)
{
    table t;
    risq_model *model, *on_bins = NULL, *on_text = NULL;
    risq_bins *bins = NULL;
    risq_frame *result = NULL;
    risq_column *text = NULL, *classes = NULL, *numbered = NULL;
    TRY(make_table(context, caller, 40, 20, 0, &t));
    TRY(fit(context, caller, t.dense, &model));
    risq_examples examples = t.dense;
    const void *options = risq_model_settings(model);
    SWEEP(bins, risq_bins_create(caller, t.sparse, examples.weights, 16, &bins));
    examples.features = t.sparse;
    examples.bins = bins;
    SWEEP(on_bins, risq_model_fit(caller, "boost", options, &examples, &on_bins));
    SWEEP(result, risq_model_evaluate(caller, model, t.sparse, NULL, &result));
    SWEEP(text, risq_column_as_text(caller, examples.weights, &text));
    SWEEP(classes, risq_classes_find(caller, text, &classes, &numbered));
    TRY(keep(context, numbered));
    examples = (risq_examples){sizeof examples, .labels = numbered, .classes = classes};
    TRY(alone(context, text, &examples.features));
    risq_boost_options of_classes = *(const risq_boost_options *)options;
    of_classes.objective = RISQ_OBJECTIVE_SOFTPROB;
    of_classes.n_estimators = 1;
    SWEEP(on_text, risq_model_fit(caller, "boost", &of_classes, &examples, &on_text));
    return RISQ_OK;
}

static risq_status a_request_is_checked(risq_context *context, risq_context *caller)
{
    table t;
    risq_model *model;
    risq_frame *result;
    TRY(make_table(context, caller, 300, 2, NAN, &t));
    TRY(fit(context, caller, t.dense, &model));
    const risq_frame *with_nan;
    TRY(alone(context, t.dense.features->columns[1], &with_nan));
    const struct {
        risq_request request;
        const char *message;
    } faults[] = {{{.output = 6}, "risq_output"},
                  {{.end_round = 4}, "the model has 3"},
                  {{.end_round = -1}, "the model has 3"},
                  {{.first_round = 3}, "the model has 3"},
                  {{.base_margin = t.dense.features}, "2 columns"},
                  {{.base_margin = with_nan}, "must be finite"}};
    for (int i = 0; i < COUNT_OF(faults); i++) {
        risq_request request = faults[i].request;
        request.size = sizeof request;
        CHECK_FAILS(risq_model_evaluate(caller, model, t.sparse, &request, &result), RISQ_INVALID,
                    faults[i].message);
    }
    risq_booster *booster;
    MAKE(booster,
         risq_booster_create(caller, risq_model_settings(model), &t.dense, NULL, &booster));
    MAKE(model, risq_booster_model(caller, booster, 0, &model));
    MAKE(result, risq_model_evaluate(caller, model, t.sparse, NULL, &result));
    risq_request backwards = {sizeof backwards, .end_round = -1};
    CHECK_FAILS(risq_model_evaluate(caller, model, t.sparse, &backwards, &result), RISQ_INVALID,
                "the model has 0");
    return RISQ_OK;
}

static risq_status name_features(risq_context *context, training_set *set)
{
    static const char *const names[] = {"income", "odd `name`", "1", "country"};
    static const int32_t category_counts[] = {0, 0, 0, 5};
    risq_frame *frame;
    risq_column *column;
    TRY(column_of_nulls(context, 1, &column));
    TRY(frame_create(context, 1, context->device, &frame));
    for (int i = 0; i < COUNT_OF(names); i++)
        TRY(frame_add(context, frame, names[i], column));
    *set = (training_set){.features = frame, .category_counts = category_counts};
    return RISQ_OK;
}

static risq_status constraints_name_features_by_place_or_name(risq_context *context,
                                                              risq_context *caller)
{
    (void)caller;
    const char *const monotone[] = {"(0,-1,1,0)", "[0, -1, +1,]", "`odd ``name```: -1, '1': 1",
                                    "{1: -1, 2: 1, country: 0}"};
    training_set set;
    constraints parsed;
    TRY(name_features(context, &set));
    for (int i = 0; i < COUNT_OF(monotone); i++) {
        int8_t directions[4];
        uint64_t groups[4];
        TRY(parse_constraints(context, monotone[i], "[[0, `1`], (income, 3)]", &set, &parsed));
        TRY(DOWNLOAD(context, directions, parsed.directions, 4));
        TRY(DOWNLOAD(context, groups, parsed.groups, 4));
        CHECK(memcmp(directions, (int8_t[]){0, -1, 1, 0}, sizeof directions) == 0);
        CHECK(parsed.group_words == 1 &&
              memcmp(groups, (uint64_t[]){3, 0, 1, 2}, sizeof groups) == 0);
    }
    TRY(parse_constraints(context, "(0, 0)", " [ ] ", &set, &parsed));
    CHECK(!parsed.directions && !parsed.groups);
    return RISQ_OK;
}

static risq_status a_faulty_constraint_is_explained(risq_context *context, risq_context *caller)
{
    (void)caller;
    const char *const faults[][3] = {
        {"(1,0,0,0,0)", NULL, "more directions than the 4"},
        {"(2)", NULL, "\"income\" must have 1"},
        {"country: 1", NULL, "\"country\" is categorical"},
        {"incme: 1", NULL, "Did you mean \"income\""},
        {"0: 1, income: -1", NULL, "two directions"},
        {"(1, 0", NULL, "closing bracket at the end"},
        {"(1) 0", NULL, "nothing more at \"0\""},
        {"`income: 1", NULL, "closing quote"},
        {NULL, "[0, 1]", "interaction_constraints: expected a group"},
        {NULL, "[[0, 4]]", "no feature 4"},
        {NULL, "[[0,", "a feature at the end"},
    };
    training_set set;
    constraints parsed;
    TRY(name_features(context, &set));
    for (int i = 0; i < COUNT_OF(faults); i++) {
        CHECK(parse_constraints(context, faults[i][0], faults[i][1], &set, &parsed) ==
              RISQ_INVALID);
        if (!strstr(context->failure.text, faults[i][2]))
            return RISQ_INVALID;
    }
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(categories_are_those_of_weighted_rows_in_a_fixed_order),
        TEST(only_the_commonest_of_too_many_categories_are_kept),
        TEST(classes_are_numbered_in_ascending_order),
        TEST(categories_classes_and_notes_are_saved),
        TEST(sparse_rows_and_kept_bins_give_the_dense_model),
        TEST(a_sample_of_sparse_rows_gives_the_dense_cuts),
        TEST(each_dense_block_holds_only_its_own_rows),
        TEST(bins_serve_only_their_features_but_on_any_device),
        TEST(a_csr_matrix_is_put_in_order_or_refused),
        TEST(any_allocation_may_fail),
        TEST(a_request_is_checked),
        TEST(constraints_name_features_by_place_or_name),
        TEST(a_faulty_constraint_is_explained),
    };
    return run_tests(tests, COUNT_OF(tests));
}
