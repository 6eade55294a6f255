#include "trees/shelves.h"

#include "trees/ops.h"

risq_status shelves_create(risq_context *context, const grower *g, int32_t count, int32_t leaf_size,
                           const float *values, const double *covers, shelves *created)
{
    const frontier *front = &g->front;
    shelf_arrays arrays = {.sets.words = front->sets.words,
                           .length = g->most_nodes,
                           .count = count,
                           .leaf_size = leaf_size};
    int64_t nodes = count * arrays.length;
    /* Several shelves are downloaded whole, with the room that their trees leave. */
    risq_status (*allocate)(risq_context *, int64_t, size_t, void *) =
        count > 1 ? scratch_zeroed : scratch_allocate;
    TRY(ZEROED_SCRATCH(context, arrays.labels, count));
    TRY(allocate(context, nodes, sizeof *arrays.nodes, &arrays.nodes));
    TRY(allocate(context, nodes * leaf_size, sizeof *arrays.values, &arrays.values));
    TRY(allocate(context, nodes * arrays.sets.words, sizeof *arrays.sets.bits, &arrays.sets.bits));
    *created = (shelves){.sizes = front->sizes,
                         .branches = front->branches,
                         .gains = front->gains,
                         .sets = front->sets,
                         .values = values,
                         .covers = covers,
                         .shelves = arrays,
                         .count = arrays.length};
    return RISQ_OK;
}

risq_status shelve_trees(risq_context *context, const shelves *s)
{
    return RUN_WITH(context, trees, shelve_nodes, s);
}

static risq_status download_shelves(risq_context *context, const shelf_arrays *arrays,
                                    shelf_arrays *host)
{
    *host = *arrays;
    TRY(HOST_SCRATCH(context, host->labels, arrays->count));
    TRY(DOWNLOAD(context, host->labels, arrays->labels, arrays->count));
    int64_t nodes = (arrays->count - 1) * arrays->length + host->labels[arrays->count - 1].nodes;
    TRY(HOST_SCRATCH(context, host->nodes, nodes));
    TRY(HOST_SCRATCH(context, host->values, nodes * arrays->leaf_size));
    TRY(HOST_SCRATCH(context, host->sets.bits, nodes * arrays->sets.words));
    TRY(DOWNLOAD(context, host->nodes, arrays->nodes, nodes));
    TRY(DOWNLOAD(context, host->values, arrays->values, nodes * arrays->leaf_size));
    return DOWNLOAD(context, host->sets.bits, arrays->sets.bits, nodes * arrays->sets.words);
}

/* One shelf on the host, with room to work. */
typedef struct collector {
    const bin_cuts *cuts;
    const shelved_node *nodes;
    const float *values;
    bin_sets sets;
    int32_t leaf_size;
    int32_t *queue;
} collector;

static int32_t count_categories(const bin_cuts *cuts, int feature)
{
    return cuts->host_offsets[feature + 1] - cuts->host_offsets[feature] - 1;
}

static int32_t category_words(const bin_cuts *cuts, int feature)
{
    return (int32_t)ceiling_division(count_categories(cuts, feature), SET_WORD_BITS);
}

/* Category c has bin c + 1. Returns the words written. */
static int32_t store_set(const collector *from, int32_t node, uint32_t *target)
{
    int feature = from->nodes[node].split.feature;
    int32_t categories = count_categories(from->cuts, feature);
    int32_t words = category_words(from->cuts, feature);
    target[0] = (uint32_t)words;
    for (int category = 0; category < words * SET_WORD_BITS; category++) {
        int bin = category < categories ? category + 1 : MISSING_BIN;
        target[1 + category / SET_WORD_BITS] |= (uint32_t)set_holds(set_of(&from->sets, node), bin)
                                                << category % SET_WORD_BITS;
    }
    return 1 + words;
}

static void store_nodes(const collector *from, fitted_tree *tree)
{
    for (int32_t i = 0, children = 1, words = 0; i < tree->size; i++) {
        int32_t source = from->queue[i];
        shelved_node grown = from->nodes[source];
        tree_node *node = &tree->nodes[i];
        *node =
            (tree_node){.category_set = NO_CATEGORY_SET, .cover = grown.cover, .gain = grown.gain};
        for (int64_t j = 0; j < from->leaf_size; j++)
            tree->values[(int64_t)i * from->leaf_size + j] =
                from->values[(int64_t)source * from->leaf_size + j];
        if (!grown.split.left)
            continue;
        node->left = children;
        children += 2;
        node->feature = grown.split.feature;
        if (grown.split.rule == BY_CATEGORY) {
            node->missing_left = !set_holds(set_of(&from->sets, source), MISSING_BIN);
            node->category_set = words;
            words += store_set(from, source, tree->sets + words);
        } else {
            node->missing_left = grown.split.rule % 2;
            node->threshold = bin_edge(from->cuts, node->feature, grown.split.rule / 2 + 1);
        }
    }
    for (tree_node *node = tree->nodes + tree->size; node-- > tree->nodes;)
        if (node->left)
            node->cover = finite_float((double)tree->nodes[node->left].cover +
                                       tree->nodes[node->left + 1].cover);
}

/* Renumbers the nodes level by level, so that the model does not show in what order they grew. */
static risq_status store_tree(risq_context *context, const collector *from, int32_t root,
                              ensemble *model)
{
    int32_t size = 1;
    int64_t set_words = 0;
    from->queue[0] = root;
    for (int32_t i = 0; i < size; i++) {
        branch split = from->nodes[from->queue[i]].split;
        if (!split.left)
            continue;
        from->queue[size++] = split.left;
        from->queue[size++] = split.left + 1;
        if (split.rule == BY_CATEGORY)
            set_words += 1 + category_words(from->cuts, split.feature);
    }
    if (set_words > INT32_MAX)
        return FAIL(context, RISQ_INVALID,
                    "a tree has too many splits by category. Lower max_depth.");
    fitted_tree *tree;
    TRY(ensemble_add_tree(context, model, size, (int32_t)set_words, &tree));
    store_nodes(from, tree);
    return RISQ_OK;
}

risq_status collect_trees(risq_context *context, const shelves *s, int32_t count, int32_t trees,
                          const bin_cuts *cuts, ensemble *model)
{
    scope_mark mark = scope_open(context);
    shelf_arrays host;
    TRY(download_shelves(context, &s->shelves, &host));
    int64_t latest = 0;
    int64_t most_nodes = 0;
    for (int32_t i = 0; i < host.count; i++) {
        latest = MAX(latest, host.labels[i].growth);
        most_nodes = MAX(most_nodes, host.labels[i].nodes);
    }
    collector from = {.cuts = cuts, .sets = host.sets, .leaf_size = host.leaf_size};
    TRY(HOST_SCRATCH(context, from.queue, most_nodes));
    for (int64_t growth = latest - count + 1; growth <= latest; growth++) {
        int64_t first = growth % host.count * host.length;
        from.nodes = host.nodes + first;
        from.values = host.values + first * host.leaf_size;
        from.sets.bits = set_of(&host.sets, first);
        for (int32_t tree = 0; tree < trees; tree++)
            TRY(store_tree(context, &from, tree, model));
    }
    scope_close(context, mark);
    return RISQ_OK;
}
