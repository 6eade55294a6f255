/* From categories to numbers and back. */
#ifndef PREP_CATEGORY_MATH_H
#define PREP_CATEGORY_MATH_H

#include "frame/ops.h"
#include "prep/number_math.h"
#include "primitives/tally.h"

/* A column's `fault` starts as 0, and ends as the complement of its first faulty row. */
PORTABLE void note_faulty_cell(uint32_t *fault, int64_t row)
{
    atomic_max32(fault, ~(uint32_t)row);
}

typedef struct coded_value {
    uint64_t code; /* key_code, in the column that is read */
    double result;
} coded_value;

typedef struct look_up_cells_rule {
    const coded_value *known; /* ascending */
    int32_t count;
    bool knows_missing;
    double missing, unknown;
    uint32_t *fault; /* for an unknown value */
} look_up_cells_rule;
GRID_ARGS(look_up_cells);

PORTABLE void look_up_cells_cell(const look_up_cells_rule *rule, const column_view *view,
                                 const cell_target *target, int64_t row)
{
    bool is_known = rule->knows_missing;
    double result = rule->missing;
    if (!view_is_missing(view, row)) {
        uint64_t code = key_code(view, row);
        const coded_value *found = rule->known;
        for (int32_t left = rule->count; left > 1; left -= left / 2)
            found += found[left / 2].code <= code ? left / 2 : 0;
        is_known = rule->count > 0 && found->code == code;
        result = is_known ? found->result : 0;
    }
    if (!is_known)
        note_faulty_cell(rule->fault, row);
    store_value(target, row, is_known ? result : rule->unknown);
}

typedef struct compare_cells_rule {
    double wanted;
} compare_cells_rule;
GRID_ARGS(compare_cells);

PORTABLE double compare_cells_value(const compare_cells_rule *rule, double value)
{
    return value == rule->wanted ? 1 : 0;
}

/* Writes the choice that belongs to the greatest of a feature's one-hot columns. */
typedef struct find_hot_cells_rule {
    const column_view *views;
    const int32_t *choices;
    int32_t count;
    int32_t if_none; /* when none is above 0; negative for a fault */
    uint32_t *fault;
} find_hot_cells_rule;
GRID_ARGS(find_hot_cells);

PORTABLE void find_hot_cells_cell(const find_hot_cells_rule *rule, const column_view *unused,
                                  const cell_target *target, int64_t row)
{
    (void)unused;
    int32_t choice = rule->if_none;
    double greatest = 0;
    for (int32_t i = 0; i < rule->count; i++) {
        double value = view_real(&rule->views[i], row);
        if (value > greatest) {
            greatest = value;
            choice = rule->choices[i];
        }
    }
    if (choice < 0)
        note_faulty_cell(rule->fault, row);
    store_value(target, row, choice);
}

/* `columns` is [rows][features]: the output that is 1, or -1. */
typedef struct flag_hot_cells_args {
    const int32_t *columns;
    int32_t *flags;
    int64_t count;
} flag_hot_cells_args;

PORTABLE void flag_hot_cells_row(const flag_hot_cells_args *args, int64_t cell)
{
    args->flags[cell] = args->columns[cell] >= 0;
}

/* Writes each row's entries of a CSR matrix, and its start. The count is of the starts. */
typedef struct finish_hot_rows_args {
    const int32_t *columns;
    const int32_t *before; /* the flags' prefix sums */
    int64_t features;
    int32_t *starts;
    int32_t *entries;
    cell_target ones;
    int64_t count;
} finish_hot_rows_args;

PORTABLE void finish_hot_rows_row(const finish_hot_rows_args *args, int64_t row)
{
    int64_t first = row * args->features;
    int32_t entry = args->starts[row] = args->before[first];
    for (int64_t i = 0; row + 1 < args->count && i < args->features; i++)
        if (args->columns[first + i] >= 0) {
            store_value(&args->ones, entry, 1);
            args->entries[entry++] = args->columns[first + i];
        }
}

/* A category has slots in each fold. With classes there is one for each, which counts its rows.
 * With numbers there are these, where a sum takes two: see split_term. */
enum {
    SLOT_ROWS,
    SLOT_DISTANCES,
    SLOT_SQUARES = SLOT_DISTANCES + 2,
    NUMBER_SLOTS = SLOT_SQUARES + 2
};

typedef struct tally_category_labels_args {
    const int32_t *numbers; /* a matrix of each cell's category, counted through all features */
    int64_t rows, width;
    bool is_row_major;
    column_view labels;
    const int32_t *folds; /* NULL for one */
    int32_t fold_count;
    int32_t slots;
    int32_t slot; /* that this pass adds to, or -1 for that of the row's class */
    sum_cells_rule distances;
    uint64_t *buckets; /* [category][fold][slot] */
    int64_t count;     /* cells */
} tally_category_labels_args;

PORTABLE tally_entry tally_category_labels_row(const tally_category_labels_args *args, int64_t cell)
{
    int64_t row = args->is_row_major ? cell / args->width : cell % args->rows;
    int64_t place =
        (int64_t)args->numbers[cell] * args->fold_count + (args->folds ? args->folds[row] : 0);
    double label = view_real(&args->labels, row);
    tally_entry entry = {place * args->slots + (args->slot < 0 ? (int64_t)label : args->slot), 1};
    if (args->slot >= SLOT_DISTANCES) {
        double distance = (label - args->distances.centre) * args->distances.scale;
        uint64_t coarse, fine;
        split_term(args->slot < SLOT_SQUARES ? distance : distance * distance, &coarse, &fine);
        entry.amount = (args->slot - SLOT_DISTANCES) % 2 ? fine : coarse;
    }
    return entry;
}

typedef struct encode_target_cells_rule {
    const double *encodings; /* [category][fold][output], from this column's output on */
    const int32_t *folds;
    int32_t fold_count, outputs;
} encode_target_cells_rule;
GRID_ARGS(encode_target_cells);

PORTABLE void encode_target_cells_cell(const encode_target_cells_rule *rule,
                                       const column_view *view, const cell_target *target,
                                       int64_t row)
{
    int64_t place =
        view_integer(view, row) * rule->fold_count + (rule->folds ? rule->folds[row] : 0);
    store_value(target, row, rule->encodings[place * rule->outputs]);
}

#endif
