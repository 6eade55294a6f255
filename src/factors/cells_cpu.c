/* Row-wise programs, an instruction at a time for a block of places that stays in the cache. */
#include "core/cpu.h"
#include "factors/ops.h"

enum { BLOCK = 512, BLOCKS_A_PIECE = 8 };

/* An operand's values: where they are, or else in `room`. */
PORTABLE const float *find_operand(const cell_step *step, int64_t first, int count, float *room)
{
    if (step->source == FROM_ARRAY && first >= step->shift)
        return step->array + (first - step->shift);
    if (step->source == FROM_ARRAY) {
        for (int i = 0; i < count; i++)
            room[i] = first + i < step->shift ? null_float() : step->array[first + i - step->shift];
    } else {
        const float constant = step->constant;
        for (int i = 0; i < count; i++)
            room[i] = constant;
    }
    return room;
}

/* `out` may be either operand. */
PORTABLE void operate_on_block(operation what, const float *a, const float *b, int count,
                               float *out)
{
#define OPERATE(name)                                                \
    case name:                                                       \
        _Pragma("omp simd") for (int i = 0; i < count; i++) out[i] = \
            operate_on_floats(name, a[i], b[i]);                     \
        break;
    switch (what) {
        QUICK_CELL_OPERATIONS(
            OPERATE) // NOLINT(bugprone-branch-clone): it does not see into the loops
        SLOW_CELL_OPERATIONS(OPERATE)
    default:
        break;
    }
#undef OPERATE
}

// NOLINTBEGIN(clang-analyzer-core.*): a program pushes what it pops, and leaves one value
PORTABLE void run_block(const factor_task *task, const uint8_t *is_present, int64_t first,
                        int count)
{
    _Alignas(CACHE_LINE) float rooms[CELL_STACK + 1][BLOCK];
    const float *stack[CELL_STACK] = {rooms[0]};
    int top = -1;
    for (const cell_step *step = task->steps; step < task->steps + task->step_count; step++) {
        if (step->operation == DO_COLUMN) {
            top++;
            stack[top] = find_operand(step, first, count, rooms[top]);
            continue;
        }
        const float *last = stack[top], *other = last;
        if (step->operation == DO_IF) {
            top -= 2;
            const float *condition = stack[top], *chosen = stack[top + 1];
#pragma omp simd
            for (int i = 0; i < count; i++)
                rooms[top][i] = choose_float(condition[i], chosen[i], last[i]);
        } else {
            if (step->source == FROM_STACK)
                other = stack[--top];
            else if (step->source != FROM_NOWHERE)
                other = find_operand(step, first, count, rooms[CELL_STACK]);
            operate_on_block(step->operation, step->swaps ? other : last,
                             step->swaps ? last : other, count, rooms[top]);
        }
        stack[top] = rooms[top];
    }
    float *restrict out = task->out + first;
    const float *result = stack[0];
    if (is_present) {
        for (int i = 0; i < count; i++)
            out[i] = settle_float(result[i], is_present[first + i]);
    } else {
        for (int i = 0; i < count; i++)
            out[i] = settle_float(result[i], true);
    }
}
// NOLINTEND(clang-analyzer-core.*)

/* The tasks take turns on each piece, since they often read the same arrays. */
VECTORIZED static void run_places(const void *given, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const run_cell_programs_args *args = given;
    for (int64_t task = 0; task < args->task_count; task++)
        for (int64_t first = begin; first < end; first += BLOCK)
            run_block(&args->tasks[task], args->is_present, first, (int)MIN(end - first, BLOCK));
}

risq_status run_cell_programs_cpu(const executor *on, const run_cell_programs_args *args)
{
    return cancellable_for(on, args->cells, (int64_t)BLOCK * BLOCKS_A_PIECE, run_places, args);
}
