#include "features/passes/cut.h"

#include "core/cpu.h"
#include "features/passes/buckets.h"

typedef struct cutter {
    risq_context *context;
    const pass *step;
    const risq_frame *const *tables;
    piece_budget budget;
    piece_list *list;
    int64_t *needed;
} cutter;

typedef struct place_search {
    row_list all;
    row_list some;
    int32_t *places;
} place_search;

static void find_places(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const place_search *s = args;
    int64_t place = count_rows_before(s->all, s->some.rows[begin]);
    for (int64_t i = begin; i < end; i++) {
        while (s->all.rows[place] != s->some.rows[i])
            place++;
        s->places[i] = (int32_t)place;
    }
}

static risq_status place_askers(risq_context *context, void *owner, row_piece *part)
{
    place_search search = {*part->tables, part->asking, NULL};
    if (search.some.count == search.all.count)
        return RISQ_OK;
    TRY(OWNED_ARRAY(context, owner, search.places, search.some.count));
    parallel_for(&context->on, search.some.count, ROW_GRAIN, find_places, &search);
    part->asking_places = search.places;
    return RISQ_OK;
}

risq_status add_piece(risq_context *context, piece_list *list, const row_list *tables,
                      row_list asking)
{
    if (asking.count == 0)
        return RISQ_OK;
    row_piece added = {.asking = asking};
    TRY(OWNED_ARRAY(context, list, added.tables, list->table_count));
    memcpy(added.tables, tables, (size_t)list->table_count * sizeof *tables);
    TRY(place_askers(context, list, &added));
    TRY(GROW_ARRAY(context, list, list->pieces, list->count));
    list->pieces[list->count++] = added;
    return RISQ_OK;
}

static risq_status cut_into_runs(const cutter *c)
{
    int64_t cost = MAX(c->budget.costs[EVENTS_TABLE], 1);
    int64_t length = MIN(c->budget.bytes / cost, AMPLE_ROWS);
    row_list all;
    if (length < 1) {
        *c->needed = cost;
        return RISQ_OK;
    }
    TRY(list_all_rows(c->context, c->tables[EVENTS_TABLE]->rows, c->list, &all));
    for (int64_t first = 0; first < all.count; first += length) {
        row_list run = {all.rows + first, MIN(length, all.count - first)};
        TRY(add_piece(c->context, c->list, &run, run));
    }
    return RISQ_OK;
}

static risq_status add_group(const cutter *c, row_list *tables, row_list asking)
{
    int64_t bytes = 0;
    for (int32_t table = 0; table < c->step->table_count; table++)
        bytes += tables[table].count * c->budget.costs[table];
    if (bytes <= c->budget.bytes || asking.count == 0)
        return add_piece(c->context, c->list, tables, asking);
    row_piece group = {tables, asking, NULL};
    TRY(place_askers(c->context, scope_owner(c->context), &group));
    return cut_by_time(c->context, c->step, c->tables, &group, c->budget, c->list, c->needed);
}

static risq_status keep_together(const cutter *c)
{
    row_list *all;
    TRY(HOST_SCRATCH(c->context, all, c->step->table_count));
    for (int32_t table = 0; table < c->step->table_count; table++)
        TRY(list_all_rows(c->context, c->tables[table]->rows, c->list, &all[table]));
    return add_group(c, all, all[EVENTS_TABLE]);
}

/* Neighbouring buckets share a group while they fit. One that does not is a group alone. */
static risq_status pack_buckets(const cutter *c, const bucketed_table *bucketed, int32_t *groups)
{
    int64_t *sizes, *tallies;
    TRY(HOST_SCRATCH(c->context, sizes, BUCKET_COUNT));
    for (int32_t table = 0; table < c->step->table_count; table++) {
        TRY(tally_buckets(c->context, &bucketed[table], &tallies));
        for (int32_t bucket = 0; bucket < BUCKET_COUNT; bucket++)
            sizes[bucket] += tallies[bucket] * c->budget.costs[table];
    }
    int64_t most = MIN(c->budget.bytes, AMPLE_ROWS * c->budget.costs[EVENTS_TABLE]), filled = 0;
    for (int32_t bucket = 0, group = 0; bucket < BUCKET_COUNT; bucket++) {
        if (filled > 0 && sizes[bucket] > 0 && filled + sizes[bucket] > most) {
            filled = 0;
            group++;
        }
        filled += sizes[bucket];
        groups[bucket] = group;
    }
    return RISQ_OK;
}

static risq_status cut_by_keys(const cutter *c)
{
    risq_context *context = c->context;
    int32_t table_count = c->step->table_count;
    bucketed_table *bucketed;
    int32_t *groups;
    row_list *lists, *own; /* by table and group, and then each group's askers; by table */
    TRY(HOST_SCRATCH(context, bucketed, table_count));
    TRY(HOST_SCRATCH(context, groups, BUCKET_COUNT));
    for (int32_t table = 0; table < table_count; table++)
        TRY(find_buckets(context, c->step, table, c->tables[table], 0, BUCKETS_FOR_PIECES,
                         &bucketed[table]));
    TRY(pack_buckets(c, bucketed, groups));
    int32_t count = groups[BUCKET_COUNT - 1] + 1;
    TRY(HOST_SCRATCH(context, lists, (int64_t)(table_count + 1) * count));
    TRY(HOST_SCRATCH(context, own, table_count));
    for (int64_t table = 0; table < table_count; table++)
        TRY(deal_buckets(context, &bucketed[table], groups, count, c->list, lists + table * count));
    row_list *asking = lists;
    if (bucketed->route_count > 1) {
        bucketed->route_count = 1;
        asking = lists + (int64_t)table_count * count;
        TRY(deal_buckets(context, bucketed, groups, count, c->list, asking));
    }
    for (int32_t group = 0; group < count; group++) {
        for (int64_t table = 0; table < table_count; table++)
            own[table] = lists[table * count + group];
        TRY(add_group(c, own, asking[group]));
    }
    return RISQ_OK;
}

static bool fits_whole(const cutter *c)
{
    int64_t bytes = 0;
    for (int32_t table = 0; table < c->step->table_count; table++)
        bytes += c->tables[table]->rows * c->budget.costs[table];
    return bytes <= c->budget.bytes;
}

risq_status cut_pass(risq_context *context, const pass *step, const risq_frame *const *tables,
                     piece_budget budget, piece_list **list, int64_t *needed)
{
    TRY(NEW_OBJECT(context, *list));
    (*list)->table_count = step ? step->table_count : 1;
    *needed = 0;
    cutter c = {context, step, tables, budget, *list, needed};
    scope_mark mark = scope_open(context);
    if (!step || !step->outputs->has_windows)
        TRY(cut_into_runs(&c));
    else
        TRY(step->route_count == 0 || fits_whole(&c) ? keep_together(&c) : cut_by_keys(&c));
    scope_close(context, mark);
    return RISQ_OK;
}
