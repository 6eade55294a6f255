#include "prep/cells.h"

bool is_row_major(const risq_frame *frame)
{
    return frame->width > 0 && frame->columns[0]->view.stride > 1;
}

risq_status begin_cells(risq_context *context, int64_t rows, bool by_rows, int64_t most,
                        cell_work *work)
{
    *work = (cell_work){.rows = rows, .is_row_major = by_rows};
    TRY(HOST_SCRATCH(context, work->views, most));
    TRY(HOST_SCRATCH(context, work->types, most));
    return HOST_SCRATCH(context, work->results, most);
}

void add_cells(cell_work *work, const risq_column *source, risq_type result)
{
    work->views[work->width] = source->view;
    work->types[work->width++] = result;
}

static risq_status allocate_matrix(risq_context *context, cell_work *work, risq_type type,
                                   cell_target *targets)
{
    int64_t width = 0, place = 0;
    for (int64_t i = 0; i < work->width; i++)
        width += work->types[i] == type;
    if (width == 0)
        return RISQ_OK;
    buffer *values;
    int64_t stride = work->is_row_major ? width : 1;
    TRY(buffer_create(context, work->rows * width * type_width(type), &values));
    for (int64_t i = 0; i < work->width; i++) {
        if (work->types[i] != type)
            continue;
        int64_t first = place++ * (work->is_row_major ? 1 : work->rows);
        TRY(column_in_matrix(context, values, first, stride, type, work->rows, &work->results[i]));
        targets[i] = (cell_target){(char *)values->memory + first * type_width(type), stride, type};
    }
    return RISQ_OK;
}

risq_status prepare_cells(risq_context *context, cell_work *work, cell_grid *grid)
{
    cell_target *targets;
    TRY(HOST_SCRATCH(context, targets, work->width));
    for (risq_type type = 0; type <= RISQ_TEXT; type++)
        TRY(allocate_matrix(context, work, type, targets));
    *grid =
        (cell_grid){.width = work->width, .rows = work->rows, .is_row_major = work->is_row_major};
    TRY(UPLOAD(context, grid->views, work->views, work->width));
    return UPLOAD(context, grid->targets, targets, work->width);
}

risq_status frame_of_cells(risq_context *context, const cell_work *work, const risq_frame **frame)
{
    risq_frame *made;
    TRY(frame_create(context, work->rows, context->device, &made));
    for (int64_t i = 0; i < work->width; i++)
        TRY(frame_add_numbered(context, made, work->results[i]));
    *frame = made;
    return RISQ_OK;
}

risq_status grid_of_frame(risq_context *context, const risq_frame *frame, cell_grid *grid)
{
    *grid = (cell_grid){
        .width = frame->width, .rows = frame->rows, .is_row_major = is_row_major(frame)};
    return upload_views(context, frame, NULL, frame->width, &grid->views);
}

risq_status lanes_create(risq_context *context, const cell_grid *grid, fold_lanes *lanes)
{
    lanes->count = grid->width * FOLD_LANES;
    TRY(ZEROED_SCRATCH(context, lanes->gathering, lanes->count));
    return HOST_SCRATCH(context, lanes->collected, lanes->count);
}

risq_status collect_lanes(risq_context *context, const fold_lanes *lanes)
{
    TRY(DOWNLOAD(context, lanes->collected, lanes->gathering, lanes->count));
    return fill_memory(context, lanes->gathering, 0,
                       lanes->count * (int64_t)sizeof *lanes->gathering);
}

risq_type real_type_for(const risq_column *column)
{
    return column->view.type == RISQ_FLOAT32 ? RISQ_FLOAT32 : RISQ_FLOAT64;
}
