#include "features/live/span_tree.h"

/* A node holds only the member that its tree needs. Zeros are the digest of no values. */
typedef union digest {
    value_runs runs;
    uint64_t extreme;
} digest;

typedef struct span_tree {
    const live_ledger *ledger;
    const track *rows;
    total_kind kind;
    int32_t argument;
    risq_type type;
    int64_t *nodes;
    int32_t blocks;
} span_tree;

static span_tree tree_of(const live_ledger *ledger, const track *rows, int32_t tree)
{
    const shared_part *part = &ledger->trees[tree];
    int64_t *nodes = (int64_t *)entry_at(ledger, rows, rows->capacity);
    return (span_tree){ledger,
                       rows,
                       part->kind,
                       part->argument,
                       ledger->arguments[part->argument].type,
                       nodes + part->offset * tree_nodes(rows->capacity),
                       rows->capacity / TREE_BLOCK};
}

static digest node_at(const span_tree *tree, int64_t number)
{
    if (tree->kind == TOTAL_RUNS)
        return (digest){.runs = ((const value_runs *)tree->nodes)[number]};
    return (digest){.extreme = (uint64_t)tree->nodes[number]};
}

static void set_node(const span_tree *tree, int64_t number, digest value)
{
    if (tree->kind == TOTAL_RUNS)
        ((value_runs *)tree->nodes)[number] = value.runs;
    else
        tree->nodes[number] = (int64_t)value.extreme;
}

static digest join(const span_tree *tree, digest earlier, digest later)
{
    if (tree->kind == TOTAL_RUNS)
        return (digest){.runs = join_runs(earlier.runs, later.runs, tree->type)};
    return (digest){.extreme = combine_extremes(earlier.extreme, later.extreme)};
}

static int64_t word_at(const span_tree *tree, int32_t position)
{
    return entry_at(tree->ledger, tree->rows, position)->arguments[tree->argument];
}

static digest scan(const span_tree *tree, int32_t first, int32_t end)
{
    if (tree->kind == TOTAL_RUNS) {
        value_runs runs = {0};
        for (int32_t at = first; at < end; at++)
            runs = join_runs(runs, runs_of_word(word_at(tree, at), tree->type), tree->type);
        return (digest){.runs = runs};
    }
    uint64_t extreme = 0;
    for (int32_t at = first; at < end; at++)
        extreme = combine_extremes(extreme, lift_word(word_at(tree, at), tree->type, tree->kind));
    return (digest){.extreme = extreme};
}

void refresh_trees(const live_ledger *ledger, track *rows, int32_t first, int32_t end)
{
    int32_t first_block = first / TREE_BLOCK;
    int32_t end_block = (int32_t)MIN(ceiling_division(end, TREE_BLOCK), rows->end / TREE_BLOCK);
    for (int32_t number = 0; number < ledger->tree_count && first_block < end_block; number++) {
        const span_tree tree = tree_of(ledger, rows, number);
        for (int32_t block = first_block; block < end_block; block++)
            set_node(&tree, tree.blocks + block,
                     scan(&tree, block * TREE_BLOCK, (block + 1) * TREE_BLOCK));
        for (int64_t low = (tree.blocks + first_block) / 2,
                     high = (tree.blocks + end_block - 1) / 2;
             high > 0; low /= 2, high /= 2)
            for (int64_t i = high; i >= MAX(low, 1); i--)
                set_node(&tree, i, join(&tree, node_at(&tree, 2 * i), node_at(&tree, 2 * i + 1)));
    }
}

static digest digest_of(const span_tree *tree, span window)
{
    int32_t low = (int32_t)ceiling_division(window.start, TREE_BLOCK);
    int32_t high = window.end / TREE_BLOCK;
    if (low >= high)
        return scan(tree, window.start, window.end);
    digest earlier = scan(tree, window.start, low * TREE_BLOCK);
    digest later = scan(tree, high * TREE_BLOCK, window.end);
    for (low += tree->blocks, high += tree->blocks; low < high; low = (low + 1) / 2, high /= 2) {
        if (low % 2)
            earlier = join(tree, earlier, node_at(tree, low));
        if (high % 2)
            later = join(tree, node_at(tree, high - 1), later);
    }
    return join(tree, earlier, later);
}

uint64_t tree_extreme(const live_ledger *ledger, const track *rows, int32_t tree, span window)
{
    const span_tree found = tree_of(ledger, rows, tree);
    return digest_of(&found, window).extreme;
}

value_runs tree_runs(const live_ledger *ledger, const track *rows, int32_t tree, span window)
{
    if (window.start == window.end) /* and the track may have no storage */
        return (value_runs){0};
    const span_tree found = tree_of(ledger, rows, tree);
    return digest_of(&found, window).runs;
}
