#include "ensemble/edges.h"

/* Their weights take 100 MB. A list has more only if one tree does. */
enum { MOST_LISTED_EDGES = 1 << 19 };

/* A node on the way from the root to the one being listed. */
typedef struct path_step {
    int32_t node;
    int32_t edge; /* that leads to it */
    int32_t children_listed;
    int32_t features; /* different ones on the way to it */
    double share;     /* of the root's cover */
} path_step;

typedef struct edge_lister {
    edge_list *list;
    path_step *path;
    int32_t *latest; /* for each feature, the level of its last edge on the path, or 0 */
    const fitted_tree *tree;
    const walk_node *nodes; /* the same tree's */
    const float *values;    /* leaf_size apart */
    int32_t leaf_size;
} edge_lister;

/* Lists the next edge out of the node at `level`, and puts its end on the path. */
static void add_edge(const edge_lister *lister, int32_t level)
{
    edge_list *list = lister->list;
    path_step *from = &lister->path[level];
    int32_t side = from->children_listed++, left = lister->tree->nodes[from->node].left;
    shap_edge edge = {.test = lister->nodes[from->node].test,
                      .value = lister->values[(int64_t)(left + side) * lister->leaf_size],
                      .level = level + 1,
                      .parent = from->edge,
                      .is_right = (uint8_t)side,
                      .ends_in_leaf = !lister->tree->nodes[left + side].left};
    edge.earlier = lister->latest[edge.test.feature];
    lister->latest[edge.test.feature] = edge.level;
    edge_shares shares = {cover_share(lister->tree, left, side), 1};
    if (edge.earlier) {
        edge_shares above = list->shares[lister->path[edge.earlier].edge];
        shares.earlier = above.earlier * above.own;
    }
    path_step to = {left + side, list->edge_count++, 0, from->features + !edge.earlier,
                    from->share * shares.own};
    lister->path[edge.level] = to;
    list->edges[to.edge] = edge;
    list->shares[to.edge] = shares;
    list->depth = MAX(list->depth, edge.level);
    list->path_features = MAX(list->path_features, to.features);
}

static void add_tree_edges(const edge_lister *lister)
{
    edge_list *list = lister->list;
    lister->path[0] = (path_step){.share = 1};
    for (int32_t level = 0; level >= 0;) {
        const path_step *step = &lister->path[level];
        if (!lister->tree->nodes[step->node].left) {
            list->expected += step->share * lister->values[(int64_t)step->node * lister->leaf_size];
        } else if (step->children_listed < 2) {
            add_edge(lister, level++);
            continue;
        }
        if (level-- > 0)
            lister->latest[list->edges[step->edge].test.feature] = list->edges[step->edge].earlier;
    }
    list->starts[++list->tree_count] = list->edge_count;
}

risq_status list_edges(risq_context *context, const ensemble *model, tree_series *series,
                       edge_list *list)
{
    const sealed_trees *sealed = model->sealed;
    int64_t trees = 0, nodes = 0;
    int32_t largest = 0;
    for (int64_t i = series->first; i < series->end; i += series->step, trees++) {
        if (trees > 0 && nodes + model->trees[i].size > MOST_LISTED_EDGES)
            break;
        nodes += model->trees[i].size;
        largest = MAX(largest, model->trees[i].size);
    }
    *list = (edge_list){0};
    edge_lister lister = {.list = list, .leaf_size = model->shape.leaf_size};
    TRY(HOST_SCRATCH(context, list->edges, nodes - trees));
    TRY(HOST_SCRATCH(context, list->shares, nodes - trees));
    TRY(HOST_SCRATCH(context, list->starts, trees + 1));
    TRY(HOST_SCRATCH(context, lister.path, largest / 2 + 1));
    TRY(HOST_SCRATCH(context, lister.latest, sealed->features));
    for (; trees > 0; trees--, series->first += series->step) {
        lister.tree = &model->trees[series->first];
        lister.nodes = sealed->linked.nodes + sealed->linked.roots[series->first];
        lister.values = lister.tree->values + series->slot;
        add_tree_edges(&lister);
    }
    return RISQ_OK;
}
