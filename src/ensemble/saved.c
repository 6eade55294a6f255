/* An ensemble's saved form: its shape, and an array for each field of the nodes of all trees. */
#include "ensemble/ensemble.h"

typedef struct node_field {
    const char *name;
    archive_type type;
    size_t offset;
} node_field;

enum { FIELD_SIZE = 4 };

static const node_field node_fields[] = {
    {"left", ARCHIVE_INT32, offsetof(tree_node, left)},
    {"feature", ARCHIVE_INT32, offsetof(tree_node, feature)},
    {"threshold", ARCHIVE_FLOAT32, offsetof(tree_node, threshold)},
    {"missing_left", ARCHIVE_INT32, offsetof(tree_node, missing_left)},
    {"category_set", ARCHIVE_INT32, offsetof(tree_node, category_set)},
    {"cover", ARCHIVE_FLOAT32, offsetof(tree_node, cover)},
    {"gain", ARCHIVE_FLOAT32, offsetof(tree_node, gain)},
};

static risq_status put_shape(risq_context *context, const ensemble *model, archive *fields)
{
    const ensemble_shape *shape = &model->shape;
    TRY(archive_put(context, fields, "link", ARCHIVE_INT32, &(int32_t){shape->link}, 1));
    TRY(archive_put(context, fields, "leaf_size", ARCHIVE_INT32, &shape->leaf_size, 1));
    TRY(archive_put(context, fields, "averaged", ARCHIVE_INT32, &(int32_t){shape->is_averaged}, 1));
    if (shape->link == LINK_ISOLATION)
        TRY(archive_put(context, fields, "offset", ARCHIVE_FLOAT64, &model->offset, 1));
    return archive_put(context, fields, "intercept", ARCHIVE_FLOAT64, model->intercepts,
                       shape->outputs);
}

static risq_status put_sizes(risq_context *context, const ensemble *model, archive *fields,
                             int64_t *nodes, int64_t *words)
{
    int32_t *sizes;
    TRY(archive_reserve(context, fields, "tree_sizes", ARCHIVE_INT32, &sizes, model->tree_count));
    for (int64_t i = 0; i < model->tree_count; i++)
        *nodes += sizes[i] = model->trees[i].size;
    TRY(archive_reserve(context, fields, "set_sizes", ARCHIVE_INT32, &sizes, model->tree_count));
    for (int64_t i = 0; i < model->tree_count; i++)
        *words += sizes[i] = model->trees[i].set_words;
    return RISQ_OK;
}

static risq_status put_field(risq_context *context, const ensemble *model, const node_field *field,
                             int64_t nodes, archive *fields)
{
    char(*next)[FIELD_SIZE];
    TRY(archive_reserve(context, fields, field->name, field->type, &next, nodes));
    for (int64_t i = 0; i < model->tree_count; i++) {
        const fitted_tree one = model->trees[i];
        for (int32_t node = 0; node < one.size; node++)
            memcpy(next++, (char *)&one.nodes[node] + field->offset, FIELD_SIZE);
    }
    return RISQ_OK;
}

static risq_status put_values(risq_context *context, const ensemble *model, int64_t nodes,
                              archive *fields)
{
    float *next;
    int64_t leaf_size = model->shape.leaf_size;
    TRY(archive_reserve(context, fields, "values", ARCHIVE_FLOAT32, &next, nodes * leaf_size));
    for (int64_t i = 0; i < model->tree_count; i++) {
        int64_t count = model->trees[i].size * leaf_size;
        memcpy(next, model->trees[i].values, (size_t)count * sizeof *next);
        next += count;
    }
    return RISQ_OK;
}

static risq_status put_sets(risq_context *context, const ensemble *model, int64_t words,
                            archive *fields)
{
    uint32_t *next;
    TRY(archive_reserve(context, fields, "sets", ARCHIVE_INT32, &next, words));
    for (int64_t i = 0; i < model->tree_count; i++) {
        memcpy(next, model->trees[i].sets, (size_t)model->trees[i].set_words * sizeof *next);
        next += model->trees[i].set_words;
    }
    return RISQ_OK;
}

risq_status ensemble_put(risq_context *context, const ensemble *model, archive *fields)
{
    int64_t nodes = 0;
    int64_t words = 0;
    TRY(put_shape(context, model, fields));
    TRY(put_sizes(context, model, fields, &nodes, &words));
    int64_t items = words + nodes * (COUNT_OF(node_fields) + model->shape.leaf_size);
    TRY(archive_make_room(context, fields, items * FIELD_SIZE));
    TRY(put_sets(context, model, words, fields));
    for (int i = 0; i < COUNT_OF(node_fields); i++)
        TRY(put_field(context, model, &node_fields[i], nodes, fields));
    return put_values(context, model, nodes, fields);
}

static bool set_is_sound(const fitted_tree *one, const tree_node *node)
{
    int32_t place = node->category_set;
    return place == NO_CATEGORY_SET || (node->left && place >= 0 && place < one->set_words &&
                                        one->sets[place] < (uint32_t)(one->set_words - place));
}

static bool node_is_sound(const fitted_tree *one, const tree_node *node, int64_t width)
{
    return node->feature >= 0 && node->feature < width && !is_nan(node->threshold) &&
           (node->missing_left == 0 || node->missing_left == 1) && set_is_sound(one, node) &&
           isfinite(node->cover) && node->cover >= 0 && isfinite(node->gain);
}

/* Level by level, each split's children are the next two nodes that have no parent yet. That leaves
 * no room for a cycle, a shared child or a stray node. */
static bool tree_is_sound(const fitted_tree *one, int64_t leaf_size, int64_t width)
{
    int64_t reached = 1;
    for (int32_t i = 0; i < one->size; i++) {
        const tree_node *node = &one->nodes[i];
        if (i >= reached || !node_is_sound(one, node, width) ||
            (node->left && node->left != reached))
            return false;
        reached += node->left ? 2 : 0;
    }
    for (int64_t i = 0; i < one->size * leaf_size; i++)
        if (!isfinite(one->values[i]))
            return false;
    return reached == one->size;
}

static risq_status fail_damaged(risq_context *context, const char *fault)
{
    return FAIL(context, RISQ_DAMAGED, "the model is damaged: %s", fault);
}

/* The first files, of one output and no categories, have neither a shape nor sets. */
static bool has_shape(const archive *fields)
{
    return archive_has(fields, "link");
}

static risq_status get_shape(risq_context *context, const archive *fields, int64_t outputs,
                             ensemble_shape *shape)
{
    int32_t link;
    int32_t leaf_size;
    int32_t averaged;
    TRY(archive_get_one(context, fields, "link", ARCHIVE_INT32, &link));
    TRY(archive_get_one(context, fields, "leaf_size", ARCHIVE_INT32, &leaf_size));
    TRY(archive_get_one(context, fields, "averaged", ARCHIVE_INT32, &averaged));
    if (link < 0 || link > LINK_ISOLATION || outputs < 1 || outputs > INT32_MAX ||
        (leaf_size != 1 && leaf_size != outputs) || (averaged != 0 && averaged != 1))
        return fail_damaged(context, "its outputs have an impossible shape");
    *shape = (ensemble_shape){(link_function)link, (int32_t)outputs, leaf_size, averaged};
    return RISQ_OK;
}

static risq_status get_empty(risq_context *context, const archive *fields, link_function usual_link,
                             ensemble **model)
{
    const double *intercepts;
    int64_t outputs = has_shape(fields) ? ANY_COUNT : 1;
    ensemble_shape shape = {.link = usual_link, .outputs = 1, .leaf_size = 1};
    TRY(archive_get(context, fields, "intercept", ARCHIVE_FLOAT64, &intercepts, &outputs));
    if (has_shape(fields))
        TRY(get_shape(context, fields, outputs, &shape));
    for (int64_t i = 0; i < outputs; i++)
        if (!isfinite(intercepts[i]))
            return fail_damaged(context, "its intercept is not finite");
    TRY(ensemble_create(context, shape, intercepts, model));
    if (shape.link == LINK_ISOLATION)
        TRY(archive_get_one(context, fields, "offset", ARCHIVE_FLOAT64, &(*model)->offset));
    return isfinite((*model)->offset) ? RISQ_OK : fail_damaged(context, "its offset is not finite");
}

/* The pointers to nodes, values and sets move on as trees are taken. */
typedef struct saved_trees {
    int64_t count;
    const int32_t *sizes;
    const int32_t *set_sizes;
    const char (*fields[COUNT_OF(node_fields)])[FIELD_SIZE];
    const float *values;
    const uint32_t *sets;
} saved_trees;

static risq_status sum_sizes(risq_context *context, const int32_t *sizes, int64_t count,
                             int32_t least, int64_t *sum)
{
    *sum = 0;
    for (int64_t i = 0; i < count; i++)
        if (sizes[i] < least || __builtin_add_overflow(*sum, sizes[i], sum))
            return FAIL(context, RISQ_DAMAGED,
                        "the model is damaged: tree %lld has an impossible size", (long long)i);
    return RISQ_OK;
}

static risq_status get_sets(risq_context *context, const archive *fields, saved_trees *saved)
{
    int64_t words;
    if (!has_shape(fields)) {
        TRY(HOST_SCRATCH(context, saved->sets, 0));
        return HOST_SCRATCH(context, saved->set_sizes, saved->count);
    }
    TRY(archive_get(context, fields, "set_sizes", ARCHIVE_INT32, &saved->set_sizes, &saved->count));
    TRY(sum_sizes(context, saved->set_sizes, saved->count, 0, &words));
    return archive_get(context, fields, "sets", ARCHIVE_INT32, &saved->sets, &words);
}

static risq_status get_trees(risq_context *context, const archive *fields, const ensemble *model,
                             saved_trees *saved)
{
    int64_t nodes;
    int64_t values;
    saved->count = ANY_COUNT;
    TRY(archive_get(context, fields, "tree_sizes", ARCHIVE_INT32, &saved->sizes, &saved->count));
    if (saved->count % trees_per_round(model) != 0 || (model->shape.is_averaged && !saved->count))
        return fail_damaged(context, "it lacks some trees");
    TRY(sum_sizes(context, saved->sizes, saved->count, 1, &nodes));
    for (int i = 0; i < COUNT_OF(node_fields); i++)
        TRY(archive_get(context, fields, node_fields[i].name, node_fields[i].type,
                        &saved->fields[i], &nodes));
    if (__builtin_mul_overflow(nodes, model->shape.leaf_size, &values))
        return fail_damaged(context, "its leaves have an impossible size");
    TRY(archive_get(context, fields, "values", ARCHIVE_FLOAT32, &saved->values, &values));
    return get_sets(context, fields, saved);
}

static void take_tree(saved_trees *saved, int64_t leaf_size, fitted_tree *target)
{
    const fitted_tree one = *target;
    for (int i = 0; i < COUNT_OF(node_fields); i++) {
        const char(*items)[FIELD_SIZE] = saved->fields[i];
        for (int32_t node = 0; node < one.size; node++)
            memcpy((char *)&one.nodes[node] + node_fields[i].offset, items[node], FIELD_SIZE);
        saved->fields[i] += one.size;
    }
    memcpy(one.values, saved->values, (size_t)(one.size * leaf_size) * sizeof *one.values);
    saved->values += one.size * leaf_size;
    memcpy(one.sets, saved->sets, (size_t)one.set_words * sizeof *one.sets);
    saved->sets += one.set_words;
}

risq_status ensemble_get(risq_context *context, const archive *fields, link_function usual_link,
                         int64_t width, const ensemble **loaded)
{
    saved_trees saved;
    ensemble *model;
    TRY(get_empty(context, fields, usual_link, &model));
    TRY(get_trees(context, fields, model, &saved));
    for (int64_t i = 0; i < saved.count; i++) {
        fitted_tree *added;
        TRY(ensemble_add_tree(context, model, saved.sizes[i], saved.set_sizes[i], &added));
        take_tree(&saved, model->shape.leaf_size, added);
        if (!tree_is_sound(added, model->shape.leaf_size, width))
            return FAIL(context, RISQ_DAMAGED,
                        "the model is damaged: tree %lld has an impossible node", (long long)i);
    }
    *loaded = model;
    return ensemble_seal(context, model, width);
}
