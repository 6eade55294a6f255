/* The functions wanted are the leading eigenvectors, after the constant, of P: the weighted mean
 * over a row's neighbours, which is symmetric if rows count by their degrees.
 *
 * Method: subspace iteration with Chebyshev filters (Zhou, Saad, Tiago and Chelikowsky, J. Comput.
 * Phys. 219, 2006). A round damps the eigenvalues below the least in the block, and then turns the
 * block to the best estimates within it. Only that needs sums over the rows, and a wait. */
#include "embed/spectral.h"

#include "embed/islands.h"
#include "primitives/algebra.h"

enum { SPARE_FUNCTIONS = 4, MOST_SOLVED = 1024, MOST_DEGREE = 250, LEAST_ROUNDS = 3 };

/* The most that a filter favours one function over another. float32 can then still tell them apart.
 */
static const double MOST_GAIN = 1000;

/* An island is done when a round makes its last wanted function less rough by under this share. */
static const double LEAST_PROGRESS = 0.01;

typedef struct solver {
    risq_context *context;
    const islands *islands;
    int64_t rows;
    int32_t wanted;
    int32_t width;
    int32_t pieces;     /* of the solved islands */
    walk_args walk;     /* its `current` is the block */
    double *piece_sums; /* on the host */
    /* On the host, for each solved island. */
    double *volumes; /* sums of degrees */
    double *roughness;
    island_filter *filters;
    double *factors; /* as turn_block takes them */
} solver;

static risq_status walk(const solver *s, const island_filter *filters, int32_t step)
{
    walk_args args = s->walk;
    args.filters = filters;
    args.step = step;
    args.count = args.graph.edges.count / RUN_EDGES * args.lane_sets;
    TRY(RUN_WITH(s->context, embed, sum_runs, &args));
    args.count = s->rows * args.lane_sets;
    return RUN_WITH(s->context, embed, walk_rows, &args);
}

static void swap_blocks(solver *s)
{
    block_lanes *current = (block_lanes *)s->walk.current;
    s->walk.current = s->walk.other;
    s->walk.other = current;
}

/* product = first * second^T, all [size][size]. */
static void multiply_rows(const double *first, const double *second, int64_t size, double *product)
{
    for (int64_t i = 0; i < size; i++) {
        for (int64_t j = 0; j < size; j++) {
            double sum = 0;
            for (int64_t at = 0; at < size; at++)
                sum += first[i * size + at] * second[j * size + at];
            product[i * size + j] = sum;
        }
    }
}

/* From an island's sum_pairs, as means, to the factors of functions that have a mean of 0 and a
 * variance of 1, and whose eigenvalues descend. Those are left in `values`, ascending. */
static risq_status estimate_functions(risq_context *context, const double *pairs, int64_t width,
                                      double *factors, double *values)
{
    scope_mark mark = scope_open(context);
    const double *means = pairs + width * 2 * width;
    double *whitener, *walked, *half;
    TRY(HOST_SCRATCH(context, whitener, width * width));
    TRY(HOST_SCRATCH(context, walked, width * width));
    TRY(HOST_SCRATCH(context, half, width * width));
    for (int64_t i = 0; i < width; i++) {
        for (int64_t j = 0; j < width; j++) {
            double either = pairs[i * 2 * width + width + j] + pairs[j * 2 * width + width + i];
            whitener[i * width + j] = pairs[i * 2 * width + j] - means[i] * means[j];
            walked[i * width + j] =
                (either - means[i] * means[width + j] - means[j] * means[width + i]) / 2;
        }
    }
    TRY(decompose_symmetric(context, whitener, (int32_t)width, values));
    for (int64_t i = 0; i < width * width; i++)
        whitener[i] /= sqrt(MAX(values[i / width], 1e-10 * fabs(values[width - 1]) + 1e-30));
    multiply_rows(whitener, walked, width, half);
    multiply_rows(half, whitener, width, walked);
    TRY(decompose_symmetric(context, walked, (int32_t)width, values));
    for (int64_t i = 0; i < width; i++) {
        const double *vector = walked + (width - 1 - i) * width;
        double *own = factors + i * (width + 1);
        own[width] = 0;
        for (int64_t j = 0; j < width; j++) {
            own[j] = 0;
            for (int64_t at = 0; at < width; at++)
                own[j] += vector[at] * whitener[at * width + j];
            own[width] -= own[j] * means[j];
        }
    }
    scope_close(context, mark);
    return RISQ_OK;
}

/* Maps the eigenvalues from -1 to `cut` onto [-1, 1], where the polynomial stays small. */
static island_filter filter_below(double cut)
{
    cut = MAX(MIN(cut, 1 - 1e-6), -0.5);
    island_filter filter = {(float)(2 / (1 + cut)), (float)((1 - cut) / (1 + cut)), 1};
    double top = (3 - cut) / (1 + cut);
    for (double before = 1, gain = top; filter.degree < MOST_DEGREE; filter.degree++) {
        double next = 2 * top * gain - before;
        if (next > MOST_GAIN)
            break;
        before = gain;
        gain = next;
    }
    return filter;
}

/* Into [island][width + 1][2 * width] of zeros on the host. */
static risq_status average_pairs(const solver *s, int64_t size, double *pairs)
{
    risq_context *context = s->context;
    double *there, *sums = s->piece_sums;
    TRY(SCRATCH(context, there, s->pieces * size));
    TRY(walk(s, NULL, 0));
    TRY(RUN(context, embed, sum_pairs, .block = s->walk.current, .walked = s->walk.other,
            .lane_sets = s->walk.lane_sets, .degrees = s->walk.degrees,
            .members = s->islands->members, .pieces = s->islands->pieces_there, .sums = there,
            .count = s->pieces * size / BLOCK_LANES));
    TRY(DOWNLOAD(context, sums, there, s->pieces * size));
    for (int64_t piece = 0; piece < s->pieces; piece++) {
        int64_t island = s->islands->pieces[piece].island;
        double share = 1 / s->volumes[island];
        for (int64_t i = 0; i < size; i++)
            pairs[island * size + i] += sums[piece * size + i] * share;
    }
    return RISQ_OK;
}

/* Also chooses the next filters, and gives their greatest degree: 0 if every island is done. */
static risq_status turn_to_estimates(solver *s, int round, int32_t *degree)
{
    risq_context *context = s->context;
    scope_mark mark = scope_open(context);
    int64_t width = s->width, size = width * (width + 1), solved = s->walk.solved;
    double *pairs, *values, *factors;
    TRY(HOST_SCRATCH(context, pairs, solved * 2 * size));
    TRY(HOST_SCRATCH(context, values, width));
    TRY(average_pairs(s, 2 * size, pairs));
    *degree = 0;
    for (int64_t island = 0; island < solved; island++) {
        double *own = s->factors + island * size;
        if (round > 0 && s->filters[island].degree == 0) {
            for (int64_t i = 0; i < size; i++)
                own[i] = i % (width + 2) == 0;
            continue;
        }
        TRY(estimate_functions(context, pairs + island * 2 * size, width, own, values));
        double roughness = 1 - values[width - s->wanted];
        s->filters[island] = filter_below(values[0]);
        if (round >= LEAST_ROUNDS && !(roughness < (1 - LEAST_PROGRESS) * s->roughness[island]))
            s->filters[island].degree = 0;
        s->roughness[island] = roughness;
        *degree = MAX(*degree, s->filters[island].degree);
    }
    TRY(UPLOAD(context, factors, s->factors, solved * size));
    TRY(RUN(context, embed, turn_block, .block = (const float *)s->walk.current, .width = s->width,
            .islands = s->walk.islands, .solved = s->walk.solved, .factors = factors,
            .turned = (float *)s->walk.other, .count = s->rows * width));
    swap_blocks(s);
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status measure_volumes(solver *s)
{
    risq_context *context = s->context;
    float *degrees;
    double *there, *sums;
    TRY(SCRATCH(context, degrees, s->rows));
    TRY(SCRATCH(context, there, s->pieces));
    TRY(HOST_SCRATCH(context, sums, s->pieces));
    TRY(RUN(context, embed, sum_degrees, .graph = s->walk.graph, .degrees = degrees,
            .count = s->rows));
    TRY(RUN(context, embed, sum_points, .points = {degrees, s->rows, 1, false},
            .members = s->islands->members, .pieces = s->islands->pieces_there, .sums = there,
            .count = s->pieces));
    TRY(DOWNLOAD(context, sums, there, s->pieces));
    for (int32_t piece = 0; piece < s->pieces; piece++)
        s->volumes[s->islands->pieces[piece].island] += sums[piece];
    s->walk.degrees = degrees;
    return RISQ_OK;
}

/* The steps are limited to about the width of a surface that has these rows, which is what it
 * takes for each to hear of all the others. */
static risq_status solve(solver *s)
{
    risq_context *context = s->context;
    int64_t solved = s->walk.solved, steps = 0;
    int64_t most_steps = 100 + 2 * (int64_t)sqrt((double)s->islands->sizes[0]);
    TRY(HOST_SCRATCH(context, s->piece_sums, (int64_t)s->pieces * 2 * s->width * (s->width + 1)));
    TRY(HOST_SCRATCH(context, s->volumes, solved));
    TRY(HOST_SCRATCH(context, s->roughness, solved));
    TRY(HOST_SCRATCH(context, s->filters, solved));
    TRY(HOST_SCRATCH(context, s->factors, solved * s->width * (s->width + 1)));
    TRY(SCRATCH(context, s->walk.other, s->rows * s->walk.lane_sets));
    TRY(SCRATCH(context, s->walk.run_sums,
                s->walk.graph.edges.count / RUN_EDGES * s->walk.lane_sets));
    TRY(measure_volumes(s));
    for (int round = 0;; round++) {
        const island_filter *filters;
        int32_t degree;
        TRY(turn_to_estimates(s, round, &degree));
        if (degree == 0 || steps >= most_steps)
            return RISQ_OK;
        TRY(UPLOAD(context, filters, s->filters, solved));
        for (int32_t step = 0; step < degree; step++, steps++) {
            TRY(report_progress(context, "spectral start", MIN(steps, most_steps), most_steps));
            TRY(walk(s, filters, step));
            swap_blocks(s);
        }
    }
}

risq_status find_spectral_start(risq_context *context, const fuzzy_graph *graph,
                                double least_weight, const dense_matrix *points, uint64_t seed,
                                real_matrix start)
{
    scope_mark mark = scope_open(context);
    int32_t sets = (int32_t)ceiling_division(start.width + SPARE_FUNCTIONS, BLOCK_LANES);
    islands all;
    solver s = {context,
                &all,
                graph->rows,
                start.width,
                sets * BLOCK_LANES,
                .walk = {.graph = {graph->starts.cells, graph->edges, (float)least_weight},
                         .lane_sets = sets}};
    TRY(find_islands(context, &s.walk.graph, graph->rows, &all));
    s.walk.islands = all.of_row;
    while (s.walk.solved < MIN(all.count, MOST_SOLVED) && all.sizes[s.walk.solved] >= 2 * s.width)
        s.walk.solved++;
    while (s.pieces < all.piece_count && all.pieces[s.pieces].island < s.walk.solved)
        s.pieces++;
    TRY(SCRATCH(context, s.walk.current, s.rows * sets));
    TRY(RUN(context, embed, draw_uniform, .seed = seed, .values = (float *)s.walk.current,
            .count = s.rows * s.width));
    if (s.walk.solved > 0)
        TRY(solve(&s));

    place_islands_args place = {(const float *)s.walk.current, s.width, all.of_row, .start = start,
                                .count = s.rows * start.width};
    double *centres, *radii;
    TRY(HOST_SCRATCH(context, centres, (int64_t)all.count * start.width));
    TRY(HOST_SCRATCH(context, radii, all.count));
    TRY(arrange_islands(context, &all, points, start.width, centres, radii));
    TRY(UPLOAD(context, place.centres, centres, (int64_t)all.count * start.width));
    TRY(UPLOAD(context, place.radii, radii, all.count));
    TRY(RUN_WITH(context, embed, place_islands, &place));
    scope_close(context, mark);
    return RISQ_OK;
}
