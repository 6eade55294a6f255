/* Surveying, summing and scaling columns of numbers. */
#ifndef PREP_NUMBER_MATH_H
#define PREP_NUMBER_MATH_H

#include "core/reduction.h"
#include "prep/grid.h"

/* All ones if the value is there and its row counts. Masks keep the CPU's loops free of branches.
 */
PORTABLE uint64_t presence_mask(double value, double weight)
{
    return 0 - (uint64_t)((value == value) & (weight > 0));
}

enum { SURVEY_NOT_LEAST, SURVEY_MOST, SURVEY_PRESENT, SURVEY_FRACTIONS };

typedef struct survey_cells_rule {
    char unused;
} survey_cells_rule;
GRID_ARGS(survey_cells);

PORTABLE void survey_cells_fold(const survey_cells_rule *rule, double value, double weight,
                                uint64_t *lanes)
{
    (void)rule;
    const double rounder = 0x1.8p52; /* adding it drops the fraction of anything under 2^51 */
    uint64_t present = presence_mask(value, weight);
    uint64_t bits = bits_of(value + 0.0); /* which -0 shares with 0 */
    uint64_t ordered = bits ^ ((0 - (bits >> 63)) | SIGN_BIT);
    lanes[SURVEY_NOT_LEAST] = fold_max(lanes[SURVEY_NOT_LEAST], ~ordered & present);
    lanes[SURVEY_MOST] = fold_max(lanes[SURVEY_MOST], ordered & present);
    lanes[SURVEY_PRESENT] += present & 1;
    lanes[SURVEY_FRACTIONS] += present & (uint64_t)((value + rounder) - rounder != value);
}

/* A term from -1 to 1 as two integers of 32 bits, in units of 2^-31 and of 2^-63. So a lane has
 * room for 2^31 rows. Adding a constant of the right size rounds, and leaves the integer in the low
 * bits. */
PORTABLE void split_term(double term, uint64_t *coarse, uint64_t *fine)
{
    const double first = 0x1.8p21, second = 0x1.8p-11;
    double rounded = term + first;
    *coarse = bits_of(rounded) - bits_of(first);
    *fine = bits_of((term - (rounded - first)) + second) - bits_of(second);
}

PORTABLE void add_term(uint64_t *lanes, double term, uint64_t mask)
{
    uint64_t coarse, fine;
    split_term(term, &coarse, &fine);
    lanes[0] += coarse & mask;
    lanes[1] += fine & mask;
}

/* Of two such lanes. */
static inline double sum_of_terms(const uint64_t *lanes)
{
    return (double)((__int128)(int64_t)lanes[0] * (INT64_C(1) << 32) + (int64_t)lanes[1]) * 0x1p-63;
}

enum { SUM_WEIGHTS = FOLD_MAXIMA, SUM_DISTANCES = SUM_WEIGHTS + 2, SUM_SQUARES = SUM_WEIGHTS + 4 };

typedef struct sum_cells_rule {
    double centre;
    double scale; /* a power of two that leaves no distance from the centre above 1 */
} sum_cells_rule;
GRID_ARGS(sum_cells);

PORTABLE void sum_cells_fold(const sum_cells_rule *rule, double value, double weight,
                             uint64_t *lanes)
{
    uint64_t present = presence_mask(value, weight);
    double distance = (value - rule->centre) * rule->scale;
    add_term(&lanes[SUM_WEIGHTS], weight, present);
    add_term(&lanes[SUM_DISTANCES], weight * distance, present);
    add_term(&lanes[SUM_SQUARES], weight * distance * distance, present);
}

/* (x - from) / divisor * factor + to, kept within [least, most]. */
typedef struct rescale_cells_rule {
    double from, divisor, factor, to;
    double least, most;
} rescale_cells_rule;
GRID_ARGS(rescale_cells);

PORTABLE double rescale_cells_value(const rescale_cells_rule *rule, double value)
{
    value = (value - rule->from) / rule->divisor * rule->factor + rule->to;
    value = value < rule->least ? rule->least : value;
    return value > rule->most ? rule->most : value;
}

/* A missing value becomes `fill`, and with `is_indicator` any other 0. */
typedef struct impute_cells_rule {
    double fill;
    bool is_indicator;
} impute_cells_rule;
GRID_ARGS(impute_cells);

PORTABLE double impute_cells_value(const impute_cells_rule *rule, double value)
{
    double kept = rule->is_indicator ? 0 : value;
    return is_nan(value) ? rule->fill : kept;
}

/* The same bit for bit, in a column of any type but the floats. */
typedef struct fill_cells_rule {
    uint64_t fill;
    int32_t width; /* bytes */
} fill_cells_rule;
GRID_ARGS(fill_cells);

PORTABLE void fill_cells_cell(const fill_cells_rule *rule, const column_view *view,
                              const cell_target *target, int64_t row)
{
    uint64_t item = load_item(view->values, row * view->stride, rule->width);
    store_item(target->values, row * target->stride, rule->width,
               view_is_valid(view, row) ? item : rule->fill);
}

#endif
