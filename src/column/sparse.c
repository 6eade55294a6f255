#include "column/sparse.h"

#include "primitives/primitives.h"

sparse_view sparse_view_of(const sparse_rows *rows)
{
    return (sparse_view){rows->starts->view.values, rows->features->view.values,
                         rows->values->view};
}

risq_status sparse_create(risq_context *context, const char *const *names, int64_t width,
                          sparse_rows rows, const risq_frame **frame)
{
    risq_frame *made;
    sparse_rows *kept;
    TRY(frame_create(context, rows.starts->rows - 1, rows.starts->device, &made));
    TRY(OWNED_ARRAY(context, made, kept, 1));
    TRY(adopt(context, made, rows.starts));
    TRY(adopt(context, made, rows.features));
    TRY(adopt(context, made, rows.values));
    *kept = rows;
    made->sparse = kept;
    for (int64_t i = 0; i < width; i++)
        TRY(names ? frame_add(context, made, names[i], NULL)
                  : frame_add_numbered(context, made, NULL));
    *frame = made;
    return RISQ_OK;
}

risq_status sparse_take(risq_context *context, const risq_frame *frame, const int32_t *rows,
                        int64_t count, const risq_frame **taken)
{
    sparse_rows chosen = *frame->sparse;
    const int32_t *starts = chosen.starts->view.values;
    risq_column *new_starts;
    int32_t *entries;
    uint64_t lanes[REDUCTION_LANES];
    TRY(column_allocate(context, RISQ_INT32, count + 1, &new_starts));
    int32_t *lengths = new_starts->values->memory;
    REDUCE(context, lanes, column, measure_rows, .starts = starts, .chosen = rows,
           .lengths = lengths, .count = count);
    int64_t total = (int64_t)lanes[0];
    if (total > MOST_ROWS)
        return FAIL(context, RISQ_INVALID,
                    "a sparse frame holds at most 2^31 - 1 entries, and these rows have %lld",
                    (long long)total);
    TRY(prefix_sums(context, lengths, count));
    TRY(SCRATCH(context, entries, total));
    TRY(RUN(context, column, list_entries, .starts = starts, .chosen = rows, .new_starts = lengths,
            .entries = entries, .count = count));
    chosen.starts = new_starts;
    TRY(column_take(context, chosen.features, entries, total, &chosen.features));
    TRY(column_take(context, chosen.values, entries, total, &chosen.values));
    return sparse_create(context, frame->names, frame->width, chosen, taken);
}

/* Sorts each row's entries by feature, and adds up those of one cell. */
static risq_status put_in_order(risq_context *context, sparse_rows *rows)
{
    int64_t count = rows->starts->rows - 1, total = rows->features->rows;
    uint64_t *cells;
    int32_t *entries, *ranks;
    selection firsts;
    TRY(SCRATCH(context, cells, total));
    TRY(SCRATCH(context, entries, total));
    TRY(SCRATCH(context, ranks, total + 1));
    TRY(RUN(context, column, list_cells, .rows = sparse_view_of(rows), .cells = cells,
            .entries = entries, .count = count));
    TRY(sort_pairs(context, cells, entries, total, FEATURE_BITS + bit_length((uint64_t)count)));
    TRY(RUN(context, column, flag_new_cells, .cells = cells, .flags = ranks, .count = total));
    TRY(select_rows(context, ranks, total, &firsts));
    risq_column *starts, *features, *sums;
    TRY(column_allocate(context, RISQ_INT32, count + 1, &starts));
    TRY(column_allocate(context, RISQ_INT32, firsts.count, &features));
    TRY(column_allocate(context, RISQ_FLOAT64, firsts.count, &sums));
    TRY(gather_items(context, starts->values->memory, ranks, sizeof *ranks,
                     rows->starts->view.values, count + 1));
    TRY(RUN(context, column, merge_cells, .cells = cells, .entries = entries, .entry_count = total,
            .firsts = firsts.rows, .values = rows->values->view,
            .features = features->values->memory, .sums = sums->values->memory,
            .count = firsts.count));
    *rows = (sparse_rows){starts, features, sums, rows->absent};
    return RISQ_OK;
}

static risq_status check_structure(risq_context *context, sparse_rows *rows)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, column, survey_sparse, .rows = sparse_view_of(rows),
           .count = rows->starts->rows - 1);
    if (lanes[SPARSE_FIRST_START])
        return FAIL(context, RISQ_INVALID, "row_starts (indptr) must begin with 0");
    if (lanes[SPARSE_FALLING_ROW])
        return FAIL_AT_ROW(context, first_faulty_row(lanes[SPARSE_FALLING_ROW]),
                           "row_starts (indptr) must not fall, but does in row {row}");
    if ((int64_t)lanes[SPARSE_LAST_END] != rows->values->rows)
        return FAIL(context, RISQ_INVALID,
                    "row_starts (indptr) ends at %lld, but there are %lld values",
                    (long long)lanes[SPARSE_LAST_END], (long long)rows->values->rows);
    return lanes[SPARSE_IS_UNSORTED] ? put_in_order(context, rows) : RISQ_OK;
}

static risq_status check_outline(risq_context *context, const sparse_rows *rows, int64_t width)
{
    if (width < 0 || width > RISQ_MOST_FEATURES)
        return FAIL(context, RISQ_INVALID, "a sparse frame has at most %d columns, not %lld",
                    RISQ_MOST_FEATURES, (long long)width);
    if (rows->absent != 0 && !is_nan(rows->absent))
        return FAIL(context, RISQ_INVALID, "absent must be NaN or 0, not %g", rows->absent);
    if (rows->starts->rows == 0)
        return FAIL(context, RISQ_INVALID, "row_starts (indptr) needs one item more than the rows");
    if (!type_is_number(rows->values->view.type))
        return FAIL(context, RISQ_INVALID, "a sparse frame's values must be numbers, not %s",
                    type_name(rows->values->view.type));
    if (rows->features->rows != rows->values->rows)
        return FAIL(context, RISQ_INVALID, "there are %lld columns (indices) for %lld values",
                    (long long)rows->features->rows, (long long)rows->values->rows);
    return RISQ_OK;
}

static risq_status from_csr(risq_context *context, const risq_column *row_starts,
                            const risq_column *columns, const risq_column *values, int64_t width,
                            const char *const *names, double absent, risq_frame **frame)
{
    REQUIRE(context, row_starts);
    REQUIRE(context, columns);
    REQUIRE(context, values);
    sparse_rows rows = {row_starts, columns, values, absent == 0 ? 0 : absent};
    const risq_frame *made;
    TRY(check_outline(context, &rows, width));
    for (int64_t i = 0; names && i < width; i++)
        REQUIRE(context, names[i]);
    TRY(use_device(context, values->device));
    TRY(column_places(context, row_starts, "row_starts (indptr)", values->rows + 1, &rows.starts));
    TRY(column_places(context, columns, "columns (indices)", width, &rows.features));
    TRY(check_structure(context, &rows));
    TRY(sparse_create(context, names, width, rows, &made));
    return hand_over(context, made, frame);
}

risq_status risq_frame_from_csr(risq_context *context, const risq_column *row_starts,
                                const risq_column *columns, const risq_column *values,
                                int64_t width, const char *const *names, double absent,
                                risq_frame **frame)
{
    return PUBLIC_CALL(context,
                       from_csr(context, row_starts, columns, values, width, names, absent, frame));
}
