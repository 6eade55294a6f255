#include "cluster/dbscan.h"

#include "cluster/ops.h"
#include "primitives/primitives.h"
#include "primitives/sketch.h"

/* Plans a search of `points` by the listed rows. */
static risq_status plan_queries(risq_context *context, const sketch *points, selection rows,
                                pair_job *job)
{
    sketch queries;
    TRY(make_sketch(context, &points->set, points->origin, rows.rows, rows.count, ROWS_IN_ORDER,
                    &queries));
    return plan_pair_job(context, &queries, points, 1, job);
}

static risq_status find_cores(risq_context *context, dbscan_state *s, const point_set *set,
                              sketch_origin origin)
{
    scope_mark mark = scope_open(context);
    sketch all;
    TRY(make_sketch(context, set, origin, NULL, s->count, ROWS_SHUFFLED, &all));
    TRY(plan_pair_job(context, &all, &all, 1, &s->pairs));
    RUN_PAIRS(context, cluster, find_cores, *s);
    scope_close(context, mark);
    return RISQ_OK;
}

/* A few links from each core join most of a dense cluster, and the largest set then need not look
 * any further (Sutton, Ben-Nun and Barak, IPDPS 2018). */
static risq_status link_cores(risq_context *context, dbscan_state *s, const sketch *cores)
{
    enum { FIRST_LINKS = 4 };
    scope_mark mark = scope_open(context);
    selection unlinked;
    TRY(enumerate_rows(context, s->parents, s->count));
    TRY(plan_pair_job(context, cores, cores, 1, &s->pairs));
    s->most_links = FIRST_LINKS;
    RUN_PAIRS(context, cluster, link_cores, *s);
    TRY(ZEROED_SCRATCH(context, s->sizes, s->count));
    TRY(ZEROED_SCRATCH(context, s->result, REDUCTION_LANES));
    TRY(RUN_WITH(context, cluster, size_sets, s));
    TRY(RUN_WITH(context, cluster, flag_unlinked, s));
    TRY(select_rows(context, s->flags, s->count, &unlinked));
    TRY(plan_queries(context, cores, unlinked, &s->pairs));
    s->most_links = INT64_MAX;
    RUN_PAIRS(context, cluster, link_cores, *s);
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status label_rows(risq_context *context, dbscan_state *s, const sketch *cores,
                              selection others)
{
    TRY(RUN_WITH(context, cluster, flag_roots, s));
    TRY(prefix_sums(context, s->flags, s->count));
    TRY(RUN_WITH(context, cluster, label_cores, s));
    TRY(plan_queries(context, cores, others, &s->pairs));
    RUN_PAIRS(context, cluster, label_edges, *s);
    return RISQ_OK;
}

static risq_status list_cores(risq_context *context, const dbscan_state *s,
                              const dense_matrix *points, int64_t count, dbscan_result *result)
{
    TRY(matrix_allocate(context, RISQ_INT32, count, 1, &result->core_rows));
    TRY(matrix_allocate(context, points->type, count, points->width, &result->cores));
    TRY(copy_memory(context, s->flags, s->is_core, s->count * (int64_t)sizeof *s->flags));
    TRY(list_flagged(context, s->flags, s->count, result->core_rows.cells));
    return RUN(context, cluster, copy_rows, .source = reals_of(points),
               .rows = result->core_rows.cells, .target = reals_of(&result->cores),
               .count = count * points->width);
}

risq_status fit_dbscan(risq_context *context, const risq_dbscan_options *options,
                       const dense_matrix *points, const risq_column *weights,
                       dbscan_result *result)
{
    risq_distance distance = (risq_distance)options->metric;
    dbscan_state s = {.reach = gap_of_radius(distance, options->eps),
                      .weights = weights ? weights->view : (column_view){0},
                      .min_samples = options->min_samples,
                      .count = points->rows};
    point_set set;
    sketch_origin origin;
    selection others;
    sketch cores;
    TRY(matrix_allocate(context, RISQ_INT32, s.count, 1, &result->labels));
    s.labels = result->labels.cells;
    TRY(SCRATCH(context, s.is_core, s.count));
    TRY(SCRATCH(context, s.flags, s.count + 1));
    TRY(SCRATCH(context, s.parents, s.count));
    TRY(make_point_set(context, reals_of(points), distance, &set));
    TRY(choose_origin(context, &set, &origin));

    TRY(find_cores(context, &s, &set, origin));
    TRY(select_rows(context, s.flags, s.count, &others));
    TRY(list_cores(context, &s, points, s.count - others.count, result));
    TRY(make_sketch(context, &set, origin, result->core_rows.cells, result->cores.rows,
                    ROWS_SHUFFLED, &cores));
    TRY(link_cores(context, &s, &cores));
    return label_rows(context, &s, &cores, others);
}
