#include "column/frame.h"

#include <stdio.h>

#include "core/names.h"

risq_status frame_create(risq_context *context, int64_t rows, risq_device device,
                         risq_frame **frame)
{
    risq_frame *made;
    TRY(check_rows(context, rows));
    TRY(NEW_OBJECT(context, made));
    TRY(dictionary_create(context, &made->index));
    TRY(adopt(context, made, made->index));
    made->rows = rows;
    made->device = device;
    *frame = made;
    return RISQ_OK;
}

risq_status frame_add(risq_context *context, risq_frame *frame, const char *name,
                      const risq_column *column)
{
    int64_t size = (int64_t)strlen(name);
    if (dictionary_find(frame->index, name, size) >= 0)
        return FAIL(context, RISQ_INVALID, "two columns are named \"%.200s\". Rename one.", name);
    if (column && column->rows != frame->rows)
        return FAIL(context, RISQ_INVALID,
                    "column \"%.200s\" has %lld rows, and the others have %lld", name,
                    (long long)column->rows, (long long)frame->rows);
    if (column && column->device != frame->device)
        return FAIL(context, RISQ_INVALID,
                    "column \"%.200s\" is on another device than the others. Move them to one.",
                    name);
    int32_t index;
    TRY(GROW_ARRAY(context, frame, frame->names, frame->width));
    TRY(GROW_ARRAY(context, frame, frame->columns, frame->width));
    TRY(owned_text(context, frame, name, &frame->names[frame->width]));
    TRY(adopt(context, frame, column));
    TRY(dictionary_add(context, frame->index, name, size, &index));
    frame->columns[frame->width++] = column;
    return RISQ_OK;
}

risq_status frame_add_numbered(risq_context *context, risq_frame *frame, const risq_column *column)
{
    char name[24];
    snprintf(name, sizeof name, "x%lld", (long long)frame->width);
    return frame_add(context, frame, name, column);
}

risq_status frame_add_new(risq_context *context, risq_frame *frame, const char *name,
                          risq_type type, void *pointer)
{
    risq_column *column;
    TRY(column_allocate(context, type, frame->rows, &column));
    memcpy(pointer, &column->values->memory, sizeof column->values->memory);
    return frame_add(context, frame, name, column);
}

risq_status upload_views(risq_context *context, const risq_frame *frame, const int32_t *columns,
                         int64_t count, const column_view **uploaded)
{
    column_view *views;
    TRY(HOST_SCRATCH(context, views, count));
    for (int64_t i = 0; i < count; i++)
        views[i] = frame->columns[columns ? columns[i] : i]->view;
    return UPLOAD(context, *uploaded, views, count);
}

static bool columns_share_values(const risq_column *a, const risq_column *b)
{
    const column_view *left = &a->view, *right = &b->view;
    return left->values == right->values && left->validity == right->validity &&
           left->stride == right->stride && left->first_bit == right->first_bit &&
           left->type == right->type && a->dictionary == b->dictionary;
}

bool frames_share_values(const risq_frame *a, const risq_frame *b)
{
    bool share = a->rows == b->rows && a->width == b->width && a->device == b->device &&
                 a->sparse == b->sparse;
    for (int64_t i = 0; share && i < a->width; i++)
        share = strcmp(a->names[i], b->names[i]) == 0 &&
                (a->sparse || columns_share_values(a->columns[i], b->columns[i]));
    return share;
}

risq_status require_dense(risq_context *context, const risq_frame *frame)
{
    if (frame->sparse)
        return FAIL(context, RISQ_INVALID,
                    "the table is sparse, and only a model's features can be. Make it dense.");
    return RISQ_OK;
}

const risq_column *frame_find(const risq_frame *frame, const char *name)
{
    return risq_frame_column(frame, dictionary_find(frame->index, name, (int64_t)strlen(name)));
}

risq_status frame_place(risq_context *context, const risq_frame *frame, const char *name,
                        int64_t *place)
{
    *place = dictionary_find(frame->index, name, (int64_t)strlen(name));
    if (*place >= 0)
        return RISQ_OK;
    suggestion search = {.wrong = name};
    for (int64_t i = 0; i < frame->width; i++)
        suggestion_offer(&search, frame->names[i]);
    return fail_unknown_name(context, "column", &search);
}

risq_status frame_require(risq_context *context, const risq_frame *frame, const char *name,
                          const risq_column **column)
{
    int64_t place;
    TRY(require_dense(context, frame));
    TRY(frame_place(context, frame, name, &place));
    *column = frame->columns[place];
    return RISQ_OK;
}

static risq_status create(risq_context *context, const char *const *names,
                          const risq_column *const *columns, int64_t count, risq_frame **frame)
{
    if (count < 0)
        return FAIL(context, RISQ_INVALID, "count must not be negative");
    for (int64_t i = 0; i < count; i++) {
        REQUIRE(context, names);
        REQUIRE(context, columns);
        REQUIRE(context, names[i]);
        REQUIRE(context, columns[i]);
    }
    risq_frame *made;
    TRY(frame_create(context, count ? columns[0]->rows : 0, count ? columns[0]->device : RISQ_HOST,
                     &made));
    for (int64_t i = 0; i < count; i++)
        TRY(frame_add(context, made, names[i], columns[i]));
    return hand_over(context, made, frame);
}

risq_status risq_frame_create(risq_context *context, const char *const *names,
                              const risq_column *const *columns, int64_t count, risq_frame **frame)
{
    return PUBLIC_CALL(context, create(context, names, columns, count, frame));
}

static risq_status get(risq_context *context, const risq_frame *frame, const char *name,
                       risq_column **column)
{
    REQUIRE(context, frame);
    REQUIRE(context, name);
    const risq_column *found;
    TRY(frame_require(context, frame, name, &found));
    return hand_over(context, found, column);
}

risq_status risq_frame_get(risq_context *context, const risq_frame *frame, const char *name,
                           risq_column **column)
{
    return PUBLIC_CALL(context, get(context, frame, name, column));
}

void risq_frame_free(risq_frame *frame)
{
    release(frame);
}

int64_t risq_frame_rows(const risq_frame *frame)
{
    return frame->rows;
}

int64_t risq_frame_width(const risq_frame *frame)
{
    return frame->width;
}

risq_device risq_frame_device(const risq_frame *frame)
{
    return frame->device;
}

const char *risq_frame_name(const risq_frame *frame, int64_t index)
{
    return index >= 0 && index < frame->width ? frame->names[index] : NULL;
}

const risq_column *risq_frame_column(const risq_frame *frame, int64_t index)
{
    return index >= 0 && index < frame->width ? frame->columns[index] : NULL;
}
