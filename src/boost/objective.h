/* The steps of a round of boosting that are independent for each row or node. */
#ifndef BOOST_OBJECTIVE_H
#define BOOST_OBJECTIVE_H

#include "boost/target_math.h"
#include "core/random.h"
#include "core/reduction.h"
#include "ensemble/link.h"
#include "trees/frontier.h"

/* Keeps a row that is fitted to the last bit from having no weight at all. */
#define LEAST_HESSIAN 1e-16

/* What changes from round to round is on the device, so that one recording serves them all. */
typedef struct round_state {
    uint64_t largest[REDUCTION_LANES];
    uint32_t number; /* from 1 */
} round_state;

typedef struct begin_round_args {
    round_state *round;
    int64_t count;
} begin_round_args;

PORTABLE void begin_round_row(const begin_round_args *args, int64_t row)
{
    args->round[row].largest[LARGEST_GRADIENT] = 0;
    args->round[row].largest[LARGEST_HESSIAN] = 0;
    args->round[row].number++;
}

/* Adds the previous tree to the margins, and differentiates the loss there. */
typedef struct compute_gradients_args {
    risq_objective objective;
    row_targets wanted;
    double intercept;
    double *margins; /* without the intercept */
    const int32_t *leaves;
    const float *values;
    gradient_pair *pairs;
    int64_t count;
    uint64_t *result;
} compute_gradients_args;

PORTABLE void compute_gradients_row(const compute_gradients_args *args, int64_t row,
                                    uint64_t *lanes)
{
    double label = args->wanted.labels[row];
    double weight = weight_of(&args->wanted, row);
    double margin = args->margins[row] + args->values[args->leaves[row]];
    link_function link = args->objective == RISQ_OBJECTIVE_LOGISTIC ? LINK_LOGISTIC : LINK_IDENTITY;
    double prediction = link_one(link, args->intercept + margin);
    double curvature = args->objective == RISQ_OBJECTIVE_LOGISTIC
                           ? MAX(prediction * (1 - prediction), LEAST_HESSIAN)
                           : 1;
    gradient_pair pair = {finite_float(weight * (prediction - label)), (float)(weight * curvature)};
    args->margins[row] = margin;
    args->pairs[row] = pair;
    lanes[LARGEST_GRADIENT] = fold_max(lanes[LARGEST_GRADIENT], bits_of(fabsf(pair.gradient)));
    lanes[LARGEST_HESSIAN] = fold_max(lanes[LARGEST_HESSIAN], bits_of(pair.hessian));
}

/* One draw has the noise for four rows, so an item is four rows. */
enum { ROWS_PER_DRAW = 4 };

typedef struct round_gradients_args {
    const gradient_pair *pairs;
    coarse_pair *coarse; /* [part][row] */
    int32_t parts;
    int64_t rows;
    const round_state *round;
    uint64_t seed;
    int64_t count;
} round_gradients_args;

PORTABLE void round_gradients_row(const round_gradients_args *args, int64_t item)
{
    real_pair inverse_steps = coarse_steps(args->round->largest, args->parts, -1);
    random_words noise =
        random_draw(args->seed, RANDOM_GRADIENT_ROUNDING, (uint64_t)item, args->round->number);
    int64_t first = item * ROWS_PER_DRAW;
    gradient_pair pairs[ROWS_PER_DRAW];
    UNROLL
    for (int i = 0; i < ROWS_PER_DRAW; i++)
        pairs[i] = args->pairs[MIN(first + i, args->rows - 1)];
    UNROLL
    for (int i = 0; i < ROWS_PER_DRAW; i++)
        if (first + i < args->rows)
            to_coarse(pairs[i], inverse_steps, noise.word[i], args->parts, args->coarse + first + i,
                      args->rows);
}

/* Gives the leaves their values and covers, and clears their sums. */
typedef struct finish_tree_args {
    frontier front;
    double learning_rate;
    int fine_bits;
    pair_sum *sums;
    float *values;
    double *covers;
    int64_t count; /* the most nodes that a tree can have */
} finish_tree_args;

PORTABLE void finish_tree_row(const finish_tree_args *args, int64_t node)
{
    const frontier *front = &args->front;
    if (node >= front->sizes->nodes)
        return;
    real_pair sum = to_real(args->sums[node], fine_steps(front->largest, args->fine_bits, 1));
    double weight = leaf_weight(&front->rules, range_of(front, (int32_t)node), sum);
    pair_sum nothing = {0, 0};
    args->sums[node] = nothing;
    args->values[node] = finite_float(args->learning_rate * weight);
    args->covers[node] = sum.hessian;
}

#endif
