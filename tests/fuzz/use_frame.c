#include "use.h"

static volatile size_t sink;

void read_memory(const void *memory, int64_t size)
{
    if (size > 0)
        sink = ((const uint8_t *)memory)[0] + ((const uint8_t *)memory)[size - 1];
}

void read_texts(const char *const *texts, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        sink = strlen(texts[i]);
}

void read_frame(const fuzzing *f, const risq_frame *frame)
{
    read_texts(frame->names, frame->width);
    for (int64_t i = 0; i < frame->width; i++) {
        const risq_column *column = frame->columns[i];
        EXPECT(column->rows == frame->rows);
        for (int64_t row = 0; row < frame->rows; row++) {
            if (!view_is_valid(&column->view, row))
                continue;
            if (column->view.type == RISQ_TEXT) {
                int64_t code = view_integer(&column->view, row);
                EXPECT(code >= 0 && code < column->dictionary->count);
            } else {
                sink = view_real(&column->view, row) > 0;
            }
        }
    }
}
