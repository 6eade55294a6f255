/* A thread takes a whole node, and sums its ties in an array of all communities. */
#include "core/cpu.h"
#include "graph/ops.h"

enum { ARCS_A_GRAIN = 4096, NODES_AHEAD = 4 };

/* For each thread: a tie and then a place in the list of those that it has met, for each node. */
static int64_t bytes_a_thread(const choose_moves_args *args)
{
    int64_t size =
        (args->level.lists.nodes + INT64_C(1)) * (int64_t)(sizeof(uint64_t) + sizeof(int32_t));
    return ceiling_division(size, CACHE_LINE) * CACHE_LINE;
}

/* A tie is stored with its top bit set, since it may be 0. */
PORTABLE best_move find_best(const louvain_level *level, int32_t node, uint64_t *restrict ties,
                             int32_t *restrict met)
{
    int32_t count = 0, own = level->communities[node];
    for (int32_t arc = level->lists.offsets[node]; arc < level->lists.offsets[node + 1]; arc++) {
        int32_t target = level->lists.targets[arc], community = level->communities[target];
        if (target == node)
            continue;
        met[count] = community;
        count += ties[community] == 0;
        ties[community] = (ties[community] + arc_units(level, arc)) | SIGN_BIT;
    }
    best_move best = no_move();
    double chance = chance_tie(level, node);
    for (int32_t i = 0; i < count; i++) {
        uint64_t tie = ties[met[i]] ^ SIGN_BIT;
        ties[met[i]] = 0;
        if (met[i] == own)
            best.own_tie = tie;
        else
            consider_move(level, chance, met[i], tie, &best);
    }
    return best;
}

/* Threads take a few pieces at a time, from the hubs down, and more at once as they get shorter. */
typedef struct batch_walk {
    const move_batch *batch;
    int32_t *taken; /* for each size */
    range_function *range;
    const void *args;
} batch_walk;

static void walk_on_thread(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)end;
    (void)thread;
    const int32_t most_arcs[] = {MOST_TINY_ARCS, MOST_SHORT_ARCS, PIECE_ARCS, PIECE_ARCS};
    const batch_walk *walk = args;
    for (int size = NODE_SIZES - 1; size >= 0; size--) {
        int64_t first = size ? walk->batch->ends[size - 1] : 0, last = walk->batch->ends[size];
        int32_t grain = 2 * ARCS_A_GRAIN / most_arcs[size];
        for (int64_t at; (at = first + atomic_add32(&walk->taken[size], grain)) < last;)
            walk->range(walk->args, at, MIN(at + grain, last), (int)begin);
    }
}

static void walk_batch(const executor *on, const move_batch *batch, range_function *range,
                       const void *args)
{
    int32_t taken[NODE_SIZES] = {0};
    const int32_t *ends = batch->ends;
    int64_t arcs = (int64_t)ends[NODE_SHORT] * MOST_TINY_ARCS +
                   (int64_t)(ends[NODE_HUB] - ends[NODE_SHORT]) * PIECE_ARCS;
    parallel_for(on, arcs < ARCS_A_GRAIN ? 1 : on->threads, 1, walk_on_thread,
                 &(batch_walk){batch, taken, range, args});
}

VECTORIZED static void choose_range(const void *shared, int64_t begin, int64_t end, int thread)
{
    const choose_moves_args args = *(const choose_moves_args *)shared;
    const arc_lists *lists = &args.level.lists;
    const node_piece *pieces = args.batch.pieces;
    uint64_t *ties = (uint64_t *)((char *)args.work.memory + thread * bytes_a_thread(&args));
    int32_t *met = (int32_t *)(ties + lists->nodes);
    for (int64_t at = begin; at < end; at++) {
        prefetch(&lists->offsets[pieces[MIN(at + INT64_C(2) * NODES_AHEAD, end - 1)].node]);
        prefetch(&lists->targets[lists->offsets[pieces[MIN(at + NODES_AHEAD, end - 1)].node]]);
        if (pieces[at].nth == 0)
            settle_move(&args.level, &args.batch, at,
                        find_best(&args.level, pieces[at].node, ties, met));
    }
}

risq_status choose_moves_cpu(const executor *on, const choose_moves_args *args)
{
    if (args->work.memory)
        walk_batch(on, &args->batch, choose_range, args);
    else
        *args->work.size = (size_t)(on->threads * bytes_a_thread(args));
    return RISQ_OK;
}

static void wake_range(const void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const wake_neighbours_args args = *(const wake_neighbours_args *)shared;
    for (int64_t at = begin; at < end; at++)
        wake_around(&args, at, 0, 1);
}

risq_status wake_neighbours_cpu(const executor *on, const wake_neighbours_args *args)
{
    walk_batch(on, &args->batch, wake_range, args);
    return RISQ_OK;
}
