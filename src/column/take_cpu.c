/* A piece of the rows is taken from one column after another, so the list of them stays in cache
 * and each loop has one width. */
#include "column/ops.h"
#include "core/cpu.h"
#include "core/write_out.h"

enum { PREFETCH_DISTANCE = 32, TILE = 256 };

/* The processor fetches ascending rows ahead by itself. */
PORTABLE void take_ascending(const int32_t *rows, taken_field field, int width, int64_t count,
                             uint64_t *tile)
{
    UNROLL
    for (int64_t at = 0; at < count; at++)
        store_item(tile, at, width, load_item(field.source, rows[at], width));
}

PORTABLE void take_any(const take_fields_args *args, taken_field field, int width, int64_t begin,
                       int64_t count, uint64_t *tile)
{
    const int32_t *rows = args->rows;
    for (int64_t at = 0, last = args->count - 1; at < count; at++) {
        int64_t place = begin + at, row = rows ? rows[place] : place;
        if (rows) {
            int64_t later = MAX(rows[MIN(place + PREFETCH_DISTANCE, last)], 0);
            prefetch((const char *)field.source + later * field.stride * width);
        }
        store_item(tile, at, width,
                   row < 0 ? 0 : load_item(field.source, row * field.stride, width));
    }
}

PORTABLE void take_field(const take_fields_args *args, taken_field field, int width, int64_t begin,
                         int64_t end)
{
    uint64_t tile[TILE];
    for (; begin < end; begin += TILE) {
        int64_t count = MIN(end - begin, TILE);
        if (args->is_ascending && field.stride == 1)
            take_ascending(args->rows + begin, field, width, count, tile);
        else
            take_any(args, field, width, begin, count, tile);
        write_out((char *)field.target + begin * width, tile, count * width, args->count);
    }
    finish_writing_out();
}

static void take_fields_range(const void *arguments, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const take_fields_args *args = arguments;
    for (int i = 0; i < args->field_count; i++) {
        taken_field field = args->fields[i];
        if (field.width == 8)
            take_field(args, field, 8, begin, end);
        else if (field.width == 4)
            take_field(args, field, 4, begin, end);
        else if (field.width == 2)
            take_field(args, field, 2, begin, end);
        else
            take_field(args, field, 1, begin, end);
    }
}

risq_status take_fields_cpu(const executor *on, const take_fields_args *args)
{
    return cancellable_for(on, args->count, ROW_GRAIN, take_fields_range, args);
}

risq_status copy_values_cpu(const executor *on, const copy_values_args *args)
{
    const taken_field field = {args->source.values, args->target, args->source.stride,
                               .width = args->width};
    return take_fields_cpu(on, &(take_fields_args){{field}, 1, args->rows, .count = args->count});
}

PORTABLE void pack_rows_row(const pack_rows_args *args, int64_t row)
{
    pack_fields(args, row, args->packed + row * args->words);
}

PORTABLE void take_packed_rows_row(const take_packed_rows_args *args, int64_t place)
{
    int64_t row = args->rows[place];
    int64_t later = MAX(args->rows[MIN(place + PREFETCH_DISTANCE, args->count - 1)], 0);
    prefetch(args->packed + later * args->words);
    prefetch(args->packed + (later + 1) * args->words - 1);
    unpack_fields(args, row < 0 ? NULL : args->packed + row * args->words, place);
}

CPU_REDUCE_OP(survey_rows, fold_sum)
CPU_ROW_OP(pack_rows)
CPU_ROW_OP(take_packed_rows)
