/* Fitted trees: a counted object on the host, which does not change once it is sealed.
 *
 * A margin is the intercept (or a base margin) plus the float32 leaves, which are summed in float64
 * in tree order, from 0. */
#ifndef ENSEMBLE_ENSEMBLE_H
#define ENSEMBLE_ENSEMBLE_H

#include "bins/sets.h"
#include "column/frame.h"
#include "core/archive.h"
#include "ensemble/link.h"

enum { NO_CATEGORY_SET = -1 };

/* A tree's nodes are numbered from its root, level by level. */
typedef struct tree_node {
    int32_t left; /* the right child follows it; 0 in a leaf */
    int32_t feature;
    float threshold;      /* smaller values go left */
    int32_t missing_left; /* 0 or 1 */
    /* NO_CATEGORY_SET, or the place in the tree's `sets` of a count n followed by n words. Category
     * c goes right if bit c % 32 of word c / 32 is set, and left if it is not. One past the words
     * is missing, so the builder sets the spare bits of the last word to the missing side. */
    int32_t category_set;
    float cover; /* the sum of its rows' hessians */
    float gain;
} tree_node;

typedef struct fitted_tree {
    tree_node *nodes;
    float *values; /* [node][leaf_size]; 0 but in leaves */
    uint32_t *sets;
    int32_t size;
    int32_t set_words;
    const object *storage; /* owns the three arrays, so that ensembles can share them */
} fitted_tree;

typedef struct ensemble_shape {
    link_function link;
    int32_t outputs;
    /* 1 or `outputs`. A round is outputs / leaf_size trees, each adding to the next leaf_size
     * outputs. */
    int32_t leaf_size;
    /* The trees' sum is divided by the number of rounds used before the intercept is added. */
    bool is_averaged;
} ensemble_shape;

typedef struct ensemble {
    object base;
    ensemble_shape shape;
    double *intercepts; /* one an output */
    double offset;      /* with LINK_ISOLATION: minus an outlier's prediction is below it */
    fitted_tree *trees;
    int64_t tree_count;
    const struct sealed_trees *sealed; /* what ensemble_seal makes; NULL until then */
} ensemble;

static inline int32_t trees_per_round(const ensemble *model)
{
    return model->shape.outputs / model->shape.leaf_size;
}

static inline int64_t ensemble_rounds(const ensemble *model)
{
    return model->tree_count / trees_per_round(model);
}

/* The share of a split's cover on one side, 0 or 1. It is of the children's covers rather than the
 * parent's, so that the two shares make 1. */
static inline double cover_share(const fitted_tree *tree, int32_t left, int32_t side)
{
    double both = (double)tree->nodes[left].cover + tree->nodes[left + 1].cover;
    return both > 0 ? tree->nodes[left + side].cover / both : 0.5;
}

/* One with no trees, in the scope. `intercepts` are copied; NULL gives zeros. */
risq_status ensemble_create(risq_context *context, ensemble_shape shape, const double *intercepts,
                            ensemble **created);

/* Appends a tree of `size` zeroed nodes for the caller to fill, before it adds another. Each node's
 * category_set starts as NO_CATEGORY_SET. */
risq_status ensemble_add_tree(risq_context *context, ensemble *model, int32_t size,
                              int32_t set_words, fitted_tree **added);

/* A new, unsealed ensemble that shares rounds [first_round, end_round) of `source`, and can take
 * more trees. It does not keep the rest of `source` alive. */
risq_status ensemble_share(risq_context *context, const ensemble *source, int64_t first_round,
                           int64_t end_round, ensemble **shared);

/* Readies the trees, whose features are below `width`, for prediction. */
risq_status ensemble_seal(risq_context *context, ensemble *model, int64_t width);

risq_status ensemble_put(risq_context *context, const ensemble *model, archive *fields);

/* Checks every size, index and number. `usual_link` serves a file that holds no shape, whose trees
 * have one output. The result is sealed. */
risq_status ensemble_get(risq_context *context, const archive *fields, link_function usual_link,
                         int64_t width, const ensemble **loaded);

#endif
