#include "features/features.h"

#include <stdio.h>

#include "features/sources.h"

void risq_features_defaults(risq_features_options *options, size_t size)
{
    write_sized(options, size, &(risq_features_options){.type = RISQ_FLOAT64}, sizeof *options);
}

static risq_status add_feature(risq_context *context, risq_features *features, dictionary *seen,
                               const char *noun, const char *name, const char *text)
{
    REQUIRE(context, name);
    char title[MESSAGE_SIZE / 8];
    if (noun)
        snprintf(title, sizeof title, "%s \"%.200s\"", noun, name);
    else
        snprintf(title, sizeof title, "%.200s", name);
    int32_t code;
    TRY(dictionary_add(context, seen, name, (int64_t)strlen(name), &code));
    if (code < features->count)
        return FAIL(context, RISQ_INVALID, "%s is defined twice", title);
    if (!text)
        return FAIL(context, RISQ_INVALID, "%s has no expression", title);
    TRY(owned_text(context, features, name, &features->names[features->count++]));
    TRY(graph_parse(context, features->graph, title, text));
    features->has_windows = features->graph->shapes->count > 0;
    if (features->has_windows && !features->time)
        return FAIL(context, RISQ_INVALID,
                    "%s has a window, so `time` must name the column that orders the events",
                    title);
    return RISQ_OK;
}

risq_status features_create(risq_context *context, const char *noun,
                            const risq_named_text *expressions, int64_t count,
                            const risq_features_options *options, const risq_features **features)
{
    risq_features_options chosen;
    risq_features_defaults(&chosen, sizeof chosen);
    TRY(read_sized(context, options, &chosen, sizeof chosen));
    if (!type_is_real(chosen.type))
        return FAIL(context, RISQ_INVALID, "features are float64 or float32");
    if (count < 1 || count > RISQ_MOST_FEATURES)
        return FAIL(context, RISQ_INVALID, "there must be from 1 to %d features, not %lld",
                    RISQ_MOST_FEATURES, (long long)count);
    REQUIRE(context, expressions);
    risq_features *made;
    dictionary *seen;
    TRY(NEW_OBJECT(context, made));
    made->type = chosen.type;
    made->may_be_text = noun != NULL;
    TRY(owned_text(context, made, chosen.time, &made->time));
    TRY(OWNED_ARRAY(context, made, made->names, count));
    TRY(graph_create(context, &made->graph));
    TRY(adopt(context, made, made->graph));
    TRY(dictionary_create(context, &seen));
    for (int64_t i = 0; i < count; i++)
        TRY(add_feature(context, made, seen, noun, expressions[i].name, expressions[i].text));
    TRY(describe_sources(context, made, chosen.source_times, chosen.source_time_count));
    *features = made;
    return describe_inputs(context, made);
}

static risq_status create(risq_context *context, const risq_named_text *expressions, int64_t count,
                          const risq_features_options *options, risq_features **features)
{
    const risq_features *made;
    TRY(features_create(context, "feature", expressions, count, options, &made));
    return hand_over(context, made, features);
}

risq_status risq_features_create(risq_context *context, const risq_named_text *expressions,
                                 int64_t count, const risq_features_options *options,
                                 risq_features **features)
{
    return PUBLIC_CALL(context, create(context, expressions, count, options, features));
}

void risq_features_free(risq_features *features)
{
    release(features);
}

const risq_input *risq_features_inputs(const risq_features *features, int64_t *count)
{
    *count = features->input_count;
    return features->inputs;
}

const risq_source_inputs *risq_features_sources(const risq_features *features, int64_t *count)
{
    *count = features->source_count;
    return features->sources;
}
