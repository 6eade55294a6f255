/* Making a live scorer, and changing its options and its model. */
#include "scorer/live.h"

#include "core/names.h"
#include "scorer/outcomes.h"

void risq_live_defaults(risq_live_options *options, size_t size)
{
    write_sized(options, size, &(risq_live_options){.lateness = "0s", .max_ahead = "15m"},
                sizeof *options);
}

void forget_upcoming(risq_live *live)
{
    release(live->read_ahead);
    release(live->upcoming);
    live->read_ahead = NULL;
    live->upcoming = NULL;
}

static void release_parts(void *self)
{
    risq_live *live = self;
    forget_upcoming(live);
    release(live->model);
    release(live->settings);
}

static risq_status configure(risq_context *context, risq_live *live, const risq_live_options *given)
{
    REQUIRE(context, live);
    live_settings *settings;
    TRY(NEW_OBJECT(context, settings));
    risq_live_options *options = &settings->options;
    risq_live_defaults(options, sizeof *options);
    TRY(read_sized(context, given, options, sizeof *options));
    if (options->memory_limit < 0)
        return FAIL(context, RISQ_INVALID, "memory_limit must be a number of bytes, not %lld",
                    (long long)options->memory_limit);
    TRY(owned_text(context, settings, options->lateness, &options->lateness));
    TRY(owned_text(context, settings, options->max_ahead, &options->max_ahead));
    TRY(owned_text(context, settings, options->max_gap, &options->max_gap));
    timing times = live->engine->times;
    TRY(timing_configure(context, &times, options->lateness, options->max_ahead, options->max_gap));
    live->engine->times = timing_after(times, NO_TIME);
    live->engine->memory_limit =
        options->memory_limit ? options->memory_limit : machine_memory() / 2;
    release(live->settings);
    retain(settings);
    live->settings = settings;
    return RISQ_OK;
}

static risq_status use_scorer(risq_context *context, risq_live *live, const risq_scorer *scorer)
{
    const live_model *model;
    TRY(live_model_create(context, scorer, live->engine->design.fields.texts, &model));
    release(live->model);
    retain(model);
    live->model = model;
    return RISQ_OK;
}

/* All that the model reads: a kept column is the expression that names it. */
static risq_status parse_model_features(risq_context *context, const risq_scorer *scorer,
                                        const risq_features **features)
{
    const risq_scorer_options *options = &scorer->plan->options;
    const risq_model *model = scorer->model;
    risq_named_text *expressions;
    TRY(HOST_SCRATCH(context, expressions, model->width));
    for (int64_t i = 0; i < model->width; i++) {
        expressions[i].name = model->names[i];
        if (i < options->feature_count)
            expressions[i].text = options->features[i].text;
        else
            TRY(quote_name(context, model->names[i], &expressions[i].text));
    }
    risq_features_options settings = {
        .size = sizeof settings, .time = options->time, .type = RISQ_FLOAT64};
    return features_create(context, "feature", expressions, model->width, &settings, features);
}

static live_field describe_input(const risq_scorer *scorer, int64_t input)
{
    const char *name = scorer->inputs[input].name;
    bool is_outcome = find_outcome(scorer->plan, name) >= 0;
    live_field field = {
        name,        scorer->input_types[input], scorer->inputs[input].uses, is_outcome, is_outcome,
        null_value()};
    const risq_outcome_default *given = find_default(scorer->plan, name);
    if (given)
        field.fallback = (risq_value){.type = given->text ? RISQ_TEXT : RISQ_FLOAT64,
                                      .real = given->number,
                                      .text = given->text};
    return field;
}

static const char *id_of(const risq_scorer *scorer)
{
    return scorer->plan->options.id ? scorer->plan->options.id : "id";
}

static bool is_category(const risq_scorer *scorer, int64_t feature)
{
    return scorer->model->schema->categories[feature].numbers != NULL;
}

/* The scorer's inputs are the features', in their order. The names are copied, so that the first
 * model need not outlast a swap. */
static risq_status start_engine(risq_context *context, risq_live *live, const risq_scorer *scorer)
{
    const risq_features *features;
    live_field *inputs;
    bool *are_categories;
    TRY(parse_model_features(context, scorer, &features));
    TRY(adopt(context, live, features));
    TRY(owned_text(context, live, id_of(scorer), &live->id));
    TRY(HOST_SCRATCH(context, inputs, features->input_count + 1));
    for (int64_t i = 0; i < features->input_count; i++) {
        inputs[i] = describe_input(scorer, i);
        inputs[i].name = features->inputs[i].name;
        TRY(owned_text(context, live, inputs[i].fallback.text, &inputs[i].fallback.text));
    }
    inputs[features->input_count] =
        (live_field){live->id, RISQ_TEXT, RISQ_USE_KEY, false, true, null_value()};
    TRY(OWNED_ARRAY(context, live, are_categories, features->count));
    for (int64_t i = 0; i < features->count; i++)
        are_categories[i] = is_category(scorer, i);
    TRY(engine_create(context, features, inputs, live->id, are_categories, &live->engine));
    return adopt(context, live, live->engine);
}

risq_status live_assemble(risq_context *context, const risq_scorer *scorer,
                          const risq_live_options *options, risq_live **made)
{
    risq_live *live;
    TRY(require_fitted(context, scorer));
    TRY(NEW_OBJECT(context, live));
    live->base.finalize = release_parts;
    TRY(start_engine(context, live, scorer));
    const field_list *list = &live->engine->design.fields;
    TRY(OWNED_ARRAY(context, live, live->fields, list->count));
    for (int32_t i = 0; i < list->count; i++)
        live->fields[i] =
            (risq_field){list->fields[i].name, list->fields[i].kind, list->fields[i].is_optional};
    *made = live;
    TRY(configure(context, live, options));
    return use_scorer(context, live, scorer);
}

static risq_status create(risq_context *context, const risq_scorer *scorer,
                          const risq_frame *history, const risq_live_options *options,
                          risq_live **live)
{
    risq_live *made;
    TRY(live_assemble(context, scorer, options, &made));
    if (history)
        TRY(locate(context, engine_warm(context, made->engine, history), "history"));
    return hand_over(context, made, live);
}

risq_status risq_live_create(risq_context *context, const risq_scorer *scorer,
                             const risq_frame *history, const risq_live_options *options,
                             risq_live **live)
{
    return PUBLIC_CALL(context, create(context, scorer, history, options, live));
}

void risq_live_free(risq_live *live)
{
    release(live);
}

risq_status risq_live_configure(risq_context *context, risq_live *live,
                                const risq_live_options *options)
{
    return PUBLIC_CALL(context, configure(context, live, options));
}

static bool features_agree(const risq_scorer *a, const risq_scorer *b)
{
    const risq_scorer_options *ours = &a->plan->options, *theirs = &b->plan->options;
    if (a->model->width != b->model->width || ours->feature_count != theirs->feature_count)
        return false;
    for (int64_t i = 0; i < a->model->width; i++)
        if (!texts_agree(a->model->names[i], b->model->names[i]) ||
            is_category(a, i) != is_category(b, i) ||
            (i < ours->feature_count &&
             !texts_agree(ours->features[i].text, theirs->features[i].text)))
            return false;
    return texts_agree(ours->time, theirs->time) && texts_agree(id_of(a), id_of(b));
}

static bool fields_agree(live_field a, live_field b)
{
    return a.kind == b.kind && a.is_outcome == b.is_outcome && a.fallback.type == b.fallback.type &&
           (a.fallback.type == RISQ_TEXT ? texts_agree(a.fallback.text, b.fallback.text)
                                         : bits_of(a.fallback.real) == bits_of(b.fallback.real));
}

bool risq_live_suits(const risq_live *live, const risq_scorer *scorer)
{
    const risq_scorer *current = live->model->scorer;
    if (!scorer || !scorer->model || !features_agree(current, scorer))
        return false;
    for (int64_t i = 0; i < current->read_count; i++)
        if (!fields_agree(describe_input(current, i), describe_input(scorer, i)))
            return false;
    return true;
}

static risq_status swap(risq_context *context, risq_live *live, const risq_scorer *scorer)
{
    REQUIRE(context, live);
    TRY(require_fitted(context, scorer));
    if (!risq_live_suits(live, scorer))
        return FAIL(context, RISQ_INVALID,
                    "the new scorer has other features, fields or defaults, so it cannot use this "
                    "state. Start it from the history.");
    return use_scorer(context, live, scorer);
}

risq_status risq_live_swap(risq_context *context, risq_live *live, const risq_scorer *scorer)
{
    return PUBLIC_CALL(context, swap(context, live, scorer));
}

const risq_scorer *risq_live_scorer(const risq_live *live)
{
    return live->model->scorer;
}

const risq_live_options *risq_live_settings(const risq_live *live)
{
    return &live->settings->options;
}

const risq_field *risq_live_fields(const risq_live *live, int64_t *count)
{
    *count = live->engine->design.fields.count;
    return live->fields;
}

const char *risq_live_id(const risq_live *live)
{
    return live->id;
}

void risq_live_measure(const risq_live *live, risq_live_state *state)
{
    const live_engine *engine = live->engine;
    risq_live_state found = {
        .events = engine->kept,
        .held_events = engine->log.end - engine->log.first,
        .keys = index_keys(&engine->index),
        .bytes = engine_bytes(engine),
        .card_bytes = engine->mirror.records ? engine->mirror.records->size : 0,
        .latest_time = engine->times.latest,
    };
    write_sized(state, state->size, &found, sizeof found);
}
