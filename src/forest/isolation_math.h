/* Growing isolation trees a level at a time: the steps that are independent for each item.
 *
 * An *item* is one sampled row of one tree, and knows the node that it has reached. A tree's nodes
 * are a heap: the root is 1, and the children of n are 2n and 2n + 1. Items tell their nodes what
 * they hold by atomic maxima and sums, so their order does not matter.
 *
 * A node splits on the first feature, in a random order of its own, on which its items differ. To
 * find that, each item goes down the order until it differs from one *witness* item of the node,
 * which is usually at once. */
#ifndef FOREST_ISOLATION_MATH_H
#define FOREST_ISOLATION_MATH_H

#include <float.h>

#include "column/sparse_math.h"
#include "forest/population_math.h"
#include "trees/feature_rules.h"

/* Starts as zeros. Minima are kept as the maxima of complements. */
typedef struct isolation_node {
    int32_t items;
    uint32_t witness;
    uint32_t rank; /* complemented: the feature's place in the node's order; 0 in a leaf */
    int32_t feature;
    uint32_t lowest; /* complemented; these two are codes of the values that are not missing */
    uint32_t highest;
    uint32_t has_missing;
    uint32_t missing_left; /* if it has any */
    float threshold;
} isolation_node;

typedef struct isolation_batch {
    const column_view *views; /* NULL if the rows are sparse */
    sparse_view sparse;
    double absent;
    const int32_t *rows;     /* [tree][sample]: each item's row */
    const int32_t *features; /* [tree][feature_count]; NULL for all */
    uint32_t *places;        /* [tree][sample]: each item's node; 0 once it is in a leaf */
    isolation_node *nodes;   /* [tree][heap_size] */
    int64_t first_tree;
    uint64_t seed;
    int64_t heap_size;
    int32_t samples;
    int32_t feature_count;
} isolation_batch;

/* Keeps a tree's uses of random numbers apart. */
typedef enum isolation_use { USE_ROWS, USE_FEATURES, USE_NODE_ORDER, USE_THRESHOLD } isolation_use;

/* `index` is below 2^62. */
PORTABLE random_words isolation_draw(uint64_t seed, int64_t tree, isolation_use use, uint64_t index)
{
    return random_draw(seed, RANDOM_ISOLATION, (uint64_t)use << 62 | index, (uint32_t)tree);
}

/* What `shuffled` takes to make a random order. */
PORTABLE uint64_t order_key(uint64_t seed, int64_t tree, isolation_use use, uint64_t index)
{
    random_words words = isolation_draw(seed, tree, use, index);
    return random_number(&words, 0);
}

typedef struct draw_isolation_picks_args {
    population members;
    bool replaces;
    isolation_use use;
    uint64_t seed;
    int64_t first_tree;
    int32_t picks; /* a tree */
    int32_t *picked;
    int64_t count;
} draw_isolation_picks_args;

/* Without replacement, the members' weights must be equal. */
PORTABLE void draw_isolation_picks_row(const draw_isolation_picks_args *args, int64_t item)
{
    int64_t tree = args->first_tree + item / args->picks;
    int64_t index = item % args->picks;
    int64_t member;
    if (args->replaces) {
        random_words words = isolation_draw(args->seed, tree, args->use, (uint64_t)index);
        member = member_at(&args->members, random_number(&words, 0));
    } else {
        member = shuffled((int32_t)index, (int32_t)args->members.count,
                          order_key(args->seed, tree, args->use, 0));
    }
    args->picked[item] = (int32_t)member_row(&args->members, member);
}

typedef struct race_members_args {
    population members;
    uint64_t seed;
    int64_t tree;
    uint64_t *times;
    int32_t *rows;
    int64_t count;
} race_members_args;

/* Exponential times with the weights as rates. The first k to finish are a weighted sample without
 * replacement (Efraimidis and Spirakis, 2006). */
PORTABLE void race_members_row(const race_members_args *args, int64_t member)
{
    uint32_t word = isolation_draw(args->seed, args->tree, USE_ROWS, (uint64_t)member).word[0];
    args->times[member] = bits_of(-exact_log(random_unit(word)) / args->members.weights[member]);
    args->rows[member] = (int32_t)member_row(&args->members, member);
}

PORTABLE uint32_t item_code(const isolation_batch *batch, int64_t item, int32_t feature)
{
    int32_t row = batch->rows[item];
    return ordered_float((float)(batch->views
                                     ? view_real(&batch->views[feature], row)
                                     : sparse_value(&batch->sparse, row, feature, batch->absent)));
}

PORTABLE isolation_node *heap_node(const isolation_batch *batch, int64_t tree, uint32_t place)
{
    return &batch->nodes[tree * batch->heap_size + place];
}

/* The feature at `rank` in a node's order. */
PORTABLE int32_t ranked_feature(const isolation_batch *batch, int64_t tree, uint32_t place,
                                uint32_t rank)
{
    uint64_t key = order_key(batch->seed, batch->first_tree + tree, USE_NODE_ORDER, place);
    int32_t index = shuffled((int32_t)rank, batch->feature_count, key);
    return batch->features ? batch->features[tree * batch->feature_count + index] : index;
}

/* The arguments of every step over a batch's items, or over the nodes of one depth. */
typedef struct isolation_step {
    isolation_batch batch;
    int32_t depth;
    int64_t count;
} isolation_step;

typedef isolation_step descend_items_args, seek_difference_args, name_features_args,
    span_items_args, cut_nodes_args;

/* Moves an item to its node at `depth`, and enters it there. */
PORTABLE void descend_items_row(const isolation_step *args, int64_t item)
{
    const isolation_batch *batch = &args->batch;
    int64_t tree = item / batch->samples;
    uint32_t place = args->depth ? batch->places[item] : 1;
    if (args->depth && place) {
        const isolation_node *node = heap_node(batch, tree, place);
        uint32_t code = item_code(batch, item, node->feature);
        bool goes_right =
            code == ORDERED_NAN ? !node->missing_left : code >= ordered_float(node->threshold);
        place = node->rank ? 2 * place + goes_right : 0;
    }
    batch->places[item] = place;
    if (place) {
        atomic_add32(&heap_node(batch, tree, place)->items, 1);
        atomic_max32(&heap_node(batch, tree, place)->witness, (uint32_t)(item % batch->samples));
    }
}

PORTABLE void seek_difference_row(const isolation_step *args, int64_t item)
{
    const isolation_batch *batch = &args->batch;
    int64_t tree = item / batch->samples;
    uint32_t place = batch->places[item];
    isolation_node *node = heap_node(batch, tree, place);
    int64_t witness = tree * batch->samples + node->witness;
    if (!place || item == witness)
        return;
    uint32_t ranks = (uint32_t)batch->feature_count;
    for (uint32_t rank = 0; rank < ranks && ~rank > atomic_load_unsigned32(&node->rank); rank++) {
        int32_t feature = ranked_feature(batch, tree, place, rank);
        if (item_code(batch, item, feature) != item_code(batch, witness, feature))
            atomic_max32(&node->rank, ~rank);
    }
}

/* In a step over nodes, where an item is in its tree's heap. */
PORTABLE uint32_t level_place(const isolation_step *args, int64_t item)
{
    uint32_t first = UINT32_C(1) << args->depth;
    return first + ((uint32_t)item & (first - 1));
}

PORTABLE void name_features_row(const isolation_step *args, int64_t item)
{
    int64_t tree = item >> args->depth;
    uint32_t place = level_place(args, item);
    isolation_node *node = heap_node(&args->batch, tree, place);
    if (node->rank)
        node->feature = ranked_feature(&args->batch, tree, place, ~node->rank);
}

PORTABLE void span_items_row(const isolation_step *args, int64_t item)
{
    const isolation_batch *batch = &args->batch;
    int64_t tree = item / batch->samples;
    uint32_t place = batch->places[item];
    isolation_node *node = heap_node(batch, tree, place);
    if (!node->rank)
        return;
    uint32_t code = item_code(batch, item, node->feature);
    if (code == ORDERED_NAN) {
        atomic_max32(&node->has_missing, 1);
        return;
    }
    atomic_max32(&node->lowest, ~code);
    atomic_max32(&node->highest, code);
}

/* Above the lowest value and at most the highest. An infinity is as far off as a value can be, so
 * it is set apart at once. */
PORTABLE float threshold_between(uint32_t lowest, uint32_t highest, double share)
{
    double low = float_of_ordered(lowest);
    double high = float_of_ordered(highest);
    float least = float_of_ordered(lowest + 1);
    if (low < -FLT_MAX || high > FLT_MAX)
        return high > FLT_MAX ? (float)high : least;
    float threshold = (float)(low + share * (high - low));
    return MIN(MAX(threshold, least), (float)high);
}

/* If the values that are there are all equal, the split is between them and the missing ones. */
PORTABLE void cut_nodes_row(const isolation_step *args, int64_t item)
{
    const isolation_batch *batch = &args->batch;
    int64_t tree = item >> args->depth;
    uint32_t place = level_place(args, item);
    isolation_node *node = heap_node(batch, tree, place);
    if (!node->rank)
        return;
    random_words words =
        isolation_draw(batch->seed, batch->first_tree + tree, USE_THRESHOLD, place);
    bool are_equal = ~node->lowest == node->highest;
    node->missing_left = are_equal || words.word[1] % 2;
    node->threshold =
        are_equal ? -INFINITY
                  : threshold_between(~node->lowest, node->highest, random_unit(words.word[0]));
}

typedef struct key_anomalies_args {
    const double *scores; /* one a row */
    population members;
    uint64_t *keys;
    int64_t count;
} key_anomalies_args;

PORTABLE void key_anomalies_row(const key_anomalies_args *args, int64_t member)
{
    args->keys[member] = ordered_bits(-args->scores[member_row(&args->members, member)]);
}

typedef struct judge_anomalies_args {
    const double *scores;
    double offset;
    double *decisions; /* one of these two is NULL */
    int64_t *labels;
    int64_t count;
} judge_anomalies_args;

PORTABLE void judge_anomalies_row(const judge_anomalies_args *args, int64_t row)
{
    double decision = -args->scores[row] - args->offset;
    if (args->labels)
        args->labels[row] = decision < 0 ? -1 : 1;
    else
        args->decisions[row] = decision;
}

#endif
