/* The ops behind evaluate.h. */
#ifndef ENSEMBLE_OPS_H
#define ENSEMBLE_OPS_H

#include "core/backend.h"
#include "ensemble/result.h"
#include "ensemble/shap_math.h"

RISQ_BEGIN

/* Rows [first, end) of a frame. */
typedef struct walked_rows {
    const column_view *views;
    int32_t features;
    int64_t first;
    int64_t end;
} walked_rows;

/* `roots` starts at the first tree to walk. For RISQ_OUTPUT_LEAVES, the result is [row][tree]. */
typedef struct walk_trees_args {
    linked_trees trees;
    int32_t tree_count;
    walked_rows rows;
    result_writer writer;
} walk_trees_args;

/* A round has a tree for each output. */
typedef struct walk_heaps_args {
    heap_trees trees;
    int32_t rounds;
    walked_rows rows;
    result_writer writer;
} walk_heaps_args;

/* Some rows as SHAP reads them, filled out to whole blocks by repeating the last. */
typedef struct shap_rows {
    float *values;    /* [block][feature][row] */
    int64_t *credits; /* [block][output][feature][row] */
    int32_t features;
    int32_t outputs;
} shap_rows;

PORTABLE int64_t place_in_blocks(int64_t row, int64_t item, int64_t items)
{
    return (row / SHAP_BLOCK * items + item) * SHAP_BLOCK + row % SHAP_BLOCK;
}

typedef struct block_values_args {
    walked_rows rows;
    float *values;
    int64_t count;
} block_values_args;

PORTABLE void block_values_row(const block_values_args *args, int64_t at)
{
    const walked_rows *rows = &args->rows;
    int64_t line = at / SHAP_BLOCK;
    int64_t row = rows->first + line / rows->features * SHAP_BLOCK + at % SHAP_BLOCK;
    args->values[at] =
        (float)view_real(&rows->views[line % rows->features], MIN(row, rows->end - 1));
}

typedef struct weigh_edges_args {
    const edge_shares *shares;
    at_points points;
    at_points point_weights;
    edge_weights *weights;
    int64_t count;
} weigh_edges_args;

PORTABLE void weigh_edges_row(const weigh_edges_args *args, int64_t edge)
{
    edge_weights weights;
    UNROLL
    for (int i = 0; i < PASS_POINTS; i++)
        weigh_edge_at(args->shares[edge], args->points.at[i], args->point_weights.at[i], i,
                      &weights);
    args->weights[edge] = weights;
}

/* Adds one pass over some trees to one output's credits, for rows [first, end) of `rows`, of which
 * `first` starts a block. */
typedef struct explain_trees_args {
    const shap_edge *edges;
    const edge_weights *weights;
    const int32_t *starts; /* each tree's first edge, and the end */
    const uint32_t *sets;
    int32_t tree_count;
    int32_t output;
    double scale;
    shap_rows rows;
    int64_t first;
    int64_t end;
    frame_word *stacks; /* stack_words for each row of a block, for each worker */
    int64_t stack_words;
    int64_t workers; /* at least the CPU's threads; a card's warps */
} explain_trees_args;

PORTABLE void explain_row(const explain_trees_args *args, int32_t tree, int64_t row,
                          frame_word *stack, int32_t stride)
{
    const shap_rows *rows = &args->rows;
    int64_t features = rows->features;
    const shap_walk walk = {
        args->edges,
        args->weights,
        args->sets,
        rows->values + place_in_blocks(row, 0, features),
        rows->credits + place_in_blocks(row, args->output * features, rows->outputs * features),
        args->scale,
        stack,
        stride};
    explain_tree(&walk, args->starts[tree], args->starts[tree + 1]);
}

/* An item for each cell of the result from `first_row` on, which is the first of `rows`. */
typedef struct write_contributions_args {
    shap_rows rows;
    const int32_t *numbers; /* each column's feature, or -1 if no split reads it */
    int32_t width;
    const double *scales;   /* one an output */
    const double *expected; /* likewise: the sum of the trees' means */
    margin_rule rule;
    int64_t first_row;
    double *result; /* of all the frame's rows */
    int64_t count;
} write_contributions_args;

PORTABLE void write_contributions_row(const write_contributions_args *args, int64_t cell)
{
    int64_t features = args->rows.features, outputs = args->rows.outputs;
    int64_t line = cell / (args->width + 1), column = cell % (args->width + 1);
    int64_t row = line / outputs;
    int32_t output = (int32_t)(line % outputs);
    double value = 0;
    if (column == args->width) {
        value = margin_of(&args->rule, args->first_row + row, output, args->expected[output]);
    } else if (args->numbers[column] >= 0) {
        int64_t item = output * features + args->numbers[column];
        int64_t credit = args->rows.credits[place_in_blocks(row, item, outputs * features)];
        value = averaged(&args->rule, (double)credit / args->scales[output]);
    }
    args->result[args->first_row * outputs * (args->width + 1) + cell] = value;
}

// clang-format off
#define ENSEMBLE_OPS(OP)  \
    OP(walk_trees)        \
    OP(walk_heaps)        \
    OP(block_values)      \
    OP(weigh_edges)       \
    OP(explain_trees)     \
    OP(write_contributions)
// clang-format on
DECLARE_OPS(ensemble, ENSEMBLE_OPS)

RISQ_END

#endif
