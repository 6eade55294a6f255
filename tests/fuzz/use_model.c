#include "recipes.h"
#include "use.h"

/* With text where the model has categories. */
static const risq_frame *probe_model(const fuzzing *f, const risq_model *model, probe sort)
{
    int64_t width, count;
    const char *const *names = risq_model_features(model, &width);
    risq_frame *frame = new_frame(f, PROBE_ROWS);
    for (int64_t i = 0; i < width; i++) {
        const char *const *categories = risq_model_categories(model, i, &count);
        read_texts(categories, categories ? count : 0);
        offer_column(f, frame, names[i], probe_column(f, categories ? SOME_TEXTS : sort, i));
    }
    return frame;
}

static void evaluate(const fuzzing *f, const risq_model *model, const risq_frame *rows)
{
    risq_frame *result;
    risq_column *column;
    for (risq_output output = 0; output <= RISQ_OUTPUT_CONTRIBUTIONS; output++) {
        const risq_request request = {sizeof request, .output = output};
        if (!MAKES(result, risq_model_evaluate(f->caller, model, rows, &request, &result)))
            continue;
        const risq_column *classes = risq_model_classes(model);
        risq_frame *named = new_frame(f, classes ? classes->rows : 0);
        if (output == RISQ_OUTPUT_CLASS && classes) {
            offer_column(f, named, "class", classes);
            TRY_READING(result, risq_frame_take(f->caller, named, result->columns[0], &result));
        }
    }
    const risq_request first_round = {sizeof first_round, .end_round = 1};
    TRY_MAKING(result, risq_model_evaluate(f->caller, model, rows, &first_round, &result));
    TRY_MAKING(column, risq_model_predict(f->caller, model, rows, &column));
}

static void use_trees(const fuzzing *f, const risq_model *model, const risq_examples *examples)
{
    risq_frame *table;
    risq_column *column;
    risq_bytes *text;
    risq_model *other;
    double *values;
    int64_t count;
    const double *intercepts = risq_trees_intercepts(model, &count);
    read_memory(intercepts, count * (int64_t)sizeof *intercepts);
    SCRATCH_OF(values, examples->features->width);
    for (risq_importance kind = 0; kind <= RISQ_IMPORTANCE_IMPURITY; kind++)
        TAKES(risq_trees_importances(f->caller, model, kind, true, values));
    for (risq_dump_format format = 0; format <= RISQ_DUMP_JSON; format++)
        TRY_MAKING(text, risq_trees_dump(f->caller, model, format ? 0 : risq_trees_count(model) - 1,
                                         format, true, NULL, &text));
    TRY_READING(table, risq_trees_nodes(f->caller, model, &table));
    TRY_READING(table, risq_trees_category_sets(f->caller, model, &table));
    TRY_MAKING(other, risq_trees_slice(f->caller, model, 0, 1, &other));
    TRY_MAKING(column, risq_isolation_evaluate(f->caller, model, examples->features,
                                               RISQ_ISOLATION_LABEL, &column));
    EXPECT(risq_isolation_samples(model) >= 0);
}

static void fit_more_trees(const fuzzing *f, const risq_model *model, const risq_examples *examples)
{
    const char *kind = risq_model_kind(model);
    risq_booster *booster;
    risq_model *larger;
    risq_frame *table;
    risq_column *choices;
    double score;
    if (strcmp(kind, "boost") == 0) {
        if (MAKES(booster, risq_booster_create(f->caller, risq_model_settings(model), examples,
                                               model, &booster)))
            TAKES(risq_booster_run(f->caller, booster, 1));
        return;
    }
    union {
        risq_forest_options forest;
        risq_isolation_options isolation;
    } options;
    const risq_option_table *fields = risq_model_options(kind);
    memcpy(&options, risq_model_settings(model), fields->struct_size);
    *(strcmp(kind, "forest") == 0 ? &options.forest.n_estimators
                                  : &options.isolation.n_estimators) = risq_model_rounds(model) + 1;
    if (!is_quick_to_fit(fields, &options))
        return;
    TRY_MAKING(larger, risq_forest_extend(f->caller, model, &options, examples, &larger));
    if (MAKES(table, risq_forest_out_of_bag(f->caller, model, examples, &score, &table, &choices)))
        own(f, choices);
}

static void use_tables(const fuzzing *f, const risq_model *model, const risq_frame *rows)
{
    risq_linear_description fit = {.size = sizeof fit};
    risq_frame *table;
    int64_t count;
    const double *values, *knots = risq_isotonic_knots(model, &values, &count);
    if (knots)
        read_memory(values, count * (int64_t)sizeof *values);
    if (TAKES(risq_linear_describe(f->caller, model, &fit)))
        read_memory(fit.coefficients,
                    risq_model_outputs(model) * fit.term_count * (int64_t)sizeof(double));
    TRY_READING(table, risq_scorecard_table(f->caller, model, &table));
    TRY_MAKING(table, risq_scorecard_points(f->caller, model, rows, true, &table));
    values = risq_scorecard_information_values(model, &count);
    read_memory(values, count * (int64_t)sizeof *values);
}

static void use_matrices(const fuzzing *f, const risq_model *model, const risq_examples *examples)
{
    static const char *const names[] = {"points", "labels", "cores", "components", "graph_starts"};
    const risq_frame *rows = examples->features;
    risq_frame *table, *other;
    risq_column *column;
    double value;
    for (int i = 0; i < COUNT_OF(names); i++)
        TRY_MAKING(table, risq_model_matrix(f->caller, model, names[i], &table));
    for (int asks = 0; asks < 2; asks++)
        if (MAKES(table,
                  risq_neighbors_find(f->caller, model, asks ? rows : NULL, 0, &table, &other)))
            own(f, other);
    if (MAKES(table, risq_neighbors_within(f->caller, model, rows, 1, &table, &column)))
        own(f, column);
    TAKES(risq_kmeans_inertia(f->caller, model,
                              &(risq_examples){sizeof *examples, .features = rows}, &value));
    TRY_MAKING(table, risq_pca_covariance(f->caller, model, true, &table));
    TRY_MAKING(column, risq_pca_score(f->caller, model, rows, &value, &column));
    if (MAKES(table, risq_model_matrix(f->caller, model, "singular_values", &table)))
        TRY_MAKING(other, risq_pca_invert(f->caller, model, table, &other));
}

static void use_as_a_part(const fuzzing *f, const risq_model *model, const risq_examples *examples)
{
    risq_model *other;
    risq_transformer *selector;
    risq_selector_options options;
    double *importances;
    SCRATCH_OF(importances, examples->features->width);
    TAKES(risq_model_importances(f->caller, model, importances));
    risq_selector_defaults(&options, sizeof options);
    options.method = RISQ_SELECT_FROM_MODEL;
    options.unit = RISQ_THRESHOLD_MEDIAN;
    TRY_MAKING(selector, risq_selector_from_model(f->caller, &options, model, &selector));
    TRY_MAKING(other,
               risq_model_uncalibrated(f->caller, model, risq_model_members(model) - 1, &other));
    TRY_MAKING(other, risq_model_calibrate(f->caller, model, RISQ_ISOTONIC, RISQ_SCALE_AUTO,
                                           examples, &other));
}

void use_model(const fuzzing *f, const risq_model *model)
{
    const risq_frame *rows = probe_model(f, model, PLAIN_NUMBERS);
    risq_column *labels, *column;
    int64_t count;
    MUST_MAKE(labels, risq_column_create(f->caller, RISQ_INT8, (int8_t[PROBE_ROWS]){0, 1, 1, 0, 1},
                                         NULL, PROBE_ROWS, &labels));
    const risq_examples examples = {sizeof examples, .features = rows, .labels = labels};
    const risq_named_text *notes = risq_model_notes(model, &count);
    for (int64_t i = 0; i < count; i++)
        read_texts((const char *[]){notes[i].name, notes[i].text}, 2);
    evaluate(f, model, rows);
    evaluate(f, model, probe_model(f, model, ODD_NUMBERS));
    TRY_MAKING(column, risq_model_predict(f->caller, model, probe_model(f, model, NARROW_NUMBERS),
                                          &column));
    if (risq_trees_count(model) > 0) {
        use_trees(f, model, &examples);
        fit_more_trees(f, model, &examples);
    }
    use_tables(f, model, rows);
    use_matrices(f, model, &examples);
    use_as_a_part(f, model, &examples);
    EXPECT_ROUND_TRIP(model, model);
}
