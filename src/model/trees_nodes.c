/* A model's nodes and category sets as frames. */
#include "model/trees.h"

#include <stdio.h>

#include "ensemble/seal.h"

bool category_goes_right(const fitted_tree *tree, const tree_node *node, int64_t category)
{
    const uint32_t *set = tree->sets + node->category_set;
    bool is_listed = category / SET_WORD_BITS < set[0];
    return is_listed ? set_holds(set + 1, (int)category) : !node->missing_left;
}

value_name name_of_value(int32_t item, int32_t leaf_size)
{
    value_name name = {"value"};
    if (leaf_size > 1)
        snprintf(name.text, sizeof name.text, "value_%d", item);
    return name;
}

static risq_status add_places(risq_context *context, const ensemble *trees, risq_frame *frame)
{
    int32_t *tree, *place, *left, *right;
    TRY(frame_add_new(context, frame, "tree", RISQ_INT32, &tree));
    TRY(frame_add_new(context, frame, "node", RISQ_INT32, &place));
    TRY(frame_add_new(context, frame, "left", RISQ_INT32, &left));
    TRY(frame_add_new(context, frame, "right", RISQ_INT32, &right));
    for (int32_t i = 0; i < trees->tree_count; i++) {
        for (int32_t at = 0; at < trees->trees[i].size; at++) {
            int32_t child = trees->trees[i].nodes[at].left;
            *tree++ = i;
            *place++ = at;
            *left++ = child ? child : -1;
            *right++ = child ? child + 1 : -1;
        }
    }
    return RISQ_OK;
}

static risq_status add_splits(risq_context *context, const ensemble *trees, risq_frame *frame)
{
    int32_t *feature;
    uint8_t *missing_left;
    float *threshold, *gain, *cover;
    TRY(frame_add_new(context, frame, "feature", RISQ_INT32, &feature));
    TRY(frame_add_new(context, frame, "threshold", RISQ_FLOAT32, &threshold));
    TRY(frame_add_new(context, frame, "missing_left", RISQ_BOOL, &missing_left));
    TRY(frame_add_new(context, frame, "gain", RISQ_FLOAT32, &gain));
    TRY(frame_add_new(context, frame, "cover", RISQ_FLOAT32, &cover));
    for (int64_t i = 0; i < trees->tree_count; i++) {
        const fitted_tree *tree = &trees->trees[i];
        for (const tree_node *node = tree->nodes; node < tree->nodes + tree->size; node++) {
            bool has_threshold = node->left && node->category_set == NO_CATEGORY_SET;
            *feature++ = node->left ? node->feature : -1;
            *threshold++ = has_threshold ? node->threshold : (float)the_nan();
            *missing_left++ = node->left && node->missing_left;
            *gain++ = node->left ? node->gain : 0;
            *cover++ = node->cover;
        }
    }
    return RISQ_OK;
}

/* Children come after their parent, so one pass backwards finds every mean. */
static void write_values(const fitted_tree *tree, int64_t leaf_size, int32_t item, float *values)
{
    for (int32_t at = tree->size - 1; at >= 0; at--) {
        int32_t left = tree->nodes[at].left;
        if (!left) {
            values[at] = tree->values[at * leaf_size + item];
            continue;
        }
        double share = cover_share(tree, left, 0);
        values[at] = (float)(share * values[left] + (1 - share) * values[left + 1]);
    }
}

static risq_status add_values(risq_context *context, const ensemble *trees, risq_frame *frame)
{
    int32_t leaf_size = trees->shape.leaf_size;
    for (int32_t item = 0; item < leaf_size; item++) {
        float *values;
        value_name name = name_of_value(item, leaf_size);
        TRY(frame_add_new(context, frame, name.text, RISQ_FLOAT32, &values));
        for (int64_t i = 0; i < trees->tree_count; values += trees->trees[i++].size)
            write_values(&trees->trees[i], leaf_size, item, values);
    }
    return RISQ_OK;
}

static risq_status list_nodes(risq_context *context, const risq_model *model, risq_frame **nodes)
{
    const ensemble *trees;
    risq_frame *frame;
    TRY(require_trees(context, model, &trees));
    TRY(frame_create(context, trees->sealed->node_count, RISQ_HOST, &frame));
    TRY(add_places(context, trees, frame));
    TRY(add_splits(context, trees, frame));
    TRY(add_values(context, trees, frame));
    return hand_over(context, frame, nodes);
}

risq_status risq_trees_nodes(risq_context *context, const risq_model *model, risq_frame **nodes)
{
    return PUBLIC_CALL(context, list_nodes(context, model, nodes));
}

/* Returns the number of members, and writes them if `rows` is not NULL. */
static int64_t write_members(const risq_model *model, const ensemble *trees, int32_t *rows,
                             int32_t *categories)
{
    int64_t members = 0;
    int32_t row = 0;
    for (int64_t i = 0; i < trees->tree_count; i++) {
        const fitted_tree *tree = &trees->trees[i];
        for (const tree_node *node = tree->nodes; node < tree->nodes + tree->size; node++, row++) {
            int64_t count = 0;
            if (node->category_set != NO_CATEGORY_SET)
                risq_model_categories(model, node->feature, &count);
            for (int32_t category = 0; category < count; category++) {
                bool is_member = category_goes_right(tree, node, category);
                if (is_member && rows) {
                    rows[members] = row;
                    categories[members] = category;
                }
                members += is_member;
            }
        }
    }
    return members;
}

static risq_status list_sets(risq_context *context, const risq_model *model, risq_frame **sets)
{
    const ensemble *trees;
    risq_frame *frame;
    int32_t *rows, *categories;
    TRY(require_trees(context, model, &trees));
    TRY(frame_create(context, write_members(model, trees, NULL, NULL), RISQ_HOST, &frame));
    TRY(frame_add_new(context, frame, "row", RISQ_INT32, &rows));
    TRY(frame_add_new(context, frame, "category", RISQ_INT32, &categories));
    write_members(model, trees, rows, categories);
    return hand_over(context, frame, sets);
}

risq_status risq_trees_category_sets(risq_context *context, const risq_model *model,
                                     risq_frame **sets)
{
    return PUBLIC_CALL(context, list_sets(context, model, sets));
}
