/* The calls with which a caller deals a pass's groups out itself. */
#include "core/checks.h"
#include "features/passes/buckets.h"
#include "features/passes/collector.h"
#include "features/passes/outputs.h"
#include "features/passes/run.h"
#include "features/passes/trays.h"
#include "features/sources.h"
#include "risq/passes.h"

/* Each row's number in its whole table, and, where some are only there to be read, which ask. */
static const char ROW[] = "__risq_row", ASKS[] = "__risq_asks";

struct risq_passes {
    object base;
    const pass_plan *plan;
    risq_pass *list;
    int64_t count;
    double reach;
};

/* A node comes after its operands. */
static risq_status find_reach(risq_context *context, const graph *parsed, double *longest)
{
    double *reaches;
    TRY(HOST_SCRATCH(context, reaches, parsed->node_count));
    for (int32_t number = 0; number < parsed->node_count; number++) {
        const node *each = &parsed->nodes[number];
        for (int i = 0; i < MOST_OPERANDS; i++)
            if (each->operands[i] != NO_OPERAND)
                reaches[number] = MAX(reaches[number], reaches[each->operands[i]]);
        if (each->operation == DO_WINDOW) {
            window_shape shape = graph_shape(parsed, each);
            window_extent extent = graph_extent(parsed, shape.extent);
            bool is_bounded = extent.length && shape.source == EVENTS_TABLE;
            reaches[number] +=
                is_bounded ? duration_seconds(extent.delay + extent.length) : INFINITY;
        }
        *longest = MAX(*longest, reaches[number]);
    }
    return RISQ_OK;
}

static risq_status create(risq_context *context, const risq_features *features,
                          risq_passes **passes)
{
    REQUIRE(context, features);
    risq_passes *made;
    TRY(NEW_OBJECT(context, made));
    TRY(plan_passes(context, features, &made->plan));
    TRY(adopt(context, made, made->plan));
    TRY(find_reach(context, features->graph, &made->reach));
    made->count = features->has_windows ? made->plan->count : 0;
    TRY(OWNED_ARRAY(context, made, made->list, made->count));
    for (int64_t i = 0; i < made->count; i++) {
        const pass *step = &made->plan->passes[i];
        made->list[i] = (risq_pass){step->tables, step->table_count, step->route_count > 0};
    }
    return hand_over(context, made, passes);
}

risq_status risq_passes_create(risq_context *context, const risq_features *features,
                               risq_passes **passes)
{
    return PUBLIC_CALL(context, create(context, features, passes));
}

void risq_passes_free(risq_passes *passes)
{
    release(passes);
}

const risq_pass *risq_passes_list(const risq_passes *passes, int64_t *count)
{
    *count = passes->count;
    return passes->list;
}

double risq_passes_reach(const risq_passes *passes)
{
    return passes->reach;
}

static risq_status find_pass(risq_context *context, const risq_passes *passes, int64_t number,
                             const pass **step)
{
    REQUIRE(context, passes);
    if (number < 0 || number >= passes->count)
        return FAIL(context, RISQ_INVALID, "there are %lld passes, and none is number %lld",
                    (long long)passes->count, (long long)number);
    *step = &passes->plan->passes[number];
    return RISQ_OK;
}

static risq_status bring_to_host(risq_context *context, const risq_frame **rows)
{
    REQUIRE(context, *rows);
    TRY(require_dense(context, *rows));
    return frame_move(context, *rows, RISQ_HOST, rows);
}

/* All of them or none. */
static risq_status hand_over_each(risq_context *context, const risq_frame *const *frames,
                                  int64_t count, risq_frame **handles)
{
    REQUIRE(context, handles);
    for (int64_t i = 0; i < count; i++)
        TRY(hand_over(context, frames[i], &handles[i]));
    return RISQ_OK;
}

typedef struct splitter {
    const risq_frame *rows;
    int64_t first_row;
    int32_t *groups;                /* by bucket */
    const uint16_t *asking_buckets; /* NULL if no row is only read */
} splitter;

static risq_status make_group(risq_context *context, const splitter *s, int32_t group,
                              row_list list, const risq_frame **made)
{
    risq_frame *added;
    int64_t *numbers;
    uint8_t *asks;
    TRY(frame_create(context, list.count, RISQ_HOST, &added));
    TRY(frame_add_new(context, added, ROW, RISQ_INT64, &numbers));
    for (int64_t i = 0; i < list.count; i++)
        numbers[i] = s->first_row + list.rows[i];
    if (s->asking_buckets) {
        TRY(frame_add_new(context, added, ASKS, RISQ_BOOL, &asks));
        for (int64_t i = 0; i < list.count; i++)
            asks[i] = s->groups[s->asking_buckets[list.rows[i]]] == group;
    }
    TRY(take_listed(context, s->rows, list, made));
    return frame_overlay(context, *made, added, made);
}

static risq_status pick_columns(risq_context *context, const pass *step, int32_t table, splitter *s)
{
    const char *time = features_time(step->outputs, table);
    risq_frame *narrow;
    TRY(require_dense(context, s->rows));
    TRY(narrow_table(context, step, table, s->rows, &narrow));
    TRY(frame_move(context, narrow, RISQ_HOST, &s->rows));
    if (s->rows->rows == 0)
        return RISQ_OK;
    return timeline_create_at(context, time, frame_find(s->rows, time), s->first_row,
                              &(timeline){0});
}

static risq_status split(risq_context *context, const risq_passes *passes, int64_t number,
                         int64_t table, splitter s, int64_t count, risq_frame **groups)
{
    const pass *step;
    int32_t own = 0;
    TRY(find_pass(context, passes, number, &step));
    TRY(check_between(context, "group_count", count, 1, INT32_MAX));
    if (!s.rows || s.first_row < 0)
        return FAIL(context, RISQ_INVALID, "a partition must be given, with a first_row from 0");
    while (own < step->table_count && step->tables[own] != table)
        own++;
    if (own == step->table_count)
        return FAIL(context, RISQ_INVALID, "pass %lld does not read table %lld", (long long)number,
                    (long long)table);
    risq_status status = pick_columns(context, step, own, &s);
    TRY(table == EVENTS_TABLE
            ? status
            : locate_source(context, status, passes->plan->features->sources[table - 1].name));
    bucketed_table bucketed;
    object *owner;
    row_list *lists;
    const risq_frame **made;
    TRY(find_buckets(context, step, own, s.rows, s.first_row, BUCKETS_FOR_WORKERS, &bucketed));
    TRY(HOST_SCRATCH(context, s.groups, BUCKET_COUNT));
    TRY(HOST_SCRATCH(context, lists, count));
    TRY(HOST_SCRATCH(context, made, count));
    for (int32_t bucket = 0; bucket < BUCKET_COUNT; bucket++)
        s.groups[bucket] = (int32_t)(bucket % count);
    TRY(NEW_OBJECT(context, owner));
    TRY(deal_buckets(context, &bucketed, s.groups, (int32_t)count, owner, lists));
    if (own == EVENTS_TABLE && bucketed.route_count > 1)
        s.asking_buckets = bucketed.buckets[0];
    for (int32_t group = 0; group < count; group++)
        TRY(make_group(context, &s, group, lists[group], &made[group]));
    return hand_over_each(context, made, count, groups);
}

risq_status risq_passes_split(risq_context *context, const risq_passes *passes, int64_t pass_number,
                              int64_t table, const risq_frame *partition, int64_t first_row,
                              int64_t group_count, risq_frame **groups)
{
    splitter s = {partition, .first_row = first_row};
    return PUBLIC_CALL(context, split(context, passes, pass_number, table, s, group_count, groups));
}

/* They must ascend within [first, end). */
static risq_status read_numbers(risq_context *context, const risq_frame *rows, int64_t first,
                                int64_t end, const int64_t **numbers)
{
    const risq_column *column = frame_find(rows, ROW);
    bool is_sound = column && column->view.type == RISQ_INT64 && column->view.stride == 1;
    *numbers = is_sound ? column->view.values : NULL;
    for (int64_t i = 0; i < rows->rows && is_sound; first = (*numbers)[i++] + 1)
        is_sound = (*numbers)[i] >= first && (*numbers)[i] < end;
    if (!is_sound)
        return FAIL(context, RISQ_INVALID,
                    "these rows are not as the step before gave them, or are out of order, or "
                    "belong to another partition");
    return RISQ_OK;
}

static risq_status keep_askers(risq_context *context, const risq_frame *given,
                               const risq_frame **outputs)
{
    const risq_column *asks = frame_find(given, ASKS);
    risq_frame *numbers;
    int32_t *places;
    int64_t count = 0;
    TRY(frame_create(context, given->rows, RISQ_HOST, &numbers));
    TRY(frame_add(context, numbers, ROW, frame_find(given, ROW)));
    TRY(frame_overlay(context, *outputs, numbers, outputs));
    if (!asks)
        return RISQ_OK;
    TRY(SCRATCH(context, places, given->rows));
    for (int64_t row = 0; row < given->rows; row++) {
        places[count] = (int32_t)row;
        count += view_is_true(&asks->view, row);
    }
    return frame_take_ascending(context, *outputs, places, count, outputs);
}

static risq_status compute_group(risq_context *context, const pass *step,
                                 const risq_frame *const *given, int64_t end,
                                 const risq_frame **outputs)
{
    const risq_frame **whole, **tables;
    const int64_t **numbers;
    binding *bound;
    int64_t rows = 0;
    TRY(HOST_SCRATCH(context, whole, step->table_count));
    TRY(HOST_SCRATCH(context, tables, step->table_count));
    TRY(HOST_SCRATCH(context, numbers, step->table_count));
    for (int32_t table = 0; table < step->table_count; table++) {
        risq_frame *narrow;
        whole[table] = given[table];
        TRY(bring_to_host(context, &whole[table]));
        TRY(read_numbers(context, whole[table], 0, table ? INT64_MAX : end, &numbers[table]));
        TRY(narrow_table(context, step, table, whole[table], &narrow));
        tables[table] = narrow;
        rows = MAX(rows, narrow->rows);
    }
    TRY(bind_tables(context, step->outputs->graph, tables, true, NULL, &bound));
    review_keys(context, bound, &step->order);
    TRY(choose_device(context, RISQ_HOST, features_cpu_seconds(step->outputs, rows)));
    TRY(run_whole(context, &(pass_input){step, tables, .row_numbers = numbers}, outputs));
    TRY(use_device(context, RISQ_HOST));
    return keep_askers(context, whole[EVENTS_TABLE], outputs);
}

static risq_status compute(risq_context *context, const risq_passes *passes, int64_t number,
                           const risq_frame *const *tables, const int64_t *ends, int64_t count,
                           risq_frame **results)
{
    const pass *step;
    const risq_frame *outputs, **made;
    TRY(find_pass(context, passes, number, &step));
    TRY(check_between(context, "partition_count", count, 1, INT32_MAX));
    REQUIRE(context, tables);
    REQUIRE(context, ends);
    TRY(compute_group(context, step, tables, ends[count - 1], &outputs));
    TRY(HOST_SCRATCH(context, made, count));
    const int64_t *numbers = frame_find(outputs, ROW)->view.values;
    for (int64_t i = 0, first = 0, end = 0; i < count; i++, first = end) {
        while (end < outputs->rows && numbers[end] < ends[i])
            end++;
        TRY(frame_slice(context, outputs, first, end - first, &made[i]));
    }
    return hand_over_each(context, made, count, results);
}

risq_status risq_passes_compute(risq_context *context, const risq_passes *passes,
                                int64_t pass_number, const risq_frame *const *tables,
                                const int64_t *ends, int64_t partition_count, risq_frame **results)
{
    return PUBLIC_CALL(
        context, compute(context, passes, pass_number, tables, ends, partition_count, results));
}

typedef struct joiner {
    const pass *step;
    const risq_frame *partition;
    int64_t first_row;
    collector *parts;
    bool *is_answered; /* by row */
    int64_t answered;
} joiner;

static risq_status add_result(risq_context *context, joiner *j, const risq_frame *result)
{
    const risq_features *outputs = j->step->outputs;
    const int64_t *numbers;
    int32_t *rows;
    risq_frame *picked;
    TRY(bring_to_host(context, &result));
    TRY(read_numbers(context, result, j->first_row, j->first_row + j->partition->rows, &numbers));
    TRY(SCRATCH(context, rows, result->rows));
    for (int64_t i = 0; i < result->rows; i++) {
        rows[i] = (int32_t)(numbers[i] - j->first_row);
        if (j->is_answered[rows[i]])
            return FAIL(context, RISQ_INVALID, "two results answer row %lld",
                        (long long)numbers[i] + 1);
        j->is_answered[rows[i]] = true;
    }
    j->answered += result->rows;
    TRY(frame_create(context, result->rows, RISQ_HOST, &picked));
    for (int64_t i = 0; i < outputs->count; i++) {
        const risq_column *column;
        TRY(frame_require(context, result, outputs->names[i], &column));
        TRY(frame_add(context, picked, outputs->names[i], column));
    }
    return collect(context, j->parts, picked, rows);
}

static risq_status join(risq_context *context, const risq_passes *passes, int64_t number, joiner j,
                        const risq_frame *const *results, int64_t count, risq_frame **joined)
{
    const risq_frame *whole;
    TRY(find_pass(context, passes, number, &j.step));
    TRY(check_between(context, "group_count", count, 1, INT32_MAX));
    REQUIRE(context, results);
    TRY(bring_to_host(context, &j.partition));
    TRY(HOST_SCRATCH(context, j.is_answered, j.partition->rows));
    TRY(collector_create(context, 0, j.partition->rows, &j.parts));
    for (int64_t i = 0; i < count; i++)
        TRY(add_result(context, &j, results[i]));
    if (j.answered != j.partition->rows)
        return FAIL(context, RISQ_INVALID, "the results answer %lld of the partition's %lld rows",
                    (long long)j.answered, (long long)j.partition->rows);
    TRY(collector_finish(context, j.parts, &whole));
    TRY(frame_overlay(context, j.partition, whole, &whole));
    return hand_over(context, whole, joined);
}

risq_status risq_passes_join(risq_context *context, const risq_passes *passes, int64_t pass_number,
                             const risq_frame *partition, int64_t first_row,
                             const risq_frame *const *results, int64_t group_count,
                             risq_frame **joined)
{
    joiner j = {.partition = partition, .first_row = first_row};
    return PUBLIC_CALL(context,
                       join(context, passes, pass_number, j, results, group_count, joined));
}

static risq_status finish(risq_context *context, const risq_passes *passes,
                          const risq_frame *partition, risq_frame **features)
{
    REQUIRE(context, passes);
    const pass_plan *plan = passes->plan;
    TRY(bring_to_host(context, &partition));
    if (passes->count == 0) {
        risq_frame *narrow;
        TRY(narrow_table(context, plan->passes, EVENTS_TABLE, partition, &narrow));
        partition = narrow;
        TRY(choose_device(context, RISQ_HOST, features_cpu_seconds(plan->features, narrow->rows)));
        TRY(run_whole(context, &(pass_input){plan->passes, .tables = &partition}, &partition));
    }
    TRY(name_features(context, plan, partition, &partition));
    return hand_over(context, partition, features);
}

risq_status risq_passes_finish(risq_context *context, const risq_passes *passes,
                               const risq_frame *partition, risq_frame **features)
{
    return PUBLIC_CALL(context, finish(context, passes, partition, features));
}
