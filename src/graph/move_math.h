/* The ops of Louvain's method. A sweep deals the nodes into batches. Those of a batch all choose a
 * community, and only then move, so the result does not depend on the threads. Weights are whole
 * numbers of units; a node's or a community's volume is the weight of all its arcs. */
#ifndef GRAPH_MOVE_MATH_H
#define GRAPH_MOVE_MATH_H

#include "core/random.h"
#include "graph/arcs.h"
#include "primitives/ops.h"
#include "primitives/tally.h"

/* A batch is sorted by the nodes' numbers of arcs, and a hub is cut into pieces. */
enum { NODE_TINY, NODE_SHORT, NODE_LONG, NODE_HUB, NODE_SIZES };
enum { MOST_TINY_ARCS = 8, MOST_SHORT_ARCS = 128, PIECE_ARCS = 1024 };

#define GAIN_UNITS 0x1p40 /* in a modularity of 1 */

typedef struct node_piece {
    int32_t node;
    int32_t nth;
} node_piece;

typedef struct louvain_level {
    arc_lists lists;
    double scale; /* units in a weight of 1 */
    double total; /* volume */
    double resolution;
    uint64_t *volumes; /* by node */
    int32_t *communities;
    uint64_t *community_volumes;
    uint8_t *is_awake; /* something near the node has changed since it last chose */
} louvain_level;

PORTABLE uint64_t arc_units(const louvain_level *level, int64_t arc)
{
    return level->lists.weights ? in_units(level->lists.weights[arc] * level->scale) : 1;
}

PORTABLE int32_t piece_count(const arc_lists *lists, int64_t node)
{
    return (int32_t)ceiling_division(arc_count(lists, node), PIECE_ARCS);
}

/* What is known so far of a node's ties to communities. */
typedef struct best_move {
    double score; /* of the best other community */
    int32_t community;
    uint64_t own_tie;
} best_move;

PORTABLE best_move no_move(void)
{
    best_move none = {-(double)INFINITY, NO_NODE, 0};
    return none;
}

PORTABLE void merge_moves(best_move *best, best_move other)
{
    best->own_tie += other.own_tie;
    if (other.score > best->score ||
        (other.score == best->score && other.community < best->community)) {
        best->score = other.score;
        best->community = other.community;
    }
}

/* The tie that chance would give the node to each unit of a community's volume. */
PORTABLE double chance_tie(const louvain_level *level, int32_t node)
{
    return level->resolution * (double)(int64_t)level->volumes[node] / level->total;
}

PORTABLE double move_score(uint64_t tie, double chance, uint64_t volume)
{
    return (double)(int64_t)tie - chance * (double)(int64_t)volume;
}

/* `tie` is the weight of all the node's arcs to that community, which is not its own. */
PORTABLE void consider_move(const louvain_level *level, double chance, int32_t community,
                            uint64_t tie, best_move *best)
{
    best_move move = {move_score(tie, chance, level->community_volumes[community]), community, 0};
    merge_moves(best, move);
}

/* Some pieces, of which each node's first gets its choice. */
typedef struct move_batch {
    const node_piece *pieces;
    int32_t *choices; /* NO_NODE to stay */
    uint64_t *gains;
    int32_t ends[NODE_SIZES];
} move_batch;

/* A node that is better off alone takes the community of its own number, if that is free. */
PORTABLE void settle_move(const louvain_level *level, const move_batch *batch, int64_t at,
                          best_move best)
{
    int32_t node = batch->pieces[at].node;
    uint64_t others = level->community_volumes[level->communities[node]] - level->volumes[node];
    double stay = move_score(best.own_tie, chance_tie(level, node), others);
    if (best.score < 0 && stay < 0 && level->community_volumes[node] == 0) {
        best.score = 0;
        best.community = node;
    }
    bool moves = best.score > stay;
    batch->choices[at] = moves ? best.community : NO_NODE;
    batch->gains[at] = moves ? in_units(2 * (best.score - stay) / level->total * GAIN_UNITS) : 0;
}

typedef struct choose_moves_args {
    louvain_level level;
    move_batch batch;
    int32_t most_hub_pieces; /* in any batch that this workspace serves */
    workspace work;          /* zeros at first */
} choose_moves_args;

/* Two rows a piece: its node leaves, and it arrives. */
typedef struct shift_volumes_args {
    louvain_level level;
    move_batch batch;
    uint64_t *buckets;
    int64_t count;
} shift_volumes_args;

PORTABLE tally_entry shift_volumes_row(const shift_volumes_args *args, int64_t row)
{
    node_piece piece = args->batch.pieces[row / 2];
    tally_entry entry = {0, 0};
    if (piece.nth > 0 || args->batch.choices[row / 2] == NO_NODE)
        return entry;
    entry.bucket = row % 2 ? args->batch.choices[row / 2] : args->level.communities[piece.node];
    entry.amount = row % 2 ? args->level.volumes[piece.node] : 0 - args->level.volumes[piece.node];
    return entry;
}

/* Adds the gains to lane 0. A node that moved stays awake, since it chose blind to its batch. */
typedef struct make_moves_args {
    louvain_level level;
    move_batch batch;
    uint64_t *result;
    int64_t count;
} make_moves_args;

PORTABLE void make_moves_row(const make_moves_args *args, int64_t at, uint64_t *lanes)
{
    node_piece piece = args->batch.pieces[at];
    if (piece.nth > 0)
        return;
    args->level.is_awake[piece.node] = args->batch.choices[at] != NO_NODE;
    if (args->batch.choices[at] == NO_NODE)
        return;
    args->level.communities[piece.node] = args->batch.choices[at];
    lanes[0] += args->batch.gains[at];
}

typedef struct wake_neighbours_args {
    louvain_level level;
    move_batch batch;
} wake_neighbours_args;

/* If the piece's node has moved, wakes those of its neighbours that are in other communities. It
 * takes every `step`th arc, from `first` on. */
PORTABLE void wake_around(const wake_neighbours_args *args, int64_t at, int first, int step)
{
    const louvain_level *level = &args->level;
    node_piece piece = args->batch.pieces[at];
    int32_t joined = args->batch.choices[at - piece.nth];
    if (joined == NO_NODE)
        return;
    int64_t begin = level->lists.offsets[piece.node] + (int64_t)piece.nth * PIECE_ARCS;
    int64_t end = MIN(begin + PIECE_ARCS, level->lists.offsets[piece.node + 1]);
    for (int64_t arc = begin + first; arc < end; arc += step) {
        int32_t target = level->lists.targets[arc];
        volatile uint8_t *is_awake = &level->is_awake[target];
        if (!*is_awake && level->communities[target] != joined)
            *is_awake = 1;
    }
}

typedef struct count_node_pieces_args {
    arc_lists lists;
    int32_t *counts;
    int64_t count;
} count_node_pieces_args;

PORTABLE void count_node_pieces_row(const count_node_pieces_args *args, int64_t node)
{
    args->counts[node] = piece_count(&args->lists, node);
}

typedef struct list_node_pieces_args {
    const int32_t *pieces_before;
    int32_t nodes;
    node_piece *pieces;
    int64_t count;
} list_node_pieces_args;

PORTABLE void list_node_pieces_row(const list_node_pieces_args *args, int64_t at)
{
    int32_t node = run_of_item(args->pieces_before, 0, args->nodes - 1, at);
    node_piece piece = {node, (int32_t)at - args->pieces_before[node]};
    args->pieces[at] = piece;
}

/* The key is the batch and then the size. A sleeping node's comes after all others. */
typedef struct deal_node_pieces_args {
    louvain_level level;
    const node_piece *pieces;
    uint64_t seed;
    uint32_t sweep;
    uint32_t batches;
    uint32_t *keys;
    int32_t *places;
    int64_t count;
} deal_node_pieces_args;

PORTABLE void deal_node_pieces_row(const deal_node_pieces_args *args, int64_t at)
{
    int32_t node = args->pieces[at].node, arcs = arc_count(&args->level.lists, node);
    args->places[at] = (int32_t)at;
    args->keys[at] = args->batches * NODE_SIZES;
    if (!args->level.is_awake[node])
        return;
    uint32_t draw = random_draw(args->seed, RANDOM_LOUVAIN, (uint64_t)node, args->sweep).word[0];
    int size = (arcs > MOST_TINY_ARCS) + (arcs > MOST_SHORT_ARCS) + (arcs > PIECE_ARCS);
    args->keys[at] = draw % args->batches * NODE_SIZES + (uint32_t)size;
}

typedef struct round_volumes_args {
    const double *strengths;
    double scale;
    uint64_t *volumes;
    int64_t count;
} round_volumes_args;

PORTABLE void round_volumes_row(const round_volumes_args *args, int64_t node)
{
    args->volumes[node] = in_units(args->strengths[node] * args->scale);
}

typedef struct sum_volumes_args {
    louvain_level level;
    uint64_t *buckets;
    int64_t count;
} sum_volumes_args;

PORTABLE tally_entry sum_volumes_row(const sum_volumes_args *args, int64_t node)
{
    tally_entry entry = {args->level.communities[node], args->level.volumes[node]};
    return entry;
}

/* The volume that stays within each node's community. */
typedef struct sum_inner_ties_args {
    arc_lists lists;
    louvain_level level;
    uint64_t *sums;
} sum_inner_ties_args;

PORTABLE uint64_t sum_inner_ties_arc(const sum_inner_ties_args *args, int32_t node, int64_t arc)
{
    int32_t target = args->lists.targets[arc];
    bool is_inner = args->level.communities[target] == args->level.communities[node];
    return is_inner ? arc_units(&args->level, arc) << (target == node) : 0;
}

#define SQUARE_UNITS 0x1p62
enum { MODULARITY_INNER, MODULARITY_SQUARES };

/* A row is a node, and the community of that number. */
typedef struct sum_modularity_args {
    louvain_level level;
    const uint64_t *inner_ties;
    uint64_t *result;
    int64_t count;
} sum_modularity_args;

PORTABLE void sum_modularity_row(const sum_modularity_args *args, int64_t row, uint64_t *lanes)
{
    double share = (double)(int64_t)args->level.community_volumes[row] / args->level.total;
    lanes[MODULARITY_INNER] += args->inner_ties[row];
    lanes[MODULARITY_SQUARES] += in_units(share * share * SQUARE_UNITS);
}

/* `communities` starts as NO_NODE. Lane 0: the first row with no label. Lane 1: not 0 if two rows
 * have the same node. */
typedef struct place_labels_args {
    const int32_t *nodes;
    const int32_t *labels;
    int32_t *communities;
    uint64_t *result;
    int64_t count;
} place_labels_args;

PORTABLE void place_labels_row(const place_labels_args *args, int64_t row, uint64_t *lanes)
{
    if (args->labels[row] == NO_NODE)
        note_faulty_row(&lanes[0], row);
    lanes[1] |= atomic_replace32(&args->communities[args->nodes[row]], NO_NODE,
                                 args->labels[row]) != NO_NODE;
}

#endif
