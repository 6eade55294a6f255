#include "features/partition.h"

#include "features/ops.h"
#include "primitives/primitives.h"

risq_status partition_create(risq_context *context, const timeline *line, const int32_t *by_time,
                             const risq_column *const *keys, int64_t key_count, partition *sorted)
{
    int64_t count = line->time->rows;
    *sorted = (partition){.count = count, .tick = line->tick};
    TRY(SCRATCH(context, sorted->order, count));
    TRY(copy_memory(context, sorted->order, by_time, count * (int64_t)sizeof(int32_t)));
    grouping groups;
    selection starts;
    TRY(group_rows(context, keys, key_count, sorted->order, count, &groups));
    TRY(select_rows(context, groups.starts, count, &starts));
    sorted->groups_before = groups.starts;
    sorted->group_starts = starts.rows;
    sorted->missing_key = groups.missing;
    TRY(SCRATCH(context, sorted->places, count));
    TRY(SCRATCH(context, sorted->times, count));
    return RUN(context, features, gather_times, .time = line->time->view, .order = sorted->order,
               .times = sorted->times, .places = sorted->places, .count = count);
}

risq_status source_create(risq_context *context, const partition *sorted,
                          const risq_column *condition, window_source *source)
{
    *source = (window_source){.sorted = sorted, .count = sorted->count, .rows = sorted->order};
    if (!condition)
        return RISQ_OK;
    int32_t *flags;
    int32_t *rows;
    selection kept;
    TRY(SCRATCH(context, flags, sorted->count + 1));
    TRY(RUN(context, features, flag_matches, .condition = condition->view, .order = sorted->order,
            .flags = flags, .count = sorted->count));
    TRY(select_rows(context, flags, sorted->count, &kept));
    TRY(SCRATCH(context, rows, kept.count));
    *source = (window_source){sorted, kept.count, rows, kept.rows, flags};
    return GATHER(context, rows, sorted->order, kept.rows, kept.count);
}

/* The greatest whole number of ticks that is less than `length`. */
static uint64_t greatest_age_under(duration length, duration tick)
{
    duration age = (length - 1) / tick;
    return age < (duration)UINT64_MAX ? (uint64_t)age : UINT64_MAX;
}

reach reach_of(const window_extent *extent, duration tick)
{
    reach limits = {.oldest = UINT64_MAX,
                    .rows = extent->rows,
                    .is_delayed = extent->delay > 0,
                    .with_self = extent->with_self};
    if (extent->length > 0)
        limits.oldest = greatest_age_under(extent->delay + extent->length, tick);
    if (limits.is_delayed)
        limits.most_recent = greatest_age_under(extent->delay, tick);
    return limits;
}

risq_status find_spans(risq_context *context, const window_source *source,
                       const window_extent *extent, span *spans)
{
    const partition *sorted = source->sorted;
    return RUN(context, features, find_spans, .times = sorted->times,
               .groups_before = sorted->groups_before, .group_starts = sorted->group_starts,
               .kept_before = source->kept_before, .limits = reach_of(extent, sorted->tick),
               .spans = spans, .count = sorted->count);
}
