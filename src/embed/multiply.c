/* An operand's products. */
#include "embed/operand.h"
#include "linear/sums.h"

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
    if (table->table.rows == 0)
        return fill_memory(context, (void *)product.values, 0,
                           product.rows * product.width * (int64_t)sizeof(double));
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
    return sum_reals_on_host(context, vectors, count * width);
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
