/* Parts are woven together a block of the whole at a time. Each part's rows in a block are
 * consecutive in it, so it is read in order, and the block stays in cache while it is written. */
#include "features/passes/collector.h"

#include "core/cpu.h"
#include "features/passes/deal.h"

enum { BLOCK_ROWS = 1 << 15 };

typedef struct held_part {
    row_list rows;
    const risq_column **columns; /* each with a reference of its own, until it is woven */
} held_part;

struct collector {
    object base;
    int64_t first;
    int64_t count;
    const char **names;
    int64_t width;
    held_part *parts;
    int64_t part_count;
};

static void release_column(collector *c, int64_t column)
{
    for (int64_t i = 0; i < c->part_count; i++) {
        release(c->parts[i].columns[column]);
        c->parts[i].columns[column] = NULL;
    }
}

static void finalize_collector(void *self)
{
    for (int64_t column = 0; column < ((collector *)self)->width; column++)
        release_column(self, column);
}

risq_status collector_create(risq_context *context, int64_t first, int64_t count,
                             collector **created)
{
    TRY(NEW_OBJECT(context, *created));
    (*created)->base.finalize = finalize_collector;
    (*created)->first = first;
    (*created)->count = count;
    return RISQ_OK;
}

risq_status collect(risq_context *context, collector *parts, const risq_frame *part,
                    const int32_t *rows)
{
    held_part added = {.rows = {rows, part->rows}};
    if (parts->part_count == 0) {
        parts->width = part->width;
        TRY(OWNED_ARRAY(context, parts, parts->names, part->width));
        for (int64_t i = 0; i < part->width; i++)
            TRY(owned_text(context, parts, part->names[i], &parts->names[i]));
    }
    TRY(OWNED_ARRAY(context, parts, added.columns, parts->width));
    for (int64_t i = 0; i < parts->width; i++)
        TRY(column_move(context, part->columns[i], RISQ_HOST, &added.columns[i]));
    TRY(GROW_ARRAY(context, parts, parts->parts, parts->part_count));
    parts->parts[parts->part_count++] = added;
    for (int64_t i = 0; i < parts->width; i++)
        retain(added.columns[i]);
    return RISQ_OK;
}

typedef struct weaving {
    const collector *c;
    const risq_column **columns; /* by part */
    void *values;
    uint8_t *flags; /* NULL if no part has a bitmap */
    int width;
} weaving;

PORTABLE void weave_part(const weaving *w, int64_t part, int width, int64_t begin, int64_t end)
{
    row_list list = w->c->parts[part].rows;
    const column_view view = w->columns[part]->view;
    int64_t first = w->c->first;
    int64_t from = count_rows_before(list, first + begin),
            to = count_rows_before(list, first + end);
    void *values = w->values;
    for (int64_t at = from; at < to; at++)
        store_item(values, list.rows[at] - first, width,
                   load_item(view.values, at * view.stride, width));
    for (int64_t at = from; at < to && w->flags; at++)
        w->flags[list.rows[at] - first] = view_is_valid(&view, at);
}

static void weave_block(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const weaving *w = args;
    for (int64_t part = 0; part < w->c->part_count; part++) {
        if (w->width == 8)
            weave_part(w, part, 8, begin, end);
        else if (w->width == 4)
            weave_part(w, part, 4, begin, end);
        else
            weave_part(w, part, w->width, begin, end);
    }
}

/* Gives parts that differ in type or dictionary the same. */
static risq_status make_alike(risq_context *context, const risq_column **columns, int64_t count)
{
    bool differ = false;
    for (int64_t i = 1; i < count; i++)
        differ |= columns[i]->view.type != columns[0]->view.type ||
                  columns[i]->dictionary != columns[0]->dictionary ||
                  columns[i]->is_untyped != columns[0]->is_untyped;
    const risq_column *joined;
    if (differ)
        TRY(column_concatenate(context, columns, count, &joined));
    for (int64_t i = 0, row = 0; i < count && differ; row += columns[i++]->rows)
        TRY(column_slice(context, joined, row, columns[i]->rows, &columns[i]));
    return RISQ_OK;
}

static risq_status weave(risq_context *context, const collector *c, int64_t column,
                         const risq_column **whole)
{
    weaving w = {.c = c};
    risq_column *made;
    *whole = c->parts->columns[column];
    if (c->part_count == 1)
        return RISQ_OK;
    TRY(HOST_SCRATCH(context, w.columns, c->part_count));
    for (int64_t i = 0; i < c->part_count; i++)
        w.columns[i] = c->parts[i].columns[column];
    TRY(make_alike(context, w.columns, c->part_count));
    TRY(column_allocate(context, w.columns[0]->view.type, c->count, &made));
    TRY(column_inherit(context, made, w.columns[0]));
    for (int64_t i = 0; i < c->part_count; i++) {
        made->nan_is_null |= w.columns[i]->nan_is_null;
        if (w.columns[i]->view.validity && !w.flags)
            TRY(SCRATCH(context, w.flags, c->count));
    }
    w.values = made->values->memory;
    w.width = type_width(made->view.type);
    parallel_for(&context->on, c->count, BLOCK_ROWS, weave_block, &w);
    *whole = made;
    return w.flags ? column_set_flags(context, made, w.flags) : RISQ_OK;
}

risq_status collector_finish(risq_context *context, collector *parts, const risq_frame **whole)
{
    risq_device device = context->device;
    risq_frame *made;
    TRY(use_device(context, RISQ_HOST));
    TRY(frame_create(context, parts->count, RISQ_HOST, &made));
    for (int64_t i = 0; i < parts->width; i++) {
        scope_mark mark = scope_open(context);
        const risq_column *column;
        TRY(weave(context, parts, i, &column));
        TRY(frame_add(context, made, parts->names[i], column));
        scope_close(context, mark);
        release_column(parts, i);
    }
    *whole = made;
    return use_device(context, device);
}
