/* Predicting one row on the host. Each step down a tree waits for the one before it, so several
 * trees are walked together, as a batch walks several rows. Leaves are still added in tree order.
 */
#include "ensemble/evaluate.h"
#include "ensemble/result.h"
#include "ensemble/seal.h"

enum { HEAP_LANES = 8, LINKED_LANES = 32 };

typedef struct one_row {
    const double *values;
    const int32_t *columns;
} one_row;

PORTABLE float value_of(one_row row, uint32_t feature)
{
    return (float)row.values[row.columns[feature]];
}

/* Adds the leaves of `lanes` heaps, a constant, so that their places stay in registers. */
PORTABLE double add_heaps(const heap_word *words, int32_t depth, int lanes, one_row row, double sum)
{
    const int64_t leaves = INT64_C(1) << depth;
    int64_t at[HEAP_LANES];
    UNROLL
    for (int i = 0; i < lanes; i++)
        at[i] = 1;
    for (int32_t level = 0; level < depth; level++) {
        UNROLL
        for (int i = 0; i < lanes; i++) {
            const heap_word *node = words + i * heap_size(depth) + at[i];
            const heap_word feature = node[leaves];
            float value = value_of(row, feature.bits & ~HEAP_MIRRORED);
            at[i] = 2 * at[i] + takes_second_child(*node, feature, value);
        }
    }
    UNROLL
    for (int i = 0; i < lanes; i++)
        sum += words[i * heap_size(depth) + leaves + at[i]].real;
    return sum;
}

static double sum_heaps(heap_trees trees, int64_t count, one_row row)
{
    const int64_t size = heap_size(trees.depth);
    double sum = 0;
    int64_t tree = 0;
    for (; tree + HEAP_LANES <= count; tree += HEAP_LANES)
        sum = add_heaps(trees.words + tree * size, trees.depth, HEAP_LANES, row, sum);
    for (; tree < count; tree++)
        sum = add_heaps(trees.words + tree * size, trees.depth, 1, row, sum);
    return sum;
}

/* A tree leaves the list of those still walking when it comes to its leaf. */
static double add_linked(const linked_trees *trees, int64_t first, int lanes, one_row row,
                         double sum)
{
    int32_t at[LINKED_LANES], walking[LINKED_LANES];
    for (int i = 0; i < lanes; i++) {
        at[i] = trees->roots[first + i];
        walking[i] = i;
    }
    for (int count = lanes; count > 0;) {
        int kept = 0;
        for (int i = 0; i < count; i++) {
            int32_t lane = walking[i];
            const walk_node *node = &trees->nodes[at[lane]];
            at[lane] =
                next_node(node, at[lane], trees->sets, value_of(row, (uint32_t)node->test.feature));
            walking[kept] = lane;
            kept += node->left != 0;
        }
        count = kept;
    }
    for (int i = 0; i < lanes; i++)
        sum += trees->nodes[at[i]].test.value;
    return sum;
}

static double sum_linked(const linked_trees *trees, int64_t count, one_row row)
{
    double sum = 0;
    for (int64_t first = 0; first < count; first += LINKED_LANES)
        sum = add_linked(trees, first, (int)MIN(LINKED_LANES, count - first), row, sum);
    return sum;
}

double ensemble_predict_row(const ensemble *model, const double *features)
{
    const sealed_trees *sealed = model->sealed;
    const one_row row = {features, sealed->columns};
    const margin_rule rule = {.intercepts = model->intercepts,
                              .divisor = model->shape.is_averaged ? model->tree_count : 1};
    double sum = sealed->heaps.words ? sum_heaps(sealed->heaps, model->tree_count, row)
                                     : sum_linked(&sealed->linked, model->tree_count, row);
    return link_one(model->shape.link, margin_of(&rule, 0, 0, sum));
}
