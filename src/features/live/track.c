#include "features/live/track.h"

#include "features/live/span_tree.h"

enum { ROOM_WORTH_RETURNING = 16 };

static bool is_before(stamp a, stamp b)
{
    return a.time < b.time || (a.time == b.time && a.row < b.row);
}

int compare_stamps(const void *left, const void *right)
{
    stamp a = *(const stamp *)left, b = *(const stamp *)right;
    return is_before(b, a) - is_before(a, b);
}

static int64_t track_bytes(const live_ledger *ledger)
{
    return (int64_t)(sizeof(track) + sizeof(int64_t) * (ledger->view_count + ledger->total_words) +
                     sizeof(word_table) * ledger->set_count +
                     sizeof(value_tree) * ledger->order_count);
}

static int64_t storage_bytes(const live_ledger *ledger, int64_t capacity)
{
    return (capacity * entry_words(ledger) + ledger->tree_words * tree_nodes(capacity)) *
           (int64_t)sizeof(int64_t);
}

static risq_type type_of_set(const live_ledger *ledger, int32_t set)
{
    return ledger->arguments[ledger->sets[set].argument].type;
}

risq_status track_create(risq_context *context, const track_kind *kind, track **created)
{
    const live_ledger *ledger = kind->ledger;
    TRY(heap_allocate(context, kind->memory, track_bytes(ledger), created));
    for (int32_t set = 0; set < ledger->set_count; set++)
        *set_of(ledger, *created, set) =
            (word_table){.key_width = 1, .width = SET_COUNTS + ledger->sets[set].users};
    for (int32_t order = 0; order < ledger->order_count; order++)
        order_of(ledger, *created, order)->users = ledger->orders[order].users;
    return RISQ_OK;
}

static void drop_arguments(const track_kind *kind, const entry *held)
{
    for (int32_t i = 0; i < kind->ledger->argument_count; i++)
        drop_word(kind->texts, held->arguments[i], kind->ledger->arguments[i].type);
}

static void drop_runs(const track_kind *kind, const live_total *total, value_runs runs)
{
    drop_word(kind->texts, runs.first, kind->ledger->arguments[total->argument].type);
    drop_word(kind->texts, runs.last, kind->ledger->arguments[total->argument].type);
}

void track_free(const track_kind *kind, track *rows)
{
    const live_ledger *ledger = kind->ledger;
    bool has_texts = kind->texts->slot_count > 0;
    for (int32_t position = rows->head; position < rows->end && has_texts; position++)
        drop_arguments(kind, entry_at(ledger, rows, position));
    for (int32_t set = 0; set < ledger->set_count; set++) {
        word_table *values = set_of(ledger, rows, set);
        for (int64_t place = 0; place < values->capacity && has_texts; place++)
            if (table_at(values, place))
                drop_word(kind->texts, *table_at(values, place), type_of_set(ledger, set));
        table_free(kind->memory, values);
    }
    for (int32_t order = 0; order < ledger->order_count; order++)
        values_free(kind->memory, order_of(ledger, rows, order));
    for (int32_t i = 0; i < ledger->total_count && has_texts; i++)
        if (ledger->totals[i].kind == TOTAL_RUNS)
            drop_runs(kind, &ledger->totals[i],
                      *(value_runs *)total_of(ledger, rows, &ledger->totals[i]));
    heap_free(kind->memory, rows->storage, storage_bytes(ledger, rows->capacity));
    heap_free(kind->memory, rows, track_bytes(ledger));
}

void track_prefetch(const live_ledger *ledger, track *rows, const int64_t *arguments)
{
    for (int64_t at = 0; at < track_bytes(ledger); at += CACHE_LINE)
        prefetch((const char *)rows + at);
    if (rows->head == rows->end)
        return;
    prefetch(entry_at(ledger, rows, rows->head));
    prefetch(entry_at(ledger, rows, rows->end - 1));
    prefetch(entry_at(ledger, rows, rows->end));
    for (int32_t view = 0; view < ledger->view_count; view++)
        prefetch(entry_at(ledger, rows, span_of(rows, view)->start));
    for (int32_t set = 0; set < ledger->set_count; set++) {
        int64_t key = word_as_key(arguments[ledger->sets[set].argument], type_of_set(ledger, set));
        table_prefetch(set_of(ledger, rows, set), &key);
    }
}

int32_t track_find(const live_ledger *ledger, const track *rows, stamp at)
{
    int32_t first = rows->head, last = rows->end;
    if (first == last || is_before(entry_at(ledger, rows, last - 1)->at, at))
        return last;
    while (first < last) {
        int32_t middle = first + (last - first) / 2;
        if (is_before(entry_at(ledger, rows, middle)->at, at))
            first = middle + 1;
        else
            last = middle;
    }
    return last;
}

static risq_status move_entries(risq_context *context, const track_kind *kind, track *rows,
                                int64_t capacity)
{
    const live_ledger *ledger = kind->ledger;
    int64_t *storage = NULL;
    int32_t head = rows->head, count = rows->end - head;
    if (capacity > 0)
        TRY(heap_allocate(context, kind->memory, storage_bytes(ledger, capacity), &storage));
    if (storage && count > 0)
        memcpy(storage, entry_at(ledger, rows, head),
               (size_t)(count * entry_words(ledger)) * sizeof *storage);
    heap_free(kind->memory, rows->storage, storage_bytes(ledger, rows->capacity));
    *rows = (track){storage, 0, count, (int32_t)capacity, rows->folded, rows->pass};
    for (int32_t view = 0; view < ledger->view_count; view++) {
        span_of(rows, view)->start -= head;
        span_of(rows, view)->end -= head;
    }
    refresh_trees(ledger, rows, 0, count);
    return RISQ_OK;
}

risq_status track_make_room(risq_context *context, const track_kind *kind, track *rows, int more)
{
    int64_t count = (int64_t)rows->end - rows->head + more;
    if (count + rows->folded >= INT32_MAX)
        return FAIL(context, RISQ_OUT_OF_MEMORY,
                    "one key's window has 2^31 - 2 rows, which is the limit");
    bool is_wasteful = rows->capacity > 4 * count + (more ? ROOM_WORTH_RETURNING : 0);
    if (rows->end + more > rows->capacity || is_wasteful)
        TRY(move_entries(context, kind, rows, MIN(count + more * (count / 2 + 1), INT32_MAX)));
    for (int32_t set = 0; set < kind->ledger->set_count; set++) {
        TRY(table_trim(context, kind->memory, set_of(kind->ledger, rows, set)));
        TRY(table_make_room(context, kind->memory, set_of(kind->ledger, rows, set), more));
    }
    for (int32_t order = 0; order < kind->ledger->order_count; order++)
        TRY(values_make_room(context, kind->memory, order_of(kind->ledger, rows, order), more));
    return RISQ_OK;
}

/* Adds a row whose argument is not null to a total, or with `step` -1 removes it. */
PORTABLE void step_total(const live_ledger *ledger, track *rows, const live_total *total,
                         const int64_t *arguments, risq_type type, int step)
{
    void *state = total_of(ledger, rows, total);
    int64_t word = arguments[total->argument];
    if (total->kind == TOTAL_COUNT) {
        *(int64_t *)state += step;
    } else if (is_summed(total->kind)) {
        step_sums(ledger, total, state, arguments, step);
    } else if (total->kind == TOTAL_DISTINCT) {
        int64_t key = word_as_key(word, type);
        int64_t *count =
            &table_find(set_of(ledger, rows, total->shared), &key)[SET_COUNTS + total->user];
        *(int64_t *)state += (*count + step > 0) - (*count > 0);
        *count += step;
    } else if (total->kind == TOTAL_ORDER) {
        values_count(order_of(ledger, rows, total->shared), total->user, order_of_word(word, type),
                     step);
    } else {
        uint64_t *extreme = &((running_extreme *)state)->extreme;
        uint64_t lifted = lift_word(word, type, total->kind);
        if (step > 0)
            *extreme = combine_extremes(*extreme, lifted);
        else if (lifted == *extreme)
            *extreme = UNKNOWN_EXTREME;
    }
}

/* The same for the entries [first, end) and a view's totals. Runs come from their tree alone. */
PORTABLE void step_entries(const live_ledger *ledger, track *rows, int32_t view, int32_t first,
                           int32_t end, int step)
{
    if (first >= end)
        return;
    for (int32_t i = ledger->views[view].first_total; i != NO_TOTAL; i = ledger->totals[i].next) {
        if (ledger->totals[i].kind == TOTAL_RUNS)
            continue;
        const live_total total = ledger->totals[i]; /* a copy, which no store can change */
        risq_type type = ledger->arguments[total.argument].type;
        for (int32_t position = first; position < end; position++) {
            const int64_t *arguments = entry_at(ledger, rows, position)->arguments;
            if (!word_is_null(arguments[total.argument], type))
                step_total(ledger, rows, &total, arguments, type, step);
        }
    }
}

static void add_entries(const live_ledger *ledger, track *rows, int32_t view, int32_t first,
                        int32_t end)
{
    step_entries(ledger, rows, view, first, end, +1);
}

static void remove_entries(const live_ledger *ledger, track *rows, int32_t view, int32_t first,
                           int32_t end)
{
    step_entries(ledger, rows, view, first, end, -1);
}

void track_slide(const live_ledger *ledger, track *rows, int32_t view, span target)
{
    span was = *span_of(rows, view);
    remove_entries(ledger, rows, view, was.start, MIN(was.end, target.start));
    remove_entries(ledger, rows, view, MAX(was.start, target.end), was.end);
    add_entries(ledger, rows, view, target.start, MIN(target.end, was.start));
    add_entries(ledger, rows, view, MAX(target.start, was.end), target.end);
    *span_of(rows, view) = target;
}

int64_t *track_add_value(const track_kind *kind, track *rows, int32_t set, int64_t key)
{
    word_table *values = set_of(kind->ledger, rows, set);
    int64_t count = values->count;
    int64_t *record = table_add(values, &key);
    if (values->count > count)
        hold_word(kind->texts, key, type_of_set(kind->ledger, set));
    return record;
}

static int64_t key_in_set(const live_ledger *ledger, int32_t set, const entry *held)
{
    return word_as_key(held->arguments[ledger->sets[set].argument], type_of_set(ledger, set));
}

static void note_in_orders(const live_ledger *ledger, track *rows, const entry *held,
                           void note(value_tree *tree, uint64_t value))
{
    for (int32_t order = 0; order < ledger->order_count; order++) {
        int32_t argument = ledger->orders[order].argument;
        risq_type type = ledger->arguments[argument].type;
        if (!word_is_null(held->arguments[argument], type))
            note(order_of(ledger, rows, order), order_of_word(held->arguments[argument], type));
    }
}

/* Gives an entry its arguments, and counts them in the sets, the orders and the views that it is
 * in. */
static void enter(const track_kind *kind, track *rows, int32_t position, const int64_t *arguments)
{
    const live_ledger *ledger = kind->ledger;
    entry *held = entry_at(ledger, rows, position);
    for (int32_t i = 0; i < ledger->argument_count; i++) {
        held->arguments[i] = arguments[i];
        hold_word(kind->texts, arguments[i], ledger->arguments[i].type);
    }
    for (int32_t set = 0; set < ledger->set_count; set++)
        if (key_in_set(ledger, set, held) != NULL_WORD)
            track_add_value(kind, rows, set, key_in_set(ledger, set, held))[SET_ROWS]++;
    note_in_orders(ledger, rows, held, values_hold);
    for (int32_t view = 0; view < ledger->view_count; view++)
        if (position >= span_of(rows, view)->start && position < span_of(rows, view)->end)
            add_entries(ledger, rows, view, position, position + 1);
}

/* The reverse. A value that has been folded stays in its set or its order. */
static void leave(const track_kind *kind, track *rows, int32_t position)
{
    const live_ledger *ledger = kind->ledger;
    const entry *held = entry_at(ledger, rows, position);
    for (int32_t view = 0; view < ledger->view_count; view++)
        if (position >= span_of(rows, view)->start && position < span_of(rows, view)->end)
            remove_entries(ledger, rows, view, position, position + 1);
    for (int32_t set = 0; set < ledger->set_count; set++) {
        word_table *values = set_of(ledger, rows, set);
        int64_t key = key_in_set(ledger, set, held);
        if (key == NULL_WORD)
            continue;
        int64_t *record = table_find(values, &key);
        int64_t uses = --record[SET_ROWS];
        for (int32_t column = SET_COUNTS; column < values->width; column++)
            uses += record[column];
        if (uses == 0) {
            table_remove(values, record);
            drop_word(kind->texts, key, type_of_set(ledger, set));
        }
    }
    note_in_orders(ledger, rows, held, values_drop);
    drop_arguments(kind, held);
}

/* Opens a gap at `position`, or with `step` -1 closes one. */
static void shift_entries(const live_ledger *ledger, track *rows, int32_t position, int step)
{
    int32_t from = position + (step < 0);
    if (from < rows->end)
        memmove(entry_at(ledger, rows, from + step), entry_at(ledger, rows, from),
                (size_t)((rows->end - from) * entry_words(ledger)) * sizeof(int64_t));
    rows->end += step;
    for (int32_t view = 0; view < ledger->view_count; view++) {
        span *each = span_of(rows, view);
        each->start += position < each->start ? step : 0;
        each->end += position < each->end ? step : 0;
    }
}

void track_insert(const track_kind *kind, track *rows, stamp at, const int64_t *arguments)
{
    int32_t position = track_find(kind->ledger, rows, at);
    shift_entries(kind->ledger, rows, position, +1);
    entry_at(kind->ledger, rows, position)->at = at;
    enter(kind, rows, position, arguments);
    refresh_trees(kind->ledger, rows, position, rows->end);
}

void track_replace(const track_kind *kind, track *rows, int32_t position, const int64_t *arguments)
{
    leave(kind, rows, position);
    enter(kind, rows, position, arguments);
    refresh_trees(kind->ledger, rows, position, position + 1);
}

void track_erase(const track_kind *kind, track *rows, int32_t position)
{
    leave(kind, rows, position);
    shift_entries(kind->ledger, rows, position, -1);
    refresh_trees(kind->ledger, rows, position, rows->end);
}

void track_fold_runs(const track_kind *kind, track *rows, const live_total *total, value_runs later)
{
    risq_type type = kind->ledger->arguments[total->argument].type;
    value_runs *folded = total_of(kind->ledger, rows, total), was = *folded;
    *folded = join_runs(was, later, type);
    hold_word(kind->texts, folded->first, type);
    hold_word(kind->texts, folded->last, type);
    drop_runs(kind, total, was);
}

/* Leaves the entries before `head` in the totals of a view of over=all, for good. */
static void fold(const track_kind *kind, track *rows, int32_t view, int32_t head)
{
    const live_ledger *ledger = kind->ledger;
    span *covered = span_of(rows, view), settled = {rows->head, head};
    track_slide(ledger, rows, view, (span){rows->head, MAX(covered->end, head)});
    covered->start = head;
    for (int32_t i = ledger->views[view].first_total; i != NO_TOTAL; i = ledger->totals[i].next) {
        const live_total *total = &ledger->totals[i];
        if (is_extreme(total->kind)) {
            running_extreme *state = total_of(ledger, rows, total);
            state->folded =
                combine_extremes(state->folded, tree_extreme(ledger, rows, total->shared, settled));
        } else if (total->view == view && total->kind == TOTAL_RUNS) {
            track_fold_runs(kind, rows, total, tree_runs(ledger, rows, total->shared, settled));
        }
    }
}

void track_settle(const track_kind *kind, track *rows, int64_t horizon)
{
    const live_ledger *ledger = kind->ledger;
    int32_t head = rows->head;
    while (ledger->most_rows < rows->end - head &&
           entry_at(ledger, rows, head + (int32_t)ledger->most_rows)->at.time < horizon)
        head++;
    if (head == rows->head)
        return;
    bool folds = false;
    for (int32_t view = 0; view < ledger->view_count; view++) {
        span was = *span_of(rows, view);
        folds |= ledger->views[view].is_all;
        if (ledger->views[view].is_all)
            fold(kind, rows, view, head);
        else if (was.start < head)
            track_slide(ledger, rows, view, (span){head, MAX(was.end, head)});
    }
    rows->folded += folds ? head - rows->head : 0;
    while (rows->head < head)
        leave(kind, rows, rows->head++);
}
