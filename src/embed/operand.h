/* A dense or sparse table on the current device, less its centres, as something to multiply by.
 * Where there are workers it has this one's rows, and whatever sums over rows takes in all. */
#ifndef EMBED_OPERAND_H
#define EMBED_OPERAND_H

#include "column/matrix.h"
#include "embed/ops.h"

/* All of it is in the scope. */
typedef struct operand {
    real_matrix table; /* of float64 with no values, if it is sparse */
    bool is_sparse;
    int64_t entries;
    sparse_lines by_row;
    const double *centres; /* zeros until operand_centre */
    bool is_centred;
    bool is_transposed;

    /* The rest is there after operand_survey. */
    int64_t total_rows; /* of all workers */
    sparse_lines by_column;
    const double *ones; /* as many as the longer side */
    double *means;      /* on the host, as are the variances */
    double *variances;
} operand;

/* Refuses cells that are not finite. */
risq_status operand_read(risq_context *context, const risq_frame *frame, operand *made);

/* The same, and also what a fit needs. Some worker must have rows. */
risq_status operand_survey(risq_context *context, const risq_frame *frame, operand *made);

/* `centres` are on the host. */
risq_status operand_centre(risq_context *context, operand *table, const double *centres);

static inline operand transpose_of(operand table)
{
    table.is_transposed = !table.is_transposed;
    return table;
}

static inline int64_t operand_rows(const operand *table)
{
    return table->is_transposed ? table->table.width : table->table.rows;
}

static inline int64_t operand_width(const operand *table)
{
    return table->is_transposed ? table->table.rows : table->table.width;
}

/* Fills `product`, which is float64 if the table is transposed. The factors,
 * [width][product.width], are on the device. */
risq_status operand_multiply(risq_context *context, const operand *table, const double *factors,
                             real_matrix product);

/* The table's rows along `vectors`, which are [count][width] on the host. */
risq_status operand_project(risq_context *context, const operand *table, const double *vectors,
                            real_matrix product);

/* Writes `count` combinations of the table's rows to `vectors`, [count][width] on the host. Their
 * factors, [rows][count], are on the device. */
risq_status operand_combine(risq_context *context, const operand *table, const double *factors,
                            int32_t count, double *vectors);

/* The sums of products of each two columns, on the host. */
risq_status operand_products(risq_context *context, const operand *table, double *products);

/* The same for a matrix that has as many rows as the table, and is not centred. */
risq_status products_beside(risq_context *context, const operand *table, const real_matrix *matrix,
                            double *products);

/* The variances of such a matrix's columns, on the host. */
risq_status variances_beside(risq_context *context, const operand *table, const real_matrix *matrix,
                             double *variances);

/* A float64 matrix for an op to fill. */
risq_status allocate_reals(risq_context *context, int64_t rows, int32_t width, real_matrix *made);

/* [width][count] on the device, from [count][width] on the host. */
risq_status upload_transposed(risq_context *context, const double *vectors, int32_t count,
                              int64_t width, const double **factors);

#endif
