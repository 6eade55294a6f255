/* Making sparse rows dense, a block at a time. A block is filled with the absent value once; each
 * visit writes its rows' entries and then erases them, so it costs only as much as they do. */
#include "column/sparse.h"

enum { HOST_BLOCK_BYTES = 32 << 20, CARD_BLOCK_BYTES = 256 << 20, HEIGHT_STEP = 256 };

/* Slot 0 stands for every feature that is not wanted. */
typedef struct dense_block {
    const risq_frame *source;
    int32_t *host_slots;
    int32_t slot_count;
    buffer *values;
    scatter_entries_args scatter;
} dense_block;

static risq_status assign_slots(risq_context *context, const risq_frame *frame,
                                const int32_t *wanted, int64_t wanted_count, dense_block *block)
{
    *block = (dense_block){.source = frame, .slot_count = 1};
    TRY(HOST_SCRATCH(context, block->host_slots, frame->width));
    for (int64_t i = 0; i < wanted_count; i++)
        block->host_slots[wanted[i]] = block->slot_count++;
    return UPLOAD(context, block->scatter.slots, block->host_slots, frame->width);
}

static risq_status allocate_block(risq_context *context, dense_block *block, int64_t height)
{
    int64_t cells = block->slot_count * height;
    TRY(buffer_create(context, cells * (int64_t)sizeof(float), &block->values));
    block->scatter.block = block->values->memory;
    block->scatter.height = height;
    block->scatter.absent = narrow_real(block->source->sparse->absent);
    return RUN(context, column, fill_floats, .target = block->scatter.block,
               .value = block->scatter.absent, .count = cells);
}

static risq_status frame_of_block(risq_context *context, const dense_block *block, int64_t rows,
                                  const risq_frame **frame)
{
    risq_frame *made;
    TRY(frame_create(context, rows, context->device, &made));
    for (int64_t i = 0; i < block->source->width; i++) {
        risq_column *column;
        TRY(column_wrap(context, RISQ_FLOAT32, rows, block->values, &column));
        column->view.values = block->scatter.block + block->host_slots[i] * block->scatter.height;
        TRY(frame_add(context, made, block->source->names[i], column));
    }
    *frame = made;
    return RISQ_OK;
}

static risq_status scatter(risq_context *context, const dense_block *block, int64_t first,
                           int64_t count, bool erases)
{
    scatter_entries_args args = block->scatter;
    args.rows = sparse_view_of(block->source->sparse);
    args.rows.starts += first;
    args.count = count;
    args.erases = erases;
    return RUN_WITH(context, column, scatter_entries, &args);
}

risq_status visit_dense_blocks(risq_context *context, const risq_frame *frame,
                               const int32_t *wanted, int32_t wanted_count, block_visitor *visit,
                               void *state)
{
    scope_mark mark = scope_open(context);
    dense_block block;
    const risq_frame *dense = NULL;
    TRY(assign_slots(context, frame, wanted, wanted_count, &block));
    int64_t bytes = context->device == RISQ_HOST ? HOST_BLOCK_BYTES : CARD_BLOCK_BYTES;
    int64_t steps =
        ceiling_division(bytes / (int64_t)sizeof(float), (int64_t)block.slot_count * HEIGHT_STEP);
    int64_t height = MIN(steps * HEIGHT_STEP, frame->rows);
    TRY(allocate_block(context, &block, height));
    int64_t first = 0;
    do {
        int64_t count = MIN(height, frame->rows - first);
        if (!dense || dense->rows != count)
            TRY(frame_of_block(context, &block, count, &dense));
        scope_mark visited = scope_open(context);
        TRY(scatter(context, &block, first, count, false));
        TRY(visit(context, state, dense, first));
        TRY(scatter(context, &block, first, count, true));
        scope_close(context, visited);
        first += count;
    } while (first < frame->rows);
    scope_close(context, mark);
    return RISQ_OK;
}
