/* Sparse rows as ops see them, and the steps on them that are independent for each row or entry. */
#ifndef COLUMN_SPARSE_MATH_H
#define COLUMN_SPARSE_MATH_H

#include "column/view.h"
#include "core/reduction.h"

enum { FEATURE_BITS = 16 }; /* enough for RISQ_MOST_FEATURES */

/* Row r has the entries [starts[r], starts[r + 1]). */
typedef struct sparse_view {
    const int32_t *starts;
    const int32_t *features;
    column_view values;
} sparse_view;

PORTABLE double sparse_value(const sparse_view *rows, int64_t row, int32_t feature, double absent)
{
    for (int32_t begin = rows->starts[row], end = rows->starts[row + 1]; begin < end;) {
        int32_t middle = begin + (end - begin) / 2;
        if (rows->features[middle] == feature)
            return view_real(&rows->values, middle);
        if (rows->features[middle] < feature)
            begin = middle + 1;
        else
            end = middle;
    }
    return absent;
}

/* Narrows integers to int32. Lane 0: a row that is null or not in [0, end). */
typedef struct read_places_args {
    column_view source;
    int64_t end;
    int32_t *places;
    int64_t count;
    uint64_t *result;
} read_places_args;

PORTABLE void read_places_row(const read_places_args *args, int64_t row, uint64_t *lanes)
{
    int64_t place = view_integer(&args->source, row);
    if (!view_is_valid(&args->source, row) || place < 0 || place >= args->end)
        note_faulty_row(&lanes[0], row);
    args->places[row] = (int32_t)place;
}

enum { SPARSE_FALLING_ROW, SPARSE_IS_UNSORTED, SPARSE_FIRST_START, SPARSE_LAST_END };

/* Every start is already known to be among the entries. */
typedef struct survey_sparse_args {
    sparse_view rows;
    int64_t count;
    uint64_t *result;
} survey_sparse_args;

PORTABLE void survey_sparse_row(const survey_sparse_args *args, int64_t row, uint64_t *lanes)
{
    int32_t begin = args->rows.starts[row], end = args->rows.starts[row + 1];
    if (end < begin)
        note_faulty_row(&lanes[SPARSE_FALLING_ROW], row);
    for (int32_t entry = begin; entry < end - 1; entry++)
        lanes[SPARSE_IS_UNSORTED] |= args->rows.features[entry] >= args->rows.features[entry + 1];
    if (row == 0)
        lanes[SPARSE_FIRST_START] = (uint64_t)begin;
    lanes[SPARSE_LAST_END] = fold_max(lanes[SPARSE_LAST_END], (uint64_t)end);
}

/* A cell is its row above its feature. */
typedef struct list_cells_args {
    sparse_view rows;
    uint64_t *cells;
    int32_t *entries;
    int64_t count;
} list_cells_args;

PORTABLE void list_cells_row(const list_cells_args *args, int64_t row)
{
    for (int32_t entry = args->rows.starts[row]; entry < args->rows.starts[row + 1]; entry++) {
        args->cells[entry] = (uint64_t)row << FEATURE_BITS | (uint64_t)args->rows.features[entry];
        args->entries[entry] = entry;
    }
}

typedef struct flag_new_cells_args {
    const uint64_t *cells; /* sorted */
    int32_t *flags;
    int64_t count;
} flag_new_cells_args;

PORTABLE void flag_new_cells_row(const flag_new_cells_args *args, int64_t place)
{
    args->flags[place] = place == 0 || args->cells[place] != args->cells[place - 1];
}

/* Adds up each cell's entries in their order; floats and bools, in their own type. */
typedef struct merge_cells_args {
    const uint64_t *cells;
    const int32_t *entries;
    int64_t entry_count;
    const int32_t *firsts; /* the place of each distinct cell */
    column_view values;
    int32_t *features;
    double *sums;
    int64_t count;
} merge_cells_args;

PORTABLE void merge_cells_row(const merge_cells_args *args, int64_t merged)
{
    int64_t place = args->firsts[merged];
    uint64_t cell = args->cells[place];
    double sum = 0;
    for (; place < args->entry_count && args->cells[place] == cell; place++) {
        sum += view_real(&args->values, args->entries[place]);
        if (args->values.type == RISQ_FLOAT32)
            sum = (float)sum;
        else if (args->values.type == RISQ_BOOL && sum > 1)
            sum = 1;
    }
    args->features[merged] = (int32_t)(cell & ((1 << FEATURE_BITS) - 1));
    args->sums[merged] = is_nan(sum) ? the_nan() : sum;
}

/* Lane 0: the entries of all the chosen rows. */
typedef struct measure_rows_args {
    const int32_t *starts;
    const int32_t *chosen;
    int32_t *lengths;
    int64_t count;
    uint64_t *result;
} measure_rows_args;

PORTABLE void measure_rows_row(const measure_rows_args *args, int64_t row, uint64_t *lanes)
{
    int32_t from = args->chosen[row];
    args->lengths[row] = args->starts[from + 1] - args->starts[from];
    lanes[0] += (uint64_t)args->lengths[row];
}

typedef struct list_entries_args {
    const int32_t *starts;
    const int32_t *chosen;
    const int32_t *new_starts;
    int32_t *entries;
    int64_t count;
} list_entries_args;

PORTABLE void list_entries_row(const list_entries_args *args, int64_t row)
{
    int32_t from = args->starts[args->chosen[row]];
    for (int32_t entry = args->new_starts[row]; entry < args->new_starts[row + 1]; entry++)
        args->entries[entry] = from++;
}

typedef struct fill_floats_args {
    float *target;
    float value;
    int64_t count;
} fill_floats_args;

PORTABLE void fill_floats_row(const fill_floats_args *args, int64_t item)
{
    args->target[item] = args->value;
}

/* Writes some rows' entries to a dense block, or takes them out of it again. */
typedef struct scatter_entries_args {
    sparse_view rows;     /* from the block's first */
    const int32_t *slots; /* for each feature; 0 if it is not wanted */
    float *block;         /* [slot][height] */
    int64_t height;
    bool erases;
    float absent;
    int64_t count;
} scatter_entries_args;

PORTABLE void scatter_entries_row(const scatter_entries_args *args, int64_t row)
{
    for (int32_t entry = args->rows.starts[row]; entry < args->rows.starts[row + 1]; entry++) {
        int32_t slot = args->slots[args->rows.features[entry]];
        if (slot)
            args->block[slot * args->height + row] =
                args->erases ? args->absent : narrow_real(view_real(&args->rows.values, entry));
    }
}

#endif
