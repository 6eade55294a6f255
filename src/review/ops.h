/* Both reviews count rows into a few integer sums on the device, and finish on the host. */
#ifndef REVIEW_OPS_H
#define REVIEW_OPS_H

#include "bins/page.h"
#include "core/backend.h"
#include "core/random.h"
#include "metrics/target_math.h"
#include "primitives/tally.h"

RISQ_BEGIN

typedef struct key_screened_labels_args {
    column_view labels;
    const int32_t *rows; /* NULL for all */
    uint64_t *keys;
    int64_t count;
} key_screened_labels_args;

PORTABLE void key_screened_labels_row(const key_screened_labels_args *args, int64_t place)
{
    int64_t row = args->rows ? args->rows[place] : place;
    args->keys[place] = ordered_bits(view_real(&args->labels, row));
}

/* The rows of one bin, as [half][class]. */
typedef struct bin_counts {
    uint64_t of[2][2];
} bin_counts;

enum { QUARTERS = 4 };

/* A row's quarter is its place in a bin_counts. */
typedef struct assign_quarters_args {
    const uint64_t *keys;
    uint64_t least_of_class_one;
    uint8_t *quarters;
    int64_t count;
} assign_quarters_args;

PORTABLE void assign_quarters_row(const assign_quarters_args *args, int64_t row)
{
    uint32_t half = random_draw(0, RANDOM_LEAK_SCREEN, (uint64_t)row, 0).word[0] & 1;
    args->quarters[row] = (uint8_t)(2 * half + (args->keys[row] >= args->least_of_class_one));
}

/* Cells are taken feature by feature, so that those in flight share a few buckets. */
typedef struct tally_quarters_args {
    bin_page page;
    const int32_t *offsets;
    const uint8_t *quarters;
    uint64_t *buckets; /* a bin_counts for each bin */
    int64_t count;
} tally_quarters_args;

PORTABLE tally_entry tally_quarters_row(const tally_quarters_args *args, int64_t cell)
{
    int feature = (int)(cell / args->page.rows);
    int64_t row = cell - feature * args->page.rows;
    int64_t bin = args->offsets[feature] + page_bin(&args->page, feature, row);
    tally_entry entry = {bin * QUARTERS + args->quarters[row], 1};
    return entry;
}

/* What a row adds to its band: its weight, or that times its amount. A view with no values stands
 * for labels of 0, or amounts of 1. */
typedef struct band_terms {
    targets_view targets;
    column_view amounts;
} band_terms;

PORTABLE double band_term(const band_terms *terms, int64_t row)
{
    double weight = target_weight(&terms->targets, row);
    double amount = terms->amounts.values ? view_real(&terms->amounts, row) : 1;
    return weight > 0 && !is_nan(amount) ? weight * amount : 0;
}

enum { LANE_INFINITE_TERM, LANE_LARGEST_TERM };

typedef struct survey_band_terms_args {
    band_terms terms;
    int64_t count;
    uint64_t *result;
} survey_band_terms_args;

PORTABLE void survey_band_terms_row(const survey_band_terms_args *args, int64_t row,
                                    uint64_t *lanes)
{
    double term = band_term(&args->terms, row);
    if (!is_finite(term))
        note_faulty_row(&lanes[LANE_INFINITE_TERM], row);
    lanes[LANE_LARGEST_TERM] = fold_max(lanes[LANE_LARGEST_TERM], bits_of(fabs(term)));
}

/* A term is added in two parts of 31 bits, which leaves room for the carries of 2^31 rows. */
enum { TERM_PARTS = 2, TERM_PART_BITS = 31 };

typedef struct tally_bands_args {
    band_terms terms;
    double scale;
    column_view scores;
    const double *cutoffs;
    int32_t cutoff_count;
    uint64_t *buckets; /* [band][class][part], in two's complement */
    int64_t count;     /* rows times parts */
} tally_bands_args;

PORTABLE tally_entry tally_bands_row(const tally_bands_args *args, int64_t item)
{
    int64_t row = item / TERM_PARTS, part = item % TERM_PARTS;
    double score = view_real(&args->scores, row);
    int32_t band = 0;
    for (int32_t end = args->cutoff_count; band < end;) {
        int32_t middle = (band + end) / 2;
        bool is_declined = score >= args->cutoffs[middle];
        band = is_declined ? middle + 1 : band;
        end = is_declined ? end : middle;
    }
    const column_view *labels = &args->terms.targets.labels;
    bool is_bad = labels->values && view_is_true(labels, row);
    int64_t term = (int64_t)(band_term(&args->terms, row) * args->scale);
    int64_t unit = INT64_C(1) << TERM_PART_BITS;
    tally_entry entry = {(2 * (int64_t)band + is_bad) * TERM_PARTS + part,
                         (uint64_t)(part ? term / unit : term % unit)};
    return entry;
}

// clang-format off
#define REVIEW_OPS(OP)                                             \
    OP(key_screened_labels) OP(assign_quarters) OP(tally_quarters) \
    OP(survey_band_terms) OP(tally_bands)
// clang-format on
DECLARE_OPS(review, REVIEW_OPS)

RISQ_END

#endif
