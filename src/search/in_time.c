/* Folds that move forward in time: each row's mark is its place in the order of time. */
#include "expr/duration.h"
#include "frame/group.h"
#include "search/blocks.h"

/* Only a gap may be a duration that the time column's ticks do not divide: rounding it down leaves
 * the same rows more than it apart. */
static risq_status read_stretch(risq_context *context, risq_fold_length given,
                                const risq_column *time, bool is_gap, stretch_length *length)
{
    if (given.rows < 0 || (given.rows && given.duration))
        return FAIL(context, RISQ_INVALID, "it must be a count of rows from 0, or else a duration");
    *length = (stretch_length){.amount = (uint64_t)given.rows};
    if (!given.duration)
        return RISQ_OK;
    duration parsed;
    TRY(parse_duration(context, given.duration, &parsed));
    if (!time || !type_is_time(time->view.type))
        return FAIL(
            context, RISQ_INVALID,
            "a duration needs `time` to be dates or times. Give those, or a count of rows.");
    duration tick = nanoseconds_in_a_tick(time->view.type);
    char shown[DURATION_TEXT_SIZE];
    if (!is_gap && (parsed == 0 || parsed % tick))
        return FAIL(context, RISQ_INVALID, "it must be a positive multiple of the times' unit, %s",
                    format_duration(tick, shown));
    *length = (stretch_length){(uint64_t)MIN(parsed / tick, (duration)UINT64_MAX), true};
    return RISQ_OK;
}

static risq_status read_stretches(risq_context *context, const risq_time_fold_options *options,
                                  bound_time_folds_args *args)
{
    const risq_column *time = options->time;
    TRY(locate(context, read_stretch(context, options->gap, time, true, &args->gap), "gap"));
    TRY(locate(context,
               read_stretch(context, options->max_train_size, time, false, &args->most_train),
               "max_train_size"));
    TRY(locate(context, read_stretch(context, options->test_size, time, false, &args->test),
               "test_size"));
    if (args->test.amount == 0)
        args->test.amount = (uint64_t)(args->line.rows / (args->count + 1));
    return RISQ_OK;
}

static risq_status order_by_time(risq_context *context, const risq_column *time, timed_rows *line)
{
    if (time->view.type == RISQ_TEXT)
        return FAIL(context, RISQ_INVALID,
                    "the times are text. Convert them to dates, times or numbers.");
    int32_t *order;
    TRY(read_fold_key(context, "times", line->rows, &time));
    TRY(arrange_rows(context, &(sort_key){.column = time}, 1, NULL, line->rows, &order, NULL));
    line->time = time->view;
    line->order = order;
    return RISQ_OK;
}

static risq_status check_bounds(risq_context *context, const risq_folds *folds)
{
    for (int64_t fold = 0; fold < folds->count; fold++) {
        fold_bounds bounds = folds->bounds[fold];
        bool has_test = bounds.test.begin < bounds.test.end;
        if (!has_test || bounds.train.begin >= bounds.train.end)
            return FAIL(context, RISQ_INVALID,
                        "too many splits, %lld, for these %lld samples: fold %lld has no %s rows. "
                        "Change n_splits, test_size, gap or max_train_size; in a job, the "
                        "search's folds or the outcomes' delay.",
                        (long long)folds->count, (long long)folds->rows, (long long)fold,
                        has_test ? "training" : "test");
    }
    return RISQ_OK;
}

risq_status folds_in_time(risq_context *context, int64_t rows,
                          const risq_time_fold_options *options, const risq_folds **folds)
{
    bound_time_folds_args args = {.line.rows = rows};
    TRY(read_split_count(context, options->n_splits, &args.count));
    if (args.count >= rows)
        return FAIL(context, RISQ_INVALID,
                    "n_splits=%lld needs more samples than that, and there are %lld",
                    (long long)args.count, (long long)rows);
    TRY(read_stretches(context, options, &args));
    scope_mark mark = scope_open(context);
    risq_folds *made;
    int32_t *marks;
    if (options->time)
        TRY(order_by_time(context, options->time, &args.line));
    TRY(folds_of_marks(context, rows, args.count, &made, &marks));
    TRY(SCRATCH(context, args.bounds, args.count));
    TRY(RUN(context, search, mark_places, .order = args.line.order, .marks = marks, .count = rows));
    TRY(RUN_WITH(context, search, bound_time_folds, &args));
    TRY(DOWNLOAD(context, made->bounds, args.bounds, args.count));
    TRY(check_bounds(context, made));
    *folds = made;
    return scope_close_around(context, mark, made);
}

static risq_status in_time(risq_context *context, int64_t rows, const risq_time_fold_options *given,
                           risq_folds **folds)
{
    risq_time_fold_options options = {.size = sizeof options};
    const risq_folds *made;
    TRY(read_sized(context, given, &options, sizeof options));
    TRY(place_folds(context, rows, options.time, NULL));
    TRY(folds_in_time(context, rows, &options, &made));
    return hand_over(context, made, folds);
}

risq_status risq_folds_in_time(risq_context *context, int64_t rows,
                               const risq_time_fold_options *options, risq_folds **folds)
{
    return PUBLIC_CALL(context, in_time(context, rows, options, folds));
}

void risq_time_fold_defaults(risq_time_fold_options *options, size_t size)
{
    write_sized(options, size, &(risq_time_fold_options){0}, sizeof *options);
}
