/* Passes over a graph's islands, its connected parts, which are all solved at once.
 *
 * A *block* has a few functions on the rows, [row][width] in float32, with a width that is a
 * multiple of BLOCK_LANES. Every sum has one order, so the bits are the same on every device. */
#ifndef EMBED_SPECTRAL_MATH_H
#define EMBED_SPECTRAL_MATH_H

#include "core/random.h"
#include "embed/fuzzy_math.h"
#include "primitives/real_matrix.h"
#include "primitives/union_find.h"

enum { BLOCK_LANES = 8 };

/* One memory transaction on a card, and one register on the host. */
typedef struct __attribute__((aligned(32))) block_lanes {
    float lane[BLOCK_LANES];
} block_lanes;

/* Edges that the layout will hardly ever use are left out. */
typedef struct pruned_graph {
    const int32_t *starts;
    fuzzy_edges edges;
    float least_weight;
} pruned_graph;

PORTABLE float pruned_weight(const pruned_graph *graph, int32_t edge)
{
    float weight = graph->edges.weights[edge];
    return weight < graph->least_weight ? 0 : weight;
}

typedef struct join_islands_args {
    pruned_graph graph;
    int32_t *parents;
    int64_t count;
} join_islands_args;

PORTABLE void join_islands_row(const join_islands_args *args, int64_t edge)
{
    int32_t head = args->graph.edges.heads[edge], tail = args->graph.edges.tails[edge];
    if (tail < head && pruned_weight(&args->graph, (int32_t)edge) > 0)
        join_sets(args->parents, head, tail);
}

/* Rows of one island: members[begin] up to members[end]. */
typedef struct island_piece {
    int32_t begin;
    int32_t end;
    int32_t island;
} island_piece;

typedef struct sum_points_args {
    real_matrix points;
    const int32_t *members;
    const island_piece *pieces;
    double *sums; /* [piece][column] */
    int64_t count;
} sum_points_args;

PORTABLE void sum_points_row(const sum_points_args *args, int64_t item)
{
    island_piece piece = args->pieces[item / args->points.width];
    double sum = 0;
    for (int32_t i = piece.begin; i < piece.end; i++)
        sum += matrix_at(&args->points, args->members[i], (int32_t)(item % args->points.width));
    args->sums[item] = sum;
}

typedef struct sum_degrees_args {
    pruned_graph graph;
    float *degrees;
    int64_t count;
} sum_degrees_args;

PORTABLE void sum_degrees_row(const sum_degrees_args *args, int64_t row)
{
    double sum = 0;
    for (int32_t edge = args->graph.starts[row]; edge < args->graph.starts[row + 1]; edge++)
        sum += pruned_weight(&args->graph, edge);
    args->degrees[row] = (float)sum;
}

/* Uniform, with a variance of 1. */
typedef struct draw_uniform_args {
    uint64_t seed;
    float *values;
    int64_t count;
} draw_uniform_args;

PORTABLE void draw_uniform_row(const draw_uniform_args *args, int64_t cell)
{
    uint32_t word = random_draw(args->seed, RANDOM_UMAP_START, (uint64_t)cell, 0).word[0];
    args->values[cell] = (float)((random_unit(word) - 0.5) * 3.4641016151377544);
}

/* In many dimensions, and among equal rows, a few rows are the neighbours of thousands. So that no
 * thread has all such a row's edges, each aligned run that has one head is summed beforehand. */
enum { RUN_EDGES = 32 };

/* Chebyshev's polynomial of `degree` in scale * P + shift, where P takes the weighted mean over a
 * row's neighbours. */
typedef struct island_filter {
    float scale;
    float shift;
    int32_t degree;
} island_filter;

/* Step `step` of that recurrence overwrites the block before the current one with the next. With no
 * filters it writes P times the current one. */
typedef struct walk_args {
    pruned_graph graph;
    const float *degrees;
    const int32_t *islands; /* of each row */
    int32_t solved;         /* the later islands are left as they are */
    const island_filter *filters;
    int32_t step;
    int32_t lane_sets; /* in a row of a block */
    const block_lanes *current;
    block_lanes *other;
    block_lanes *run_sums;
    int64_t count;
} walk_args, sum_runs_args, walk_rows_args;

PORTABLE bool is_walking(const walk_args *args, int32_t row)
{
    int32_t island = args->islands[row];
    return island < args->solved && (!args->filters || args->step < args->filters[island].degree);
}

PORTABLE void add_edges(const walk_args *args, int32_t begin, int32_t end, int32_t set,
                        block_lanes *sum)
{
    enum { TOGETHER = 4 }; /* loads in flight */
    for (int32_t first = begin; first < end; first += TOGETHER) {
        block_lanes values[TOGETHER];
        float weights[TOGETHER];
        UNROLL
        for (int i = 0; i < TOGETHER; i++) {
            int32_t edge = MIN(first + i, end - 1);
            float weight = pruned_weight(&args->graph, edge);
            weights[i] = first + i < end ? weight : 0;
            values[i] =
                args->current[(int64_t)args->graph.edges.tails[edge] * args->lane_sets + set];
        }
        UNROLL
        for (int i = 0; i < TOGETHER; i++)
            for (int lane = 0; lane < BLOCK_LANES; lane++)
                sum->lane[lane] += weights[i] * values[i].lane[lane];
    }
}

PORTABLE void sum_runs_row(const walk_args *args, int64_t item)
{
    int32_t first = (int32_t)(item / args->lane_sets) * RUN_EDGES;
    int32_t head = args->graph.edges.heads[first];
    if (args->graph.starts[head + 1] < first + RUN_EDGES || !is_walking(args, head))
        return;
    block_lanes sum = {{0}};
    add_edges(args, first, first + RUN_EDGES, (int32_t)(item % args->lane_sets), &sum);
    args->run_sums[item] = sum;
}

PORTABLE void walk_rows_row(const walk_args *args, int64_t item)
{
    int32_t row = (int32_t)(item / args->lane_sets), set = (int32_t)(item % args->lane_sets);
    block_lanes own = args->current[item], next = {{0}}, before = {{0}};
    if (!is_walking(args, row)) {
        args->other[item] = own;
        return;
    }
    int32_t begin = args->graph.starts[row], end = args->graph.starts[row + 1];
    int32_t first_run = (int32_t)ceiling_division(begin, RUN_EDGES), end_run = end / RUN_EDGES;
    bool has_runs = first_run < end_run;
    add_edges(args, begin, has_runs ? first_run * RUN_EDGES : end, set, &next);
    for (int64_t run = first_run; run < end_run; run++) {
        block_lanes sum = args->run_sums[run * args->lane_sets + set];
        for (int lane = 0; lane < BLOCK_LANES; lane++)
            next.lane[lane] += sum.lane[lane];
    }
    add_edges(args, has_runs ? end_run * RUN_EDGES : end, end, set, &next);
    island_filter filter = {1, 0, 1};
    if (args->filters)
        filter = args->filters[args->islands[row]];
    if (args->step > 0)
        before = args->other[item];
    float twice = args->step > 0 ? 2 : 1;
    float scale = twice * filter.scale / args->degrees[row], shift = twice * filter.shift;
    for (int lane = 0; lane < BLOCK_LANES; lane++)
        next.lane[lane] = scale * next.lane[lane] + shift * own.lane[lane] - before.lane[lane];
    args->other[item] = next;
}

/* For each piece, sums over its rows of degree * f * g, where f is one of the block's functions or
 * 1, and g is one of them or of the walked ones: [piece][width + 1][2 * width]. */
typedef struct sum_pairs_args {
    const block_lanes *block;
    const block_lanes *walked;
    int32_t lane_sets;
    const float *degrees;
    const int32_t *members;
    const island_piece *pieces;
    double *sums;
    int64_t count; /* of sets of lanes */
} sum_pairs_args;

PORTABLE void sum_pairs_row(const sum_pairs_args *args, int64_t item)
{
    int64_t sets = args->lane_sets, width = sets * BLOCK_LANES, set = item % (2 * sets);
    int32_t first = (int32_t)(item / (2 * sets) % (width + 1));
    island_piece piece = args->pieces[item / (2 * sets) / (width + 1)];
    const block_lanes *seconds = set < sets ? args->block + set : args->walked + (set - sets);
    double sums[BLOCK_LANES] = {0};
    for (int32_t i = piece.begin; i < piece.end; i++) {
        int64_t row = args->members[i];
        double factor = args->degrees[row];
        if (first < width)
            factor *= args->block[row * sets + first / BLOCK_LANES].lane[first % BLOCK_LANES];
        block_lanes second = seconds[row * sets];
        for (int lane = 0; lane < BLOCK_LANES; lane++)
            sums[lane] += factor * second.lane[lane];
    }
    for (int lane = 0; lane < BLOCK_LANES; lane++)
        args->sums[item * BLOCK_LANES + lane] = sums[lane];
}

/* Each island's new functions are combinations of the old ones and of 1. */
typedef struct turn_block_args {
    const float *block;
    int32_t width;
    const int32_t *islands;
    int32_t solved;
    const double *factors; /* [island][new function][width + 1] */
    float *turned;
    int64_t count;
} turn_block_args;

PORTABLE void turn_block_row(const turn_block_args *args, int64_t cell)
{
    int64_t width = args->width, row = cell / width, island = args->islands[row];
    double sum = args->block[cell];
    if (island < args->solved) {
        const double *factors = args->factors + (island * width + cell % width) * (width + 1);
        sum = factors[width];
        for (int64_t i = 0; i < width; i++)
            sum += factors[i] * args->block[row * width + i];
    }
    args->turned[cell] = (float)sum;
}

/* A function that is all on a few rows would leave the others no room, so it is clipped. */
typedef struct place_islands_args {
    const float *block;
    int32_t width;
    const int32_t *islands;
    const double *centres; /* [island][dimension] */
    const double *radii;
    real_matrix start;
    int64_t count;
} place_islands_args;

PORTABLE void place_islands_row(const place_islands_args *args, int64_t cell)
{
    const double most = 4;
    int64_t dimensions = args->start.width, row = cell / dimensions, axis = cell % dimensions;
    int64_t island = args->islands[row];
    double value = args->block[row * args->width + axis];
    set_matrix_cell(&args->start, cell,
                    args->centres[island * dimensions + axis] +
                        args->radii[island] * MAX(MIN(value, most), -most) / 2);
}

#endif
