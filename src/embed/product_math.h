/* A table, less its centres, times a few columns of factors. Each cell of a product is a chain of
 * fused multiply-adds in the order of the depth, so with one part it has the same bits everywhere.
 */
#ifndef EMBED_PRODUCT_MATH_H
#define EMBED_PRODUCT_MATH_H

#include "column/view.h"
#include "core/reduction.h"
#include "primitives/bisect.h"
#include "primitives/real_matrix.h"

/* A line is a row of the table, or a column if it is transposed, and the depth runs along it. */
typedef struct multiply_dense_args {
    real_matrix table;
    bool is_transposed;
    const double *centres; /* for each of the table's columns */
    const double *factors; /* [depth][product.width] */
    const double *offsets; /* NULL, or what each of the product's columns starts from */
    int64_t parts;         /* of the depth */
    real_matrix product;   /* [part][line][width] */
} multiply_dense_args;

PORTABLE int64_t lines_of(const multiply_dense_args *args)
{
    return args->is_transposed ? args->table.width : args->table.rows;
}

PORTABLE int64_t depth_before(const multiply_dense_args *args, int64_t part)
{
    return (args->is_transposed ? args->table.rows : args->table.width) * part / args->parts;
}

PORTABLE void write_product(const multiply_dense_args *args, int64_t part, int64_t line,
                            int32_t column, double sum)
{
    set_matrix_cell(&args->product, (part * lines_of(args) + line) * args->product.width + column,
                    args->offsets ? args->offsets[column] + sum : sum);
}

/* Line i has the entries [starts[i], starts[i + 1]). */
typedef struct sparse_lines {
    const int32_t *starts;
    const int32_t *places;
    const double *values;
} sparse_lines;

/* A common value's column is far longer than the rest. So that no thread has all its entries, each
 * aligned run that lies within one line can be summed beforehand. */
enum { RUN_ENTRIES = 256 };

/* Centring would fill the table, so its effect, scale * shift, is taken from the product. */
typedef struct multiply_sparse_args {
    sparse_lines lines;
    int64_t entries;
    const double *factors;
    const double *scales; /* for each line; NULL for 1 */
    const double *shifts; /* for each of the product's columns; NULL for 0 */
    double *run_sums;     /* [run][width]; NULL for no runs */
    real_matrix product;
    int64_t count; /* cells of the product, or of the runs' sums */
} multiply_sparse_args, multiply_runs_args;

/* The row of entry `entry`, among `rows` compressed ones. */
PORTABLE int32_t row_of_entry(const int32_t *starts, int64_t rows, int64_t entry)
{
    return run_of_item(starts, 0, (int32_t)rows - 1, entry);
}

/* The next three work on `count` neighbouring columns of the product: one on a card, and many on
 * the host. */
PORTABLE void add_entries(const multiply_sparse_args *args, int64_t begin, int64_t end,
                          int64_t column, int64_t count, double *sums)
{
    enum { AHEAD = 8, LINE_ITEMS = CACHE_LINE / sizeof(double) };
    const sparse_lines *lines = &args->lines;
    int64_t width = args->product.width;
    for (int64_t entry = begin; entry < end; entry++) {
        const double *factors = args->factors + lines->places[entry] * width + column;
        int64_t later = lines->places[MIN(entry + AHEAD, args->entries - 1)] * width + column;
        for (int64_t i = 0; i < count; i += LINE_ITEMS)
            prefetch(args->factors + later + i);
        for (int64_t i = 0; i < count; i++)
            sums[i] = fma(lines->values[entry], factors[i], sums[i]);
    }
}

PORTABLE void multiply_run(const multiply_sparse_args *args, int64_t run, int64_t column,
                           int64_t count, double *sums)
{
    int64_t first = run * RUN_ENTRIES;
    int32_t line = row_of_entry(args->lines.starts, args->product.rows, first);
    if (args->lines.starts[line + 1] < first + RUN_ENTRIES)
        return;
    for (int64_t i = 0; i < count; i++)
        sums[i] = 0;
    add_entries(args, first, first + RUN_ENTRIES, column, count, sums);
    for (int64_t i = 0; i < count; i++)
        args->run_sums[run * args->product.width + column + i] = sums[i];
}

PORTABLE void multiply_line(const multiply_sparse_args *args, int64_t line, int64_t column,
                            int64_t count, double *sums)
{
    int64_t begin = args->lines.starts[line], end = args->lines.starts[line + 1];
    int64_t first_run = ceiling_division(begin, RUN_ENTRIES), width = args->product.width;
    int64_t end_run = args->run_sums ? end / RUN_ENTRIES : first_run;
    double scale = args->scales ? args->scales[line] : 1;
    for (int64_t i = 0; i < count; i++)
        sums[i] = args->shifts ? -scale * args->shifts[column + i] : 0;
    add_entries(args, begin, first_run < end_run ? first_run * RUN_ENTRIES : end, column, count,
                sums);
    for (int64_t run = first_run; run < end_run; run++)
        for (int64_t i = 0; i < count; i++)
            sums[i] += args->run_sums[run * width + column + i];
    add_entries(args, first_run < end_run ? end_run * RUN_ENTRIES : end, end, column, count, sums);
    for (int64_t i = 0; i < count; i++)
        set_matrix_cell(&args->product, line * width + column + i, sums[i]);
}

PORTABLE void multiply_runs_row(const multiply_sparse_args *args, int64_t cell)
{
    double sum;
    multiply_run(args, cell / args->product.width, cell % args->product.width, 1, &sum);
}

PORTABLE void multiply_sparse_row(const multiply_sparse_args *args, int64_t cell)
{
    double sum;
    multiply_line(args, cell / args->product.width, cell % args->product.width, 1, &sum);
}

typedef struct flip_entries_args {
    sparse_lines rows;
    int64_t row_count;
    int32_t *places; /* from the entries in order of column, to their rows */
    double *values;
    int64_t count;
} flip_entries_args;

PORTABLE void flip_entries_row(const flip_entries_args *args, int64_t place)
{
    int32_t entry = args->places[place];
    args->values[place] = args->rows.values[entry];
    args->places[place] = row_of_entry(args->rows.starts, args->row_count, entry);
}

/* Each entry's share of its line's variance. The first also has that of the cells left out. */
typedef struct share_variances_args {
    sparse_lines lines;
    int64_t line_count;
    double length;
    const double *sums; /* of each line */
    double *shares;
    int64_t count;
} share_variances_args;

PORTABLE void share_variances_row(const share_variances_args *args, int64_t entry)
{
    const int32_t *starts = args->lines.starts;
    int32_t line = row_of_entry(starts, args->line_count, entry);
    double mean = args->sums[line] / args->length, gap = args->lines.values[entry] - mean;
    double zeros = entry == starts[line] ? args->length - (starts[line + 1] - starts[line]) : 0;
    args->shares[entry] = (gap * gap + zeros * mean * mean) / args->length;
}

/* Its items are the cells of the transpose. */
typedef struct transpose_centred_args {
    real_matrix table;
    const double *centres;
    double *transposed;
    int64_t count;
} transpose_centred_args;

PORTABLE void transpose_centred_row(const transpose_centred_args *args, int64_t cell)
{
    int32_t column = (int32_t)(cell / args->table.rows);
    args->transposed[cell] =
        matrix_at(&args->table, cell % args->table.rows, column) - args->centres[column];
}

/* The logarithm of a normal density. What is left of a row beside the components is found cell by
 * cell, since a difference of squared lengths would lose it when it is small. */
typedef struct score_normal_args {
    real_matrix table;
    const double *centres;
    const double *components; /* [component][column] */
    int32_t component_count;
    const double *coordinates; /* [row][component] */
    const double *variances;   /* along each component */
    double noise;              /* 0 if the components span all */
    double peak;               /* the result at the centres */
    double *scores;
    int64_t count;
} score_normal_args;

PORTABLE void score_normal_row(const score_normal_args *args, int64_t row)
{
    const double *coordinates = args->coordinates + row * args->component_count;
    double squares = 0;
    for (int32_t i = 0; i < args->component_count; i++)
        squares += coordinates[i] * coordinates[i] / args->variances[i];
    for (int32_t column = 0; args->noise > 0 && column < args->table.width; column++) {
        double rest = matrix_at(&args->table, row, column) - args->centres[column];
        for (int64_t i = 0; i < args->component_count; i++)
            rest -= coordinates[i] * args->components[i * args->table.width + column];
        squares += rest * rest / args->noise;
    }
    args->scores[row] = args->peak - squares / 2;
}

#endif
