/* Laying an ensemble out for walking, in time proportional to its nodes. */
#include "ensemble/seal.h"

/* Deeper trees than this become heaps only if they fill one slot in MOST_SLOTS_PER_NODE. */
enum { SMALL_HEAP_DEPTH = 8, MOST_SLOTS_PER_NODE = 6 };

static risq_status measure_trees(risq_context *context, const ensemble *model, sealed_trees *sealed)
{
    for (int64_t i = 0; i < model->tree_count; i++) {
        const fitted_tree *tree = &model->trees[i];
        sealed->node_count += tree->size;
        sealed->leaf_count += tree->size / 2 + 1;
        sealed->set_words += tree->set_words;
        sealed->steps += bit_length((uint64_t)tree->size);
    }
    if (sealed->node_count > INT32_MAX || sealed->set_words > INT32_MAX)
        return FAIL(context, RISQ_INVALID,
                    "the trees are too large: a model holds under 2^31 nodes, and as many words of "
                    "category sets. Lower max_depth or n_estimators.");
    return RISQ_OK;
}

/* Numbers the columns that some split reads, in their order. Column 0 stands in if there is none,
 * because the filling of a heap reads feature 0. */
static risq_status number_features(risq_context *context, ensemble *model, int64_t width,
                                   int32_t *numbers, sealed_trees *sealed)
{
    for (int64_t i = 0; i < model->tree_count; i++) {
        const tree_node *nodes = model->trees[i].nodes;
        for (int32_t node = 0, size = model->trees[i].size; node < size; node++)
            numbers[nodes[node].left ? nodes[node].feature : width] = 1;
    }
    int32_t *columns;
    TRY(OWNED_ARRAY(context, model, columns, MAX(width, 1)));
    int32_t used = 0;
    for (int32_t column = 0; column < width; column++) {
        if (numbers[column]) {
            columns[used] = column;
            numbers[column] = used++;
        }
    }
    sealed->columns = columns;
    sealed->features = MAX(used, 1);
    return RISQ_OK;
}

/* The arrays of linked_trees while they are filled, and how far each has come. */
typedef struct linker {
    const int32_t *numbers;
    walk_node *nodes;
    uint32_t *sets;
    float *vectors;
    int32_t leaf_size;
    int32_t node_count, set_words, leaf_count;
} linker;

static walk_node link_split(const linker *to, const tree_node *node)
{
    split_test test = {.threshold = node->threshold,
                       .feature = to->numbers[node->feature],
                       .flags = node->missing_left ? 0 : MISSING_GOES_RIGHT};
    if (node->category_set != NO_CATEGORY_SET) {
        test.set = to->set_words + node->category_set;
        test.flags |= SPLITS_CATEGORIES;
    }
    return (walk_node){test, to->node_count + node->left};
}

static walk_node link_leaf(linker *to, const float *values)
{
    if (to->leaf_size == 1)
        return (walk_node){.test.value = *values};
    memcpy(to->vectors + (int64_t)to->leaf_count * to->leaf_size, values,
           (size_t)to->leaf_size * sizeof *values);
    return (walk_node){.test.vector = to->leaf_count++};
}

static void link_tree(linker *to, const fitted_tree *tree)
{
    for (int64_t i = 0; i < tree->size; i++)
        to->nodes[to->node_count + i] = tree->nodes[i].left
                                            ? link_split(to, &tree->nodes[i])
                                            : link_leaf(to, tree->values + i * to->leaf_size);
    if (tree->set_words > 0)
        memcpy(to->sets + to->set_words, tree->sets, (size_t)tree->set_words * sizeof *to->sets);
    to->node_count += tree->size;
    to->set_words += tree->set_words;
}

static risq_status link_trees(risq_context *context, ensemble *model, const int32_t *numbers,
                              sealed_trees *sealed)
{
    linker to = {.numbers = numbers, .leaf_size = model->shape.leaf_size};
    int32_t *roots;
    TRY(OWNED_ARRAY(context, model, roots, model->tree_count));
    TRY(OWNED_ARRAY(context, model, to.nodes, sealed->node_count));
    TRY(OWNED_ARRAY(context, model, to.sets, sealed->set_words));
    TRY(OWNED_ARRAY(context, model, to.vectors,
                    to.leaf_size > 1 ? sealed->leaf_count * to.leaf_size : 0));
    for (int64_t i = 0; i < model->tree_count; i++) {
        roots[i] = to.node_count;
        link_tree(&to, &model->trees[i]);
    }
    sealed->linked =
        (linked_trees){roots, to.nodes, to.set_words ? to.sets : NULL, to.vectors, to.leaf_size};
    return RISQ_OK;
}

/* The last node is among the deepest, and parents come in the order of their children. */
static int32_t tree_depth(const fitted_tree *tree)
{
    int32_t depth = 0;
    for (int32_t node = tree->size - 1, child = node; node >= 0; node--) {
        int32_t left = tree->nodes[node].left;
        if (left && (child == left || child == left + 1)) {
            child = node;
            depth++;
        }
    }
    return depth;
}

/* 0 if the trees do not suit heaps. */
static int32_t choose_heap_depth(const ensemble *model, const sealed_trees *sealed)
{
    if (model->shape.leaf_size > 1 || sealed->set_words > 0)
        return 0;
    int32_t depth = 1;
    for (int64_t i = 0; i < model->tree_count; i++) {
        int32_t own = tree_depth(&model->trees[i]);
        if (own > MOST_HEAP_DEPTH)
            return 0;
        depth = MAX(depth, own);
    }
    bool is_sparse = model->tree_count * (2 << depth) > sealed->node_count * MOST_SLOTS_PER_NODE;
    return depth > SMALL_HEAP_DEPTH && is_sparse ? 0 : depth;
}

/* x < threshold exactly when -x is at least this. Nothing is below minus infinity. */
static float mirrored_threshold(float threshold)
{
    return threshold == -INFINITY ? (float)the_nan() : nextafterf(-threshold, INFINITY);
}

/* A leaf that comes early is copied to both of its slot's children. */
static void fill_heap(const walk_node *nodes, int32_t at, heap_word *heap, int32_t leaves,
                      int32_t slot)
{
    walk_node node = nodes[at];
    if (slot >= leaves) {
        heap[leaves + slot].real = node.test.value;
        return;
    }
    bool is_mirrored = node.test.flags & MISSING_GOES_RIGHT;
    heap[slot].real = is_mirrored ? mirrored_threshold(node.test.threshold) : node.test.threshold;
    heap[leaves + slot].bits = (uint32_t)node.test.feature | (is_mirrored ? HEAP_MIRRORED : 0);
    fill_heap(nodes, node.left ? node.left + is_mirrored : at, heap, leaves, 2 * slot);
    fill_heap(nodes, node.left ? node.left + !is_mirrored : at, heap, leaves, 2 * slot + 1);
}

static risq_status make_heaps(risq_context *context, ensemble *model, sealed_trees *sealed)
{
    int32_t depth = choose_heap_depth(model, sealed);
    if (depth == 0)
        return RISQ_OK;
    heap_word *words;
    TRY(OWNED_ARRAY(context, model, words, model->tree_count * heap_size(depth)));
    for (int64_t i = 0; i < model->tree_count; i++)
        fill_heap(sealed->linked.nodes, sealed->linked.roots[i], words + i * heap_size(depth),
                  1 << depth, 1);
    sealed->heaps = (heap_trees){words, depth};
    return RISQ_OK;
}

risq_status ensemble_seal(risq_context *context, ensemble *model, int64_t width)
{
    sealed_trees *sealed;
    int32_t *numbers;
    TRY(OWNED_ARRAY(context, model, sealed, 1));
    TRY(HOST_SCRATCH(context, numbers, width + 1)); /* leaves mark the last */
    TRY(measure_trees(context, model, sealed));
    TRY(number_features(context, model, width, numbers, sealed));
    TRY(link_trees(context, model, numbers, sealed));
    TRY(make_heaps(context, model, sealed));
    model->sealed = sealed;
    return RISQ_OK;
}

risq_status place_sets(risq_context *context, const sealed_trees *sealed, const uint32_t **sets)
{
    *sets = sealed->linked.sets;
    return *sets ? PLACE(context, *sets, sealed->set_words) : RISQ_OK;
}

risq_status place_linked_trees(risq_context *context, const ensemble *model, linked_trees *placed)
{
    const sealed_trees *sealed = model->sealed;
    *placed = sealed->linked;
    TRY(PLACE(context, placed->roots, model->tree_count));
    TRY(PLACE(context, placed->nodes, sealed->node_count));
    if (placed->leaf_size > 1)
        TRY(PLACE(context, placed->vectors, sealed->leaf_count * placed->leaf_size));
    return place_sets(context, sealed, &placed->sets);
}

risq_status place_heaps(risq_context *context, const sealed_trees *sealed, int64_t first,
                        int64_t end, heap_trees *placed)
{
    *placed = sealed->heaps;
    placed->words += first * heap_size(placed->depth);
    return PLACE(context, placed->words, (end - first) * heap_size(placed->depth));
}
