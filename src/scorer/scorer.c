#include "scorer/scorer.h"

#include "frame/known_values.h"
#include "scorer/input_types.h"

typedef struct input_list {
    risq_context *context;
    risq_scorer *scorer;
    dictionary *index;
} input_list;

/* `name` may be NULL. */
static risq_status add_input(input_list *list, const char *name, int32_t uses)
{
    if (!name)
        return RISQ_OK;
    risq_scorer *scorer = list->scorer;
    int32_t place;
    TRY(dictionary_add(list->context, list->index, name, (int64_t)strlen(name), &place));
    if (place == scorer->input_count) {
        TRY(GROW_ARRAY(list->context, scorer, scorer->inputs, scorer->input_count));
        scorer->inputs[scorer->input_count++].name = name;
    }
    bool is_category = declares_category(scorer->plan, name);
    scorer->inputs[place].uses |= uses | (is_category ? RISQ_USE_CATEGORY : 0);
    return RISQ_OK;
}

/* `features` may be NULL. */
static risq_status add_inputs_of(input_list *list, const risq_features *features)
{
    for (int64_t i = 0; features && i < features->input_count; i++)
        TRY(add_input(list, features->inputs[i].name, features->inputs[i].uses));
    return RISQ_OK;
}

/* `value_uses` is as for list_inputs. */
static risq_status list_sources(risq_context *context, risq_scorer *scorer,
                                const int32_t *value_uses)
{
    const risq_features *features = scorer->plan->features;
    scorer->source_count = features ? features->source_count : 0;
    TRY(OWNED_ARRAY(context, scorer, scorer->sources, scorer->source_count));
    for (int32_t i = 0; features && i < features->source_count; i++) {
        risq_source_inputs *source = &scorer->sources[i];
        risq_input *inputs;
        *source = features->sources[i];
        TRY(list_table_inputs(context, features, i + 1, value_uses, scorer, &inputs,
                              &source->input_count));
        for (int64_t j = 0; j < source->input_count; j++)
            if (declares_category(scorer->plan, inputs[j].name))
                inputs[j].uses |= RISQ_USE_CATEGORY;
        source->inputs = inputs;
    }
    return RISQ_OK;
}

static bool some_source_has(const risq_scorer *scorer, const char *column)
{
    for (int64_t i = 0; i < scorer->source_count; i++)
        for (int64_t j = 0; j < scorer->sources[i].input_count; j++)
            if (strcmp(scorer->sources[i].inputs[j].name, column) == 0)
                return true;
    return false;
}

static risq_status list_fitting_inputs(input_list *list, const recipe *plan)
{
    const risq_scorer_options *options = &plan->options;
    TRY(list_sources(list->context, list->scorer, NULL));
    TRY(add_inputs_of(list, plan->features));
    TRY(add_inputs_of(list, plan->label));
    TRY(add_inputs_of(list, plan->train_where));
    TRY(add_inputs_of(list, plan->test_where));
    TRY(add_input(list, options->weight, RISQ_USE_NUMBER));
    if (splits_by_time(plan))
        TRY(add_input(list, options->time, RISQ_USE_TIME));
    list->scorer->read_count = list->scorer->input_count;
    /* A misspelt name among these would let the real column in as a feature. */
    TRY(add_input(list, options->time, 0));
    for (int64_t i = 0; i < plan->outcome_count; i++)
        TRY(add_input(list, plan->outcomes[i], 0));
    for (int64_t i = 0; i < options->ignore_count; i++)
        TRY(add_input(list, options->ignore[i], 0));
    for (int64_t i = 0; i < options->category_count; i++)
        if (!some_source_has(list->scorer, options->categories[i]))
            TRY(add_input(list, options->categories[i], 0));
    return RISQ_OK;
}

static risq_status list_scoring_inputs(input_list *list, const recipe *plan,
                                       const risq_model *model)
{
    risq_context *context = list->context;
    int32_t *uses;
    risq_input *inputs = NULL;
    int64_t count = 0;
    TRY(HOST_SCRATCH(context, uses, model->width));
    for (int64_t i = 0; i < model->width; i++)
        uses[i] = model->schema->categories[i].numbers ? RISQ_USE_CATEGORY : RISQ_USE_NUMBER;
    TRY(list_sources(context, list->scorer, uses));
    if (plan->features)
        TRY(list_inputs(context, plan->features, uses, scope_owner(context), &inputs, &count));
    for (int64_t i = 0; i < count; i++)
        TRY(add_input(list, inputs[i].name, inputs[i].uses));
    for (int64_t i = plan->options.feature_count; i < model->width; i++)
        TRY(add_input(list, model->names[i], uses[i]));
    list->scorer->read_count = list->scorer->input_count;
    return RISQ_OK;
}

risq_status scorer_assemble(risq_context *context, const recipe *plan, const risq_model *model,
                            risq_scorer **scorer)
{
    if (model && risq_model_outputs(model) != 1)
        return FAIL(context, RISQ_INVALID, ONE_SCORE ", and this model has %lld outputs",
                    (long long)risq_model_outputs(model));
    if (model && risq_model_members(model) > 1) /* live scoring would use only the first */
        return FAIL(context, RISQ_INVALID, "a scorer cannot hold an average of models");
    risq_scorer *made;
    TRY(NEW_OBJECT(context, made));
    TRY(adopt(context, made, plan));
    TRY(adopt(context, made, model));
    made->plan = plan;
    made->model = model;
    input_list list = {context, made, NULL};
    TRY(dictionary_create(context, &list.index));
    TRY(model ? list_scoring_inputs(&list, plan, model) : list_fitting_inputs(&list, plan));
    *scorer = made;
    TRY(add_input(&list, plan->options.id, RISQ_USE_KEY));
    return model ? assume_input_types(context, made) : RISQ_OK;
}

risq_status scorer_set_board(risq_context *context, risq_scorer *scorer, const leaderboard *board)
{
    scorer->board = board;
    return adopt(context, scorer, board);
}

risq_status require_fitted(risq_context *context, const risq_scorer *scorer)
{
    REQUIRE(context, scorer);
    if (!scorer->model)
        return FAIL(context, RISQ_INVALID, "the scorer is not fitted. Fit it first.");
    return RISQ_OK;
}

risq_status spell_category(risq_context *context, const risq_input *input,
                           const risq_column **column)
{
    if (!(input->uses & RISQ_USE_CATEGORY))
        return RISQ_OK;
    return locate(context, column_as_text(context, *column, column),
                  "categorical column \"%.200s\"", input->name);
}

/* A time enters as an expression would give it. */
static risq_status kept_as_number(risq_context *context, const recipe *plan, const risq_frame *kept,
                                  int64_t index, const risq_column **column)
{
    *column = kept->columns[index];
    if (!type_is_time((*column)->view.type))
        return RISQ_OK;
    const char *quoted;
    const risq_features *single;
    TRY(quote_name(context, kept->names[index], &quoted));
    TRY(parse_single(context, kept->names[index], quoted, NULL, plan->kind->feature_type, &single));
    return compute_single(context, single, kept, column);
}

risq_status join_features(risq_context *context, const recipe *plan, const risq_frame *computed,
                          int64_t first, const risq_frame *kept, const risq_frame **features)
{
    risq_frame *joined;
    const risq_column *column;
    TRY(frame_create(context, kept->rows, context->device, &joined));
    for (int64_t i = 0; computed && i < computed->width; i++) {
        TRY(column_slice(context, computed->columns[i], first, kept->rows, &column));
        TRY(frame_add(context, joined, computed->names[i], column));
    }
    for (int64_t i = 0; i < kept->width; i++) {
        TRY(kept_as_number(context, plan, kept, i, &column));
        TRY(frame_add(context, joined, kept->names[i], column));
    }
    *features = joined;
    return RISQ_OK;
}

static risq_status create(risq_context *context, const risq_scorer_options *options,
                          risq_scorer **scorer)
{
    REQUIRE(context, options);
    const recipe *plan;
    risq_scorer *made;
    TRY(recipe_create(context, options, &plan));
    TRY(scorer_assemble(context, plan, NULL, &made));
    return hand_over(context, made, scorer);
}

risq_status risq_scorer_create(risq_context *context, const risq_scorer_options *options,
                               risq_scorer **scorer)
{
    return PUBLIC_CALL(context, create(context, options, scorer));
}

static risq_status with_notes(risq_context *context, const risq_scorer *scorer,
                              const risq_named_text *notes, int64_t count, risq_scorer **noted)
{
    REQUIRE(context, scorer);
    risq_scorer_options options = scorer->plan->options;
    const recipe *plan;
    risq_scorer *made;
    options.notes = notes;
    options.note_count = count;
    TRY(recipe_create(context, &options, &plan));
    TRY(scorer_assemble(context, plan, scorer->model, &made));
    TRY(scorer_set_board(context, made, scorer->board));
    if (scorer->model)
        copy_input_types(made, scorer);
    return hand_over(context, made, noted);
}

risq_status risq_scorer_with_notes(risq_context *context, const risq_scorer *scorer,
                                   const risq_named_text *notes, int64_t count, risq_scorer **noted)
{
    return PUBLIC_CALL(context, with_notes(context, scorer, notes, count, noted));
}

risq_scorer *risq_scorer_retain(const risq_scorer *scorer)
{
    if (scorer)
        retain(scorer);
    return (risq_scorer *)scorer;
}

void risq_scorer_free(risq_scorer *scorer)
{
    release(scorer);
}

const risq_scorer_options *risq_scorer_settings(const risq_scorer *scorer)
{
    return &scorer->plan->options;
}

const risq_model *risq_scorer_model(const risq_scorer *scorer)
{
    return scorer->model;
}

const risq_frame *risq_scorer_search_results(const risq_scorer *scorer)
{
    return scorer->board ? scorer->board->table : NULL;
}

bool risq_scorer_is_classifier(const risq_scorer *scorer)
{
    return scorer->plan->is_classifier;
}

const risq_input *risq_scorer_inputs(const risq_scorer *scorer, int64_t *count)
{
    *count = scorer->input_count;
    return scorer->inputs;
}

const risq_source_inputs *risq_scorer_sources(const risq_scorer *scorer, int64_t *count)
{
    *count = scorer->source_count;
    return scorer->sources;
}

bool risq_scorer_keeps(const risq_scorer *scorer, const char *column)
{
    return column && keeps_column(scorer->plan, column);
}

bool risq_scorer_is_outcome(const risq_scorer *scorer, const char *column)
{
    return column && find_outcome(scorer->plan, column) >= 0;
}
