#include "portfolio/covariance.h"

#include "core/checks.h"
#include "core/names.h"
#include "frame/call.h"
#include "linear/sums.h"
#include "portfolio/number_checks.h"
#include "portfolio/ops.h"
#include "portfolio/square.h"
#include "risq/portfolio.h"

#define USUAL_DECAY 0.94 /* RiskMetrics', for daily returns */

enum { SAMPLE, EWMA, LEDOIT_WOLF };
static const char *const methods[] = {"sample", "ewma", "ledoit_wolf", NULL};

static const risq_covariance_options covariance_defaults = {
    .size = sizeof covariance_defaults, .method = "sample", .decay = NAN, .min_periods = 2};

void risq_covariance_defaults(risq_covariance_options *options, size_t size)
{
    write_sized(options, size, &covariance_defaults, sizeof covariance_defaults);
}

risq_status read_returns(risq_context *context, const risq_frame *frame, return_table *table)
{
    dense_matrix matrix;
    returns_moments *parts;
    uint64_t lanes[REDUCTION_LANES];
    TRY(require_asset_columns(context, frame));
    if (frame->rows < 2)
        return FAIL(context, RISQ_INVALID, "there must be 2 rows of returns or more, not %lld",
                    (long long)frame->rows);
    TRY(frame_move(context, frame, context->device, &table->frame));
    TRY(unchecked_matrix(context, table->frame, &matrix));
    table->matrix = reals_of(&matrix);
    int64_t part_count = ceiling_division(frame->rows, AVERAGED_ROWS);
    TRY(SCRATCH(context, parts, part_count * frame->width));
    REDUCE(context, lanes, portfolio, average_return_parts, .returns = table->matrix,
           .parts = parts, .count = part_count * frame->width);
    if (lanes[0])
        return refuse_cell(context, frame->names[(int64_t)~lanes[0] % frame->width],
                           (int64_t)~lanes[0] / frame->width, INFINITY);
    TRY(SCRATCH(context, table->columns, frame->width));
    TRY(HOST_SCRATCH(context, table->moments, frame->width));
    TRY(RUN(context, portfolio, merge_return_parts, .parts = parts, .part_count = part_count,
            .columns = table->columns, .count = frame->width));
    return DOWNLOAD(context, table->moments, table->columns, frame->width);
}

static risq_status spread_terms(risq_context *context, const return_table *table,
                                return_terms terms, bool stretches, double **cells)
{
    TRY(SCRATCH(context, *cells, table->matrix.rows * count_terms(terms)));
    return RUN(context, portfolio, spread_return_terms, .returns = table->matrix,
               .columns = table->columns, .terms = terms, .stretches = stretches, .target = *cells,
               .count = table->matrix.rows * terms.width);
}

/* `factor` times the sums of products of each two columns, where a row weighs `decay` times as much
 * as the next. */
static risq_status multiply_columns(risq_context *context, const double *cells, int64_t rows,
                                    int32_t width, double decay, double factor,
                                    const double **products)
{
    double *centres, *weights;
    square_place place = {.pitch = width, .factor = factor};
    TRY(ZEROED_SCRATCH(context, place.corner, (int64_t)width * width));
    TRY(ZEROED_SCRATCH(context, centres, width));
    TRY(SCRATCH(context, weights, rows));
    TRY(RUN(context, portfolio, decay_row_weights, .log_decay = exact_log(decay),
            .weights = weights, .count = rows));
    *products = place.corner;
    return add_products(
        context,
        &(product_terms){&(real_matrix){cells, rows, width, true}, centres, weights, false},
        (row_sample){.step = 1}, &place, 1);
}

static risq_status pairwise(risq_context *context, const return_table *table, double decay,
                            const risq_covariance_options *options, double *matrix)
{
    int64_t rows = table->matrix.rows;
    int32_t width = table->matrix.width;
    int32_t *mask_of;
    return_terms terms = {.width = width, .masks = 1};
    TRY(HOST_SCRATCH(context, mask_of, width));
    for (int32_t i = 0; i < width; i++)
        mask_of[i] = table->moments[i].count < (double)rows ? terms.masks++ : 0;
    TRY(UPLOAD(context, terms.mask_of, mask_of, width));
    terms.squares = terms.masks > 1 && options->correlation ? width : 0;
    finish_pairwise_args finish = {.terms = terms,
                                   .min_periods = (double)MAX(options->min_periods, 2),
                                   .correlation = options->correlation,
                                   .matrix = matrix,
                                   .count = (int64_t)width * width};
    double *cells, *masks;
    TRY(spread_terms(context, table, terms, false, &cells));
    TRY(multiply_columns(context, cells, rows, count_terms(terms), decay, 1, &finish.products));
    if (decay < 1) {
        TRY(SCRATCH(context, masks, rows * terms.masks));
        TRY(RUN(context, portfolio, copy_return_masks, .source = cells, .terms = terms,
                .masks = masks, .count = rows * terms.masks));
        TRY(multiply_columns(context, masks, rows, terms.masks, 1, 1, &finish.counts));
        TRY(multiply_columns(context, masks, rows, terms.masks, decay * decay, 1,
                             &finish.square_weights));
    }
    return RUN_WITH(context, portfolio, finish_pairwise, &finish);
}

static risq_status total_row_squares(risq_context *context, sum_row_squares_args args,
                                     double *total)
{
    TRY(allocate_columns(context, args.count, 1, &args.sums));
    TRY(RUN_WITH(context, portfolio, sum_row_squares, &args));
    return sum_columns(context, args.sums, args.count, 1, total);
}

/* The intensity is the sample covariance's own variance over its distance from the target. Both are
 * measured in mean variances, so that fourth powers stay in range. */
static risq_status ledoit_wolf(risq_context *context, const return_table *table,
                               const risq_covariance_options *options, double *shrinkage,
                               double *matrix)
{
    int64_t rows = table->matrix.rows, least = MAX(options->min_periods, 2);
    int32_t width = table->matrix.width;
    shrink_covariance_args shrink = {.width = width,
                                     .correlation = options->correlation,
                                     .matrix = matrix,
                                     .count = (int64_t)width * width};
    for (int32_t i = 0; i < width; i++) {
        const returns_moments *column = &table->moments[i];
        if (column->count < (double)least)
            return FAIL(context, RISQ_INVALID,
                        "column \"%.200s\" has %.0f values, and \"ledoit_wolf\" needs %lld "
                        "(min_periods) in every column. Leave it out.",
                        table->frame->names[i], column->count, (long long)least);
        shrink.mean_variance += column->squares / column->count / width;
    }
    double *cells, norm, fourth_powers;
    TRY(spread_terms(context, table, (return_terms){.width = width}, true, &cells));
    TRY(multiply_columns(context, cells, rows, width, 1, 1 / (double)rows, &shrink.sample));
    if (width > 1 && shrink.mean_variance > 0) {
        double scale = shrink.mean_variance;
        TRY(total_row_squares(
            context, (sum_row_squares_args){shrink.sample, width, scale, 1, NULL, width}, &norm));
        TRY(total_row_squares(context,
                              (sum_row_squares_args){cells, width, sqrt(scale), 2, NULL, rows},
                              &fourth_powers));
        double noise = (fourth_powers / (double)rows - norm) / (double)rows,
               distance = norm - width;
        shrink.shrinkage = noise > 0 && distance > 0 ? MIN(noise / distance, 1) : 0;
    }
    *shrinkage = shrink.shrinkage;
    return RUN_WITH(context, portfolio, shrink_covariance, &shrink);
}

risq_status sample_covariance(risq_context *context, const return_table *table,
                              const risq_frame **matrix)
{
    dense_matrix cells;
    TRY(check_side(context, table->matrix.width));
    TRY(matrix_allocate(context, RISQ_FLOAT64, table->matrix.width, table->matrix.width, &cells));
    TRY(pairwise(context, table, 1, &covariance_defaults, cells.cells));
    return name_square(context, &cells, table->frame, matrix);
}

static risq_status check_options(risq_context *context, risq_covariance_options *options,
                                 int *method)
{
    TRY(choose_among(context, "method", options->method, methods, method));
    if (*method != EWMA && !is_nan(options->decay))
        return FAIL(context, RISQ_INVALID, "a decay or a half-life needs the method \"ewma\"");
    if (is_nan(options->decay))
        options->decay = *method == EWMA ? USUAL_DECAY : 1;
    if (!(options->decay > 1e-100 && options->decay <= 1))
        return FAIL(context, RISQ_INVALID, "decay must be above 0 and at most 1, not %g",
                    options->decay);
    return check_between(context, "min_periods", options->min_periods, 0, INT64_MAX);
}

static risq_status covariance(risq_context *context, const risq_frame *returns,
                              const risq_covariance_options *given, double *shrinkage,
                              risq_frame **result)
{
    risq_covariance_options options = covariance_defaults;
    const risq_frame *named;
    return_table table;
    dense_matrix matrix;
    double intensity = 0;
    int method;
    TRY(read_sized(context, given, &options, sizeof options));
    TRY(check_options(context, &options, &method));
    TRY(check_frame(context, returns));
    TRY(check_side(context, returns->width));
    TRY(choose_device(context, returns->device, covariance_seconds(returns)));
    TRY(read_returns(context, returns, &table));
    TRY(matrix_allocate(context, RISQ_FLOAT64, returns->width, returns->width, &matrix));
    TRY(method == LEDOIT_WOLF ? ledoit_wolf(context, &table, &options, &intensity, matrix.cells)
                              : pairwise(context, &table, options.decay, &options, matrix.cells));
    if (shrinkage)
        *shrinkage = intensity;
    TRY(name_square(context, &matrix, returns, &named));
    return finish_frame_call(context, named, returns->device, result);
}

risq_status risq_covariance(risq_context *context, const risq_frame *returns,
                            const risq_covariance_options *options, double *shrinkage,
                            risq_frame **matrix)
{
    return PUBLIC_CALL(context, covariance(context, returns, options, shrinkage, matrix));
}
