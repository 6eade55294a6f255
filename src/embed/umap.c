#include "embed/umap.h"

#include "embed/components.h"
#include "embed/spectral.h"

enum { MOST_SMALL_ROWS = 10000, SMALL_EPOCHS = 500, LARGE_EPOCHS = 200, FEW_EPOCHS = 10 };

enum { QUEUED_EPOCHS = 32 }; /* that a card may lag behind the reports of progress */

/* What Adam's averages forget in an epoch. */
static const double MEAN_SHARE = 0.3, SQUARE_SHARE = 0.05;

/* The longest steps, at a learning_rate of 1. On a line, rows must jump each other to sort. */
static const double USUAL_STEP = 1.5, LINE_STEP = 4, NEW_ROW_STEP = 0.25;

static int64_t usual_epochs(int64_t rows)
{
    return rows <= MOST_SMALL_ROWS ? SMALL_EPOCHS : LARGE_EPOCHS;
}

static int64_t epochs_of(const umap_layout *layout)
{
    int64_t given = layout->options->n_epochs;
    return given < 0 ? usual_epochs(layout->points.rows) : given;
}

/* A row counts as one of its own neighbours. */
static int32_t other_neighbors(const risq_umap_options *options, int64_t rows)
{
    return (int32_t)(MIN(options->n_neighbors, rows) - 1);
}

risq_status check_umap(risq_context *context, const risq_umap_options *options, int64_t rows)
{
    if ((options->a == 0) != (options->b == 0))
        return FAIL(context, RISQ_INVALID, "give both a and b, or neither");
    if (options->min_dist > options->spread)
        return FAIL(context, RISQ_INVALID,
                    "min_dist is %g, and must be at most spread, which is %g", options->min_dist,
                    options->spread);
    if (rows < 2)
        return FAIL(context, RISQ_INVALID, "neighbours need 2 rows, and there is only 1 sample");
    if (rows * other_neighbors(options, rows) > INT32_MAX / 2 - RUN_EDGES)
        return FAIL(
            context, RISQ_INVALID,
            "%lld rows with %lld neighbours each are over 2^30 pairs. Lower n_neighbors, or "
            "fit a sample and transform the rest.",
            (long long)rows, (long long)options->n_neighbors);
    return RISQ_OK;
}

static sum_forces_args forces_of(const umap_layout *layout, fuzzy_edges edges,
                                 double greatest_weight)
{
    const risq_umap_options *options = layout->options;
    return (sum_forces_args){
        .edges = edges,
        .turn_scale = (float)((1 << TURN_BITS) / MAX(greatest_weight, 1e-30)),
        .anchor_count = (uint32_t)layout->points.rows,
        .dimensions = (int32_t)options->n_components,
        .pushes = (int32_t)options->negative_sample_rate,
        .a = (float)layout->curve.a,
        .b = (float)layout->curve.b,
        .repulsion = (float)options->repulsion_strength,
    };
}

/* Moves `rows` positions, by steps that shrink from `first_step` to nothing. */
static risq_status run_epochs(risq_context *context, sum_forces_args forces, uint64_t seed,
                              int64_t epochs, double first_step, float *positions, int64_t rows)
{
    take_steps_args move = {.positions = positions, .count = rows * forces.dimensions};
    double mean_weight = 0, square_weight = 0;
    TRY(ZEROED_SCRATCH(context, move.forces, move.count));
    TRY(ZEROED_SCRATCH(context, move.means, move.count));
    TRY(ZEROED_SCRATCH(context, move.squares, move.count));
    forces.movers = positions;
    forces.forces = move.forces;
    for (int64_t epoch = 0; epoch < epochs; epoch++) {
        double left = 1 - (double)epoch / (double)epochs;
        if (epoch % QUEUED_EPOCHS == 0)
            TRY(wait_for_device(context));
        TRY(report_progress(context, "epochs", epoch, epochs));
        mean_weight = mean_weight * (1 - MEAN_SHARE) + 1;
        square_weight = square_weight * (1 - SQUARE_SHARE) + 1;
        move.mean_share = (float)(1 / mean_weight);
        move.square_share = (float)(1 / square_weight);
        move.step = (float)(first_step * left);
        forces.epoch = (uint32_t)epoch;
        forces.key = random_draw(seed, RANDOM_UMAP_EPOCH, 0, forces.epoch).word[0];
        TRY(RUN_WITH(context, embed, sum_forces, &forces));
        TRY(RUN_WITH(context, embed, take_steps, &move));
    }
    return report_progress(context, "epochs", epochs, epochs);
}

static risq_status find_start(risq_context *context, const umap_layout *layout,
                              const fuzzy_graph *graph, dense_matrix *start)
{
    const risq_umap_options *options = layout->options;
    uint64_t seed = (uint64_t)options->random_state;
    int64_t rows = graph->rows, epochs = epochs_of(layout);
    if (options->init == RISQ_INIT_PCA) {
        const risq_frame *frame;
        TRY(frame_over_matrix(context, &layout->points, &frame));
        return locate(context,
                      principal_coordinates(context, frame, options->n_components, seed, start),
                      "init \"pca\"");
    }
    bool is_random = options->init == RISQ_INIT_RANDOM;
    TRY(matrix_allocate(context, is_random ? RISQ_FLOAT32 : RISQ_FLOAT64, rows,
                        options->n_components, start));
    if (is_random)
        return RUN(context, embed, draw_uniform, .seed = seed, .values = start->cells,
                   .count = rows * start->width);
    double chances = (double)(epochs > FEW_EPOCHS ? epochs : usual_epochs(rows));
    return find_spectral_start(context, graph, graph->greatest_weight / chances, &layout->points,
                               seed, reals_of(start));
}

risq_status lay_out(risq_context *context, const dense_matrix *start, umap_layout *layout,
                    fuzzy_graph *graph)
{
    const risq_umap_options *options = layout->options;
    int64_t rows = layout->points.rows, cells = rows * options->n_components;
    int32_t k = other_neighbors(options, rows);
    uint64_t seed = (uint64_t)options->random_state, *box;
    neighbor_lists lists;
    dense_matrix found;
    float *positions;
    if (options->n_neighbors > rows)
        warn(context, "n_neighbors is %lld, and there are only %lld rows, so all are neighbours",
             (long long)options->n_neighbors, (long long)rows);
    layout->curve = options->a > 0 ? (likeness_curve){options->a, options->b}
                                   : fit_curve(options->min_dist, options->spread);
    TRY(find_nearest(context, &layout->points, NULL, (risq_distance)options->metric, k, &lists));
    TRY(build_fuzzy_graph(context, &lists, rows, k, options->local_connectivity,
                          options->set_op_mix_ratio, graph));
    if (!start) {
        TRY(find_start(context, layout, graph, &found));
        start = &found;
    }
    TRY(ZEROED_SCRATCH(context, box, 2 * options->n_components));
    TRY(SCRATCH(context, positions, cells));
    TRY(RUN(context, embed, find_box, .start = reals_of(start), .box = box, .count = cells));
    TRY(RUN(context, embed, fill_box, .start = reals_of(start), .box = box, .seed = seed,
            .positions = positions, .count = cells));
    sum_forces_args forces = forces_of(layout, graph->edges, graph->greatest_weight);
    forces.anchors = positions;
    double step = options->n_components == 1 ? LINE_STEP : USUAL_STEP;
    TRY(run_epochs(context, forces, seed, epochs_of(layout), step * options->learning_rate,
                   positions, rows));
    TRY(matrix_allocate(context, layout->points.type, rows, options->n_components,
                        &layout->embedding));
    return RUN(context, embed, write_positions, .positions = positions, .anchors = positions,
               .neighbors = lists.rows, .distances = lists.distances, .k = k,
               .embedding = reals_of(&layout->embedding), .count = cells);
}

/* As in umap-learn, new rows get a third of the epochs, and shorter steps. */
risq_status place_rows(risq_context *context, const umap_layout *layout, const dense_matrix *rows,
                       real_matrix coordinates)
{
    const risq_umap_options *options = layout->options;
    int32_t k = other_neighbors(options, layout->points.rows), dimensions = coordinates.width;
    int64_t cells = rows->rows * dimensions, anchor_cells = layout->points.rows * dimensions;
    fuzzy_edges edges = {.count = rows->rows * k};
    neighbor_lists lists;
    float *anchors, *positions;
    if (edges.count > INT32_MAX)
        return FAIL(context, RISQ_INVALID,
                    "%lld rows with %d neighbours each are over 2^31 pairs. Transform them in "
                    "parts, which gives the same.",
                    (long long)rows->rows, k);
    if (rows->rows == 0)
        return RISQ_OK;
    TRY(find_nearest(context, &layout->points, rows, (risq_distance)options->metric, k, &lists));
    TRY(weigh_lists(context, &lists, rows->rows, k, options->local_connectivity, &edges.weights));
    edges.tails = lists.rows;
    TRY(SCRATCH(context, edges.heads, edges.count));
    TRY(SCRATCH(context, anchors, anchor_cells));
    TRY(SCRATCH(context, positions, cells));
    TRY(RUN(context, embed, narrow_positions, .embedding = reals_of(&layout->embedding),
            .positions = anchors, .count = anchor_cells));
    TRY(RUN(context, embed, start_new_rows, .edges = edges, .k = k, .anchors = anchors,
            .dimensions = dimensions, .positions = positions, .count = cells));
    sum_forces_args forces = forces_of(layout, edges, 1);
    forces.anchors = anchors;
    TRY(run_epochs(context, forces, (uint64_t)options->random_state, epochs_of(layout) / 3,
                   options->learning_rate * NEW_ROW_STEP, positions, rows->rows));
    return RUN(context, embed, write_positions, .positions = positions, .anchors = anchors,
               .neighbors = lists.rows, .distances = lists.distances, .k = k,
               .embedding = coordinates, .count = cells);
}
