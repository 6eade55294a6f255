/* Compiling terms into a register program, and running it over every row.
 *
 * The registers are a cache of terms: one that is still there is not computed again, and the least
 * recently used makes way. Operands that wait for a sibling are pinned. Computing the most
 * demanding operand first (Sethi and Ullman, 1970) keeps those to a logarithm of the expression's
 * size, far below REGISTER_COUNT. */
#include "expr/binding.h"
#include "expr/ops.h"

enum { NO_REGISTER = -1 };

typedef struct term_state {
    int demand;      /* registers that computing it takes */
    int64_t program; /* the one that the rest is about */
    int held_in;
    int32_t input; /* its column's number among the program's inputs, plus 1 */
} term_state;

/* What a binding keeps from one program to the next. Each array has an item for each term. */
typedef struct compiling {
    int32_t term_count;
    int64_t programs;
    term_state *states;
    int32_t *path; /* the terms being computed, outermost first */
    int *progress; /* how many operands of each are done */
} compiling;

typedef struct compiler {
    risq_context *context;
    binding *bound;
    int64_t rows;
    compiling *kept;
    struct {
        int32_t term;
        int pins;
        int64_t last_use;
    } registers[REGISTER_COUNT];
    instruction *instructions;
    int64_t length;
    column_view *inputs;
    int32_t input_count;
    program_output *outputs;
    int32_t output_count;
} compiler;

/* Lists a term's operands, the most demanding first. Returns their number. */
static int order_operands(const compiler *c, const term *whole, int32_t ordered[MOST_OPERANDS])
{
    const term_state *states = c->kept->states;
    int count = 0;
    for (; count < MOST_OPERANDS && whole->operands[count] != NO_OPERAND; count++) {
        int32_t operand = whole->operands[count];
        int at = count;
        for (; at > 0 && states[ordered[at - 1]].demand < states[operand].demand; at--)
            ordered[at] = ordered[at - 1];
        ordered[at] = operand;
    }
    return count;
}

static risq_status start_compiler(risq_context *context, binding *bound, compiler *c)
{
    if (!bound->compiling)
        TRY(OWNED_ARRAY(context, bound, bound->compiling, 1));
    compiling *kept = bound->compiling;
    *c = (compiler){.context = context, .bound = bound, .rows = bound->rows, .kept = kept};
    kept->programs++;
    for (int i = 0; i < REGISTER_COUNT; i++)
        c->registers[i].term = NO_OPERAND;
    for (; kept->term_count < bound->term_count; kept->term_count++) {
        TRY(GROW_ARRAY(context, bound, kept->states, kept->term_count));
        TRY(GROW_ARRAY(context, bound, kept->path, kept->term_count));
        TRY(GROW_ARRAY(context, bound, kept->progress, kept->term_count));
        int32_t operands[MOST_OPERANDS];
        int count = order_operands(c, &bound->terms[kept->term_count], operands), demand = 1;
        for (int i = 0; i < count; i++)
            demand = MAX(demand, kept->states[operands[i]].demand + i);
        kept->states[kept->term_count] = (term_state){.demand = demand};
    }
    return RISQ_OK;
}

static term_state *state_of(const compiler *c, int32_t number)
{
    term_state *state = &c->kept->states[number];
    if (state->program != c->kept->programs)
        *state = (term_state){state->demand, c->kept->programs, .held_in = NO_REGISTER};
    return state;
}

static risq_status input_number(compiler *c, int32_t number, int64_t *input)
{
    if (!state_of(c, number)->input) {
        term *reader = &c->bound->terms[number];
        TRY(bound_column(c->context, c->bound, reader->column, &reader->column));
        TRY(GROW_ARRAY(c->context, scope_owner(c->context), c->inputs, c->input_count));
        c->inputs[c->input_count++] = reader->column->view;
        state_of(c, number)->input = c->input_count;
    }
    *input = state_of(c, number)->input - 1;
    return RISQ_OK;
}

static risq_status append(compiler *c, instruction step)
{
    TRY(GROW_ARRAY(c->context, scope_owner(c->context), c->instructions, c->length));
    c->instructions[c->length++] = step;
    return RISQ_OK;
}

static void pin(compiler *c, int32_t number, int change)
{
    int held_in = state_of(c, number)->held_in;
    c->registers[held_in].pins += change;
    c->registers[held_in].last_use = c->length + 1;
}

static int take_register(compiler *c, int32_t number)
{
    int oldest = 0;
    for (int i = 1; i < REGISTER_COUNT; i++)
        if (c->registers[oldest].pins ||
            (!c->registers[i].pins && c->registers[i].last_use < c->registers[oldest].last_use))
            oldest = i;
    if (c->registers[oldest].term != NO_OPERAND)
        state_of(c, c->registers[oldest].term)->held_in = NO_REGISTER;
    c->registers[oldest].term = number;
    state_of(c, number)->held_in = oldest;
    return oldest;
}

/* Its operands are in registers, pinned. */
static risq_status emit(compiler *c, int32_t number)
{
    const term *whole = &c->bound->terms[number];
    instruction step = {.operation = (uint8_t)whole->operation, .value = whole->value};
    for (int i = 0; i < MOST_OPERANDS; i++) {
        int32_t operand = whole->operands[i];
        step.operands[i] =
            operand == NO_OPERAND ? step.operands[0] : (uint8_t)state_of(c, operand)->held_in;
        if (operand != NO_OPERAND)
            pin(c, operand, -1);
    }
    if (whole->column)
        TRY(input_number(c, number, &step.value));
    step.target = (uint8_t)take_register(c, number);
    return append(c, step);
}

/* Leaves `root` in a register, pinned. Not recursive: a long sum is thousands of terms deep. */
static risq_status compute(compiler *c, int32_t root)
{
    int32_t *path = c->kept->path;
    int *progress = c->kept->progress;
    path[0] = root;
    progress[0] = 0;
    for (int32_t depth = 0; depth >= 0;) {
        int32_t number = path[depth];
        if (state_of(c, number)->held_in == NO_REGISTER) {
            int32_t operands[MOST_OPERANDS];
            if (progress[depth] < order_operands(c, &c->bound->terms[number], operands)) {
                path[depth + 1] = operands[progress[depth]++];
                progress[++depth] = 0;
                continue;
            }
            TRY(emit(c, number));
        }
        pin(c, number, +1);
        depth--;
    }
    return RISQ_OK;
}

static risq_status store(compiler *c, int32_t number, program_output output)
{
    TRY(GROW_ARRAY(c->context, scope_owner(c->context), c->outputs, c->output_count));
    c->outputs[c->output_count] = output;
    TRY(compute(c, number));
    pin(c, number, -1);
    return append(c, (instruction){.operation = DO_STORE,
                                   .operands = {(uint8_t)state_of(c, number)->held_in},
                                   .value = c->output_count++});
}

risq_status compile_terms(risq_context *context, binding *bound, const int32_t *terms,
                          const program_output *outputs, int32_t count, program *code)
{
    compiler c;
    TRY(start_compiler(context, bound, &c));
    for (int32_t i = 0; i < count; i++)
        TRY(store(&c, terms[i], outputs[i]));
    *code = (program){c.instructions, c.length, c.inputs, c.outputs};
    return RISQ_OK;
}

static risq_status add_output(compiler *c, int32_t number, risq_type type,
                              const risq_column **column)
{
    risq_context *context = c->context;
    risq_column *made;
    TRY(column_allocate(context, type, c->rows, &made));
    TRY(column_set_dictionary(context, made, c->bound->terms[number].dictionary));
    program_output output = {.values = made->values->memory, .type = type};
    if (!type_is_real(type)) {
        buffer *bitmap;
        TRY(buffer_create(context, ceiling_division(made->rows, 32) * 4, &bitmap));
        TRY(fill_memory(context, bitmap->memory, 0xFF, bitmap->size));
        TRY(column_set_validity(context, made, bitmap, 0));
        output.validity = bitmap->memory;
    }
    *column = made;
    return store(c, number, output);
}

static risq_status run(const compiler *c)
{
    risq_context *context = c->context;
    if (c->output_count == 0)
        return RISQ_OK;
    program code = {.length = c->length};
    TRY(UPLOAD(context, code.instructions, c->instructions, c->length));
    TRY(UPLOAD(context, code.inputs, c->inputs, c->input_count));
    TRY(UPLOAD(context, code.outputs, c->outputs, c->output_count));
    return RUN(context, expr, interpret, .code = code, .count = c->rows);
}

static risq_status evaluate_rows(risq_context *context, binding *bound, int32_t wanted,
                                 int64_t rows, const risq_column **column)
{
    const term *whole = &bound->terms[wanted];
    if (whole->operation == DO_COLUMN)
        return bound_column(context, bound, whole->column, column);
    compiler c;
    TRY(start_compiler(context, bound, &c));
    c.rows = rows;
    TRY(add_output(&c, wanted, whole->type, column));
    return run(&c);
}

risq_status evaluate_term(risq_context *context, binding *bound, int32_t wanted,
                          const risq_column **column)
{
    return evaluate_rows(context, bound, wanted, bound->rows, column);
}

risq_status evaluate_node(risq_context *context, binding *bound, int32_t number,
                          const risq_column **column)
{
    *column = NULL;
    if (number == NO_OPERAND)
        return RISQ_OK;
    int32_t wanted = bound->term_of_node[number];
    int64_t rows = bound->tables[bound->graph->nodes[number].table]->rows;
    if (bound->terms[wanted].operation != DO_NULL)
        return evaluate_rows(context, bound, wanted, rows, column);
    risq_column *nulls;
    TRY(column_of_nulls(context, rows, &nulls));
    *column = nulls;
    return RISQ_OK;
}

risq_status evaluate_typed(risq_context *context, binding *bound, const risq_type *types,
                           const risq_column **columns)
{
    const graph *parsed = bound->graph;
    compiler c;
    TRY(start_compiler(context, bound, &c));
    for (int32_t i = 0; i < parsed->expression_count; i++)
        if (!columns[i])
            TRY(add_output(&c, bound->term_of_node[parsed->expressions[i].root], types[i],
                           &columns[i]));
    return run(&c);
}

/* Whether a node's column, once it is supplied, holds floats as a program would write them. */
static bool is_computed_window(const graph *parsed, const node *root)
{
    return root->operation == DO_WINDOW &&
           !IS_AMONG(graph_shape(parsed, root).function, PICKING_WINDOWS);
}

risq_status evaluate_listed(risq_context *context, binding *bound, expression_list wanted,
                            risq_type type, const risq_column **columns)
{
    const graph *parsed = bound->graph;
    compiler c;
    TRY(start_compiler(context, bound, &c));
    for (int32_t place = 0; place < wanted.count; place++) {
        int32_t i = listed_expression(wanted, place);
        int32_t number = bound->number_of_expression[i];
        columns[i] = bound->terms[number].column;
        bool is_window = is_computed_window(parsed, &parsed->nodes[parsed->expressions[i].root]);
        if (bound->terms[number].type == RISQ_TEXT)
            TRY(add_output(&c, number, RISQ_TEXT, &columns[i]));
        else if (!is_window || !columns[i] || columns[i]->view.type != type)
            TRY(add_output(&c, number, type, &columns[i]));
    }
    return run(&c);
}

risq_status evaluate_expressions(risq_context *context, binding *bound, risq_type type,
                                 const risq_column **columns)
{
    expression_list all = {NULL, bound->graph->expression_count};
    return evaluate_listed(context, bound, all, type, columns);
}
