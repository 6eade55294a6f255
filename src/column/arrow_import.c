/* Frames from Arrow arrays and streams. A host array or stream is treated as a device one whose
 * device is the CPU. */
#include <errno.h>

#include "column/arrow.h"

/* A batch that has been taken over. The columns that share its memory keep it alive. */
typedef struct batch {
    object base;
    struct ArrowDeviceArray moved;
} batch;

typedef struct table {
    const struct ArrowSchema *schema;
    batch **batches;
    int64_t count;
    int64_t rows;
} table;

static void release_array(struct ArrowArray *array)
{
    if (array && array->release)
        array->release(array);
}

static void release_batch(void *self)
{
    release_array(&((batch *)self)->moved.array);
}

static bool is_struct(const struct ArrowSchema *schema)
{
    return schema->format && strcmp(schema->format, "+s") == 0;
}

static risq_status check_struct(risq_context *context, const struct ArrowSchema *schema,
                                const struct ArrowArray *array)
{
    if (array->n_children != schema->n_children)
        return FAIL(context, RISQ_INVALID, "an Arrow batch does not match its schema");
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->length < array->offset + array->length)
            return FAIL(context, RISQ_INVALID, "an Arrow batch is longer than one of its columns");
    if (array->null_count == 0)
        return RISQ_OK;
    column_view nulls;
    arrow_piece whole = {.array = array, .offset = array->offset, .rows = array->length};
    TRY(arrow_host_validity(context, &whole, &nulls));
    for (int64_t row = 0; nulls.validity && row < array->length; row++)
        if (!view_is_valid(&nulls, row))
            return FAIL(
                context, RISQ_INVALID,
                "an Arrow struct array has rows that are null as a whole. Flatten it first.");
    return RISQ_OK;
}

/* Pinned memory has a card's events and the host's buffers. Leaving the card waits for them. */
static risq_status await_batch(risq_context *context, const struct ArrowDeviceArray *array)
{
    bool is_pinned = array->device_type == ARROW_DEVICE_CUDA_HOST;
    if (array->device_type == ARROW_DEVICE_CPU)
        return FAIL(context, RISQ_INVALID, "an Arrow array on the CPU cannot have a sync_event");
    TRY(use_foreign_device(context, is_pinned ? ARROW_DEVICE_CUDA : array->device_type,
                           is_pinned ? MAX(array->device_id, 0) : array->device_id));
    return context->backend->await_event(&context->on, *(void **)array->sync_event);
}

/* Moves `array` into the table, and the call to its device. */
static risq_status add_batch(risq_context *context, table *gathered, struct ArrowDeviceArray *array)
{
    batch *taken;
    TRY(NEW_OBJECT(context, taken));
    taken->moved = *array;
    taken->base.finalize = release_batch;
    array->array.release = NULL;
    TRY(GROW_ARRAY(context, scope_owner(context), gathered->batches, gathered->count));
    gathered->batches[gathered->count++] = taken;

    risq_device before = context->device;
    if (array->sync_event)
        TRY(await_batch(context, array));
    TRY(use_foreign_device(context, array->device_type, array->device_id));
    if (gathered->count > 1 && context->device != before)
        return FAIL(context, RISQ_INVALID, "the batches of a stream must be on one device");
    TRY(check_rows(context, array->array.length));
    gathered->rows += array->array.length;
    TRY(check_rows(context, gathered->rows));
    return is_struct(gathered->schema) ? check_struct(context, gathered->schema, &array->array)
                                       : RISQ_OK;
}

/* `field` is -1 where the batches are not structs. */
static risq_status read_column(risq_context *context, const table *gathered, int64_t field,
                               const risq_column **column)
{
    arrow_piece piece = {.schema =
                             field < 0 ? gathered->schema : gathered->schema->children[field]};
    int64_t count = MAX(gathered->count, 1);
    const risq_column **parts;
    TRY(dictionary_create(context, &piece.entries));
    TRY(HOST_SCRATCH(context, parts, count));
    for (int64_t i = 0; i < count; i++) {
        if (gathered->count > 0) {
            const struct ArrowArray *whole = &gathered->batches[i]->moved.array;
            piece.owner = gathered->batches[i];
            piece.array = field < 0 ? whole : whole->children[field];
            piece.offset = piece.array->offset + (field < 0 ? 0 : whole->offset);
            piece.rows = whole->length;
        }
        risq_column *part;
        TRY(arrow_decode(context, &piece, &part));
        parts[i] = part;
    }
    return column_concatenate(context, parts, count, column);
}

static const char *name_of(const struct ArrowSchema *schema)
{
    return schema->name ? schema->name : "";
}

static risq_status build_frame(risq_context *context, const table *gathered, risq_frame **frame)
{
    const struct ArrowSchema *schema = gathered->schema;
    risq_frame *made;
    const risq_column *column = NULL;
    TRY(frame_create(context, gathered->rows, context->device, &made));
    if (!is_struct(schema)) {
        TRY(read_column(context, gathered, -1, &column));
        TRY(frame_add(context, made, name_of(schema), column));
        return hand_over(context, made, frame);
    }
    for (int64_t field = 0; field < schema->n_children; field++) {
        const char *name = name_of(schema->children[field]);
        scope_mark scratch = scope_open(context);
        TRY(locate(context, read_column(context, gathered, field, &column), "column \"%.200s\"",
                   name));
        TRY(frame_add(context, made, name, column));
        scope_close(context, scratch);
    }
    return hand_over(context, made, frame);
}

static risq_status import_array(risq_context *context, const struct ArrowSchema *schema,
                                struct ArrowDeviceArray *array, risq_frame **frame)
{
    REQUIRE(context, schema);
    REQUIRE(context, array);
    if (!schema->release || !array->array.release)
        return FAIL(context, RISQ_INVALID, "the Arrow array or its schema has been released");
    table gathered = {.schema = schema};
    TRY(add_batch(context, &gathered, array));
    return build_frame(context, &gathered, frame);
}

static risq_status call_import_array(risq_context *context, const struct ArrowSchema *schema,
                                     struct ArrowDeviceArray *array, risq_frame **frame)
{
    risq_status status = PUBLIC_CALL(context, import_array(context, schema, array, frame));
    release_array(array ? &array->array : NULL);
    return status;
}

risq_status risq_frame_from_arrow_device(risq_context *context, const struct ArrowSchema *schema,
                                         struct ArrowDeviceArray *array, risq_frame **frame)
{
    return call_import_array(context, schema, array, frame);
}

risq_status risq_frame_from_arrow(risq_context *context, const struct ArrowSchema *schema,
                                  struct ArrowArray *array, risq_frame **frame)
{
    struct ArrowDeviceArray on_host = {.device_type = ARROW_DEVICE_CPU};
    if (array) {
        on_host.array = *array;
        array->release = NULL;
    }
    return call_import_array(context, schema, array ? &on_host : NULL, frame);
}

/* One of the two streams is set. The other fields are released when the call ends. */
typedef struct reader {
    struct ArrowArrayStream *host;
    struct ArrowDeviceArrayStream *device;
    struct ArrowSchema schema;
    struct ArrowDeviceArray next;
} reader;

static risq_status check_stream(risq_context *context, const reader *from, int error)
{
    if (error == 0)
        return RISQ_OK;
    const char *reason = from->host ? from->host->get_last_error(from->host)
                                    : from->device->get_last_error(from->device);
    return FAIL(context, error == ENOMEM ? RISQ_OUT_OF_MEMORY : RISQ_INVALID,
                "the Arrow stream failed: %s", reason ? reason : strerror(error));
}

static risq_status import_stream(risq_context *context, reader *from, risq_frame **frame)
{
    struct ArrowArrayStream *host = from->host;
    struct ArrowDeviceArrayStream *device = from->device;
    if (host ? !host->release : !device || !device->release)
        return FAIL(context, RISQ_INVALID, "the Arrow stream is NULL or has been released");
    TRY(check_stream(context, from,
                     host ? host->get_schema(host, &from->schema)
                          : device->get_schema(device, &from->schema)));
    table gathered = {.schema = &from->schema};
    for (;;) {
        from->next = (struct ArrowDeviceArray){.device_type = ARROW_DEVICE_CPU};
        TRY(check_stream(context, from,
                         host ? host->get_next(host, &from->next.array)
                              : device->get_next(device, &from->next)));
        if (!from->next.array.release)
            return build_frame(context, &gathered, frame);
        TRY(add_batch(context, &gathered, &from->next));
    }
}

static risq_status importing_arrow(risq_context *context, reader *from, risq_frame **frame)
{
    risq_status status = PUBLIC_CALL(context, import_stream(context, from, frame));
    release_array(&from->next.array);
    if (from->schema.release)
        from->schema.release(&from->schema);
    if (from->host && from->host->release)
        from->host->release(from->host);
    if (from->device && from->device->release)
        from->device->release(from->device);
    return status;
}

risq_status risq_frame_from_arrow_stream(risq_context *context, struct ArrowArrayStream *stream,
                                         risq_frame **frame)
{
    return importing_arrow(context, &(reader){.host = stream}, frame);
}

risq_status risq_frame_from_arrow_device_stream(risq_context *context,
                                                struct ArrowDeviceArrayStream *stream,
                                                risq_frame **frame)
{
    return importing_arrow(context, &(reader){.device = stream}, frame);
}

bool risq_column_is_untyped(const risq_column *column)
{
    return column->is_untyped;
}
