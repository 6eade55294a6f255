#include "graph/moves.h"

#include "graph/weights.h"
#include "primitives/primitives.h"

/* With fewer batches, more neighbours move at once, and undo each other's gains. */
enum { BATCHES = 16, MOST_SWEEPS = 32 };
#define LEAST_SWEEP_GAIN 1e-5

risq_status start_first_level(risq_context *context, const risq_graph *graph, double resolution,
                              louvain_level *level)
{
    enum { VOLUME_BITS = 61, MOST_EXPONENT = 1000 };
    if (!(resolution >= 0 && resolution <= 1e6))
        return FAIL(context, RISQ_INVALID, "resolution must be from 0 to 1e6, not %g", resolution);
    *level = (louvain_level){.lists = graph->both, .scale = 1, .resolution = resolution};
    int32_t nodes = level->lists.nodes;
    double *strengths;
    int exponent;
    TRY(node_strengths(context, &level->lists, true, &strengths));
    TRY(sum_all_weights(context, strengths, nodes, &level->total));
    (void)frexp(level->total, &exponent);
    if (level->lists.weights)
        level->scale = ldexp(1, MIN(VOLUME_BITS - exponent, MOST_EXPONENT));
    level->total *= level->scale;
    TRY(SCRATCH(context, level->volumes, nodes));
    TRY(SCRATCH(context, level->communities, nodes));
    TRY(SCRATCH(context, level->community_volumes, nodes));
    return RUN(context, graph, round_volumes, .strengths = strengths, .scale = level->scale,
               .volumes = level->volumes, .count = nodes);
}

risq_status sum_community_volumes(risq_context *context, const louvain_level *level)
{
    TRY(fill_memory(context, level->community_volumes, 0,
                    level->lists.nodes * (int64_t)sizeof *level->community_volumes));
    return RUN(context, graph, sum_volumes, .level = *level, .buckets = level->community_volumes,
               .count = level->lists.nodes);
}

typedef struct sweeper {
    louvain_level level;
    int32_t piece_count;
    node_piece *pieces; /* in the order of their nodes */
    node_piece *dealt;
    pair_arrays sides[2];
    int32_t *bounds;
    choose_moves_args choosing;
    uint64_t *gain;
} sweeper;

static risq_status cut_pieces(risq_context *context, sweeper *s)
{
    const arc_lists *lists = &s->level.lists;
    int32_t *before;
    TRY(SCRATCH(context, before, lists->nodes + INT64_C(1)));
    TRY(RUN(context, graph, count_node_pieces, .lists = *lists, .counts = before,
            .count = lists->nodes));
    TRY(prefix_sums(context, before, lists->nodes));
    TRY(DOWNLOAD(context, &s->piece_count, before + lists->nodes, 1));
    TRY(SCRATCH(context, s->pieces, s->piece_count));
    return RUN(context, graph, list_node_pieces, .pieces_before = before, .nodes = lists->nodes,
               .pieces = s->pieces, .count = s->piece_count);
}

static risq_status start_sweeps(risq_context *context, sweeper *s)
{
    TRY(cut_pieces(context, s));
    TRY(SCRATCH(context, s->level.is_awake, s->level.lists.nodes));
    TRY(fill_memory(context, s->level.is_awake, 1, s->level.lists.nodes));
    TRY(SCRATCH(context, s->dealt, s->piece_count));
    for (int side = 0; side < 2; side++) {
        TRY(scratch_allocate(context, s->piece_count, sizeof(uint32_t), &s->sides[side].keys));
        TRY(SCRATCH(context, s->sides[side].values, s->piece_count));
    }
    TRY(SCRATCH(context, s->bounds, BATCHES * NODE_SIZES + 1));
    TRY(SCRATCH(context, s->gain, REDUCTION_LANES));
    s->choosing.level = s->level;
    TRY(SCRATCH(context, s->choosing.batch.choices, s->piece_count));
    return SCRATCH(context, s->choosing.batch.gains, s->piece_count);
}

/* `bounds` gets where each size of each batch begins, and where the last one ends. */
static risq_status deal_batches(risq_context *context, sweeper *s, sweep_draws *draws,
                                int32_t *bounds)
{
    const int keys = BATCHES * NODE_SIZES + 1;
    TRY(RUN(context, graph, deal_node_pieces, .level = s->level, .pieces = s->pieces,
            .seed = draws->seed, .sweep = draws->sweeps++, .batches = BATCHES,
            .keys = s->sides[0].keys, .places = s->sides[0].values, .count = s->piece_count));
    TRY(sort_between(context, &s->sides[0], &s->sides[1], sizeof(uint32_t), s->piece_count,
                     bit_length(keys)));
    TRY(find_key_starts(context, s->sides[0].keys, sizeof(uint32_t), s->piece_count, 0, keys - 1,
                        s->bounds));
    TRY(DOWNLOAD(context, bounds, s->bounds, keys));
    return GATHER(context, s->dealt, s->pieces, s->sides[0].values, bounds[keys - 1]);
}

/* The workspace is the newest thing in the scope since `mark`, and is replaced if it is too small.
 */
static risq_status make_room_for_hubs(risq_context *context, scope_mark mark, const int32_t *bounds,
                                      choose_moves_args *choosing)
{
    int32_t most = 0;
    size_t size = 0;
    for (int batch = 0; batch < BATCHES; batch++, bounds += NODE_SIZES)
        most = MAX(most, bounds[NODE_HUB + 1] - bounds[NODE_HUB]);
    if (choosing->work.memory && most <= choosing->most_hub_pieces)
        return RISQ_OK;
    scope_close(context, mark);
    choosing->most_hub_pieces = most + most / 2;
    choosing->work = (workspace){.size = &size};
    TRY(RUN_WITH(context, graph, choose_moves, choosing));
    choosing->work.size = NULL;
    return scratch_zeroed(context, (int64_t)size, 1, &choosing->work.memory);
}

static risq_status move_batch_of_nodes(risq_context *context, sweeper *s, const int32_t *bounds)
{
    move_batch *batch = &s->choosing.batch;
    batch->pieces = s->dealt + bounds[0];
    for (int size = 0; size < NODE_SIZES; size++)
        batch->ends[size] = bounds[size + 1] - bounds[0];
    int64_t count = batch->ends[NODE_HUB];
    if (count == 0)
        return RISQ_OK;
    TRY(RUN_WITH(context, graph, choose_moves, &s->choosing));
    TRY(RUN(context, graph, shift_volumes, .level = s->level, .batch = *batch,
            .buckets = s->level.community_volumes, .count = 2 * count));
    TRY(RUN(context, graph, make_moves, .level = s->level, .batch = *batch, .result = s->gain,
            .count = count));
    return RUN(context, graph, wake_neighbours, .level = s->level, .batch = *batch);
}

risq_status move_nodes(risq_context *context, const louvain_level *level, sweep_draws *draws)
{
    scope_mark mark = scope_open(context);
    sweeper s = {.level = *level};
    int32_t bounds[BATCHES * NODE_SIZES + 1];
    TRY(sum_community_volumes(context, level));
    TRY(start_sweeps(context, &s));
    scope_mark before_workspace = scope_open(context);
    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        uint64_t gained;
        TRY(report_progress(context, "Louvain", sweep, MOST_SWEEPS));
        TRY(deal_batches(context, &s, draws, bounds));
        TRY(make_room_for_hubs(context, before_workspace, bounds, &s.choosing));
        TRY(fill_memory(context, s.gain, 0, sizeof gained));
        for (int64_t batch = 0; batch < BATCHES; batch++)
            TRY(move_batch_of_nodes(context, &s, bounds + batch * NODE_SIZES));
        TRY(DOWNLOAD(context, &gained, s.gain, 1));
        if ((double)gained / GAIN_UNITS < LEAST_SWEEP_GAIN)
            break;
    }
    scope_close(context, mark);
    return RISQ_OK;
}
