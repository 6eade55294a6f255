/* Laying an ensemble out for walking, and walking it. */
#include "ensemble/ensemble.h"
#include "ensemble/ops.h"

typedef struct sealed_trees {
    walk_plan plan;
    int32_t *columns; /* the frame's column for each of the plan's features */
} sealed_trees;

/* Numbers the columns that some split reads, in their order. Column 0 stands in if there is none,
 * because a leaf reads feature 0. */
static risq_status number_features(risq_context *context, ensemble *model, int64_t width,
                                   int32_t *numbers, sealed_trees *sealed)
{
    for (int64_t i = 0; i < model->tree_count; i++)
        for (int32_t node = 0; node < model->trees[i].size; node++)
            if (model->trees[i].nodes[node].left)
                numbers[model->trees[i].nodes[node].feature] = 1;
    TRY(OWNED_ARRAY(context, model, sealed->columns, width));
    int32_t used = 0;
    for (int32_t column = 0; column < width; column++) {
        if (numbers[column]) {
            sealed->columns[used] = column;
            numbers[column] = used++;
        }
    }
    sealed->plan.features = MAX(used, 1);
    return RISQ_OK;
}

/* The last node is among the deepest, and parents come in the order of their children. */
static int32_t tree_depth(const fitted_tree *one)
{
    int32_t depth = 0;
    for (int32_t node = one->size - 1, child = node; node >= 0; node--) {
        int32_t left = one->nodes[node].left;
        if (left && (child == left || child == left + 1)) {
            child = node;
            depth++;
        }
    }
    return depth;
}

static void lay_out_tree(const fitted_tree *one, const int32_t *numbers, int32_t root,
                         walk_node *nodes, float *values)
{
    for (int32_t i = 0; i < one->size; i++) {
        const tree_node *node = &one->nodes[i];
        int32_t left = root + node->left;
        nodes[root + i] = node->left ? (walk_node){node->threshold, numbers[node->feature], left,
                                                   left + !node->missing_left}
                                     : (walk_node){(float)the_nan(), 0, root + i, root + i};
        values[root + i] = one->values[i];
    }
}

risq_status ensemble_seal(risq_context *context, ensemble *model, int64_t width)
{
    const fitted_tree padding = {.nodes = &(tree_node){0}, .values = &(float){0}, .size = 1};
    int64_t group_count = ceiling_division(model->tree_count, WALK_GROUP);
    int64_t node_count = group_count * WALK_GROUP - model->tree_count;
    for (int64_t i = 0; i < model->tree_count; i++)
        node_count += model->trees[i].size;
    int32_t *numbers;
    walk_group *groups;
    walk_node *nodes;
    float *values;
    TRY(HOST_SCRATCH(context, numbers, width));
    sealed_trees *sealed;
    TRY(OWNED_ARRAY(context, model, sealed, 1));
    model->sealed = sealed;
    TRY(number_features(context, model, width, numbers, sealed));
    TRY(OWNED_ARRAY(context, model, groups, group_count));
    TRY(OWNED_ARRAY(context, model, nodes, node_count));
    TRY(OWNED_ARRAY(context, model, values, node_count));
    for (int64_t i = 0, next = 0; i < group_count * WALK_GROUP; i++) {
        const fitted_tree *one = i < model->tree_count ? &model->trees[i] : &padding;
        walk_group *group = &groups[i / WALK_GROUP];
        if (i % WALK_GROUP == 0)
            group->first_node = next;
        if (next - group->first_node + one->size > INT32_MAX)
            return FAIL(context, RISQ_INVALID, "the trees have too many nodes. Lower max_depth.");
        int32_t root = (int32_t)(next - group->first_node);
        int32_t depth = tree_depth(one);
        group->roots[i % WALK_GROUP] = root;
        group->depth = MAX(group->depth, depth);
        lay_out_tree(one, numbers, root, nodes + group->first_node, values + group->first_node);
        next += one->size;
    }
    sealed->plan =
        (walk_plan){groups, nodes, values, group_count, node_count, sealed->plan.features};
    return RISQ_OK;
}

static risq_status upload_plan(risq_context *context, const walk_plan *plan, walk_plan *uploaded)
{
    TRY(UPLOAD(context, uploaded->groups, plan->groups, plan->group_count));
    TRY(UPLOAD(context, uploaded->nodes, plan->nodes, plan->node_count));
    return UPLOAD(context, uploaded->values, plan->values, plan->node_count);
}

risq_status ensemble_predict(risq_context *context, const ensemble *model,
                             const risq_frame *features, double *predictions)
{
    walk_plan plan = model->sealed->plan;
    column_view *views;
    TRY(HOST_SCRATCH(context, views, plan.features));
    for (int32_t i = 0; i < plan.features; i++)
        views[i] = features->columns[model->sealed->columns[i]]->view;
    if (context->device != RISQ_HOST) {
        TRY(upload_plan(context, &model->sealed->plan, &plan));
        TRY(UPLOAD(context, views, views, plan.features));
    }
    return RUN(context, ensemble, walk_trees, .plan = plan, .views = views,
               .objective = model->shape.link == LINK_LOGISTIC ? RISQ_OBJECTIVE_LOGISTIC
                                                               : RISQ_OBJECTIVE_SQUARED,
               .intercept = model->intercepts[0], .predictions = predictions,
               .count = features->rows);
}
