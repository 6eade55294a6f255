/* Under half of the edges take part in an epoch. A warp first queues those of its stretch in shared
 * memory, and then gives each lane one at a time, so that no lane idles and no row's degree
 * matters. Lanes whose edges have one head are side by side, and add up their forces before an
 * atomic add. */
#include "core/cuda.cuh"
#include "embed/ops.h"

enum { MOST_FIXED = 16 };
enum { SCANS = 8, STRETCH = SCANS * WARP, WARPS = 4 };

/* `fixed` is the number of dimensions, or 0 if that is not known until the launch. */
template <int fixed> struct __align__(fixed % 4 == 0 ? 16 : fixed % 2 == 0 ? 8 : 4) point
{
    float at[fixed ? fixed : RISQ_MOST_UMAP_COMPONENTS];
};

template <int fixed, bool pulls>
static __device__ __forceinline__ void add_force(const sum_forces_args &args, const float *own,
                                                 int64_t other, point<fixed> &force)
{
    int dimensions = fixed ? fixed : args.dimensions;
    point<fixed ? fixed : 1> loaded;
    if (fixed)
        loaded = ((const decltype(loaded) *)args.anchors)[other];
    const float *theirs = fixed ? loaded.at : args.anchors + other * dimensions;
    float square = 0;
    for (int axis = 0; axis < dimensions; axis++)
        square += (own[axis] - theirs[axis]) * (own[axis] - theirs[axis]);
    float factor = pulls ? pull_factor(&args, square) : push_factor(&args, square);
    for (int axis = 0; axis < dimensions; axis++)
        force.at[axis] += (pulls ? PULLS : 1) * clip_force(factor * (own[axis] - theirs[axis]));
}

template <int fixed>
static __global__
__launch_bounds__(WARPS *WARP) void sum_forces_kernel(const __grid_constant__ sum_forces_args args)
{
    __shared__ uint8_t queues[WARPS][STRETCH];
    uint8_t *queue = queues[threadIdx.x / WARP];
    int lane = threadIdx.x % WARP, dimensions = fixed ? fixed : args.dimensions, count = 0;
    int64_t first = thread_row() / WARP * STRETCH;
    float weights[SCANS];
    UNROLL
    for (int i = 0; i < SCANS; i++) {
        int64_t edge = first + i * WARP + lane;
        weights[i] = edge < args.edges.count ? args.edges.weights[edge] : 0;
    }
    UNROLL
    for (int i = 0; i < SCANS; i++) {
        unsigned parts = __ballot_sync(FULL_WARP, takes_part(&args, weights[i]));
        if (parts >> lane & 1)
            queue[count + __popc(parts & ((1u << lane) - 1))] = (uint8_t)(i * WARP + lane);
        count += __popc(parts);
    }
    __syncwarp();
    for (int done = 0; done < count; done += WARP) {
        bool is_active = done + lane < count;
        int64_t edge = first + queue[MIN(done + lane, count - 1)];
        int32_t head = args.edges.heads[edge], tail = args.edges.tails[edge];
        const float *own = args.movers + (int64_t)head * dimensions;
        point<fixed> force;
        for (int axis = 0; axis < dimensions; axis++)
            force.at[axis] = 0;
        add_force<fixed, true>(args, own, tail, force);
        uint32_t seed = edge_seed(&args, tail, own[0]);
#pragma unroll(fixed == 2 || fixed == 3 ? 5 : 1)
        for (int32_t push = 0; push < args.pushes; push++)
            add_force<fixed, false>(args, own, pushing_row(&args, seed, push), force);
        unsigned lasts = __ballot_sync(FULL_WARP, head != __shfl_down_sync(FULL_WARP, head, 1));
        int later = __ffs((int)((lasts | 1u << (WARP - 1)) >> lane)) - 1; /* with the same head */
        bool is_first = lane == 0 || lasts >> (lane - 1) & 1;
        for (int axis = 0; axis < dimensions; axis++) {
            long long sum = is_active ? whole_force(force.at[axis]) : 0;
            UNROLL
            for (int distance = 1; distance < WARP; distance *= 2) {
                long long further = __shfl_down_sync(FULL_WARP, sum, distance);
                sum += distance <= later ? further : 0;
            }
            if (is_first)
                atomic_add64(&args.forces[(int64_t)head * dimensions + axis], (uint64_t)sum);
        }
    }
}

template <int fixed> static void launch(const executor *on, const sum_forces_args *args)
{
    if constexpr (fixed > 0)
        if (args->dimensions != fixed)
            return launch<fixed - 1>(on, args);
    unsigned blocks = (unsigned)ceiling_division(args->edges.count, WARPS * STRETCH);
    sum_forces_kernel<fixed><<<blocks, WARPS * WARP, 0, stream_of(on)>>>(*args);
}

risq_status sum_forces_cuda(const executor *on, const sum_forces_args *args)
{
    if (args->edges.count > 0)
        launch<MOST_FIXED>(on, args);
    return RISQ_OK;
}
