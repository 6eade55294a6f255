/* Ops over every arc, on the card: a thread an arc, which finds its source between two signposts.
 * See arcs_cpu.h. */
#ifndef GRAPH_ARCS_CUDA_CUH
#define GRAPH_ARCS_CUDA_CUH

#include "core/cuda.cuh"
#include "graph/arcs.h"

/* A warp takes this many stretches of 32 arcs, so that their reads are in flight together. */
enum { ARCS_A_THREAD = 4 };

static __device__ __forceinline__ int64_t arc_of_thread(int turn)
{
    return (thread_row() / WARP * ARCS_A_THREAD + turn) * WARP + threadIdx.x % WARP;
}

/* For a whole warp, in which the lanes of one node are neighbours. */
static __device__ __forceinline__ void add_by_node(uint64_t *sums, int32_t node, uint64_t amount)
{
    lane_run run = find_lane_run(node);
    amount = sum_lane_run(run, amount);
    if (run.is_first && amount)
        atomic_add64(&sums[node], amount);
}

#define CUDA_ARC_LAUNCH(name)                                                            \
    risq_status name##_cuda(const executor *on, const name##_args *args)                 \
    {                                                                                    \
        unsigned blocks = row_blocks(ceiling_division(args->lists.arcs, ARCS_A_THREAD)); \
        if (blocks > 0)                                                                  \
            name##_kernel<<<blocks, ROW_BLOCK, 0, stream_of(on)>>>(*args);               \
        return RISQ_OK;                                                                  \
    }

#define CUDA_ARC_OP(name)                                              \
    static __global__ __launch_bounds__(ROW_BLOCK) void name##_kernel( \
        const __grid_constant__ name##_args args)                      \
    {                                                                  \
        UNROLL                                                         \
        for (int turn = 0; turn < ARCS_A_THREAD; turn++) {             \
            int64_t arc = arc_of_thread(turn);                         \
            if (arc < args.lists.arcs)                                 \
                name##_arc(&args, arc_source(&args.lists, arc), arc);  \
        }                                                              \
    }                                                                  \
    CUDA_ARC_LAUNCH(name)

/* Lanes past the end read the last arc, which spares the reads a branch. A warp within one node's
 * arcs adds up once. */
#define CUDA_ARC_SUM_OP(name)                                                                 \
    static __global__ __launch_bounds__(ROW_BLOCK) void name##_kernel(                        \
        const __grid_constant__ name##_args args)                                             \
    {                                                                                         \
        int32_t nodes[ARCS_A_THREAD];                                                         \
        uint64_t amounts[ARCS_A_THREAD], all = 0;                                             \
        int64_t last = args.lists.arcs - 1;                                                   \
        UNROLL                                                                                \
        for (int turn = 0; turn < ARCS_A_THREAD; turn++)                                      \
            nodes[turn] = arc_source(&args.lists, MIN(arc_of_thread(turn), last));            \
        UNROLL                                                                                \
        for (int turn = 0; turn < ARCS_A_THREAD; turn++) {                                    \
            uint64_t amount = name##_arc(&args, nodes[turn], MIN(arc_of_thread(turn), last)); \
            all += amounts[turn] = arc_of_thread(turn) <= last ? amount : 0;                  \
        }                                                                                     \
        if (__shfl_sync(FULL_WARP, nodes[0], 0) ==                                            \
            __shfl_sync(FULL_WARP, nodes[ARCS_A_THREAD - 1], WARP - 1)) {                     \
            add_by_node(args.sums, nodes[0], all);                                            \
            return;                                                                           \
        }                                                                                     \
        UNROLL                                                                                \
        for (int turn = 0; turn < ARCS_A_THREAD; turn++)                                      \
            add_by_node(args.sums, nodes[turn], amounts[turn]);                               \
    }                                                                                         \
    CUDA_ARC_LAUNCH(name)

#endif
