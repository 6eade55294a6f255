/* A saved scorer is its options, as the user wrote them, and its model. Loading parses and checks
 * them again, as risq_scorer_create does. */
#include "core/container.h"
#include "model/named_texts.h"
#include "scorer/input_types.h"

enum { SCORER_VERSION = 1 };

/* Each is left out of the archive when it is NULL. */
static const struct {
    const char *name;
    size_t offset;
} texts[] = {
    {"label", offsetof(risq_scorer_options, label)},
    {"time", offsetof(risq_scorer_options, time)},
    {"weight", offsetof(risq_scorer_options, weight)},
    {"id", offsetof(risq_scorer_options, id)},
    {"outcome_delay", offsetof(risq_scorer_options, outcome_delay)},
    {"train_where", offsetof(risq_scorer_options, train_where)},
    {"test_where", offsetof(risq_scorer_options, test_where)},
    {"search_metric", offsetof(risq_scorer_options, search_metric)},
};

static const char **text_field(const risq_scorer_options *options, int index)
{
    return (const char **)((char *)options + texts[index].offset);
}

/* A number of NaN says that the default is its text. */
static risq_status put_defaults(risq_context *context, archive *stored,
                                const risq_scorer_options *options)
{
    int64_t count = options->outcome_default_count;
    risq_named_text *pairs;
    double *numbers;
    TRY(HOST_SCRATCH(context, pairs, count));
    TRY(HOST_SCRATCH(context, numbers, count));
    for (int64_t i = 0; i < count; i++) {
        const risq_outcome_default *fallback = &options->outcome_defaults[i];
        pairs[i] = (risq_named_text){fallback->column, fallback->text ? fallback->text : ""};
        numbers[i] = fallback->text ? the_nan() : fallback->number;
    }
    TRY(put_named_texts(context, stored, "default_texts", pairs, count));
    return archive_put(context, stored, "default_numbers", ARCHIVE_FLOAT64, numbers, count);
}

static risq_status get_defaults(risq_context *context, const archive *stored,
                                risq_scorer_options *options)
{
    int64_t *count = &options->outcome_default_count;
    const risq_named_text *pairs;
    const double *numbers;
    risq_outcome_default *read;
    TRY(get_named_texts(context, stored, "default_texts", &pairs, count));
    TRY(archive_get(context, stored, "default_numbers", ARCHIVE_FLOAT64, &numbers, count));
    TRY(HOST_SCRATCH(context, read, *count));
    for (int64_t i = 0; i < *count; i++)
        read[i] = is_nan(numbers[i]) ? (risq_outcome_default){pairs[i].name, 0, pairs[i].text}
                                     : (risq_outcome_default){pairs[i].name, numbers[i], NULL};
    options->outcome_defaults = read;
    return RISQ_OK;
}

/* Each value follows the name of its axis. */
static risq_status put_search(risq_context *context, archive *stored,
                              const risq_scorer_options *options)
{
    risq_named_text *pairs = NULL;
    int64_t count = 0;
    for (int64_t i = 0; i < options->search_axis_count; i++) {
        const risq_search_axis *axis = &options->search_axes[i];
        for (int64_t j = 0; j < axis->count; j++) {
            TRY(GROW_ARRAY(context, scope_owner(context), pairs, count));
            pairs[count++] = (risq_named_text){axis->name, axis->values[j]};
        }
    }
    TRY(put_named_texts(context, stored, "search_axes", pairs, count));
    TRY(archive_put(context, stored, "search_trials", ARCHIVE_INT64, &options->search_trials, 1));
    TRY(archive_put(context, stored, "search_folds", ARCHIVE_INT64, &options->search_folds, 1));
    return archive_put(context, stored, "search_seed", ARCHIVE_INT64, &options->search_seed, 1);
}

static risq_status get_search(risq_context *context, const archive *stored,
                              risq_scorer_options *options)
{
    const risq_named_text *pairs;
    int64_t count, axis_count = 0;
    const char **values;
    risq_search_axis *axes;
    TRY(get_named_texts(context, stored, "search_axes", &pairs, &count));
    TRY(HOST_SCRATCH(context, values, count));
    TRY(HOST_SCRATCH(context, axes, count));
    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(pairs[i].name, pairs[i - 1].name) != 0)
            axes[axis_count++] = (risq_search_axis){pairs[i].name, values + i, 0};
        values[i] = pairs[i].text;
        axes[axis_count - 1].count++;
    }
    options->search_axes = axes;
    options->search_axis_count = axis_count;
    TRY(archive_get_one(context, stored, "search_trials", ARCHIVE_INT64, &options->search_trials));
    TRY(archive_get_one(context, stored, "search_folds", ARCHIVE_INT64, &options->search_folds));
    return archive_get_one(context, stored, "search_seed", ARCHIVE_INT64, &options->search_seed);
}

static risq_status put_options(risq_context *context, archive *stored,
                               const risq_scorer_options *options)
{
    for (int i = 0; i < COUNT_OF(texts); i++)
        TRY(archive_put_optional(context, stored, texts[i].name, *text_field(options, i)));
    TRY(put_named_texts(context, stored, "features", options->features, options->feature_count));
    TRY(put_named_texts(context, stored, "notes", options->notes, options->note_count));
    TRY(archive_put_texts(context, stored, "ignore", options->ignore, options->ignore_count));
    TRY(archive_put_texts(context, stored, "outcome_columns", options->outcome_columns,
                          options->outcome_column_count));
    if (options->category_count > 0)
        TRY(archive_put_texts(context, stored, "categories", options->categories,
                              options->category_count));
    if (options->source_time_count > 0)
        TRY(put_named_texts(context, stored, "source_times", options->source_times,
                            options->source_time_count));
    TRY(archive_put(context, stored, "keep_columns", ARCHIVE_BYTES, &options->keep_columns, 1));
    TRY(archive_put(context, stored, "hold_out", ARCHIVE_BYTES, &options->hold_out, 1));
    TRY(archive_put(context, stored, "seed", ARCHIVE_INT64, &options->random_state, 1));
    if (options->search_axis_count > 0)
        TRY(put_search(context, stored, options));
    if (options->calibration)
        TRY(archive_put(context, stored, "calibration_share", ARCHIVE_FLOAT64,
                        &options->calibration_share, 1));
    return put_defaults(context, stored, options);
}

static risq_status get_flag(risq_context *context, const archive *stored, const char *name,
                            bool *flag)
{
    uint8_t byte;
    TRY(archive_get_one(context, stored, name, ARCHIVE_BYTES, &byte));
    *flag = byte != 0;
    return RISQ_OK;
}

/* The options borrow from the archive and the scope. */
static risq_status get_options(risq_context *context, const archive *stored,
                               risq_scorer_options *options)
{
    for (int i = 0; i < COUNT_OF(texts); i++)
        TRY(archive_get_optional(context, stored, texts[i].name, text_field(options, i)));
    options->ignore_count = options->outcome_column_count = ANY_COUNT;
    TRY(get_named_texts(context, stored, "features", &options->features, &options->feature_count));
    TRY(get_named_texts(context, stored, "notes", &options->notes, &options->note_count));
    TRY(archive_get_texts(context, stored, "ignore", &options->ignore, &options->ignore_count));
    TRY(archive_get_texts(context, stored, "outcome_columns", &options->outcome_columns,
                          &options->outcome_column_count));
    if (archive_has(stored, "categories")) {
        options->category_count = ANY_COUNT;
        TRY(archive_get_texts(context, stored, "categories", &options->categories,
                              &options->category_count));
    }
    if (archive_has(stored, "source_times"))
        TRY(get_named_texts(context, stored, "source_times", &options->source_times,
                            &options->source_time_count));
    TRY(get_flag(context, stored, "keep_columns", &options->keep_columns));
    TRY(get_flag(context, stored, "hold_out", &options->hold_out));
    TRY(archive_get_one(context, stored, "seed", ARCHIVE_INT64, &options->random_state));
    if (archive_has(stored, "search_axes"))
        TRY(get_search(context, stored, options));
    if (options->calibration)
        TRY(archive_get_one(context, stored, "calibration_share", ARCHIVE_FLOAT64,
                            &options->calibration_share));
    return get_defaults(context, stored, options);
}

static bool model_follows(const recipe *plan, const risq_model *model)
{
    const risq_scorer_options *options = &plan->options;
    for (int64_t i = 0; i < model->width; i++)
        if (i < options->feature_count ? strcmp(model->names[i], options->features[i].name) != 0
                                       : !keeps_column(plan, model->names[i]))
            return false;
    return model->width >= options->feature_count;
}

risq_status scorer_to_archive(risq_context *context, const risq_scorer *scorer, archive **stored)
{
    const archive *model;
    TRY(require_fitted(context, scorer));
    TRY(archive_create(context, SCORER_ARCHIVE, SCORER_VERSION, stored));
    TRY(put_options(context, *stored, &scorer->plan->options));
    TRY(put_input_types(context, scorer, *stored));
    if (scorer->board)
        TRY(put_leaderboard(context, scorer->plan, scorer->board, *stored));
    TRY(model_to_archive(context, scorer->model, &model));
    return archive_put_child(context, *stored, "model", model);
}

risq_status scorer_from_archive(risq_context *context, const archive *stored, void *scorer)
{
    const archive *child;
    const risq_model *model;
    TRY(archive_expect(context, stored, SCORER_ARCHIVE, SCORER_VERSION));
    TRY(archive_get_child(context, stored, "model", &child));
    TRY(model_from_archive(context, child, &model));
    risq_scorer_options options = {sizeof options, .model_kind = model->kind->name,
                                   .model_options = model->options,
                                   .calibration = risq_model_calibration(model)};
    const recipe *plan;
    risq_scorer *made;
    TRY(get_options(context, stored, &options));
    TRY(recipe_create(context, &options, &plan));
    if (!model_follows(plan, model))
        return FAIL(context, RISQ_INVALID, "its model was fitted on other features");
    TRY(scorer_assemble(context, plan, model, &made));
    TRY(get_input_types(context, stored, made));
    if (plan->grid) {
        const leaderboard *board;
        TRY(get_leaderboard(context, plan, stored, &board));
        TRY(scorer_set_board(context, made, board));
    }
    *(const void **)scorer = made;
    return RISQ_OK;
}

static risq_status save(risq_context *context, const risq_scorer *scorer, const char *path)
{
    archive *stored;
    TRY(scorer_to_archive(context, scorer, &stored));
    return container_save(context, stored, path);
}

risq_status risq_scorer_save(risq_context *context, const risq_scorer *scorer, const char *path)
{
    return PUBLIC_CALL(context, save(context, scorer, path));
}

risq_status risq_scorer_load(risq_context *context, const char *path, risq_scorer **scorer)
{
    return PUBLIC_CALL(context, container_load(context, path, scorer_from_archive, scorer));
}

static risq_status to_bytes(risq_context *context, const risq_scorer *scorer, risq_bytes **bytes)
{
    archive *stored;
    TRY(scorer_to_archive(context, scorer, &stored));
    return container_to_bytes(context, stored, bytes);
}

risq_status risq_scorer_to_bytes(risq_context *context, const risq_scorer *scorer,
                                 risq_bytes **bytes)
{
    return PUBLIC_CALL(context, to_bytes(context, scorer, bytes));
}

risq_status risq_scorer_from_bytes(risq_context *context, const void *data, int64_t size,
                                   risq_scorer **scorer)
{
    return PUBLIC_CALL(context,
                       container_from_bytes(context, data, size, scorer_from_archive, scorer));
}
