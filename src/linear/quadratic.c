/* Coordinate descent finds which coordinates are not 0, and their signs. On those the problem is
 * smooth, and a factorisation ends it however nearly collinear they are. */
#include "linear/quadratic.h"

#include "core/cpu.h"
#include "core/random.h"
#include "primitives/algebra.h"

/* Added to a scaled diagonal, so that exactly collinear columns have a factor. */
static const double LEAST_DAMPING = 1e-12;
static const double MOST_DAMPING = 1;
static const double SLOPE_ROUNDING = 1e-11;

VECTORIZED void add_multiple(double *restrict target, double factor, const double *restrict source,
                             int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        target[i] += factor * source[i];
}

risq_status allocate_system(risq_context *context, int32_t size, scaled_system *system)
{
    TRY(HOST_SCRATCH(context, system->places, size));
    return HOST_SCRATCH(context, system->scales, size);
}

void scale_system(const double *matrix, int32_t size, const bool *chosen, scaled_system *system)
{
    int64_t count = 0;
    for (int32_t i = 0; i < size; i++) {
        double diagonal = matrix[(int64_t)i * size + i];
        if (diagonal > 0 && (!chosen || chosen[i])) {
            system->places[count] = i;
            system->scales[count++] = 1 / sqrt(diagonal);
        }
    }
    system->size = (int32_t)count;
    for (int64_t i = 0; i < count; i++) {
        const double *row = matrix + (int64_t)system->places[i] * size, scale = system->scales[i];
        double *scaled = system->matrix + i * count;
        for (int64_t j = 0; j < count; j++)
            scaled[j] = row[system->places[j]] * scale * system->scales[j];
    }
}

static int sign_of(double value)
{
    return (value > 0) - (value < 0);
}

static bool has_corner(const quadratic *problem, int32_t place)
{
    return problem->is_positive || problem->l1[place] > 0;
}

risq_status prepare_quadratic(risq_context *context, quadratic *problem)
{
    for (int32_t i = 0; i < problem->size; i++)
        problem->has_corners |= has_corner(problem, i);
    TRY(HOST_SCRATCH(context, problem->is_free, problem->size));
    TRY(HOST_SCRATCH(context, problem->face.matrix, (int64_t)problem->size * problem->size));
    return allocate_system(context, problem->size, &problem->face);
}

static void move(const quadratic *problem, int32_t place, double to, double *point, double *slopes)
{
    if (problem->has_corners)
        add_multiple(slopes, to - point[place], problem->curvature + (int64_t)place * problem->size,
                     problem->size);
    point[place] = to;
}

static risq_status factor_face(risq_context *context, quadratic *problem, const double *point)
{
    scaled_system *face = &problem->face;
    for (int32_t i = 0; i < problem->size; i++) {
        bool is_free = point[i] != 0 || !has_corner(problem, i);
        problem->has_factor &= is_free == problem->is_free[i];
        problem->is_free[i] = is_free;
    }
    for (double damping = LEAST_DAMPING; !problem->has_factor;) {
        if (damping > MOST_DAMPING)
            return FAIL(context, RISQ_INVALID,
                        "the loss's curvature is beyond float64. Scale the columns.");
        scale_system(problem->curvature, problem->size, problem->is_free, face);
        for (int64_t i = 0; i < face->size; i++)
            face->matrix[i * face->size + i] += damping;
        TRY(factor_cholesky(context, face->matrix, face->size, &problem->has_factor));
        damping *= 1000;
    }
    return RISQ_OK;
}

/* Goes toward the minimum with the present signs, and stops at the first corner on the way. */
static risq_status step_on_face(risq_context *context, quadratic *problem, double *point,
                                double *slopes, bool *has_arrived)
{
    scope_mark mark = scope_open(context);
    double *steps;
    TRY(HOST_SCRATCH(context, steps, problem->size));
    TRY(factor_face(context, problem, point));
    const scaled_system face = problem->face;
    for (int32_t i = 0; i < face.size; i++) {
        int32_t at = face.places[i];
        steps[i] = -(slopes[at] + problem->l1[at] * sign_of(point[at])) * face.scales[i];
    }
    TRY(solve_cholesky(context, face.matrix, face.size, steps));
    double share = 1;
    int32_t stopped = -1;
    for (int32_t i = 0; i < face.size; i++) {
        int32_t at = face.places[i];
        steps[i] *= face.scales[i];
        if (has_corner(problem, at) &&
            sign_of(point[at] + share * steps[i]) != sign_of(point[at])) {
            share = -point[at] / steps[i];
            stopped = i;
        }
    }
    for (int32_t i = 0; i < face.size; i++) {
        int32_t at = face.places[i];
        move(problem, at, i == stopped ? 0 : point[at] + share * steps[i], point, slopes);
    }
    *has_arrived = stopped < 0;
    scope_close(context, mark);
    return RISQ_OK;
}

/* Returns whether every slope was within the tolerance, and counts the coordinates that meet or
 * leave a corner. */
static bool sweep(const quadratic *problem, const int32_t *order, double *point, double *slopes,
                  int32_t *turns)
{
    bool is_settled = true;
    *turns = 0;
    for (int32_t i = 0; i < problem->size; i++) {
        int32_t at = order[i];
        double curvature = problem->curvature[(int64_t)at * problem->size + at];
        if (!(curvature > 0))
            continue;
        double l1 = problem->l1[at], pull = point[at] * curvature - slopes[at];
        bool rests = fabs(pull) <= l1 || (problem->is_positive && pull < 0);
        double to = rests ? 0 : copysign(fabs(pull) - l1, pull) / curvature;
        if (to == point[at])
            continue;
        double usual = problem->scale * sqrt(curvature);
        double allowed = MAX(problem->tolerance * (l1 > 0 ? l1 : usual), SLOPE_ROUNDING * usual);
        is_settled &= fabs(to - point[at]) * curvature <= allowed;
        *turns += has_corner(problem, at) && sign_of(to) != sign_of(point[at]);
        move(problem, at, to, point, slopes);
    }
    return is_settled;
}

static void shuffle(const quadratic *problem, int32_t round, int32_t *order)
{
    for (int32_t i = problem->size - 1; i > 0; i--) {
        uint32_t word =
            random_draw(problem->seed, RANDOM_SWEEP, (uint64_t)i, (uint32_t)round).word[0];
        int32_t other = (int32_t)(word % (uint32_t)(i + 1)), held = order[i];
        order[i] = order[other];
        order[other] = held;
    }
}

/* Small moves alone prove nothing in a narrow valley, so only a sweep from a face's own minimum can
 * end the descent. A face is solved once the signs settle, or now and then if they do not. */
static risq_status descend(risq_context *context, quadratic *problem, double *point, double *slopes,
                           descent *outcome)
{
    enum { SWEEPS_BETWEEN_FACES = 32 };
    int32_t *order, turns;
    TRY(HOST_SCRATCH(context, order, problem->size));
    for (int32_t i = 0; i < problem->size; i++)
        order[i] = i;
    for (bool has_arrived = false; outcome->sweeps < problem->most_sweeps;) {
        if (problem->shuffles)
            shuffle(problem, outcome->sweeps, order);
        bool is_settled = sweep(problem, order, point, slopes, &turns);
        outcome->sweeps++;
        outcome->has_converged = has_arrived && is_settled;
        if (outcome->has_converged)
            break;
        bool is_due = turns == 0 || is_settled || outcome->sweeps % SWEEPS_BETWEEN_FACES == 0;
        for (has_arrived = false; is_due && !has_arrived;) {
            TRY(check_cancelled(context));
            TRY(step_on_face(context, problem, point, slopes, &has_arrived));
        }
    }
    return RISQ_OK;
}

risq_status minimise_quadratic(risq_context *context, quadratic *problem, double *point,
                               double *slopes, descent *outcome)
{
    *outcome = (descent){0};
    return problem->has_corners
               ? descend(context, problem, point, slopes, outcome)
               : step_on_face(context, problem, point, slopes, &outcome->has_converged);
}
