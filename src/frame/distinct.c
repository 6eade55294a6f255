#include "frame/distinct.h"

#include <stdlib.h>

#include "frame/known_values.h"
#include "frame/ops.h"
#include "primitives/primitives.h"

risq_status count_texts(risq_context *context, const risq_column *column,
                        const risq_column *weights, int32_t most, text_count **found,
                        int32_t *count)
{
    int32_t entries = column->dictionary->count;
    int32_t *tallies, *rows;
    TRY(ZEROED_SCRATCH(context, tallies, entries));
    TRY(RUN(context, frame, tally_texts, .texts = column->view,
            .weights = weights ? weights->view : (column_view){0}, .tallies = tallies,
            .is_exact = entries > most, .count = column->rows));
    TRY(HOST_SCRATCH(context, rows, entries));
    TRY(HOST_SCRATCH(context, *found, entries));
    TRY(DOWNLOAD(context, rows, tallies, entries));
    *count = 0;
    for (int32_t code = 0; code < entries; code++) {
        if (rows[code] > 0) {
            text_count *text = &(*found)[(*count)++];
            text->bytes = dictionary_entry(column->dictionary, code, &text->size);
            text->rows = rows[code];
        }
    }
    return RISQ_OK;
}

int compare_bytes(const void *a, const void *b)
{
    const text_count *left = a, *right = b;
    int64_t shared = MIN(left->size, right->size);
    int order = shared ? memcmp(left->bytes, right->bytes, (size_t)shared) : 0;
    return order ? order : (left->size > right->size) - (left->size < right->size);
}

risq_status has_some_value(risq_context *context, const risq_column *column, bool *has_some)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, frame, survey_wholes, .values = column->view, .count = column->rows);
    *has_some = lanes[WHOLES_PRESENT_ROW] || lanes[WHOLES_FIRST_FRACTION];
    return RISQ_OK;
}

risq_status has_some_fraction(risq_context *context, const risq_column *column, bool *has_some)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, frame, survey_wholes, .values = column->view, .count = column->rows);
    *has_some = lanes[WHOLES_FIRST_FRACTION] != 0;
    return RISQ_OK;
}

static risq_status distinct_texts(risq_context *context, const risq_column *column,
                                  const risq_column **values)
{
    text_count *texts;
    int32_t count;
    dictionary *entries;
    risq_column *made;
    TRY(count_texts(context, column, NULL, INT32_MAX, &texts, &count));
    qsort(texts, (size_t)count, sizeof *texts, compare_bytes);
    TRY(dictionary_create(context, &entries));
    for (int32_t i = 0; i < count; i++)
        TRY(dictionary_add(context, entries, texts[i].bytes, texts[i].size, &(int32_t){0}));
    TRY(use_device(context, RISQ_HOST));
    TRY(column_of_entries(context, entries, &made));
    *values = made;
    return use_device(context, column->device);
}

static risq_status refuse_fraction(risq_context *context, const risq_column *column, long long row)
{
    TRY(column_fetch(context, column, row, &column));
    return FAIL_AT_ROW(context, row, "row {row} has %.15g, which is not a 64-bit whole number",
                       view_real(&column->view, 0));
}

risq_status distinct_values(risq_context *context, const risq_column *column,
                            const risq_column **values)
{
    if (column->view.type == RISQ_TEXT)
        return distinct_texts(context, column, values);
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, frame, survey_wholes, .values = column->view, .count = column->rows);
    if (lanes[WHOLES_FIRST_FRACTION])
        return refuse_fraction(context, column, first_faulty_row(lanes[WHOLES_FIRST_FRACTION]));
    uint64_t least = ~lanes[WHOLES_NOT_LEAST];
    int64_t count = lanes[WHOLES_PRESENT_ROW] ? column->rows : 0;
    uint64_t *codes;
    int32_t *order, *starts, *firsts;
    selection groups;
    TRY(SCRATCH(context, codes, count));
    TRY(SCRATCH(context, order, count));
    TRY(SCRATCH(context, starts, count + 1));
    TRY(RUN(context, frame, encode_wholes, .values = column->view, .least = least,
            .stand_in = (int32_t)(lanes[WHOLES_PRESENT_ROW] - 1), .codes = codes, .rows = order,
            .count = count));
    TRY(sort_pairs(context, codes, order, count, bit_length(lanes[WHOLES_MOST] - least)));
    TRY(RUN(context, frame, mark_groups, .word = {.width = sizeof *codes}, .codes = codes,
            .starts = starts, .count = count));
    TRY(select_rows(context, starts, count, &groups));
    TRY(SCRATCH(context, firsts, groups.count));
    TRY(GATHER(context, firsts, order, groups.rows, groups.count));
    TRY(column_take(context, column, firsts, groups.count, values));
    return column_move(context, *values, RISQ_HOST, values);
}
