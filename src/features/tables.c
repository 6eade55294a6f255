#include "features/tables.h"

#include "features/ops.h"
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
    if (found[VALUES_WORST_CLASS] == VALUE_TOO_LARGE) {
        const int64_t *numbers = source->sorted->row_numbers;
        long long row = first_faulty_row(found[VALUES_FIRST_TOO_LARGE]);
        return FAIL_AT_ROW(context, numbers ? numbers[row] : row, TOO_LARGE_TO_SUM);
    }
    if (found[VALUES_WORST_CLASS] >= VALUE_PLUS_INFINITY) {
        TRY(SCRATCH(context, table->plus_infinities, count + 1));
        TRY(SCRATCH(context, table->minus_infinities, count + 1));
    }
    table->format = surveyed_format(found, count);
    table->bits = (int)found[VALUES_HIGH_BIT] - table->format.shift;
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

risq_status build_sum_table(risq_context *context, const window_source *source,
                            const risq_column *values, unsigned functions, sum_table *table)
{
    TRY(allocate_sum_table(context, source, values, functions, table));
    return fill_sum_table(context, values, table);
}

/* The fewest limbs that can be scanned and hold any sum of `count` signed values of so many bits.
 */
static int limbs_for(int bits, int64_t count)
{
    int limbs = (bits + bit_length((uint64_t)count)) / 64 + 1;
    return limbs <= 3 ? limbs : limbs | 1;
}

risq_status build_cube_table(risq_context *context, const risq_column *values,
                             const sum_table *sums, product_table *table)
{
    int64_t count = values->rows;
    *table = (product_table){.sides = {*sums}, .limbs = limbs_for(3 * sums->bits, count)};
    TRY(SCRATCH(context, table->products, (count + 1) * table->limbs));
    TRY(RUN(context, features, lift_cubes, .values = values->view, .table = *table,
            .count = count));
    return wide_prefix_sums(context, table->products, count, table->limbs);
}

risq_status build_pair_table(risq_context *context, const window_source *source,
                             const risq_column *const values[2], product_table *table)
{
    int64_t count = source->count;
    risq_column *masked[2];
    uint8_t *has_both;
    TRY(SCRATCH(context, has_both, count));
    TRY(RUN(context, frame, flag_complete, .values = {values[0]->view, values[1]->view},
            .flags = has_both, .width = sizeof *has_both, .count = count));
    for (int i = 0; i < 2; i++) {
        TRY(column_share(context, values[i], &masked[i]));
        TRY(column_set_flags(context, masked[i], has_both));
        TRY(build_sum_table(context, source, masked[i], PAIRED_WINDOWS, &table->sides[i]));
    }
    table->limbs = limbs_for(table->sides[0].bits + table->sides[1].bits, count);
    TRY(SCRATCH(context, table->products, (count + 1) * table->limbs));
    TRY(RUN(context, features, lift_products, .values = {masked[0]->view, masked[1]->view},
            .table = *table, .count = count));
    return wide_prefix_sums(context, table->products, count, table->limbs);
}

risq_status build_extreme_table(risq_context *context, const risq_column *values, bool is_min,
                                extreme_table *table)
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

risq_status build_sequence_table(risq_context *context, const risq_column *values,
                                 unsigned functions, sequence_table *table)
{
    int32_t *flags;
    selection present;
    TRY(SCRATCH(context, flags, values->rows + 1));
    TRY(RUN(context, frame, flag_complete, .values = {values->view}, .flags = flags,
            .width = sizeof *flags, .count = values->rows));
    TRY(select_rows(context, flags, values->rows, &present));
    *table = (sequence_table){.present_before = flags, .present = present.rows};
    if (!IS_AMONG(WINDOW_CHANGES, functions))
        return RISQ_OK;
    TRY(SCRATCH(context, table->changes_before, present.count + 1));
    TRY(RUN(context, features, flag_changes, .values = values->view, .table = *table,
            .count = present.count));
    return prefix_sums(context, table->changes_before, present.count);
}
