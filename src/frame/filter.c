#include "frame/filter.h"

#include "frame/call.h"
#include "frame/compute.h"
#include "frame/group.h"
#include "primitives/ops.h"
#include "risq/frame_operations.h"

risq_status list_true_rows(risq_context *context, const column_view *condition, int64_t count,
                           selection *chosen)
{
    int64_t words = ceiling_division(count, MARKS_IN_WORD);
    uint32_t *marks;
    int32_t *tallies;
    TRY(SCRATCH(context, marks, words));
    TRY(SCRATCH(context, tallies, words + 1));
    TRY(RUN(context, frame, mark_true, .condition = *condition, .marks = marks, .tallies = tallies,
            .rows = count, .count = words));
    return select_marked(context, marks, tallies, words, chosen);
}

static risq_status finish_with_true_rows(risq_context *context, const risq_frame *frame,
                                         column_view condition, risq_device home,
                                         risq_frame **result)
{
    selection chosen;
    TRY(list_true_rows(context, &condition, frame->rows, &chosen));
    if (chosen.count < frame->rows)
        TRY(frame_take_ascending(context, frame, chosen.rows, chosen.count, &frame));
    return finish_frame_call(context, frame, home, result);
}

static risq_status filter(risq_context *context, const risq_frame *frame, const char *condition,
                          risq_frame **result)
{
    risq_device home;
    const risq_column *values;
    REQUIRE(context, condition);
    TRY(start_frame_call(context, &frame, 0, &home));
    TRY(compute_column(context, frame, "filter", condition, &values));
    if (!type_is_number(values->view.type))
        return FAIL(
            context, RISQ_INVALID,
            "filter: a condition is needed, and \"%.200s\" is %s. Compare it with something.",
            condition, type_name(values->view.type));
    return finish_with_true_rows(context, frame, values->view, home, result);
}

risq_status risq_frame_filter(risq_context *context, const risq_frame *frame, const char *condition,
                              risq_frame **result)
{
    return PUBLIC_CALL(context, filter(context, frame, condition, result));
}

static risq_status filter_by(risq_context *context, const risq_frame *frame,
                             const risq_column *mask, risq_frame **result)
{
    risq_device home;
    REQUIRE(context, mask);
    TRY(start_frame_call(context, &frame, 0, &home));
    if (mask->view.type != RISQ_BOOL && !mask->is_untyped)
        return FAIL(context, RISQ_INVALID,
                    "a mask must be bool, not %s. To choose rows by their numbers, use take.",
                    type_name(mask->view.type));
    if (mask->rows != frame->rows)
        return FAIL(context, RISQ_INVALID, "the mask has %lld rows, and the frame has %lld",
                    (long long)mask->rows, (long long)frame->rows);
    TRY(column_move(context, mask, context->device, &mask));
    return finish_with_true_rows(context, frame, mask->view, home, result);
}

risq_status risq_frame_filter_by(risq_context *context, const risq_frame *frame,
                                 const risq_column *mask, risq_frame **result)
{
    return PUBLIC_CALL(context, filter_by(context, frame, mask, result));
}

/* The named columns, or with a count of 0 all of them. */
static risq_status list_subset(risq_context *context, const risq_frame *frame,
                               const char *const *names, int64_t *count, sort_key **subset)
{
    TRY(check_list(context, "names", names, *count));
    if (*count == 0) {
        names = frame->names;
        *count = frame->width;
    }
    TRY(HOST_SCRATCH(context, *subset, *count));
    for (int64_t i = 0; i < *count; i++) {
        REQUIRE(context, names[i]);
        TRY(frame_require(context, frame, names[i], &(*subset)[i].column));
    }
    return RISQ_OK;
}

static risq_status drop_nulls(risq_context *context, const risq_frame *frame,
                              const char *const *names, int64_t count, risq_frame **result)
{
    risq_device home;
    sort_key *subset;
    uint8_t *flags;
    TRY(start_frame_call(context, &frame, 0, &home));
    TRY(list_subset(context, frame, names, &count, &subset));
    TRY(SCRATCH(context, flags, frame->rows));
    TRY(fill_memory(context, flags, 1, frame->rows));
    for (int64_t i = 0; i < count; i++)
        if (column_may_be_missing(subset[i].column))
            TRY(RUN(context, frame, unflag_missing, .values = subset[i].column->view,
                    .flags = flags, .count = frame->rows));
    return finish_with_true_rows(context, frame, view_of_flags(flags), home, result);
}

risq_status risq_frame_drop_nulls(risq_context *context, const risq_frame *frame,
                                  const char *const *names, int64_t count, risq_frame **result)
{
    return PUBLIC_CALL(context, drop_nulls(context, frame, names, count, result));
}

static risq_status drop_duplicates(risq_context *context, const risq_frame *frame,
                                   const char *const *names, int64_t count, bool keep_last,
                                   risq_frame **result)
{
    risq_device home;
    sort_key *subset;
    uint8_t *flags;
    TRY(start_frame_call(context, &frame, SORT_SECONDS_A_ROW, &home));
    TRY(list_subset(context, frame, names, &count, &subset));
    TRY(ZEROED_SCRATCH(context, flags, frame->rows));
    scope_mark mark = scope_open(context);
    int32_t *order;
    grouping groups;
    TRY(arrange_rows(context, subset, count, NULL, frame->rows, &order, &groups));
    TRY(RUN(context, frame, flag_group_ends, .order = order, .starts = groups.starts,
            .flags_last = keep_last, .flags = flags, .count = frame->rows));
    scope_close(context, mark);
    return finish_with_true_rows(context, frame, view_of_flags(flags), home, result);
}

risq_status risq_frame_drop_duplicates(risq_context *context, const risq_frame *frame,
                                       const char *const *names, int64_t count, bool keep_last,
                                       risq_frame **result)
{
    return PUBLIC_CALL(context, drop_duplicates(context, frame, names, count, keep_last, result));
}
