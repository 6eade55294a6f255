/* The boosting loop. A round leaves its trees and its metrics on a shelf on the device; the host
 * queues as many rounds as there are shelves before it collects them. */
#include "boost/checkpoint.h"
#include "boost/deriving.h"
#include "boost/ops.h"
#include "boost/tracking.h"
#include "boost/workshop.h"
#include "core/recording.h"
#include "trees/leaves.h"

static own_rows rows_of_worker(const boosting *b)
{
    return (own_rows){b->given.share.first, b->given.count};
}

static risq_status sample_by_gradient(risq_context *context, const boosting *b, int32_t output)
{
    const workshop *shop = b->shop;
    int64_t rows = b->training.page.rows;
    gradient_pair *pairs = shop->pairs + output * rows;
    TRY(RUN(context, boost, tally_grades, .pairs = pairs, .round = b->state, .count = rows,
            .buckets = shop->grades->counts));
    TRY(sum_over_workers(context, (int64_t *)shop->grades->counts, GRADES));
    TRY(RUN(context, boost, find_threshold, .grades = shop->grades, .round = b->state,
            .rows = b->given.share.total, .share = b->options->subsample, .count = 1));
    return RUN(context, boost, sample_by_size, .pairs = pairs, .output = output,
               .own = rows_of_worker(b), .grades = shop->grades, .round = b->state,
               .seed = (uint64_t)b->options->random_state, .count = draws_over(rows_of_worker(b)),
               .result = b->state->gathered);
}

static risq_status sample_and_round(risq_context *context, const boosting *b)
{
    const workshop *shop = b->shop;
    const grower_plan *plan = &shop->grower.plan;
    TRY(most_over_workers(context, b->state->gathered, REDUCTION_LANES));
    if (shop->grades) {
        for (int32_t output = 0; output < plan->trees; output++)
            TRY(sample_by_gradient(context, b, output));
        TRY(most_over_workers(context, b->state->gathered, REDUCTION_LANES));
    }
    return RUN(context, boost, round_gradients, .pairs = shop->pairs, .coarse = shop->coarse,
               .outputs = plan->trees, .parts = plan->parts, .own = rows_of_worker(b),
               .largest = b->state->gathered + (shop->grades ? REWEIGHTED_LANES : 0),
               .round = b->state, .seed = (uint64_t)b->options->random_state,
               .share = shop->grades ? 1 : b->options->subsample,
               .count = draws_over(rows_of_worker(b)));
}

static risq_status refit(risq_context *context, const boosting *b)
{
    const workshop *shop = b->shop;
    residual_rows source = {.wanted = b->given.wanted,
                            .margins = b->training.margins,
                            .leaves = b->training.leaves,
                            .pairs = shop->pairs,
                            .largest = b->state->largest,
                            .is_weighted = b->given.is_weighted || shop->grades,
                            .all_rows = b->given.share.total};
    return refit_leaves(context, &shop->refit, &b->goal, source, &b->state->learning_rate,
                        shop->covers, shop->values);
}

/* A round from its pairs on. */
static risq_status fit_pairs(risq_context *context, const boosting *b, bool refits)
{
    const workshop *shop = b->shop;
    const grower *g = &shop->grower;
    if (shop->pairs)
        TRY(sample_and_round(context, b));
    TRY(grow_trees(context, g));
    TRY(sum_leaves(context, g, shop->pairs, b->training.leaves, shop->sums));
    TRY(RUN(context, boost, value_leaves, .front = g->front, .round = b->state,
            .fine_bits = fine_bits(g->plan.all_rows), .sums = shop->sums, .values = shop->values,
            .covers = shop->covers, .shelves = !refits, .shelving = shop->shelves,
            .count = g->most_nodes));
    if (!refits)
        return RISQ_OK;
    TRY(refit(context, b));
    return shelve_trees(context, &shop->shelves);
}

static risq_status run_round(risq_context *context, void *state)
{
    const boosting *b = state;
    compute_gradients_args args = {.loss = b->goal.loss,
                                   .wanted = b->given.wanted,
                                   .margins = b->training.margins,
                                   .pairs = b->shop->pairs,
                                   .count = b->training.page.rows,
                                   .result = b->state->gathered};
    if (!args.pairs)
        TRY(start_derived_round(context, b));
    else
        TRY(args.loss.kind == LOSS_SOFTMAX
                ? RUN_WITH(context, boost, compute_class_gradients, &args)
                : RUN_WITH(context, boost, compute_gradients, &args));
    return fit_pairs(context, b, fits_quantiles(&b->goal));
}

static risq_status record_once(risq_context *context, boosting *b, recorded_body *body,
                               const recording **kept)
{
    if (*kept)
        return RISQ_OK;
    const recording *recorded;
    TRY(record_ops(context, body, b, &recorded));
    TRY(adopt(context, b, recorded));
    *kept = recorded;
    return RISQ_OK;
}

static risq_status judge_and_shelve(risq_context *context, boosting *b, int32_t shelf)
{
    const workshop *shop = b->shop;
    int64_t count = measures_per_round(b);
    TRY(shop->judging ? replay_ops(context, shop->judging) : judge_round(context, b));
    return copy_memory(context, shop->measures + (shelf + 1) * count, shop->measures,
                       count * (int64_t)sizeof *shop->measures);
}

static risq_status collect_rounds(risq_context *context, boosting *b, int32_t rounds)
{
    scope_mark mark = scope_open(context);
    int64_t count = measures_per_round(b);
    double *measures;
    TRY(collect_trees(context, &b->shop->shelves, rounds, b->goal.outputs, &b->cuts, b->model));
    TRY(HOST_SCRATCH(context, measures, rounds * count));
    TRY(DOWNLOAD(context, measures, b->shop->measures + count, rounds * count));
    for (int32_t i = 0; i < rounds; i++, b->rounds++)
        TRY(note_measures(context, b, measures + i * count));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status run_batch(risq_context *context, boosting *b, int32_t rounds)
{
    const recording *round = b->shop->round;
    for (int32_t i = 0; i < rounds; i++) {
        TRY(round ? replay_ops(context, round) : run_round(context, b));
        TRY(judge_and_shelve(context, b, i));
    }
    return collect_rounds(context, b, rounds);
}

/* A round can be cancelled only between its gradients and its leaves, and only if it is a batch of
 * its own. By then the previous trees are in the margins, so forgetting their values undoes the
 * round. */
static risq_status settle(risq_context *context, boosting *b, risq_status status)
{
    if (status == RISQ_OK)
        return status;
    const workshop *shop = b->shop;
    b->is_broken = true;
    if (status == RISQ_CANCELLED) {
        TRY(fill_memory(context, shop->values, 0,
                        shop->grower.most_nodes * (int64_t)sizeof *shop->values));
        TRY(fill_memory(context, b->state->gathered, 0, sizeof b->state->gathered));
        b->is_broken = false;
    }
    return status;
}

static risq_status prepare_rounds(risq_context *context, boosting *b, int32_t parts)
{
    TRY(refuse_if_broken(context, b));
    if (b->options->early_stopping_rounds && !measures_per_round(b))
        return FAIL(context, RISQ_INVALID,
                    "early_stopping_rounds needs %s. Give one, or leave it out.",
                    b->set_count ? "an eval_metric" : "an evaluation set");
    TRY(equip_booster(context, b, parts));
    if (b->set_count && !b->sets[0].judged.sorts)
        TRY(record_once(context, b, judge_round, &b->shop->judging));
    return RISQ_OK;
}

risq_status booster_run(risq_context *context, boosting *b, int64_t rounds)
{
    if (b->goal.loss.kind == LOSS_CUSTOM)
        return FAIL(context, RISQ_INVALID,
                    "a custom objective has no gradients of its own. Give them to "
                    "risq_booster_step, or choose another objective.");
    TRY(prepare_rounds(context, b, b->parts));
    if (can_record(&b->shop->grower))
        TRY(record_once(context, b, run_round, &b->shop->round));
    /* A batch ends where stopping first becomes possible, so no round is grown in vain. */
    for (int64_t done = 0; done < rounds && booster_patience(b) > 0;) {
        int64_t wanted = MIN(rounds - done, booster_patience(b));
        int32_t batch = (int32_t)MIN(wanted, b->shop->shelf_count);
        TRY(report_progress(context, "boosting", done, rounds));
        TRY(settle(context, b, IN_STAGE(context, "boosting", run_batch(context, b, batch))));
        TRY(checkpoint_if_due(context, b));
        done += batch;
    }
    return report_progress(context, "boosting", rounds, rounds);
}

static risq_status read_derivatives(risq_context *context, const boosting *b, const char *noun,
                                    const risq_frame **frame)
{
    if ((*frame)->width != b->goal.outputs)
        return FAIL(context, RISQ_INVALID, "the %s have %lld columns, and the model has %d outputs",
                    noun, (long long)(*frame)->width, b->goal.outputs);
    TRY(locate(context, require_dense(context, *frame), "%s", noun));
    TRY(frame_move(context, *frame, context->device, frame));
    for (int32_t i = 0; i < b->goal.outputs; i++)
        TRY(require_numbers(context, (*frame)->columns[i], noun, b->given_rows));
    return RISQ_OK;
}

static given_pairs pairs_of(const boosting *b, const risq_column *gradients,
                            const risq_column *hessians)
{
    return (given_pairs){gradients->view, hessians->view, b->given.rows};
}

static risq_status check_pairs(risq_context *context, boosting *b, const risq_column *gradients,
                               const risq_column *hessians)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, boost, examine_pairs, .given = pairs_of(b, gradients, hessians),
           .count = b->given.count);
    TRY(report_fault(context, gradients, lanes[BAD_GRADIENT_LANE],
                     "gradients must be finite as float32"));
    TRY(report_fault(context, hessians, lanes[BAD_HESSIAN_LANE],
                     "hessians must be finite as float32"));
    if (lanes[NEGATIVE_HESSIAN_LANE] && !b->has_warned_of_hessians) {
        b->has_warned_of_hessians = true;
        warn(context, "negative hessians count as 0. The first is in row %lld.",
             first_faulty_row(lanes[NEGATIVE_HESSIAN_LANE]) + 1);
    }
    return RISQ_OK;
}

static risq_status run_step(risq_context *context, boosting *b, const risq_frame *gradients,
                            const risq_frame *hessians)
{
    for (int32_t i = 0; i < b->goal.outputs; i++)
        TRY(RUN(context, boost, read_pairs,
                .given = pairs_of(b, gradients->columns[i], hessians->columns[i]),
                .margins = b->training.margins, .output = i, .pairs = b->shop->pairs,
                .count = b->given.count, .result = b->state->gathered));
    TRY(fit_pairs(context, b, false));
    TRY(judge_and_shelve(context, b, 0));
    return collect_rounds(context, b, 1);
}

/* Nothing is known of the tails of a caller's gradients, so they get all the parts. */
risq_status booster_step(risq_context *context, boosting *b, const risq_frame *gradients,
                         const risq_frame *hessians)
{
    if (booster_patience(b) <= 0)
        return FAIL(context, RISQ_INVALID,
                    "the booster has stopped early, and takes no more rounds");
    TRY(read_derivatives(context, b, "gradients", &gradients));
    TRY(read_derivatives(context, b, "hessians", &hessians));
    for (int32_t i = 0; i < b->goal.outputs; i++)
        TRY(check_pairs(context, b, gradients->columns[i], hessians->columns[i]));
    TRY(prepare_rounds(context, b, MOST_PARTS));
    TRY(report_progress(context, "boosting", 0, 1));
    return settle(context, b, run_step(context, b, gradients, hessians));
}
