/* Columns and frames as Arrow arrays and streams.
 *
 * A consumer may move a child out and release it apart from its parent, so every node of an
 * export is a counted object. The tree is built in the scope, and only when nothing more can fail
 * does `publish_*` give each node the reference that its release callback drops. */
#include <errno.h>
#include <stdio.h>

#include "column/arrow.h"

typedef struct schema_node {
    object base;
    struct ArrowSchema schema;
} schema_node;

typedef struct array_node {
    object base;
    struct ArrowArray array;
    const void *buffers[3];
} array_node;

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i <= schema->n_children; i++) {
        struct ArrowSchema *part =
            i < schema->n_children ? schema->children[i] : schema->dictionary;
        if (part && part->release)
            part->release(part);
    }
    schema->release = NULL;
    release(schema->private_data);
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i <= array->n_children; i++) {
        struct ArrowArray *part = i < array->n_children ? array->children[i] : array->dictionary;
        if (part && part->release)
            part->release(part);
    }
    array->release = NULL;
    release(array->private_data);
}

static struct ArrowSchema publish_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++)
        publish_schema(schema->children[i]);
    if (schema->dictionary)
        publish_schema(schema->dictionary);
    retain(schema->private_data);
    schema->release = release_schema;
    return *schema;
}

static struct ArrowArray publish_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_children; i++)
        publish_array(array->children[i]);
    if (array->dictionary)
        publish_array(array->dictionary);
    retain(array->private_data);
    array->release = release_array;
    return *array;
}

static risq_status new_schema(risq_context *context, const char *format, const char *zone,
                              const char *name, struct ArrowSchema **schema)
{
    schema_node *node;
    char *whole_format;
    size_t size = strlen(format) + (zone ? strlen(zone) : 0) + 1;
    TRY(NEW_OBJECT(context, node));
    TRY(OWNED_ARRAY(context, node, whole_format, (int64_t)size));
    snprintf(whole_format, size, "%s%s", format, zone ? zone : "");
    node->schema = (struct ArrowSchema){
        .format = whole_format, .flags = ARROW_FLAG_NULLABLE, .private_data = node};
    *schema = &node->schema;
    return owned_text(context, node, name, &node->schema.name);
}

static risq_status describe_column(risq_context *context, const risq_column *column,
                                   const char *name, struct ArrowSchema **schema)
{
    risq_type type = column->view.type;
    if (type != RISQ_TEXT)
        return new_schema(context, arrow_format(type), type >= RISQ_TIME_S ? column->zone : NULL,
                          name, schema);
    TRY(new_schema(context, arrow_format(RISQ_INT32), NULL, name, schema));
    TRY(new_schema(context, "U", NULL, "", &(*schema)->dictionary));
    return adopt(context, (*schema)->private_data, (*schema)->dictionary->private_data);
}

static risq_status describe_frame(risq_context *context, const risq_frame *frame,
                                  struct ArrowSchema **schema)
{
    TRY(new_schema(context, "+s", NULL, "", schema));
    struct ArrowSchema *parent = *schema;
    parent->flags = 0;
    parent->n_children = frame->width;
    TRY(OWNED_ARRAY(context, parent->private_data, parent->children, frame->width));
    for (int64_t i = 0; i < frame->width; i++) {
        TRY(describe_column(context, frame->columns[i], frame->names[i], &parent->children[i]));
        TRY(adopt(context, parent->private_data, parent->children[i]->private_data));
    }
    return RISQ_OK;
}

static risq_status new_array(risq_context *context, int64_t length, int buffer_count,
                             struct ArrowArray **array)
{
    array_node *node;
    TRY(NEW_OBJECT(context, node));
    node->array = (struct ArrowArray){.length = length,
                                      .n_buffers = buffer_count,
                                      .buffers = node->buffers,
                                      .private_data = node};
    *array = &node->array;
    return RISQ_OK;
}

static risq_status set_buffer(risq_context *context, struct ArrowArray *array, int index,
                              buffer *holder, const void *memory)
{
    array->buffers[index] = memory;
    return lend_buffer(context, array->private_data, holder);
}

/* Arrow has one offset for values and bitmap alike. Ours is 0, so a bitmap must start a byte. */
static risq_status export_nulls(risq_context *context, const risq_column *column,
                                struct ArrowArray *array)
{
    const column_view *view = &column->view;
    bool by_nan = column->nan_is_null && type_is_real(view->type);
    if (!view->validity && !by_nan)
        return RISQ_OK;
    buffer *holder = column->validity;
    const uint8_t *bitmap = view->validity;
    if (by_nan || view->first_bit) {
        TRY(bitmap_create(context, view, by_nan ? BIT_IS_NUMBER : BIT_IS_VALID, NULL, column->rows,
                          &holder));
        bitmap = holder->memory;
    }
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, column, count_clear_bits, .bitmap = bitmap, .bits = column->rows,
           .count = ceiling_division(column->rows, 8));
    array->null_count = (int64_t)lanes[0];
    return array->null_count ? set_buffer(context, array, 0, holder, bitmap) : RISQ_OK;
}

static risq_status export_values(risq_context *context, const risq_column *column,
                                 struct ArrowArray *array)
{
    if (column->view.type == RISQ_BOOL) {
        buffer *bits;
        TRY(bitmap_create(context, &column->view, BIT_IS_TRUE, NULL, column->rows, &bits));
        return set_buffer(context, array, 1, bits, bits->memory);
    }
    if (column->view.stride != 1)
        TRY(column_take(context, column, NULL, column->rows, &column));
    return set_buffer(context, array, 1, column->values, column->view.values);
}

/* All of an Arrow array is on one device, so on a card it needs a copy of the dictionary. */
static risq_status export_entries(risq_context *context, const dictionary *entries,
                                  struct ArrowArray **array)
{
    const void *parts[] = {entries->offsets, entries->bytes};
    int64_t sizes[] = {(entries->count + INT64_C(1)) * 8, entries->offsets[entries->count]};
    TRY(new_array(context, entries->count, 3, array));
    for (int i = 0; i < COUNT_OF(parts); i++) {
        buffer *part;
        TRY(context->device == RISQ_HOST
                ? buffer_borrow(context, entries, parts[i], sizes[i], RISQ_HOST, &part)
                : buffer_upload(context, parts[i], sizes[i], &part));
        TRY(set_buffer(context, *array, 1 + i, part, part->memory));
    }
    return RISQ_OK;
}

static risq_status build_column(risq_context *context, const risq_column *column,
                                struct ArrowArray **array)
{
    TRY(new_array(context, column->rows, 2, array));
    TRY(export_nulls(context, column, *array));
    TRY(export_values(context, column, *array));
    if (column->view.type != RISQ_TEXT)
        return RISQ_OK;
    TRY(export_entries(context, column->dictionary, &(*array)->dictionary));
    return adopt(context, (*array)->private_data, (*array)->dictionary->private_data);
}

/* Leaves the call on the host, with the work done. */
static risq_status build_frame(risq_context *context, const risq_frame *frame, risq_device device,
                               struct ArrowArray **array)
{
    TRY(frame_move(context, frame, device, &frame));
    TRY(use_device(context, device));
    TRY(new_array(context, frame->rows, 1, array));
    struct ArrowArray *parent = *array;
    parent->n_children = frame->width;
    TRY(OWNED_ARRAY(context, parent->private_data, parent->children, frame->width));
    for (int64_t i = 0; i < frame->width; i++) {
        TRY(build_column(context, frame->columns[i], &parent->children[i]));
        TRY(adopt(context, parent->private_data, parent->children[i]->private_data));
    }
    return use_device(context, RISQ_HOST);
}

/* For the host's kind of array, `device_array` is NULL. */
typedef struct destination {
    struct ArrowSchema *schema;
    struct ArrowArray *array;
    struct ArrowDeviceArray *device_array;
} destination;

static struct ArrowDeviceArray publish_on(risq_device device, struct ArrowArray *array)
{
    return (struct ArrowDeviceArray){.array = publish_array(array),
                                     .device_id = device,
                                     .device_type = foreign_device_type(device)};
}

static risq_status deliver(risq_context *context, struct ArrowSchema *schema,
                           struct ArrowArray *array, risq_device device, destination to)
{
    if (!to.schema || (!to.array && !to.device_array))
        return FAIL(context, RISQ_INVALID, "schema and array must not be NULL");
    *to.schema = publish_schema(schema);
    if (to.device_array)
        *to.device_array = publish_on(device, array);
    else
        *to.array = publish_array(array);
    return RISQ_OK;
}

static risq_status export_column(risq_context *context, const risq_column *column, destination to)
{
    REQUIRE(context, column);
    risq_device device = to.device_array ? column->device : RISQ_HOST;
    struct ArrowSchema *schema;
    struct ArrowArray *array;
    TRY(describe_column(context, column, "", &schema));
    TRY(column_move(context, column, device, &column));
    TRY(use_device(context, device));
    TRY(build_column(context, column, &array));
    TRY(use_device(context, RISQ_HOST));
    return deliver(context, schema, array, device, to);
}

static risq_status export_frame(risq_context *context, const risq_frame *frame, destination to)
{
    REQUIRE(context, frame);
    TRY(require_dense(context, frame));
    risq_device device = to.device_array ? frame->device : RISQ_HOST;
    struct ArrowSchema *schema;
    struct ArrowArray *array;
    TRY(describe_frame(context, frame, &schema));
    TRY(build_frame(context, frame, device, &array));
    return deliver(context, schema, array, device, to);
}

risq_status risq_column_to_arrow(risq_context *context, const risq_column *column,
                                 struct ArrowSchema *schema, struct ArrowArray *array)
{
    return PUBLIC_CALL(context, export_column(context, column, (destination){schema, array, NULL}));
}

risq_status risq_column_to_arrow_device(risq_context *context, const risq_column *column,
                                        struct ArrowSchema *schema, struct ArrowDeviceArray *array)
{
    return PUBLIC_CALL(context, export_column(context, column, (destination){schema, NULL, array}));
}

risq_status risq_frame_to_arrow(risq_context *context, const risq_frame *frame,
                                struct ArrowSchema *schema, struct ArrowArray *array)
{
    return PUBLIC_CALL(context, export_frame(context, frame, (destination){schema, array, NULL}));
}

risq_status risq_frame_to_arrow_device(risq_context *context, const risq_frame *frame,
                                       struct ArrowSchema *schema, struct ArrowDeviceArray *array)
{
    return PUBLIC_CALL(context, export_frame(context, frame, (destination){schema, NULL, array}));
}

/* The batch is made at once, so that only describing it again can fail later. */
typedef struct batch_stream {
    object base;
    const risq_frame *frame;
    risq_device device;
    struct ArrowArray *batch; /* NULL once it has been read */
} batch_stream;

static risq_status export_schema(risq_context *context, const risq_frame *frame,
                                 struct ArrowSchema *schema)
{
    struct ArrowSchema *built;
    TRY(describe_frame(context, frame, &built));
    *schema = publish_schema(built);
    return RISQ_OK;
}

/* The consumer may call from any thread, so this has a context of its own. */
static int stream_schema(const batch_stream *stream, struct ArrowSchema *schema)
{
    risq_context *context = NULL;
    risq_status status = risq_context_create(&context);
    if (status == RISQ_OK)
        status = PUBLIC_CALL(context, export_schema(context, stream->frame, schema));
    risq_context_free(context);
    return status == RISQ_OK ? 0 : ENOMEM;
}

static struct ArrowDeviceArray stream_next(batch_stream *stream)
{
    struct ArrowArray *batch = stream->batch;
    stream->batch = NULL;
    return batch ? publish_on(stream->device, batch) : (struct ArrowDeviceArray){0};
}

static int host_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    return stream_schema(stream->private_data, schema);
}

static int device_schema(struct ArrowDeviceArrayStream *stream, struct ArrowSchema *schema)
{
    return stream_schema(stream->private_data, schema);
}

static int host_next(struct ArrowArrayStream *stream, struct ArrowArray *array)
{
    *array = stream_next(stream->private_data).array;
    return 0;
}

static int device_next(struct ArrowDeviceArrayStream *stream, struct ArrowDeviceArray *array)
{
    *array = stream_next(stream->private_data);
    return 0;
}

static const char *host_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return NULL;
}

static const char *device_error(struct ArrowDeviceArrayStream *stream)
{
    (void)stream;
    return NULL;
}

static void host_release(struct ArrowArrayStream *stream)
{
    release(stream->private_data);
    stream->release = NULL;
}

static void device_release(struct ArrowDeviceArrayStream *stream)
{
    release(stream->private_data);
    stream->release = NULL;
}

/* One of the two streams is NULL. */
static risq_status export_stream(risq_context *context, const risq_frame *frame,
                                 struct ArrowArrayStream *host,
                                 struct ArrowDeviceArrayStream *device)
{
    REQUIRE(context, frame);
    TRY(require_dense(context, frame));
    if (!host && !device)
        return FAIL(context, RISQ_INVALID, "stream must not be NULL");
    batch_stream *made;
    TRY(NEW_OBJECT(context, made));
    made->frame = frame;
    made->device = host ? RISQ_HOST : frame->device;
    TRY(adopt(context, made, frame));
    TRY(build_frame(context, frame, made->device, &made->batch));
    TRY(adopt(context, made, made->batch->private_data));
    retain(made);
    if (host)
        *host = (struct ArrowArrayStream){host_schema, host_next, host_error, host_release, made};
    else
        *device = (struct ArrowDeviceArrayStream){foreign_device_type(made->device),
                                                  device_schema,
                                                  device_next,
                                                  device_error,
                                                  device_release,
                                                  made};
    return RISQ_OK;
}

risq_status risq_frame_to_arrow_stream(risq_context *context, const risq_frame *frame,
                                       struct ArrowArrayStream *stream)
{
    return PUBLIC_CALL(context, export_stream(context, frame, stream, NULL));
}

risq_status risq_frame_to_arrow_device_stream(risq_context *context, const risq_frame *frame,
                                              struct ArrowDeviceArrayStream *stream)
{
    return PUBLIC_CALL(context, export_stream(context, frame, NULL, stream));
}
