/* Building an ensemble, and its saved form: an array for each field of the nodes of all trees. */
#include "ensemble/ensemble.h"

risq_status ensemble_create(risq_context *context, risq_objective objective, double intercept,
                            ensemble **created)
{
    TRY(NEW_OBJECT(context, *created));
    (*created)->objective = objective;
    (*created)->intercept = intercept;
    (*created)->outputs = 1;
    return RISQ_OK;
}

risq_status ensemble_add_tree(risq_context *context, ensemble *model, int32_t size,
                              fitted_tree **added)
{
    TRY(GROW_ARRAY(context, model, model->trees, model->tree_count));
    *added = &model->trees[model->tree_count++];
    (*added)->size = size;
    TRY(OWNED_ARRAY(context, model, (*added)->nodes, size));
    return OWNED_ARRAY(context, model, (*added)->values, (int64_t)size * model->outputs);
}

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

static risq_status put_field(risq_context *context, const ensemble *model, const node_field *field,
                             int64_t nodes, archive *fields)
{
    scope_mark mark = scope_open(context);
    char(*items)[FIELD_SIZE];
    TRY(HOST_SCRATCH(context, items, nodes));
    int64_t next = 0;
    for (int64_t i = 0; i < model->tree_count; i++)
        for (int32_t node = 0; node < model->trees[i].size; node++)
            memcpy(items[next++], (char *)&model->trees[i].nodes[node] + field->offset, FIELD_SIZE);
    TRY(archive_put(context, fields, field->name, field->type, items, nodes));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status put_values(risq_context *context, const ensemble *model, int64_t nodes,
                              archive *fields)
{
    float *values;
    TRY(HOST_SCRATCH(context, values, nodes * model->outputs));
    int64_t next = 0;
    for (int64_t i = 0; i < model->tree_count; i++) {
        int64_t count = (int64_t)model->trees[i].size * model->outputs;
        memcpy(values + next, model->trees[i].values, (size_t)count * sizeof *values);
        next += count;
    }
    return archive_put(context, fields, "values", ARCHIVE_FLOAT32, values, next);
}

risq_status ensemble_put(risq_context *context, const ensemble *model, archive *fields)
{
    int32_t *sizes;
    int64_t nodes = 0;
    TRY(HOST_SCRATCH(context, sizes, model->tree_count));
    for (int64_t i = 0; i < model->tree_count; i++) {
        sizes[i] = model->trees[i].size;
        nodes += sizes[i];
    }
    TRY(archive_put(context, fields, "intercept", ARCHIVE_FLOAT64, &model->intercept,
                    model->outputs));
    TRY(archive_put(context, fields, "tree_sizes", ARCHIVE_INT32, sizes, model->tree_count));
    for (int i = 0; i < COUNT_OF(node_fields); i++)
        TRY(put_field(context, model, &node_fields[i], nodes, fields));
    return put_values(context, model, nodes, fields);
}

static bool node_is_sound(const tree_node *node, float value, int64_t width)
{
    return node->feature >= 0 && node->feature < width && !is_nan(node->threshold) &&
           (node->missing_left == 0 || node->missing_left == 1) &&
           node->category_set == NO_CATEGORY_SET && isfinite(node->cover) && node->cover >= 0 &&
           isfinite(node->gain) && isfinite(value);
}

/* Level by level, each split's children are the next two nodes that have no parent yet. That leaves
 * no room for a cycle, a shared child or a stray node. */
static bool tree_is_sound(const fitted_tree *one, int64_t width)
{
    int64_t reached = 1;
    for (int32_t i = 0; i < one->size; i++) {
        const tree_node *node = &one->nodes[i];
        if (i >= reached || !node_is_sound(node, one->values[i], width) ||
            (node->left && node->left != reached))
            return false;
        reached += node->left ? 2 : 0;
    }
    return reached == one->size;
}

typedef struct saved_nodes {
    const char *fields[COUNT_OF(node_fields)];
    const float *values;
} saved_nodes;

static risq_status get_nodes(risq_context *context, const archive *fields, const int32_t *sizes,
                             int64_t trees, saved_nodes *saved)
{
    int64_t nodes = 0;
    for (int64_t i = 0; i < trees; i++) {
        if (sizes[i] < 1)
            return FAIL(context, RISQ_DAMAGED, "the model is damaged: tree %lld has no nodes",
                        (long long)i);
        nodes += sizes[i];
    }
    for (int i = 0; i < COUNT_OF(node_fields); i++)
        TRY(archive_get(context, fields, node_fields[i].name, node_fields[i].type,
                        &saved->fields[i], &nodes));
    return archive_get(context, fields, "values", ARCHIVE_FLOAT32, &saved->values, &nodes);
}

static void copy_tree(const saved_nodes *saved, int64_t first, fitted_tree *target)
{
    for (int32_t node = 0; node < target->size; node++) {
        for (int i = 0; i < COUNT_OF(node_fields); i++)
            memcpy((char *)&target->nodes[node] + node_fields[i].offset,
                   saved->fields[i] + (first + node) * FIELD_SIZE, FIELD_SIZE);
        target->values[node] = saved->values[first + node];
    }
}

risq_status ensemble_get(risq_context *context, const archive *fields, risq_objective objective,
                         int64_t width, const ensemble **loaded)
{
    double intercept;
    const int32_t *sizes;
    int64_t trees = ANY_COUNT;
    saved_nodes saved;
    ensemble *model;
    TRY(archive_get_one(context, fields, "intercept", ARCHIVE_FLOAT64, &intercept));
    if (!isfinite(intercept))
        return FAIL(context, RISQ_DAMAGED, "the model is damaged: its intercept is not finite");
    TRY(archive_get(context, fields, "tree_sizes", ARCHIVE_INT32, &sizes, &trees));
    TRY(get_nodes(context, fields, sizes, trees, &saved));
    TRY(ensemble_create(context, objective, intercept, &model));
    for (int64_t i = 0, first = 0; i < trees; first += sizes[i++]) {
        fitted_tree *added;
        TRY(ensemble_add_tree(context, model, sizes[i], &added));
        copy_tree(&saved, first, added);
        if (!tree_is_sound(added, width))
            return FAIL(context, RISQ_DAMAGED,
                        "the model is damaged: tree %lld has an impossible node", (long long)i);
    }
    *loaded = model;
    return ensemble_seal(context, model, width);
}
