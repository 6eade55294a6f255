#include "features/tables.h"

#include "features/ops.h"
#include "frame/group.h"
#include "primitives/primitives.h"

/* Looks at the values to see how wide the sums must be, and which tallies are not all zeros. */
static risq_status allocate_sum_table(risq_context *context, const window_source *source,
                                      const risq_column *values, unsigned functions,
                                      sum_table *table)
{
    int64_t count = source->count;
    uint64_t found[REDUCTION_LANES];
    REDUCE(context, found, features, survey_values, .values = values->view, .rows = source->rows,
           .count = count);
    if (found[VALUES_WORST_CLASS] >= VALUE_MISSING)
        TRY(SCRATCH(context, table->missing, count + 1));
    if (!(functions & NEED_SUMS))
        return RISQ_OK;
    if (found[VALUES_WORST_CLASS] == VALUE_TOO_LARGE)
        return FAIL(context, RISQ_INVALID,
                    "the value in row %lld is too large to sum exactly: the limit is 2^63, about "
                    "9.2e18. Scale or clip it.",
                    first_faulty_row(found[VALUES_FIRST_TOO_LARGE]) + 1);
    if (found[VALUES_WORST_CLASS] >= VALUE_PLUS_INFINITY) {
        TRY(SCRATCH(context, table->plus_infinities, count + 1));
        TRY(SCRATCH(context, table->minus_infinities, count + 1));
    }
    int high = (int)found[VALUES_HIGH_BIT];
    table->format = choose_moment_format(high ? (int)~found[VALUES_NOT_LOW_BIT] : 0, high, count);
    TRY(SCRATCH(context, table->sums, (count + 1) * table->format.limbs));
    if (functions & NEED_SQUARES)
        TRY(SCRATCH(context, table->squares, (count + 1) * square_limbs(table->format.limbs)));
    return RISQ_OK;
}

static risq_status fill_sum_table(risq_context *context, const risq_column *values,
                                  const sum_table *table)
{
    int64_t count = values->rows;
    TRY(RUN(context, features, lift_values, .values = values->view, .table = *table,
            .count = count));
    int32_t *tallies[] = {table->missing, table->plus_infinities, table->minus_infinities};
    for (int i = 0; i < COUNT_OF(tallies); i++)
        if (tallies[i])
            TRY(prefix_sums(context, tallies[i], count));
    if (table->sums)
        TRY(wide_prefix_sums(context, table->sums, count, table->format.limbs));
    if (table->squares)
        TRY(wide_prefix_sums(context, table->squares, count, square_limbs(table->format.limbs)));
    return RISQ_OK;
}

static risq_status build_extreme_table(risq_context *context, const risq_column *values,
                                       bool is_min, extreme_table *table)
{
    int64_t count = values->rows;
    int64_t blocks = table->blocks = ceiling_division(count, EXTREME_BLOCK);
    int levels = bit_length((uint64_t)blocks);
    TRY(SCRATCH(context, table->lifted, count));
    TRY(SCRATCH(context, table->from_block_start, count));
    TRY(SCRATCH(context, table->to_block_end, count));
    TRY(SCRATCH(context, table->runs, levels * blocks));
    TRY(RUN(context, features, lift_extremes, .values = values->view, .lifted = table->lifted,
            .count = count, .is_min = is_min));
    TRY(RUN(context, features, sweep_blocks, .table = *table, .count = count));
    for (int level = 1; level < levels; level++) {
        int64_t length = INT64_C(1) << (level - 1);
        TRY(RUN(context, features, double_runs, .shorter = table->runs + (level - 1) * blocks,
                .longer = table->runs + level * blocks, .length = length,
                .count = blocks - 2 * length + 1));
    }
    return RISQ_OK;
}

static risq_status link_repeats(risq_context *context, const risq_column *values,
                                int32_t **previous)
{
    int64_t count = values->rows;
    TRY(SCRATCH(context, *previous, count));
    scope_mark mark = scope_open(context);
    int32_t *order;
    grouping groups;
    TRY(SCRATCH(context, order, count));
    TRY(enumerate_rows(context, order, count));
    TRY(group_rows(context, &values, 1, order, count, &groups));
    TRY(RUN(context, features, link_repeats, .order = order, .starts = groups.starts,
            .missing = groups.missing, .previous = *previous, .count = count));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status argument_create(risq_context *context, const window_source *source,
                            const risq_column *column, unsigned functions, argument *built)
{
    *built = (argument){0};
    if (!column)
        return RISQ_OK;
    argument_tables *tables = &built->tables;
    const risq_column *values;
    TRY(column_take(context, column, source->rows, source->count, &values));
    if (functions & NEED_SUM_TABLE) {
        TRY(allocate_sum_table(context, source, values, functions, &tables->sums));
        TRY(fill_sum_table(context, values, &tables->sums));
    }
    if (functions & 1 << WINDOW_MIN)
        TRY(build_extreme_table(context, values, true, &tables->least));
    if (functions & 1 << WINDOW_MAX)
        TRY(build_extreme_table(context, values, false, &tables->greatest));
    if (functions & 1 << WINDOW_DISTINCT)
        TRY(link_repeats(context, values, &built->previous));
    return RISQ_OK;
}

risq_status count_distinct(risq_context *context, const window_source *source,
                           const argument *values, const span *spans, const int32_t **before)
{
    int64_t places = source->sorted->count;
    int32_t *marks;
    TRY(ZEROED_SCRATCH(context, marks, places + 1));
    TRY(RUN(context, features, mark_distinct, .spans = spans, .previous = values->previous,
            .source_places = source->places, .marks = marks, .places = places,
            .count = source->count));
    *before = marks;
    return prefix_sums(context, marks, places);
}
