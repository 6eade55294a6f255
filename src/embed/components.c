#include "embed/components.h"

#include "core/workers.h"
#include "embed/axes.h"

enum { MOST_QUICK_SIDE = 1000 };

static bool is_chosen(const component_request *request)
{
    return request->share > 0 || request->by_evidence;
}

static bool is_randomized(const component_request *request, int64_t side)
{
    if (request->solver != RISQ_SVD_AUTO)
        return request->solver == RISQ_SVD_RANDOMIZED;
    return side > MOST_QUICK_SIDE && request->count > 0 && 5 * request->count < 4 * side;
}

static risq_status check_request(risq_context *context, const component_request *request,
                                 long long rows, long long width)
{
    long long side = MIN(rows, width);
    if (request->is_centred && rows < 2)
        return FAIL(context, RISQ_INVALID, "a variance needs 2 rows, and there is only 1 sample");
    if (request->count > side)
        return FAIL(context, RISQ_INVALID,
                    "n_components is %lld, and a table of %lld sample(s) and %lld feature(s) has "
                    "at most %lld. Lower it.",
                    (long long)request->count, rows, width, side);
    if (request->by_evidence && (rows < width || width < 2))
        return FAIL(context, RISQ_INVALID,
                    "n_components \"mle\" needs 2 columns and at least as many rows, and the table "
                    "is %lld by %lld",
                    rows, width);
    if (is_chosen(request) && is_randomized(request, side))
        return FAIL(context, RISQ_INVALID,
                    "the randomized solver needs n_components as a count. For a share or \"mle\", "
                    "use svd_solver \"full\".");
    if (side > RISQ_MOST_EXACT_SIDE && !is_randomized(request, side))
        return FAIL(context, RISQ_INVALID,
                    "the exact solvers need at most %d rows or at most as many columns, and the "
                    "table is %lld by %lld. Use \"randomized\", with a count of components.",
                    RISQ_MOST_EXACT_SIDE, rows, width);
    if (has_workers(context) && width > RISQ_MOST_EXACT_SIDE && !is_randomized(request, side))
        return FAIL(context, RISQ_INVALID,
                    "across workers the exact solvers take at most %d columns, and there are %lld. "
                    "Use \"randomized\", with a count of components.",
                    RISQ_MOST_EXACT_SIDE, width);
    if ((request->count ? MIN(request->count + request->oversamples, side) : side) >
        RISQ_MOST_EXACT_SIDE)
        return FAIL(context, RISQ_INVALID, "n_components + n_oversamples must be at most %d",
                    RISQ_MOST_EXACT_SIDE);
    return RISQ_OK;
}

static int32_t count_for_share(const axes *found, double wanted)
{
    int32_t count = 1;
    for (double sum = found->squares[0]; sum <= wanted && count < found->count; count++)
        sum += found->squares[count];
    return count;
}

/* Minka's equation 30, less the terms that are the same for every rank. The variances are scaled by
 * the largest, which changes only those. Equal ones would make it infinite, so gaps have a floor.
 */
static int32_t count_by_evidence(const axes *found, double rows)
{
    const double least = 1e-30, *squares = found->squares;
    int32_t width = found->count, best = 1;
    double logs = 0, prior = 0, gaps = 0, most = -(double)INFINITY;
    for (int32_t rank = 1; rank < width && squares[rank - 1] > least * squares[0]; rank++) {
        double last = squares[rank - 1] / squares[0], left = width - rank, noise = 0, across = 0;
        int sign;
        logs += log(last);
        prior += lgamma_r((left + 1) / 2, &sign) - log(M_PI) * (left + 1) / 2 - log(2);
        for (int32_t i = rank; i < width; i++) {
            gaps += log(MAX(last - squares[i] / squares[0], least));
            noise += squares[i] / squares[0] / left;
        }
        noise = MAX(noise, least);
        for (int32_t i = 0; i < rank; i++) {
            across += left * log(MAX(1 / noise - squares[0] / squares[i], least));
            gaps += i < rank - 1 ? log(MAX(1 / last - squares[0] / squares[i], least)) : 0;
        }
        double freedoms = (double)width * rank - rank * (rank + 1.0) / 2 + rank;
        double evidence = prior - rows / 2 * (logs + left * log(noise)) - (gaps + across) / 2 +
                          freedoms / 2 * log(2 * M_PI / rows);
        best = evidence > most ? rank : best;
        most = MAX(most, evidence);
    }
    return best;
}

/* `total` is the sum of the squares of all the cells. */
static risq_status find_axes(risq_context *context, const operand *table,
                             const component_request *request, double total, axes *found,
                             int32_t *count)
{
    int64_t rows = table->total_rows, side = MIN(rows, operand_width(table));
    *count = (int32_t)(request->count ? request->count : side);
    if (is_randomized(request, side)) {
        int64_t usual = 10 * (int64_t)*count < side ? 7 : 4;
        return find_random_axes(context, table, (int32_t)MIN(*count + request->oversamples, side),
                                request->iterations < 0 ? usual : request->iterations,
                                request->seed, found);
    }
    /* The products of each two rows would need them all in one place. */
    bool is_wide = side < operand_width(table) && !has_workers(context);
    const operand tall = is_wide ? transpose_of(*table) : *table;
    TRY(find_exact_axes(context, &tall, *count, total, request->solver != RISQ_SVD_COVARIANCE_EIGH,
                        found));
    found->count = (int32_t)MIN(found->count, side);
    if (is_chosen(request))
        *count = request->by_evidence ? count_by_evidence(found, (double)rows)
                                      : count_for_share(found, request->share * total);
    return tall.is_transposed ? cross_axes(context, table, *count, found) : RISQ_OK;
}

/* scikit-learn's rule: the item of the greatest size is positive. */
static void choose_sign(double *vector, int64_t width)
{
    int64_t greatest = 0;
    for (int64_t i = 1; i < width; i++)
        greatest = fabs(vector[i]) > fabs(vector[greatest]) ? i : greatest;
    double sign = vector[greatest] < 0 ? -1 : 1;
    for (int64_t i = 0; i < width; i++)
        vector[i] = sign * vector[i] + 0.0;
}

static double mean_of_the_rest(const axes *found, int32_t count, int64_t side, double total)
{
    double rest = found->count == side ? 0 : total;
    for (int32_t i = 0; i < found->count; i++) {
        if (found->count < side && i < count)
            rest -= found->squares[i];
        else if (found->count == side && i >= count)
            rest += found->squares[i];
    }
    return count < side ? MAX(rest, 0) / (double)(side - count) : 0;
}

/* Along axes that do not pass through the mean, a variance does not follow from a singular value.
 */
static risq_status measure_variances(risq_context *context, operand table, components *found)
{
    scope_mark mark = scope_open(context);
    real_matrix coordinates;
    TRY(operand_centre(context, &table, table.means));
    TRY(allocate_reals(context, operand_rows(&table), found->count, &coordinates));
    TRY(operand_project(context, &table, found->vectors, coordinates));
    TRY(variances_beside(context, &table, &coordinates, found->variances));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status find_components(risq_context *context, operand *table, const component_request *request,
                            components *found)
{
    int64_t rows = table->total_rows, width = operand_width(table);
    double spread = 0, offset = 0, divisor = (double)(rows - request->is_centred);
    TRY(check_request(context, request, rows, width));
    for (int64_t i = 0; i < width; i++) {
        spread += (double)rows * table->variances[i];
        offset += request->is_centred ? 0 : (double)rows * table->means[i] * table->means[i];
    }
    axes all;
    if (request->is_centred)
        TRY(operand_centre(context, table, table->means));
    TRY(find_axes(context, table, request, spread + offset, &all, &found->count));
    found->vectors = all.vectors;
    found->noise = mean_of_the_rest(&all, found->count, MIN(rows, width), spread) / divisor;
    TRY(HOST_SCRATCH(context, found->singular_values, found->count));
    TRY(HOST_SCRATCH(context, found->variances, found->count));
    TRY(HOST_SCRATCH(context, found->shares, found->count));
    for (int64_t i = 0; i < found->count; i++) {
        choose_sign(found->vectors + i * width, width);
        found->singular_values[i] = sqrt(all.squares[i]);
        found->variances[i] = all.squares[i] / divisor;
    }
    if (!request->is_centred)
        TRY(measure_variances(context, *table, found));
    for (int32_t i = 0; i < found->count; i++)
        found->shares[i] = spread > 0 ? found->variances[i] * divisor / spread : 0;
    return RISQ_OK;
}

risq_status principal_coordinates(risq_context *context, const risq_frame *frame, int64_t count,
                                  uint64_t seed, dense_matrix *coordinates)
{
    const component_request request = {
        .count = count, .is_centred = true, .iterations = -1, .oversamples = 10, .seed = seed};
    operand table;
    components found;
    TRY(operand_survey(context, frame, &table));
    TRY(find_components(context, &table, &request, &found));
    TRY(matrix_allocate(context, RISQ_FLOAT64, frame->rows, count, coordinates));
    return operand_project(context, &table, found.vectors, reals_of(coordinates));
}
