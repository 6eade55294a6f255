/* From a caller's examples to a lesson, and from that to a transformer. */
#include "core/workers.h"
#include "prep/apply.h"

static risq_status read_treatment(risq_context *context, const risq_treatment *given,
                                  const risq_frame *table, risq_treatment *treatment)
{
    *treatment = (risq_treatment){.size = sizeof *treatment};
    TRY(read_sized(context, given, treatment, sizeof *treatment));
    if (treatment->columns)
        return treatment->count > 0 ? RISQ_OK
                                    : FAIL(context, RISQ_INVALID, "`columns` names no column");
    if ((treatment->categories || treatment->dropped) && treatment->count != table->width)
        return FAIL(context, RISQ_INVALID,
                    "Shape mismatch: categories are listed for %lld features, and there are %lld",
                    (long long)treatment->count, (long long)table->width);
    treatment->count = table->width;
    return RISQ_OK;
}

static risq_status refuse_unused(risq_context *context, const transformer_kind *kind,
                                 const risq_examples *examples, const risq_treatment *treatment)
{
    const char *unused = examples->weights && !kind->takes_weights          ? "weights"
                         : examples->base_margin                            ? "base_margin"
                         : treatment->categories && !kind->takes_categories ? "categories"
                         : treatment->dropped && !kind->takes_dropped       ? "dropped categories"
                         : treatment->folds && !kind->cross_fit             ? "folds"
                                                                            : NULL;
    return unused ? FAIL(context, RISQ_INVALID, "a %s transformer takes no %s", kind->name, unused)
                  : RISQ_OK;
}

static risq_status name_columns(risq_context *context, const risq_frame *table,
                                const feature_schema **schema)
{
    feature_schema *made;
    TRY(schema_create(context, table->names, table->width, &made));
    *schema = made;
    return RISQ_OK;
}

static risq_status learn_schema(risq_context *context, const transformer_kind *kind,
                                training_set *set, const feature_schema **schema)
{
    if (kind->features == FEATURES_NUMBERED)
        return schema_learn(context, NULL, set->weights, &set->features, schema);
    TRY(name_columns(context, set->features, schema));
    return admit_columns(context, kind, &set->features);
}

/* A transformer with nothing fitted, and the examples as a lesson. */
static risq_status transformer_begin(risq_context *context, const transformer_kind *kind,
                                     const void *options, const risq_examples *examples,
                                     const risq_treatment *treatment,
                                     risq_transformer **transformer, transformer_lesson *lesson)
{
    risq_examples given;
    const feature_schema *schema, *inputs;
    training_set *set = &lesson->set;
    TRY(read_examples(context, examples, &given));
    TRY(require_dense(context, given.features));
    TRY(read_treatment(context, treatment, given.features, &lesson->treatment));
    TRY(refuse_unused(context, kind, &given, &lesson->treatment));
    TRY(read_labels_and_weights(context, kind->labels, &given, set));
    lesson->classes = given.classes;
    set->features = given.features;
    const char *const *chosen = lesson->treatment.columns;
    if (chosen)
        TRY(pick_columns(context, given.features, chosen, lesson->treatment.count, &set->features));
    TRY(learn_schema(context, kind, set, &schema));
    set->category_counts = schema->category_counts;
    inputs = schema;
    if (chosen)
        TRY(name_columns(context, given.features, &inputs));
    return transformer_create(context, kind, options, schema, inputs, transformer);
}

static risq_status require_same_lesson(risq_context *context, const risq_transformer *transformer,
                                       const training_set *set)
{
    uint64_t print;
    if (!has_workers(context))
        return RISQ_OK;
    TRY(options_fingerprint(context, transformer->kind->options, transformer->options, &print));
    TRY(require_agreement(context, print, "the transformer's options"));
    return compare_with_workers(context, set->features);
}

/* The part that both public calls share. */
static risq_status learn(risq_context *context, const char *kind, const void *options,
                         const risq_examples *examples, const risq_treatment *treatment,
                         risq_transformer **transformer, transformer_lesson *lesson)
{
    REQUIRE(context, kind);
    const transformer_kind *found;
    risq_examples given;
    const void *fitted;
    TRY(find_transformer_kind(context, kind, &found));
    if (!found->fit)
        return FAIL(context, RISQ_INVALID, "a %s transformer is made by functions of its own",
                    kind);
    if (context->options.workers && !found->spreads)
        return FAIL(context, RISQ_INVALID,
                    "transformers of the kind \"%s\" cannot be fitted across workers: only the "
                    "scalers can. Fit it in one process, on a sample if need be.",
                    kind);
    TRY(read_examples(context, examples, &given));
    TRY(read_treatment(context, treatment, given.features, &lesson->treatment));
    TRY(place_transformer(context, found, given.features, lesson->treatment.count));
    TRY(join_workers(context));
    TRY(require_agreement(context, given.weights != NULL, "whether their rows have weights"));
    TRY(transformer_begin(context, found, options, examples, treatment, transformer, lesson));
    TRY(require_same_lesson(context, *transformer, &lesson->set));
    scope_mark mark = scope_open(context);
    TRY(found->fit(context, *transformer, lesson, &fitted));
    TRY(transformer_set_fitted(context, *transformer, fitted));
    scope_close(context, mark);
    leave_workers(context);
    return RISQ_OK;
}

static risq_status fit(risq_context *context, const char *kind, const void *options,
                       const risq_examples *examples, const risq_treatment *treatment,
                       risq_transformer **transformer)
{
    risq_transformer *made;
    transformer_lesson lesson;
    TRY(learn(context, kind, options, examples, treatment, &made, &lesson));
    return hand_over(context, made, transformer);
}

risq_status risq_transformer_fit(risq_context *context, const char *kind, const void *options,
                                 const risq_examples *examples, const risq_treatment *treatment,
                                 risq_transformer **transformer)
{
    return PUBLIC_CALL(context, fit(context, kind, options, examples, treatment, transformer));
}

static risq_status fit_transform(risq_context *context, const char *kind, const void *options,
                                 const risq_examples *examples, const risq_treatment *treatment,
                                 risq_transformer **transformer, risq_frame **result)
{
    REQUIRE(context, transformer);
    REQUIRE(context, result);
    risq_transformer *made;
    transformer_lesson lesson;
    const risq_frame *own, *whole;
    TRY(learn(context, kind, options, examples, treatment, &made, &lesson));
    TRY(made->kind->cross_fit ? made->kind->cross_fit(context, made, &lesson, &own)
                              : made->kind->transform(context, made, lesson.set.features, &own));
    TRY(assemble_outputs(context, made, examples->features, own, &whole));
    TRY(hand_over(context, made, transformer));
    return hand_over(context, whole, result);
}

risq_status risq_transformer_fit_transform(risq_context *context, const char *kind,
                                           const void *options, const risq_examples *examples,
                                           const risq_treatment *treatment,
                                           risq_transformer **transformer, risq_frame **result)
{
    return PUBLIC_CALL(
        context, fit_transform(context, kind, options, examples, treatment, transformer, result));
}
