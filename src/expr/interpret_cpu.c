/* The CPU runs each instruction for a block of rows before the next, so that it is decoded once a
 * block and the common ones become vector loops. The arithmetic is run_program's: each case below
 * only tells the compiler which operation or type a loop has. */
#include "core/cpu.h"
#include "expr/ops.h"

enum { BLOCK_ROWS = 128 };

typedef struct block {
    uint64_t bits[REGISTER_COUNT][BLOCK_ROWS];
    uint64_t nulls[REGISTER_COUNT][BLOCK_ROWS]; /* as wide as the bits, to share their vectors */
    int64_t first;
    int count;
} block;

PORTABLE cell get_cell(const block *rows, int number, int i)
{
    return (cell){rows->bits[number][i], rows->nulls[number][i]};
}

PORTABLE void put_cell(block *rows, int number, int i, cell value)
{
    rows->bits[number][i] = value.bits;
    rows->nulls[number][i] = value.is_null;
}

PORTABLE void load_as(block *rows, int target, column_view view, risq_type type)
{
    const column_view plain = {.values = view.values, .stride = 1, .type = type};
    int64_t first = rows->first;
    int count = rows->count;
    if (view.validity || view.stride != 1) {
        view.type = type;
        for (int i = 0; i < count; i++)
            put_cell(rows, target, i, load_cell(&view, first + i));
        return;
    }
#pragma omp simd
    for (int i = 0; i < count; i++)
        put_cell(rows, target, i, load_cell(&plain, first + i));
}

PORTABLE void store_as(const block *rows, int source, program_output output, risq_type type)
{
    int64_t first = rows->first;
    int count = rows->count;
    uint64_t has_null = 0;
    program_output plain = {.values = output.values, .type = type, .null_bits = output.null_bits};
#pragma omp simd reduction(| : has_null)
    for (int i = 0; i < count; i++) {
        store_cell(&plain, first + i, get_cell(rows, source, i));
        has_null |= rows->nulls[source][i];
    }
    for (int i = 0; has_null && output.validity && i < count; i++)
        if (rows->nulls[source][i])
            store_cell(&output, first + i, null_cell());
}

PORTABLE void apply_as(block *rows, const program *code, instruction step, operation what)
{
    int count = rows->count, a = step.operands[0], b = step.operands[1], c = step.operands[2];
    step.operation = (uint8_t)what;
    if (what > DO_DIVIDE && (what < DO_EQUAL || what > DO_NOT) && what != DO_TO_REAL &&
        what != DO_INTEGER_ORDER) {
        for (int i = 0; i < count; i++)
            put_cell(rows, step.target, i,
                     apply(code, &step, get_cell(rows, a, i), get_cell(rows, b, i),
                           get_cell(rows, c, i)));
        return;
    }
    /* These are safe on whatever lies under a null, so they need no branch. */
#pragma omp simd
    for (int i = 0; i < count; i++) {
        cell left = {rows->bits[a][i], false}, right = {rows->bits[b][i], false};
        cell value = apply(code, &step, left, right, left);
        rows->nulls[step.target][i] = value.is_null | rows->nulls[a][i] | rows->nulls[b][i];
        rows->bits[step.target][i] = value.bits;
    }
}

// clang-format off
#define COMMON_TYPES(CASE) \
    CASE(RISQ_BOOL) CASE(RISQ_INT64) CASE(RISQ_FLOAT32) CASE(RISQ_FLOAT64) CASE(RISQ_TEXT)
#define COMMON_OPERATIONS(CASE) \
    CASE(DO_NEGATE) CASE(DO_ADD) CASE(DO_SUBTRACT) CASE(DO_MULTIPLY) CASE(DO_DIVIDE) \
    CASE(DO_EQUAL) CASE(DO_NOT_EQUAL) CASE(DO_LESS) CASE(DO_LESS_OR_EQUAL) CASE(DO_AND) \
    CASE(DO_OR) CASE(DO_IF) CASE(DO_COALESCE) CASE(DO_INTEGER_ORDER) CASE(DO_TO_REAL)
#define LOAD_CASE(type) case type: load_as(rows, step.target, view, type); break;
#define STORE_CASE(type) case type: store_as(rows, step.operands[0], output, type); break;
#define APPLY_CASE(what) case what: apply_as(rows, code, step, what); break;
// clang-format on

VECTORIZED static void load_block(block *rows, const program *code, instruction step)
{
    column_view view = code->inputs[step.value];
    switch (view.type) {
        COMMON_TYPES(LOAD_CASE)
    default:
        load_as(rows, step.target, view, view.type);
    }
}

VECTORIZED static void store_block(const block *rows, const program *code, instruction step)
{
    program_output output = code->outputs[step.value];
    switch (output.type) {
        COMMON_TYPES(STORE_CASE)
    default:
        store_as(rows, step.operands[0], output, output.type);
    }
}

VECTORIZED static void fill_block(block *rows, int target, cell value)
{
    for (int i = 0; i < BLOCK_ROWS; i++)
        put_cell(rows, target, i, value);
}

VECTORIZED static void apply_block(block *rows, const program *code, instruction step)
{
    switch (step.operation) {
        COMMON_OPERATIONS(APPLY_CASE)
    default:
        apply_as(rows, code, step, (operation)step.operation);
    }
}

static void interpret_range(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const program *code = &((const interpret_args *)args)->code;
    block rows;
    for (rows.first = begin; rows.first < end; rows.first += BLOCK_ROWS) {
        rows.count = (int)MIN(end - rows.first, BLOCK_ROWS);
        for (int64_t at = 0; at < code->length; at++) {
            instruction step = code->instructions[at];
            if (step.operation == DO_COLUMN)
                load_block(&rows, code, step);
            else if (step.operation <= DO_NULL)
                fill_block(&rows, step.target, constant_cell(&step));
            else if (step.operation == DO_STORE)
                store_block(&rows, code, step);
            else
                apply_block(&rows, code, step);
        }
    }
}

risq_status interpret_cpu(const executor *on, const interpret_args *args)
{
    return cancellable_for(on, args->count, ROW_GRAIN, interpret_range, args);
}
