#include "embed/fuzzy_graph.h"

#include "primitives/primitives.h"

risq_status weigh_lists(risq_context *context, const neighbor_lists *lists, int64_t rows, int32_t k,
                        double connectivity, float **weights)
{
    TRY(SCRATCH(context, *weights, rows * k));
    return RUN(context, embed, weigh_neighbors, .distances = lists->distances, .k = k,
               .connectivity = connectivity, .total = exact_log(k + 1.0) / exact_log(2),
               .weights = *weights, .count = rows);
}

static risq_status allocate_edges(risq_context *context, int32_t count, fuzzy_graph *made)
{
    TRY(matrix_allocate(context, RISQ_INT32, count, 1, &made->tails));
    TRY(matrix_allocate(context, RISQ_FLOAT32, count, 1, &made->weights));
    made->edges =
        (fuzzy_edges){.tails = made->tails.cells, .weights = made->weights.cells, .count = count};
    return SCRATCH(context, made->edges.heads, count);
}

risq_status build_fuzzy_graph(risq_context *context, const neighbor_lists *lists, int64_t rows,
                              int32_t k, double connectivity, double union_share, fuzzy_graph *made)
{
    int64_t links = rows * k;
    uint64_t lanes[REDUCTION_LANES];
    pair_arrays proposals, spare;
    float *weights, *joined;
    int32_t count;
    object *keeper;
    TRY(NEW_OBJECT(context, keeper));
    TRY(matrix_allocate(context, RISQ_INT32, rows + 1, 1, &made->starts));
    scope_mark mark = scope_open(context);
    TRY(weigh_lists(context, lists, rows, k, connectivity, &weights));
    TRY(SCRATCH(context, joined, links));
    TRY(scratch_allocate(context, 2 * links, sizeof(int32_t), &proposals.keys));
    TRY(scratch_allocate(context, 2 * links, sizeof(int32_t), &spare.keys));
    TRY(SCRATCH(context, proposals.values, 2 * links));
    TRY(SCRATCH(context, spare.values, 2 * links));
    REDUCE(context, lanes, embed, join_links, .neighbors = lists->rows, .weights = weights, .k = k,
           .rows = (int32_t)rows, .union_share = union_share, .joined = joined,
           .heads = proposals.keys, .count = links);
    made->rows = rows;
    made->greatest_weight = real_of(lanes[0]);
    TRY(enumerate_rows(context, proposals.values, 2 * links));
    TRY(sort_between(context, &proposals, &spare, sizeof(int32_t), 2 * links,
                     bit_length((uint64_t)rows)));
    TRY(find_key_starts(context, proposals.keys, sizeof(int32_t), 2 * links, 0, rows,
                        made->starts.cells));
    TRY(DOWNLOAD(context, &count, (int32_t *)made->starts.cells + rows, 1));
    scope_mark kept = scope_open(context);
    TRY(allocate_edges(context, count, made));
    scope_hand_to(context, kept, keeper);
    TRY(RUN(context, embed, list_edges, .heads = proposals.keys, .proposals = proposals.values,
            .neighbors = lists->rows, .joined = joined, .k = k, .links = (int32_t)links,
            .edges = made->edges, .count = count));
    scope_close(context, mark);
    return RISQ_OK;
}
