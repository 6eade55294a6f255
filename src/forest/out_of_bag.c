#include "forest/out_of_bag.h"

#include "ensemble/evaluate.h"
#include "forest/ops.h"

/* Rows times trees that are judged at a time. */
enum { MOST_CELLS = 1 << 26 };

static risq_status upload_values(risq_context *context, const fitted_tree *trees,
                                 cast_votes_args *args)
{
    int64_t *first_nodes;
    float *values;
    int64_t leaf_size = args->box.leaf_size;
    TRY(HOST_SCRATCH(context, first_nodes, args->trees + 1));
    for (int32_t i = 0; i < args->trees; i++)
        first_nodes[i + 1] = first_nodes[i] + trees[i].size;
    TRY(HOST_SCRATCH(context, values, first_nodes[args->trees] * leaf_size));
    for (int32_t i = 0; i < args->trees; i++)
        memcpy(values + first_nodes[i] * leaf_size, trees[i].values,
               (size_t)(trees[i].size * leaf_size) * sizeof *values);
    TRY(UPLOAD(context, args->first_nodes, first_nodes, args->trees));
    return UPLOAD(context, args->values, values, first_nodes[args->trees] * leaf_size);
}

static risq_status find_members(risq_context *context, const population *members, int64_t rows,
                                const int32_t **found)
{
    int32_t *numbers;
    TRY(SCRATCH(context, numbers, rows));
    TRY(fill_memory(context, numbers, 0xff, rows * (int64_t)sizeof *numbers));
    *found = numbers;
    return RUN(context, forest, number_members, .rows = members->rows, .members = numbers,
               .count = members->count);
}

static risq_status hold_votes(risq_context *context, const ensemble *model, const bagging *bags,
                              const risq_frame *features, cast_votes_args *args)
{
    int64_t batch = MAX(MIN(MOST_CELLS / args->count, model->tree_count), 1);
    int32_t *counts;
    int32_t *leaves;
    TRY(SCRATCH(context, counts, batch * bags->members.count));
    TRY(SCRATCH(context, leaves, batch * args->count));
    args->counts = counts;
    args->leaves = leaves;
    if (bags->members.rows)
        TRY(find_members(context, &bags->members, args->count, &args->members));
    for (int64_t first = 0; first < model->tree_count; first += batch) {
        scope_mark mark = scope_open(context);
        args->trees = (int32_t)MIN(batch, model->tree_count - first);
        TRY(report_progress(context, "out of bag", first, model->tree_count));
        TRY(count_draws(context, bags, first, args->trees, counts));
        const risq_request request = {sizeof request, RISQ_OUTPUT_LEAVES, first,
                                      first + args->trees, NULL};
        TRY(ensemble_evaluate(context, model, features, &request, leaves));
        TRY(upload_values(context, model->trees + first, args));
        TRY(RUN_WITH(context, forest, cast_votes, args));
        scope_close(context, mark);
    }
    return report_progress(context, "out of bag", model->tree_count, model->tree_count);
}

/* As in scikit-learn, constant labels score 1 if they are predicted exactly, and otherwise 0. */
static double explained_share(const uint64_t *lanes, double members, double unit, double ratio)
{
    double spread = (double)lanes[SPREAD_LANE];
    double variation = (double)lanes[SQUARED_SPREAD_LANE] - spread * (spread / unit) / members;
    if (variation <= 0 || lanes[MISS_LANE] == 0)
        return lanes[MISS_LANE] == 0;
    return 1 - (double)lanes[MISS_LANE] / variation * ratio * ratio;
}

static risq_status score(risq_context *context, const lesson *taught, out_of_bag *result)
{
    const population *members = &taught->weighted;
    uint64_t lanes[REDUCTION_LANES] = {0};
    if (!result->choices)
        REDUCE(context, lanes, forest, find_worst_vote, .labels = taught->labels,
               .members = *members, .predictions = result->predictions, .count = members->count);
    double miss_scale = grid_step(lanes[MISS_LANE], 0, -1);
    double spread_scale = grid_step(bits_of(taught->highest - taught->lowest), 0, -1);
    double unit = power_of_two(fine_bits(members->count));
    REDUCE(context, lanes, forest, score_votes, .labels = taught->labels, .members = *members,
           .choices = result->choices, .predictions = result->predictions, .lowest = taught->lowest,
           .miss_scale = miss_scale, .spread_scale = spread_scale, .unit = unit,
           .count = members->count);
    double count = (double)members->count;
    result->score = result->choices
                        ? (count - (double)lanes[MISS_LANE]) / count
                        : explained_share(lanes, count, unit, spread_scale / miss_scale);
    return RISQ_OK;
}

risq_status judge_out_of_bag(risq_context *context, const ensemble *model, const lesson *taught,
                             const risq_frame *features, out_of_bag *result)
{
    int64_t rows = features->rows;
    ballots box = {.sums = result->predictions,
                   .width = MAX(taught->classes, 1),
                   .leaf_size = model->shape.leaf_size};
    TRY(fill_memory(context, box.sums, 0, rows * box.width * (int64_t)sizeof *box.sums));
    TRY(ZEROED_SCRATCH(context, box.voters, rows));
    cast_votes_args votes = {.box = box, .member_count = taught->bags.members.count, .count = rows};
    TRY(hold_votes(context, model, &taught->bags, features, &votes));
    uint64_t unjudged[REDUCTION_LANES];
    REDUCE(context, unjudged, forest, count_votes, .box = box, .intercept = model->intercepts[0],
           .choices = result->choices, .count = rows);
    if (unjudged[0])
        warn(context,
             "every tree drew %llu of the rows, so their out-of-bag predictions are zeros and the "
             "score is not reliable. Raise n_estimators, or lower max_samples.",
             (unsigned long long)unjudged[0]);
    return score(context, taught, result);
}
