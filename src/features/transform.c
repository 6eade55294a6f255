/* Computing a set of features over whole tables. */
#include "features/pieces.h"
#include "features/sources.h"
#include "features/sweep.h"
#include "features/windows.h"

static risq_status run_schedule(risq_context *context, const risq_features *features,
                                binding *bound, const schedule *order, risq_type type,
                                bool reviews_sources)
{
    scope_mark mark = scope_open(context);
    timeline *lines;

    TRY(make_timelines(context, features, bound, &lines));
    if (reviews_sources)
        review_sources(context, features, lines);
    TRY(compute_windows(context, bound, order, lines, type));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status features_run_windows(risq_context *context, const risq_features *features,
                                 binding *bound)
{
    schedule order;
    TRY(schedule_windows(context, bound->graph, all_expressions(bound->graph), &order));
    return run_schedule(context, features, bound, &order, RISQ_FLOAT64, false);
}

/* Each piece has a binding of its own, which holds its inner windows until it is done. `columns`
 * is by feature, and `keeper` keeps them. */
static risq_status compute_piece(risq_context *context, const risq_features *features,
                                 const risq_frame *const *tables, const piece_plan *plan,
                                 int32_t number, risq_frame *keeper, const risq_column **columns)
{
    expression_list piece = plan->pieces[number];
    scope_mark mark = scope_open(context);
    schedule order = plan->whole;
    binding *bound;
    TRY(bind_tables(context, features->graph, tables, features->may_be_text, NULL, &bound));
    if (plan->count > 1)
        TRY(schedule_windows(context, features->graph, piece, &order));
    if (order.tasks.count > 0)
        TRY(run_schedule(context, features, bound, &order, features->type,
                         number + 1 == plan->count));
    TRY(evaluate_listed(context, bound, piece, features->type, columns));
    for (int32_t i = 0; i < piece.count; i++) {
        const risq_column **column = &columns[listed_expression(piece, i)];
        if (plan->count > 1)
            TRY(column_move(context, *column, plan->home, column));
        TRY(adopt(context, keeper, *column));
    }
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status compute(risq_context *context, const risq_features *features,
                           const risq_frame *const *tables, const piece_plan *plan,
                           const risq_frame **result)
{
    risq_frame *made;
    const risq_column **columns;
    risq_device device = plan->count > 1 ? plan->home : context->device;
    TRY(frame_create(context, tables[EVENTS_TABLE]->rows, device, &made));
    TRY(HOST_SCRATCH(context, columns, features->count));
    for (int32_t i = 0; i < plan->count; i++)
        TRY(compute_piece(context, features, tables, plan, i, made, columns));
    for (int64_t i = 0; i < features->count; i++)
        TRY(frame_add(context, made, features->names[i], columns[i]));
    return frame_move(context, made, plan->home, result);
}

risq_status features_compute(risq_context *context, const risq_features *features,
                             const risq_frame *events, const risq_frame **result)
{
    return features_compute_with(context, features, events, NULL, 0, result);
}

risq_status features_compute_with(risq_context *context, const risq_features *features,
                                  const risq_frame *events, const risq_source *sources,
                                  int64_t source_count, const risq_frame **result)
{
    const risq_frame **tables;
    piece_plan plan;
    TRY(arrange_tables(context, features, events, sources, source_count, &tables));
    TRY(plan_pieces(context, features, tables, context->device, false, &plan));
    return IN_STAGE(context, "features", compute(context, features, tables, &plan, result));
}

double features_cpu_seconds(const risq_features *features, int64_t rows)
{
    const double window_seconds = 30e-9;
    const double node_seconds = 2e-9;
    double seconds = 0;
    for (int32_t i = 0; i < features->graph->node_count; i++)
        seconds += features->graph->nodes[i].operation == DO_WINDOW ? window_seconds : node_seconds;
    return seconds * (double)rows;
}

risq_status start_transform(risq_context *context, const risq_features *features,
                            const risq_frame *events, const risq_source *sources,
                            int64_t source_count, const risq_frame ***tables)
{
    REQUIRE(context, features);
    REQUIRE(context, events);
    TRY(arrange_tables(context, features, events, sources, source_count, tables));
    int64_t rows = 0;
    risq_device data = RISQ_HOST;
    for (int64_t i = 0; i <= features->source_count; i++) {
        rows = MAX(rows, (*tables)[i]->rows);
        data = data == RISQ_HOST ? (*tables)[i]->device : data;
    }
    return choose_device(context, data, features_cpu_seconds(features, rows));
}

static risq_status transform(risq_context *context, const risq_features *features,
                             const risq_frame *events, const risq_source *sources,
                             int64_t source_count, risq_frame **result)
{
    const risq_frame **tables;
    const risq_frame *computed;
    piece_plan plan;
    char size[BYTES_TEXT_SIZE];
    TRY(start_transform(context, features, events, sources, source_count, &tables));
    TRY(plan_pieces(context, features, tables, events->device, true, &plan));
    if (plan.home != events->device)
        warn(context,
             "the features take %s, which leaves their card too little room, so they are returned "
             "on the host",
             format_bytes(plan.need.output, size));
    if (needs_sweep(context, features, tables, &plan))
        TRY(sweep_to_host(context, features, tables, &computed));
    else
        TRY(IN_STAGE(context, "features", compute(context, features, tables, &plan, &computed)));
    return hand_over(context, computed, result);
}

risq_status risq_features_transform(risq_context *context, const risq_features *features,
                                    const risq_frame *events, risq_frame **result)
{
    return PUBLIC_CALL(context, transform(context, features, events, NULL, 0, result));
}

risq_status risq_features_transform_with(risq_context *context, const risq_features *features,
                                         const risq_frame *events, const risq_source *sources,
                                         int64_t source_count, risq_frame **result)
{
    return PUBLIC_CALL(context,
                       transform(context, features, events, sources, source_count, result));
}
