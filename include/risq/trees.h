/* What all tree models share: importances, a readable dump, slices, and the nodes as a table.
 *
 * Trees are numbered round by round, and within a round by their output. A tree's nodes are
 * numbered from its root, level by level. All of this is computed on the host, in O(nodes). */
#ifndef RISQ_TREES_H
#define RISQ_TREES_H

#include "risq/boost.h"

RISQ_BEGIN

/* 0 for a model that has no trees. */
RISQ_API int64_t risq_trees_count(const risq_model *model);

/* Borrowed: the margins before any tree, one an output. */
RISQ_API const double *risq_trees_intercepts(const risq_model *model, int64_t *count);

/* The first five are XGBoost's, over the splits on a feature. */
typedef enum risq_importance {
    RISQ_IMPORTANCE_WEIGHT,      /* their number */
    RISQ_IMPORTANCE_GAIN,        /* their mean gain */
    RISQ_IMPORTANCE_COVER,       /* their mean cover */
    RISQ_IMPORTANCE_TOTAL_GAIN,  /* the sum of their gains */
    RISQ_IMPORTANCE_TOTAL_COVER, /* the sum of their covers */
    RISQ_IMPORTANCE_IMPURITY     /* scikit-learn's: the feature's mean share of a tree's gain */
} risq_importance;

/* Writes a value for each feature. If `normalised`, they sum to 1 or are all 0. */
RISQ_API risq_status risq_trees_importances(risq_context *context, const risq_model *model,
                                            risq_importance kind, bool normalised, double *values);

typedef enum risq_dump_format { RISQ_DUMP_TEXT, RISQ_DUMP_JSON } risq_dump_format;

/* One tree as UTF-8, with no final zero, laid out as XGBoost's get_dump does. Categories are shown
 * by value. `names` has one for each feature, or is NULL for the model's own. */
RISQ_API risq_status risq_trees_dump(risq_context *context, const risq_model *model, int64_t tree,
                                     risq_dump_format format, bool with_stats,
                                     const char *const *names, risq_bytes **text);

/* The model of rounds [first_round, end_round), with the same intercepts. It shares the trees. A
 * forest's must begin at 0. */
RISQ_API risq_status risq_trees_slice(risq_context *context, const risq_model *model,
                                      int64_t first_round, int64_t end_round, risq_model **sliced);

/* A row for each node, tree after tree:
 *
 *   tree, node     int32
 *   left, right    int32    the children; -1 in a leaf
 *   feature        int32    its place among the model's; -1 in a leaf
 *   threshold      float32  smaller values go left; null in a leaf or a split on categories
 *   missing_left   bool
 *   gain, cover    float32  the split's gain, and the sum of the hessians of the node's rows
 *   value          float32  what a leaf adds; in a split, the mean of the leaves under it by cover
 *
 * Leaves that hold a value for each of several outputs have value_0, value_1 and so on instead. */
RISQ_API risq_status risq_trees_nodes(risq_context *context, const risq_model *model,
                                      risq_frame **nodes);

/* A row for each category that a split sends right, in order. Its int32 columns are `row`, the
 * split's row in risq_trees_nodes, and `category`, a place in risq_model_categories. */
RISQ_API risq_status risq_trees_category_sets(risq_context *context, const risq_model *model,
                                              risq_frame **sets);

/* Boosted trees that were fitted elsewhere. */
typedef struct risq_tree_parts {
    size_t size;
    const risq_boost_options *options; /* their objective decides what a margin predicts */
    const char *const *features;
    int64_t width;
    /* NULL, or for each feature a text column of its categories, or NULL for a number. */
    const risq_column *const *categories;
    /* Whether the categories are codes ("0", "1" and so on) whose number is not known. The last of
     * each feature then stands for every other whole number too, and other text is refused. */
    bool has_codes;
    const double *intercepts;
    int64_t outputs;
    /* As from risq_trees_nodes, in any number types, except that `node` is not read. A node's
     * number is its place among its tree's rows. The root is first, the others are in any order,
     * and those that the root does not lead to are dropped. */
    const risq_frame *nodes;
    const risq_frame *category_sets; /* as from risq_trees_category_sets; NULL if there are none */
} risq_tree_parts;

/* A model of the kind "boost", with its nodes renumbered. Checks every index and number. */
RISQ_API risq_status risq_trees_assemble(risq_context *context, const risq_tree_parts *parts,
                                         risq_model **model);

/* Whether the model was assembled with `has_codes`, and has some categories. */
RISQ_API bool risq_trees_have_codes(const risq_model *model);

RISQ_END

#endif
