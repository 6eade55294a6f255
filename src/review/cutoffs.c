/* The cut-off table: sums for each band of scores, and then sums of the bands on either side. */
#include "metrics/targets.h"
#include "review/ops.h"
#include "review/table.h"
#include "risq/review.h"

enum { MOST_CUTOFFS = 1000 };

static const double SECONDS_A_ROW = 4e-8;

typedef struct cutting {
    risq_context *context;
    const risq_column *scores;
    const risq_column *amounts;
    targets given;
    targets_view targets;
    const double *cutoffs; /* on the device */
    int32_t count;
} cutting;

/* In fixed point, for the goods and the bads. */
typedef struct band_sums {
    __int128 (*before)[2]; /* of the bands before each, and at the end of all */
    double scale;
} band_sums;

typedef struct sides {
    double approved, approved_bad, declined, declined_bad;
} sides;

static risq_status check_cutoffs(risq_context *context, const double *cutoffs, int64_t count)
{
    if (count < 1 || count > MOST_CUTOFFS)
        return FAIL(context, RISQ_INVALID, "there must be from 1 to %d cut-offs, not %lld",
                    MOST_CUTOFFS, (long long)count);
    for (int64_t i = 0; i < count; i++)
        if (is_nan(cutoffs[i]) || (i > 0 && cutoffs[i] <= cutoffs[i - 1]))
            return FAIL(context, RISQ_INVALID,
                        "cut-offs must be numbers that ascend, but number %lld is %g", (long long)i,
                        cutoffs[i]);
    return RISQ_OK;
}

static risq_status read_columns(cutting *c)
{
    static const value_rule numbers = {{.least = -INFINITY, .most = INFINITY},
                                       "scores must be numbers"};
    risq_context *context = c->context;
    int64_t rows = c->scores->rows;
    TRY(require_numbers(context, c->scores, "scores", rows));
    TRY(column_move(context, c->scores, context->device, &c->scores));
    if (c->given.labels) {
        TRY(prepare_targets(context, &c->given, rows, &c->targets));
    } else if (c->given.weights) {
        TRY(prepare_weights(context, &c->given.weights, rows));
        c->targets.weights = c->given.weights->view;
    }
    if (c->amounts) {
        TRY(require_numbers(context, c->amounts, "amounts", rows));
        TRY(column_move(context, c->amounts, context->device, &c->amounts));
    }
    return check_values(context, &c->targets, c->scores, &numbers, NULL);
}

/* `amounts` is NULL to sum the weights. */
static risq_status sum_bands(const cutting *c, const risq_column *amounts, band_sums *sums)
{
    risq_context *context = c->context;
    band_terms terms = {c->targets, amounts ? amounts->view : (column_view){0}};
    int64_t rows = c->scores->rows, bands = c->count + 1;
    uint64_t lanes[REDUCTION_LANES], *buckets;
    int64_t(*parts)[2][TERM_PARTS];
    REDUCE(context, lanes, review, survey_band_terms, .terms = terms, .count = rows);
    if (amounts)
        TRY(report_fault(context, amounts, lanes[LANE_INFINITE_TERM], "amounts must be finite"));
    sums->scale = fixed_scale(real_of(lanes[LANE_LARGEST_TERM]));
    TRY(ZEROED_SCRATCH(context, buckets, bands * 2 * TERM_PARTS));
    TRY(RUN(context, review, tally_bands, .terms = terms, .scale = sums->scale,
            .scores = c->scores->view, .cutoffs = c->cutoffs, .cutoff_count = c->count,
            .buckets = buckets, .count = rows * TERM_PARTS));
    TRY(HOST_SCRATCH(context, parts, bands));
    TRY(DOWNLOAD(context, parts, buckets, bands));
    TRY(HOST_SCRATCH(context, sums->before, bands + 1));
    for (int64_t band = 0; band < bands; band++)
        for (int bad = 0; bad < 2; bad++)
            sums->before[band + 1][bad] = sums->before[band][bad] + parts[band][bad][0] +
                                          parts[band][bad][1] * ((__int128)1 << TERM_PART_BITS);
    return RISQ_OK;
}

static sides sides_of(const band_sums *sums, int32_t cutoff, int32_t count)
{
    const __int128 *below = sums->before[cutoff + 1], *all = sums->before[count + 1];
    return (sides){(double)(below[0] + below[1]) / sums->scale, (double)below[1] / sums->scale,
                   (double)(all[0] + all[1] - below[0] - below[1]) / sums->scale,
                   (double)(all[1] - below[1]) / sums->scale};
}

static risq_status tabulate(const cutting *c, const double *cutoffs, const band_sums *weights,
                            const band_sums *amounts, risq_frame **table)
{
    static const char *const names[] = {
        "cutoff",      "approval_rate",   "approved_bad_rate", "declined_bad_rate",
        "bads_caught", "amount_declined", "amount_caught",     "amount_caught_share"};
    enum { CUTOFF, APPROVAL, APPROVED_BAD, DECLINED_BAD, BADS, DECLINED, CAUGHT, CAUGHT_SHARE };
    double *figures[COUNT_OF(names)];
    TRY(use_device(c->context, RISQ_HOST));
    TRY(frame_create(c->context, c->count, RISQ_HOST, table));
    TRY(add_figures(c->context, *table, names, COUNT_OF(names), figures));
    for (int32_t i = 0; i < c->count; i++) {
        sides weight = sides_of(weights, i, c->count);
        figures[CUTOFF][i] = cutoffs[i];
        figures[APPROVAL][i] = share_of(weight.approved, weight.approved + weight.declined);
        if (c->given.labels) {
            figures[APPROVED_BAD][i] = share_of(weight.approved_bad, weight.approved);
            figures[DECLINED_BAD][i] = share_of(weight.declined_bad, weight.declined);
            figures[BADS][i] =
                share_of(weight.declined_bad, weight.declined_bad + weight.approved_bad);
        }
        if (!c->amounts)
            continue;
        sides amount = sides_of(amounts, i, c->count);
        figures[DECLINED][i] = amount.declined;
        if (c->given.labels) {
            figures[CAUGHT][i] = amount.declined_bad;
            figures[CAUGHT_SHARE][i] =
                share_of(amount.declined_bad, amount.declined_bad + amount.approved_bad);
        }
    }
    return RISQ_OK;
}

static risq_status cut(cutting *c, const double *cutoffs, int64_t count, risq_frame **table)
{
    risq_context *context = c->context;
    const risq_column *scores = c->scores;
    REQUIRE(context, scores);
    REQUIRE(context, cutoffs);
    REQUIRE(context, table);
    band_sums weights, amounts = {0};
    risq_frame *made;
    TRY(check_cutoffs(context, cutoffs, count));
    c->count = (int32_t)count;
    TRY(choose_device(context, scores->device, SECONDS_A_ROW * (double)scores->rows));
    TRY(read_columns(c));
    TRY(UPLOAD(context, c->cutoffs, cutoffs, count));
    TRY(sum_bands(c, NULL, &weights));
    if (c->amounts)
        TRY(sum_bands(c, c->amounts, &amounts));
    TRY(tabulate(c, cutoffs, &weights, &amounts, &made));
    return hand_over(context, made, table);
}

risq_status risq_review_cutoffs(risq_context *context, const risq_column *scores,
                                const risq_column *labels, const risq_column *weights,
                                const risq_column *amounts, const double *cutoffs, int64_t count,
                                risq_frame **table)
{
    cutting c = {context, scores, amounts, .given = {labels, weights, .binary = true}};
    return PUBLIC_CALL(context, cut(&c, cutoffs, count, table));
}
