/* Text is read and written on the host, once for each distinct value. */
#include "frame/cast.h"

#include "frame/call.h"
#include "frame/distinct.h"
#include "frame/group.h"
#include "frame/spelling.h"
#include "primitives/primitives.h"
#include "risq/frame_operations.h"

/* Nulls where `source` has nulls or NaN. */
static risq_status copy_missing(risq_context *context, risq_column *column,
                                const risq_column *source)
{
    if (!type_is_real(source->view.type))
        return column_share_validity(context, column, source);
    buffer *bitmap;
    TRY(bitmap_create(context, &source->view, BIT_IS_NUMBER, NULL, source->rows, &bitmap));
    return column_set_validity(context, column, bitmap, 0);
}

static risq_status cast_to_text(risq_context *context, const risq_column *column,
                                const risq_column **cast)
{
    risq_column *made;
    dictionary *entries;
    TRY(column_allocate(context, RISQ_TEXT, column->rows, &made));
    TRY(dictionary_create(context, &entries));
    TRY(column_set_dictionary(context, made, entries));
    scope_mark mark = scope_open(context);
    selection firsts;
    const risq_column *values;
    TRY(number_groups(context, &(sort_key){.column = column}, 1, (selection){.count = column->rows},
                      0, made->values->memory, &firsts));
    TRY(column_take(context, column, firsts.rows, firsts.count, &values));
    TRY(column_move(context, values, RISQ_HOST, &values));
    for (int64_t row = 0; row < firsts.count; row++) {
        char text[VALUE_TEXT_SIZE];
        TRY(report_at_row(context, row));
        TRY(spell_value(context, values, row, text));
        TRY(dictionary_add(context, entries, text, (int64_t)strlen(text), &(int32_t){0}));
    }
    scope_close(context, mark);
    *cast = made;
    return copy_missing(context, made, column);
}

/* By code, the values of the texts that rows hold, on the current device. */
static risq_status read_texts(risq_context *context, const risq_column *column, risq_column *made,
                              const risq_column **table)
{
    risq_type type = made->view.type;
    risq_column *values;
    text_count *used;
    int32_t count, entries = column->dictionary->count;
    uint8_t *valid;
    TRY(count_texts(context, column, NULL, INT32_MAX, &used, &count));
    TRY(use_device(context, RISQ_HOST));
    TRY(column_allocate(context, reading_type(type), entries, &values));
    TRY(fill_memory(context, values->values->memory, 0, values->values->size));
    TRY(HOST_SCRATCH(context, valid, entries));
    for (int32_t i = 0; i < count; i++) {
        int32_t code = dictionary_find(column->dictionary, used[i].bytes, used[i].size);
        spelt_value read;
        TRY(read_spelt_value(context, used[i].bytes, used[i].size, type, &read));
        ((uint64_t *)values->values->memory)[code] = read.bits;
        valid[code] = read.is_read;
        if (read.has_zone)
            made->zone = "UTC";
    }
    TRY(column_set_flags(context, values, valid));
    TRY(use_device(context, column->device));
    return column_move(context, values, column->device, table);
}

/* A number that counts to a day outside the years 1800 to 2199 is likelier to spell a date, as
 * 20250131 does, or to be in another unit. These are the days from 1970 to their start and end. */
enum { FIRST_LIKELY_DAY = -62091, END_OF_LIKELY_DAYS = 84006 };

static bool counts_to_time(risq_type from, risq_type to)
{
    return from <= RISQ_FLOAT64 && type_is_time(to);
}

static void set_range(convert_values_args *args)
{
    risq_type from = args->source.type, to = args->type;
    bool is_unsigned = to == RISQ_BOOL || (to >= RISQ_UINT8 && to <= RISQ_UINT64);
    args->most = to == RISQ_BOOL ? 1 : UINT64_MAX >> (64 - 8 * args->width + !is_unsigned);
    args->least = is_unsigned ? 0 : -(int64_t)args->most - 1;
    args->factor = args->divisor = 1;
    if (type_is_time(from) && type_is_time(to)) {
        args->factor = MAX(ticks_in_a_day(to) / ticks_in_a_day(from), 1);
        args->divisor = MAX(ticks_in_a_day(from) / ticks_in_a_day(to), 1);
    } else if (counts_to_time(from, to)) {
        args->least = FIRST_LIKELY_DAY * ticks_in_a_day(to);
        args->most = (uint64_t)(END_OF_LIKELY_DAYS * ticks_in_a_day(to) - 1);
    }
}

static risq_status refuse_row(risq_context *context, const risq_column *column, long long row,
                              risq_type type)
{
    const risq_column *value;
    TRY(column_fetch(context, column, row, &value));
    if (value->view.type == RISQ_TEXT) {
        int64_t size;
        const char *text = text_in_row(value, 0, &size);
        return FAIL_AT_ROW(context, row, "row {row} has \"%.*s\", which cannot be read as %s%s",
                           (int)MIN(size, 100), text, type_name(type),
                           type_is_time(type)
                               ? ". Write it like 2025-01-31 18:30:00."
                               : ". risq.read takes other spellings, and null_values.");
    }
    char text[VALUE_TEXT_SIZE];
    double real = view_real(&value->view, 0);
    TRY(spell_value(context, value, 0, text));
    if (counts_to_time(value->view.type, type) && real == floor(real))
        return FAIL_AT_ROW(
            context, row,
            "row {row} has %s, which as %s counts from 1970 to outside the years 1800 to "
            "2199. Read the file with a date_format, such as \"%%Y%%m%%d\" or "
            "\"%%y%%m%%d\", or with the right time_unit.",
            text, type_name(type));
    return FAIL_AT_ROW(context, row, "row {row} has %s, which does not fit %s%s", text,
                       type_name(type), real != floor(real) ? ". Round it first." : "");
}

risq_status column_cast(risq_context *context, const risq_column *column, risq_type type,
                        const risq_column **cast)
{
    *cast = column;
    if (column->view.type == type && !column->is_untyped)
        return RISQ_OK;
    if (type == RISQ_TEXT)
        return cast_to_text(context, column, cast);
    risq_column *made;
    TRY(column_allocate(context, type, column->rows, &made));
    convert_values_args args = {.source = column->view,
                                .type = type,
                                .width = type_width(type),
                                .target = made->values->memory,
                                .count = column->rows};
    set_range(&args);
    if (column->view.type == RISQ_TEXT) {
        const risq_column *table;
        TRY(read_texts(context, column, made, &table));
        args.table = table->view;
    } else if (type > RISQ_DATE) {
        TRY(owned_text(context, made, column->zone, &made->zone));
    }
    uint64_t fault;
    TRY(ZEROED_SCRATCH(context, args.result, REDUCTION_LANES));
    TRY(RUN_WITH(context, frame, convert_values, &args));
    TRY(DOWNLOAD(context, &fault, args.result, 1));
    if (fault)
        return refuse_row(context, column, first_faulty_row(fault), type);
    *cast = made;
    return type_is_real(type) ? RISQ_OK : copy_missing(context, made, column);
}

static risq_status find_type(risq_context *context, const char *name, risq_type *type)
{
    if (type_named(name, type))
        return RISQ_OK;
    return FAIL(context, RISQ_INVALID,
                "there is no type \"%.100s\". Use bool, int8 to int64, uint8 to uint64, float32, "
                "float64, date, time[s], time[ms], time[us], time[ns] or text.",
                name);
}

static risq_status cast_named(risq_context *context, const risq_column **column, const char *name)
{
    risq_type type;
    TRY(find_type(context, name, &type));
    return column_cast(context, *column, type, column);
}

static risq_status cast(risq_context *context, const risq_frame *frame,
                        const risq_named_text *types, int64_t count, risq_frame **result)
{
    risq_device home;
    risq_frame *changes;
    TRY(check_list(context, "types", types, count));
    TRY(start_frame_call(context, &frame, 0, &home));
    TRY(frame_create(context, frame->rows, frame->device, &changes));
    for (int64_t i = 0; i < count; i++) {
        const risq_column *column;
        REQUIRE(context, types[i].name);
        REQUIRE(context, types[i].text);
        TRY(frame_require(context, frame, types[i].name, &column));
        TRY(locate(context, cast_named(context, &column, types[i].text), "column \"%.200s\"",
                   types[i].name));
        TRY(frame_add(context, changes, types[i].name, column));
    }
    TRY(frame_overlay(context, frame, changes, &frame));
    return finish_frame_call(context, frame, home, result);
}

risq_status risq_frame_cast(risq_context *context, const risq_frame *frame,
                            const risq_named_text *types, int64_t count, risq_frame **result)
{
    return PUBLIC_CALL(context, cast(context, frame, types, count, result));
}
