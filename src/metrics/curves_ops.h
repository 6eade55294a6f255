/* The ops of what is more than a mean: counts of classes, curves, the top k, PSI and calibration.
 * Nearly all are a thread a row, place or point, reading integer prefix sums of sorted rows. */
#ifndef METRICS_CURVES_OPS_H
#define METRICS_CURVES_OPS_H

#include "metrics/map_math.h"
#include "metrics/stability_math.h"
#include "metrics/top_math.h"

RISQ_BEGIN

// clang-format off
#define CURVES_OPS(OP) \
    OP(weigh_places) OP(weigh_bins) OP(examine_totals) OP(span_scores) OP(map_values) \
    OP(sum_sigmoid) OP(place_outcomes) OP(decide_classes) OP(lay_out_scores) OP(flag_steps) \
    OP(flag_corners) OP(trace_curve) OP(fill_gains) OP(bin_scores) OP(date_times) \
    OP(flag_weighed) OP(pool_candidates) OP(mark_days) OP(weigh_candidates) \
    OP(cut_days) OP(catch_cards) OP(key_batch) OP(weigh_sorted) OP(pick_quantiles) \
    OP(calibrate_rows) OP(report_calibrated) OP(single_out) OP(key_line) OP(load_line) \
    OP(flag_rises) OP(list_bounds)
// clang-format on
DECLARE_OPS(curves, CURVES_OPS)

RISQ_END

#endif
