/* A layout's float32 positions: where they start, and the coordinates that they end as. */
#ifndef EMBED_POSITION_MATH_H
#define EMBED_POSITION_MATH_H

#include "core/random.h"
#include "embed/fuzzy_math.h"
#include "primitives/real_matrix.h"

/* For each axis, the greatest of the ordered bits and of their complements. They start as zeros. */
typedef struct find_box_args {
    real_matrix start;
    uint64_t *box;
    int64_t count;
} find_box_args;

PORTABLE void find_box_row(const find_box_args *args, int64_t cell)
{
    uint64_t bits = ordered_bits(matrix_cell(&args->start, args->start.is_double, cell));
    atomic_max64(&args->box[cell % args->start.width * 2], bits);
    atomic_max64(&args->box[cell % args->start.width * 2 + 1], ~bits);
}

/* Each axis runs from 0 to 10. A little noise parts rows that start together. */
typedef struct fill_box_args {
    real_matrix start;
    const uint64_t *box;
    uint64_t seed;
    float *positions;
    int64_t count;
} fill_box_args;

PORTABLE void fill_box_row(const fill_box_args *args, int64_t cell)
{
    const uint64_t *ends = args->box + cell % args->start.width * 2;
    double least = real_of_ordered(~ends[1]), span = real_of_ordered(ends[0]) - least;
    double value = matrix_cell(&args->start, args->start.is_double, cell) - least;
    double noise =
        random_unit(random_draw(args->seed, RANDOM_UMAP_START, (uint64_t)cell, 1).word[0]);
    args->positions[cell] = (float)((span > 0 ? value / span * 10 : 0) + (noise - 0.5) * 2e-4);
}

/* A new row starts at the weighted mean of its neighbours. Its edges lack only their heads. */
typedef struct start_new_rows_args {
    fuzzy_edges edges;
    int32_t k;
    const float *anchors;
    int32_t dimensions;
    float *positions;
    int64_t count;
} start_new_rows_args;

PORTABLE void start_new_rows_row(const start_new_rows_args *args, int64_t cell)
{
    int64_t row = cell / args->dimensions, axis = cell % args->dimensions;
    double sum = 0, total = 0;
    for (int64_t edge = row * args->k; edge < (row + 1) * args->k; edge++) {
        double weight = args->edges.weights[edge] + 1e-30;
        sum += weight * args->anchors[(int64_t)args->edges.tails[edge] * args->dimensions + axis];
        total += weight;
        if (axis == 0)
            args->edges.heads[edge] = (int32_t)row;
    }
    args->positions[cell] = (float)(sum / total);
}

/* A row that equals a training row takes the place of the first such. */
typedef struct write_positions_args {
    const float *positions;
    const float *anchors; /* the same, for the training rows */
    const int32_t *neighbors;
    const double *distances;
    int32_t k;
    real_matrix embedding;
    int64_t count;
} write_positions_args;

PORTABLE void write_positions_row(const write_positions_args *args, int64_t cell)
{
    int64_t dimensions = args->embedding.width, row = cell / dimensions;
    int64_t nearest = args->neighbors[row * args->k];
    bool is_copy =
        args->distances[row * args->k] == 0 && (args->anchors != args->positions || nearest < row);
    set_matrix_cell(&args->embedding, cell,
                    is_copy ? args->anchors[nearest * dimensions + cell % dimensions]
                            : args->positions[cell]);
}

typedef struct narrow_positions_args {
    real_matrix embedding;
    float *positions;
    int64_t count;
} narrow_positions_args;

PORTABLE void narrow_positions_row(const narrow_positions_args *args, int64_t cell)
{
    args->positions[cell] = (float)matrix_cell(&args->embedding, args->embedding.is_double, cell);
}

#endif
