/* Importances and slices of a model's trees. */
#include "model/trees.h"

#include "model/calibration.h"

static const ensemble *trees_of(const risq_model *model)
{
    return model->kind->methods == &tree_methods ? model->fitted : NULL;
}

risq_status require_trees(risq_context *context, const risq_model *model, const ensemble **trees)
{
    REQUIRE(context, model);
    *trees = trees_of(model);
    if (!*trees)
        return FAIL(context, RISQ_INVALID, "a \"%s\" model has no trees", model->kind->name);
    return require_one_member(context, model, "trees");
}

int64_t risq_trees_count(const risq_model *model)
{
    return trees_of(model) ? trees_of(model)->tree_count : 0;
}

const double *risq_trees_intercepts(const risq_model *model, int64_t *count)
{
    const ensemble *trees = trees_of(model);
    *count = trees ? trees->shape.outputs : 0;
    return trees ? trees->intercepts : NULL;
}

bool risq_trees_have_codes(const risq_model *model)
{
    return model->schema->has_codes;
}

static double total_gain(const fitted_tree *tree)
{
    double total = 0;
    for (int32_t i = 0; i < tree->size; i++)
        total += tree->nodes[i].left ? tree->nodes[i].gain : 0;
    return total;
}

static double worth_of_split(const tree_node *node, risq_importance kind, double tree_gain)
{
    switch (kind) {
    case RISQ_IMPORTANCE_WEIGHT:
        return 1;
    case RISQ_IMPORTANCE_GAIN:
    case RISQ_IMPORTANCE_TOTAL_GAIN:
        return node->gain;
    case RISQ_IMPORTANCE_IMPURITY:
        return tree_gain > 0 ? node->gain / tree_gain : 0;
    default:
        return node->cover;
    }
}

void normalise_importances(double *values, int64_t count)
{
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += values[i];
    for (int64_t i = 0; total > 0 && i < count; i++)
        values[i] /= total;
}

risq_status tree_importances(risq_context *context, const risq_model *model, risq_importance kind,
                             bool normalised, double *values)
{
    const ensemble *trees;
    int64_t *splits;
    TRY(require_trees(context, model, &trees));
    REQUIRE(context, values);
    if ((unsigned)kind > RISQ_IMPORTANCE_IMPURITY)
        return FAIL(context, RISQ_INVALID, "%d is not a risq_importance", (int)kind);
    TRY(HOST_SCRATCH(context, splits, model->width));
    memset(values, 0, (size_t)model->width * sizeof *values);
    for (int64_t i = 0; i < trees->tree_count; i++) {
        const fitted_tree *tree = &trees->trees[i];
        double tree_gain = total_gain(tree);
        for (const tree_node *node = tree->nodes; node < tree->nodes + tree->size; node++) {
            if (node->left) {
                values[node->feature] += worth_of_split(node, kind, tree_gain);
                splits[node->feature]++;
            }
        }
    }
    if (kind == RISQ_IMPORTANCE_GAIN || kind == RISQ_IMPORTANCE_COVER)
        for (int64_t i = 0; i < model->width; i++)
            values[i] /= (double)MAX(splits[i], 1);
    /* Each tree's shares sum to 1, so normalising their sums gives their means. */
    if (normalised || kind == RISQ_IMPORTANCE_IMPURITY)
        normalise_importances(values, model->width);
    return RISQ_OK;
}

risq_status risq_trees_importances(risq_context *context, const risq_model *model,
                                   risq_importance kind, bool normalised, double *values)
{
    return PUBLIC_CALL(context, tree_importances(context, model, kind, normalised, values));
}

static risq_status slice(risq_context *context, const risq_model *model, int64_t first_round,
                         int64_t end_round, risq_model **sliced)
{
    const ensemble *trees;
    ensemble *shared;
    risq_model *result;
    TRY(require_trees(context, model, &trees));
    TRY(require_uncalibrated(context, model, "be sliced"));
    if (first_round < 0 || first_round >= end_round || end_round > ensemble_rounds(trees))
        return FAIL(context, RISQ_INVALID,
                    "[%lld, %lld) is not a range of one or more of the model's %lld rounds",
                    (long long)first_round, (long long)end_round,
                    (long long)ensemble_rounds(trees));
    /* A tree's place is all that tells which rows it drew, for going on and for out-of-bag rows. */
    if (trees->shape.is_averaged && first_round > 0)
        return FAIL(context, RISQ_INVALID,
                    "a slice of a forest must begin with its first tree. To predict with others, "
                    "give risq_model_evaluate their range.");
    TRY(ensemble_share(context, trees, first_round, end_round, &shared));
    TRY(ensemble_seal(context, shared, model->width));
    TRY(model_with_fitted(context, model, shared, &result));
    return hand_over(context, result, sliced);
}

risq_status risq_trees_slice(risq_context *context, const risq_model *model, int64_t first_round,
                             int64_t end_round, risq_model **sliced)
{
    return PUBLIC_CALL(context, slice(context, model, first_round, end_round, sliced));
}
