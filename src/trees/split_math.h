/* What a split is worth, and how the best one is picked. */
#ifndef TREES_SPLIT_MATH_H
#define TREES_SPLIT_MATH_H

#include <float.h>

#include "bins/page.h"
#include "trees/gradient.h"

/* A split must gain more than this whatever gamma is, as in XGBoost. */
#define LEAST_GAIN 1e-6

typedef struct split_rules {
    double reg_lambda;
    double reg_alpha;
    double gamma;
    double min_child_weight;
} split_rules;

/* A node of a growing tree. */
typedef struct __attribute__((aligned(8))) branch {
    int32_t left;     /* the right child follows it; 0 in a leaf */
    uint16_t feature; /* no model has more */
    uint16_t rule;    /* twice the last bin that goes left, plus 1 if missing values go left */
} branch;

/* If missing values go right, their bin wraps around to the top: this needs no branch. */
PORTABLE bool goes_right(branch split, int bin)
{
    unsigned shift = !(split.rule & 1);
    return bin - shift >= (split.rule >> 1) + 1 - shift;
}

PORTABLE float finite_float(double value)
{
    return (float)MAX(MIN(value, (double)FLT_MAX), -(double)FLT_MAX);
}

PORTABLE double shrunk_gradient(const split_rules *rules, double gradient)
{
    double size = fabs(gradient) - rules->reg_alpha;
    return copysign(MAX(size, 0), gradient);
}

/* The value that minimises a leaf's penalised second-order loss. */
PORTABLE double leaf_weight(const split_rules *rules, real_pair sum)
{
    if (sum.hessian <= 0)
        return 0;
    return -shrunk_gradient(rules, sum.gradient) / (sum.hessian + rules->reg_lambda);
}

/* Twice the loss that this value removes. */
PORTABLE double leaf_score(const split_rules *rules, real_pair sum)
{
    return -shrunk_gradient(rules, sum.gradient) * leaf_weight(rules, sum);
}

/* One way to split a node, summed over the channels. */
typedef struct trial {
    double score;
    int64_t left_hessian;
    int64_t right_hessian;
} trial;

/* The splits after one bin of a feature. Starts as zeros. */
typedef struct candidate {
    trial missing_right;
    trial missing_left;
    bool has_missing;
} candidate;

PORTABLE trial try_split(const split_rules *rules, real_pair steps, pair_sum left, pair_sum total)
{
    pair_sum right = subtract_pairs(total, left);
    trial split = {leaf_score(rules, to_real(left, steps)) +
                       leaf_score(rules, to_real(right, steps)),
                   left.hessian, right.hessian};
    return split;
}

PORTABLE void add_trial(trial *sum, trial split)
{
    sum->score += split.score;
    sum->left_hessian += split.left_hessian;
    sum->right_hessian += split.right_hessian;
}

/* Adds a channel. `through` is the sum of the bins up to the candidate's, MISSING_BIN included. */
PORTABLE void add_to_candidate(candidate *splits, const split_rules *rules, real_pair steps,
                               pair_sum missing, pair_sum through, pair_sum total)
{
    trial split = try_split(rules, steps, through, total);
    add_trial(&splits->missing_left, split);
    if (missing.gradient != 0 || missing.hessian != 0) {
        splits->has_missing = true;
        split = try_split(rules, steps, subtract_pairs(through, missing), total);
    }
    add_trial(&splits->missing_right, split);
}

/* A split as one integer, larger for a better split and 0 for none, so that the best of a node is a
 * maximum in any order. From the top: the gain's exponent and first 26 bits, then the complements
 * of the feature and the rule, so that ties go to the lowest of each. */
typedef uint64_t split_key;

enum { RULE_BITS = 11, PLACE_BITS = 16 + RULE_BITS, PLACE_MASK = (1 << PLACE_BITS) - 1 };

PORTABLE double key_gain(split_key key)
{
    return real_of((key & ~(uint64_t)PLACE_MASK) >> 1);
}

PORTABLE branch key_branch(split_key key, int32_t left)
{
    uint32_t place = ~key & PLACE_MASK;
    branch split = {left, (uint16_t)(place >> RULE_BITS), (uint16_t)(place % (1 << RULE_BITS))};
    return split;
}

PORTABLE split_key trial_key(const trial *split, const split_rules *rules, real_pair steps,
                             double parent_score, int feature, int rule)
{
    double gain = split->score - parent_score;
    int64_t lighter = MIN(split->left_hessian, split->right_hessian);
    if (lighter <= 0 || (double)lighter * steps.hessian < rules->min_child_weight ||
        gain <= LEAST_GAIN || gain < rules->gamma)
        return 0;
    return (bits_of(gain) << 1 | PLACE_MASK) ^ (uint64_t)(feature << RULE_BITS | rule);
}

/* Where a node has seen no missing values, they follow its heavier side. */
PORTABLE split_key candidate_key(const candidate *splits, const split_rules *rules, real_pair steps,
                                 double parent_score, int feature, int bin)
{
    const trial *left = &splits->missing_left;
    if (!splits->has_missing)
        return trial_key(left, rules, steps, parent_score, feature,
                         2 * bin + (left->left_hessian > left->right_hessian));
    split_key with_left = trial_key(left, rules, steps, parent_score, feature, 2 * bin + 1);
    split_key with_right =
        trial_key(&splits->missing_right, rules, steps, parent_score, feature, 2 * bin);
    return MAX(with_left, with_right);
}

#endif
