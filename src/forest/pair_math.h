/* A random forest as the grower sees it. A row's hessian is its weight in the tree, as an integer,
 * and its gradient is minus that times its target: a label, or 1 in its class's channel. A leaf's
 * value is then the weighted mean, and a node whose labels are all equal gains nothing. */
#ifndef FOREST_PAIR_MATH_H
#define FOREST_PAIR_MATH_H

#include "forest/population_math.h"
#include "trees/frontier.h"

enum {
    /* Labels are rounded to this many bits. With two parts, that leaves the product exact for
     * whole weights below 2^(MOST_PARTS * PART_BITS - LABEL_BITS). */
    LABEL_BITS = 26,
    /* A lighter row's gradient could not tell its label. */
    LEAST_REGRESSION_HESSIAN = 1 << 8
};

typedef struct pair_recipe {
    column_view labels;
    population members;
    int32_t classes;  /* 0 for a regressor */
    int32_t channels; /* without the tally */
    int32_t parts;
    bool has_tally;
    double weight_scale; /* takes weights to below 2^(parts * PART_BITS) */
    double centre;
    double label_scale; /* takes labels, less the centre, to below 2^LABEL_BITS */
} pair_recipe;

/* With two classes the first channel, which monotone constraints look at, is that of class 1. */
PORTABLE int32_t channel_class(int32_t classes, int32_t channel)
{
    return classes == 2 ? 1 - channel : channel;
}

PORTABLE int64_t hessian_of(const pair_recipe *recipe, double weight)
{
    double most = (double)(part_unit(recipe->parts) - 1);
    double least = recipe->classes ? 1 : (int)LEAST_REGRESSION_HESSIAN;
    double scaled = weight * recipe->weight_scale + 0.5;
    return weight > 0 ? (int64_t)MAX(MIN(scaled, most), least) : 0;
}

typedef struct write_forest_pairs_args {
    pair_recipe recipe;
    const int32_t *counts;       /* [tree][member]; NULL to take the members' weights */
    const double *class_weights; /* [tree][class], or NULL */
    coarse_pair *pairs;          /* [tree][channel][part][member] */
    int32_t trees;
    int64_t count;
} write_forest_pairs_args;

PORTABLE void write_forest_pairs_row(const write_forest_pairs_args *args, int64_t member)
{
    const pair_recipe *recipe = &args->recipe;
    int64_t stride = args->count;
    double label = view_real(&recipe->labels, member_row(&recipe->members, member));
    int64_t target = (int64_t)floor((label - recipe->centre) * recipe->label_scale + 0.5);
    target = MAX(MIN(target, (1 << LABEL_BITS) - 1), 1 - (1 << LABEL_BITS));
    coarse_pair *pair = args->pairs + member;
    for (int64_t tree = 0; tree < args->trees; tree++) {
        double weight = args->counts ? args->counts[tree * stride + member]
                                     : member_weight(&recipe->members, member);
        if (args->class_weights)
            weight *= args->class_weights[tree * recipe->classes + target];
        int64_t hessian = hessian_of(recipe, weight);
        for (int32_t channel = 0; channel < recipe->channels; channel++) {
            int64_t pull = !recipe->classes
                               ? (hessian * target + (1 << (LABEL_BITS - 1))) >> LABEL_BITS
                               : hessian * (target == channel_class(recipe->classes, channel));
            store_pair(pair, stride, recipe->parts, -pull, hessian);
            pair += recipe->parts * stride;
        }
        if (recipe->has_tally) {
            store_pair(pair, stride, recipe->parts, 0, hessian > 0);
            pair += recipe->parts * stride;
        }
    }
}

typedef struct value_forest_leaves_args {
    frontier front;
    real_pair steps;
    int32_t leaf_size;
    float *values; /* [node][leaf_size] */
    double *covers;
    int64_t count;
} value_forest_leaves_args;

PORTABLE void value_forest_leaves_row(const value_forest_leaves_args *args, int64_t node)
{
    const frontier *front = &args->front;
    if (node >= front->sizes->nodes || front->branches[node].left)
        return;
    const pair_sum *sums = front->sums + node * front->channels;
    value_range range = range_of(front, (int32_t)node);
    args->covers[node] = to_real(sums[0], args->steps).hessian;
    /* Adding 0 turns the -0 of a class that is absent into 0. */
    for (int32_t i = 0; i < args->leaf_size; i++)
        args->values[node * args->leaf_size + i] =
            finite_float(leaf_weight(&front->rules, range, to_real(sums[i], args->steps))) + 0.0F;
}

#endif
