/* What a scorer must be like, and what its workers must agree on, to fit it together. */
#include "core/workers.h"
#include "scorer/fitting.h"

static uint64_t mix_types(uint64_t print, const risq_frame *table)
{
    for (int64_t i = 0; i < table->width; i++)
        print =
            mix_hash(mix_hash(print, table->columns[i]->view.type), table->columns[i]->is_untyped);
    return print;
}

static uint64_t mix_recipe(const recipe *plan)
{
    const risq_scorer_options *options = &plan->options;
    const char *const texts[] = {options->label, options->time, options->train_where,
                                 options->test_where};
    const uint64_t numbers[] = {options->hold_out, (uint64_t)options->random_state,
                                (uint64_t)plan->delay, (uint64_t)options->calibration,
                                bits_of(options->calibration_share)};
    uint64_t print = 0;
    for (int i = 0; i < COUNT_OF(texts); i++)
        print = mix_hash(print, texts[i] ? hash_bytes(texts[i], (int64_t)strlen(texts[i])) : 1);
    for (int i = 0; i < COUNT_OF(numbers); i++)
        print = mix_hash(print, numbers[i]);
    return print;
}

static risq_status require_shareable(risq_context *context, const recipe *plan)
{
    if (plan->grid)
        return FAIL(context, RISQ_INVALID,
                    "a search cannot be fitted across workers. Remove the job's [search], or the "
                    "scorer's, or fit in one process.");
    const risq_features *const singles[] = {plan->label, plan->train_where, plan->test_where};
    for (int i = 0; i < COUNT_OF(singles); i++)
        if (singles[i] && singles[i]->has_windows)
            return FAIL(context, RISQ_INVALID,
                        "across workers, %s cannot have a window. Make it a column.",
                        singles[i]->names[0]);
    return require_spreading(context, plan->kind);
}

static risq_status check_share(risq_context *context, const risq_scorer *scorer)
{
    REQUIRE(context, scorer);
    return require_shareable(context, scorer->plan);
}

risq_status risq_scorer_check_share(risq_context *context, const risq_scorer *scorer)
{
    return PUBLIC_CALL(context, check_share(context, scorer));
}

risq_status join_as_share(const fitting *f)
{
    risq_context *context = f->context;
    const recipe *plan = f->plan;
    TRY(require_shareable(context, plan));
    TRY(join_fit(context, plan->kind, plan->options.model_options, plan->options.weight));
    TRY(require_agreement(context, mix_recipe(plan), "the scorer's label, split or calibration"));
    uint64_t print = mix_types(0, f->events);
    for (int64_t i = 0; i < f->source_count; i++)
        print = mix_types(print, f->sources[i].rows);
    return require_agreement(context, print, "the types of their columns");
}
