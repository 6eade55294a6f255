/* Trees in the form that prediction walks. A leaf leads to itself, so a row can take a fixed number
 * of steps with no test for the end, and many walks can advance together. */
#ifndef ENSEMBLE_WALK_H
#define ENSEMBLE_WALK_H

#include "core/portable.h"

/* Trees that are walked together. The plan is padded to whole groups with trees that add 0. */
enum { WALK_GROUP = 4 };

/* Children are numbered from the start of their group. */
typedef struct __attribute__((aligned(16))) walk_node {
    float threshold; /* NaN in a leaf */
    int32_t feature;
    int32_t left; /* values below the threshold; the others go to the next node */
    int32_t missing;
} walk_node;

typedef struct walk_group {
    int64_t first_node;
    int32_t roots[WALK_GROUP];
    int32_t depth;
} walk_group;

typedef struct walk_plan {
    const walk_group *groups;
    const walk_node *nodes;
    const float *values;
    int64_t group_count;
    int64_t node_count;
    int32_t features; /* only those that some split reads are numbered */
} walk_plan;

PORTABLE int32_t next_node(walk_node node, float value)
{
    return value != value ? node.missing : node.left + (value >= node.threshold);
}

#endif
