/* A wave takes thousands of short steps, so one resident grid takes them all, with a barrier
 * between two, and every thread keeps the state. Steps use three words in turn: while one is being
 * added to, the one before may still be read, and the one after is cleared. A warp visits a
 * stretch. */
#include <cooperative_groups.h>

#include "core/cuda.cuh"
#include "graph/ops.h"

enum { WAVE_THREADS = 1024, TURNS = STRETCH_ARCS / WARP, VALUES_A_THREAD = 4 };

/* For a whole warp. Each lane has a node, or NO_NODE. The warp writes a hub's stretches together.
 */
static __device__ __forceinline__ void queue_nodes(const advance_wave_args *wave, uint32_t tail,
                                                   uint32_t *word, int32_t node)
{
    if (!__any_sync(FULL_WARP, node != NO_NODE))
        return;
    int lane = threadIdx.x % WARP;
    uint32_t count = node == NO_NODE ? 0 : stretch_count(&wave->lists, node), so_far = count;
    for (int distance = 1; distance < WARP; distance *= 2) {
        uint32_t before = __shfl_up_sync(FULL_WARP, so_far, distance);
        so_far += lane >= distance ? before : 0;
    }
    uint32_t first = lane == WARP - 1 ? atomicAdd(word, so_far) : 0;
    first = tail + __shfl_sync(FULL_WARP, first, WARP - 1) + so_far - count;
    if (count == 1)
        wave->queue[first] = nth_stretch(&wave->lists, node, 0);
    for (uint32_t hubs = __ballot_sync(FULL_WARP, count > 1); hubs; hubs &= hubs - 1) {
        int owner = __ffs(hubs) - 1;
        int32_t hub = __shfl_sync(FULL_WARP, node, owner);
        uint32_t hub_count = __shfl_sync(FULL_WARP, count, owner);
        arc_stretch *room = wave->queue + __shfl_sync(FULL_WARP, first, owner);
        for (uint32_t nth = lane; nth < hub_count; nth += WARP)
            room[nth] = nth_stretch(&wave->lists, hub, nth);
    }
}

static __device__ void visit_front(const advance_wave_args *wave, wave_state state, uint32_t *word)
{
    int lane = threadIdx.x % WARP;
    /* Neighbouring stretches go to different blocks, so that a short front uses the whole card. */
    int64_t first = threadIdx.x / WARP * gridDim.x + blockIdx.x;
    for (int64_t i = state.head + first; i < state.tail; i += gridDim.x * (WAVE_THREADS / WARP)) {
        arc_stretch stretch = wave->queue[i];
        int32_t length = stretch_length(&wave->lists, stretch), targets[TURNS], seen[TURNS];
        UNROLL
        for (int turn = 0; turn < TURNS; turn++)
            targets[turn] =
                wave->lists.targets[stretch.begin + MIN(turn * WARP + lane, length - 1)];
        UNROLL
        for (int turn = 0; turn < TURNS; turn++)
            seen[turn] = atomic_load32(&wave->values[targets[turn]]);
        UNROLL
        for (int turn = 0; turn < TURNS; turn++)
            if (turn * WARP + lane >= length ||
                !visit_node(wave, state.level, stretch.node, targets[turn], seen[turn]))
                targets[turn] = NO_NODE;
        UNROLL
        for (int turn = 0; turn < TURNS; turn++)
            queue_nodes(wave, state.tail, word, targets[turn]);
    }
}

/* The other two steps. */
static __device__ void scan_values(const advance_wave_args *wave, wave_state state, uint32_t *word)
{
    __shared__ uint32_t block_best;
    int lane = threadIdx.x % WARP;
    int64_t nodes = wave->lists.nodes, threads = (int64_t)gridDim.x * WAVE_THREADS;
    uint32_t best = 0;
    for (int64_t first = thread_row(); first - lane < nodes; first += threads * VALUES_A_THREAD) {
        int32_t values[VALUES_A_THREAD];
        UNROLL
        for (int i = 0; i < VALUES_A_THREAD; i++)
            values[i] = first + i * threads < nodes ? wave->values[first + i * threads] : UNREACHED;
        UNROLL
        for (int i = 0; i < VALUES_A_THREAD; i++) {
            best = MAX(best, level_candidate(values[i], state.level));
            if (state.step == WAVE_QUEUE_LEVEL)
                queue_nodes(wave, state.tail, word,
                            values[i] == state.level ? (int32_t)(first + i * threads) : NO_NODE);
        }
    }
    if (state.step == WAVE_QUEUE_LEVEL)
        return;
    if (threadIdx.x == 0)
        block_best = 0;
    __syncthreads();
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        best = max(best, __shfl_down_sync(FULL_WARP, best, distance));
    if (lane == 0)
        atomicMax(&block_best, best);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicMax(word, block_best);
}

static __global__
__launch_bounds__(WAVE_THREADS,
                  1) void advance_wave_kernel(const __grid_constant__ advance_wave_args args)
{
    __shared__ uint32_t given;
    wave_state state = *args.state;
    for (int32_t i = 0; i < args.steps && state.step != WAVE_ENDED; i++) {
        uint32_t *word = &args.words[i % WAVE_WORDS];
        if (thread_row() == 0)
            args.words[(i + 1) % WAVE_WORDS] = 0;
        if (state.step == WAVE_VISIT)
            visit_front(&args, state, word);
        else
            scan_values(&args, state, word);
        cooperative_groups::this_grid().sync();
        if (threadIdx.x == 0)
            given = atomic_load_unsigned32(word);
        __syncthreads();
        state = after_step(&args, state, given);
    }
    if (thread_row() == 0)
        *args.state = state;
}

risq_status advance_wave_cuda(const executor *on, const advance_wave_args *args)
{
    int64_t work = MAX(args->lists.nodes, args->lists.arcs);
    unsigned blocks = (unsigned)MIN(work / WAVE_THREADS + 1, on->multiprocessors);
    void *arguments[] = {(void *)args};
    CUDA_TRY(on, cudaLaunchCooperativeKernel((void *)advance_wave_kernel, blocks, WAVE_THREADS,
                                             arguments, 0, stream_of(on)));
    return RISQ_OK;
}
