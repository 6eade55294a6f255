#include "forest/population.h"

#include <float.h>

#include "core/workers.h"
#include "forest/ops.h"
#include "primitives/primitives.h"

/* The items drawn between two chances to cancel: under a second's work. */
enum { HOST_ITEMS = 1 << 21, CARD_ITEMS = 1 << 28 };

static risq_status sum_weights(risq_context *context, population *members)
{
    uint64_t *starts;
    int64_t total;
    worker_share share;
    double scale = grid_step(bits_of(members->heaviest), fine_bits(members->all_count), -1);
    TRY(SCRATCH(context, starts, members->count + 1));
    TRY(RUN(context, forest, grid_weights, .weights = members->weights, .scale = scale,
            .integers = starts, .count = members->count));
    TRY(wide_prefix_sums(context, starts, members->count, 1));
    TRY(DOWNLOAD(context, &total, starts + members->count, 1));
    members->starts = starts;
    TRY(find_share(context, total, &share));
    members->first = (uint64_t)share.first;
    members->all_spans = (uint64_t)share.total;
    members->total = (double)share.total / scale;
    return RISQ_OK;
}

/* `count` members of equal weight. */
static risq_status start_population(risq_context *context, int64_t count, population *members)
{
    worker_share share;
    TRY(find_share(context, count, &share));
    *members = (population){.count = count,
                            .all_count = share.total,
                            .first = (uint64_t)share.first,
                            .all_spans = (uint64_t)share.total,
                            .heaviest = 1,
                            .total = (double)share.total};
    return RISQ_OK;
}

risq_status find_population(risq_context *context, const weight_source *source, int64_t rows,
                            population *members)
{
    if (!source->weights.values && !source->class_weights)
        return start_population(context, rows, members);
    int32_t *flags;
    selection kept;
    TRY(SCRATCH(context, flags, rows + 1));
    TRY(RUN(context, forest, flag_members, .source = *source, .flags = flags, .count = rows));
    TRY(select_rows(context, flags, rows, &kept));
    TRY(start_population(context, kept.count, members));
    if (members->all_count == 0)
        return FAIL(context, RISQ_INVALID,
                    "every row's weight is zero once class_weight is applied. Raise it.");
    double *weights;
    uint64_t lanes[REDUCTION_LANES];
    TRY(SCRATCH(context, weights, kept.count));
    REDUCE_MAXIMA(context, lanes, forest, weigh_members, .source = *source, .rows = kept.rows,
                  .weights = weights, .count = kept.count);
    double heaviest = real_of(lanes[HEAVIEST_LANE]);
    if (heaviest < FLT_MIN || heaviest > FLT_MAX)
        return FAIL(context, RISQ_INVALID,
                    "the largest weight, %g, is beyond float32's range. Rescale the weights.",
                    heaviest);
    members->rows = kept.count < rows ? kept.rows : NULL;
    members->heaviest = heaviest;
    members->total *= heaviest;
    if (lanes[HEAVIEST_LANE] == ~lanes[LIGHTEST_LANE])
        return RISQ_OK;
    members->weights = weights;
    return sum_weights(context, members);
}

risq_status count_draws(risq_context *context, const bagging *bags, int64_t first_tree,
                        int32_t trees, int32_t *counts)
{
    TRY(fill_memory(context, counts, 0, trees * bags->members.count * (int64_t)sizeof *counts));
    int64_t items = trees * ceiling_division(bags->draws, NUMBERS_PER_DRAW);
    int64_t piece = context->device == RISQ_HOST ? HOST_ITEMS : CARD_ITEMS;
    for (int64_t done = 0; done < items; done += piece) {
        if (done) {
            TRY(wait_for_device(context));
            TRY(check_cancelled(context));
        }
        TRY(RUN(context, forest, fill_bags, .bags = *bags, .first_tree = first_tree,
                .counts = counts, .first_item = done, .count = MIN(piece, items - done)));
    }
    return RISQ_OK;
}
