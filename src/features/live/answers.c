#include "features/live/answers.h"

#include "aggregate/elapsed.h"
#include "aggregate/order.h"
#include "features/live/span_tree.h"

/* As first_within, but it walks from `guess`, since the totals must pass those rows anyway. */
static int32_t walk_to_age(const live_ledger *ledger, const track *rows, int32_t guess,
                           int32_t last, int64_t now, uint64_t age)
{
    int32_t found = MIN(guess, last);
    while (found < last && is_older(entry_at(ledger, rows, found)->at.time, now, age))
        found++;
    while (found > rows->head && !is_older(entry_at(ledger, rows, found - 1)->at.time, now, age))
        found--;
    return found;
}

void slide_views(const live_ledger *ledger, track *rows, stamp at, const int64_t *own)
{
    int32_t position = track_find(ledger, rows, at);
    for (int32_t view = 0; view < ledger->view_count; view++) {
        const reach *limits = &ledger->views[view].limits;
        span was = *span_of(rows, view), found = {rows->head, position};
        if (limits->is_delayed)
            found.end = walk_to_age(ledger, rows, was.end, position, at.time, limits->most_recent);
        if (limits->oldest != UINT64_MAX)
            found.start = walk_to_age(ledger, rows, was.start, found.end, at.time, limits->oldest);
        if (limits->rows) {
            int64_t others = limits->rows - (limits->with_self && own);
            found.start = (int32_t)MAX(found.start, found.end - others);
        }
        track_slide(ledger, rows, view, found);
    }
}

/* One window of one row. */
typedef struct question {
    const live_ledger *ledger;
    track *rows;
    const live_window *window;
    const live_total *total; /* NULL if it has none */
    span covered;
    const int64_t *own; /* NULL unless the row is in its own window */
    risq_type type;     /* of the argument */
    int64_t own_word;   /* null without `own` */
    int64_t probe;
} question;

static void *state_of(const question *q)
{
    return total_of(q->ledger, q->rows, q->total);
}

static int64_t word_at(const question *q, int32_t position)
{
    return entry_at(q->ledger, q->rows, position)->arguments[q->window->argument];
}

static bool has_own_value(const question *q)
{
    return !word_is_null(q->own_word, q->type);
}

static double count_rows(const question *q)
{
    int64_t folded = q->ledger->views[q->window->view].is_all ? q->rows->folded : 0;
    return (double)(folded + q->covered.end - q->covered.start + (q->own != NULL));
}

/* Sum, mean, var and std of one total are mostly written side by side, and share this. */
typedef struct whole_moments {
    const live_total *total;
    moments sums; /* with the row's own value */
} whole_moments;

static double moments_value(const question *q, whole_moments *last)
{
    if (last->total != q->total) {
        *last = (whole_moments){q->total, *(const moments *)state_of(q)};
        step_moments(&last->sums, fixed_of_word(q->own_word, q->type), q->total->has_squares, +1);
    }
    moments sums = last->sums;
    return finish_moments(&sums, q->window->shape.function, 0, WIDEST_SUM);
}

static double skew_value(const question *q)
{
    skew_moments sums = *(const skew_moments *)state_of(q);
    step_skew(&sums, fixed_of_word(q->own_word, q->type), +1);
    return finish_skew(&sums, 0);
}

static double pair_value(const question *q)
{
    pair_moments sums = *(const pair_moments *)state_of(q);
    if (q->own)
        step_sums(q->ledger, q->total, &sums, q->own, +1);
    return finish_pair(&sums, q->window->shape.function, (const int[]){0, 0});
}

static double extreme_value(const question *q)
{
    running_extreme *state = state_of(q);
    if (state->extreme == UNKNOWN_EXTREME)
        state->extreme = combine_extremes(
            state->folded, tree_extreme(q->ledger, q->rows, q->total->shared, q->covered));
    uint64_t own = lift_word(q->own_word, q->type, q->total->kind);
    return finish_extreme(combine_extremes(state->extreme, own), q->total->kind == TOTAL_LEAST);
}

/* False for null. */
static bool is_unseen(const question *q, int64_t word)
{
    int64_t key = word_as_key(word, q->type);
    if (key == NULL_WORD)
        return false;
    const int64_t *record = table_find(set_of(q->ledger, q->rows, q->total->shared), &key);
    return !record || record[SET_COUNTS + q->total->user] == 0;
}

static value_runs runs_of(const question *q)
{
    value_runs held = tree_runs(q->ledger, q->rows, q->total->shared, q->covered);
    return join_runs(join_runs(*(const value_runs *)state_of(q), held, q->type),
                     runs_of_word(q->own_word, q->type), q->type);
}

static double changes_value(const question *q)
{
    int64_t runs = runs_of(q).count;
    return (double)MAX(runs - 1, 0);
}

/* These two mostly find their value at the window's edge, with no need of the tree. */
static int64_t first_word(const question *q)
{
    const value_runs *folded = state_of(q);
    if (folded->count > 0)
        return folded->first;
    if (q->covered.start < q->covered.end && !word_is_null(word_at(q, q->covered.start), q->type))
        return word_at(q, q->covered.start);
    value_runs all = runs_of(q);
    return all.count ? all.first : null_word(q->type);
}

static int64_t last_word(const question *q)
{
    if (has_own_value(q))
        return q->own_word;
    if (q->covered.start < q->covered.end && !word_is_null(word_at(q, q->covered.end - 1), q->type))
        return word_at(q, q->covered.end - 1);
    value_runs all = runs_of(q);
    return all.count ? all.last : null_word(q->type);
}

static int64_t lag_word(const question *q)
{
    int32_t position = q->covered.end - q->window->shape.steps;
    return position < q->covered.start ? null_word(q->type) : word_at(q, position);
}

static double seconds_since_last(const question *q, int64_t now)
{
    if (q->covered.start == q->covered.end)
        return the_nan();
    return finish_since_last(now, entry_at(q->ledger, q->rows, q->covered.end - 1)->at.time, 1);
}

/* The value with `before` others before it, if the row's own comes after `own_place` others. */
static double ordered_value(const question *q, int64_t before, int64_t own_place)
{
    const value_tree *values = order_of(q->ledger, q->rows, q->total->shared);
    if (before == own_place)
        return real_of_ordered(order_of_word(q->own_word, q->type));
    return real_of_ordered(
        values_select(values, q->total->user, before - (before > own_place)).value);
}

static double quantile_value(const question *q)
{
    const value_tree *values = order_of(q->ledger, q->rows, q->total->shared);
    int64_t others = values_size(values, q->total->user), own_place = others;
    if (has_own_value(q))
        own_place = values_find(values, q->total->user, order_of_word(q->own_word, q->type)).below;
    else if (others == 0)
        return the_nan();
    quantile_place place = place_quantile(q->window->shape.level, others + has_own_value(q));
    double lower = ordered_value(q, place.below, own_place);
    double upper = place.fraction == 0 ? lower : ordered_value(q, place.below + 1, own_place);
    return finish_quantile(lower, upper, place.fraction);
}

static double rank_value(const question *q)
{
    const value_tree *values = order_of(q->ledger, q->rows, q->total->shared);
    risq_type type = q->window->probe.type;
    if (word_is_null(q->probe, type) ||
        (values_size(values, q->total->user) == 0 && !has_own_value(q)))
        return the_nan();
    value_place place = values_find(values, q->total->user, order_of_word(q->probe, type));
    return finish_rank(place.below, place.equal);
}

static double real_answer(const question *q, whole_moments *last)
{
    window_function function = q->window->shape.function;
    switch (function) {
    case WINDOW_COUNT:
        return (double)(*(const int64_t *)state_of(q) + has_own_value(q));
    case WINDOW_MIN:
    case WINDOW_MAX:
        return extreme_value(q);
    case WINDOW_DISTINCT:
        return (double)(*(const int64_t *)state_of(q) + is_unseen(q, q->own_word));
    case WINDOW_IS_NEW:
        return word_is_null(q->probe, q->type) ? the_nan() : is_unseen(q, q->probe);
    case WINDOW_CHANGES:
        return changes_value(q);
    case WINDOW_QUANTILE:
        return quantile_value(q);
    case WINDOW_RANK:
        return rank_value(q);
    case WINDOW_SKEW:
        return skew_value(q);
    default:
        return IS_AMONG(function, PAIRED_WINDOWS) ? pair_value(q) : moments_value(q, last);
    }
}

static int64_t answer(const question *q, int64_t now, whole_moments *last)
{
    window_function function = q->window->shape.function;
    if (function == WINDOW_LAG)
        return lag_word(q);
    if (!q->total)
        return word_of_real(function == WINDOW_COUNT ? count_rows(q) : seconds_since_last(q, now));
    if (IS_AMONG(function, PICKING_WINDOWS))
        return function == WINDOW_FIRST ? first_word(q) : last_word(q);
    return word_of_real(real_answer(q, last));
}

void finish_windows(const live_ledger *ledger, track *rows, int64_t now, const int64_t *own,
                    int64_t *values)
{
    whole_moments last = {0};
    for (int32_t i = 0; i < ledger->window_count; i++) {
        const live_window *window = &ledger->windows[i];
        question q = {ledger, rows, window, .covered = *span_of(rows, window->view),
                      .own = ledger->views[window->view].limits.with_self ? own : NULL};
        if (window->total != NO_TOTAL)
            q.total = &ledger->totals[window->total];
        if (window->argument != NO_OPERAND) {
            q.type = ledger->arguments[window->argument].type;
            q.own_word = q.own ? q.own[window->argument] : null_word(q.type);
        }
        if (window->probe.node != NO_OPERAND)
            q.probe = operand_word(&window->probe, values);
        values[window->node] = answer(&q, now, &last);
    }
}
