#include "core/cpu.h"
#include "graph/ops.h"

enum { GATHERED_NODES = 256, STRETCH_GRAIN = 128, VALUE_GRAIN = 8 * ROW_GRAIN };

typedef struct stepping {
    const advance_wave_args *wave;
    wave_state state;
    int32_t *word;
} stepping;

/* A thread gathers nodes, so that it seldom has to claim room in the queue. */
typedef struct gathered {
    int32_t nodes[GATHERED_NODES];
    int count;
} gathered;

static void queue_gathered(const stepping *step, gathered *found)
{
    const arc_lists *lists = &step->wave->lists;
    uint32_t stretches = 0;
    for (int i = 0; i < found->count; i++)
        stretches += stretch_count(lists, found->nodes[i]);
    if (stretches > 0) {
        uint32_t at = step->state.tail + (uint32_t)atomic_add32(step->word, (int32_t)stretches);
        for (int i = 0; i < found->count; i++)
            for (uint32_t nth = 0; nth < stretch_count(lists, found->nodes[i]); nth++)
                step->wave->queue[at++] = nth_stretch(lists, found->nodes[i], nth);
    }
    found->count = 0;
}

PORTABLE void gather_node(const stepping *step, gathered *found, int32_t node)
{
    found->nodes[found->count++] = node;
    if (found->count == GATHERED_NODES)
        queue_gathered(step, found);
}

VECTORIZED static void queue_level(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    enum { BLOCK = 64 };
    const stepping *step = args;
    const int32_t *values = step->wave->values, level = step->state.level;
    gathered found;
    found.count = 0;
    for (; begin < end; begin += BLOCK) {
        int64_t stop = MIN(begin + BLOCK, end);
        int matches = 0;
        for (int64_t node = begin; node < stop; node++)
            matches += values[node] == level;
        for (int64_t node = begin; matches && node < stop; node++)
            if (values[node] == level)
                gather_node(step, &found, (int32_t)node);
    }
    queue_gathered(step, &found);
}

/* All of a stretch's values are read before the first atomic operation, which would hold them up.
 */
static void visit_front(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    enum { AHEAD = 4 };
    const stepping *step = args;
    const advance_wave_args wave = *step->wave;
    const arc_stretch *front = wave.queue + step->state.head;
    gathered found;
    found.count = 0;
    for (int64_t i = begin; i < end; i++) {
        prefetch(&wave.lists.targets[front[MIN(i + AHEAD, end - 1)].begin]);
        const int32_t *targets = wave.lists.targets + front[i].begin;
        int32_t length = stretch_length(&wave.lists, front[i]), seen[STRETCH_ARCS];
        for (int32_t j = 0; j < length; j++)
            seen[j] = atomic_load32(&wave.values[targets[j]]);
        for (int32_t j = 0; j < length; j++)
            if (visit_node(&wave, step->state.level, front[i].node, targets[j], seen[j]))
                gather_node(step, &found, targets[j]);
    }
    queue_gathered(step, &found);
}

VECTORIZED static void find_level(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const stepping *step = args;
    const int32_t *values = step->wave->values, level = step->state.level;
    uint32_t best = 0;
    for (int64_t node = begin; node < end; node++)
        best = MAX(best, level_candidate(values[node], level));
    atomic_max32((uint32_t *)step->word, best);
}

risq_status advance_wave_cpu(const executor *on, const advance_wave_args *args)
{
    for (int32_t i = 0; i < args->steps && args->state->step != WAVE_ENDED; i++) {
        int32_t word = 0;
        const stepping step = {args, *args->state, &word};
        if (step.state.step == WAVE_VISIT)
            parallel_for(on, step.state.tail - step.state.head, STRETCH_GRAIN, visit_front, &step);
        else
            parallel_for(on, args->lists.nodes, VALUE_GRAIN,
                         step.state.step == WAVE_FIND_LEVEL ? find_level : queue_level, &step);
        *args->state = after_step(args, step.state, (uint32_t)word);
    }
    return RISQ_OK;
}
