#include "scorer/tuning.h"

#include <stdio.h>

#include "metrics/metrics.h"
#include "primitives/ranking.h"
#include "search/summary.h"

enum { SCORE_MEAN, SCORE_DEVIATION, SCORE_FOLDS, NAME_SIZE = 32 };

static risq_status create_board(risq_context *context, const recipe *plan, int64_t count,
                                leaderboard **board)
{
    TRY(NEW_OBJECT(context, *board));
    (*board)->count = count;
    (*board)->folds = plan->options.search_folds;
    TRY(OWNED_ARRAY(context, *board, (*board)->values, count * plan->options.search_axis_count));
    return OWNED_ARRAY(context, *board, (*board)->scores, count * (SCORE_FOLDS + (*board)->folds));
}

/* Numbers for an option that is one, and else the texts. The grid has checked the axis's name. */
static risq_status axis_column(risq_context *context, const recipe *plan, const leaderboard *board,
                               int64_t axis, risq_column **column)
{
    const risq_option_table *table = plan->kind->options;
    const risq_option *option = option_named(table, plan->options.search_axes[axis].name);
    const char **texts;
    TRY(HOST_SCRATCH(context, texts, board->count));
    for (int64_t i = 0; i < board->count; i++)
        texts[i] = board->values[i * plan->options.search_axis_count + axis];
    if (option->type != RISQ_OPTION_INTEGER && option->type != RISQ_OPTION_REAL)
        return column_of_texts(context, texts, board->count, column);
    const void *parsed;
    TRY(options_copy(context, scope_owner(context), table, NULL, &parsed));
    TRY(column_allocate(context, option->type == RISQ_OPTION_REAL ? RISQ_FLOAT64 : RISQ_INT64,
                        board->count, column));
    int64_t *words = (*column)->values->memory;
    for (int64_t i = 0; i < board->count; i++) {
        TRY(options_set(context, table, (void *)parsed, option->name, texts[i]));
        memcpy(&words[i], (const char *)parsed + option->offset, sizeof *words);
    }
    return RISQ_OK;
}

/* The current device is the host. */
static risq_status tabulate(risq_context *context, const recipe *plan, leaderboard *board)
{
    risq_frame *table;
    risq_column *column;
    TRY(frame_create(context, board->count, RISQ_HOST, &table));
    for (int64_t axis = 0; axis < plan->options.search_axis_count; axis++) {
        TRY(axis_column(context, plan, board, axis, &column));
        TRY(frame_add(context, table, plan->options.search_axes[axis].name, column));
    }
    for (int64_t at = 0; at < SCORE_FOLDS + board->folds; at++) {
        char fold[NAME_SIZE];
        snprintf(fold, sizeof fold, "fold_%lld", (long long)at - SCORE_FOLDS + 1);
        const char *summary = at == SCORE_MEAN ? "mean" : "std";
        double *scores;
        TRY(frame_add_new(context, table, at < SCORE_FOLDS ? summary : fold, RISQ_FLOAT64,
                          &scores));
        for (int64_t i = 0; i < board->count; i++)
            scores[i] = board->scores[i * (SCORE_FOLDS + board->folds) + at];
    }
    board->table = table;
    return adopt(context, board, table);
}

static risq_status fill_row(risq_context *context, const recipe *plan, const risq_search *search,
                            int64_t candidate, int64_t row, leaderboard *board)
{
    int64_t axes = plan->grid->axis_count;
    for (int64_t axis = 0; axis < axes; axis++)
        TRY(owned_text(context, board, plan->grid->values[candidate * axes + axis],
                       &board->values[row * axes + axis]));
    double *scores = board->scores + row * (SCORE_FOLDS + board->folds);
    score_summary summary = summarize_candidate(search, candidate, 0);
    scores[SCORE_MEAN] = summary.mean;
    scores[SCORE_DEVIATION] = summary.deviation;
    for (int64_t fold = 0; fold < board->folds; fold++)
        scores[SCORE_FOLDS + fold] = search->trials[candidate * board->folds + fold].test_scores[0];
    return RISQ_OK;
}

static risq_status rank_candidates(risq_context *context, const recipe *plan,
                                   const risq_search *search, const void **winner,
                                   leaderboard *board)
{
    double sign = metric_is_loss(plan->metric) ? -1 : 1;
    ranked_item *order;
    TRY(HOST_SCRATCH(context, order, board->count));
    for (int64_t i = 0; i < board->count; i++)
        order[i] = highest_first(sign * summarize_candidate(search, i, 0).mean, i);
    sort_items(order, board->count);
    if (is_nan(summarize_candidate(search, order[0].item, 0).mean))
        return FAIL(context, RISQ_INVALID,
                    "no candidate has a mean %s, as the test rows of a fold are all of one class. "
                    "Use fewer folds, or a metric such as log_loss.",
                    plan->options.search_metric);
    for (int64_t row = 0; row < board->count; row++)
        TRY(fill_row(context, plan, search, order[row].item, row, board));
    *winner = plan->grid->candidates[order[0].item];
    return RISQ_OK;
}

static risq_status make_folds(risq_context *context, const recipe *plan, const risq_column *labels,
                              const risq_column *times, const risq_folds **folds)
{
    const risq_scorer_options *options = &plan->options;
    const risq_time_fold_options in_time = {sizeof in_time, options->search_folds, times,
                                            .gap.duration =
                                                plan->delay > 0 ? options->outcome_delay : NULL};
    const risq_fold_options dealt = {sizeof dealt, options->search_folds, .shuffle = true,
                                     .random_state = options->search_seed,
                                     .strata = plan->is_classifier ? labels : NULL};
    return times ? folds_in_time(context, labels->rows, &in_time, folds)
                 : folds_deal(context, labels->rows, &dealt, folds);
}

risq_status tune(risq_context *context, const recipe *plan, const risq_examples *examples,
                 const risq_column *times, const void **winner, const leaderboard **board)
{
    const risq_search_plan trials = {.size = sizeof trials,
                                     .kind = plan->kind->name,
                                     .candidates = plan->grid->candidates,
                                     .candidate_count = plan->grid->count,
                                     .metrics = &plan->metric,
                                     .metric_count = 1,
                                     .weighs_scores = true};
    risq_device device = context->device;
    const risq_folds *folds;
    const risq_search *search;
    leaderboard *made;
    TRY(make_folds(context, plan, examples->labels, times, &folds));
    TRY(search_run(context, &trials, examples, folds, &search));
    TRY(create_board(context, plan, plan->grid->count, &made));
    TRY(rank_candidates(context, plan, search, winner, made));
    TRY(use_device(context, RISQ_HOST));
    TRY(tabulate(context, plan, made));
    *board = made;
    return use_device(context, device);
}

risq_status put_leaderboard(risq_context *context, const recipe *plan, const leaderboard *board,
                            archive *stored)
{
    TRY(archive_put_texts(context, stored, "search_candidates", board->values,
                          board->count * plan->options.search_axis_count));
    return archive_put(context, stored, "search_scores", ARCHIVE_FLOAT64, board->scores,
                       board->count * (SCORE_FOLDS + board->folds));
}

risq_status get_leaderboard(risq_context *context, const recipe *plan, const archive *stored,
                            const leaderboard **board)
{
    int64_t count = plan->grid->count, value_count = count * plan->options.search_axis_count;
    int64_t score_count = count * (SCORE_FOLDS + plan->options.search_folds);
    const char *const *values;
    const double *scores;
    leaderboard *made;
    TRY(archive_get_texts(context, stored, "search_candidates", &values, &value_count));
    TRY(archive_get(context, stored, "search_scores", ARCHIVE_FLOAT64, &scores, &score_count));
    TRY(create_board(context, plan, count, &made));
    for (int64_t i = 0; i < value_count; i++)
        TRY(owned_text(context, made, values[i], &made->values[i]));
    memcpy(made->scores, scores, (size_t)score_count * sizeof *scores);
    *board = made;
    return tabulate(context, plan, made);
}
