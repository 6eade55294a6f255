#include "features/passes/trays.h"

#include <pthread.h>

#include "core/host_pool.h"

/* Rows this far apart are beyond what a processor fetches ahead by itself. */
enum { SPARSE_STEP = 8 };

struct tray {
    object base;
    const risq_frame *const *tables;
    int32_t table_count;
    risq_frame **copies; /* by table: its columns, with room for the most rows that are gathered */
    const row_piece *loaded;
    executor on;
    bool is_loading;
    pthread_t loader;
};

static int64_t row_span(row_list list)
{
    return list.count ? list.rows[list.count - 1] - list.rows[0] + 1 : 0;
}

static bool is_run(row_list list)
{
    return row_span(list) == list.count;
}

risq_status take_listed(risq_context *context, const risq_frame *frame, row_list rows,
                        const risq_frame **taken)
{
    if (is_run(rows))
        return frame_slice(context, frame, rows.count ? rows.rows[0] : 0, rows.count, taken);
    return frame_take_ascending(context, frame, rows.rows, rows.count, taken);
}

/* Host memory, whatever the current device. */
static risq_status allocate(risq_context *context, int64_t size, buffer **created)
{
    risq_device device = context->device;
    if (device != RISQ_HOST && size >= LEAST_POOLED) {
        buffer *pinned;
        TRY(buffer_pinned(context, size, &pinned));
        return buffer_borrow(context, pinned, pinned->memory, size, RISQ_HOST, created);
    }
    TRY(use_device(context, RISQ_HOST));
    TRY(buffer_create(context, size, created));
    return use_device(context, device);
}

static risq_status make_room(risq_context *context, const risq_frame *table, int64_t rows,
                             risq_frame **copy)
{
    TRY(frame_create(context, rows, RISQ_HOST, copy));
    for (int64_t i = 0; i < table->width; i++) {
        const risq_column *column = table->columns[i];
        risq_column *made;
        buffer *memory;
        TRY(allocate(context, rows * type_width(column->view.type), &memory));
        TRY(column_wrap(context, column->view.type, rows, memory, &made));
        TRY(column_inherit(context, made, column));
        if (column->view.validity) {
            TRY(allocate(context, ceiling_division(rows, 8), &memory));
            TRY(column_set_validity(context, made, memory, 0));
        }
        TRY(frame_add(context, *copy, table->names[i], made));
    }
    return RISQ_OK;
}

static void finalize_tray(void *self)
{
    tray_wait(self);
}

risq_status tray_create(risq_context *context, const risq_frame *const *tables,
                        const piece_list *list, tray **created)
{
    tray *made;
    TRY(NEW_OBJECT(context, made));
    made->base.finalize = finalize_tray;
    made->tables = tables;
    made->table_count = list->table_count;
    TRY(OWNED_ARRAY(context, made, made->copies, list->table_count));
    for (int32_t table = 0; table < list->table_count; table++) {
        int64_t most = 0;
        for (int32_t i = 0; i < list->count; i++)
            if (!is_run(list->pieces[i].tables[table]))
                most = MAX(most, list->pieces[i].tables[table].count);
        TRY(make_room(context, tables[table], most, &made->copies[table]));
        TRY(adopt(context, made, made->copies[table]));
    }
    *created = made;
    return RISQ_OK;
}

/* The CPU's ops cannot fail, and need no context. */
static void gather(const executor *on, const risq_frame *table, row_list list,
                   const risq_frame *copy)
{
    take_fields_args args = {.rows = list.rows,
                             .is_ascending = row_span(list) < SPARSE_STEP * list.count,
                             .count = list.count};
    for (int64_t i = 0; i < table->width; i++) {
        const column_view *view = &table->columns[i]->view;
        const risq_column *target = copy->columns[i];
        args.fields[args.field_count++] = (taken_field){.source = view->values,
                                                        .target = target->values->memory,
                                                        .stride = view->stride,
                                                        .width = type_width(view->type)};
        if (args.field_count == MOST_TAKEN_FIELDS || i + 1 == table->width) {
            take_fields_cpu(on, &args);
            args.field_count = 0;
        }
        if (view->validity)
            pack_bitmap_cpu(on, &(pack_bitmap_args){.source = *view,
                                                    .rows = list.rows,
                                                    .meaning = BIT_IS_VALID,
                                                    .bitmap = target->validity->memory,
                                                    .bits = list.count,
                                                    .count = ceiling_division(list.count, 8)});
    }
}

static void *fill(void *self)
{
    const tray *room = self;
    for (int32_t table = 0; table < room->table_count; table++)
        if (!is_run(room->loaded->tables[table]))
            gather(&room->on, room->tables[table], room->loaded->tables[table],
                   room->copies[table]);
    return NULL;
}

void tray_load(const risq_context *context, tray *room, const row_piece *next)
{
    tray_wait(room);
    room->loaded = next;
    /* One thread is left to drive the card. */
    bool overlaps = context->device != RISQ_HOST && context->on.threads > 1;
    room->on = (executor){.threads = context->on.threads - overlaps};
    room->is_loading = overlaps && pthread_create(&room->loader, NULL, fill, room) == 0;
    if (!room->is_loading)
        fill(room);
}

void tray_wait(tray *room)
{
    if (room->is_loading)
        pthread_join(room->loader, NULL);
    room->is_loading = false;
}

risq_status tray_serve(risq_context *context, tray *room, const risq_frame **tables)
{
    tray_wait(room);
    for (int32_t table = 0; table < room->table_count; table++) {
        row_list list = room->loaded->tables[table];
        TRY(is_run(list)
                ? take_listed(context, room->tables[table], list, &tables[table])
                : frame_slice(context, room->copies[table], 0, list.count, &tables[table]));
    }
    return RISQ_OK;
}
