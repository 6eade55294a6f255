/* A team puts a's list in a hash table in shared memory, and its warps look up each b's list, a b
 * at a time. Most lookups miss, and end at a filter of one bit. The table counts each entry's
 * triangles. The team is a warp if a's list is short and the block if not; a very long list takes
 * several passes. A block has a rank for each of its warps, far apart, so that blocks cost about
 * the same. */
#include "core/cuda.cuh"
#include "graph/ops.h"

enum {
    WARPS = ROW_BLOCK / WARP,
    SLOTS_A_THREAD = 8,
    FILTER_WORDS_A_THREAD = 8,
    LONGEST_FOR_WARP = 64,
    READS_AT_ONCE = 4
};

typedef struct tables {
    int32_t keys[ROW_BLOCK * SLOTS_A_THREAD];
    uint32_t counts[ROW_BLOCK * SLOTS_A_THREAD];
    uint32_t filter[ROW_BLOCK * FILTER_WORDS_A_THREAD];
} tables;

template <int TEAM> struct team_table {
    enum { SLOTS = TEAM * SLOTS_A_THREAD, FILTER_WORDS = TEAM * FILTER_WORDS_A_THREAD };
    int32_t *keys;
    uint32_t *counts;
    uint32_t *filter;

    __device__ explicit team_table(tables *all)
        : keys(all->keys + threadIdx.x / TEAM * SLOTS),
          counts(all->counts + threadIdx.x / TEAM * SLOTS),
          filter(all->filter + threadIdx.x / TEAM * FILTER_WORDS)
    {
    }

    /* The low bits tell the highest ranks apart, and those are most of the lookups. */
    __device__ uint32_t *filter_word(int32_t rank) const
    {
        return &filter[(uint32_t)rank % FILTER_WORDS];
    }

    static __device__ uint32_t filter_bit(int32_t rank)
    {
        return 1u << ((uint32_t)rank / FILTER_WORDS % 32);
    }

    __device__ void insert(int32_t rank) const
    {
        atomicOr(filter_word(rank), filter_bit(rank));
        for (uint32_t slot = hashed_slot(rank, SLOTS);
             atomicCAS(&keys[slot], NO_NODE, rank) != NO_NODE;)
            slot = (slot + 1) % SLOTS;
    }

    __device__ bool count_if_there(int32_t rank) const
    {
        uint32_t slot = hashed_slot(rank, SLOTS);
        int32_t key;
        while ((key = keys[slot]) != rank && key != NO_NODE)
            slot = (slot + 1) % SLOTS;
        if (key == rank)
            atomicAdd(&counts[slot], 1);
        return key == rank;
    }
};

/* For a whole warp, each lane of which gets the number found. */
template <int TEAM>
static __device__ __forceinline__ uint32_t look_up_list(const team_table<TEAM> &table,
                                                        const int32_t *list, int32_t length)
{
    uint32_t found = 0;
    for (int32_t at = threadIdx.x % WARP; at < length; at += READS_AT_ONCE * WARP) {
        int32_t ranks[READS_AT_ONCE];
        UNROLL
        for (int i = 0; i < READS_AT_ONCE; i++)
            ranks[i] = at + i * WARP < length ? __ldg(&list[at + i * WARP]) : NO_NODE;
        UNROLL
        for (int i = 0; i < READS_AT_ONCE; i++)
            if (ranks[i] != NO_NODE && *table.filter_word(ranks[i]) & table.filter_bit(ranks[i]))
                found += table.count_if_there(ranks[i]);
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        found += __shfl_xor_sync(FULL_WARP, found, distance);
    return found;
}

template <int TEAM>
static __device__ void count_from(const count_triangles_args *args, int32_t a, tables *all)
{
    const team_table<TEAM> table(all);
    const arc_span own = args->spans[a];
    const int32_t *list = args->targets + own.begin;
    const int length = own.end - own.begin, member = threadIdx.x % TEAM, lane = member % WARP;
    const int most_held = table.SLOTS * 3 / 4, warps = TEAM / WARP;
    uint64_t triangles = 0;
    for (int first = 0; first < length; first += most_held) {
        for (int slot = member; slot < table.SLOTS; slot += TEAM) {
            table.keys[slot] = NO_NODE;
            table.counts[slot] = 0;
        }
        for (int word = member; word < table.FILTER_WORDS; word += TEAM)
            table.filter[word] = 0;
        sync_team<TEAM>();
        for (int i = first + member; i < MIN(first + most_held, length); i += TEAM)
            table.insert(list[i]);
        sync_team<TEAM>();
        /* Each lane fetches one b's span, and the warp then takes them in turn. */
        for (int next = member / WARP; next < length; next += TEAM) {
            int32_t b = list[MIN(next + lane * warps, length - 1)];
            arc_span span = args->spans[b];
            uint32_t own_found = 0;
            for (int turn = 0; turn < WARP && next + turn * warps < length; turn++) {
                int32_t begin = __shfl_sync(FULL_WARP, span.begin, turn);
                int32_t end = __shfl_sync(FULL_WARP, span.end, turn);
                uint32_t found = look_up_list(table, args->targets + begin, end - begin);
                own_found = turn == lane ? found : own_found;
                triangles += found;
            }
            if (own_found)
                atomic_add64(&args->triangles[b], own_found);
        }
        sync_team<TEAM>();
        for (int slot = member; slot < table.SLOTS; slot += TEAM)
            if (table.counts[slot])
                atomic_add64(&args->triangles[table.keys[slot]], table.counts[slot]);
    }
    if (lane == 0 && triangles)
        atomic_add64(&args->triangles[a], triangles);
}

/* A warp's rank, the highest first, and the length of its list. */
static __device__ int32_t length_for_warp(const count_triangles_args *args, int warp, int32_t *a)
{
    int64_t nth = ranks_in_part(args) - 1 - ((int64_t)warp * gridDim.x + blockIdx.x);
    *a = (int32_t)(nth * args->parts + args->part);
    return nth < 0 ? 0 : args->spans[*a].end - args->spans[*a].begin;
}

static __global__
__launch_bounds__(ROW_BLOCK, RESIDENT_BLOCKS(ROW_BLOCK, 6)) void count_triangles_kernel(
    const __grid_constant__ count_triangles_args args)
{
    __shared__ tables all;
    int32_t a, length = length_for_warp(&args, threadIdx.x / WARP, &a);
    if (length > 1 && length <= LONGEST_FOR_WARP)
        count_from<WARP>(&args, a, &all);
    if (!__syncthreads_or(length > LONGEST_FOR_WARP))
        return;
    for (int warp = 0; warp < WARPS; warp++)
        if (length_for_warp(&args, warp, &a) > LONGEST_FOR_WARP)
            count_from<ROW_BLOCK>(&args, a, &all);
}

risq_status count_triangles_cuda(const executor *on, const count_triangles_args *args)
{
    unsigned blocks = (unsigned)ceiling_division(ranks_in_part(args), WARPS);
    if (!args->work.memory)
        *args->work.size = 0;
    else if (blocks > 0)
        count_triangles_kernel<<<blocks, ROW_BLOCK, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}
