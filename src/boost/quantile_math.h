/* A quantile of the residuals in each leaf of one tree, by radix selection: a pass tallies one
 * digit of the float32 residuals that agree with the digits found so far, and picks the next.
 *
 * As in XGBoost, rows of equal weight give the value at rank alpha * (n + 1), interpolated between
 * two rows; weighted ones give the least value with alpha of the weight at or below it. */
#ifndef BOOST_QUANTILE_MATH_H
#define BOOST_QUANTILE_MATH_H

#include "boost/round_math.h"

enum { RESIDUAL_BITS = 32, NEIGHBOURS = 2 };

/* For the two rows on either side of a leaf's quantile. While their digits agree, they share the
 * first one's buckets. */
typedef struct rank_search {
    uint64_t ranks[NEIGHBOURS]; /* from 1, among rows with these digits; 0 if the leaf has none */
    uint32_t digits[NEIGHBOURS];
    double fraction; /* of the way from the first to the second */
} rank_search;

typedef struct quantile_search {
    rank_search *nodes;
    uint64_t *buckets; /* [node][neighbour][digit]; zeros between passes */
    int32_t most_nodes;
    int digit_bits;
} quantile_search;

/* The rows of a tree; or with no `leaves`, the labels themselves, as one leaf. */
typedef struct residual_rows {
    row_targets wanted;
    row_margins margins; /* whose sums lack only this tree */
    int32_t output;
    const int32_t *leaves;
    const gradient_pair *pairs; /* with `leaves`: a hessian is a weight, and 0 if not sampled */
    const uint64_t *largest;    /* bounds the weights as it does hessians */
    bool is_weighted;
    int64_t all_rows; /* of all workers */
} residual_rows;

PORTABLE uint32_t residual_key(double residual)
{
    return ordered_float(finite_float(residual));
}

typedef struct tally_digits_args {
    residual_rows source;
    quantile_search search;
    int bits_found;
    int64_t count;
    uint64_t *buckets;
} tally_digits_args;

PORTABLE tally_entry tally_digits_row(const tally_digits_args *args, int64_t row)
{
    const residual_rows *source = &args->source;
    int64_t at = source->output * args->count + row;
    int64_t leaf = 0;
    double residual = source->wanted.labels[row];
    if (source->leaves) {
        leaf = source->leaves[at];
        residual -= start_of(&source->margins, source->output, row) + source->margins.sums[at];
    }
    int bits = args->search.digit_bits;
    uint32_t key = residual_key(residual) >> (RESIDUAL_BITS - args->bits_found - bits);
    const uint32_t *digits = args->search.nodes[leaf].digits;
    int neighbour = args->bits_found > 0 && key >> bits != digits[0];
    tally_entry entry = {((leaf * NEIGHBOURS + neighbour) << bits) + (key & ((1U << bits) - 1)), 0};
    if (neighbour && key >> bits != digits[1])
        return entry;
    double weight = source->leaves ? source->pairs[at].hessian : weight_of(&source->wanted, row);
    entry.amount = weight > 0;
    if (source->is_weighted)
        entry.amount +=
            (uint64_t)(weight *
                       fine_steps(source->largest, fine_bits(source->all_rows), -1).hessian);
    return entry;
}

typedef struct pick_digits_args {
    quantile_search search;
    int bits_found;
    double alpha;
    bool is_weighted;
    const int32_t *nodes; /* how many are in use; NULL for one */
    const double *rate;   /* multiplies the quantiles; NULL for 1 */
    float *values;        /* written by the last pass, where a leaf has rows */
    int64_t count;
} pick_digits_args;

PORTABLE rank_search begin_search(const pick_digits_args *args, const uint64_t *buckets)
{
    uint64_t total = 0;
    for (int digit = 0; digit < 1 << args->search.digit_bits; digit++)
        total += buckets[digit];
    /* Each weight has been rounded up, which must not carry a quantile past an exact tie. */
    double rank = args->is_weighted ? args->alpha * (double)total * (1 - 0x1p-30) + 1
                                    : args->alpha * ((double)total + 1);
    uint64_t below = (uint64_t)rank;
    bool is_between = !args->is_weighted && below >= 1 && below < total;
    below = MIN(MAX(below, 1), total);
    rank_search search = {{below, below + is_between}, {0, 0}, is_between ? rank - floor(rank) : 0};
    return search;
}

PORTABLE void pick_digit(const uint64_t *buckets, int bits, uint64_t *rank, uint32_t *digits)
{
    uint64_t through = 0;
    uint64_t passed = 0;
    uint32_t picked = 0;
    for (int digit = 0; digit < 1 << bits; digit++) {
        through += buckets[digit];
        picked += through < *rank;
        passed = through < *rank ? through : passed;
    }
    *rank -= passed;
    *digits = *digits << bits | picked;
}

PORTABLE void pick_digits_row(const pick_digits_args *args, int64_t node)
{
    if (args->nodes && node >= *args->nodes)
        return;
    int bits = args->search.digit_bits;
    uint64_t *buckets = args->search.buckets + (node * NEIGHBOURS << bits);
    rank_search search = args->bits_found ? args->search.nodes[node] : begin_search(args, buckets);
    if (search.ranks[0]) {
        int apart = search.digits[0] != search.digits[1];
        pick_digit(buckets, bits, &search.ranks[0], &search.digits[0]);
        pick_digit(buckets + (apart << bits), bits, &search.ranks[1], &search.digits[1]);
        for (int i = 0; i < (1 + apart) << bits; i++)
            buckets[i] = 0;
    }
    args->search.nodes[node] = search;
    if (search.ranks[0] && args->bits_found + bits == RESIDUAL_BITS) {
        double low = float_of_ordered(search.digits[0]);
        double quantile = low + search.fraction * (float_of_ordered(search.digits[1]) - low);
        args->values[node] = finite_float((args->rate ? *args->rate : 1) * quantile);
    }
}

/* The leaves under a node. On the way down, `range` becomes what they are allowed. */
typedef struct subtree_values {
    value_range range;
    double mean;
    double cover;
} subtree_values;

/* Makes refitted leaves obey monotone constraints again. Each constrained split gets a border that
 * neither side may cross: midway between the sides' nearest leaves, which moves none that are in
 * order, but never beyond either side's mean. One item does all the round's nodes. */
typedef struct order_leaves_args {
    frontier front;
    const double *covers;
    subtree_values *subtrees;
    float *values;
    int64_t count; /* 1 */
} order_leaves_args;

PORTABLE subtree_values join_subtrees(const subtree_values *a, const subtree_values *b)
{
    double cover = a->cover + b->cover;
    subtree_values both = {{MIN(a->range.least, b->range.least), MAX(a->range.most, b->range.most)},
                           a->mean + (b->mean - a->mean) * (cover > 0 ? b->cover / cover : 0.5),
                           cover};
    return both;
}

PORTABLE void part_subtrees(const subtree_values *parent, int direction, subtree_values *children)
{
    subtree_values *lower = &children[direction < 0];
    subtree_values *higher = &children[direction >= 0];
    value_range means = {lower->mean, higher->mean};
    double border = means.least <= means.most
                        ? held_within(means, (lower->range.most + higher->range.least) / 2)
                        : parent->mean;
    lower->range = higher->range = parent->range;
    if (direction)
        lower->range.most = higher->range.least = held_within(parent->range, border);
}

PORTABLE void order_leaves_row(const order_leaves_args *args, int64_t item)
{
    const branch *branches = args->front.branches;
    subtree_values *subtrees = args->subtrees;
    int32_t nodes = args->front.sizes[item].nodes;
    for (int32_t node = nodes - 1; node >= 0; node--) {
        int32_t left = branches[node].left;
        double value = args->values[node];
        subtree_values leaf = {{value, value}, value, args->covers[node]};
        subtrees[node] = left ? join_subtrees(&subtrees[left], &subtrees[left + 1]) : leaf;
    }
    for (int32_t node = 0; node < nodes; node++) {
        branch split = branches[node];
        if (split.left)
            part_subtrees(&subtrees[node], args->front.limits.directions[split.feature],
                          &subtrees[split.left]);
        else
            args->values[node] = (float)held_within(subtrees[node].range, args->values[node]);
    }
}

#endif
