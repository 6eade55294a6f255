/* The public booster: boosting's own, with what makes models of its trees. */
#include "boost/boost.h"
#include "core/repeats.h"
#include "core/workers.h"
#include "frame/call.h"
#include "model/model.h"

struct risq_booster {
    object base;
    const risq_context *context;
    risq_device device;
    const risq_model *unfitted; /* has the names, categories, classes and options */
    const risq_model *earlier;  /* may be NULL */
    boosting *inner;
    bool has_workers;
    risq_device training_home; /* where the features were */
    risq_device *set_homes;
};

/* A margin on a base margin of 0 is the sum of the trees, to the bit. */
static risq_status sum_earlier_trees(risq_context *context, const risq_model *earlier,
                                     boost_rows *rows)
{
    rows->earlier_sums = NULL;
    if (!earlier || risq_model_rounds(earlier) == 0)
        return RISQ_OK;
    return sum_trees(context, earlier->fitted, rows->set.features, &rows->earlier_sums);
}

static risq_status create(risq_context *context, const risq_boost_options *options,
                          const risq_examples *training, const risq_model *earlier,
                          risq_booster **created)
{
    if (earlier && earlier->kind != &boost_kind)
        return FAIL(context, RISQ_INVALID, "boosting cannot go on from a \"%s\" model",
                    earlier->kind->name);
    if (context->options.checkpoints)
        return FAIL(context, RISQ_INVALID, "a booster writes no checkpoints. Use risq_model_fit.");
    const void *checked = options;
    TRY(place_fit(context, &boost_kind, training, &checked));
    risq_booster *made;
    risq_model *unfitted;
    boost_rows rows;
    TRY(NEW_OBJECT(context, made));
    TRY(model_begin(context, &boost_kind, checked, training, earlier, &unfitted, &rows.set));
    TRY(sum_earlier_trees(context, earlier, &rows));
    TRY(booster_create(context, unfitted->options, &rows, earlier ? earlier->fitted : NULL, true,
                       &made->inner));
    TRY(adopt(context, made, made->unfitted = unfitted));
    TRY(adopt(context, made, made->earlier = earlier));
    TRY(adopt(context, made, made->inner));
    made->context = context;
    made->has_workers = has_workers(context);
    made->device = context->device;
    made->training_home = training->features->device;
    return hand_over(context, made, created);
}

risq_status risq_booster_create(risq_context *context, const risq_boost_options *options,
                                const risq_examples *training, const risq_model *earlier,
                                risq_booster **booster)
{
    return PUBLIC_CALL(context, create(context, options, training, earlier, booster));
}

/* Moves the call to the booster's device, whose memory belongs to its context's stream. A
 * booster can go on only if it stops between two levels of a tree. */
static risq_status enter(risq_context *context, const risq_booster *booster)
{
    REQUIRE(context, booster);
    if (booster->context != context)
        return FAIL(context, RISQ_INVALID, "a booster works only with the context that made it");
    context->pulse.is_held = true;
    TRY(stay_on_device(context, booster->device));
    if (!booster->has_workers)
        return RISQ_OK;
    TRY(join_workers(context));
    if (!has_workers(context))
        return FAIL(context, RISQ_INVALID, "a booster that was made with workers needs them still");
    return RISQ_OK;
}

static risq_status add_set(risq_context *context, risq_booster *booster,
                           const risq_examples *examples)
{
    int64_t set = booster->inner->set_count;
    boost_rows rows;
    TRY(GROW_ARRAY(context, booster, booster->set_homes, set));
    booster->set_homes[set] = booster->training_home;
    if (!examples)
        return booster_watch(context, booster->inner, NULL);
    TRY(model_read_examples(context, booster->unfitted, examples, &rows.set));
    TRY(sum_earlier_trees(context, booster->earlier, &rows));
    booster->set_homes[set] = examples->features->device;
    return booster_watch(context, booster->inner, &rows);
}

static risq_status watch(risq_context *context, risq_booster *booster,
                         const risq_examples *examples)
{
    TRY(enter(context, booster));
    long long set = booster->inner->set_count;
    return locate(context, add_set(context, booster, examples), "evaluation set %lld", set);
}

risq_status risq_booster_watch(risq_context *context, risq_booster *booster,
                               const risq_examples *examples)
{
    return PUBLIC_CALL(context, watch(context, booster, examples));
}

static risq_status run(risq_context *context, risq_booster *booster, int64_t rounds)
{
    TRY(enter(context, booster));
    if (rounds < 0 || rounds > MOST_REPEATS - booster->inner->rounds)
        return FAIL(context, RISQ_INVALID, "rounds must be from 0 to %lld, not %lld",
                    (long long)(MOST_REPEATS - booster->inner->rounds), (long long)rounds);
    return booster_run(context, booster->inner, rounds);
}

risq_status risq_booster_run(risq_context *context, risq_booster *booster, int64_t rounds)
{
    return PUBLIC_CALL(context, run(context, booster, rounds));
}

static risq_status step(risq_context *context, risq_booster *booster, const risq_frame *gradients,
                        const risq_frame *hessians)
{
    TRY(enter(context, booster));
    REQUIRE(context, gradients);
    REQUIRE(context, hessians);
    return booster_step(context, booster->inner, gradients, hessians);
}

risq_status risq_booster_step(risq_context *context, risq_booster *booster,
                              const risq_frame *gradients, const risq_frame *hessians)
{
    return PUBLIC_CALL(context, step(context, booster, gradients, hessians));
}

static risq_status evaluate(risq_context *context, const risq_booster *booster, int64_t set,
                            risq_output output, risq_frame **result)
{
    TRY(enter(context, booster));
    if (set < -1 || set >= booster->inner->set_count)
        return FAIL(context, RISQ_INVALID, "there is no set %lld: the booster watches %lld",
                    (long long)set, (long long)booster->inner->set_count);
    if (output != RISQ_OUTPUT_MARGIN && output != RISQ_OUTPUT_PREDICTION)
        return FAIL(
            context, RISQ_INVALID,
            "a booster gives only margins and predictions. Evaluate its model for the rest.");
    const risq_frame *scores;
    link_function link = output == RISQ_OUTPUT_MARGIN ? LINK_IDENTITY : booster->inner->goal.link;
    TRY(booster_score(context, booster->inner, set, link, &scores));
    return finish_frame_call(context, scores,
                             set < 0 ? booster->training_home : booster->set_homes[set], result);
}

risq_status risq_booster_evaluate(risq_context *context, const risq_booster *booster, int64_t set,
                                  risq_output output, risq_frame **result)
{
    return PUBLIC_CALL(context, evaluate(context, booster, set, output, result));
}

static risq_status set_rate(risq_context *context, risq_booster *booster, double learning_rate)
{
    TRY(enter(context, booster));
    if (!(learning_rate >= 0 && is_finite(learning_rate)))
        return FAIL(context, RISQ_INVALID,
                    "learning_rate must be a number of at least 0, not %.15g", learning_rate);
    return booster_set_rate(context, booster->inner, learning_rate);
}

risq_status risq_booster_set_rate(risq_context *context, risq_booster *booster,
                                  double learning_rate)
{
    return PUBLIC_CALL(context, set_rate(context, booster, learning_rate));
}

int64_t risq_booster_rounds(const risq_booster *booster)
{
    return booster->inner->rounds;
}

int64_t risq_booster_best_round(const risq_booster *booster)
{
    return booster->inner->best_round;
}

bool risq_booster_has_stopped(const risq_booster *booster)
{
    return booster_patience(booster->inner) <= 0;
}

const char *const *risq_booster_metrics(const risq_booster *booster, int64_t *count)
{
    *count = booster->inner->metrics.count;
    return booster->inner->metrics.names;
}

const double *risq_booster_history(const risq_booster *booster, int64_t *count)
{
    *count = booster->inner->history_count;
    return booster->inner->history;
}

/* Its n_estimators is its rounds, so that it is the same however they were split among calls. */
static risq_status make_model(risq_context *context, const risq_booster *booster, int64_t end_round,
                              risq_model **model)
{
    REQUIRE(context, booster);
    int64_t rounds = booster->inner->rounds;
    if (end_round < 0 || end_round > rounds)
        return FAIL(context, RISQ_INVALID, "end_round is %lld, and the booster has %lld rounds",
                    (long long)end_round, (long long)rounds);
    rounds = end_round ? end_round : rounds;
    risq_boost_options options = *booster->inner->options;
    options.n_estimators = MAX(rounds, 1);
    const ensemble *fitted;
    risq_model *made;
    TRY(booster_ensemble(context, booster->inner, rounds, &fitted));
    TRY(model_create(context, &boost_kind, &options, booster->unfitted->schema, &made));
    TRY(model_set_classes(context, made, booster->unfitted->classes));
    TRY(model_set_fitted(context, made, fitted));
    return hand_over(context, made, model);
}

risq_status risq_booster_model(risq_context *context, const risq_booster *booster,
                               int64_t end_round, risq_model **model)
{
    return PUBLIC_CALL(context, make_model(context, booster, end_round, model));
}

void risq_booster_free(risq_booster *booster)
{
    release(booster);
}
