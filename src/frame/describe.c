/* Summaries of whole columns. Each statistic is the aggregate of one group, put into a short host
 * column. */
#include "core/numbers.h"
#include "frame/aggregates.h"
#include "frame/call.h"
#include "frame/spelling.h"
#include "risq/grouping.h"

static risq_status sample_column(risq_context *context, const risq_column *column,
                                 unsigned functions, sample *drawn)
{
    grouped_rows whole;
    TRY(find_groups(context, NULL, 0, column->rows, &whole));
    return draw_sample(context, &whole, &(sample_source){{column}, .functions = functions}, drawn);
}

/* As a host column of one row. */
static risq_status fetch(risq_context *context, sample *drawn, window_function function,
                         double level, const risq_column **value)
{
    TRY(aggregate_sample(context, drawn, function, level, value));
    return column_move(context, *value, RISQ_HOST, value);
}

/* Adds a column, on the host, that says what each of the result's rows is. If the frame has one of
 * that name, underscores are put before it. */
static risq_status add_labels(risq_context *context, const risq_frame *frame, const char *name,
                              const risq_column *labels, risq_frame **result)
{
    char *room;
    TRY(HOST_SCRATCH(context, room, frame->width + (int64_t)strlen(name) + 1));
    char *unused = memcpy(room + frame->width, name, strlen(name) + 1);
    while (frame_find(frame, unused))
        *--unused = '_';
    TRY(frame_create(context, labels->rows, RISQ_HOST, result));
    return frame_add(context, *result, unused, labels);
}

static risq_status allocate_on_host(risq_context *context, risq_type type, int64_t rows,
                                    risq_column **column)
{
    risq_device device = context->device;
    TRY(use_device(context, RISQ_HOST));
    TRY(column_allocate(context, type, rows, column));
    return use_device(context, device);
}

static risq_status add_quantiles(risq_context *context, const risq_frame *frame, int64_t index,
                                 const double *levels, risq_frame *result)
{
    scope_mark mark = scope_open(context);
    risq_column *made;
    sample drawn;
    TRY(allocate_on_host(context, RISQ_FLOAT64, result->rows, &made));
    TRY(sample_column(context, frame->columns[index], 1 << WINDOW_QUANTILE, &drawn));
    for (int64_t i = 0; i < result->rows; i++) {
        const risq_column *value;
        TRY(fetch(context, &drawn, WINDOW_QUANTILE, levels[i], &value));
        ((double *)made->values->memory)[i] = view_real(&value->view, 0);
    }
    TRY(frame_add(context, result, frame->names[index], made));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status start_summary(risq_context *context, const risq_frame **frame, risq_device *home)
{
    double width = *frame ? (double)(*frame)->width : 0;
    return start_frame_call(context, frame, SORT_SECONDS_A_ROW * width, home);
}

static risq_status find_quantiles(risq_context *context, const risq_frame *frame,
                                  const double *levels, int64_t count, risq_frame **result)
{
    TRY(check_list(context, "levels", levels, count));
    risq_column *labels;
    TRY(column_allocate(context, RISQ_FLOAT64, count, &labels));
    for (int64_t i = 0; i < count; i++) {
        if (!(levels[i] >= 0 && levels[i] <= 1))
            return FAIL(context, RISQ_INVALID,
                        "a quantile's level must be from 0 to 1, such as 0.95, not %g", levels[i]);
        ((double *)labels->values->memory)[i] = levels[i];
    }
    risq_device home;
    risq_frame *made;
    TRY(start_summary(context, &frame, &home));
    TRY(add_labels(context, frame, "level", labels, &made));
    for (int64_t i = 0; i < frame->width; i++)
        if (type_is_number(frame->columns[i]->view.type))
            TRY(add_quantiles(context, frame, i, levels, made));
    if (made->width == 1)
        return FAIL(context, RISQ_INVALID, "quantiles are of numbers, and no column holds any");
    return finish_frame_call(context, made, home, result);
}

risq_status risq_frame_quantiles(risq_context *context, const risq_frame *frame,
                                 const double *levels, int64_t level_count, risq_frame **result)
{
    return PUBLIC_CALL(context, find_quantiles(context, frame, levels, level_count, result));
}

enum { ROW_COUNT, ROW_NULLS, FIRST_VALUE_ROW, STATISTIC_COUNT = 9 };

static const struct statistic {
    const char *name;
    window_function function;
    double level;
} statistics[STATISTIC_COUNT] = {
    {"count", WINDOW_COUNT, 0},    {"nulls", WINDOW_COUNT, 0},     {"mean", WINDOW_MEAN, 0},
    {"std", WINDOW_STD, 0},        {"min", WINDOW_MIN, 0},         {"25%", WINDOW_QUANTILE, 0.25},
    {"50%", WINDOW_QUANTILE, 0.5}, {"75%", WINDOW_QUANTILE, 0.75}, {"max", WINDOW_MAX, 0},
};

static bool applies(window_function function, const sample *drawn)
{
    risq_type type = drawn->values[0]->view.type;
    if (function == WINDOW_MIN || function == WINDOW_MAX)
        return true;
    if (type == RISQ_TEXT || (type_is_time(type) && function == WINDOW_STD))
        return false;
    return function == WINDOW_QUANTILE || drawn->too_large < 0;
}

/* `values` has a column of one row for each statistic, or NULL. */
static risq_status describe_numbers(risq_context *context, const int64_t *counts,
                                    const risq_column *const *values, risq_column **described)
{
    TRY(column_allocate(context, RISQ_FLOAT64, STATISTIC_COUNT, described));
    double *numbers = (*described)->values->memory;
    for (int i = 0; i < STATISTIC_COUNT; i++)
        numbers[i] = i < FIRST_VALUE_ROW ? (double)counts[i]
                     : values[i]         ? view_real(&values[i]->view, 0)
                                         : the_nan();
    return RISQ_OK;
}

/* A mean or a quantile of times, rounded to the unit of their column. */
static risq_status as_time(risq_context *context, const risq_column *column,
                           const risq_column **value)
{
    double ticks = rint(view_real(&(*value)->view, 0));
    risq_column *time;
    TRY(column_allocate(context, column->view.type, 1, &time));
    store_item(time->values->memory, 0, type_width(column->view.type),
               ticks < 0x1p63 ? (uint64_t)(int64_t)ticks : INT64_MAX);
    *value = time;
    return column_inherit(context, time, column);
}

static risq_status spell(risq_context *context, const risq_column *column, const risq_column *value,
                         const char **text)
{
    *text = NULL;
    if (!value || view_is_missing(&value->view, 0))
        return RISQ_OK;
    if (type_is_real(value->view.type))
        TRY(as_time(context, column, &value));
    return spell_label(context, value, 0, text);
}

static risq_status describe_in_text(risq_context *context, const risq_column *column,
                                    const int64_t *counts, const risq_column *const *values,
                                    risq_column **described)
{
    char digits[FIRST_VALUE_ROW][INTEGER_TEXT_SIZE];
    const char *texts[STATISTIC_COUNT];
    for (int i = 0; i < FIRST_VALUE_ROW; i++) {
        write_plain_integer((uint64_t)counts[i], false, digits[i]);
        texts[i] = digits[i];
    }
    for (int i = FIRST_VALUE_ROW; i < STATISTIC_COUNT; i++)
        TRY(spell(context, column, values[i], &texts[i]));
    return column_of_texts(context, texts, STATISTIC_COUNT, described);
}

static risq_status add_description(risq_context *context, const risq_frame *frame, int64_t index,
                                   risq_frame *result)
{
    scope_mark mark = scope_open(context);
    const risq_column *column = frame->columns[index];
    const risq_column *values[STATISTIC_COUNT] = {0};
    sample drawn;
    TRY(sample_column(context, column, 1 << WINDOW_STD | 1 << WINDOW_QUANTILE, &drawn));
    if (drawn.too_large >= 0)
        warn(context,
             "column \"%.200s\" has no mean or std: row %lld is too large to sum exactly (2^63)",
             frame->names[index], drawn.too_large + 1);
    for (int i = FIRST_VALUE_ROW; i < STATISTIC_COUNT; i++)
        if (applies(statistics[i].function, &drawn))
            TRY(fetch(context, &drawn, statistics[i].function, statistics[i].level, &values[i]));

    const int64_t counts[] = {
        [ROW_COUNT] = drawn.kept.count, [ROW_NULLS] = column->rows - drawn.kept.count};
    risq_column *made;
    TRY(use_device(context, RISQ_HOST));
    TRY(type_is_number(column->view.type)
            ? describe_numbers(context, counts, values, &made)
            : describe_in_text(context, column, counts, values, &made));
    TRY(frame_add(context, result, frame->names[index], made));
    TRY(use_device(context, frame->device));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status describe(risq_context *context, const risq_frame *frame, risq_frame **result)
{
    const char *names[STATISTIC_COUNT];
    for (int i = 0; i < STATISTIC_COUNT; i++)
        names[i] = statistics[i].name;
    risq_column *labels;
    risq_device home;
    risq_frame *made;
    TRY(column_of_texts(context, names, STATISTIC_COUNT, &labels));
    TRY(start_summary(context, &frame, &home));
    TRY(add_labels(context, frame, "statistic", labels, &made));
    for (int64_t i = 0; i < frame->width; i++) {
        TRY(report_progress(context, "describing", i, frame->width));
        TRY(add_description(context, frame, i, made));
    }
    return finish_frame_call(context, made, home, result);
}

risq_status risq_frame_describe(risq_context *context, const risq_frame *frame, risq_frame **result)
{
    return PUBLIC_CALL(context, describe(context, frame, result));
}
