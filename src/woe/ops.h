/* The ops behind woe.h and scorecards. All of them read pages of bins, which src/bins fills with
 * coalesced loads from any layout of features. */
#ifndef WOE_OPS_H
#define WOE_OPS_H

#include "bins/page.h"
#include "core/backend.h"
#include "ensemble/result.h"
#include "metrics/target_math.h"
#include "primitives/tally.h"

RISQ_BEGIN

/* An outcome is a row's weight in whole units, above one bit for its label. */
typedef struct pack_outcomes_args {
    targets_view targets; /* with a scale at which the sum of all weights is below 2^62 */
    const int32_t *rows;  /* NULL for all */
    uint64_t *outcomes;
    int64_t count;
} pack_outcomes_args;

PORTABLE void pack_outcomes_row(const pack_outcomes_args *args, int64_t item)
{
    int64_t row = args->rows ? args->rows[item] : item;
    args->outcomes[item] =
        fixed_weight(&args->targets, row) << 1 | view_is_true(&args->targets.labels, row);
}

/* An item is a stretch of the rows of one feature. */
enum { OUTCOME_STRETCH = 1 << 15 };

typedef struct count_outcomes_args {
    bin_page page;
    bin_layout layout;
    const uint64_t *outcomes;
    uint64_t *buckets; /* [bin][good, bad], zeroed */
    int64_t count;
} count_outcomes_args;

typedef struct outcome_stretch {
    int feature;
    int64_t begin;
    int64_t end;
    uint64_t *buckets; /* the feature's */
} outcome_stretch;

PORTABLE outcome_stretch stretch_of_outcomes(const count_outcomes_args *args, int64_t item)
{
    int feature = (int)(item % args->layout.features);
    int64_t begin = item / args->layout.features * OUTCOME_STRETCH;
    outcome_stretch stretch = {feature, begin, MIN(begin + OUTCOME_STRETCH, args->page.rows),
                               args->buckets + 2 * (int64_t)args->layout.offsets[feature]};
    return stretch;
}

PORTABLE tally_entry outcome_entry(const count_outcomes_args *args, int feature, int64_t row)
{
    uint64_t outcome = args->outcomes[row];
    tally_entry entry = {2 * (int64_t)page_bin(&args->page, feature, row) + (int64_t)(outcome & 1),
                         outcome >> 1};
    return entry;
}

/* Binned rows with a number for each bin. */
typedef struct valued_cells {
    bin_page page;
    const int32_t *offsets;
    const double *values; /* placed by the offsets */
    int32_t features;
} valued_cells;

/* Its callers go along a row, so it reads the copy of a dense page that is laid out that way. */
PORTABLE double cell_value(const valued_cells *cells, int64_t row, int feature)
{
    const bin_page *page = &cells->page;
    int bin = page->sparse.spans ? sparse_bin(&page->sparse, feature, row)
                                 : (int)load_item(page->by_row, row * page->row_stride + feature,
                                                  page->wide ? 2 : 1);
    return cells->values[cells->offsets[feature] + bin];
}

typedef struct write_cell_values_args {
    valued_cells cells;
    double *matrix; /* [row][width] */
    int32_t width;  /* the features, or one more for a column of `last` */
    double last;
    int64_t count; /* rows */
} write_cell_values_args;

PORTABLE void write_cell_value(const write_cell_values_args *args, int64_t row, int column)
{
    args->matrix[row * args->width + column] =
        column < args->cells.features ? cell_value(&args->cells, row, column) : args->last;
}

/* How a scorecard's points stand for log-odds. */
typedef struct points_scale {
    double even_score;   /* at which good and bad are as likely */
    double per_log_odds; /* points */
} points_scale;

/* The log-odds of bad. */
PORTABLE double margin_of_score(points_scale scale, double score)
{
    return (scale.even_score - score) / scale.per_log_odds;
}

typedef struct add_up_points_args {
    valued_cells cells;
    double base_points;
    points_scale scale;
    double *scores; /* or NULL, for what `to` wants */
    result_writer to;
    int64_t count;
} add_up_points_args;

PORTABLE void add_up_points_row(const add_up_points_args *args, int64_t row)
{
    double score = args->base_points;
    for (int feature = 0; feature < args->cells.features; feature++)
        score += cell_value(&args->cells, row, feature);
    if (args->scores)
        args->scores[row] = score;
    else
        write_only_output(&args->to, row, margin_of_score(args->scale, score));
}

#define WOE_OPS(OP) OP(pack_outcomes) OP(count_outcomes) OP(write_cell_values) OP(add_up_points)
DECLARE_OPS(woe, WOE_OPS)

RISQ_END

#endif
