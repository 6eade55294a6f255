#include "cluster/kmeans.h"
#include "core/sharing.h"
#include "primitives/primitives.h"
#include "primitives/sketch.h"

static risq_status make_room(risq_context *context, seeding *s, const sketch *points)
{
    int64_t count = 2 + (int64_t)exact_log((double)s->centres.rows);
    dense_matrix cells;
    sketch candidates;
    TRY(matrix_allocate(context, s->centres.is_double ? RISQ_FLOAT64 : RISQ_FLOAT32, count,
                        s->centres.width, &cells));
    TRY(allocate_sketch(context, &(point_set){.matrix = reals_of(&cells)}, points->origin, count,
                        &candidates));
    TRY(pair_with_centres(context, points, &candidates, &s->pairs));
    s->pairs.stage = NULL;
    TRY(SCRATCH(context, s->nearer, points->count));
    TRY(ZEROED_SCRATCH(context, s->potentials, points->count + 1));
    TRY(SCRATCH(context, s->gains, (int64_t)GAIN_SLOTS * MOST_CANDIDATES));
    TRY(SCRATCH(context, s->winner, 1));
    return ZEROED_SCRATCH(context, s->result, REDUCTION_LANES);
}

static seeding *over(seeding *s, int64_t count)
{
    s->count = count;
    return s;
}

static risq_status share_potentials(risq_context *context, seeding *s)
{
    if (!has_workers(context))
        return RISQ_OK;
    int64_t own;
    worker_share share;
    TRY(DOWNLOAD(context, &own, s->potentials + s->weights.rows, 1));
    TRY(find_share(context, own, &share));
    s->potential_before = (uint64_t)share.first;
    s->potential_after = (uint64_t)(share.total - share.first - own);
    return RISQ_OK;
}

static risq_status draw_candidates(risq_context *context, seeding *s)
{
    const real_matrix *candidates = &s->pairs.points.set.matrix;
    int64_t rows = s->weights.rows, cells = candidates->rows * candidates->width;
    TRY(RUN_WITH(context, cluster, list_potentials, over(s, rows)));
    if (rows > 0)
        TRY(wide_prefix_sums(context, s->potentials, rows, 1));
    TRY(share_potentials(context, s));
    TRY(RUN_WITH(context, cluster, draw_candidates, over(s, cells)));
    return merge_over_workers(context, (void *)candidates->values,
                              cells * (candidates->is_double ? 8 : 4));
}

/* The first centre is the first candidate, since all the gains are 0. */
static risq_status add_centre(risq_context *context, seeding *s)
{
    int64_t rows = s->weights.rows, width = s->centres.width;
    TRY(draw_candidates(context, s));
    TRY(fill_memory(context, s->gains, 0, sizeof *s->gains * GAIN_SLOTS * MOST_CANDIDATES));
    if (s->centre > 0 && rows > 0) {
        TRY(draw_in_order(context, &s->pairs.points));
        RUN_PAIRS(context, cluster, try_candidates, *s);
    }
    TRY(sum_over_workers(context, (int64_t *)s->gains, (int64_t)GAIN_SLOTS * MOST_CANDIDATES));
    TRY(RUN_WITH(context, cluster, choose_candidate, over(s, width)));
    TRY(fill_memory(context, s->result, 0, sizeof *s->result));
    TRY(RUN_WITH(context, cluster, join_centre, over(s, rows)));
    return most_over_workers(context, s->result, 1);
}

risq_status seed_greedily(risq_context *context, seeding start, const sketch *points)
{
    scope_mark mark = scope_open(context);
    TRY(make_room(context, &start, points));
    for (start.centre = 0; start.centre < start.centres.rows; start.centre++) {
        TRY(report_progress(context, "centres", start.centre, start.centres.rows));
        TRY(add_centre(context, &start));
    }
    scope_close(context, mark);
    return RISQ_OK;
}
