/* Takes a book through its walkers in batches of bounded memory. */
#include "options/simulation.h"

enum { BATCH_BYTES = 32 << 20, HOST_TRAINING_BYTES = 32 << 20, CARD_TRAINING_BYTES = 512 << 20 };

double work_of(const run_shape *shape, int64_t paths)
{
    double mixing = shape->assets * (double)shape->assets / 16;
    return (double)paths * shape->runs * (2 + shape->steps * (shape->factors + mixing));
}

static int32_t sums_of(const simulation *all, const run_shape *shape)
{
    return shape->walker == WALKER_AVERAGE && all->options->greeks ? MOST_SUMS : PLAIN_SUMS;
}

static risq_status price_batch(risq_context *context, simulation *all, const batch *some)
{
    const sampling *draws = &all->draws;
    plan_runs_args plan = {.runs_each = some->shape.runs, .is_double = draws->is_double};
    walk_paths_args walk = {.draws = *draws, .width = sums_of(all, &some->shape)};
    double *spare;
    if (some->shape.walker >= WALKER_EXERCISE)
        TRY(train_policies(context, all, some, &plan.policies));
    TRY(plan_batch(context, all, some, &plan));
    int64_t streams = plan.count * draws->replicates;
    walk.runs = plan.runs;
    TRY(SCRATCH(context, walk.sums, streams * draws->pieces * walk.width));
    TRY(SCRATCH(context, spare,
                streams * ceiling_division(draws->pieces, FOLDED_PARTS) * walk.width));
    const dealt_items own = deal_parts(context, streams, draws->pieces);
    TRY(clear_for_merging(context, walk.sums,
                          streams * draws->pieces * walk.width * (int64_t)sizeof *walk.sums));
    TRY(walk_batch(context, all, some, &own, some->work / MAX(context->workers.count, 1), &walk));
    TRY(sum_parts(context, streams, draws->pieces, walk.width, spare, &walk.sums));
    return RUN(context, pricing, estimate_values,
               .all = {plan.runs, walk.sums, walk.width, draws->replicates, (double)draws->samples,
                       (double)all->options->paths},
               .rows = some->rows, .runs_each = plan.runs_each,
               .uses_control = all->options->control_variate, .figures = all->figures,
               .count = some->count);
}

static bool batch_fits(const simulation *all, const run_shape *shape, int64_t count)
{
    int64_t items = (int64_t)all->draws.replicates * all->draws.pieces;
    int64_t reals =
        2 * items * sums_of(all, shape) + (int64_t)MAX(shape->assets, 2) * STEP_CONSTANTS;
    int64_t training = all->most_training_bytes;
    if (shape->walker >= WALKER_EXERCISE && count * training_bytes(all->options, shape) > training)
        return false;
    return count * shape->runs * (int64_t)(sizeof(run) + (size_t)reals * sizeof(double)) <=
           BATCH_BYTES;
}

/* As many of `rows` as fit, and at least one. */
static batch next_batch(const simulation *all, const run_shape *shapes, const int32_t *rows,
                        int64_t count)
{
    batch some = {.shape = shapes[rows[0]]};
    for (; some.count < count; some.count++) {
        const run_shape *one = &shapes[rows[some.count]], *most = &some.shape;
        run_shape wider = {one->walker,
                           MAX(one->runs, most->runs),
                           MAX(one->assets, most->assets),
                           MAX(one->dates, most->dates),
                           MAX(one->steps, most->steps),
                           MAX(one->factors, most->factors)};
        if (some.count > 0 && !batch_fits(all, &wider, some.count + 1))
            break;
        some.shape = wider;
        some.work += work_of(one, all->options->paths);
    }
    return some;
}

static risq_status choose_sampling(risq_context *context, simulation *all)
{
    const risq_pricing_options *options = all->options;
    sampling *draws = &all->draws;
    *draws = (sampling){.seed = options->seed,
                        .replicates = options->sobol ? REPLICATES : 1,
                        .is_antithetic = options->antithetic,
                        .is_double = options->dtype == RISQ_FLOAT64};
    draws->samples = ceiling_division(options->paths, draws->replicates << options->antithetic);
    cut_into_pieces(draws);
    return options->sobol ? upload_sobol_tables(context, options->seed, &draws->sobol) : RISQ_OK;
}

/* A worker on the host touches only its own part of a batch's paths. All must batch alike. */
static risq_status choose_training_bytes(risq_context *context, simulation *all)
{
    int64_t on_hosts = (int64_t)HOST_TRAINING_BYTES * MAX(context->workers.count, 1);
    all->most_training_bytes =
        context->device == RISQ_HOST ? MIN(on_hosts, CARD_TRAINING_BYTES) : CARD_TRAINING_BYTES;
    return follow_first_worker(context, &all->most_training_bytes, sizeof all->most_training_bytes);
}

risq_status simulate_book(risq_context *context, simulation *all, const run_shape *shapes,
                          int64_t rows)
{
    int64_t ends[WALKER_COUNT] = {0}, count = 0;
    int32_t *order, *uploaded;
    TRY(choose_sampling(context, all));
    TRY(choose_training_bytes(context, all));
    all->work /= MAX(context->workers.count, 1);
    TRY(HOST_SCRATCH(context, order, rows));
    for (int loop = WALKER_NONE + 1; loop < WALKER_COUNT; loop++) {
        for (int32_t row = 0; row < rows; row++)
            if (shapes[row].walker == loop)
                order[count++] = row;
        ends[loop] = count;
    }
    TRY(UPLOAD(context, uploaded, order, count));
    for (int64_t first = 0; first < count;) {
        int64_t end = ends[shapes[order[first]].walker];
        batch some = next_batch(all, shapes, order + first, end - first);
        scope_mark mark = scope_open(context);
        some.rows = uploaded + first;
        TRY(price_batch(context, all, &some));
        scope_close(context, mark);
        first += some.count;
    }
    return RISQ_OK;
}
