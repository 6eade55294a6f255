#include "forest/prune.h"

/* From the leaves up: what each subtree gains beyond its price, and its mean. */
static void appraise(const fitted_tree *tree, int32_t leaf_size, double price, double *profits,
                     double *means)
{
    for (int64_t i = tree->size - 1; i >= 0; i--) {
        const tree_node *node = &tree->nodes[i];
        int64_t left = node->left;
        double *mean = means + i * leaf_size;
        if (!left) {
            for (int32_t j = 0; j < leaf_size; j++)
                mean[j] = tree->values[i * leaf_size + j];
            continue;
        }
        profits[i] = MAX(node->gain - price + profits[left] + profits[left + 1], 0);
        double share = cover_share(tree, node->left, 0);
        const double *children = means + left * leaf_size;
        for (int32_t j = 0; j < leaf_size; j++)
            mean[j] = share * children[j] + (1 - share) * children[leaf_size + j];
    }
}

/* The nodes that stay keep their order, so each moves to a place that has been read already. */
risq_status prune_tree(risq_context *context, fitted_tree *tree, int32_t leaf_size, double price)
{
    scope_mark mark = scope_open(context);
    double *profits;
    double *means;
    int32_t *kept;
    TRY(HOST_SCRATCH(context, profits, tree->size));
    TRY(HOST_SCRATCH(context, means, (int64_t)tree->size * leaf_size));
    TRY(HOST_SCRATCH(context, kept, tree->size));
    appraise(tree, leaf_size, price, profits, means);
    int32_t size = 1;
    int32_t set_words = 0;
    for (int64_t i = 0; i < size; i++) {
        int64_t from = kept[i];
        tree_node node = tree->nodes[from];
        bool splits = profits[from] > 0;
        for (int32_t j = 0; j < leaf_size; j++)
            tree->values[i * leaf_size + j] = splits ? 0 : (float)means[from * leaf_size + j];
        if (!splits) {
            tree->nodes[i] = (tree_node){.category_set = NO_CATEGORY_SET, .cover = node.cover};
            continue;
        }
        kept[size] = node.left;
        kept[size + 1] = node.left + 1;
        node.left = size;
        size += 2;
        if (node.category_set != NO_CATEGORY_SET) {
            int32_t words = 1 + (int32_t)tree->sets[node.category_set];
            memmove(tree->sets + set_words, tree->sets + node.category_set,
                    (size_t)words * sizeof *tree->sets);
            node.category_set = set_words;
            set_words += words;
        }
        tree->nodes[i] = node;
    }
    tree->size = size;
    tree->set_words = set_words;
    scope_close(context, mark);
    return RISQ_OK;
}
