/* What the files behind risq/trees.h share. */
#ifndef MODEL_TREES_H
#define MODEL_TREES_H

#include "ensemble/ensemble.h"
#include "model/model.h"
#include "risq/trees.h"

/* Refuses NULL, and a model that is not made of trees. */
risq_status require_trees(risq_context *context, const risq_model *model, const ensemble **trees);

/* As risq_trees_importances. */
risq_status tree_importances(risq_context *context, const risq_model *model, risq_importance kind,
                             bool normalised, double *values);

/* Scales values that are not negative to a sum of 1, unless they are all 0. */
void normalise_importances(double *values, int64_t count);

/* For a split on categories. */
bool category_goes_right(const fitted_tree *tree, const tree_node *node, int64_t category);

/* The column of risq_trees_nodes that holds one item of the leaves. */
typedef struct value_name {
    char text[24];
} value_name;

value_name name_of_value(int32_t item, int32_t leaf_size);

#endif
