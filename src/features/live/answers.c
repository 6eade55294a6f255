#include "features/live/answers.h"

#include "features/live/extreme_tree.h"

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

static double extreme_value(const live_ledger *ledger, track *rows, const live_total *total,
                            uint64_t own)
{
    running_extreme *state = total_of(ledger, rows, total);
    if (state->extreme == UNKNOWN_EXTREME)
        state->extreme = combine_extremes(
            state->folded, tree_extreme(ledger, rows, total->shared, *span_of(rows, total->view)));
    return finish_extreme(combine_extremes(state->extreme, own), total->kind == TOTAL_LEAST);
}

static bool is_unseen(const live_ledger *ledger, track *rows, const live_total *total, int64_t key)
{
    const int64_t *record = table_find(set_of(ledger, rows, total->shared), &key);
    return !record || record[total->column] == 0;
}

static double window_value(const live_ledger *ledger, track *rows, const live_window *window,
                           const int64_t *own)
{
    if (window->total == NO_TOTAL) {
        span covered = *span_of(rows, window->view);
        int64_t folded = ledger->views[window->view].is_all ? rows->folded : 0;
        return (double)(folded + covered.end - covered.start + (own != NULL));
    }
    const live_total *total = &ledger->totals[window->total];
    const void *state = total_of(ledger, rows, total);
    risq_type type = ledger->arguments[total->argument].type;
    int64_t word = own ? own[total->argument] : null_word(type);
    bool counts = !word_is_null(word, type);
    switch (total->kind) {
    case TOTAL_COUNT:
        return (double)(*(const int64_t *)state + counts);
    case TOTAL_DISTINCT:
        counts = counts && is_unseen(ledger, rows, total, word_as_key(word, type));
        return (double)(*(const int64_t *)state + counts);
    case TOTAL_MOMENTS: {
        moments sums = *(const moments *)state;
        step_moments(&sums, fixed_of_word(word, type), needs_squares(window->function), +1);
        return finish_moments(&sums, window->function, 0, WIDEST_SUM);
    }
    default:
        return extreme_value(ledger, rows, total, lift_word(word, type, total->kind));
    }
}

void finish_windows(const live_ledger *ledger, track *rows, const int64_t *own, int64_t *values)
{
    for (int32_t i = 0; i < ledger->window_count; i++) {
        const live_window *window = &ledger->windows[i];
        bool with_self = ledger->views[window->view].limits.with_self;
        values[window->node] =
            word_of_real(window_value(ledger, rows, window, with_self ? own : NULL));
    }
}
