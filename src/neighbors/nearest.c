#include "neighbors/nearest.h"

#include "primitives/primitives.h"
#include "primitives/sketch.h"

static risq_status plan_search(risq_context *context, const dense_matrix *points,
                               const dense_matrix *queries, risq_distance distance,
                               int64_t most_parts, pair_job *job)
{
    point_set set;
    sketch_origin origin;
    sketch sought, asking;
    TRY(make_point_set(context, reals_of(points), distance, &set));
    TRY(choose_origin(context, &set, &origin));
    TRY(make_sketch(context, &set, origin, NULL, points->rows, ROWS_SHUFFLED, &sought));
    if (queries) {
        TRY(make_point_set(context, reals_of(queries), distance, &set));
        TRY(make_sketch(context, &set, origin, NULL, queries->rows, ROWS_IN_ORDER, &asking));
    }
    return plan_pair_job(context, queries ? &asking : &sought, &sought, most_parts, job);
}

risq_status find_nearest(risq_context *context, const dense_matrix *points,
                         const dense_matrix *queries, risq_distance distance, int64_t count,
                         neighbor_lists *found)
{
    /* A part fills a heap of its own, which only many points repay; and one thread merges them. */
    enum { LEAST_PART = 2048, POINTS_PER_NEIGHBOR = 64, MOST_PARTS = 64 };
    if (count < 1 || count > points->rows - !queries)
        return FAIL(context, RISQ_INVALID,
                    "n_neighbors is %lld, and must be from 1 to the number of %s, n_samples = %lld",
                    (long long)count, queries ? "fitted rows" : "other fitted rows",
                    (long long)points->rows - !queries);
    keep_nearest_args search = {.size = (int32_t)count,
                                .skips_self = !queries,
                                .count = (queries ? queries : points)->rows};
    int64_t cells = search.count * count;
    TRY(SCRATCH(context, search.first.gaps, cells));
    TRY(SCRATCH(context, search.first.rows, cells));
    scope_mark mark = scope_open(context);
    int64_t most_parts = points->rows / MAX(LEAST_PART, POINTS_PER_NEIGHBOR * count);
    TRY(plan_search(context, points, queries, distance, MIN(most_parts, MOST_PARTS),
                    &search.pairs));
    TRY(SCRATCH(context, search.others.gaps, cells * (search.pairs.parts - 1)));
    TRY(SCRATCH(context, search.others.rows, cells * (search.pairs.parts - 1)));
    RUN_PAIRS(context, neighbors, keep_nearest, search);
    TRY(RUN_WITH(context, neighbors, order_nearest, &search));
    scope_close(context, mark);
    *found = (neighbor_lists){search.first.rows, search.first.gaps, search.count, search.size};
    return RISQ_OK;
}

risq_status tabulate_nearest(risq_context *context, const dense_matrix *points,
                             const dense_matrix *queries, risq_distance distance, int64_t count,
                             const risq_frame **rows, const risq_frame **distances)
{
    neighbor_lists found;
    void *cells;
    TRY(find_nearest(context, points, queries, distance, count, &found));
    TRY(frame_of_matrix(context, RISQ_INT64, found.queries, count, rows, &cells));
    TRY(widen_places(context, found.rows, found.queries * count, cells));
    TRY(frame_of_matrix(context, RISQ_FLOAT64, found.queries, count, distances, &cells));
    return copy_memory(context, cells, found.distances,
                       found.queries * count * (int64_t)sizeof *found.distances);
}

/* Stable sorts, from the last key to the first. */
static risq_status order_pairs(risq_context *context, key_pairs_args *args)
{
    const int bits[PAIR_KEYS] = {[KEY_NEIGHBOR] = bit_length(args->pairs.points.count),
                                 [KEY_GAP] = 63,
                                 [KEY_QUERY] = bit_length(args->pairs.queries.count)};
    int32_t *order;
    TRY(SCRATCH(context, order, args->count));
    TRY(enumerate_rows(context, order, args->count));
    args->order = order;
    scope_mark mark = scope_open(context);
    TRY(SCRATCH(context, args->keys, args->count));
    for (args->key = 0; args->key < PAIR_KEYS; args->key++) {
        TRY(RUN_WITH(context, neighbors, key_pairs, args));
        TRY(sort_pairs(context, args->keys, order, args->count, bits[args->key]));
    }
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status find_within(risq_context *context, const dense_matrix *points,
                        const dense_matrix *queries, risq_distance distance, double radius,
                        const risq_frame **pairs, const risq_column **starts)
{
    int64_t count = (queries ? queries : points)->rows, total;
    list_within_args search = {.reach = gap_of_radius(distance, radius), .skips_self = !queries};
    risq_column *places;
    TRY(column_allocate(context, RISQ_INT64, count + 1, &places));
    *starts = places;
    search.starts = places->values->memory;
    TRY(plan_search(context, points, queries, distance, 1, &search.pairs));
    RUN_PAIRS(context, neighbors, list_within, search);
    TRY(wide_prefix_sums(context, search.starts, count, 1));
    TRY(DOWNLOAD(context, &total, search.starts + count, 1));
    if (total > MOST_ROWS)
        return FAIL(context, RISQ_INVALID,
                    "%lld pairs are within the radius, and the most is %lld. Lower it, or ask for "
                    "fewer rows at a time.",
                    (long long)total, (long long)MOST_ROWS);
    TRY(SCRATCH(context, search.rows, total));
    RUN_PAIRS(context, neighbors, list_within, search);

    write_pairs_args listed = {search.pairs, search.starts, search.rows, .count = total};
    risq_frame *made;
    TRY(order_pairs(context, &listed));
    TRY(frame_create(context, total, context->device, &made));
    TRY(frame_add_new(context, made, "query", RISQ_INT64, &listed.queries));
    TRY(frame_add_new(context, made, "neighbor", RISQ_INT64, &listed.neighbors));
    TRY(frame_add_new(context, made, "distance", RISQ_FLOAT64, &listed.distances));
    *pairs = made;
    return RUN_WITH(context, neighbors, write_pairs, &listed);
}
