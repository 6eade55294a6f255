#include "cluster/kmeans.h"

#include "core/sharing.h"
#include "primitives/primitives.h"
#include "primitives/sketch.h"

/* Rounds with one number of clusters, and all their memory. */
typedef struct lloyd {
    risq_context *context;
    const dense_matrix *points;
    bool has_weights;
    sketch sketched;
    kmeans_result now;
    assign_rows_args assign;
    move_rows_args move;
    settle_centres_args settle;
} lloyd;

static int64_t bytes_of_labels(const lloyd *l)
{
    return l->points->rows * (int64_t)sizeof(int32_t);
}

static risq_status take_points(lloyd *l, const risq_column *weights)
{
    risq_context *context = l->context;
    const point_set set = {.matrix = reals_of(l->points)};
    sketch_origin origin;
    l->move.points = set.matrix;
    l->has_weights = weights != NULL;
    TRY(weigh_rows(context, weights, set.matrix.rows, &l->move.weights));
    l->sketched.set = set;
    if (set.matrix.rows > 0) {
        TRY(choose_origin(context, &set, &origin));
        TRY(make_sketch(context, &set, origin, NULL, set.matrix.rows, ROWS_IN_ORDER, &l->sketched));
    }
    TRY(matrix_allocate(context, RISQ_INT32, set.matrix.rows, 1, &l->now.labels));
    l->move.labels = l->assign.labels = l->now.labels.cells;
    return SCRATCH(context, l->assign.gaps, set.matrix.rows);
}

risq_status pair_with_centres(risq_context *context, const sketch *points, const sketch *centres,
                              pair_job *job)
{
    *job = (pair_job){.queries = *points, .points = *centres};
    return points->count ? plan_pair_job(context, points, centres, 1, job) : RISQ_OK;
}

static risq_status take_centres(lloyd *l, const dense_matrix *centres)
{
    sketch drawn;
    l->now.centres = *centres;
    TRY(allocate_sketch(l->context, &(point_set){.matrix = reals_of(centres)}, l->sketched.origin,
                        centres->rows, &drawn));
    return pair_with_centres(l->context, &l->sketched, &drawn, &l->assign.pairs);
}

/* Enough limbs that the smallest term keeps all its bits beside the largest. */
static int32_t limbs_for(const lloyd *l, magnitudes terms)
{
    bool is_narrow = !l->move.points.is_double && !l->has_weights;
    int whole_bits = FIXED_BITS - bit_length((uint64_t)rows_of_all(&l->move.weights));
    int spanned = (int)(bits_of(terms.largest) >> 52) - (int)(bits_of(terms.least) >> 52);
    int wanted = spanned + (is_narrow ? FLT_MANT_DIG : DBL_MANT_DIG) - whole_bits;
    return 1 + (int32_t)MIN(ceiling_division(MAX(wanted, 0), LIMB_BITS), MOST_SUM_LIMBS - 1);
}

static risq_status scale_sums(lloyd *l)
{
    const weighted_rows *weights = &l->move.weights;
    cluster_sums *sums = &l->move.sums;
    magnitudes cells, ones = {1, 1};
    TRY(span_weighted(l->context, weights, l->move.points, &cells));
    if (l->has_weights)
        TRY(span_weighted(l->context, weights, (real_matrix){.rows = weights->rows, .width = 1},
                          &ones));
    sums->cell_scale = summing_scale(weights, cells.largest);
    sums->weight_scale = summing_scale(weights, ones.largest);
    sums->limbs = MAX(limbs_for(l, cells), limbs_for(l, ones));
    return SCRATCH(l->context, l->move.counted, l->points->rows);
}

/* With nothing counted, and every label `label`: 0 or -1. */
static risq_status begin_clusters(lloyd *l, int64_t clusters, int label)
{
    enum { CELLS_OF_ALL_COPIES = 1 << 23 };
    risq_context *context = l->context;
    cluster_sums *sums = &l->move.sums;
    dense_matrix centres;
    int64_t width = l->points->width, cells = clusters * (width + 1) * sums->limbs;
    TRY(matrix_allocate(context, l->points->type, clusters, width, &centres));
    TRY(fill_memory(context, centres.cells, 0, centres.storage->size));
    TRY(take_centres(l, &centres));
    l->assign.pairs.stage = NULL;
    sums->clusters = (int32_t)clusters;
    sums->width = (int32_t)width;
    sums->copies = (int32_t)MAX(MIN(context->on.threads, CELLS_OF_ALL_COPIES / cells), 1);
    TRY(ZEROED_SCRATCH(context, sums->cells, sums->copies * cells));
    l->settle.sums = *sums;
    if (has_workers(context)) {
        l->settle.sums.copies = 1;
        TRY(SCRATCH(context, l->settle.sums.cells, cells));
    }
    l->settle.centres = reals_of(&centres);
    l->settle.count = clusters * width;
    TRY(SCRATCH(context, l->settle.is_empty, clusters + 1));
    TRY(fill_memory(context, l->move.counted, -1, bytes_of_labels(l)));
    return fill_memory(context, l->assign.labels, label, bytes_of_labels(l));
}

static risq_status assign(lloyd *l)
{
    if (l->points->rows == 0)
        return RISQ_OK;
    TRY(draw_in_order(l->context, &l->assign.pairs.points));
    RUN_PAIRS(l->context, cluster, assign_rows, l->assign);
    return RISQ_OK;
}

/* A worker keeps the sums of its own rows, since the next round only changes them. */
static risq_status share_sums(const lloyd *l)
{
    if (!has_workers(l->context))
        return RISQ_OK;
    const cluster_sums *all = &l->settle.sums;
    int64_t cells = (int64_t)all->clusters * all->limbs * (all->width + 1);
    TRY(RUN(l->context, cluster, add_copies, .sums = l->move.sums, .totals = all->cells,
            .count = cells));
    return sum_over_workers(l->context, all->cells, cells);
}

/* Moves each centre to the mean of its rows. */
static risq_status settle(lloyd *l, uint64_t lanes[REDUCTION_LANES])
{
    TRY(RUN_WITH(l->context, cluster, move_rows, &l->move));
    TRY(share_sums(l));
    TRY(ZEROED_SCRATCH(l->context, l->settle.result, REDUCTION_LANES));
    TRY(RUN_WITH(l->context, cluster, settle_centres, &l->settle));
    return DOWNLOAD(l->context, lanes, l->settle.result, REDUCTION_LANES);
}

static risq_status measure_inertia(lloyd *l)
{
    TRY(weighted_total(l->context, &l->move.weights, l->assign.gaps, &l->now.inertia));
    l->now.inertia *= l->move.weights.unit;
    return RISQ_OK;
}

/* The mean variance is the inertia of one cluster, for each unit of weight and each column. */
static risq_status set_tolerance(lloyd *l, double tol)
{
    if (tol == 0)
        return RISQ_OK;
    scope_mark mark = scope_open(l->context);
    uint64_t lanes[REDUCTION_LANES];
    double spread, weight;
    TRY(begin_clusters(l, 1, 0));
    TRY(settle(l, lanes));
    TRY(assign(l));
    TRY(weighted_total(l->context, &l->move.weights, l->assign.gaps, &spread));
    TRY(weighted_total(l->context, &l->move.weights, NULL, &weight));
    l->settle.tolerance = tol * spread / weight / (double)l->points->width;
    scope_close(l->context, mark);
    return RISQ_OK;
}

static risq_status fill_empty(lloyd *l, bool *has_filled)
{
    key_rows_args order = {.weights = l->move.weights, .gaps = l->assign.gaps};
    selection empty;
    leading_rows furthest;
    uint64_t lanes[REDUCTION_LANES];
    TRY(select_rows(l->context, l->settle.is_empty, l->now.centres.rows, &empty));
    TRY(find_leading_rows(l->context, order, empty.count, &furthest));
    TRY(RUN(l->context, cluster, fill_empty, .clusters = empty.rows, .rows = furthest.rows,
            .labels = l->assign.labels, .count = furthest.keyed));
    *has_filled = furthest.keyed > 0;
    return *has_filled ? settle(l, lanes) : RISQ_OK;
}

static risq_status iterate(lloyd *l, int64_t most_rounds)
{
    uint64_t shift = UINT64_MAX;
    for (l->now.rounds = 0; l->now.rounds < most_rounds && shift > SHIFT_ALLOWED; l->now.rounds++) {
        scope_mark mark = scope_open(l->context);
        uint64_t lanes[REDUCTION_LANES];
        bool has_filled = false;
        TRY(report_progress(l->context, "rounds", l->now.rounds, most_rounds));
        TRY(assign(l));
        TRY(settle(l, lanes));
        if (lanes[CENTRES_EMPTY])
            TRY(fill_empty(l, &has_filled));
        shift = has_filled ? UINT64_MAX : lanes[CENTRES_SHIFT];
        scope_close(l->context, mark);
    }
    if (shift > 0)
        TRY(assign(l));
    return measure_inertia(l);
}

static risq_status copy_centres(lloyd *l, const dense_matrix *source, const int32_t *rows)
{
    return RUN(l->context, cluster, copy_rows, .source = reals_of(source), .rows = rows,
               .target = l->settle.centres, .count = l->settle.count);
}

static risq_status start(lloyd *l, const risq_kmeans_options *options, const dense_matrix *given,
                         uint32_t number)
{
    uint64_t seed = (uint64_t)options->random_state;
    TRY(begin_clusters(l, options->n_clusters, -1));
    if (given)
        return copy_centres(l, given, NULL);
    if (options->init == RISQ_START_GREEDY)
        return seed_greedily(l->context,
                             (seeding){.weights = l->move.weights,
                                       .seed = seed,
                                       .start = number,
                                       .centres = l->settle.centres,
                                       .labels = l->assign.labels,
                                       .gaps = l->assign.gaps},
                             &l->sketched);
    key_rows_args order = {
        .weights = l->move.weights, .seed = seed, .purpose = RANDOM_CENTRES, .round = number};
    leading_rows drawn;
    TRY(find_leading_rows(l->context, order, options->n_clusters, &drawn));
    TRY(copy_centres(l, l->points, drawn.rows));
    return merge_over_workers(l->context, l->now.centres.cells, l->now.centres.storage->size);
}

static risq_status keep(const lloyd *l, kmeans_result *best)
{
    best->inertia = l->now.inertia;
    best->rounds = l->now.rounds;
    int32_t *own_labels = (int32_t *)best->labels.cells + l->move.weights.before;
    TRY(copy_memory(l->context, own_labels, l->now.labels.cells, bytes_of_labels(l)));
    return copy_memory(l->context, best->centres.cells, l->now.centres.cells,
                       best->centres.storage->size);
}

static risq_status warn_of_empty_clusters(risq_context *context, const kmeans_result *best)
{
    int32_t *is_used;
    selection used;
    TRY(ZEROED_SCRATCH(context, is_used, best->centres.rows + 1));
    TRY(RUN(context, cluster, mark_used, .labels = best->labels.cells, .is_used = is_used,
            .count = best->labels.rows));
    TRY(select_rows(context, is_used, best->centres.rows, &used));
    if (used.count < best->centres.rows)
        warn_of(
            context, RISQ_TOPIC_UNCONVERGED,
            "did not converge in finding n_clusters = %lld clusters, but only %lld. There may be "
            "no more distinct rows.",
            (long long)best->centres.rows, (long long)used.count);
    return RISQ_OK;
}

static risq_status allocate_result(risq_context *context, int64_t clusters,
                                   const dense_matrix *points, kmeans_result *made)
{
    worker_share share;
    TRY(find_share(context, points->rows, &share));
    if (share.total < clusters)
        return FAIL(context, RISQ_INVALID,
                    "there are fewer rows than clusters: n_samples=%lld, n_clusters=%lld",
                    (long long)share.total, (long long)clusters);
    if (share.total > MOST_ROWS)
        return FAIL(context, RISQ_INVALID,
                    "the workers have %lld rows, and a model of k-means, which keeps each row's "
                    "label, takes at most %d. Fit it on a sample.",
                    (long long)share.total, MOST_ROWS);
    TRY(require_agreement(context, points->type, "whether their features are all float32"));
    TRY(matrix_allocate(context, points->type, clusters, points->width, &made->centres));
    TRY(matrix_allocate(context, RISQ_INT32, share.total, 1, &made->labels));
    return clear_for_merging(context, made->labels.cells, made->labels.storage->size);
}

risq_status fit_kmeans(risq_context *context, const risq_kmeans_options *options,
                       const dense_matrix *points, const risq_column *weights,
                       const dense_matrix *given, kmeans_result *best)
{
    enum { RANDOM_STARTS = 10 };
    int64_t usual_starts = options->init == RISQ_START_RANDOM ? RANDOM_STARTS : 1;
    int64_t starts = options->n_init && !given ? options->n_init : usual_starts;
    lloyd l = {.context = context, .points = points};
    TRY(allocate_result(context, options->n_clusters, points, best));
    scope_mark whole = scope_open(context);
    TRY(take_points(&l, weights));
    TRY(scale_sums(&l));
    TRY(set_tolerance(&l, options->tol));
    for (int64_t number = 0; number < starts; number++) {
        scope_mark mark = scope_open(context);
        TRY(start(&l, options, given, (uint32_t)number));
        TRY(iterate(&l, options->max_iter));
        if (number == 0 || l.now.inertia < best->inertia)
            TRY(keep(&l, best));
        scope_close(context, mark);
    }
    scope_close(context, whole);
    TRY(merge_over_workers(context, best->labels.cells, best->labels.storage->size));
    return warn_of_empty_clusters(context, best);
}

risq_status assign_to_centres(risq_context *context, const dense_matrix *points,
                              const risq_column *weights, kmeans_result *result)
{
    lloyd l = {.context = context, .points = points};
    if (points->rows == 0)
        return matrix_allocate(context, RISQ_INT32, 0, 1, &result->labels);
    TRY(take_points(&l, weights));
    TRY(take_centres(&l, &result->centres));
    TRY(fill_memory(context, l.assign.labels, -1, bytes_of_labels(&l)));
    TRY(assign(&l));
    TRY(measure_inertia(&l));
    *result = l.now;
    return RISQ_OK;
}
