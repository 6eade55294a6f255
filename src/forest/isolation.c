/* The isolation forest's loop. A batch of trees grows on the device with no wait, and only their
 * nodes come back. */
#include "forest/isolation.h"

#include "column/sparse.h"
#include "ensemble/evaluate.h"
#include "forest/ops.h"
#include "forest/sizes.h"
#include "primitives/primitives.h"

enum {
    USUAL_SAMPLES = 256,
    MOST_SAMPLES = 1 << 30, /* so that a tree has fewer than 2^31 nodes */
    BATCH_ITEMS = 1 << 21,  /* rows or features of all its trees */
    HOST_CELLS = 1 << 22    /* read between two chances to cancel: under a second's work */
};

static const double EULER_GAMMA = 0.5772156649015329;

/* Minus the score of a row that is as hard to set apart as the usual one of a random tree. */
static const double USUAL_OFFSET = -0.5;

typedef struct isolator {
    const risq_isolation_options *options;
    const risq_frame *features;
    const population *members;
    ensemble *model;
    isolation_batch shape; /* without what each batch allocates */
    int32_t depth;         /* of the deepest leaves */
} isolator;

/* The mean depth at which a search fails in a random binary tree of `rows`. It stands for the
 * splits that would have gone on below a leaf. */
static double usual_depth(int32_t rows)
{
    if (rows <= 2)
        return rows - 1;
    return 2 * (exact_log(rows - 1) + EULER_GAMMA) - 2.0 * (rows - 1) / rows;
}

static risq_status race_for_rows(risq_context *context, const isolator *work, int64_t tree,
                                 int32_t *rows)
{
    scope_mark mark = scope_open(context);
    int64_t count = work->members->count;
    uint64_t *times;
    int32_t *order;
    TRY(report_progress(context, "growing trees", tree, work->options->n_estimators));
    TRY(SCRATCH(context, times, count));
    TRY(SCRATCH(context, order, count));
    TRY(RUN(context, forest, race_members, .members = *work->members, .seed = work->shape.seed,
            .tree = tree, .times = times, .rows = order, .count = count));
    TRY(sort_pairs(context, times, order, count, 64));
    TRY(copy_memory(context, rows, order, work->shape.samples * (int64_t)sizeof *rows));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status draw_rows(risq_context *context, const isolator *work, int64_t trees,
                             isolation_batch *batch)
{
    int32_t *rows;
    TRY(SCRATCH(context, rows, trees * batch->samples));
    batch->rows = rows;
    if (work->options->bootstrap || !work->members->weights)
        return RUN(context, forest, draw_isolation_picks, .members = *work->members,
                   .replaces = work->options->bootstrap, .use = USE_ROWS, .seed = batch->seed,
                   .first_tree = batch->first_tree, .picks = batch->samples, .picked = rows,
                   .count = trees * batch->samples);
    for (int64_t i = 0; i < trees; i++)
        TRY(race_for_rows(context, work, batch->first_tree + i, rows + i * batch->samples));
    return RISQ_OK;
}

static risq_status draw_features(risq_context *context, int64_t width, int64_t trees,
                                 isolation_batch *batch)
{
    int32_t *features;
    TRY(SCRATCH(context, features, trees * batch->feature_count));
    batch->features = features;
    return RUN(context, forest, draw_isolation_picks, .members = {.count = width},
               .use = USE_FEATURES, .seed = batch->seed, .first_tree = batch->first_tree,
               .picks = batch->feature_count, .picked = features,
               .count = trees * batch->feature_count);
}

static risq_status split_levels(risq_context *context, const isolator *work,
                                const isolation_batch *batch, int64_t trees)
{
    isolation_step items = {.batch = *batch, .count = trees * batch->samples};
    for (; items.depth < work->depth; items.depth++) {
        TRY(report_progress(context, "growing trees", batch->first_tree,
                            work->options->n_estimators));
        TRY(RUN_WITH(context, forest, descend_items, &items));
        TRY(RUN_WITH(context, forest, seek_difference, &items));
        isolation_step nodes = {*batch, items.depth, trees << items.depth};
        TRY(RUN_WITH(context, forest, name_features, &nodes));
        TRY(RUN_WITH(context, forest, span_items, &items));
        TRY(RUN_WITH(context, forest, cut_nodes, &nodes));
    }
    return RUN_WITH(context, forest, descend_items, &items);
}

/* A heap's order is level by level too. If a node saw no missing values, they follow most rows. */
static risq_status store_tree(risq_context *context, const isolator *work,
                              const isolation_node *heap)
{
    int32_t size = 0;
    for (int64_t place = 1; place < work->shape.heap_size; place++)
        size += heap[place].items > 0;
    fitted_tree *tree;
    TRY(ensemble_add_tree(context, work->model, size, 0, &tree));
    double whole = usual_depth(work->shape.samples);
    int32_t next = 0;
    int32_t children = 1;
    for (int64_t place = 1; next < size; place++) {
        const isolation_node *from = &heap[place];
        if (from->items == 0)
            continue;
        tree_node *node = &tree->nodes[next];
        node->cover = (float)from->items;
        if (from->rank) {
            node->left = children;
            node->feature = from->feature;
            node->threshold = from->threshold;
            node->missing_left = from->has_missing
                                     ? (int32_t)from->missing_left
                                     : heap[2 * place].items > heap[2 * place + 1].items;
            children += 2;
        } else {
            double depth = bit_length((uint64_t)place) - 1 + usual_depth(from->items);
            tree->values[next] = whole > 0 ? (float)(depth / whole) : 1;
        }
        next++;
    }
    return RISQ_OK;
}

static risq_status grow_batch(risq_context *context, const isolator *work, int64_t trees)
{
    scope_mark mark = scope_open(context);
    isolation_batch batch = work->shape;
    batch.first_tree = work->model->tree_count;
    TRY(draw_rows(context, work, trees, &batch));
    if (batch.feature_count < work->features->width)
        TRY(draw_features(context, work->features->width, trees, &batch));
    TRY(SCRATCH(context, batch.places, trees * batch.samples));
    TRY(ZEROED_SCRATCH(context, batch.nodes, trees * batch.heap_size));
    TRY(split_levels(context, work, &batch, trees));
    isolation_node *heaps;
    TRY(HOST_SCRATCH(context, heaps, trees * batch.heap_size));
    TRY(DOWNLOAD(context, heaps, batch.nodes, trees * batch.heap_size));
    for (int64_t i = 0; i < trees; i++)
        TRY(store_tree(context, work, heaps + i * batch.heap_size));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status read_samples(risq_context *context, const char *text, int64_t members,
                                int32_t *samples)
{
    static const size_rule rule = {"max_samples", 1, 1, false, "\"auto\", "};
    int64_t size = MIN(USUAL_SAMPLES, members);
    if (text && strcmp(text, "auto") != 0)
        TRY(read_size(context, &rule, text, (double)members, &size));
    if (size > members)
        warn(context, "max_samples is more than the %lld rows, so each tree sees that many",
             (long long)members);
    if (MIN(size, members) > MOST_SAMPLES)
        return FAIL(context, RISQ_INVALID, "max_samples must come to at most 2^30 rows");
    *samples = (int32_t)MIN(size, members);
    return RISQ_OK;
}

static risq_status plan_trees(risq_context *context, const training_set *set, isolator *work)
{
    const risq_isolation_options *options = work->options;
    isolation_batch *shape = &work->shape;
    for (int64_t i = 0; i < set->features->width; i++)
        if (set->category_counts[i])
            return FAIL(context, RISQ_INVALID,
                        "column \"%s\" is categorical, and an isolation forest reads only numbers. "
                        "Replace it by one, such as how often its value occurs, or leave it out.",
                        set->features->names[i]);
    TRY(read_samples(context, options->max_samples, work->members->count, &shape->samples));
    TRY(read_feature_count(context, options->max_features ? options->max_features : "1.0",
                           set->features->width, &shape->feature_count));
    work->depth = bit_length((uint64_t)MAX(shape->samples, 2) - 1);
    shape->heap_size = INT64_C(2) << work->depth;
    shape->seed = (uint64_t)options->random_state;
    if (set->features->sparse) {
        shape->sparse = sparse_view_of(set->features->sparse);
        shape->absent = set->features->sparse->absent;
    }
    feature_rows source;
    TRY(feature_rows_of(context, set->features, NULL, set->features->rows, &source));
    shape->views = source.views;
    return RISQ_OK;
}

/* Where rows are alike, as sparse ones are, a level reads every feature of every item. */
static int32_t choose_batch(const risq_context *context, const isolation_batch *shape)
{
    int64_t trees = BATCH_ITEMS / MAX(shape->samples, shape->feature_count);
    if (context->device == RISQ_HOST)
        trees = MIN(trees, HOST_CELLS / shape->samples / shape->feature_count);
    return (int32_t)MAX(trees, 1);
}

risq_status grow_isolation_forest(risq_context *context, const risq_isolation_options *options,
                                  const training_set *set, const population *members,
                                  const ensemble *earlier, int32_t side_by_side, ensemble **fitted)
{
    isolator work = {.options = options, .features = set->features, .members = members};
    TRY(plan_trees(context, set, &work));
    TRY(earlier ? ensemble_share(context, earlier, 0, earlier->tree_count, &work.model)
                : ensemble_create(context, isolation_shape(), NULL, &work.model));
    if (!side_by_side)
        side_by_side = choose_batch(context, &work.shape);
    int64_t wanted = options->n_estimators;
    while (work.model->tree_count < wanted)
        TRY(grow_batch(context, &work, MIN(side_by_side, wanted - work.model->tree_count)));
    TRY(report_progress(context, "growing trees", wanted, wanted));
    *fitted = work.model;
    return ensemble_seal(context, work.model, set->features->width);
}

risq_status set_isolation_offset(risq_context *context, const risq_frame *features,
                                 const population *members, double share, ensemble *model)
{
    model->offset = USUAL_OFFSET;
    if (share == 0)
        return RISQ_OK;
    const risq_request request = {.size = sizeof request, .end_round = model->tree_count};
    double *scores;
    uint64_t *keys;
    int32_t *order;
    TRY(SCRATCH(context, scores, features->rows));
    TRY(ensemble_evaluate(context, model, features, &request, scores));
    TRY(SCRATCH(context, keys, members->count));
    TRY(ZEROED_SCRATCH(context, order, members->count));
    TRY(RUN(context, forest, key_anomalies, .scores = scores, .members = *members, .keys = keys,
            .count = members->count));
    TRY(sort_pairs(context, keys, order, members->count, 64));
    double place = share * (double)(members->count - 1);
    int64_t count = MIN(members->count, 2);
    uint64_t neighbours[2];
    TRY(DOWNLOAD(context, neighbours, keys + (int64_t)place, count));
    double low = real_of_ordered(neighbours[0]);
    model->offset = low + (place - floor(place)) * (real_of_ordered(neighbours[count - 1]) - low);
    return RISQ_OK;
}
