#include "features/argument.h"

#include "features/ops.h"
#include "primitives/primitives.h"

static risq_status build_sorted_tables(risq_context *context, const risq_column *values,
                                       argument *built)
{
    const partition *sorted = built->source->sorted;
    unsigned functions = built->functions;
    const risq_column *probes = NULL;
    if (built->probe && built->source->rows != sorted->layout.rows)
        TRY(column_take(context, built->probe, sorted->layout.rows, sorted->places, &probes));
    bool has_is_new = IS_AMONG(WINDOW_IS_NEW, functions);
    if (functions & NEED_REPEATS)
        TRY(build_repeat_tables(context, values, has_is_new ? probes : NULL,
                                IS_AMONG(WINDOW_DISTINCT, functions) ? &built->previous : NULL,
                                has_is_new ? &built->occurrences : NULL));
    if (functions & NEED_ORDER)
        TRY(build_order_table(context, values, IS_AMONG(WINDOW_RANK, functions) ? probes : NULL,
                              &built->order));
    return RISQ_OK;
}

risq_status build_argument(risq_context *context, argument *built)
{
    const window_source *source = built->source;
    unsigned functions = built->functions;
    argument_tables *tables = &built->tables;
    const risq_column *values[2];
    if (!built->column || functions == 1U << WINDOW_LAG)
        return RISQ_OK;
    TRY(column_take(context, built->column, source->rows, source->count, &values[0]));
    if (built->paired) {
        TRY(column_take(context, built->paired, source->rows, source->count, &values[1]));
        return build_pair_table(context, source, values, &built->products);
    }
    if (functions & NEED_SUM_TABLE)
        TRY(build_sum_table(context, source, values[0], functions, &tables->sums));
    if (IS_AMONG(WINDOW_SKEW, functions))
        TRY(build_cube_table(context, values[0], &tables->sums, &built->products));
    if (IS_AMONG(WINDOW_MIN, functions))
        TRY(build_extreme_table(context, values[0], true, &tables->least));
    if (IS_AMONG(WINDOW_MAX, functions))
        TRY(build_extreme_table(context, values[0], false, &tables->greatest));
    if (functions & NEED_SEQUENCE)
        TRY(build_sequence_table(context, values[0], functions, &built->sequence));
    return build_sorted_tables(context, values[0], built);
}

/* The prefix sums of the marks of distinct_marks.h. */
static risq_status count_distinct(risq_context *context, const argument *values,
                                  window_query *query)
{
    const window_source *source = values->source;
    int64_t places = source->sorted->places;
    int32_t *marks;
    TRY(ZEROED_SCRATCH(context, marks, places + 1));
    TRY(RUN(context, features, mark_distinct, .spans = query->spans, .previous = values->previous,
            .positions = source->positions, .first_askers = source->sorted->layout.first_askers,
            .marks = marks, .places = places, .count = source->count));
    query->distinct_before = marks;
    return prefix_sums(context, marks, places);
}

static risq_status answer(risq_context *context, const argument *values, const window_shape *shape,
                          const span *spans, double *answers)
{
    const window_source *source = values->source;
    const partition *sorted = source->sorted;
#define ANSWER(name, ...)                                                                     \
    RUN(context, features, name, .spans = spans, .answers = answers, .count = sorted->places, \
        __VA_ARGS__)
    if (IS_AMONG(shape->function, PAIRED_WINDOWS))
        return ANSWER(answer_pair, .function = shape->function, .table = values->products);
    switch (shape->function) {
    case WINDOW_SKEW:
        return ANSWER(answer_skew, .table = values->products);
    case WINDOW_IS_NEW:
        return ANSWER(answer_is_new, .table = values->occurrences);
    case WINDOW_QUANTILE:
        return ANSWER(answer_quantile, .table = values->order, .sums = values->tables.sums,
                      .level = shape->level);
    case WINDOW_RANK:
        return ANSWER(answer_rank, .table = values->order, .sums = values->tables.sums,
                      .layout = sorted->layout, .kept_before = source->kept_before);
    default:
        return ANSWER(answer_sequence, .function = shape->function, .steps = shape->steps,
                      .table = values->sequence, .layout = sorted->layout,
                      .tick = (int64_t)sorted->tick, .rows = source->rows,
                      .positions = source->positions);
    }
#undef ANSWER
}

risq_status prepare_query(risq_context *context, const argument *values, const window_shape *shape,
                          const span *spans, window_query *query)
{
    *query = (window_query){.function = shape->function, .spans = spans, .tables = values->tables};
    if (shape->function == WINDOW_DISTINCT)
        return count_distinct(context, values, query);
    if (IS_AMONG(shape->function, FINISHED_IN_RECORDS))
        return RISQ_OK;
    double *answers;
    TRY(SCRATCH(context, answers, values->source->sorted->places));
    query->answers = answers;
    return answer(context, values, shape, spans, answers);
}
