/* Trees in the two forms that prediction walks. Only the features that some split reads are
 * numbered. */
#ifndef ENSEMBLE_WALK_H
#define ENSEMBLE_WALK_H

#include "core/portable.h"

enum { MISSING_GOES_RIGHT = 1, SPLITS_CATEGORIES = 2 };

typedef struct split_test {
    union {
        float threshold;
        int32_t set;    /* its place in the sets of all trees */
        float value;    /* in a leaf of one value */
        int32_t vector; /* in a leaf of several: its number among the leaves of all trees */
    };
    int32_t feature;
    int32_t flags;
} split_test;

typedef struct __attribute__((aligned(16))) walk_node {
    split_test test;
    int32_t left; /* among the nodes of all trees; 0 in a leaf */
} walk_node;

/* Any trees. Each keeps the order of its nodes. */
typedef struct linked_trees {
    const int32_t *roots;
    const walk_node *nodes;
    const uint32_t *sets;
    const float *vectors; /* [leaf][leaf_size], if that is above 1 */
    int32_t leaf_size;
} linked_trees;

/* `sets` may be NULL if no split is on categories. */
PORTABLE bool goes_right(split_test test, const uint32_t *sets, float value)
{
    bool missing_side = test.flags & MISSING_GOES_RIGHT;
    if (!sets || !(test.flags & SPLITS_CATEGORIES))
        return (value >= test.threshold) | ((value != value) & missing_side);
    const uint32_t *set = sets + test.set;
    if (!(value >= 0 && value < 32.0f * (float)set[0]))
        return missing_side;
    uint32_t category = (uint32_t)value;
    return set[1 + category / 32] >> category % 32 & 1;
}

/* The child of `node`, which is number `at`, or a leaf itself. It does not branch on which. */
PORTABLE int32_t next_node(const walk_node *node, int32_t at, const uint32_t *sets, float value)
{
    int32_t child = node->left + goes_right(node->test, sets, value);
    return at + ((child - at) & -(int32_t)(node->left != 0));
}

/* Shallow trees of numbers, all filled out to one depth, so that a walk needs no links and no test
 * for its end. Node 1 is the root and node n has children 2n and 2n + 1. A tree is three arrays of
 * 2^depth words: thresholds, features and leaves.
 *
 * NaN fails every comparison, so it goes to the first child. A split that sends it right is stored
 * mirrored: its children change places, and HEAP_MIRRORED in its feature negates the value. */
typedef union heap_word {
    float real;
    uint32_t bits;
} heap_word;

typedef struct heap_trees {
    const heap_word *words;
    int32_t depth;
} heap_trees;

enum { HEAP_ARRAYS = 3, MOST_HEAP_DEPTH = 10 };
#define HEAP_MIRRORED UINT32_C(0x80000000)

PORTABLE int64_t heap_size(int32_t depth)
{
    return (int64_t)HEAP_ARRAYS << depth;
}

PORTABLE bool takes_second_child(heap_word threshold, heap_word feature, float value)
{
    heap_word mirrored = {value};
    mirrored.bits ^= feature.bits & HEAP_MIRRORED;
    return mirrored.real >= threshold.real;
}

/* A card keeps some heaps in shared memory, and beside them at least a warp's rows. */
enum { HEAP_STAGE_WORDS = HEAP_ARRAYS << 11 };

PORTABLE bool card_can_walk_heaps(int shared_memory, int32_t features)
{
    return (HEAP_STAGE_WORDS + 32 * features) * (int)sizeof(float) <= shared_memory;
}

#endif
