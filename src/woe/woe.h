/* Supervised bins and their weights of evidence: risq/woe.h has the method. Functions work on the
 * current device, and leave their results in the scope. */
#ifndef WOE_WOE_H
#define WOE_WOE_H

#include "bins/training_set.h"
#include "core/options.h"
#include "risq/woe.h"
#include "woe/ops.h"

/* A counted object on the host. A value falls in a slot, by the edges, and a slot belongs to a bin.
 * A number has a slot for each bin, and text has one for each category. */
typedef struct woe_bins {
    object base;
    int32_t width;
    int32_t count;        /* of all features' bins */
    int32_t *first_slots; /* width + 1 */
    float *edges;         /* for each slot, as in bin_cuts */
    int32_t *slot_bins;   /* for each slot, its bin among its feature's */
    int32_t *first_bins;  /* width + 1. A feature's first bin is that of missing values. */
    double *goods;        /* for each bin, as are the next three; sums of weights */
    double *bads;
    double *evidence;
    double *information;
    double all_goods;
    double all_bads;
} woe_bins;

/* The rows of an options table for a struct that has the fields of risq_woe_options. */
extern const char *const monotone_choices[5];
// clang-format off
#define WOE_OPTIONS(owner)                                      \
    INTEGER_OPTION(owner, max_bins, 10, 2, 255),                \
    REAL_OPTION(owner, min_bin_size, 0.05, 0, 0.5),             \
    REAL_OPTION(owner, min_category_size, 0.01, 0, 1),          \
    CHOICE_OPTION(owner, monotone, 0, monotone_choices),        \
    REAL_OPTION(owner, smoothing, 0.5, 1e-9, 1e9)
// clang-format on
extern const risq_option_table woe_option_table;

/* A rough cost of fitting on one core. */
double woe_fit_seconds(int64_t rows, int64_t width);

/* The labels are 0 or 1, and it refuses a set that lacks either. `binned` gets the fine bins of the
 * rows that have weight. */
risq_status fit_woe(risq_context *context, const risq_woe_options *options, const training_set *set,
                    binned_rows *binned, const woe_bins **bins);

/* The same with the default options, for no more than a value a feature, on the host. */
risq_status information_values(risq_context *context, const training_set *set, double *values);

double feature_information(const woe_bins *bins, int64_t feature);

/* Of the weight of all rows. */
static inline double share_of_bin(const woe_bins *bins, int32_t bin)
{
    return (bins->goods[bin] + bins->bads[bin]) / (bins->all_goods + bins->all_bads);
}

/* Among all features' bins. NaN is missing, and a category is its number. */
int32_t find_woe_bin(const woe_bins *bins, int32_t feature, double value);

/* Bins the rows of features that are as in a training set. */
risq_status bin_for_woe(risq_context *context, const woe_bins *bins, const risq_frame *features,
                        binned_rows *binned);

/* Gives each cell of `binned`, from fit_woe or bin_for_woe, the one of `values` that its bin has.
 */
risq_status value_cells(risq_context *context, const woe_bins *bins, const binned_rows *binned,
                        const double *values, valued_cells *cells);

/* The cells' weights of evidence, as numbered float64 columns of one matrix. */
risq_status encode_woe(risq_context *context, const woe_bins *bins, const binned_rows *binned,
                       const risq_frame **encoded);

/* A row a bin, on the host, which is the current device. The columns are feature, bin, count, bads,
 * bad_rate, woe and iv. With `points`, which has the base points and then those of each bin, there
 * is a last column of them and a first row for the base. */
risq_status tabulate_woe(risq_context *context, const woe_bins *bins, const feature_schema *schema,
                         const double *points, risq_frame **table);

/* With room for so many slots and bins in all, which the caller fills and then seals. */
risq_status woe_create(risq_context *context, int32_t width, int64_t slots, int64_t count,
                       woe_bins **bins);

/* Works out `count`, `information` and the totals from the rest. */
void woe_seal(woe_bins *bins);

risq_status woe_put(risq_context *context, const woe_bins *bins, archive *fields);
risq_status woe_get(risq_context *context, const archive *fields, int64_t width,
                    const woe_bins **bins);

/* Copies a saved array, refusing NaN and infinities. */
risq_status get_finite_reals(risq_context *context, const archive *fields, const char *name,
                             double *values, int64_t count);

#endif
