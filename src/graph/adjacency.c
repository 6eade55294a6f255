#include "graph/adjacency.h"

#include "graph/weights.h"
#include "primitives/primitives.h"

static risq_status start_lists(risq_context *context, int32_t nodes, adjacency **made)
{
    TRY(NEW_OBJECT(context, *made));
    (*made)->lists.nodes = nodes;
    scope_mark mark = scope_open(context);
    TRY(SCRATCH(context, (*made)->lists.offsets, (int64_t)nodes + 1));
    scope_hand_to(context, mark, *made);
    return RISQ_OK;
}

/* Once the offsets are known. */
static risq_status make_room_for_arcs(risq_context *context, adjacency *made, bool is_weighted)
{
    arc_lists *lists = &made->lists;
    TRY(DOWNLOAD(context, &lists->arcs, lists->offsets + lists->nodes, 1));
    int64_t signposts = ceiling_division(lists->arcs, ARCS_A_SIGNPOST) + 1;
    scope_mark mark = scope_open(context);
    TRY(SCRATCH(context, lists->targets, lists->arcs));
    TRY(SCRATCH(context, lists->signposts, signposts));
    if (is_weighted)
        TRY(SCRATCH(context, lists->weights, lists->arcs));
    scope_hand_to(context, mark, made);
    return RUN(context, graph, place_signposts, .lists = *lists, .count = signposts);
}

/* With a spare value at the end. */
static risq_status allocate_sides(risq_context *context, int64_t count, int width,
                                  pair_arrays sides[2])
{
    for (int side = 0; side < 2; side++) {
        TRY(scratch_allocate(context, count, (size_t)width, &sides[side].keys));
        TRY(SCRATCH(context, sides[side].values, count + 1));
    }
    return RISQ_OK;
}

static risq_status merge_edges(risq_context *context, const edge_list *edges, int32_t nodes,
                               bool ascends, bool counts_repeats, const adjacency **merged)
{
    adjacency *made;
    pair_arrays sides[2];
    int64_t count = edges->count;
    TRY(start_lists(context, nodes, &made));
    scope_mark mark = scope_open(context);
    edge_keys keys = {.node_bits = bit_length((uint64_t)nodes), .nodes = nodes};
    keys.width = 2 * keys.node_bits > 32 ? 8 : 4;
    TRY(allocate_sides(context, count, keys.width, sides));
    keys.keys = sides[0].keys;
    TRY(RUN(context, graph, encode_edges, .edges = *edges, .ascends = ascends, .to = keys,
            .rows = sides[0].values, .count = count));
    TRY(sort_between(context, &sides[0], &sides[1], keys.width, count, 2 * keys.node_bits));
    keys.keys = sides[0].keys;

    int32_t *new_before = sides[1].values, *repeats = NULL;
    double *weights = NULL;
    TRY(RUN(context, graph, flag_new_edges, .sorted = keys, .flags = new_before, .count = count));
    TRY(prefix_sums(context, new_before, count));
    int32_t *starts;
    TRY(SCRATCH(context, starts, nodes + INT64_C(1)));
    TRY(find_key_starts(context, keys.keys, keys.width, count, keys.node_bits, nodes, starts));
    TRY(GATHER(context, made->lists.offsets, new_before, starts, nodes + INT64_C(1)));
    TRY(make_room_for_arcs(context, made, edges->weights || counts_repeats));
    if (edges->weights) {
        TRY(SCRATCH(context, weights, count));
        TRY(GATHER(context, weights, edges->weights, sides[0].values, count));
    }
    if (made->lists.weights)
        repeats = sides[0].values;
    TRY(RUN(context, graph, decode_edges, .sorted = keys, .new_before = new_before,
            .lists = made->lists, .repeats = repeats, .count = count + 1));
    if (repeats)
        TRY(sum_weights_in_runs(context, weights, count, repeats, made->lists.arcs,
                                made->lists.weights));
    scope_close(context, mark);
    *merged = made;
    return RISQ_OK;
}

risq_status list_directed(risq_context *context, const edge_list *edges, int32_t nodes,
                          bool counts_repeats, const adjacency **made)
{
    return merge_edges(context, edges, nodes, false, counts_repeats, made);
}

/* The sort is stable, so the sources of one target ascend. Without weights, they are its values. */
risq_status list_reversed(risq_context *context, const arc_lists *lists, const adjacency **reversed)
{
    adjacency *made;
    pair_arrays sides[2];
    int64_t count = lists->arcs, size = count * (int64_t)sizeof *lists->targets;
    TRY(start_lists(context, lists->nodes, &made));
    scope_mark mark = scope_open(context);
    TRY(allocate_sides(context, count, sizeof *lists->targets, sides));
    TRY(copy_memory(context, sides[0].keys, lists->targets, size));
    TRY(lists->weights
            ? enumerate_rows(context, sides[0].values, count)
            : RUN(context, graph, list_arc_sources, .lists = *lists, .sources = sides[0].values));
    TRY(sort_between(context, &sides[0], &sides[1], sizeof *lists->targets, count,
                     bit_length((uint64_t)lists->nodes)));
    TRY(find_key_starts(context, sides[0].keys, sizeof *lists->targets, count, 0, lists->nodes,
                        made->lists.offsets));
    TRY(make_room_for_arcs(context, made, lists->weights != NULL));
    if (lists->weights) {
        TRY(RUN(context, graph, list_arc_sources, .lists = *lists, .sources = sides[1].values));
        TRY(GATHER(context, made->lists.targets, sides[1].values, sides[0].values, count));
        TRY(GATHER(context, made->lists.weights, lists->weights, sides[0].values, count));
    } else {
        TRY(copy_memory(context, made->lists.targets, sides[0].values, size));
    }
    scope_close(context, mark);
    *reversed = made;
    return RISQ_OK;
}

risq_status list_undirected(risq_context *context, const edge_list *edges, int32_t nodes,
                            bool counts_repeats, const adjacency **mirrored)
{
    adjacency *made;
    const adjacency *rising, *falling;
    TRY(start_lists(context, nodes, &made));
    scope_mark mark = scope_open(context);
    TRY(merge_edges(context, edges, nodes, true, counts_repeats, &rising));
    TRY(list_reversed(context, &rising->lists, &falling));
    TRY(RUN(context, graph, count_mirrored, .falling = falling->lists, .rising = rising->lists,
            .counts = made->lists.offsets, .count = nodes));
    TRY(prefix_sums(context, made->lists.offsets, nodes));
    TRY(make_room_for_arcs(context, made, rising->lists.weights != NULL));
    TRY(RUN(context, graph, join_mirrored, .lists = made->lists, .falling = falling->lists,
            .rising = rising->lists));
    scope_close(context, mark);
    *mirrored = made;
    return RISQ_OK;
}

risq_status count_rising_arcs(risq_context *context, const arc_lists *lists, const int32_t *labels,
                              int32_t **before, int64_t *count)
{
    int32_t total;
    TRY(SCRATCH(context, *before, lists->arcs + INT64_C(1)));
    TRY(RUN(context, graph, flag_rising_arcs, .lists = *lists, .labels = labels, .flags = *before));
    TRY(prefix_sums(context, *before, lists->arcs));
    TRY(DOWNLOAD(context, &total, *before + lists->arcs, 1));
    *count = total;
    return RISQ_OK;
}

risq_status rising_edges(risq_context *context, const arc_lists *lists, const int32_t *labels,
                         edge_list *edges)
{
    object *holder;
    int32_t *before;
    *edges = (edge_list){0};
    TRY(NEW_OBJECT(context, holder));
    scope_mark scratch = scope_open(context);
    TRY(count_rising_arcs(context, lists, labels, &before, &edges->count));
    scope_mark kept = scope_open(context);
    TRY(SCRATCH(context, edges->sources, edges->count));
    TRY(SCRATCH(context, edges->targets, edges->count));
    if (lists->weights)
        TRY(SCRATCH(context, edges->weights, edges->count));
    scope_hand_to(context, kept, holder);
    TRY(RUN(context, graph, list_rising_arcs, .lists = *lists, .labels = labels,
            .flags_before = before, .edges = *edges));
    scope_close(context, scratch);
    return RISQ_OK;
}
