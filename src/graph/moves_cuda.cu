/* Summing a node's ties by community. A tiny node has a thread, which compares its arcs in
 * registers. A short one has a warp and a long one a block, with a hash table in shared memory.
 * Each piece of a hub has a block, which then adds its table to the hub's in global memory. All
 * sizes share one launch, the largest first; a second merges each hub's pieces and clears its
 * table.
 *
 * A score rises with the tie, so scoring a part of a tie does no harm if the whole is scored too. A
 * piece thus scores the sums that its own additions leave, and no one reads the hub's table again.
 */
#include "core/cuda.cuh"
#include "graph/ops.h"

enum { WARPS = ROW_BLOCK / WARP, SLOTS_AN_ARC = 2, PIECE_SLOTS = PIECE_ARCS * SLOTS_AN_ARC };
enum { HUB_SLOTS_A_PIECE = PIECE_ARCS * 3 / 2 };
static_assert(WARPS * MOST_SHORT_ARCS == PIECE_ARCS, "warps share out a block's table");

/* A key is a community plus 1. Shared memory has no fast 64-bit addition: a tie is two words. */
typedef struct tie_table {
    uint32_t keys[PIECE_SLOTS];
    uint32_t low[PIECE_SLOTS];
    uint32_t high[PIECE_SLOTS];
    best_move warps[WARPS];
} tie_table;

/* A hub's slot is a word with the key above the tie, so that more of the tables stay in the cache.
 * If ties may need more than 32 bits, they have a second word. */
static __host__ __device__ int words_a_slot(const louvain_level *level)
{
    return level->total > 0x1p31 ? 2 : 1;
}

/* The workspace has slots for each piece, so that a hub's are together, and then their moves. */
static __device__ unsigned long long *slots_of_piece(const choose_moves_args *args, int64_t nth)
{
    return (unsigned long long *)args->work.memory +
           nth * HUB_SLOTS_A_PIECE * words_a_slot(&args->level);
}

static __device__ best_move *moves_of_pieces(const choose_moves_args *args)
{
    return (best_move *)slots_of_piece(args, args->most_hub_pieces);
}

/* The first lane gets the result. */
static __device__ __forceinline__ best_move merge_warp(best_move best)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        best_move other = {__shfl_down_sync(FULL_WARP, best.score, distance),
                           __shfl_down_sync(FULL_WARP, best.community, distance),
                           __shfl_down_sync(FULL_WARP, (unsigned long long)best.own_tie, distance)};
        merge_moves(&best, other);
    }
    return best;
}

/* The first thread gets the result. */
static __device__ __forceinline__ best_move merge_block(best_move best, best_move *warps)
{
    best = merge_warp(best);
    if (threadIdx.x % WARP == 0)
        warps[threadIdx.x / WARP] = best;
    __syncthreads();
    for (int warp = 1; threadIdx.x == 0 && warp < WARPS; warp++)
        merge_moves(&best, warps[warp]);
    return best;
}

/* NO_NODE for an arc that does not count, or whose weight went to the node's own tie. */
static __device__ __forceinline__ int32_t read_tie(const louvain_level *level, int32_t node,
                                                   int64_t arc, int64_t end, uint64_t *tie,
                                                   best_move *best)
{
    int64_t read = MIN(arc, end - 1);
    int32_t target = level->lists.targets[read], community = level->communities[target];
    bool counts = arc < end && target != node, is_own = community == level->communities[node];
    *tie = arc_units(level, read);
    best->own_tie += counts && is_own ? *tie : 0;
    return counts && !is_own ? community : NO_NODE;
}

static __device__ void choose_tiny(const choose_moves_args *args, int64_t at)
{
    const louvain_level *level = &args->level;
    int32_t node = args->batch.pieces[at].node, communities[MOST_TINY_ARCS];
    int64_t begin = level->lists.offsets[node], end = level->lists.offsets[node + 1];
    uint64_t ties[MOST_TINY_ARCS];
    best_move best = no_move();
    double chance = chance_tie(level, node);
    UNROLL
    for (int i = 0; i < MOST_TINY_ARCS; i++)
        communities[i] = read_tie(level, node, begin + i, end, &ties[i], &best);
    UNROLL
    for (int i = 0; i < MOST_TINY_ARCS; i++) {
        UNROLL
        for (int j = i + 1; j < MOST_TINY_ARCS; j++)
            ties[i] += communities[j] == communities[i] ? ties[j] : 0;
        if (communities[i] != NO_NODE)
            consider_move(level, chance, communities[i], ties[i], &best);
    }
    settle_move(level, &args->batch, at, best);
}

/* Sums a piece's ties in `slots` slots of the table, from `base` on. Returns the thread's part of
 * the node's own tie. */
template <int TEAM>
static __device__ __forceinline__ best_move fill_table(const louvain_level *level, node_piece piece,
                                                       tie_table *table, int base, uint32_t *slots)
{
    enum { ARCS = PIECE_ARCS / ROW_BLOCK };
    int member = threadIdx.x % TEAM;
    int64_t begin = level->lists.offsets[piece.node] + (int64_t)piece.nth * PIECE_ARCS;
    int64_t end = MIN(begin + PIECE_ARCS, level->lists.offsets[piece.node + 1]);
    int32_t communities[ARCS];
    uint64_t ties[ARCS];
    best_move best = no_move();
    UNROLL
    for (int i = 0; i < ARCS; i++)
        communities[i] =
            read_tie(level, piece.node, begin + i * TEAM + member, end, &ties[i], &best);
    *slots = (uint32_t)ceiling_division((end - begin) * SLOTS_AN_ARC, TEAM) * TEAM;
    for (uint32_t slot = member; slot < *slots; slot += TEAM)
        table->keys[base + slot] = table->low[base + slot] = table->high[base + slot] = 0;
    sync_team<TEAM>();
    UNROLL
    for (int i = 0; i < ARCS; i++) {
        if (communities[i] == NO_NODE)
            continue;
        uint32_t key = communities[i] + 1, slot = hashed_slot(key, *slots);
        for (;; slot = slot + 1 == *slots ? 0 : slot + 1) {
            uint32_t held = atomic_load_unsigned32(&table->keys[base + slot]);
            held = held ? held : atomicCAS(&table->keys[base + slot], 0, key);
            if (held == 0 || held == key)
                break;
        }
        uint32_t low = (uint32_t)ties[i], high = (uint32_t)(ties[i] >> 32);
        high += atomicAdd(&table->low[base + slot], low) + low < low;
        if (high)
            atomicAdd(&table->high[base + slot], high);
    }
    sync_team<TEAM>();
    return best;
}

static __device__ __forceinline__ uint64_t tie_in_slot(const tie_table *table, uint32_t slot)
{
    return (uint64_t)table->high[slot] << 32 | table->low[slot];
}

template <int TEAM>
static __device__ void choose_in_team(const choose_moves_args *args, int64_t at, tie_table *table)
{
    const louvain_level *level = &args->level;
    node_piece piece = args->batch.pieces[at];
    uint32_t slots, base = threadIdx.x / TEAM * MOST_SHORT_ARCS * SLOTS_AN_ARC;
    double chance = chance_tie(level, piece.node);
    best_move best = fill_table<TEAM>(level, piece, table, base, &slots);
    for (uint32_t slot = base + threadIdx.x % TEAM; slot < base + slots; slot += TEAM)
        if (table->keys[slot])
            consider_move(level, chance, table->keys[slot] - 1, tie_in_slot(table, slot), &best);
    best = TEAM == WARP ? merge_warp(best) : merge_block(best, table->warps);
    if (threadIdx.x % TEAM == 0)
        settle_move(level, &args->batch, at, best);
}

/* Returns the community's tie so far. */
static __device__ uint64_t add_to_slot(unsigned long long *hub, uint32_t slots, int words,
                                       uint32_t key, uint64_t tie)
{
    unsigned long long claim = (unsigned long long)key << 32 | (words == 1 ? tie : 0);
    for (uint32_t slot = hashed_slot(key, slots);; slot = slot + 1 == slots ? 0 : slot + 1) {
        unsigned long long *place = hub + (int64_t)slot * words, held = atomicCAS(place, 0, claim);
        if (held && held >> 32 != key)
            continue;
        if (words == 2)
            return atomicAdd(place + 1, tie) + tie;
        return held ? (uint32_t)atomicAdd(place, tie) + tie : tie;
    }
}

static __device__ void add_to_hub(const choose_moves_args *args, int64_t at, tie_table *table)
{
    const louvain_level *level = &args->level;
    node_piece piece = args->batch.pieces[at];
    int64_t nth = at - args->batch.ends[NODE_LONG];
    unsigned long long *hub = slots_of_piece(args, nth - piece.nth);
    uint32_t slots,
        hub_slots = (uint32_t)piece_count(&level->lists, piece.node) * HUB_SLOTS_A_PIECE;
    double chance = chance_tie(level, piece.node);
    best_move best = fill_table<ROW_BLOCK>(level, piece, table, 0, &slots);
    for (uint32_t slot = threadIdx.x; slot < slots; slot += ROW_BLOCK) {
        uint32_t key = table->keys[slot];
        if (!key)
            continue;
        uint64_t tie =
            add_to_slot(hub, hub_slots, words_a_slot(level), key, tie_in_slot(table, slot));
        consider_move(level, chance, key - 1, tie, &best);
    }
    best = merge_block(best, table->warps);
    if (threadIdx.x == 0)
        moves_of_pieces(args)[nth] = best;
}

/* Blocks have a piece each, then a piece for each warp, and then one for each thread. Returns the
 * caller's piece, or -1, and the size of its team. */
static __device__ __forceinline__ int64_t piece_of_team(const int32_t *ends, int *team)
{
    int64_t block = blockIdx.x, whole = ends[NODE_HUB] - ends[NODE_SHORT];
    int64_t by_warps = ceiling_division(ends[NODE_SHORT] - ends[NODE_TINY], WARPS);
    *team = block < whole ? ROW_BLOCK : block < whole + by_warps ? WARP : 1;
    if (*team == ROW_BLOCK)
        return ends[NODE_HUB] - 1 - block;
    int64_t at = *team == WARP ? ends[NODE_TINY] + (block - whole) * WARPS + threadIdx.x / WARP
                               : (block - whole - by_warps) * ROW_BLOCK + threadIdx.x;
    return at < ends[*team == WARP ? NODE_SHORT : NODE_TINY] ? at : -1;
}

static unsigned blocks_for_teams(const int32_t *ends)
{
    return (unsigned)(ends[NODE_HUB] - ends[NODE_SHORT] +
                      ceiling_division(ends[NODE_SHORT] - ends[NODE_TINY], WARPS) +
                      ceiling_division(ends[NODE_TINY], ROW_BLOCK));
}

static __global__
__launch_bounds__(ROW_BLOCK, RESIDENT_BLOCKS(ROW_BLOCK, 5)) void choose_moves_kernel(
    const __grid_constant__ choose_moves_args args)
{
    __shared__ tie_table table;
    int team;
    int64_t at = piece_of_team(args.batch.ends, &team);
    if (at < 0)
        return;
    if (at >= args.batch.ends[NODE_LONG])
        add_to_hub(&args, at, &table);
    else if (team == ROW_BLOCK)
        choose_in_team<ROW_BLOCK>(&args, at, &table);
    else if (team == WARP)
        choose_in_team<WARP>(&args, at, &table);
    else
        choose_tiny(&args, at);
}

/* A block a piece. */
static __global__
__launch_bounds__(ROW_BLOCK) void settle_hubs_kernel(const __grid_constant__ choose_moves_args args)
{
    unsigned long long *words = slots_of_piece(&args, blockIdx.x);
    for (int i = threadIdx.x; i < HUB_SLOTS_A_PIECE * words_a_slot(&args.level); i += ROW_BLOCK)
        words[i] = 0;
    int64_t at = args.batch.ends[NODE_LONG] + (int64_t)blockIdx.x;
    if (threadIdx.x >= WARP || args.batch.pieces[at].nth > 0)
        return;
    best_move best = no_move();
    int32_t pieces = piece_count(&args.level.lists, args.batch.pieces[at].node);
    for (int32_t nth = threadIdx.x; nth < pieces; nth += WARP)
        merge_moves(&best, moves_of_pieces(&args)[blockIdx.x + nth]);
    best = merge_warp(best);
    if (threadIdx.x == 0)
        settle_move(&args.level, &args.batch, at, best);
}

risq_status choose_moves_cuda(const executor *on, const choose_moves_args *args)
{
    const int32_t *ends = args->batch.ends;
    unsigned hub_pieces = (unsigned)(ends[NODE_HUB] - ends[NODE_LONG]);
    if (!args->work.memory) {
        size_t slots = HUB_SLOTS_A_PIECE * words_a_slot(&args->level) * sizeof(uint64_t);
        *args->work.size = args->most_hub_pieces * (slots + sizeof(best_move));
        return RISQ_OK;
    }
    choose_moves_kernel<<<blocks_for_teams(ends), ROW_BLOCK, 0, stream_of(on)>>>(*args);
    if (hub_pieces > 0)
        settle_hubs_kernel<<<hub_pieces, ROW_BLOCK, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}

static __global__ __launch_bounds__(ROW_BLOCK) void wake_neighbours_kernel(
    const __grid_constant__ wake_neighbours_args args)
{
    int team;
    int64_t at = piece_of_team(args.batch.ends, &team);
    if (at >= 0)
        wake_around(&args, at, threadIdx.x % team, team);
}

risq_status wake_neighbours_cuda(const executor *on, const wake_neighbours_args *args)
{
    wake_neighbours_kernel<<<blocks_for_teams(args->batch.ends), ROW_BLOCK, 0, stream_of(on)>>>(
        *args);
    return RISQ_OK;
}
