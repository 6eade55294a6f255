/* The state of growing trees, all of it on the device.
 *
 * A node is *open* while its best split is sought. It then *waits* on a stack, unless its children
 * can only be leaves. Each step takes a batch of splits from the top, partitions their rows and
 * opens their children. When the batch holds a whole level, growth is level by level; when it does
 * not, it goes depth first, which keeps the stack short. The trees are the same either way.
 *
 * The children of a *large* split are *counted* into histograms, which are kept in a ring of slots,
 * handed out by ticket. While a parent's histogram is still there, only its smaller child is
 * counted, and the other is the difference. Once it has been overwritten, both are counted. So any
 * depth works in a fixed amount of memory. The children of a *small* split have too few rows to
 * repay that, and are searched straight from their rows. */
#ifndef TREES_FRONTIER_H
#define TREES_FRONTIER_H

#include "core/random.h"
#include "trees/branch.h"
#include "trees/feature_rules.h"
#include "trees/split_math.h"

enum {
    MOST_TREES = 512,
    MOST_LARGE_BATCH = 512,
    MOST_BATCH = 8192,
    NO_SLOT = -1,
    NOT_COUNTED = -1,
    ABOVE_ROOT = -1,       /* the depth of the split that drops rows */
    PARTITION_TILE = 2048, /* rows */
    NODE_WORK = 2048       /* clearing and flushing a histogram costs as much as this many rows */
};

typedef enum split_size { LARGE, SMALL, SPLIT_SIZES } split_size;

/* A node, its rows, and its claim on a histogram slot. */
typedef struct node_rows {
    int32_t node;
    int32_t tree;
    int32_t depth;
    int32_t begin; /* places in the tree's order of rows at this depth */
    int32_t end;
    bool has_too_few; /* to be split, on all workers together */
    int64_t ticket;
    uint64_t key; /* draws its features; follows from its path, not from its number */
} node_rows;

typedef struct open_node {
    node_rows rows;
    /* The node's histogram is counts[counted], or if it has a `parent_slot`, that slot less it. */
    int32_t counted;
    int32_t parent_slot;
    int32_t kept_slot;   /* where it is kept for the children, if they will need it */
    int64_t work_before; /* the counting work of the open nodes before this one */
    split_key best;
} open_node;

typedef struct waiting_split {
    node_rows rows;
    branch split;
    int32_t tiles_before; /* the partition tiles of the batch's splits before this one */
} waiting_split;

/* In the batch the large splits come first, and among the open nodes those that are counted. */
typedef struct frontier_sizes {
    int32_t nodes;
    int32_t open;
    int32_t counted;
    int32_t waiting[SPLIT_SIZES];
    int32_t batch;
    int32_t large_batch;
    int32_t tiles;
    int64_t work;
    int64_t tickets;
    int64_t growths; /* how many times trees have been started */
} frontier_sizes;

typedef struct frontier {
    frontier_sizes *sizes;
    open_node *open;
    waiting_split *waiting; /* the large from the front, the small from the back */
    waiting_split *batch;
    int64_t *side_rows; /* [split of the batch][side]: the rows sent there so far */
    /* [depth % 2][tree][page's rows]. Unless rows are dropped, a root's is 0, 1, 2 ... unstored. */
    int32_t *orders;
    pair_sum *counts; /* [counted][channel][bin]: this step's counting, which workers add up */
    pair_sum *slots;  /* [slot][channel][bin] */
    uint64_t *tree_keys;

    /* For each node. The roots come first, and a child after its parent. */
    branch *branches;
    float *gains;
    bin_sets sets;
    /* These are NULL unless the plan needs them. */
    int32_t *parents;
    value_range *ranges; /* what monotone constraints leave to the first channel's weight */
    pair_sum *sums;      /* [node][channel]; ranges need them */
    pair_sum *left_sums; /* the same, of the left side of its best split */

    bin_layout layout;
    const uint64_t *largest;
    split_rules rules;
    feature_sample sample;
    constraints limits;
    int32_t trees;
    int32_t channels; /* gradient pairs a row */
    int32_t parts;    /* of a coarse pair */
    bool has_tally;
    bool drops_rows;
    int32_t max_depth;
    int32_t small_rows; /* the most that a small split has */
    int32_t most_batch;
    int32_t most_large_batch;
    int32_t most_waiting;
    int32_t slot_count;
} frontier;

PORTABLE int64_t histogram_size(const frontier *front)
{
    return (int64_t)front->channels * front->layout.total_bins;
}

/* NULL for 0, 1, 2 ... */
PORTABLE int32_t *row_order(const frontier *front, const bin_page *page, int tree, int depth)
{
    if (depth + front->drops_rows <= 0)
        return NULL;
    return front->orders + ((int64_t)(depth % 2) * front->trees + tree) * page->rows;
}

/* The coarse pairs of some trees on one page are laid out [tree][channel][part][row]. */
PORTABLE int64_t pairs_offset(const frontier *front, const bin_page *page, int64_t tree,
                              int channel, int part)
{
    return ((tree * front->channels + channel) * front->parts + part) * page->rows;
}

PORTABLE value_range range_of(const frontier *front, int32_t node)
{
    return front->ranges ? front->ranges[node] : any_value();
}

/* What stands for a feature in a node's keys: itself, or if ties are shared, its image under a
 * random permutation of 16 bits. */
PORTABLE int tie_rank(const frontier *front, const node_rows *rows, int feature)
{
    if (!front->rules.shares_ties)
        return feature;
    uint32_t mixed = ((uint32_t)feature ^ (uint32_t)(rows->key >> 32)) * 0x88B5U & UINT16_MAX;
    return (int)((mixed ^ mixed >> 8 ^ (uint32_t)(rows->key >> 48)) * 0xDB2DU & UINT16_MAX);
}

/* Undoes that, with the inverses of its multipliers. */
PORTABLE int key_feature(const frontier *front, const node_rows *rows, split_key key)
{
    if (!front->rules.shares_ties)
        return key_rank(key);
    uint32_t mixed = ((uint32_t)key_rank(key) * 0x2CA5U ^ (uint32_t)(rows->key >> 48)) & UINT16_MAX;
    return (int)(((mixed ^ mixed >> 8) * 0x259DU ^ (uint32_t)(rows->key >> 32)) & UINT16_MAX);
}

PORTABLE bool is_category(const frontier *front, int feature)
{
    return front->layout.is_category && front->layout.is_category[feature];
}

PORTABLE split_size size_of(const frontier *front, const node_rows *rows)
{
    return rows->end - rows->begin > front->small_rows ? LARGE : SMALL;
}

PORTABLE bool children_can_split(const frontier *front, const node_rows *rows)
{
    return rows->depth + 1 < front->max_depth;
}

PORTABLE int32_t partition_tiles(const node_rows *rows)
{
    return (int32_t)ceiling_division(rows->end - rows->begin, PARTITION_TILE);
}

/* Above a root, a row whose pairs are all 0 is as if missing, and the others are in bin 1. */
PORTABLE int sieve_bin(const frontier *front, const bin_page *page, const coarse_pair *pairs,
                       int tree, int32_t row)
{
    coarse_pair any = 0;
    pairs += pairs_offset(front, page, tree, 0, 0) + row;
    for (int layer = 0; layer < front->channels * front->parts; layer++)
        any |= pairs[layer * page->rows];
    return any != 0;
}

PORTABLE int64_t counting_work(const open_node *node)
{
    int64_t rows = node->rows.end - node->rows.begin;
    return node->counted != NOT_COUNTED && node->parent_slot == NO_SLOT ? NODE_WORK + rows : 0;
}

/* The place in a node's rows that a point of the step's counting work falls on. */
PORTABLE int32_t place_of_work(const open_node *node, int64_t work)
{
    int64_t place = node->rows.begin + MAX(work - node->work_before - NODE_WORK, 0);
    return (int32_t)MIN(place, node->rows.end);
}

#endif
