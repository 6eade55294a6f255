/* select and with_columns. They are here, and not with the other operations on frames, because
 * their expressions may hold windows. */
#include "features/features.h"
#include "frame/call.h"
#include "frame/compute.h"
#include "risq/frame_operations.h"

/* A column for each expression, on the frame's device. */
static risq_status compute(risq_context *context, const risq_frame *frame,
                           const risq_named_text *expressions, int64_t count, const char *time,
                           const risq_column **columns)
{
    const risq_features *features;
    binding *bound;
    risq_features_options options;
    risq_features_defaults(&options, sizeof options);
    options.time = time;
    TRY(features_create(context, "column", expressions, count, &options, &features));
    if (time && !features->has_windows)
        warn(context,
             "time=\"%.200s\" only orders rows for windows, and there are none. It makes "
             "no column called time.",
             time);
    TRY(choose_device(context, frame->device, features_cpu_seconds(features, frame->rows)));
    TRY(bind_graph(context, features->graph, frame, true, NULL, &bound));
    if (features->has_windows)
        TRY(features_run_windows(context, features, bound));
    TRY(compute_naturally(context, bound, columns));
    for (int64_t i = 0; i < count; i++)
        TRY(column_move(context, columns[i], frame->device, &columns[i]));
    return RISQ_OK;
}

static risq_status check_time(risq_context *context, const risq_frame *frame, const char *time)
{
    return locate(context, frame_place(context, frame, time, &(int64_t){0}),
                  "time names the column that orders rows for windows (a new column called time "
                  "goes in a dict)");
}

static risq_status select_columns(risq_context *context, const risq_frame *frame,
                                  const risq_named_text *wanted, int64_t count, const char *time,
                                  bool keeps_others, risq_frame **result)
{
    TRY(check_list(context, "columns", wanted, count));
    TRY(start_in_place(context, frame));
    if (time)
        TRY(check_time(context, frame, time));
    risq_named_text *expressions;
    const risq_column **computed;
    int64_t expression_count = 0;
    TRY(HOST_SCRATCH(context, expressions, count));
    TRY(HOST_SCRATCH(context, computed, count));
    for (int64_t i = 0; i < count; i++) {
        REQUIRE(context, wanted[i].name);
        if (wanted[i].text)
            expressions[expression_count++] = wanted[i];
    }
    if (expression_count > 0)
        TRY(compute(context, frame, expressions, expression_count, time, computed));
    risq_frame *made;
    TRY(frame_create(context, frame->rows, frame->device, &made));
    for (int64_t i = 0; i < count; i++) {
        const risq_column *column;
        if (wanted[i].text)
            column = *computed++;
        else
            TRY(frame_require(context, frame, wanted[i].name, &column));
        TRY(frame_add(context, made, wanted[i].name, column));
    }
    const risq_frame *whole = made;
    if (keeps_others)
        TRY(frame_overlay(context, frame, made, &whole));
    return hand_over(context, whole, result);
}

risq_status risq_frame_select(risq_context *context, const risq_frame *frame,
                              const risq_named_text *columns, int64_t count, const char *time,
                              risq_frame **result)
{
    return PUBLIC_CALL(context,
                       select_columns(context, frame, columns, count, time, false, result));
}

risq_status risq_frame_with_columns(risq_context *context, const risq_frame *frame,
                                    const risq_named_text *columns, int64_t count, const char *time,
                                    risq_frame **result)
{
    return PUBLIC_CALL(context, select_columns(context, frame, columns, count, time, true, result));
}
