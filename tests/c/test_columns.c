#include <stdio.h>

#include "check.h"
#include "column/dlpack_abi.h"
#include "column/frame.h"
#include "risq/interchange.h"

enum { ROWS = 9001, TEXT_SIZE = 32 };

/* A column on the current device. `valid` may be NULL. */
static risq_status make_column(risq_context *context, risq_type type, const void *values,
                               const uint8_t *valid, int64_t rows, const risq_column **column)
{
    buffer *uploaded;
    risq_column *made;
    TRY(buffer_upload(context, values, rows * type_width(type), &uploaded));
    TRY(column_wrap(context, type, rows, uploaded, &made));
    *column = made;
    if (!valid)
        return RISQ_OK;
    uint8_t *flags;
    TRY(UPLOAD(context, flags, valid, rows));
    return column_set_flags(context, made, flags);
}

static risq_status make_text(risq_context *context, risq_context *caller, const char *const *texts,
                             int64_t rows, const risq_column **column)
{
    risq_column *made;
    CHECK_OK(risq_column_create_text(caller, texts, rows, &made));
    TRY(keep(context, made));
    return column_move(context, made, context->device, column);
}

static void spell(const risq_column *column, int64_t row, char *text)
{
    const column_view *view = &column->view;
    int64_t size;
    if (is_nan(view_real(view, row))) {
        snprintf(text, TEXT_SIZE, "null");
    } else if (view->type == RISQ_TEXT) {
        const char *bytes =
            dictionary_entry(column->dictionary, (int32_t)view_integer(view, row), &size);
        snprintf(text, TEXT_SIZE, "%.*s", (int)size, bytes);
    } else if (type_is_real(view->type)) {
        snprintf(text, TEXT_SIZE, "%.9g", view_real(view, row));
    } else {
        snprintf(text, TEXT_SIZE, "%lld", (long long)view_integer(view, row));
    }
}

/* `expected` is the type and then the values, with spaces between. */
static risq_status expect(risq_context *context, const risq_column *column, const char *expected)
{
    char actual[512];
    TRY(column_move(context, column, RISQ_HOST, &column));
    int used = snprintf(actual, sizeof actual, "%s", type_name(column->view.type));
    for (int64_t row = 0; row < column->rows; row++) {
        char text[TEXT_SIZE];
        spell(column, row, text);
        used += snprintf(actual + used, sizeof actual - (size_t)used, " %s", text);
    }
    if (strcmp(actual, expected) != 0)
        return FAIL(context, RISQ_INVALID, "expected \"%s\", got \"%s\"", expected, actual);
    return RISQ_OK;
}

static risq_status slices_and_takes_keep_values_and_nulls(risq_context *context,
                                                          risq_context *caller)
{
    (void)caller;
    static int16_t values[ROWS];
    static uint8_t valid[ROWS];
    static int32_t rows[ROWS];
    const int64_t skipped = 13;
    uint64_t seed = 1;
    for (int i = 0; i < ROWS; i++) {
        values[i] = (int16_t)(next_random(&seed) % 30000);
        valid[i] = next_random(&seed) % 4 != 0;
        rows[i] = (int32_t)(next_random(&seed) % (ROWS - skipped));
    }
    const risq_column *column;
    int32_t *order;
    TRY(make_column(context, RISQ_INT16, values, valid, ROWS, &column));
    TRY(UPLOAD(context, order, rows, ROWS));
    TRY(column_slice(context, column, 6, ROWS - 6, &column));
    TRY(column_slice(context, column, skipped - 6, ROWS - skipped, &column));
    TRY(column_take(context, column, order, ROWS, &column));
    TRY(column_move(context, column, RISQ_HOST, &column));
    for (int i = 0; i < ROWS; i++) {
        CHECK(view_is_valid(&column->view, i) == valid[rows[i] + skipped]);
        CHECK(view_integer(&column->view, i) == values[rows[i] + skipped]);
    }
    return RISQ_OK;
}

static risq_status join(risq_context *context, const risq_column *first, const risq_column *second,
                        const char *expected)
{
    const risq_column *whole;
    TRY(column_concatenate(context, (const risq_column *[]){first, second}, 2, &whole));
    return expect(context, whole, expected);
}

static risq_status concatenation_finds_a_type_for_both(risq_context *context, risq_context *caller)
{
    const risq_column *bytes, *large, *reals, *dates, *seconds, *words, *others, *none;
    TRY(make_column(context, RISQ_INT8, (int8_t[]){-7, 0, 7}, (uint8_t[]){1, 0, 1}, 3, &bytes));
    TRY(make_column(context, RISQ_UINT64, (uint64_t[]){(UINT64_C(1) << 53) + 1}, NULL, 1, &large));
    TRY(make_column(context, RISQ_FLOAT32, (float[]){0.5f}, NULL, 1, &reals));
    TRY(make_column(context, RISQ_DATE, (int32_t[]){-1, 2}, NULL, 2, &dates));
    TRY(make_column(context, RISQ_TIME_S, (int64_t[]){5}, NULL, 1, &seconds));
    TRY(make_text(context, caller, (const char *[]){"007", NULL, "7"}, 3, &words));
    TRY(make_text(context, caller, (const char *[]){"7", "x"}, 2, &others));
    TRY(column_slice(context, reals, 1, 0, &none));
    TRY(join(context, bytes, bytes, "int8 -7 null 7 -7 null 7"));
    TRY(join(context, bytes, large, "int64 -7 null 7 9007199254740993"));
    TRY(join(context, reals, bytes, "float64 0.5 -7 null 7"));
    TRY(join(context, dates, seconds, "time[s] -86400 172800 5"));
    TRY(join(context, words, others, "text 007 null 7 7 x"));
    TRY(join(context, none, words, "text 007 null 7"));
    TRY(join(context, bytes, words, "text -7 null 7 007 null 7"));

    const risq_column *whole;
    TRY(column_concatenate(context, (const risq_column *[]){bytes, words}, 2, &whole));
    TRY(column_move(context, whole, RISQ_HOST, &whole));
    CHECK(view_integer(&whole->view, 2) == view_integer(&whole->view, 5));
    return RISQ_OK;
}

static risq_status concatenation_refuses_to_change_a_value(risq_context *context,
                                                           risq_context *caller)
{
    (void)caller;
    const risq_column *huge, *small, *late, *fine;
    TRY(make_column(context, RISQ_UINT64, (uint64_t[]){1, UINT64_MAX}, NULL, 2, &huge));
    TRY(make_column(context, RISQ_INT8, (int8_t[]){-1}, NULL, 1, &small));
    TRY(make_column(context, RISQ_DATE, (int32_t[]){200000}, NULL, 1, &late));
    TRY(make_column(context, RISQ_TIME_NS, (int64_t[]){0}, NULL, 1, &fine));
    CHECK(join(context, huge, small, "") && strstr(context->failure.text, "row 2 of its uint64"));
    CHECK(join(context, late, fine, "") &&
          strstr(context->failure.text, "does not fit the time[ns]"));
    CHECK(join(context, late, small, "") &&
          strstr(context->failure.text, "date in one table and int8"));
    return RISQ_OK;
}

static risq_status frames_refuse_columns_that_do_not_match(risq_context *context,
                                                           risq_context *caller)
{
    const risq_column *two, *one;
    risq_frame *frame;
    risq_column *found;
    TRY(make_column(context, RISQ_INT8, (int8_t[]){1, 2}, NULL, 2, &two));
    TRY(column_slice(context, two, 0, 1, &one));
    const char *names[] = {"amount", "user", "amount"};
    const risq_column *columns[] = {two, two, two};
    CHECK_FAILS(risq_frame_create(caller, names, columns, 3, &frame), RISQ_INVALID,
                "two columns are named \"amount\"");
    CHECK_FAILS(risq_frame_create(caller, names, (const risq_column *[]){two, one}, 2, &frame),
                RISQ_INVALID, "column \"user\" has 1 row,");
    CHECK_FAILS(risq_frame_create(caller, names, NULL, 2, &frame), RISQ_INVALID,
                "columns must not");
    CHECK_FAILS(risq_column_create(caller, RISQ_INT8, "", NULL, INT64_C(1) << 31, &found),
                RISQ_INVALID, "2^31 - 1 rows");
    CHECK_OK(risq_frame_create(caller, names, columns, 2, &frame));
    TRY(keep(context, frame));
    CHECK_FAILS(risq_frame_get(caller, frame, "amuont", &found), RISQ_INVALID,
                "Did you mean \"amount\"?");
    return RISQ_OK;
}

static void count_deletion(DLManagedTensorVersioned *tensor)
{
    ++*(int *)tensor->manager_ctx;
}

typedef struct test_tensor {
    DLManagedTensorVersioned managed;
    int64_t shape[2];
    int64_t strides[2];
    int deletions;
} test_tensor;

/* Import takes a tensor over, so it must last as long as the scope's frames do. */
static risq_status make_tensor(risq_context *context, void *data, risq_device device,
                               DLDataType type, const int64_t layout[4], test_tensor **tensor)
{
    TRY(HOST_SCRATCH(context, *tensor, 1));
    test_tensor *made = *tensor;
    *made = (test_tensor){.shape = {layout[0], layout[1]}, .strides = {layout[2], layout[3]}};
    made->managed = (DLManagedTensorVersioned){
        .version = {1, 0},
        .manager_ctx = &made->deletions,
        .deleter = count_deletion,
        .dl_tensor = {data,
                      {device == RISQ_HOST ? ARROW_DEVICE_CPU : ARROW_DEVICE_CUDA, 0},
                      2,
                      type,
                      made->shape,
                      made->strides,
                      0}};
    return wait_for_device(context);
}

static const DLDataType INT32 = {kDLInt, 32, 1};

static risq_status a_matrix_moves_in_one_copy_and_a_column_alone(risq_context *context,
                                                                 risq_context *caller)
{
    static int32_t cells[ROWS][5];
    for (int i = 0; i < ROWS * 5; i++)
        cells[i / 5][i % 5] = i;
    test_tensor *tensor;
    risq_frame *frame;
    TRY(make_tensor(context, cells, RISQ_HOST, INT32, (int64_t[]){ROWS, 5, 5, 1}, &tensor));
    CHECK_OK(risq_frame_from_dlpack(caller, &tensor->managed, &frame));
    TRY(keep(context, frame));
    bool travels = context->device != RISQ_HOST;
    const risq_frame *moved;
    const risq_column *alone;
    TRY(frame_move(context, frame, context->device, &moved));
    CHECK(context->usage.bytes_uploaded == (travels ? (int64_t)sizeof cells : 0));
    CHECK(moved->columns[0]->values == moved->columns[4]->values);
    TRY(column_move(context, moved->columns[3], RISQ_HOST, &alone));
    CHECK(context->usage.bytes_downloaded == (travels ? ROWS * 4 : 0));
    for (int i = 0; i < ROWS; i++)
        CHECK(view_integer(&alone->view, i) == 5 * i + 3);
    return RISQ_OK;
}

static risq_status tensors_of_any_strides_are_shared_until_the_last_use(risq_context *context,
                                                                        risq_context *caller)
{
    int32_t *cells;
    test_tensor *tensor;
    risq_frame *frame;
    DLManagedTensorVersioned *exported;
    TRY(UPLOAD(context, cells, ((int32_t[]){0, 1, 2, 3, 4, 5}), 6));
    TRY(make_tensor(context, cells + 5, context->device, INT32, (int64_t[]){2, 2, -3, -2},
                    &tensor));
    CHECK_OK(risq_frame_from_dlpack(caller, &tensor->managed, &frame));
    TRY(keep(context, frame));
    TRY(expect(context, frame->columns[0], "int32 5 2"));
    TRY(expect(context, frame->columns[1], "int32 3 0"));
    CHECK_FAILS(risq_frame_to_dlpack(caller, frame, RISQ_DLPACK_NO_COPY, &exported), RISQ_INVALID,
                "without a copy");

    TRY(make_tensor(context, cells, context->device, INT32, (int64_t[]){3, 2, 1, 3}, &tensor));
    CHECK_OK(risq_frame_from_dlpack(caller, &tensor->managed, &frame));
    CHECK_OK(risq_frame_to_dlpack(caller, frame, RISQ_DLPACK_NO_COPY, &exported));
    risq_frame_free(frame);
    CHECK(tensor->deletions == 0 && exported->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
    CHECK(exported->dl_tensor.data == cells && exported->dl_tensor.strides[1] == 3);
    exported->deleter(exported);
    CHECK(tensor->deletions == 1);

    TRY(make_tensor(context, cells, context->device, (DLDataType){5, 64, 1},
                    (int64_t[]){1, 1, 1, 1}, &tensor));
    CHECK_FAILS(risq_frame_from_dlpack(caller, &tensor->managed, &frame), RISQ_INVALID,
                "real numbers");
    CHECK(tensor->deletions == 1);
    return RISQ_OK;
}

static void mark_array_released(struct ArrowArray *array)
{
    array->release = NULL;
}

static void mark_schema_released(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

typedef struct span {
    const void *bytes;
    int64_t size;
} span;

#define SPAN(type, ...)                                      \
    {                                                        \
        (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) \
    }

/* An array with no children, as its specification lays it out. */
typedef struct sample {
    const char *format;
    int64_t offset;
    int64_t length;
    span buffers[4];
    const struct sample *dictionary;
    const char *expected; /* the column, or else part of the error */
} sample;

/* On the current device. `shift` bytes before each buffer put it out of alignment. */
static risq_status lay_out(risq_context *context, const sample *given, int shift,
                           struct ArrowSchema *schema, struct ArrowArray *array)
{
    *schema = (struct ArrowSchema){.format = given->format, .release = mark_schema_released};
    *array = (struct ArrowArray){.length = given->length,
                                 .null_count = -1,
                                 .offset = given->offset,
                                 .release = mark_array_released};
    TRY(HOST_SCRATCH(context, array->buffers, COUNT_OF(given->buffers)));
    for (int i = 0; i < COUNT_OF(given->buffers); i++) {
        const span *part = &given->buffers[i];
        char *source, *shifted;
        if (!part->bytes)
            continue;
        TRY(UPLOAD(context, source, part->bytes, part->size));
        TRY(SCRATCH(context, shifted, part->size + shift));
        TRY(copy_memory(context, shifted + shift, source, part->size));
        array->buffers[i] = shifted + shift;
        array->n_buffers = i + 1;
    }
    if (!given->dictionary)
        return wait_for_device(context);
    TRY(HOST_SCRATCH(context, schema->dictionary, 1));
    TRY(HOST_SCRATCH(context, array->dictionary, 1));
    return lay_out(context, given->dictionary, shift, schema->dictionary, array->dictionary);
}

static const sample repeats = {
    "u", 0, 4, {SPAN(uint8_t, 0xB), SPAN(int32_t, 0, 1, 2, 2, 3), {"aba", 3}}, NULL, NULL};
static const sample distinct = {"U", 0, 2, {{0}, SPAN(int64_t, 0, 1, 2), {"xy", 2}}, NULL, NULL};
static const sample numbers = {"g", 1, 2, {{0}, SPAN(double, 9, 0.5, 1.5)}, NULL, NULL};
static const sample nothing = {"u", 0, 0, {{0}}, NULL, NULL};

// clang-format off
static const sample samples[] = {
    {"l", 9, 2, {SPAN(uint8_t, 0, 0x4), SPAN(int64_t, [9] = 1, -2)}, NULL, "int64 null -2"},
    {"b", 7, 3, {{0}, SPAN(uint8_t, 0x80, 0x2)}, NULL, "bool 1 0 1"},
    {"e", 0, 4, {{0}, SPAN(uint16_t, 0x3C00, 0xC100, 0x0001, 0x7C00)}, NULL,
     "float32 1 -2.5 5.96046448e-08 inf"},
    {"n", 0, 2, {{0}}, NULL, "float64 null null"},
    {"tdm", 0, 1, {{0}, SPAN(int64_t, 86400000)}, NULL, "time[ms] 86400000"},
    {"d:9,2,32", 0, 2, {{0}, SPAN(int32_t, 1075, -1)}, NULL, "float64 10.75 -0.01"},
    {"d:38,0", 1, 1, {{0}, SPAN(int64_t, 0, 1, -5, -1)}, NULL, "int64 -5"},
    {"d:38,0", 0, 2, {{0}, SPAN(int64_t, 0, 1, -5, -1)}, NULL, "float64 1.84467441e+19 -5"},
    {"u", 1, 3, {SPAN(uint8_t, 0xB), SPAN(int32_t, 0, 1, 3, 3, 4), {"abcd", 4}}, NULL,
     "text bc null d"},
    {"vu", 0, 2, {{0}, SPAN(int32_t, 1, 'a', 0, 0, 13, 0, 0, 1), {"-thirteenbytes", 14},
                  SPAN(int64_t, 14)}, NULL, "text a thirteenbytes"},
    {"c", 0, 5, {SPAN(uint8_t, 0xF), SPAN(int8_t, 3, 2, 1, 0, 99)}, &repeats, "text a null b a null"},
    {"i", 0, 3, {{0}, SPAN(int32_t, 1, 0, 1)}, &distinct, "text y x y"},
    {"S", 0, 2, {SPAN(uint8_t, 1), SPAN(uint16_t, 1, 7)}, &numbers, "float64 1.5 null"},
    {"i", 0, 1, {SPAN(uint8_t, 0), SPAN(int32_t, 0)}, &nothing, "text null"},
    {"c", 0, 1, {SPAN(uint8_t, 0), SPAN(int8_t, 0)}, &nothing, "text null"},
    {"f", 0, 0, {{0}}, NULL, "float32"},
};

static const sample bad_samples[] = {
    {"i", 0, 1, {{0}, SPAN(int32_t, 2)}, &distinct, "outside its dictionary"},
    {"c", 0, 1, {{0}, SPAN(int8_t, -1)}, &numbers, "outside its dictionary"},
    {"u", 0, 2, {{0}, SPAN(int32_t, 0, 9, 2), {"ab", 2}}, NULL, "outside its Arrow buffer"},
    {"l", 0, 1, {{0}}, NULL, "malformed"},
    {"tDs", 0, 1, {{0}, SPAN(int64_t, 1)}, NULL, "durations"},
    {"d:5", 0, 0, {{0}}, NULL, "not an Arrow decimal"},
};
// clang-format on

static risq_status import_sample(risq_context *context, risq_context *caller, const sample *given,
                                 int shift, risq_frame **frame, risq_status *status)
{
    struct ArrowSchema schema;
    struct ArrowDeviceArray array = {
        .device_type = context->device == RISQ_HOST ? ARROW_DEVICE_CPU : ARROW_DEVICE_CUDA};
    TRY(lay_out(context, given, shift, &schema, &array.array));
    *status = risq_frame_from_arrow_device(caller, &schema, &array, frame);
    CHECK(!array.array.release);
    return *status == RISQ_OK ? keep(context, *frame) : RISQ_OK;
}

static risq_status arrow_layouts_are_read_on_their_device(risq_context *context,
                                                          risq_context *caller)
{
    for (int i = 0; i < 2 * COUNT_OF(samples); i++) {
        risq_frame *frame;
        risq_status status;
        TRY(import_sample(context, caller, &samples[i / 2], i % 2, &frame, &status));
        CHECK_OK(status);
        CHECK(frame->device == context->device);
        TRY(expect(context, frame->columns[0], samples[i / 2].expected));
    }
    return RISQ_OK;
}

static risq_status read_sample(risq_context *context, risq_context *caller, void *state)
{
    int i = *(const int *)state;
    risq_frame *frame;
    risq_status status;
    TRY(import_sample(context, caller, &samples[i / 2], i % 2, &frame, &status));
    TRY(status);
    return expect(context, frame->columns[0], samples[i / 2].expected);
}

static risq_status an_import_of_any_layout_may_fail(risq_context *context, risq_context *caller)
{
    for (int i = 0; i < 2 * COUNT_OF(samples); i++)
        TRY(AT_EVERY_STEP(sweep_scenario(context, caller, read_sample, &i)));
    return RISQ_OK;
}

static risq_status malformed_arrow_arrays_are_refused(risq_context *context, risq_context *caller)
{
    for (int i = 0; i < COUNT_OF(bad_samples); i++) {
        risq_frame *frame;
        risq_status status;
        TRY(import_sample(context, caller, &bad_samples[i], 0, &frame, &status));
        CHECK_FAILS(status, RISQ_INVALID, bad_samples[i].expected);
    }
    return RISQ_OK;
}

/* The guarded backend takes any event. A card is given real ones by test_gpu_arrays.py. */
static risq_status pinned_and_managed_arrays_are_read_where_they_are(risq_context *context,
                                                                     risq_context *caller)
{
    const sample given = {"i", 0, 2, {{0}, SPAN(int32_t, 4, 5)}, NULL, "int32 4 5"};
    const risq_device device = context->device;
    void *event = NULL;
    struct ArrowSchema schema;
    risq_frame *frame;
    struct ArrowDeviceArray array = {.device_type = ARROW_DEVICE_CUDA_MANAGED, .device_id = -1};
    TRY(lay_out(context, &given, 0, &schema, &array.array));
    if (device == RISQ_HOST) {
        array.device_type = ARROW_DEVICE_CPU;
        array.sync_event = &event;
        CHECK_FAILS(risq_frame_from_arrow_device(caller, &schema, &array, &frame), RISQ_INVALID,
                    "sync_event");
        return RISQ_OK;
    }
    CHECK_OK(risq_frame_from_arrow_device(caller, &schema, &array, &frame));
    TRY(keep(context, frame));
    CHECK(frame->device == device);
    TRY(expect(context, frame->columns[0], given.expected));

    array.device_type = ARROW_DEVICE_CUDA_HOST;
    array.sync_event = context->backend->facts ? NULL : &event;
    TRY(use_device(context, RISQ_HOST));
    TRY(lay_out(context, &given, 0, &schema, &array.array));
    CHECK_OK(risq_frame_from_arrow_device(caller, &schema, &array, &frame));
    TRY(keep(context, frame));
    CHECK(frame->device == RISQ_HOST);
    return expect(context, frame->columns[0], given.expected);
}

static risq_status an_empty_tensor_has_no_address(risq_context *context, risq_context *caller)
{
    risq_column *empty;
    DLManagedTensorVersioned *tensor;
    TRY(column_allocate(context, RISQ_FLOAT32, 0, &empty));
    CHECK_OK(risq_column_to_dlpack(caller, empty, 0, &tensor));
    bool is_empty = !tensor->dl_tensor.data && tensor->dl_tensor.shape[0] == 0;
    tensor->deleter(tensor);
    CHECK(is_empty);
    return RISQ_OK;
}

static risq_status make_mixed_frame(risq_context *context, risq_context *caller, risq_frame **frame)
{
    const char *names[] = {"sliced", "computed", "flag", "word"};
    const risq_column *columns[4];
    TRY(make_column(context, RISQ_INT32, (int32_t[]){0, 1, 2, 3}, (uint8_t[]){1, 1, 0, 1}, 4,
                    columns));
    TRY(column_slice(context, columns[0], 1, 3, columns));
    TRY(make_column(context, RISQ_FLOAT64, (double[]){NAN, 1.5, 2}, NULL, 3, &columns[1]));
    ((risq_column *)columns[1])->nan_is_null = true;
    TRY(make_column(context, RISQ_BOOL, (uint8_t[]){1, 0, 1}, NULL, 3, &columns[2]));
    TRY(make_text(context, caller, (const char *[]){"b", "a", NULL}, 3, &columns[3]));
    TRY(frame_create(context, 3, context->device, frame));
    for (int i = 0; i < COUNT_OF(names); i++)
        TRY(frame_add(context, *frame, names[i], columns[i]));
    return wait_for_device(context);
}

static risq_status a_frame_comes_back_from_arrow_without_a_copy(risq_context *context,
                                                                risq_context *caller)
{
    risq_frame *frame, *back;
    struct ArrowDeviceArrayStream stream;
    TRY(make_mixed_frame(context, caller, &frame));
    CHECK_OK(risq_frame_to_arrow_device_stream(caller, frame, &stream));
    CHECK_OK(risq_frame_from_arrow_device_stream(caller, &stream, &back));
    TRY(keep(context, back));
    TRY(expect(context, frame_find(back, "sliced"), "int32 1 null 3"));
    TRY(expect(context, frame_find(back, "computed"), "float64 null 1.5 2"));
    TRY(expect(context, frame_find(back, "flag"), "bool 1 0 1"));
    TRY(expect(context, frame_find(back, "word"), "text b a null"));
    for (int i = 0; i < frame->width; i++) {
        const risq_column *column = frame->columns[i];
        bool is_shared = column->view.type != RISQ_BOOL;
        CHECK((back->columns[i]->view.values == column->view.values) == is_shared);
        CHECK(column->values->lent == is_shared);
    }
    return RISQ_OK;
}

static risq_status an_exported_child_outlives_its_parent(risq_context *context,
                                                         risq_context *caller)
{
    struct ArrowSchema schema;
    struct ArrowArray array;
    risq_frame *frame;
    scope_mark mark = scope_open(context);
    TRY(make_mixed_frame(context, caller, &frame));
    CHECK_OK(risq_frame_to_arrow(caller, frame, &schema, &array));
    scope_close(context, mark);
    struct ArrowArray child = *array.children[1];
    array.children[1]->release = NULL;
    array.release(&array);
    schema.release(&schema);
    CHECK(child.null_count == 1 && (*(const uint8_t *)child.buffers[0] & 7) == 6);
    CHECK(((const double *)child.buffers[1])[1] == 1.5);
    child.release(&child);
    return RISQ_OK;
}

/* Each import takes over what it is given, whichever step fails. */
static risq_status travel_by_arrow(risq_context *context, risq_context *caller, risq_frame **frame)
{
    struct ArrowSchema schema;
    struct ArrowArray array;
    struct ArrowDeviceArray on_device;
    struct ArrowArrayStream stream;
    struct ArrowDeviceArrayStream device_stream;
    CHECK_OK(risq_frame_to_arrow(caller, *frame, &schema, &array));
    risq_status status = risq_frame_from_arrow(caller, &schema, &array, frame);
    schema.release(&schema);
    CHECK(!array.release);
    TRY(status);
    TRY(keep(context, *frame));
    CHECK_OK(risq_frame_to_arrow_stream(caller, *frame, &stream));
    TRY(risq_frame_from_arrow_stream(caller, &stream, frame));
    TRY(keep(context, *frame));
    CHECK_OK(risq_frame_move(caller, *frame, frame));
    TRY(keep(context, *frame));
    CHECK_OK(risq_frame_to_arrow_device_stream(caller, *frame, &device_stream));
    TRY(risq_frame_from_arrow_device_stream(caller, &device_stream, frame));
    TRY(keep(context, *frame));
    CHECK_OK(risq_frame_to_arrow_device(caller, *frame, &schema, &on_device));
    status = risq_frame_from_arrow_device(caller, &schema, &on_device, frame);
    schema.release(&schema);
    TRY(status);
    return keep(context, *frame);
}

static risq_status travel(risq_context *context, risq_context *caller, void *start)
{
    risq_frame *frame = start;
    DLManagedTensorVersioned *tensor;
    DLManagedTensor *legacy;
    TRY(travel_by_arrow(context, caller, &frame));
    CHECK_OK(risq_column_to_dlpack(caller, frame->columns[0], 0, &tensor));
    TRY(risq_dlpack_to_legacy(caller, tensor, &legacy));
    TRY(risq_dlpack_from_legacy(caller, legacy, &tensor));
    TRY(risq_frame_from_dlpack(caller, tensor, &frame));
    TRY(keep(context, frame));
    double values[3];
    CHECK_OK(risq_column_read(caller, frame->columns[0], values));
    record_for_parity(values, sizeof values);
    return RISQ_OK;
}

static risq_status export_every_way(risq_context *context, risq_context *caller,
                                    const risq_frame *frame)
{
    struct ArrowSchema schemas[2];
    struct ArrowArray array;
    struct ArrowDeviceArray on_device;
    DLManagedTensorVersioned *tensors[3];
    risq_frame *first;
    TRY(frame_create(context, frame->rows, frame->device, &first));
    TRY(frame_add(context, first, "x", frame->columns[0]));
    CHECK_OK(risq_column_to_arrow(caller, frame->columns[0], &schemas[0], &array));
    CHECK_OK(risq_column_to_arrow_device(caller, frame->columns[0], &schemas[1], &on_device));
    CHECK_OK(risq_column_to_dlpack_grid(caller, frame->columns[0], 3, 1, 0, &tensors[0]));
    CHECK_OK(risq_frame_to_dlpack_grid(caller, first, 1, 3, 0, &tensors[1]));
    CHECK_OK(risq_frame_to_dlpack(caller, first, RISQ_DLPACK_COPY, &tensors[2]));
    CHECK(array.length == 3 && on_device.array.length == 3);
    CHECK(tensors[0]->dl_tensor.shape[0] == 3 && tensors[1]->dl_tensor.shape[2] == 3);
    array.release(&array);
    on_device.array.release(&on_device.array);
    for (int i = 0; i < COUNT_OF(schemas); i++)
        schemas[i].release(&schemas[i]);
    for (int i = 0; i < COUNT_OF(tensors); i++)
        tensors[i]->deleter(tensors[i]);
    return RISQ_OK;
}

static risq_status any_allocation_may_fail(risq_context *context, risq_context *caller)
{
    risq_frame *frame;
    risq_column *column;
    SWEEP(column, risq_column_create(caller, RISQ_FLOAT64, (double[]){1, 2, 3},
                                     (uint8_t[]){1, 0, 1}, 3, &column));
    SWEEP(column, risq_column_create_text(caller, (const char *[]){"a", NULL}, 2, &column));
    TRY(make_mixed_frame(context, caller, &frame));
    TRY(AT_EVERY_STEP(sweep_scenario(context, caller, travel, frame)));
    SWEEP(frame, risq_frame_move(caller, frame, &frame));
    return AT_EVERY_STEP(export_every_way(context, caller, frame));
}

int main(void)
{
    const test tests[] = {
        TEST(slices_and_takes_keep_values_and_nulls),
        TEST(concatenation_finds_a_type_for_both),
        TEST(concatenation_refuses_to_change_a_value),
        TEST(frames_refuse_columns_that_do_not_match),
        TEST(a_matrix_moves_in_one_copy_and_a_column_alone),
        TEST(tensors_of_any_strides_are_shared_until_the_last_use),
        TEST(arrow_layouts_are_read_on_their_device),
        TEST(an_import_of_any_layout_may_fail),
        TEST(malformed_arrow_arrays_are_refused),
        TEST(pinned_and_managed_arrays_are_read_where_they_are),
        TEST(an_empty_tensor_has_no_address),
        TEST(a_frame_comes_back_from_arrow_without_a_copy),
        TEST(an_exported_child_outlives_its_parent),
        TEST(any_allocation_may_fail),
    };
    return run_tests(tests, COUNT_OF(tests));
}
