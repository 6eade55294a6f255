/* The row-wise interpreter: one register program, run for one row.
 *
 * A register is 64 bits and a null flag. Binding has settled every type, so an instruction never
 * looks at one. A real is never NaN in a register: NaN is null. */
#ifndef EXPR_INTERPRETER_H
#define EXPR_INTERPRETER_H

#include "column/view.h"
#include "core/exact_math.h"
#include "expr/calendar.h"
#include "expr/operation.h"

enum { REGISTER_COUNT = 64 };

typedef struct instruction {
    int64_t value;
    uint8_t operation;
    uint8_t target;
    uint8_t operands[MOST_OPERANDS]; /* an absent one repeats the first */
} instruction;

typedef struct program_output {
    void *values;
    uint32_t *validity; /* all ones at first; NULL for reals */
    risq_type type;     /* a float, text, bool, or a type of 8 bytes */
    uint64_t null_bits; /* what the last of these holds for null */
} program_output;

typedef struct program {
    const instruction *instructions;
    int64_t length;
    const column_view *inputs;
    const program_output *outputs;
} program;

typedef struct cell {
    uint64_t bits;
    bool is_null;
} cell;

PORTABLE cell null_cell(void)
{
    cell made = {0, true};
    return made;
}

PORTABLE cell integer_cell(int64_t value)
{
    cell made = {(uint64_t)value, false};
    return made;
}

PORTABLE cell real_cell(double value)
{
    cell made = {bits_of(value), is_nan(value)};
    return made;
}

/* Null if it does not fit. */
PORTABLE cell ticks_cell(__int128 ticks)
{
    return ticks == (int64_t)ticks ? integer_cell((int64_t)ticks) : null_cell();
}

PORTABLE cell load_cell(const column_view *view, int64_t row)
{
    if (type_is_real(view->type))
        return real_cell(view_real(view, row));
    return view_is_valid(view, row) ? integer_cell(view_integer(view, row)) : null_cell();
}

PORTABLE void store_cell(const program_output *output, int64_t row, cell value)
{
    double real = value.is_null ? the_nan() : real_of(value.bits);
    if (output->type == RISQ_FLOAT64)
        ((double *)output->values)[row] = real;
    else if (output->type == RISQ_FLOAT32)
        ((float *)output->values)[row] = narrow_real(real);
    else if (output->type == RISQ_TEXT)
        ((uint32_t *)output->values)[row] = value.is_null ? 0 : (uint32_t)value.bits;
    else if (output->type == RISQ_BOOL)
        ((uint8_t *)output->values)[row] = !value.is_null && value.bits;
    else
        ((uint64_t *)output->values)[row] = value.is_null ? output->null_bits : value.bits;
    if (output->validity && value.is_null)
        atomic_clear32(&output->validity[row / 32], 1U << row % 32);
}

PORTABLE cell real_operation(operation what, double a, double b)
{
    switch (what) {
    case DO_NEGATE:
        return real_cell(-a);
    case DO_ADD:
        return real_cell(a + b);
    case DO_SUBTRACT:
        return real_cell(a - b);
    case DO_MULTIPLY:
        return real_cell(a * b);
    case DO_DIVIDE:
        return b == 0 ? null_cell() : real_cell(a / b);
    case DO_LEAST:
        return real_cell(real_of_ordered(MIN(ordered_bits(a), ordered_bits(b))));
    case DO_GREATEST:
        return real_cell(real_of_ordered(MAX(ordered_bits(a), ordered_bits(b))));
    case DO_ABS:
        return real_cell(fabs(a));
    case DO_LOG:
        return real_cell(exact_log(a));
    case DO_LOG1P:
        return real_cell(exact_log1p(a));
    case DO_EXP:
        return real_cell(exact_exp(a));
    case DO_SQRT:
        return real_cell(sqrt(a));
    case DO_FLOOR:
        return real_cell(floor(a));
    case DO_CEIL:
        return real_cell(ceil(a));
    case DO_ROUND:
        return real_cell(rint(a));
    case DO_EQUAL:
        return integer_cell(a == b);
    case DO_NOT_EQUAL:
        return integer_cell(a != b);
    case DO_LESS:
        return integer_cell(a < b);
    case DO_LESS_OR_EQUAL:
        return integer_cell(a <= b);
    default:
        return integer_cell(a == 0);
    }
}

PORTABLE int64_t calendar_field(operation what, int64_t seconds)
{
    const int64_t thursday = 3; /* 1970-01-01 */
    int64_t days = floor_division(seconds, DAY_SECONDS);
    if (what == DO_MINUTE)
        return floor_remainder(seconds, 3600) / 60;
    if (what == DO_HOUR)
        return floor_remainder(seconds, DAY_SECONDS) / 3600;
    if (what == DO_WEEKDAY)
        return floor_remainder(days + thursday, 7);
    civil_date date = date_of_days(days);
    return what == DO_DAY ? date.day : what == DO_MONTH ? date.month : date.year;
}

/* Whole seconds and their fraction are kept apart, so the unit of the times leaves no trace. */
PORTABLE double time_difference(int64_t a, int64_t b, int64_t in_nanoseconds)
{
    int64_t a_rate = in_nanoseconds & 1 ? NANOSECONDS : MICROSECONDS;
    int64_t b_rate = in_nanoseconds & 2 ? NANOSECONDS : MICROSECONDS;
    int64_t seconds = floor_division(a, a_rate) - floor_division(b, b_rate);
    int64_t fraction = floor_remainder(a, a_rate) * (NANOSECONDS / a_rate) -
                       floor_remainder(b, b_rate) * (NANOSECONDS / b_rate);
    int borrow = (seconds > 0 && fraction < 0) - (seconds < 0 && fraction > 0);
    return (double)(seconds - borrow) + (double)(fraction + borrow * NANOSECONDS) / NANOSECONDS;
}

PORTABLE cell add_seconds(int64_t ticks, double seconds, int64_t rate)
{
    if (!(fabs(seconds) < 0x1p62))
        return null_cell();
    double whole = floor(seconds);
    return ticks_cell((__int128)(int64_t)whole * rate + ticks +
                      (int64_t)rint((seconds - whole) * (double)rate));
}

PORTABLE double integer_order(uint64_t a, uint64_t b, int64_t are_unsigned)
{
    __int128 difference = (are_unsigned & 1 ? (__int128)a : (int64_t)a) -
                          (are_unsigned & 2 ? (__int128)b : (int64_t)b);
    return (difference > 0) - (difference < 0);
}

/* Three-valued: the deciding value wins over null. */
PORTABLE cell logical_operation(bool deciding, cell a, cell b)
{
    if ((!a.is_null && (real_of(a.bits) != 0) == deciding) ||
        (!b.is_null && (real_of(b.bits) != 0) == deciding))
        return integer_cell(deciding);
    return a.is_null || b.is_null ? null_cell() : integer_cell(!deciding);
}

PORTABLE cell apply(const program *code, const instruction *step, cell a, cell b, cell c)
{
    operation what = (operation)step->operation;
    if (what == DO_AND || what == DO_OR)
        return logical_operation(what == DO_OR, a, b);
    if (what == DO_IF)
        return a.is_null ? a : real_of(a.bits) != 0 ? b : c;
    if (what == DO_COALESCE)
        return a.is_null ? b : a;
    if (what == DO_IS_NULL)
        return integer_cell(a.is_null);
    if (a.is_null || b.is_null)
        return null_cell();
    if (what <= DO_NOT)
        return real_operation(what, real_of(a.bits), real_of(b.bits));
    int64_t whole = (int64_t)a.bits;
    switch (what) {
    case DO_INTEGER_ORDER:
        return real_cell(integer_order(a.bits, b.bits, step->value));
    case DO_TIME_DIFFERENCE:
        return real_cell(time_difference(whole, (int64_t)b.bits, step->value));
    case DO_TO_REAL:
        return real_cell(step->value ? (double)a.bits : (double)whole);
    case DO_ADD_SECONDS:
        return add_seconds(whole, real_of(b.bits), step->value);
    case DO_SCALE:
        return ticks_cell((__int128)whole * step->value);
    case DO_LOOK_UP:
        return load_cell(&code->inputs[step->value], whole);
    default:
        return integer_cell(calendar_field(what, floor_division(whole, step->value)));
    }
}

PORTABLE cell constant_cell(const instruction *step)
{
    return step->operation == DO_NULL ? null_cell() : integer_cell(step->value);
}

PORTABLE cell read_register(const uint64_t *registers, uint64_t nulls, int number)
{
    cell held = {registers[number], (bool)(nulls >> number & 1)};
    return held;
}

PORTABLE void run_program(const program *code, int64_t row)
{
    uint64_t registers[REGISTER_COUNT];
    uint64_t nulls = 0;
    for (int64_t at = 0; at < code->length; at++) {
        const instruction step = code->instructions[at];
        cell result;
        if (step.operation == DO_COLUMN) {
            result = load_cell(&code->inputs[step.value], row);
        } else if (step.operation <= DO_NULL) {
            result = constant_cell(&step);
        } else if (step.operation == DO_STORE) {
            store_cell(&code->outputs[step.value], row,
                       read_register(registers, nulls, step.operands[0]));
            continue;
        } else {
            result = apply(code, &step, read_register(registers, nulls, step.operands[0]),
                           read_register(registers, nulls, step.operands[1]),
                           read_register(registers, nulls, step.operands[2]));
        }
        registers[step.target] = result.bits;
        nulls = (nulls & ~(UINT64_C(1) << step.target)) | (uint64_t)result.is_null << step.target;
    }
}

#endif
