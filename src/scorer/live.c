/* Making a live scorer, and changing its options and its model. */
#include "scorer/live.h"

#include "core/host.h"
#include "core/names.h"
#include "scorer/input_types.h"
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
        options->memory_limit ? options->memory_limit : host_total_bytes() / 2;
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
    risq_features_options settings = {sizeof settings, options->time, RISQ_FLOAT64,
                                      .source_times = options->source_times,
                                      .source_time_count = options->source_time_count};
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

/* In these two, the scorer's inputs are the features', in their order. The names are the features',
 * so that the first model need not outlast a swap. */
static risq_status describe_events(risq_context *context, risq_live *live,
                                   const risq_scorer *scorer, const live_field **described)
{
    const risq_features *features = live->features;
    live_field *inputs;
    TRY(HOST_SCRATCH(context, inputs, features->input_count + 1));
    for (int64_t i = 0; i < features->input_count; i++) {
        inputs[i] = describe_input(scorer, i);
        inputs[i].name = features->inputs[i].name;
        TRY(owned_text(context, live, inputs[i].fallback.text, &inputs[i].fallback.text));
    }
    inputs[features->input_count] =
        (live_field){live->id, RISQ_TEXT, RISQ_USE_KEY, false, true, null_value()};
    *described = inputs;
    return RISQ_OK;
}

static risq_status describe_source(risq_context *context, const risq_live *live,
                                   const risq_scorer *scorer, int64_t source,
                                   const live_field **described)
{
    const risq_source_inputs *read = &live->features->sources[source];
    const risq_type *types = source_input_types(scorer, source);
    live_field *inputs;
    TRY(HOST_SCRATCH(context, inputs, read->input_count));
    for (int64_t i = 0; i < read->input_count; i++)
        inputs[i] = (live_field){read->inputs[i].name, types[i],
                                 scorer->sources[source].inputs[i].uses, .fallback = null_value()};
    *described = inputs;
    return RISQ_OK;
}

static risq_status start_engine(risq_context *context, risq_live *live, const risq_scorer *scorer)
{
    const risq_features *features;
    const live_field **inputs;
    bool *are_categories;
    TRY(parse_model_features(context, scorer, &features));
    TRY(adopt(context, live, features));
    live->features = features;
    TRY(owned_text(context, live, id_of(scorer), &live->id));
    TRY(HOST_SCRATCH(context, inputs, features->source_count + 1));
    TRY(describe_events(context, live, scorer, &inputs[EVENTS_TABLE]));
    for (int64_t i = 0; i < features->source_count; i++)
        TRY(describe_source(context, live, scorer, i, &inputs[i + 1]));
    TRY(OWNED_ARRAY(context, live, are_categories, features->count));
    for (int64_t i = 0; i < features->count; i++)
        are_categories[i] = is_category(scorer, i);
    TRY(engine_create(context, features, inputs, live->id, are_categories, &live->engine));
    return adopt(context, live, live->engine);
}

static risq_status publish_fields(risq_context *context, risq_live *live, const field_list *list,
                                  public_fields *made)
{
    TRY(OWNED_ARRAY(context, live, made->fields, list->count));
    for (const live_field *field = list->fields; field < list->fields + list->count; field++)
        if (field->name)
            made->fields[made->count++] =
                (risq_field){field->name, field->kind, field->is_optional};
    return RISQ_OK;
}

risq_status live_assemble(risq_context *context, const risq_scorer *scorer,
                          const risq_live_options *options, risq_live **made)
{
    risq_live *live;
    TRY(require_fitted(context, scorer));
    TRY(NEW_OBJECT(context, live));
    live->base.finalize = release_parts;
    TRY(start_engine(context, live, scorer));
    const live_design *design = &live->engine->design;
    TRY(OWNED_ARRAY(context, live, live->fields, design->table_count));
    for (int32_t table = 0; table < design->table_count; table++)
        TRY(publish_fields(context, live, &design->tables[table], &live->fields[table]));
    *made = live;
    TRY(configure(context, live, options));
    return use_scorer(context, live, scorer);
}

static risq_status create(risq_context *context, const risq_scorer *scorer,
                          const risq_frame *history, const risq_source *sources,
                          int64_t source_count, const risq_live_options *options, risq_live **live)
{
    risq_live *made;
    TRY(live_assemble(context, scorer, options, &made));
    TRY(live_warm(context, made, history, sources, source_count));
    return hand_over(context, made, live);
}

risq_status risq_live_create(risq_context *context, const risq_scorer *scorer,
                             const risq_frame *history, const risq_live_options *options,
                             risq_live **live)
{
    return PUBLIC_CALL(context, create(context, scorer, history, NULL, 0, options, live));
}

risq_status risq_live_create_with(risq_context *context, const risq_scorer *scorer,
                                  const risq_frame *history, const risq_source *sources,
                                  int64_t source_count, const risq_live_options *options,
                                  risq_live **live)
{
    return PUBLIC_CALL(context,
                       create(context, scorer, history, sources, source_count, options, live));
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

static bool sources_agree(const risq_scorer *a, const risq_scorer *b, int64_t source)
{
    return texts_agree(a->sources[source].time, b->sources[source].time) &&
           memcmp(source_input_types(a, source), source_input_types(b, source),
                  (size_t)a->sources[source].input_count * sizeof(risq_type)) == 0;
}

bool risq_live_suits(const risq_live *live, const risq_scorer *scorer)
{
    const risq_scorer *current = live->model->scorer;
    if (!scorer || !scorer->model || !features_agree(current, scorer))
        return false;
    for (int64_t i = 0; i < current->read_count; i++)
        if (!fields_agree(describe_input(current, i), describe_input(scorer, i)))
            return false;
    for (int64_t i = 0; i < current->source_count; i++)
        if (!sources_agree(current, scorer, i))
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
    *count = live->fields[EVENTS_TABLE].count;
    return live->fields[EVENTS_TABLE].fields;
}

const risq_field *risq_live_source_fields(const risq_live *live, const char *source, int64_t *count)
{
    *count = 0;
    for (int64_t i = 0; i < live->features->source_count; i++) {
        if (texts_agree(live->features->sources[i].name, source)) {
            *count = live->fields[i + 1].count;
            return live->fields[i + 1].fields;
        }
    }
    return NULL;
}

const char *risq_live_id(const risq_live *live)
{
    return live->id;
}

void risq_live_measure(const risq_live *live, risq_live_state *state)
{
    const live_engine *engine = live->engine;
    risq_live_state found = {
        .events = engine->kept - engine->source_rows,
        .held_events = engine->log.end - engine->log.first - engine->log.source_rows,
        .keys = index_keys(&engine->index),
        .bytes = engine_bytes(engine),
        .card_bytes = engine->mirror.records ? engine->mirror.records->size : 0,
        .latest_time = engine->times.latest,
        .source_rows = engine->source_rows,
        .held_source_rows = engine->log.source_rows,
    };
    write_sized(state, state->size, &found, sizeof found);
}
