/* Each thread marks a's list in an array of all ranks, and reads the marks along each b's list. */
#include "core/cpu.h"
#include "graph/ops.h"

enum { RANK_GRAIN = 16 };

/* Ranks differ greatly in cost, so threads take a few at a time, the highest first. */
typedef struct counting {
    const count_triangles_args *args;
    int32_t *next_grain;
} counting;

/* A mark is 0 off the list, and on it 1 more than the triangles found there. */
static void count_from(const count_triangles_args *args, int64_t a, uint32_t *restrict marks)
{
    const int32_t *restrict targets = args->targets;
    arc_span own = args->spans[a];
    if (own.end - own.begin < 2)
        return;
    for (int32_t i = own.begin; i < own.end; i++) {
        marks[targets[i]] = 1;
        prefetch(&args->spans[targets[i]]);
    }
    uint64_t all = 0;
    for (int32_t i = own.begin; i < own.end; i++) {
        arc_span other = args->spans[targets[i]];
        uint32_t found = 0;
        prefetch(&targets[args->spans[targets[MIN(i + 1, own.end - 1)]].begin]);
        UNROLL
        for (int32_t j = other.begin; j < other.end; j++) {
            uint32_t mark = marks[targets[j]];
            marks[targets[j]] = mark + (mark != 0);
            found += mark != 0;
        }
        marks[targets[i]] += found;
        all += found;
    }
    for (int32_t i = own.begin; i < own.end; i++) {
        if (marks[targets[i]] > 1)
            atomic_add64(&args->triangles[targets[i]], marks[targets[i]] - 1);
        marks[targets[i]] = 0;
    }
    if (all)
        atomic_add64(&args->triangles[a], all);
}

static void count_on_thread(const void *shared, int64_t begin, int64_t end, int thread)
{
    (void)end;
    (void)thread;
    const counting *job = shared;
    const count_triangles_args *args = job->args;
    uint32_t *marks = (uint32_t *)args->work.memory + begin * args->nodes;
    for (;;) {
        int64_t taken = (int64_t)atomic_add32(job->next_grain, 1) * RANK_GRAIN;
        int64_t top = ranks_in_part(args) - taken;
        if (top <= 0)
            return;
        for (int64_t i = MAX(top - RANK_GRAIN, 0); i < top; i++)
            count_from(args, i * args->parts + args->part, marks);
    }
}

risq_status count_triangles_cpu(const executor *on, const count_triangles_args *args)
{
    int32_t next_grain = 0;
    int64_t threads = MIN(on->threads, args->nodes / RANK_GRAIN + 1);
    if (args->work.memory)
        parallel_for(on, threads, 1, count_on_thread, &(counting){args, &next_grain});
    else
        *args->work.size = (size_t)threads * (size_t)args->nodes * sizeof(uint32_t);
    return RISQ_OK;
}
