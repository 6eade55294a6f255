#include "embed/operand.h"

#include "column/sparse.h"
#include "linear/sums.h"
#include "primitives/primitives.h"

static void transpose(const double *from, int64_t rows, int64_t width, double *to)
{
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < width; column++)
            to[column * rows + row] = from[row * width + column];
}

risq_status upload_transposed(risq_context *context, const double *vectors, int32_t count,
                              int64_t width, const double **factors)
{
    double *flipped;
    TRY(HOST_SCRATCH(context, flipped, count * width));
    transpose(vectors, count, width, flipped);
    return UPLOAD(context, *factors, flipped, count * width);
}

risq_status allocate_reals(risq_context *context, int64_t rows, int32_t width, real_matrix *made)
{
    *made = (real_matrix){.rows = rows, .width = width, .is_double = true};
    return scratch_allocate(context, rows * width, sizeof(double), &made->values);
}

static risq_status read_sparse(risq_context *context, const risq_frame *frame, operand *made)
{
    sparse_view view = sparse_view_of(frame->sparse);
    int64_t entries = frame->sparse->values->rows;
    uint64_t lanes[REDUCTION_LANES];
    double *values;
    if (frame->sparse->absent != 0)
        return FAIL(context, RISQ_INVALID,
                    "the cells that the sparse table leaves out are missing, and every value is "
                    "needed. Make them zeros.");
    TRY(SCRATCH(context, values, entries));
    TRY(RUN(context, embed, widen_entries, .source = view.values, .values = values,
            .count = entries));
    made->entries = entries;
    made->by_row = (sparse_lines){view.starts, view.features, values};
    REDUCE(context, lanes, column, find_bad_cell, .matrix = {values, entries, 1, true},
           .count = entries);
    if (!lanes[0])
        return RISQ_OK;
    int64_t entry = first_faulty_row(lanes[0]);
    int32_t *starts, feature;
    double value;
    TRY(HOST_SCRATCH(context, starts, frame->rows + 1));
    TRY(DOWNLOAD(context, starts, view.starts, frame->rows + 1));
    TRY(DOWNLOAD(context, &feature, view.features + entry, 1));
    TRY(DOWNLOAD(context, &value, values + entry, 1));
    return refuse_cell(context, frame->names[feature], row_of_entry(starts, frame->rows, entry),
                       value);
}

static risq_status read_table(risq_context *context, const risq_frame *frame, bool checks_dense,
                              operand *made)
{
    *made = (operand){.table = {.rows = frame->rows, .width = (int32_t)frame->width},
                      .is_sparse = frame->sparse != NULL};
    TRY(ZEROED_SCRATCH(context, made->centres, frame->width));
    if (frame->sparse)
        return read_sparse(context, frame, made);
    dense_matrix matrix;
    TRY((checks_dense ? matrix_of_frame : unchecked_matrix)(context, frame, &matrix));
    made->table = reals_of(&matrix);
    return RISQ_OK;
}

risq_status operand_read(risq_context *context, const risq_frame *frame, operand *made)
{
    return read_table(context, frame, true, made);
}

static risq_status list_by_column(risq_context *context, operand *made)
{
    int64_t entries = made->entries;
    int32_t *starts, *places, width = made->table.width;
    double *values;
    TRY(SCRATCH(context, starts, width + 1));
    TRY(SCRATCH(context, places, entries));
    TRY(SCRATCH(context, values, entries));
    scope_mark mark = scope_open(context);
    int32_t *keys, *spare_keys;
    pair_arrays pairs, spare;
    TRY(SCRATCH(context, keys, entries));
    TRY(SCRATCH(context, spare_keys, entries));
    TRY(SCRATCH(context, spare.values, entries));
    pairs = (pair_arrays){keys, places};
    spare.keys = spare_keys;
    TRY(copy_memory(context, keys, made->by_row.places, entries * (int64_t)sizeof *keys));
    TRY(enumerate_rows(context, places, entries));
    TRY(sort_between(context, &pairs, &spare, sizeof *keys, entries, bit_length((uint64_t)width)));
    if (pairs.values != places)
        TRY(copy_memory(context, places, pairs.values, entries * (int64_t)sizeof *places));
    TRY(RUN(context, embed, find_line_starts, .keys = pairs.keys, .key_count = entries,
            .starts = starts, .count = width + 1));
    TRY(RUN(context, embed, flip_entries, .rows = made->by_row, .row_count = made->table.rows,
            .places = places, .values = values, .count = entries));
    scope_close(context, mark);
    made->by_column = (sparse_lines){starts, places, values};
    return RISQ_OK;
}

static risq_status survey_sparse(risq_context *context, operand *made)
{
    int32_t width = made->table.width;
    TRY(list_by_column(context, made));
    scope_mark mark = scope_open(context);
    operand columns = transpose_of(*made);
    real_matrix sums;
    double *shares;
    TRY(allocate_reals(context, width, 1, &sums));
    TRY(SCRATCH(context, shares, made->entries));
    TRY(operand_multiply(context, &columns, made->ones, sums));
    TRY(RUN(context, embed, share_variances, .lines = made->by_column, .line_count = width,
            .length = (double)made->table.rows, .sums = sums.values, .shares = shares,
            .count = made->entries));
    TRY(DOWNLOAD(context, made->means, sums.values, width));
    for (int32_t i = 0; i < width; i++)
        made->means[i] /= (double)made->table.rows;
    columns.by_column.values = shares;
    TRY(operand_multiply(context, &columns, made->ones, sums));
    TRY(DOWNLOAD(context, made->variances, sums.values, width));
    scope_close(context, mark);
    return RISQ_OK;
}

/* `is_usable` tells whether every cell is sure to be. `means` may be NULL. */
static risq_status survey_dense(risq_context *context, const real_matrix *matrix,
                                const double *ones, double *means, double *variances,
                                bool *is_usable)
{
    int64_t width = matrix->width;
    double *found, rows = (double)matrix->rows;
    TRY(HOST_SCRATCH(context, found, SURVEY_SUMS * width));
    TRY(sum_survey(context, matrix, ones, found));
    *is_usable = true;
    for (int64_t i = 0; i < width; i++) {
        double shift = found[SHIFT * width + i], squares = found[SHIFTED_SQUARES * width + i];
        double mean = found[SHIFTED_SUM * width + i] / rows;
        if (means)
            means[i] = shift + mean;
        variances[i] = MAX(squares / rows - mean * mean, 0);
        *is_usable &=
            found[MISSING_WEIGHT * width + i] == 0 && is_usable_cell(fabs(shift) + sqrt(squares));
    }
    return RISQ_OK;
}

risq_status operand_survey(risq_context *context, const risq_frame *frame, operand *made)
{
    int64_t longer = MAX(frame->rows, frame->width);
    double *ones;
    bool is_usable;
    dense_matrix checked;
    TRY(read_table(context, frame, false, made));
    TRY(SCRATCH(context, ones, longer));
    TRY(RUN(context, linear, read_row_weights, .weights = ones, .count = longer));
    made->ones = ones;
    TRY(HOST_SCRATCH(context, made->means, frame->width));
    TRY(HOST_SCRATCH(context, made->variances, frame->width));
    if (made->is_sparse)
        return survey_sparse(context, made);
    TRY(survey_dense(context, &made->table, ones, made->means, made->variances, &is_usable));
    return is_usable ? RISQ_OK : matrix_of_frame(context, frame, &checked);
}

risq_status variances_beside(risq_context *context, const operand *table, const real_matrix *matrix,
                             double *variances)
{
    bool is_usable;
    return survey_dense(context, matrix, table->ones, NULL, variances, &is_usable);
}

risq_status operand_centre(risq_context *context, operand *table, const double *centres)
{
    table->is_centred = true;
    return UPLOAD(context, table->centres, centres, table->table.width);
}

/* A transposed table has few lines and a great depth, which is cut up to occupy the device. The
 * count does not depend on the threads. */
static int64_t parts_for(const risq_context *context, int64_t cells, int64_t depth)
{
    enum { LEAST_DEPTH = 256, HOST_SUMS = 1 << 19, CARD_SUMS = 1 << 22, MOST_PARTS = 1024 };
    int64_t sums = context->device == RISQ_HOST ? HOST_SUMS : CARD_SUMS;
    return MAX(MIN(MIN(sums / cells, depth / LEAST_DEPTH), MOST_PARTS), 1);
}

/* Only in one part are the bits the same on every device. */
static risq_status multiply_dense(risq_context *context, multiply_dense_args args, bool in_parts)
{
    int64_t cells = args.product.rows * args.product.width;
    double *totals = (double *)args.product.values;
    args.parts = in_parts ? parts_for(context, cells, args.table.rows) : 1;
    if (args.parts == 1)
        return RUN_WITH(context, embed, multiply_dense, &args);
    TRY(scratch_allocate(context, args.parts * cells, sizeof(double), &args.product.values));
    TRY(RUN_WITH(context, embed, multiply_dense, &args));
    return RUN(context, linear, add_parts, .sums = args.product.values, .parts = args.parts,
               .count = cells, .totals = totals);
}

/* Runs depend on where a line is in the table, so a row's coordinates do without them. */
static risq_status multiply_sparse(risq_context *context, const operand *table,
                                   const double *factors, real_matrix product)
{
    multiply_sparse_args args = {
        .lines = table->by_row, .entries = table->entries, .factors = factors, .product = product};
    if (table->is_centred) {
        multiply_dense_args shifts = {.table = {factors, operand_width(table), product.width, true},
                                      .is_transposed = true,
                                      .factors =
                                          table->is_transposed ? table->ones : table->centres};
        TRY(ZEROED_SCRATCH(context, shifts.centres, product.width));
        TRY(allocate_reals(context, product.width, 1, &shifts.product));
        TRY(multiply_dense(context, shifts, table->is_transposed));
        args.shifts = shifts.product.values;
    }
    if (table->is_transposed) {
        args.lines = table->by_column;
        args.scales = table->centres;
        args.count = table->entries / RUN_ENTRIES * product.width;
        TRY(SCRATCH(context, args.run_sums, args.count));
        TRY(RUN_WITH(context, embed, multiply_runs, &args));
    }
    args.count = product.rows * product.width;
    return RUN_WITH(context, embed, multiply_sparse, &args);
}

risq_status operand_multiply(risq_context *context, const operand *table, const double *factors,
                             real_matrix product)
{
    scope_mark mark = scope_open(context);
    const multiply_dense_args dense = {table->table, table->is_transposed, table->centres, factors,
                                       .product = product};
    TRY(table->is_sparse ? multiply_sparse(context, table, factors, product)
                         : multiply_dense(context, dense, table->is_transposed));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status operand_project(risq_context *context, const operand *table, const double *vectors,
                            real_matrix product)
{
    scope_mark mark = scope_open(context);
    const double *factors;
    TRY(upload_transposed(context, vectors, product.width, operand_width(table), &factors));
    TRY(operand_multiply(context, table, factors, product));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status operand_combine(risq_context *context, const operand *table, const double *factors,
                            int32_t count, double *vectors)
{
    scope_mark mark = scope_open(context);
    const operand flipped = transpose_of(*table);
    int64_t width = operand_width(table);
    real_matrix product;
    double *columns;
    TRY(allocate_reals(context, width, count, &product));
    TRY(HOST_SCRATCH(context, columns, width * count));
    TRY(operand_multiply(context, &flipped, factors, product));
    TRY(DOWNLOAD(context, columns, product.values, width * count));
    transpose(columns, width, count, vectors);
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status products_beside(risq_context *context, const operand *table, const real_matrix *matrix,
                            double *products)
{
    double *zeros;
    TRY(ZEROED_SCRATCH(context, zeros, matrix->width));
    return mean_products(context, &(product_terms){matrix, zeros, table->ones, false}, 1,
                         matrix->width, products);
}

/* A few columns at a time are made dense, and multiplied by all. */
static risq_status sparse_products(risq_context *context, const operand *table, double *products)
{
    enum { TOGETHER = 32 };
    int64_t width = operand_width(table);
    real_matrix columns;
    TRY(allocate_reals(context, operand_rows(table), TOGETHER, &columns));
    for (int64_t first = 0; first < width; first += TOGETHER) {
        double *vectors = products + first * width;
        columns.width = (int32_t)MIN(TOGETHER, width - first);
        memset(vectors, 0, (size_t)(columns.width * width) * sizeof *vectors);
        for (int64_t i = 0; i < columns.width; i++)
            vectors[i * width + first + i] = 1;
        TRY(check_cancelled(context));
        TRY(operand_project(context, table, vectors, columns));
        TRY(operand_combine(context, table, columns.values, columns.width, vectors));
    }
    return RISQ_OK;
}

risq_status operand_products(risq_context *context, const operand *table, double *products)
{
    scope_mark mark = scope_open(context);
    const real_matrix *cells = &table->table;
    if (table->is_sparse) {
        TRY(sparse_products(context, table, products));
    } else if (table->is_transposed) {
        real_matrix flipped;
        TRY(allocate_reals(context, cells->width, (int32_t)cells->rows, &flipped));
        TRY(RUN(context, embed, transpose_centred, .table = *cells, .centres = table->centres,
                .transposed = (double *)flipped.values, .count = cells->rows * cells->width));
        TRY(products_beside(context, table, &flipped, products));
    } else {
        TRY(mean_products(context, &(product_terms){cells, table->centres, table->ones, false}, 1,
                          cells->width, products));
    }
    scope_close(context, mark);
    return RISQ_OK;
}
