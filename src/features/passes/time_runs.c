/* Cutting one group into runs of time.
 *
 * The asking table's rows are put in order of time, which gives each a *place*. Every row of every
 * table gets a *stay*: the places from which some window may read it. A run is some consecutive
 * places, and needs the rows whose stays touch it. */
#include "core/cpu.h"
#include "features/partition.h"
#include "features/passes/cut.h"
#include "features/passes/trays.h"
#include "primitives/primitives.h"

/* New rows get at least one part in this many of a piece, which bounds the work that is repeated.
 */
enum { LEAST_NEW_SHARE = 8 };

typedef struct timed_table {
    timeline line;
    int32_t *by_time;
    /* By row. A stay that ends before it starts is empty. */
    int32_t *from;
    int32_t *until;
    /* By place, with one more: how many stays start, and end, before it. */
    int32_t *started;
    int32_t *ended;
} timed_table;

typedef struct timer {
    risq_context *context;
    const pass *step;
    binding *bound;
    timed_table *tables;
    int64_t places;
    int64_t *times; /* by place */
    piece_budget budget;
    int32_t *cuts; /* each run's first place */
    int32_t run_count;
} timer;

/* How far the windows with one source and `where` reach. */
typedef struct horizon {
    bool is_endless;
    duration age;   /* of those that have a length */
    int64_t rows;   /* of those that count rows, */
    duration delay; /* and their longest delay */
} horizon;

typedef struct stretch {
    const timer *t;
    const timed_table *table;
    horizon reach;
    const risq_column *condition; /* may be NULL */
    window_source source;
} stretch;

static duration time_of(const timed_table *table, int64_t row)
{
    return view_integer(&table->line.time->view, row) * table->line.tick;
}

/* The last place whose time is not after `time`, or -1. It is not before `known`. */
static int32_t last_place_by(const timer *t, duration time, int64_t known)
{
    duration tick = t->tables->line.tick;
    int64_t step = 1;
    for (; known + step < t->places && t->times[known + step] * tick <= time; step *= 2)
        known += step;
    while (step /= 2)
        if (known + step < t->places && t->times[known + step] * tick <= time)
            known += step;
    return (int32_t)known;
}

/* A source's row is read only by later ones. The asking table's own is needed at its place. */
static void start_stays(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const stretch *s = args;
    bool asks = s->table == s->t->tables;
    for (int32_t at = (int32_t)begin, before = -1; at < end; at++) {
        int32_t row = s->table->by_time[at];
        if (asks)
            s->t->times[at] = view_integer(&s->table->line.time->view, row);
        else
            before = last_place_by(s->t, time_of(s->table, row), before);
        s->table->from[row] = asks ? at : before + 1;
        s->table->until[row] = asks ? at : -1;
    }
}

static void stretch_by_age(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const stretch *s = args;
    int32_t until = s->reach.is_endless ? (int32_t)s->t->places - 1 : -1;
    for (int64_t at = begin; at < end; at++) {
        int32_t row = s->table->by_time[at];
        if (s->condition && !view_is_true(&s->condition->view, row))
            continue;
        until = last_place_by(s->t, time_of(s->table, row) + s->reach.age, until);
        s->table->until[row] = MAX(s->table->until[row], until);
    }
}

static int32_t key_start(const window_source *source, int64_t at)
{
    return source->sorted->layout.key_starts[source->positions ? source->positions[at] : at];
}

/* A row is out of reach once enough later rows of its key are within it. */
static void stretch_by_rows(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const stretch *s = args;
    const window_source *source = &s->source;
    for (int64_t at = begin; at < end; at++) {
        int32_t until = (int32_t)s->t->places - 1;
        if (s->reach.rows < source->count - at &&
            key_start(source, at + s->reach.rows) == key_start(source, at)) {
            int32_t later = source->rows[at + s->reach.rows];
            until = s->reach.delay ? last_place_by(s->t, time_of(s->table, later) + s->reach.delay,
                                                   s->table->from[later] - 1)
                                   : s->table->from[later];
        }
        s->table->until[source->rows[at]] = MAX(s->table->until[source->rows[at]], until);
    }
}

static horizon horizon_of(const graph *parsed, task_run tasks)
{
    horizon far = {0};
    for (int64_t i = 0; i < tasks.count; i++) {
        window_extent extent = graph_extent(parsed, tasks.first[i].shape.extent);
        int64_t rows = rows_read(parsed, &tasks.first[i]);
        if (rows) {
            far.rows = MAX(far.rows, rows);
            far.delay = MAX(far.delay, extent.delay);
        } else {
            far.age = MAX(far.age, extent.delay + extent.length);
            far.is_endless |= !extent.length;
        }
    }
    return far;
}

static risq_status stretch_stays(const timer *t, task_run tasks)
{
    risq_context *context = t->context;
    const task *first = tasks.first;
    const timed_table *table = &t->tables[first->shape.source];
    stretch s = {t, table, .reach = horizon_of(t->bound->graph, tasks)};
    scope_mark mark = scope_open(context);
    TRY(evaluate_node(context, t->bound, first->fields[TASK_WHERE], &s.condition));
    if (s.reach.age || s.reach.is_endless)
        parallel_for(&context->on, table->line.time->rows, ROW_GRAIN, stretch_by_age, &s);
    if (s.reach.rows) {
        keyed_table keyed = {.line = &table->line, .by_time = table->by_time};
        partition sorted;
        TRY(evaluate_keys(context, t->bound, first->window->operands[WINDOW_KEYS], &keyed));
        TRY(partition_create(context, &keyed, &sorted));
        TRY(source_create(context, &sorted, s.condition, &s.source));
        parallel_for(&context->on, s.source.count, ROW_GRAIN, stretch_by_rows, &s);
    }
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status start_table(timer *t, int32_t number)
{
    risq_context *context = t->context;
    timed_table *table = &t->tables[number];
    const char *name = features_time(t->step->outputs, number);
    const risq_frame *rows = t->bound->tables[number];
    TRY(timeline_create(context, name, frame_find(rows, name), &table->line));
    TRY(order_rows(context, &table->line.survey, rows->rows, &table->by_time));
    TRY(SCRATCH(context, table->from, rows->rows));
    TRY(SCRATCH(context, table->until, rows->rows));
    parallel_for(&context->on, rows->rows, ROW_GRAIN, start_stays, &(stretch){t, .table = table});
    return RISQ_OK;
}

static risq_status count_stays(const timer *t, timed_table *table)
{
    TRY(ZEROED_SCRATCH(t->context, table->started, t->places + 1));
    TRY(ZEROED_SCRATCH(t->context, table->ended, t->places + 1));
    for (int64_t row = 0; row < table->line.time->rows; row++) {
        int32_t until = MIN(table->until[row], (int32_t)t->places - 1);
        if (table->from[row] <= until) {
            table->started[table->from[row]]++;
            table->ended[until]++;
        }
    }
    TRY(prefix_sums(t->context, table->started, t->places));
    return prefix_sums(t->context, table->ended, t->places);
}

static risq_status find_stays(timer *t, const risq_frame *const *tables, const row_piece *group)
{
    risq_context *context = t->context;
    int32_t count = t->step->table_count;
    const risq_frame **own;
    TRY(HOST_SCRATCH(context, own, count));
    TRY(HOST_SCRATCH(context, t->tables, count));
    TRY(SCRATCH(context, t->times, t->places));
    for (int32_t table = 0; table < count; table++)
        TRY(take_listed(context, tables[table], group->tables[table], &own[table]));
    TRY(bind_tables(context, t->step->outputs->graph, own, true, NULL, &t->bound));
    for (int32_t table = 0; table < count; table++)
        TRY(start_table(t, table));
    for (task_run rest = t->step->order.tasks, same; cut_run(&rest, TASK_WHERE, &same);)
        TRY(stretch_stays(t, same));
    for (int32_t table = 0; table < count; table++)
        TRY(count_stays(t, &t->tables[table]));
    return RISQ_OK;
}

static int64_t run_bytes(const timer *t, int64_t first, int64_t end)
{
    int64_t bytes = 0;
    for (int32_t i = 0; i < t->step->table_count; i++)
        bytes += t->budget.costs[i] * (t->tables[i].started[end] - t->tables[i].ended[first]);
    return bytes;
}

static int64_t least_budget(const timer *t)
{
    int64_t most = 0;
    for (int64_t place = 0; place < t->places; place++)
        most = MAX(most, run_bytes(t, place, place + 1));
    return MIN(most + ceiling_division(most, LEAST_NEW_SHARE - 1), run_bytes(t, 0, t->places));
}

static risq_status choose_cuts(timer *t)
{
    for (int64_t first = 0, end; first < t->places; first = end) {
        TRY(GROW_ARRAY(t->context, scope_owner(t->context), t->cuts, t->run_count));
        t->cuts[t->run_count++] = (int32_t)first;
        end = first + 1;
        for (int64_t too_far = t->places + 1; end + 1 < too_far;) {
            int64_t middle = (end + too_far) / 2;
            *(run_bytes(t, first, middle) <= t->budget.bytes ? &end : &too_far) = middle;
        }
    }
    return RISQ_OK;
}

typedef struct run_choice {
    row_list cuts;
    const timed_table *table;
    const int32_t *asking_places; /* NULL if every row asks */
} run_choice;

static int32_t runs_that_read(const void *state, int64_t row, int32_t *runs)
{
    const run_choice *c = state;
    int32_t from = c->table->from[row], until = c->table->until[row], count = 0;
    for (int64_t run = count_rows_before(c->cuts, from + 1) - 1;
         from <= until && run < c->cuts.count && c->cuts.rows[run] <= until; run++)
        runs[count++] = (int32_t)run;
    return count;
}

static int32_t run_that_answers(const void *state, int64_t item, int32_t *runs)
{
    const run_choice *c = state;
    int32_t place = c->table->from[c->asking_places ? c->asking_places[item] : item];
    runs[0] = (int32_t)count_rows_before(c->cuts, place + 1) - 1;
    return 1;
}

static risq_status add_runs(const timer *t, const row_piece *group, piece_list *list)
{
    risq_context *context = t->context;
    int64_t count = t->run_count, table_count = t->step->table_count;
    run_choice choice = {{t->cuts, count}, t->tables, group->asking_places};
    row_list *asking, *read, *own;
    TRY(HOST_SCRATCH(context, asking, count));
    TRY(HOST_SCRATCH(context, read, table_count * count));
    TRY(HOST_SCRATCH(context, own, table_count));
    TRY(deal_rows(context, &(deal){group->asking, t->run_count, run_that_answers, &choice}, list,
                  asking));
    for (int64_t table = 0; table < table_count; table++) {
        choice.table = &t->tables[table];
        TRY(deal_rows(context, &(deal){group->tables[table], t->run_count, runs_that_read, &choice},
                      list, read + table * count));
    }
    for (int64_t run = 0; run < count; run++) {
        for (int64_t table = 0; table < table_count; table++)
            own[table] = read[table * count + run];
        TRY(add_piece(context, list, own, asking[run]));
    }
    return RISQ_OK;
}

risq_status cut_by_time(risq_context *context, const pass *step, const risq_frame *const *tables,
                        const row_piece *group, piece_budget budget, piece_list *list,
                        int64_t *needed)
{
    timer t = {context, step, .places = group->tables[EVENTS_TABLE].count, .budget = budget};
    scope_mark mark = scope_open(context);
    TRY(find_stays(&t, tables, group));
    int64_t least = least_budget(&t);
    if (least > budget.bytes)
        *needed = MAX(*needed, least);
    if (!*needed) {
        TRY(choose_cuts(&t));
        TRY(add_runs(&t, group, list));
    }
    scope_close(context, mark);
    return RISQ_OK;
}
