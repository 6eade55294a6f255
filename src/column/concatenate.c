/* Joining columns end to end, in a type that holds them all. */
#include "column/column.h"
#include "core/numbers.h"

static bool type_is_signed(risq_type type)
{
    return type >= RISQ_INT8 && type <= RISQ_INT64;
}

static risq_status widen_type(risq_context *context, risq_type other, risq_type *type)
{
    risq_type low = MIN(*type, other);
    risq_type high = MAX(*type, other);
    if (low == high || (type_is_time(low) && type_is_time(high)) ||
        (type_is_integer(low) && high == RISQ_TEXT))
        *type = high;
    else if (type_is_real(high))
        *type = RISQ_FLOAT64;
    else if (type_is_number(high))
        *type = high == RISQ_UINT64 && !type_is_signed(low) ? RISQ_UINT64 : RISQ_INT64;
    else
        return FAIL(context, RISQ_INVALID,
                    "it holds %s in one table and %s in another. Give it one type in both.",
                    type_name(*type), type_name(other));
    return RISQ_OK;
}

/* Integers as their decimal text. Dictionaries are on the host, so the column goes there. */
static risq_status spell_integers(risq_context *context, const risq_column *integers,
                                  dictionary *entries, int32_t *target)
{
    int32_t *codes;
    TRY(column_move(context, integers, RISQ_HOST, &integers));
    TRY(HOST_SCRATCH(context, codes, integers->rows));
    for (int64_t row = 0; row < integers->rows; row++) {
        TRY(report_at_row(context, row));
        if (!view_is_valid(&integers->view, row))
            continue;
        char text[INTEGER_TEXT_SIZE];
        int size = write_plain_integer((uint64_t)view_integer(&integers->view, row),
                                       integers->view.type == RISQ_UINT64, text);
        TRY(dictionary_add(context, entries, text, size, &codes[row]));
    }
    return upload_into(context, target, codes, integers->rows * (int64_t)sizeof *target);
}

risq_status column_spell(risq_context *context, const risq_column *integers,
                         const risq_column **text)
{
    risq_column *made;
    dictionary *entries;
    TRY(column_allocate(context, RISQ_TEXT, integers->rows, &made));
    TRY(dictionary_create(context, &entries));
    TRY(column_set_dictionary(context, made, entries));
    TRY(spell_integers(context, integers, entries, made->values->memory));
    *text = made;
    if (!integers->view.validity)
        return RISQ_OK;
    buffer *bitmap;
    TRY(bitmap_create(context, &integers->view, BIT_IS_VALID, NULL, integers->rows, &bitmap));
    return column_set_validity(context, made, bitmap, 0);
}

static risq_status write_text(risq_context *context, const risq_column *part, dictionary *entries,
                              int32_t *target)
{
    if (part->view.type != RISQ_TEXT)
        return spell_integers(context, part, entries, target);
    int32_t *codes;
    int32_t *table;
    uint64_t lanes[REDUCTION_LANES];
    TRY(dictionary_merge(context, entries, part->dictionary, &codes));
    TRY(UPLOAD(context, table, codes, part->dictionary->count));
    REDUCE(context, lanes, column, translate_codes, .source = part->view, .table = table,
           .table_size = part->dictionary->count, .target = target, .count = part->rows);
    return RISQ_OK;
}

static risq_status write_integers(risq_context *context, const risq_column *part, risq_type type,
                                  int64_t *target)
{
    int64_t factor = 1;
    if (type_is_time(type))
        factor = ticks_in_a_day(type) / ticks_in_a_day(part->view.type);
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, column, widen_integers, .source = part->view, .target = target,
           .factor = factor, .most = INT64_MAX / factor, .to_signed = type != RISQ_UINT64,
           .count = part->rows);
    if (lanes[0])
        return FAIL_AT_ROW(
            context, first_faulty_row(lanes[0]),
            "row {row} of its %s does not fit the %s of another table. Give it one type "
            "in both.",
            type_name(part->view.type), type_name(type));
    return RISQ_OK;
}

/* `merged` is NULL unless text needs new codes. */
static risq_status write_part(risq_context *context, const risq_column *part, risq_type type,
                              dictionary *merged, void *target)
{
    if (part->is_untyped)
        return fill_memory(context, target, 0, part->rows * type_width(type));
    if (merged)
        return write_text(context, part, merged, target);
    if (part->view.type == type && part->view.stride == 1)
        return copy_memory(context, target, part->view.values, part->rows * type_width(type));
    if (part->view.type == type)
        return RUN(context, column, copy_values, .source = part->view, .target = target,
                   .count = part->rows, .width = type_width(type));
    if (type_is_real(type))
        return RUN(context, column, write_reals, .source = part->view, .target = target,
                   .type = type, .count = part->rows);
    return write_integers(context, part, type, target);
}

/* What the parts have in common. Those with no rows or no type have no say, unless all are so. */
typedef struct survey {
    const risq_column *first;
    risq_type type;
    int64_t rows;
    const char *zone;
    bool has_bitmap;
    bool nan_is_null;
    bool dictionaries_differ;
} survey;

static risq_status survey_parts(risq_context *context, const risq_column *const *parts,
                                int64_t count, survey *found)
{
    *found = (survey){.first = parts[0]};
    for (int64_t i = 0; i < count; i++) {
        found->rows += parts[i]->rows;
        found->has_bitmap |= parts[i]->rows > 0 && parts[i]->view.validity;
        if (parts[i]->rows > 0 && (found->first->rows == 0 || found->first->is_untyped))
            found->first = parts[i];
    }
    found->type = found->first->view.type;
    for (int64_t i = 0; i < count; i++) {
        const risq_column *part = parts[i];
        if (part->rows == 0 || part->is_untyped)
            continue;
        TRY(widen_type(context, part->view.type, &found->type));
        found->zone = found->zone ? found->zone : part->zone;
        found->nan_is_null |= part->nan_is_null;
        found->dictionaries_differ |= part->dictionary != found->first->dictionary;
    }
    return RISQ_OK;
}

static risq_status join_bitmaps(risq_context *context, const risq_column *const *parts,
                                int64_t count, risq_column *whole)
{
    uint8_t *valid;
    TRY(SCRATCH(context, valid, whole->rows));
    for (int64_t i = 0, row = 0; i < count; row += parts[i++]->rows)
        TRY(RUN(context, column, unpack_bitmap, .source = parts[i]->view, .flags = valid + row,
                .count = parts[i]->rows));
    return column_set_flags(context, whole, valid);
}

risq_status column_concatenate(risq_context *context, const risq_column *const *parts,
                               int64_t count, const risq_column **whole)
{
    survey found;
    TRY(survey_parts(context, parts, count, &found));
    if (found.rows == found.first->rows) {
        *whole = found.first;
        return RISQ_OK;
    }
    risq_column *made;
    dictionary *merged = NULL;
    TRY(column_allocate(context, found.type, found.rows, &made));
    made->nan_is_null = found.nan_is_null;
    made->is_untyped = found.first->is_untyped;
    TRY(owned_text(context, made, found.zone, &made->zone));
    if (found.dictionaries_differ)
        TRY(dictionary_create(context, &merged));
    TRY(column_set_dictionary(context, made, merged ? merged : found.first->dictionary));

    scope_mark scratch = scope_open(context);
    char *target = made->values->memory;
    for (int64_t i = 0; i < count; i++) {
        if (parts[i]->rows > 0)
            TRY(write_part(context, parts[i], found.type, merged, target));
        target += parts[i]->rows * type_width(found.type);
    }
    if (found.has_bitmap)
        TRY(join_bitmaps(context, parts, count, made));
    scope_close(context, scratch);
    *whole = made;
    return RISQ_OK;
}
