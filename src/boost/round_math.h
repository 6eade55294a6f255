/* The steps of a round of boosting that are independent for each row or node. Arrays of rows are
 * [output][row]. */
#ifndef BOOST_ROUND_MATH_H
#define BOOST_ROUND_MATH_H

#include "boost/target_math.h"
#include "core/random.h"
#include "trees/shelf_math.h"

/* The lanes that hold the largest magnitudes after gradient-based sampling, which reweights. */
enum { REWEIGHTED_LANES = 2 };

/* What changes from round to round is on the device, so that one recording serves them all. Ops
 * that have other work keep it up, since even the smallest kernel costs 1% of a round. */
typedef struct round_state {
    uint64_t gathered[REDUCTION_LANES]; /* the largest magnitudes so far; zeros between rounds */
    uint64_t largest[REDUCTION_LANES];  /* those that fix the round's grids */
    int64_t first_tree;
    uint32_t number; /* from 0, counting an earlier model's rounds */
    double learning_rate;
} round_state;

PORTABLE gradient_pair weighted_pair(real_pair slopes, double weight)
{
    gradient_pair pair = {finite_float(weight * slopes.gradient),
                          (float)MIN(weight * slopes.hessian, (double)FLT_MAX)};
    return pair;
}

PORTABLE void put_pair(gradient_pair *place, gradient_pair pair, uint64_t *lanes)
{
    *place = pair;
    lanes[LARGEST_GRADIENT] = fold_max(lanes[LARGEST_GRADIENT], bits_of(fabsf(pair.gradient)));
    lanes[LARGEST_HESSIAN] = fold_max(lanes[LARGEST_HESSIAN], bits_of(pair.hessian));
}

/* Adds the previous round's trees to the margins, and differentiates the loss there. */
typedef struct compute_gradients_args {
    loss_function loss;
    row_targets wanted;
    row_margins margins;
    gradient_pair *pairs;
    int64_t count;
    uint64_t *result;
} compute_gradients_args;

PORTABLE void compute_gradients_row(const compute_gradients_args *args, int64_t row,
                                    uint64_t *lanes)
{
    double label = args->wanted.labels[row];
    double weight = weight_of(&args->wanted, row);
    for (int32_t output = 0; output < args->margins.outputs; output++) {
        double margin = advance_margin(&args->margins, output, row);
        put_pair(&args->pairs[output * args->count + row],
                 weighted_pair(derivatives_of(&args->loss, output, label, margin), weight), lanes);
    }
}

/* The same for softmax. The exponentials wait in the pairs until their total is known. */
typedef compute_gradients_args compute_class_gradients_args;

PORTABLE void compute_class_gradients_row(const compute_gradients_args *args, int64_t row,
                                          uint64_t *lanes)
{
    const row_margins *margins = &args->margins;
    double largest = -DBL_MAX;
    double total = 0;
    for (int32_t output = 0; output < margins->outputs; output++) {
        double margin = advance_margin(margins, output, row);
        largest = MAX(largest, margin);
    }
    for (int32_t output = 0; output < margins->outputs; output++) {
        int64_t at = output * args->count + row;
        float odds = (float)exact_exp(start_of(margins, output, row) + margins->sums[at] - largest);
        args->pairs[at].gradient = odds;
        total += odds;
    }
    double label = args->wanted.labels[row];
    double weight = weight_of(&args->wanted, row);
    for (int32_t output = 0; output < margins->outputs; output++) {
        gradient_pair *place = &args->pairs[output * args->count + row];
        real_pair slopes = share_derivatives(place->gradient / total, label == output, 2);
        put_pair(place, weighted_pair(slopes, weight), lanes);
    }
}

/* A caller's own derivatives for one output. */
typedef struct given_pairs {
    column_view gradients;
    column_view hessians;
    const int32_t *rows; /* NULL for all */
} given_pairs;

enum { BAD_GRADIENT_LANE, BAD_HESSIAN_LANE, NEGATIVE_HESSIAN_LANE };

typedef struct examine_pairs_args {
    given_pairs given;
    int64_t count;
    uint64_t *result;
} examine_pairs_args;

PORTABLE void examine_pairs_row(const examine_pairs_args *args, int64_t row, uint64_t *lanes)
{
    int64_t from = args->given.rows ? args->given.rows[row] : row;
    double hessian = view_real(&args->given.hessians, from);
    if (!(fabs(view_real(&args->given.gradients, from)) <= FLT_MAX))
        note_faulty_row(&lanes[BAD_GRADIENT_LANE], from);
    if (!(fabs(hessian) <= FLT_MAX))
        note_faulty_row(&lanes[BAD_HESSIAN_LANE], from);
    if (hessian < 0)
        note_faulty_row(&lanes[NEGATIVE_HESSIAN_LANE], from);
}

/* Takes the place of compute_gradients, for one output. */
typedef struct read_pairs_args {
    given_pairs given;
    row_margins margins;
    int32_t output;
    gradient_pair *pairs;
    int64_t count;
    uint64_t *result;
} read_pairs_args;

PORTABLE void read_pairs_row(const read_pairs_args *args, int64_t row, uint64_t *lanes)
{
    int64_t from = args->given.rows ? args->given.rows[row] : row;
    double hessian = view_real(&args->given.hessians, from);
    real_pair slopes = pair_of(view_real(&args->given.gradients, from), MAX(hessian, 0));
    advance_margin(&args->margins, args->output, row);
    put_pair(&args->pairs[args->output * args->count + row], weighted_pair(slopes, 1), lanes);
}

/* One draw has the noise for four rows, so an item is four rows. They go by their numbers among all
 * workers' rows, so a worker's first and last items may reach past its own. */
enum { ROWS_PER_DRAW = 4 };

typedef struct own_rows {
    int64_t first; /* among all */
    int64_t count;
} own_rows;

/* At least one, since the first has other work. */
PORTABLE int64_t draws_over(own_rows own)
{
    return (own.first % ROWS_PER_DRAW + own.count) / ROWS_PER_DRAW + 1;
}

PORTABLE int64_t row_of_draw(own_rows own, int64_t item, int word)
{
    return item * ROWS_PER_DRAW - (own.first & (ROWS_PER_DRAW - 1)) + word;
}

PORTABLE bool is_own(own_rows own, int64_t row)
{
    return (uint64_t)row < (uint64_t)own.count;
}

PORTABLE random_words draw_for(uint64_t seed, random_purpose purpose, const round_state *round,
                               int32_t output, own_rows own, int64_t item)
{
    uint64_t number = (uint64_t)own.first / ROWS_PER_DRAW + (uint64_t)item;
    return random_draw(seed, purpose, (uint64_t)output << 32 | number, round->number);
}

/* Puts the pairs on the coarse grid. It also takes the uniform sample, by zeroing the others. */
typedef struct round_gradients_args {
    gradient_pair *pairs;
    coarse_pair *coarse; /* [output][part][row] */
    int32_t outputs;
    int32_t parts;
    own_rows own;
    const uint64_t *largest; /* among the round's `gathered` */
    round_state *round;
    uint64_t seed;
    double share; /* of the rows to keep */
    int64_t count;
} round_gradients_args;

PORTABLE void round_output(const round_gradients_args *args, int32_t output, int64_t item)
{
    real_pair inverse_steps = coarse_steps(args->largest, args->parts, -1);
    random_words noise =
        draw_for(args->seed, RANDOM_GRADIENT_ROUNDING, args->round, output, args->own, item);
    int64_t first = row_of_draw(args->own, item, 0);
    gradient_pair *source = args->pairs + output * args->own.count;
    coarse_pair *target = args->coarse + args->own.count * output * args->parts;
    gradient_pair pairs[ROWS_PER_DRAW];
    UNROLL
    for (int i = 0; i < ROWS_PER_DRAW; i++)
        pairs[i] = source[MAX(MIN(first + i, args->own.count - 1), 0)];
    if (args->share < 1) {
        random_words lots =
            draw_for(args->seed, RANDOM_ROW_SAMPLE, args->round, output, args->own, item);
        uint32_t limit = (uint32_t)(args->share * 0x1p32);
        UNROLL
        for (int i = 0; i < ROWS_PER_DRAW; i++) {
            float kept = lots.word[i] < limit ? 1.0F : 0.0F;
            pairs[i].gradient *= kept;
            pairs[i].hessian *= kept;
            if (is_own(args->own, first + i))
                source[first + i] = pairs[i];
        }
    }
    UNROLL
    for (int i = 0; i < ROWS_PER_DRAW; i++)
        if (is_own(args->own, first + i))
            to_coarse(pairs[i], inverse_steps, noise.word[i], args->parts, target + first + i,
                      args->own.count);
}

PORTABLE void round_gradients_row(const round_gradients_args *args, int64_t item)
{
    for (int32_t output = 0; output < args->outputs && args->own.count > 0; output++)
        round_output(args, output, item);
    if (item == 0) {
        args->round->largest[LARGEST_GRADIENT] = args->largest[LARGEST_GRADIENT];
        args->round->largest[LARGEST_HESSIAN] = args->largest[LARGEST_HESSIAN];
    }
}

/* Gives the leaves their Newton steps, clears their sums, and readies the next round's state. */
typedef struct value_leaves_args {
    frontier front;
    round_state *round;
    int fine_bits;
    pair_sum *sums;
    float *values;
    double *covers;
    bool shelves; /* the values are final, so it also does the work of shelve_nodes */
    shelve_nodes_args shelving;
    int64_t count; /* the most nodes that a round can have */
} value_leaves_args;

PORTABLE void value_leaves_row(const value_leaves_args *args, int64_t node)
{
    round_state *round = args->round;
    if (node == 0) {
        for (int lane = 0; lane < REDUCTION_LANES; lane++)
            round->gathered[lane] = 0;
        round->first_tree += args->front.trees;
        round->number++;
    }
    if (node >= args->front.sizes->nodes)
        return;
    real_pair sum = to_real(args->sums[node], fine_steps(round->largest, args->fine_bits, 1));
    double weight = leaf_weight(&args->front.rules, range_of(&args->front, (int32_t)node), sum);
    bool is_light_root =
        node < args->front.trees && sum.hessian < args->front.rules.min_child_weight;
    pair_sum nothing = {0, 0};
    args->sums[node] = nothing;
    args->values[node] = is_light_root ? 0 : finite_float(round->learning_rate * weight);
    args->covers[node] = sum.hessian;
    if (args->shelves)
        shelve_nodes_row(&args->shelving, node);
}

#endif
