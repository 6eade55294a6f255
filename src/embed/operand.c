/* Reading a table, and its columns' means and variances. */
#include "embed/operand.h"

#include "column/sparse.h"
#include "linear/sums.h"
#include "primitives/primitives.h"

#include <string.h>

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
    dense_matrix values;
    if (frame->sparse->absent != 0)
        return FAIL(context, RISQ_INVALID,
                    "the cells that the sparse table leaves out are missing, and every value is "
                    "needed. Make them zeros.");
    TRY(matrix_of_column(context, frame->sparse->values, &values));
    made->entries = entries;
    made->by_row = (sparse_lines){view.starts, view.features, values.cells};
    REDUCE(context, lanes, column, find_bad_cell, .matrix = reals_of(&values), .count = entries);
    if (!lanes[0])
        return RISQ_OK;
    int64_t entry = first_faulty_row(lanes[0]);
    int32_t *starts, feature;
    double value;
    TRY(HOST_SCRATCH(context, starts, frame->rows + 1));
    TRY(DOWNLOAD(context, starts, view.starts, frame->rows + 1));
    TRY(DOWNLOAD(context, &feature, view.features + entry, 1));
    TRY(DOWNLOAD(context, &value, made->by_row.values + entry, 1));
    return refuse_cell(context, frame->names[feature], row_of_entry(starts, frame->rows, entry),
                       value);
}

static risq_status read_table(risq_context *context, const risq_frame *frame, bool checks_dense,
                              operand *made)
{
    *made =
        (operand){.table = {.rows = frame->rows, .width = (int32_t)frame->width, .is_double = true},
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
    TRY(find_key_starts(context, pairs.keys, sizeof(int32_t), entries, 0, width, starts));
    TRY(RUN(context, embed, flip_entries, .rows = made->by_row, .row_count = made->table.rows,
            .places = places, .values = values, .count = entries));
    scope_close(context, mark);
    made->by_column = (sparse_lines){starts, places, values};
    return RISQ_OK;
}

static risq_status survey_sparse(risq_context *context, operand *made)
{
    int32_t width = made->table.width;
    TRY(HOST_SCRATCH(context, made->means, width));
    TRY(HOST_SCRATCH(context, made->variances, width));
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

/* The table is searched for a cell to refuse only if the survey shows that there may be one. */
static risq_status survey_dense(risq_context *context, const risq_frame *frame, operand *made)
{
    term_survey found;
    dense_matrix checked;
    bool is_usable = true;
    TRY(survey_matrix(context, &made->table, made->ones, (double)frame->rows, &found));
    made->means = found.means;
    made->variances = found.variances;
    for (int64_t i = 0; i < frame->width; i++)
        is_usable &= found.missing[i] == 0 && is_usable_cell(found.bounds[i]);
    return is_usable ? RISQ_OK : matrix_of_frame(context, frame, &checked);
}

risq_status operand_survey(risq_context *context, const risq_frame *frame, operand *made)
{
    int64_t longer = MAX(frame->rows, frame->width);
    double *ones;
    worker_share share;
    TRY(read_table(context, frame, false, made));
    TRY(SCRATCH(context, ones, longer));
    TRY(RUN(context, linear, read_row_weights, .weights = ones, .count = longer));
    made->ones = ones;
    TRY(made->is_sparse ? survey_sparse(context, made) : survey_dense(context, frame, made));
    TRY(find_share(context, frame->rows, &share));
    made->total_rows = share.total;
    return pool_moments(context, frame->width, (double)frame->rows, NULL, made->means,
                        made->variances);
}

risq_status variances_beside(risq_context *context, const operand *table, const real_matrix *matrix,
                             double *variances)
{
    term_survey found;
    double rows = (double)matrix->rows;
    TRY(survey_matrix(context, matrix, table->ones, rows, &found));
    memcpy(variances, found.variances, (size_t)matrix->width * sizeof *variances);
    return pool_moments(context, matrix->width, rows, NULL, found.means, variances);
}

risq_status operand_centre(risq_context *context, operand *table, const double *centres)
{
    table->is_centred = true;
    return UPLOAD(context, table->centres, centres, table->table.width);
}
