#include "features/partition.h"

#include "features/ops.h"
#include "frame/known_values.h"
#include "primitives/primitives.h"

static risq_status allocate_places(risq_context *context, int64_t count, placing *layout)
{
    TRY(SCRATCH(context, layout->times, count));
    TRY(SCRATCH(context, layout->key_starts, count));
    return SCRATCH(context, layout->places, count);
}

risq_status evaluate_keys(risq_context *context, binding *bound, int32_t list, keyed_table *table)
{
    const node *nodes = bound->graph->nodes;
    for (; list != NO_OPERAND; list = nodes[list].operands[0]) {
        TRY(GROW_ARRAY(context, scope_owner(context), table->keys, table->key_count));
        sort_key *key = &table->keys[table->key_count++];
        *key = (sort_key){0};
        TRY(evaluate_node(context, bound, nodes[list].operands[1], &key->column));
    }
    return RISQ_OK;
}

risq_status find_runs(risq_context *context, int32_t *starts, int64_t count, key_runs *runs,
                      int64_t *run_count)
{
    selection chosen;
    TRY(select_rows(context, starts, count, &chosen));
    *runs = (key_runs){starts, chosen.rows};
    if (run_count)
        *run_count = chosen.count;
    return RISQ_OK;
}

risq_status partition_create(risq_context *context, const keyed_table *table, partition *sorted)
{
    int64_t count = table->line->time->rows;
    *sorted = (partition){.places = count,
                          .positions = count,
                          .tick = table->line->tick,
                          .row_numbers = table->line->row_numbers};
    placing *layout = &sorted->layout;
    grouping groups;
    key_runs runs;
    TRY(allocate_places(context, count, layout));
    TRY(arrange_rows(context, table->keys, table->key_count, table->by_time, count, &layout->rows,
                     &groups));
    TRY(find_runs(context, groups.starts, count, &runs, NULL));
    layout->missing_key = groups.missing;
    layout->read_rows = layout->rows;
    layout->read_times = layout->times;
    return RUN(context, features, place_rows, .time = table->line->time->view, .runs = runs,
               .layout = *layout, .count = count);
}

/* The entries of merge.h in order of time. */
static risq_status order_entries(risq_context *context, const keyed_table *read,
                                 const keyed_table *asking, timeline *line, int32_t **order)
{
    const risq_column *times[2] = {read->line->time, asking->line->time};
    const risq_column *both;
    TRY(locate(context, column_concatenate(context, times, 2, &both), "the time column"));
    if (read->line != asking->line) {
        TRY(timeline_create(context, "", both, line));
        return order_rows(context, &line->survey, both->rows, order);
    }
    *line = (timeline){.time = both, .tick = read->line->tick}; /* its order is known */
    TRY(SCRATCH(context, *order, both->rows));
    return RUN(context, features, pair_entries, .by_time = read->by_time, .order = *order,
               .count = times[0]->rows);
}

static risq_status group_entries(risq_context *context, const keyed_table *read,
                                 const keyed_table *asking, int32_t **order, int64_t count,
                                 grouping *groups)
{
    sort_key *keys;
    TRY(HOST_SCRATCH(context, keys, read->key_count));
    for (int64_t i = 0; i < read->key_count; i++) {
        const risq_column *sides[2] = {read->keys[i].column, asking->keys[i].column};
        review_key_spelling(context, sides[0], sides[1]);
        TRY(locate(context, column_concatenate(context, sides, 2, &keys[i].column), "its key"));
    }
    return arrange_rows(context, keys, read->key_count, *order, count, order, groups);
}

static risq_status allocate_merged(risq_context *context, partition *sorted)
{
    placing *layout = &sorted->layout;
    TRY(allocate_places(context, sorted->places, layout));
    TRY(SCRATCH(context, layout->rows, sorted->places));
    TRY(SCRATCH(context, layout->missing_key, sorted->places));
    TRY(SCRATCH(context, layout->positions, sorted->places));
    TRY(SCRATCH(context, layout->has_self, sorted->places));
    TRY(SCRATCH(context, layout->read_rows, sorted->positions));
    TRY(SCRATCH(context, layout->read_times, sorted->positions));
    return SCRATCH(context, layout->first_askers, sorted->positions);
}

risq_status partition_merge(risq_context *context, const keyed_table *read,
                            const keyed_table *asking, partition *sorted)
{
    *sorted = (partition){.places = asking->line->time->rows,
                          .positions = read->line->time->rows,
                          .row_numbers = read->line->row_numbers};
    int64_t count = sorted->places + sorted->positions;
    if (count > MOST_ROWS)
        return FAIL(context, RISQ_INVALID,
                    "with of= or from=, the rows that ask and the rows that are read may be 2^31 - "
                    "1 together, and these are %lld",
                    (long long)count);
    TRY(allocate_merged(context, sorted));
    scope_mark mark = scope_open(context);
    timeline line;
    grouping groups;
    key_runs runs;
    int32_t *order;
    int32_t *read_before;
    TRY(order_entries(context, read, asking, &line, &order));
    sorted->tick = line.tick;
    TRY(group_entries(context, read, asking, &order, count, &groups));
    TRY(find_runs(context, groups.starts, count, &runs, NULL));
    TRY(SCRATCH(context, read_before, count + 1));
    TRY(RUN(context, features, flag_read_entries, .order = order, .positions = sorted->positions,
            .flags = read_before, .count = count));
    TRY(prefix_sums(context, read_before, count));
    TRY(RUN(context, features, part_entries, .time = line.time->view, .order = order, .runs = runs,
            .missing = groups.missing, .read_before = read_before, .positions = sorted->positions,
            .is_one_table = read->line == asking->line, .layout = sorted->layout, .count = count));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status source_create(risq_context *context, const partition *sorted,
                          const risq_column *condition, window_source *source)
{
    const int32_t *order = sorted->layout.read_rows;
    *source = (window_source){.sorted = sorted, .count = sorted->positions, .rows = order};
    if (!condition)
        return RISQ_OK;
    int32_t *flags;
    int32_t *rows;
    selection kept;
    TRY(SCRATCH(context, flags, sorted->positions + 1));
    TRY(RUN(context, features, flag_matches, .condition = condition->view, .order = order,
            .flags = flags, .count = sorted->positions));
    TRY(select_rows(context, flags, sorted->positions, &kept));
    TRY(SCRATCH(context, rows, kept.count));
    *source = (window_source){sorted, kept.count, rows, kept.rows, flags};
    return GATHER(context, rows, order, kept.rows, kept.count);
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
    return RUN(context, features, find_spans, .layout = sorted->layout,
               .kept_before = source->kept_before, .limits = reach_of(extent, sorted->tick),
               .spans = spans, .count = sorted->places);
}
