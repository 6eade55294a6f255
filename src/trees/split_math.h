/* What a split is worth, and how the best one is picked. */
#ifndef TREES_SPLIT_MATH_H
#define TREES_SPLIT_MATH_H

#include <float.h>

#include "trees/gradient.h"

typedef enum split_criterion {
    /* G^2 / (H + lambda): boosting, variance and, over one-hot channels, Gini impurity. */
    CRITERION_SECOND_ORDER,
    /* 2 |G| log(|G| / H): Poisson deviance and, over one-hot channels, entropy. */
    CRITERION_DEVIANCE
} split_criterion;

/* A zero is no penalty or limit. */
typedef struct split_rules {
    double reg_lambda;
    double reg_alpha;
    double gamma;
    double min_child_weight;  /* of all channels together */
    double min_ranked_weight; /* a category with a smaller sum of hessians ranks as 0 */
    double max_delta_step;
    double least_gain; /* a split must gain more than this */
    split_criterion criterion;
    int32_t min_child_rows; /* by the tally channel */
    int32_t min_split_rows;
    int32_t max_cat_to_onehot; /* with fewer categories, a split sets one apart */
    int32_t max_cat_threshold; /* the most categories on a split's smaller side */
    /* Small nodes tie all the time. With this, and `keeps_sums`, a tie between features is drawn by
     * lot, and one across bins that hold no weight goes to their middle. */
    bool shares_ties;
    bool needs_gradients; /* on both sides, so that no Poisson leaf is 0; with CRITERION_DEVIANCE */
} split_rules;

typedef struct value_range {
    double least;
    double most;
} value_range;

PORTABLE value_range any_value(void)
{
    value_range range = {-INFINITY, INFINITY};
    return range;
}

PORTABLE double held_within(value_range range, double value)
{
    return MAX(MIN(value, range.most), range.least);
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
PORTABLE double free_weight(const split_rules *rules, real_pair sum)
{
    if (sum.hessian <= 0)
        return 0;
    return -shrunk_gradient(rules, sum.gradient) / (sum.hessian + rules->reg_lambda);
}

PORTABLE double limit_weight(const split_rules *rules, value_range range, double weight)
{
    if (rules->max_delta_step > 0)
        weight = MAX(MIN(weight, rules->max_delta_step), -rules->max_delta_step);
    return held_within(range, weight);
}

/* The same among the values that are allowed. */
PORTABLE double leaf_weight(const split_rules *rules, value_range range, real_pair sum)
{
    return limit_weight(rules, range, free_weight(rules, sum));
}

/* How one channel of one feature of a node is judged. */
typedef struct judge {
    const split_rules *rules;
    real_pair steps;
    /* False if the criterion is the second order and nothing limits a weight. Ops make it a
     * constant where they can, which removes the rest. */
    bool is_general;
    value_range range;
    int direction;
} judge;

typedef struct leaf_worth {
    double weight;
    double score; /* twice the loss that the weight removes */
} leaf_worth;

PORTABLE leaf_worth judge_leaf(const judge *by, pair_sum coarse)
{
    const split_rules *rules = by->rules;
    real_pair sum = to_real(coarse, by->steps);
    double best = free_weight(rules, sum);
    leaf_worth worth = {best, -shrunk_gradient(rules, sum.gradient) * best};
    if (!by->is_general)
        return worth;
    double weight = worth.weight = limit_weight(rules, by->range, best);
    if (rules->criterion == CRITERION_DEVIANCE)
        worth.score = best != 0 ? 2 * fabs(sum.gradient) * exact_log(fabs(best)) : 0;
    else if (weight != best)
        worth.score = -2 * (sum.gradient * weight + rules->reg_alpha * fabs(weight)) -
                      (sum.hessian + rules->reg_lambda) * weight * weight;
    return worth;
}

/* One way to split a node, summed over the channels. */
typedef struct trial {
    double score;
    int64_t left_hessian;
    int64_t right_hessian;
    bool is_forbidden;
} trial;

/* The splits after one place in a feature's bins. Starts as zeros. */
typedef struct candidate {
    trial missing_right;
    trial missing_left;
    bool has_missing;
} candidate;

PORTABLE trial try_split(const judge *by, pair_sum left, pair_sum total)
{
    pair_sum right = subtract_pairs(total, left);
    leaf_worth low = judge_leaf(by, left);
    leaf_worth high = judge_leaf(by, right);
    trial split = {low.score + high.score, left.hessian, right.hessian,
                   by->is_general && (high.weight - low.weight) * by->direction < 0};
    if (by->is_general && by->rules->needs_gradients)
        split.is_forbidden |= left.gradient == 0 || right.gradient == 0;
    return split;
}

PORTABLE void add_trial(trial *sum, trial split)
{
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the first channel has set it
    sum->score += split.score;
    sum->left_hessian += split.left_hessian;
    sum->right_hessian += split.right_hessian;
    sum->is_forbidden |= split.is_forbidden;
}

/* One channel's sums at a candidate. */
typedef struct candidate_sums {
    pair_sum missing;
    pair_sum through; /* the bins that go left, and the missing one */
    pair_sum total;
} candidate_sums;

PORTABLE pair_sum left_sum(const candidate_sums *sums, bool missing_left)
{
    return missing_left ? sums->through : subtract_pairs(sums->through, sums->missing);
}

PORTABLE void add_to_candidate(candidate *splits, const judge *by, const candidate_sums *sums)
{
    trial split = try_split(by, sums->through, sums->total);
    add_trial(&splits->missing_left, split);
    if (!pair_is_zero(sums->missing)) {
        splits->has_missing = true;
        split = try_split(by, left_sum(sums, false), sums->total);
    }
    add_trial(&splits->missing_right, split);
}

/* The same for the channel whose hessians count rows. */
PORTABLE void tally_candidate(candidate *splits, int32_t least_rows, const candidate_sums *sums)
{
    int64_t left = sums->through.hessian;
    splits->missing_left.is_forbidden |= MIN(left, sums->total.hessian - left) < least_rows;
    left -= sums->missing.hessian;
    splits->missing_right.is_forbidden |= MIN(left, sums->total.hessian - left) < least_rows;
}

/* A split as one integer, larger for a better split, so that the best of a node is a maximum in any
 * order. From the top: the gain's exponent and first 26 bits, then the complements of the feature
 * and the rule, so that ties go to the lowest of each. */
typedef uint64_t split_key;

enum {
    KEY_CONSTANT = 0, /* the rows cannot be told apart */
    KEY_REFUSED = 1,  /* they can, but the rules allow no split */
    RULE_BITS = 11,
    PLACE_BITS = 16 + RULE_BITS,
    PLACE_MASK = (1 << PLACE_BITS) - 1
};

PORTABLE bool key_splits(split_key key)
{
    return key > KEY_REFUSED;
}

PORTABLE double key_gain(split_key key)
{
    return real_of((key & ~(uint64_t)PLACE_MASK) >> 1);
}

/* See tie_rank. */
PORTABLE int key_rank(split_key key)
{
    return (int)((~key & PLACE_MASK) >> RULE_BITS);
}

/* Twice the candidate's place, plus 1 if missing values go left. */
PORTABLE int key_rule(split_key key)
{
    return (int)(~key % (1 << RULE_BITS));
}

/* A gain below this share of the parent's score may be nothing but rounding. */
#define ROUNDING_SHARE 0x1p-47

PORTABLE split_key trial_key(const trial *split, const judge *by, double parent_score, int feature,
                             int rule)
{
    const split_rules *rules = by->rules;
    double gain = split->score - parent_score;
    int64_t lighter = MIN(split->left_hessian, split->right_hessian);
    if (lighter <= 0)
        return KEY_CONSTANT;
    if (split->is_forbidden || (double)lighter * by->steps.hessian < rules->min_child_weight ||
        gain <= rules->least_gain + fabs(parent_score) * ROUNDING_SHARE || gain < rules->gamma)
        return KEY_REFUSED;
    return (bits_of(gain) << 1 | PLACE_MASK) ^ (uint64_t)(feature << RULE_BITS | rule);
}

/* Where a node has seen no missing values, they follow its heavier side. */
PORTABLE split_key candidate_key(const candidate *splits, const judge *by, double parent_score,
                                 int feature, int place)
{
    const trial *left = &splits->missing_left;
    if (!splits->has_missing)
        return trial_key(left, by, parent_score, feature,
                         2 * place + (left->left_hessian > left->right_hessian));
    split_key with_left = trial_key(left, by, parent_score, feature, 2 * place + 1);
    split_key with_right = trial_key(&splits->missing_right, by, parent_score, feature, 2 * place);
    return MAX(with_left, with_right);
}

#endif
