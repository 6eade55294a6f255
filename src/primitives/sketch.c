#include "primitives/sketch.h"

#include "primitives/ops.h"

const char *const distance_names[4] = {
    [RISQ_EUCLIDEAN] = "euclidean", [RISQ_COSINE] = "cosine", [RISQ_MANHATTAN] = "manhattan", NULL};

risq_status make_point_set(risq_context *context, real_matrix matrix, risq_distance distance,
                           point_set *set)
{
    *set = (point_set){matrix, distance, NULL};
    if (distance != RISQ_COSINE)
        return RISQ_OK;
    double *inverses;
    TRY(SCRATCH(context, inverses, matrix.rows));
    set->inverse_lengths = inverses;
    return RUN(context, primitives, invert_lengths, .matrix = matrix, .inverses = inverses,
               .count = matrix.rows);
}

double gap_of_radius(risq_distance distance, double radius)
{
    if (distance == RISQ_MANHATTAN)
        return radius;
    if (distance == RISQ_COSINE)
        return radius < 2 ? 2 * radius : INFINITY;
    double gap = radius * radius;
    while (is_finite(gap) && sqrt(nextafter(gap, INFINITY)) <= radius)
        gap = nextafter(gap, INFINITY);
    return gap;
}

risq_status choose_origin(risq_context *context, const point_set *set, sketch_origin *origin)
{
    int64_t width = set->matrix.width;
    sample_origin_args args = {.set = *set, .count = width * ORIGIN_ROWS};
    TRY(SCRATCH(context, args.centre, width + 1));
    args.scale = args.centre + width;
    *origin = (sketch_origin){args.centre, args.scale};
    scope_mark mark = scope_open(context);
    TRY(SCRATCH(context, args.samples, args.count + ORIGIN_ROWS));
    args.sizes = args.samples + args.count;
    TRY(RUN_WITH(context, primitives, sample_origin, &args));
    TRY(RUN_WITH(context, primitives, choose_centre, &args));
    args.count = ORIGIN_ROWS;
    TRY(RUN_WITH(context, primitives, size_samples, &args));
    TRY(RUN_WITH(context, primitives, choose_scale, &args));
    scope_close(context, mark);
    return RISQ_OK;
}

static bool are_coprime(int64_t a, int64_t b)
{
    return b ? are_coprime(b, a % b) : a == 1;
}

/* Steps of the golden section spread every run of places evenly over the rows. */
static int64_t shuffling_step(int64_t count)
{
    int64_t step = (int64_t)(0.6180339887 * (double)count) + 1;
    while (count > 0 && !are_coprime(count, step))
        step++;
    return step;
}

static risq_status draw(risq_context *context, const sketch *s, const int32_t *rows, int64_t step)
{
    return RUN(context, primitives, draw_sketch, .made = *s, .rows = rows, .step = step,
               .count = tiles_of(s) * TILE_PLACES);
}

risq_status allocate_sketch(risq_context *context, const point_set *set, sketch_origin origin,
                            int64_t count, sketch *made)
{
    *made = (sketch){.set = *set,
                     .origin = origin,
                     .count = count,
                     .chunks = (int32_t)ceiling_division(set->matrix.width, CHUNK_COLUMNS)};
    int64_t places = tiles_of(made) * TILE_PLACES;
    TRY(SCRATCH(context, made->rows, places));
    TRY(SCRATCH(context, made->cells, places * made->chunks * CHUNK_COLUMNS));
    TRY(SCRATCH(context, made->starts, places));
    TRY(SCRATCH(context, made->squares, places));
    return SCRATCH(context, made->errors, places);
}

risq_status make_sketch(risq_context *context, const point_set *set, sketch_origin origin,
                        const int32_t *rows, int64_t count, sketch_order order, sketch *made)
{
    TRY(allocate_sketch(context, set, origin, count, made));
    return draw(context, made, rows, order == ROWS_SHUFFLED ? shuffling_step(count) : 1);
}

risq_status draw_in_order(risq_context *context, const sketch *s)
{
    return draw(context, s, NULL, 1);
}

risq_status plan_pair_job(risq_context *context, const sketch *queries, const sketch *points,
                          int64_t most_parts, pair_job *job)
{
    int64_t floats = 0;
    *job = (pair_job){.queries = *queries, .points = *points, .stage = "neighbours"};
    TRY(RUN(context, primitives, plan_pairs, .job = job, .most_parts = most_parts,
            .scratch = &floats));
    return floats ? SCRATCH(context, job->scratch, floats) : RISQ_OK;
}

risq_status finish_batch(risq_context *context, pair_job *job)
{
    job->first += job->batch;
    if (tiles_in_run(job) <= 0)
        return RISQ_OK;
    TRY(wait_for_device(context));
    return job->stage
               ? report_progress(context, job->stage, job->first * TILE_PLACES, job->queries.count)
               : check_cancelled(context);
}
