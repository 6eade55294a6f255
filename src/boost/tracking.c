#include "boost/tracking.h"

#include "boost/ops.h"
#include "trees/leaves.h"

static risq_status read_outputs(risq_context *context, const risq_frame *frame,
                                const int32_t *chosen, int64_t count, double *target)
{
    for (int64_t i = 0; i < frame->width; i++)
        TRY(RUN(context, boost, read_reals, .source = frame->columns[i]->view, .rows = chosen,
                .target = target + i * count, .count = count));
    return RISQ_OK;
}

risq_status start_margins(risq_context *context, const boosting *b, const boost_rows *rows,
                          const int32_t *chosen, int64_t count, tracked_rows *tracked)
{
    const risq_frame *base_margin = rows->set.base_margin;
    int32_t outputs = b->goal.outputs;
    row_margins *margins = &tracked->margins;
    if (base_margin && base_margin->width != outputs)
        return FAIL(context, RISQ_INVALID,
                    "base_margin has %lld columns, and the model has %d outputs",
                    (long long)base_margin->width, outputs);
    *margins = (row_margins){.rows = count, .outputs = outputs};
    TRY(UPLOAD(context, margins->intercepts, b->model->intercepts, outputs));
    TRY(ZEROED_SCRATCH(context, margins->sums, count * outputs));
    TRY(ZEROED_SCRATCH(context, tracked->leaves, count * outputs));
    if (rows->earlier_sums)
        TRY(read_outputs(context, rows->earlier_sums, chosen, count, margins->sums));
    if (!base_margin)
        return RISQ_OK;
    double *base;
    TRY(SCRATCH(context, base, count * outputs));
    margins->base = base;
    return read_outputs(context, base_margin, chosen, count, base);
}

risq_status track_rows(risq_context *context, const boosting *b, const boost_rows *rows,
                       tracked_rows **tracked)
{
    const training_set *set = &rows->set;
    tracked_rows *made;
    TRY(HOST_SCRATCH(context, made, 1));
    TRY(adopt(context, scope_owner(context), made->labels = set->labels));
    TRY(adopt(context, scope_owner(context), made->weights = set->weights));
    TRY(start_margins(context, b, rows, NULL, set->labels->rows, made));
    *tracked = made;
    if (set->bins && set->bins->device == context->device) {
        made->page = set->bins->page;
        return RISQ_OK;
    }
    return bin_other_rows(context, set->features, &b->cuts, &made->page);
}

static const tracked_rows *rows_of(const boosting *b, const tracked_rows *own)
{
    return own ? own : b->whole ? b->whole : &b->training;
}

static risq_status prepare_set(risq_context *context, boosting *b, const boost_rows *rows,
                               watched_set *set)
{
    if (rows) {
        TRY(check_labels(context, &b->goal, rows->set.labels, rows->set.weights));
        TRY(track_rows(context, b, rows, &set->own));
    }
    const tracked_rows *tracked = rows_of(b, set->own);
    int64_t count = tracked->margins.rows;
    TRY(SCRATCH(context, set->scores, count * b->goal.outputs));
    return judge_create(context, (targets){.labels = tracked->labels, .weights = tracked->weights},
                        count, b->goal.outputs, b->metrics.choices, b->metrics.count, &set->judged);
}

risq_status booster_watch(risq_context *context, boosting *b, const boost_rows *rows)
{
    if (b->shop)
        return FAIL(context, RISQ_INVALID, "sets must be added before the booster's first round");
    if (!rows && has_workers(context))
        return FAIL(context, RISQ_INVALID,
                    "no worker has all the training rows to judge. Give each the same other rows.");
    TRY(check_metrics_apply(context, &b->metrics, &b->goal));
    scope_mark mark = scope_open(context);
    watched_set set = {0};
    TRY(prepare_set(context, b, rows, &set));
    TRY(GROW_ARRAY(context, b, b->sets, b->set_count));
    b->sets[b->set_count++] = set;
    scope_hand_to(context, mark, b);
    return RISQ_OK;
}

static risq_status follow_trees(risq_context *context, const boosting *b,
                                const tracked_rows *tracked, double *scores)
{
    row_margins margins = tracked->margins;
    margins.leaves = tracked->leaves;
    margins.values = b->shop->values;
    TRY(find_leaves(context, &b->shop->grower, &tracked->page, tracked->leaves));
    return RUN(context, boost, score_margins, .margins = margins, .advances = true,
               .link = b->goal.judged_link, .scores = scores, .count = margins.rows);
}

static risq_status read_scores(risq_context *context, const tracked_rows *tracked,
                               link_function link, double *scores)
{
    return RUN(context, boost, score_margins, .margins = tracked->margins, .link = link,
               .scores = scores, .count = tracked->margins.rows);
}

risq_status judge_round(risq_context *context, void *state)
{
    const boosting *b = state;
    if (b->whole)
        TRY(follow_trees(context, b, b->whole, NULL));
    for (int64_t i = 0; i < b->set_count; i++) {
        const watched_set *set = &b->sets[i];
        TRY(set->own ? follow_trees(context, b, set->own, set->scores)
                     : read_scores(context, rows_of(b, NULL), b->goal.judged_link, set->scores));
        column_view scores = {
            .values = set->scores, .stride = b->goal.outputs, .type = RISQ_FLOAT64};
        TRY(judge_scores(context, &set->judged, scores, b->shop->measures + i * b->metrics.count));
    }
    return RISQ_OK;
}

/* A NaN is never better than a number. */
static bool is_best(const boosting *b, double value)
{
    if (b->best_round < 0 || is_nan(b->best_value))
        return b->best_round < 0 || !is_nan(value);
    return judges_order(b->metrics.choices[b->metrics.count - 1].kind) ? value > b->best_value
                                                                       : value < b->best_value;
}

risq_status note_measures(risq_context *context, boosting *b, const double *measures)
{
    int64_t count = measures_per_round(b);
    int64_t length = b->history_count;
    for (int64_t i = 0; i < count; i++, length++) {
        int metric = (int)(i % b->metrics.count);
        if (b->history_count == 0 && is_nan(measures[i]) &&
            judges_order(b->metrics.choices[metric].kind))
            warn(context, "%s is NaN on evaluation set %lld, where a class has no rows",
                 b->metrics.names[metric], (long long)(i / b->metrics.count));
        TRY(GROW_ARRAY(context, b, b->history, length));
        b->history[length] = measures[i];
    }
    b->history_count = length;
    if (b->options->early_stopping_rounds && is_best(b, measures[count - 1])) {
        b->best_round = b->rounds;
        b->best_value = measures[count - 1];
    }
    return RISQ_OK;
}

int64_t booster_patience(const boosting *b)
{
    int64_t allowed = b->options->early_stopping_rounds;
    if (!allowed)
        return INT64_MAX;
    return b->best_round < 0 ? allowed + 1 : b->best_round + allowed + 1 - b->rounds;
}

risq_status refuse_if_broken(risq_context *context, const boosting *b)
{
    if (b->is_broken)
        return FAIL(context, RISQ_INVALID,
                    "a round of this booster has failed. Take its model, and go on from that with "
                    "another.");
    return RISQ_OK;
}

risq_status booster_score(risq_context *context, const boosting *b, int64_t set, link_function link,
                          const risq_frame **scores)
{
    const tracked_rows *tracked = rows_of(b, set < 0 ? NULL : b->sets[set].own);
    void *matrix;
    TRY(refuse_if_broken(context, b));
    TRY(frame_of_matrix(context, RISQ_FLOAT64, tracked->margins.rows, b->goal.outputs, scores,
                        &matrix));
    return read_scores(context, tracked, link, matrix);
}
