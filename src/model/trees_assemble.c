/* A boosted model from a table of nodes that were fitted elsewhere. Nothing in it is trusted. */
#include <float.h>

#include "boost/objective.h"
#include "frame/known_values.h"
#include "model/trees.h"

enum { NO_MEMBER = -1 };

typedef struct node_table {
    const risq_model *model;
    int64_t rows;
    const column_view *tree, *left, *right, *feature, *threshold, *missing_left, *gain, *cover;
    const column_view **values;
    int32_t leaf_size;

    /* The members of a row's category set, as a list through the rows of the table of sets. */
    const column_view *category;
    int32_t *first_member, *next_member;

    /* For the tree at hand: its rows, its nodes level by level, and which have been reached. */
    int64_t first, end;
    int32_t *order;
    bool *is_reached;
} node_table;

static risq_status find_numbers(risq_context *context, const risq_frame *frame, const char *name,
                                const column_view **view)
{
    const risq_column *column;
    TRY(frame_require(context, frame, name, &column));
    if (!type_is_number(column->view.type))
        return FAIL(context, RISQ_INVALID, "column \"%s\" must hold numbers, not %s", name,
                    type_name(column->view.type));
    *view = &column->view;
    return RISQ_OK;
}

static risq_status read_index(risq_context *context, const column_view *view, int64_t row,
                              const char *what, int64_t end, int32_t *index)
{
    double value = view_real(view, row);
    if (!(value >= 0 && value < (double)end && value == floor(value)))
        return FAIL(context, RISQ_INVALID, "%s must be a whole number below %lld, not %.10g", what,
                    (long long)end, value);
    *index = (int32_t)value;
    return RISQ_OK;
}

static risq_status read_float(risq_context *context, const column_view *view, int64_t row,
                              const char *what, double least, float *number)
{
    double value = view_real(view, row);
    *number = (float)value;
    if (!isfinite(*number) || value < least)
        return FAIL(context, RISQ_INVALID, "%s cannot be %g", what, value);
    return RISQ_OK;
}

static risq_status open_nodes(risq_context *context, const risq_frame *nodes, int32_t outputs,
                              node_table *t)
{
    TRY(frame_move(context, nodes, RISQ_HOST, &nodes));
    t->rows = nodes->rows;
    TRY(find_numbers(context, nodes, "tree", &t->tree));
    TRY(find_numbers(context, nodes, "left", &t->left));
    TRY(find_numbers(context, nodes, "right", &t->right));
    TRY(find_numbers(context, nodes, "feature", &t->feature));
    TRY(find_numbers(context, nodes, "threshold", &t->threshold));
    TRY(find_numbers(context, nodes, "missing_left", &t->missing_left));
    TRY(find_numbers(context, nodes, "gain", &t->gain));
    TRY(find_numbers(context, nodes, "cover", &t->cover));
    t->leaf_size = frame_find(nodes, "value") ? 1 : outputs;
    TRY(HOST_SCRATCH(context, t->values, t->leaf_size));
    for (int32_t i = 0; i < t->leaf_size; i++) {
        value_name name = name_of_value(i, t->leaf_size);
        TRY(find_numbers(context, nodes, name.text, &t->values[i]));
    }
    TRY(HOST_SCRATCH(context, t->order, t->rows));
    return HOST_SCRATCH(context, t->is_reached, t->rows);
}

static risq_status open_sets(risq_context *context, const risq_frame *sets, node_table *t)
{
    const column_view *rows;
    TRY(HOST_SCRATCH(context, t->first_member, t->rows));
    for (int64_t row = 0; row < t->rows; row++)
        t->first_member[row] = NO_MEMBER;
    if (!sets)
        return RISQ_OK;
    TRY(frame_move(context, sets, RISQ_HOST, &sets));
    TRY(find_numbers(context, sets, "row", &rows));
    TRY(find_numbers(context, sets, "category", &t->category));
    TRY(HOST_SCRATCH(context, t->next_member, sets->rows));
    for (int32_t member = 0; member < sets->rows; member++) {
        int32_t row;
        TRY(read_index(context, rows, member, "a row", t->rows, &row));
        t->next_member[member] = t->first_member[row];
        t->first_member[row] = member;
    }
    return RISQ_OK;
}

static bool is_leaf(const node_table *t, int64_t row)
{
    return view_real(t->left, row) == -1;
}

static risq_status read_feature(risq_context *context, const node_table *t, int64_t row,
                                int32_t *feature, int64_t *categories)
{
    TRY(read_index(context, t->feature, row, "the feature", t->model->width, feature));
    *categories = t->model->schema->category_counts[*feature];
    return RISQ_OK;
}

static risq_status reach_child(risq_context *context, const node_table *t, const column_view *side,
                               int64_t row, int32_t *size)
{
    int32_t child;
    TRY(read_index(context, side, row, "a child", t->end - t->first, &child));
    if (t->is_reached[t->first + child])
        return FAIL(context, RISQ_INVALID, "its child %d is already in the tree", child);
    t->is_reached[t->first + child] = true;
    t->order[(*size)++] = child;
    return RISQ_OK;
}

static risq_status reach_children(risq_context *context, const node_table *t, int64_t row,
                                  int32_t *size, int64_t *set_words)
{
    int32_t feature;
    int64_t categories;
    TRY(read_feature(context, t, row, &feature, &categories));
    if (categories)
        *set_words += 1 + ceiling_division(categories, SET_WORD_BITS);
    if (*set_words > INT32_MAX)
        return FAIL(context, RISQ_INVALID, "the tree's sets of categories are too large");
    TRY(reach_child(context, t, t->left, row, size));
    return reach_child(context, t, t->right, row, size);
}

/* Appends a split's set to those of the tree, whose first `*used` words are filled. */
static risq_status read_set(risq_context *context, const node_table *t, int64_t row,
                            int64_t categories, tree_node *node, uint32_t *sets, int32_t *used)
{
    int32_t count = (int32_t)ceiling_division(categories, SET_WORD_BITS);
    uint32_t *words = sets + *used + 1;
    node->category_set = *used;
    sets[*used] = (uint32_t)count;
    *used += 1 + count;
    if (!node->missing_left && categories % SET_WORD_BITS)
        words[count - 1] = UINT32_MAX << categories % SET_WORD_BITS;
    for (int32_t at = t->first_member[row]; at != NO_MEMBER; at = t->next_member[at]) {
        int32_t category;
        TRY(read_index(context, t->category, at, "a category", categories, &category));
        words[category / SET_WORD_BITS] |= 1U << category % SET_WORD_BITS;
    }
    return RISQ_OK;
}

static risq_status read_split(risq_context *context, const node_table *t, int64_t row,
                              tree_node *node, uint32_t *sets, int32_t *used)
{
    int64_t categories;
    double threshold = view_real(t->threshold, row);
    TRY(read_feature(context, t, row, &node->feature, &categories));
    TRY(read_index(context, t->missing_left, row, "the missing side", 2, &node->missing_left));
    TRY(read_float(context, t->gain, row, "the gain", -DBL_MAX, &node->gain));
    const char *name = t->model->names[node->feature];
    if (categories && !is_nan(threshold))
        return FAIL(context, RISQ_INVALID, "\"%s\" is categorical, and cannot have a threshold",
                    name);
    if (categories)
        return read_set(context, t, row, categories, node, sets, used);
    if (is_nan(threshold) || t->first_member[row] != NO_MEMBER)
        return FAIL(context, RISQ_INVALID,
                    "\"%s\" is a number, and needs a threshold and no categories", name);
    node->threshold = (float)threshold;
    return RISQ_OK;
}

static risq_status read_node(risq_context *context, const node_table *t, int32_t at,
                             const fitted_tree *tree, int32_t *used)
{
    int64_t row = t->first + t->order[at];
    tree_node *node = &tree->nodes[at];
    float *values = tree->values + (int64_t)at * t->leaf_size;
    TRY(read_float(context, t->cover, row, "the cover", 0, &node->cover));
    if (node->left)
        return read_split(context, t, row, node, tree->sets, used);
    for (int32_t i = 0; i < t->leaf_size; i++)
        TRY(read_float(context, t->values[i], row, "a leaf's value", -DBL_MAX, &values[i]));
    return RISQ_OK;
}

static risq_status read_tree(risq_context *context, const node_table *t, ensemble *trees)
{
    int32_t size = 1;
    int64_t set_words = 0;
    fitted_tree *tree;
    t->order[0] = 0;
    t->is_reached[t->first] = true;
    for (int32_t at = 0; at < size; at++) {
        int64_t row = t->first + t->order[at];
        if (!is_leaf(t, row))
            TRY(locate(context, reach_children(context, t, row, &size, &set_words), "node %d",
                       t->order[at]));
    }
    TRY(ensemble_add_tree(context, trees, size, (int32_t)set_words, &tree));
    for (int32_t at = 0, reached = 1, used = 0; at < size; at++) {
        if (!is_leaf(t, t->first + t->order[at])) {
            tree->nodes[at].left = reached;
            reached += 2;
        }
        TRY(locate(context, read_node(context, t, at, tree, &used), "node %d", t->order[at]));
    }
    return RISQ_OK;
}

static risq_status read_trees(risq_context *context, node_table *t, ensemble *trees)
{
    for (; t->first < t->rows; t->first = t->end) {
        long long number = trees->tree_count;
        while (t->end < t->rows && view_real(t->tree, t->end) == (double)number)
            t->end++;
        if (t->end == t->first)
            return FAIL(context, RISQ_INVALID,
                        "row %lld of the nodes must begin tree %lld. Sort them by tree, from 0.",
                        (long long)t->first, number);
        TRY(locate(context, read_tree(context, t, trees), "tree %lld", number));
    }
    if (trees->tree_count % trees_per_round(trees) != 0)
        return FAIL(context, RISQ_INVALID, "%lld trees are not whole rounds of %d outputs",
                    (long long)trees->tree_count, trees->shape.outputs);
    return RISQ_OK;
}

static risq_status read_categories(risq_context *context, const risq_column *column,
                                   int64_t feature, feature_schema *schema)
{
    const dictionary *entries;
    const char **texts;
    TRY(column_move(context, column, RISQ_HOST, &column));
    TRY(spell_values(context, column, &entries));
    TRY(dictionary_texts(context, entries, &texts));
    return schema_set_categories(context, schema, feature, texts, entries->count);
}

static risq_status describe_model(risq_context *context, const risq_tree_parts *parts,
                                  risq_model **model)
{
    feature_schema *schema;
    REQUIRE(context, parts->features);
    TRY(schema_create(context, parts->features, parts->width, &schema));
    for (int64_t i = 0; parts->categories && i < parts->width; i++)
        if (parts->categories[i])
            TRY(locate(context, read_categories(context, parts->categories[i], i, schema),
                       "the categories of \"%.200s\"", parts->features[i]));
    schema->has_codes = parts->has_codes && schema->has_categories;
    return model_create(context, &boost_kind, parts->options, schema, model);
}

static risq_status check_intercepts(risq_context *context, const risq_tree_parts *parts)
{
    REQUIRE(context, parts->intercepts);
    if (parts->outputs < 1 || parts->outputs > INT32_MAX)
        return FAIL(context, RISQ_INVALID, "a model cannot have %lld outputs",
                    (long long)parts->outputs);
    for (int64_t i = 0; i < parts->outputs; i++)
        if (!isfinite(parts->intercepts[i]))
            return FAIL(context, RISQ_INVALID, "intercept %lld is not finite", (long long)i);
    return RISQ_OK;
}

static risq_status assemble(risq_context *context, const risq_tree_parts *parts, risq_model **model)
{
    risq_tree_parts whole = {0};
    REQUIRE(context, parts);
    TRY(read_sized(context, parts, &whole, sizeof whole));
    parts = &whole;
    REQUIRE(context, parts->nodes);
    TRY(check_intercepts(context, parts));
    risq_model *made;
    ensemble *trees;
    TRY(describe_model(context, parts, &made));
    node_table table = {.model = made};
    TRY(locate(context, open_nodes(context, parts->nodes, (int32_t)parts->outputs, &table),
               "nodes"));
    TRY(locate(context, open_sets(context, parts->category_sets, &table), "category_sets"));
    ensemble_shape shape = {.link = objective_link(made->options),
                            .outputs = (int32_t)parts->outputs,
                            .leaf_size = table.leaf_size};
    TRY(ensemble_create(context, shape, parts->intercepts, &trees));
    TRY(read_trees(context, &table, trees));
    TRY(ensemble_seal(context, trees, made->width));
    TRY(model_set_fitted(context, made, trees));
    return hand_over(context, made, model);
}

risq_status risq_trees_assemble(risq_context *context, const risq_tree_parts *parts,
                                risq_model **model)
{
    return PUBLIC_CALL(context, assemble(context, parts, model));
}
