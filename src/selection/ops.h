/* The sums behind F-scores, as folds of prep/grid.h. In the place of its weight, each row has its
 * label. */
#ifndef SELECTION_OPS_H
#define SELECTION_OPS_H

#include "core/backend.h"
#include "prep/number_math.h"

RISQ_BEGIN

PORTABLE double scaled_distance(sum_cells_rule rule, double value)
{
    return (value - rule.centre) * rule.scale;
}

enum { PAIR_LABELS = FOLD_MAXIMA, PAIR_SQUARES = PAIR_LABELS + 2, PAIR_PRODUCTS = PAIR_LABELS + 4 };

typedef struct sum_label_pairs_rule {
    sum_cells_rule value;
    sum_cells_rule label;
} sum_label_pairs_rule;
GRID_ARGS(sum_label_pairs);

PORTABLE void sum_label_pairs_fold(const sum_label_pairs_rule *rule, double value, double label,
                                   uint64_t *lanes)
{
    uint64_t present = presence_mask(value, 1);
    double distance = scaled_distance(rule->label, label);
    add_term(&lanes[PAIR_LABELS], distance, present);
    add_term(&lanes[PAIR_SQUARES], distance * distance, present);
    add_term(&lanes[PAIR_PRODUCTS], distance * scaled_distance(rule->value, value), present);
}

/* A class takes three lanes: its rows, and the two of a sum. */
enum { CLASS_LANES = 3, CLASSES_A_PASS = (FOLD_LANES - FOLD_MAXIMA) / CLASS_LANES };

typedef struct sum_class_values_rule {
    sum_cells_rule value;
    double first_class;
} sum_class_values_rule;
GRID_ARGS(sum_class_values);

PORTABLE void sum_class_values_fold(const sum_class_values_rule *rule, double value, double label,
                                    uint64_t *lanes)
{
    UNROLL
    for (int i = 0; i < CLASSES_A_PASS; i++) {
        uint64_t present =
            presence_mask(value, 1) & (0 - (uint64_t)(label == rule->first_class + i));
        lanes[FOLD_MAXIMA + i * CLASS_LANES] += present & 1;
        add_term(&lanes[FOLD_MAXIMA + i * CLASS_LANES + 1], scaled_distance(rule->value, value),
                 present);
    }
}

#define SELECTION_OPS(OP) OP(sum_label_pairs) OP(sum_class_values)
DECLARE_OPS(selection, SELECTION_OPS)

RISQ_END

#endif
