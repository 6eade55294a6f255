/* Making a booster from examples, and a model from a booster. */
#include "boost/boost.h"

#include "bins/lean.h"
#include "boost/checkpoint.h"
#include "boost/deriving.h"
#include "boost/tracking.h"
#include "ensemble/evaluate.h"
#include "trees/constraints.h"

/* With less than this in reg_lambda and min_child_weight together, a node's gain can rest on
 * hessians that 16 bits do not resolve. */
static const double LEAST_DAMPING = 0.01;

static risq_status go_on_from(risq_context *context, boosting *b, const ensemble *earlier)
{
    ensemble_shape shape = earlier->shape;
    if (shape.link != b->goal.link || shape.outputs != b->goal.outputs || shape.leaf_size != 1)
        return FAIL(context, RISQ_INVALID,
                    "the earlier model does not predict what %s with %d output%s does. Give its "
                    "objective and num_class.",
                    b->goal.name, b->goal.outputs, b->goal.outputs == 1 ? "" : "s");
    b->rounds = ensemble_rounds(earlier);
    return ensemble_share(context, earlier, 0, b->rounds, &b->model);
}

static risq_status start_model(risq_context *context, boosting *b)
{
    double intercepts[MOST_TREES];
    ensemble_shape shape = {.link = b->goal.link, .outputs = b->goal.outputs, .leaf_size = 1};
    TRY(find_intercepts(context, &b->goal, &b->given, intercepts));
    return ensemble_create(context, shape, intercepts, &b->model);
}

static risq_status read_settings(risq_context *context, boosting *b, const training_set *set,
                                 const ensemble *earlier)
{
    const risq_boost_options *options = b->options;
    TRY(read_objective(context, options, &b->goal));
    TRY(read_metrics(context, options, &b->goal, &b->metrics));
    TRY(parse_constraints(context, options->monotone_constraints, options->interaction_constraints,
                          set, &b->limits));
    if (earlier && !b->goal.outputs && earlier->shape.link == b->goal.link)
        b->goal.outputs = earlier->shape.outputs;
    return check_labels(context, &b->goal, set->labels, set->weights);
}

static risq_status take_training_rows(risq_context *context, boosting *b, const boost_rows *rows)
{
    const risq_boost_options *options = b->options;
    const boost_targets *given = &b->given;
    binned_rows binned;
    TRY(IN_STAGE(context, "binning",
                 bin_training_set(context, &rows->set, given->rows, given->count,
                                  (int)options->max_bin, &binned)));
    b->cuts = binned.cuts;
    b->training =
        (tracked_rows){.page = binned.page, .labels = given->labels, .weights = given->weights};
    spill_rows_beyond(context, &binned.page, derives_pairs(b) ? 0 : sizeof(coarse_pair));
    if (derives_pairs(b))
        TRY(keep_byte_labels(context, b));
    TRY(start_margins(context, b, rows, given->rows, given->count, &b->training));
    b->parts = MOST_PARTS;
    bool is_undamped = options->reg_lambda + options->min_child_weight < LEAST_DAMPING;
    if (b->goal.loss.kind == LOSS_CUSTOM ||
        (is_undamped && has_changing_hessians(b->goal.loss.kind)))
        return RISQ_OK;
    return choose_parts(context, &b->goal, given, &b->training.margins, &b->parts);
}

risq_status start_rounds(risq_context *context, boosting *b)
{
    round_state state = {.first_tree = b->model->tree_count,
                         .number = (uint32_t)b->rounds,
                         .learning_rate = b->options->learning_rate};
    return UPLOAD(context, b->state, &state, 1);
}

risq_status sum_trees(risq_context *context, const ensemble *trees, const risq_frame *features,
                      const risq_frame **sums)
{
    int64_t outputs = trees->shape.outputs;
    risq_request request = {sizeof request, RISQ_OUTPUT_MARGIN, 0, ensemble_rounds(trees), NULL};
    void *zeros, *matrix;
    TRY(frame_of_matrix(context, RISQ_FLOAT64, features->rows, outputs, &request.base_margin,
                        &zeros));
    TRY(fill_memory(context, zeros, 0, features->rows * outputs * (int64_t)sizeof(double)));
    TRY(frame_of_matrix(context, RISQ_FLOAT64, features->rows, outputs, sums, &matrix));
    return ensemble_evaluate(context, trees, features, &request, matrix);
}

risq_status booster_create(risq_context *context, const risq_boost_options *options,
                           const boost_rows *training, const ensemble *earlier,
                           bool tracks_all_rows, boosting **created)
{
    boosting *b;
    TRY(NEW_OBJECT(context, b));
    b->options = options;
    b->given_rows = training->set.labels->rows;
    b->best_round = -1;
    scope_mark mark = scope_open(context);
    TRY(read_settings(context, b, &training->set, earlier));
    TRY(read_boost_targets(context, &b->goal, &training->set, &b->given));
    TRY(earlier ? go_on_from(context, b, earlier) : start_model(context, b));
    TRY(take_training_rows(context, b, training));
    if (tracks_all_rows && b->given.rows)
        TRY(track_rows(context, b, training, &b->whole));
    TRY(start_rounds(context, b));
    scope_hand_to(context, mark, b);
    *created = b;
    return RISQ_OK;
}

risq_status booster_set_rate(risq_context *context, const boosting *b, double learning_rate)
{
    return upload_into(context, &b->state->learning_rate, &learning_rate, sizeof learning_rate);
}

risq_status booster_ensemble(risq_context *context, const boosting *b, int64_t end_round,
                             const ensemble **fitted)
{
    ensemble *shared;
    TRY(ensemble_share(context, b->model, 0, end_round, &shared));
    *fitted = shared;
    return ensemble_seal(context, shared, b->cuts.layout.features);
}

risq_status boost(risq_context *context, const risq_boost_options *options, const training_set *set,
                  const ensemble **fitted)
{
    scope_mark mark = scope_open(context);
    boosting *b;
    TRY(booster_create(context, options, &(boost_rows){.set = *set}, NULL, false, &b));
    TRY(start_checkpoints(context, b));
    TRY(booster_run(context, b, options->n_estimators - b->rounds));
    TRY(booster_ensemble(context, b, b->rounds, fitted));
    return scope_close_around(context, mark, *fitted);
}
