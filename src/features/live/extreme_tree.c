#include "features/live/extreme_tree.h"

static uint64_t *nodes_of(const live_ledger *ledger, const track *rows, int32_t tree)
{
    return (uint64_t *)entry_at(ledger, rows, rows->capacity) + tree * tree_words(rows->capacity);
}

static uint64_t scan(const live_ledger *ledger, const track *rows, int32_t tree, int32_t first,
                     int32_t end)
{
    const shared_part *part = &ledger->trees[tree];
    risq_type type = ledger->arguments[part->argument].type;
    uint64_t extreme = 0;
    for (int32_t position = first; position < end; position++) {
        int64_t word = entry_at(ledger, rows, position)->arguments[part->argument];
        extreme = combine_extremes(extreme, lift_word(word, type, part->kind));
    }
    return extreme;
}

void refresh_trees(const live_ledger *ledger, track *rows, int32_t first, int32_t end)
{
    int32_t blocks = rows->capacity / TREE_BLOCK;
    int32_t first_block = first / TREE_BLOCK;
    int32_t end_block = (int32_t)MIN(ceiling_division(end, TREE_BLOCK), rows->end / TREE_BLOCK);
    for (int32_t tree = 0; tree < ledger->tree_count && first_block < end_block; tree++) {
        uint64_t *nodes = nodes_of(ledger, rows, tree);
        for (int32_t block = first_block; block < end_block; block++)
            nodes[blocks + block] =
                scan(ledger, rows, tree, block * TREE_BLOCK, (block + 1) * TREE_BLOCK);
        for (int64_t low = (blocks + first_block) / 2, high = (blocks + end_block - 1) / 2;
             high > 0; low /= 2, high /= 2)
            for (int64_t i = high; i >= MAX(low, 1); i--)
                nodes[i] = combine_extremes(nodes[2 * i], nodes[2 * i + 1]);
    }
}

uint64_t tree_extreme(const live_ledger *ledger, const track *rows, int32_t tree, span window)
{
    int32_t low = (int32_t)ceiling_division(window.start, TREE_BLOCK);
    int32_t high = window.end / TREE_BLOCK;
    if (low >= high)
        return scan(ledger, rows, tree, window.start, window.end);
    const uint64_t *nodes = nodes_of(ledger, rows, tree);
    int32_t blocks = rows->capacity / TREE_BLOCK;
    uint64_t extreme = combine_extremes(scan(ledger, rows, tree, window.start, low * TREE_BLOCK),
                                        scan(ledger, rows, tree, high * TREE_BLOCK, window.end));
    for (low += blocks, high += blocks; low < high; low = (low + 1) / 2, high /= 2) {
        extreme = combine_extremes(extreme, low % 2 ? nodes[low] : 0);
        extreme = combine_extremes(extreme, high % 2 ? nodes[high - 1] : 0);
    }
    return extreme;
}
