/* The CPU backend, and what its ops are written with. */
#ifndef CORE_CPU_H
#define CORE_CPU_H

#include "core/backend.h"
#include "core/reduction.h"

extern const backend cpu_backend;

/* Compiles a function for AVX2 as well, chosen when the library loads. Put it on range functions:
 * it does not reach into an OpenMP region. Arm's baseline has its vector instructions already.
 * A sanitized build has the baseline alone, which tests that and halves its time to compile. */
#if !defined(__x86_64__) || !defined(__GLIBC__) || defined(__clang__) || \
    defined(__SANITIZE_ADDRESS__)
#define VECTORIZED
#elif __GNUC__ >= 12 /* which adds the bit counts and wide shifts that come with AVX2 */
#define VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#endif

/* The same with AVX-512 too, for loops that are bound by their arithmetic. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12 && \
    !defined(__SANITIZE_ADDRESS__)
#define WIDELY_VECTORIZED \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define WIDELY_VECTORIZED VECTORIZED
#endif

/* Rows in one piece of row-wise work: enough to repay handing it to a thread. */
enum { ROW_GRAIN = 4096 };

/* `wanted` threads, or OpenMP's count for 0; one in a forked child. */
int usable_threads(int wanted);

/* Covers [0, count) with calls of `range` on pieces of `grain` items, in no set order. */
void parallel_for(const executor *on, int64_t count, int64_t grain, range_function *range,
                  const void *args);

/* The same, but it leaves the rest undone if the caller cancels. So it is an op's last step, or one
 * within a TRY. */
risq_status cancellable_for(const executor *on, int64_t count, int64_t grain, range_function *range,
                            const void *args);

/* A grain that gives each thread a few pieces, for items of uneven cost. */
static inline int64_t even_grain(const executor *on, int64_t count, int64_t least)
{
    enum { PIECES_PER_THREAD = 16 };
    return MAX(count / on->threads / PIECES_PER_THREAD, least);
}

void fold_atomically(uint64_t *target, uint64_t value, uint64_t (*fold)(uint64_t, uint64_t));

/* Defines op NAME as a call of NAME_row(args, row) for each row below args->count. */
#define CPU_ROW_OP(name) CPU_ROW_OP_BY(name, ROW_GRAIN)

/* The same for rows that each take long. */
#define CPU_SLOW_ROW_OP(name) CPU_ROW_OP_BY(name, even_grain(on, args->count, 64))

#define CPU_ROW_OP_BY(name, grain) CPU_LOOP_OP(name, grain, EACH_ROW(name##_row(&own, row)))

/* As CPU_ROW_OP with NAME_row(args, row, lanes), which folds a row into `lanes`. They are then
 * folded into args->result, which starts as zeros. `fold` is fold_max or fold_sum. */
#define CPU_REDUCE_OP(name, fold) \
    CPU_REDUCE_LOOP_OP(name, fold, EACH_ROW(name##_row(&own, row, lanes)))

#define EACH_ROW(...)                           \
    for (int64_t row = begin; row < end; row++) \
    __VA_ARGS__

/* Those two with any statement for the rows from `begin` to `end`. The arguments are `own`. */
#define CPU_LOOP_OP(name, grain, ...)                                                             \
    VECTORIZED static void name##_range(const void *args, int64_t begin, int64_t end, int thread) \
    {                                                                                             \
        (void)thread;                                                                             \
        const name##_args own = *(const name##_args *)args;                                       \
        __VA_ARGS__;                                                                              \
    }                                                                                             \
    risq_status name##_cpu(const executor *on, const name##_args *args)                           \
    {                                                                                             \
        return cancellable_for(on, args->count, grain, name##_range, args);                       \
    }

#define CPU_REDUCE_LOOP_OP(name, fold, ...)                        \
    CPU_LOOP_OP(name, ROW_GRAIN, {                                 \
        uint64_t lanes[REDUCTION_LANES] = {0};                     \
        __VA_ARGS__;                                               \
        for (int lane = 0; lane < REDUCTION_LANES; lane++)         \
            fold_atomically(&own.result[lane], lanes[lane], fold); \
    })

#define CPU_OP_NAME(name) name##_cpu,
#define DEFINE_CPU_OPS(domain, LIST) const domain##_ops domain##_ops_cpu = {LIST(CPU_OP_NAME)}

#endif
