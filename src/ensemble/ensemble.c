/* Building an ensemble. */
#include "ensemble/ensemble.h"

risq_status ensemble_create(risq_context *context, ensemble_shape shape, const double *intercepts,
                            ensemble **created)
{
    TRY(NEW_OBJECT(context, *created));
    (*created)->shape = shape;
    TRY(OWNED_ARRAY(context, *created, (*created)->intercepts, shape.outputs));
    if (intercepts)
        memcpy((*created)->intercepts, intercepts, (size_t)shape.outputs * sizeof *intercepts);
    return RISQ_OK;
}

static risq_status append_tree(risq_context *context, ensemble *model, const fitted_tree *one)
{
    TRY(adopt(context, model, one->storage));
    TRY(GROW_ARRAY(context, model, model->trees, model->tree_count));
    model->trees[model->tree_count++] = *one;
    return RISQ_OK;
}

risq_status ensemble_add_tree(risq_context *context, ensemble *model, int32_t size,
                              int32_t set_words, fitted_tree **added)
{
    scope_mark mark = scope_open(context);
    object *storage;
    TRY(NEW_OBJECT(context, storage));
    fitted_tree one = {.size = size, .set_words = set_words, .storage = storage};
    TRY(OWNED_ARRAY(context, storage, one.nodes, size));
    TRY(OWNED_ARRAY(context, storage, one.values, (int64_t)size * model->shape.leaf_size));
    TRY(OWNED_ARRAY(context, storage, one.sets, set_words));
    for (int32_t i = 0; i < size; i++)
        one.nodes[i].category_set = NO_CATEGORY_SET;
    TRY(append_tree(context, model, &one));
    scope_close(context, mark);
    *added = &model->trees[model->tree_count - 1];
    return RISQ_OK;
}

risq_status ensemble_share(risq_context *context, const ensemble *source, int64_t first_round,
                           int64_t end_round, ensemble **shared)
{
    int64_t round_size = trees_per_round(source);
    TRY(ensemble_create(context, source->shape, source->intercepts, shared));
    (*shared)->offset = source->offset;
    for (int64_t i = first_round * round_size; i < end_round * round_size; i++)
        TRY(append_tree(context, *shared, &source->trees[i]));
    return RISQ_OK;
}
