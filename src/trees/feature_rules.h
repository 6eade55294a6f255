/* Which features a node may split on. */
#ifndef TREES_FEATURE_RULES_H
#define TREES_FEATURE_RULES_H

#include "core/portable.h"

/* On the device; all NULL for none. */
typedef struct constraints {
    /* For each feature: 1 if the first channel's weight may only rise with it, -1 if it may only
     * fall, else 0. */
    const int8_t *directions;
    const uint64_t *groups; /* [feature][group_words]: the interaction groups that hold it */
    int32_t group_words;
} constraints;

/* How many features a tree may use, a level of those, and a node of those. In a plan, 0 is all. */
typedef struct feature_sample {
    int32_t by_tree;
    int32_t by_level;
    int32_t by_node;
    /* A node in which all its features are constant goes on to the level's others, until one is
     * not. */
    bool looks_further;
    uint64_t seed;
} feature_sample;

/* Another random key from one, by the finaliser of SplitMix64 (Steele, Lea and Flood, 2014). */
PORTABLE uint64_t derived_key(uint64_t key, uint64_t label)
{
    key += (label + 1) * UINT64_C(0x9E3779B97F4A7C15);
    key = (key ^ key >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    key = (key ^ key >> 27) * UINT64_C(0x94D049BB133111EB);
    return key ^ key >> 31;
}

enum { SHUFFLE_ROUNDS = 8 };

/* The item at `place` in a random order of `count`, with no list kept. A Feistel network permutes
 * the next power of four, and is applied until the result is in range. A final turn gives every
 * item the same chance at every place. */
PORTABLE int32_t shuffled(int32_t place, int32_t count, uint64_t key)
{
    int half = MAX((bit_length((uint64_t)count - 1) + 1) / 2, 2);
    uint32_t item = (uint32_t)place;
    do {
        uint32_t high = item >> half;
        uint32_t low = item - (high << half);
        UNROLL
        for (int round = 0; round < SHUFFLE_ROUNDS; round++) {
            uint32_t hash = (low + (uint32_t)(key >> 4 * round)) * 0x9E3779B1U;
            uint32_t next = high ^ (hash ^ hash >> 15) * 0x85EBCA6BU >> (32 - half);
            high = low;
            low = next;
        }
        item = high << half | low;
    } while (item >= (uint32_t)count);
    item += (uint32_t)((derived_key(key, 0) >> 32) * (uint64_t)count >> 32);
    return (int32_t)(item - (item >= (uint32_t)count ? (uint32_t)count : 0));
}

/* The feature at `place` in a node's order of all of them: first its own, then the rest of its
 * level's, then the rest of its tree's. */
PORTABLE int32_t sampled_feature(const feature_sample *sample, int32_t features, uint64_t tree_key,
                                 int32_t depth, uint64_t node_key, int32_t place)
{
    if (sample->by_node < sample->by_level && place < sample->by_level)
        place = shuffled(place, sample->by_level, node_key);
    if (sample->by_level < sample->by_tree && place < sample->by_tree)
        place = shuffled(place, sample->by_tree, derived_key(tree_key, (uint64_t)depth + 2));
    return sample->by_tree < features ? shuffled(place, features, tree_key) : place;
}

#endif
