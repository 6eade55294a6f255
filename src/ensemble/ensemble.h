/* Fitted trees: a counted object on the host, which does not change once it is sealed. */
#ifndef ENSEMBLE_ENSEMBLE_H
#define ENSEMBLE_ENSEMBLE_H

#include "column/frame.h"
#include "core/archive.h"
#include "ensemble/walk.h"
#include "risq/trees.h"

enum { NO_CATEGORY_SET = -1 };

/* A tree's nodes are numbered from its root, level by level. */
typedef struct tree_node {
    int32_t left; /* the right child follows it; 0 in a leaf */
    int32_t feature;
    float threshold;      /* smaller values go left */
    int32_t missing_left; /* 0 or 1 */
    int32_t category_set; /* NO_CATEGORY_SET in a split on a number, so far the only kind */
    float cover;          /* the sum of its rows' hessians */
    float gain;
} tree_node;

typedef struct fitted_tree {
    tree_node *nodes;
    float *values; /* [node][output]; 0 but in leaves */
    int32_t size;
} fitted_tree;

typedef struct ensemble {
    object base;
    risq_objective objective;
    double intercept;
    int32_t outputs; /* the length of a leaf's vector; so far 1 */
    fitted_tree *trees;
    int64_t tree_count;

    /* Made by ensemble_seal. */
    walk_plan plan;
    int32_t *plan_columns; /* the frame's column for each of the plan's features */
} ensemble;

/* One with no trees, in the scope. */
risq_status ensemble_create(risq_context *context, risq_objective objective, double intercept,
                            ensemble **created);

/* Appends a tree of `size` zeroed nodes for the caller to fill, before it adds another. */
risq_status ensemble_add_tree(risq_context *context, ensemble *model, int32_t size,
                              fitted_tree **added);

/* Readies the trees, whose features are below `width`, for prediction. */
risq_status ensemble_seal(risq_context *context, ensemble *model, int64_t width);

/* `features` and `predictions` are on the current device. O(rows * trees * depth). */
risq_status ensemble_predict(risq_context *context, const ensemble *model,
                             const risq_frame *features, double *predictions);

risq_status ensemble_put(risq_context *context, const ensemble *model, archive *fields);

/* Checks every size, index and number. The result is sealed. */
risq_status ensemble_get(risq_context *context, const archive *fields, risq_objective objective,
                         int64_t width, const ensemble **loaded);

#endif
