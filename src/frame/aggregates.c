#include "frame/aggregates.h"

#include "column/frame.h"
#include "frame/group.h"
#include "primitives/primitives.h"

static risq_status one_group(risq_context *context, int64_t rows, grouped_rows *found)
{
    const int32_t bounds[2] = {0, (int32_t)rows};
    *found = (grouped_rows){.all = {.count = rows, .group_count = 1}};
    return UPLOAD(context, found->all.groups.bounds, bounds, 2);
}

risq_status find_groups(risq_context *context, const risq_column *const *keys, int64_t key_count,
                        int64_t rows, grouped_rows *found)
{
    if (key_count == 0)
        return one_group(context, rows, found);
    sort_key *ascending;
    TRY(HOST_SCRATCH(context, ascending, key_count));
    for (int64_t i = 0; i < key_count; i++)
        TRY(rank_texts(context, keys[i], &ascending[i].column));
    int32_t *order, *bounds, group_count;
    grouping marks;
    TRY(arrange_rows(context, ascending, key_count, NULL, rows, &order, &marks));
    TRY(prefix_sums(context, marks.starts, rows));
    TRY(DOWNLOAD(context, &group_count, marks.starts + rows, 1));
    TRY(SCRATCH(context, bounds, (int64_t)group_count + 1));
    TRY(RUN(context, summary, bound_groups, .starts_before = marks.starts, .bounds = bounds,
            .count = rows + 1));
    *found = (grouped_rows){{rows, group_count, {marks.starts + 1, bounds}}, order};
    return RISQ_OK;
}

risq_status key_of_groups(risq_context *context, const grouped_rows *rows, const risq_column *key,
                          const risq_column **values)
{
    int64_t count = rows->all.group_count;
    int32_t *firsts;
    risq_column *made;
    TRY(SCRATCH(context, firsts, count));
    TRY(GATHER(context, firsts, rows->order, rows->all.groups.bounds, count));
    TRY(column_take(context, key, firsts, count, values));
    TRY(column_share(context, *values, &made));
    made->nan_is_null = type_is_real(key->view.type); /* NaN and null are one group */
    *values = made;
    return RISQ_OK;
}

static column_view view_if_any(const risq_column *column)
{
    return column ? column->view : (column_view){0};
}

/* `may_lack` is set if some value may be missing. */
static risq_status survey_side(risq_context *context, const sample_source *source, int side,
                               sample *drawn, bool *may_lack)
{
    const risq_column *values = source->values[side];
    uint64_t lanes[REDUCTION_LANES];
    if (!(source->functions & NEED_SUMS) && !type_is_real(values->view.type)) {
        *may_lack |= values->view.validity != NULL;
        return RISQ_OK;
    }
    REDUCE(context, lanes, summary, survey_argument, .values = values->view,
           .partner = view_if_any(source->values[!side]), .where = view_if_any(source->where),
           .count = values->rows);
    *may_lack |= lanes[VALUES_WORST_CLASS] >= VALUE_MISSING;
    drawn->has_infinities[side] = lanes[VALUES_WORST_CLASS] >= VALUE_PLUS_INFINITY;
    drawn->totals[side].format = surveyed_format(lanes, values->rows);
    if (drawn->too_large < 0)
        drawn->too_large = first_faulty_row(lanes[VALUES_FIRST_TOO_LARGE]);
    return RISQ_OK;
}

/* Leaves out the places that fail `where`, which is by place, or lack a value. */
static risq_status drop_places(risq_context *context, const risq_column *where, sample *drawn)
{
    members *kept = &drawn->kept;
    int32_t *flags, *bounds, *numbers;
    selection chosen;
    TRY(SCRATCH(context, flags, kept->count + 1));
    TRY(RUN(context, frame, flag_complete,
            .values = {view_if_any(drawn->values[0]), view_if_any(drawn->values[1])},
            .where = view_if_any(where), .flags = flags, .width = sizeof *flags,
            .count = kept->count));
    TRY(select_rows(context, flags, kept->count, &chosen));
    if (chosen.count == kept->count)
        return RISQ_OK;
    kept->count = chosen.count;
    TRY(SCRATCH(context, bounds, kept->group_count + 1));
    TRY(GATHER(context, bounds, flags, kept->groups.bounds, kept->group_count + 1));
    kept->groups.bounds = bounds;
    if (kept->groups.numbers) {
        TRY(SCRATCH(context, numbers, chosen.count));
        TRY(GATHER(context, numbers, kept->groups.numbers, chosen.rows, chosen.count));
        kept->groups.numbers = numbers;
    }
    for (int side = 0; side < 2 && drawn->values[side]; side++)
        TRY(column_take(context, drawn->values[side], chosen.rows, chosen.count,
                        &drawn->values[side]));
    return RISQ_OK;
}

static risq_status put_in_places(risq_context *context, const grouped_rows *rows,
                                 const risq_column *column, const risq_column **placed)
{
    *placed = column;
    if (!column || !rows->order)
        return RISQ_OK;
    return column_take(context, column, rows->order, rows->all.count, placed);
}

risq_status draw_sample(risq_context *context, const grouped_rows *rows,
                        const sample_source *source, sample *drawn)
{
    const risq_column *where;
    bool may_lack = source->where != NULL;
    *drawn = (sample){.kept = rows->all, .too_large = -1};
    for (int side = 0; side < 2 && source->values[side]; side++)
        TRY(survey_side(context, source, side, drawn, &may_lack));
    if (!may_lack && source->functions == 1 << WINDOW_COUNT)
        return RISQ_OK;
    for (int side = 0; side < 2; side++)
        TRY(put_in_places(context, rows, source->values[side], &drawn->values[side]));
    TRY(put_in_places(context, rows, source->where, &where));
    return may_lack ? drop_places(context, where, drawn) : RISQ_OK;
}

/* `args` has the kind, the limbs and the values. */
static risq_status fold(risq_context *context, const members *kept, fold_stretches_args args,
                        const uint64_t **totals)
{
    bool is_extreme = args.kind == FOLD_LEAST || args.kind == FOLD_GREATEST;
    TRY(ZEROED_SCRATCH(context, args.totals, kept->group_count * args.limbs));
    scope_mark mark = scope_open(context);
    args.groups = kept->groups;
    args.span = 1;
    for (args.items = kept->count; args.items > 0; args.span *= STRETCH) {
        args.count = ceiling_division(args.items, STRETCH);
        args.heads = NULL;
        if (args.count > 1)
            TRY(SCRATCH(context, args.heads, args.count * args.limbs));
        TRY(RUN_WITH(context, summary, fold_stretches, &args));
        args.kind = is_extreme ? FOLD_EXTREME_HEADS : FOLD_SUM_HEADS;
        args.lower_heads = args.heads;
        args.items = args.heads ? args.count : 0;
    }
    scope_close(context, mark);
    *totals = args.totals;
    return RISQ_OK;
}

/* Unless `totals` has them already. */
static risq_status fold_sums(risq_context *context, const sample *drawn, int side, fold_kind kind,
                             int limbs, const uint64_t **totals)
{
    if (*totals)
        return RISQ_OK;
    fold_stretches_args args = {
        .kind = kind,
        .limbs = limbs,
        .values = {view_if_any(drawn->values[side]), view_if_any(drawn->values[!side])},
        .shifts = {drawn->totals[side].format.shift, drawn->totals[!side].format.shift}};
    return fold(context, &drawn->kept, args, totals);
}

static risq_status fold_moments(risq_context *context, sample *drawn, int side, bool with_squares)
{
    moment_totals *totals = &drawn->totals[side];
    int limbs = totals->format.limbs;
    TRY(fold_sums(context, drawn, side, FOLD_SUMS, limbs, &totals->sums));
    if (drawn->has_infinities[side])
        TRY(fold_sums(context, drawn, side, FOLD_INFINITIES, 1, &totals->infinities));
    if (with_squares)
        TRY(fold_sums(context, drawn, side, FOLD_SQUARES, square_limbs(limbs), &totals->squares));
    return RISQ_OK;
}

static risq_status sum_values(risq_context *context, sample *drawn, window_function function,
                              risq_column *result)
{
    if (drawn->too_large >= 0)
        return FAIL_AT_ROW(context, drawn->too_large, TOO_LARGE_TO_SUM);
    for (int side = 0; side < 2 && drawn->values[side]; side++)
        TRY(fold_moments(context, drawn, side, IS_AMONG(function, NEED_SQUARES)));
    if (function == WINDOW_SKEW)
        TRY(fold_sums(context, drawn, 0, FOLD_CUBES, WIDEST_CUBES, &drawn->products));
    if (IS_AMONG(function, PAIRED_WINDOWS))
        TRY(fold_sums(context, drawn, 0, FOLD_PRODUCTS, MOST_LIMBS, &drawn->products));
    return RUN(context, summary, finish_totals, .function = function,
               .sides = {drawn->totals[0], drawn->totals[1]}, .highest = drawn->products,
               .bounds = drawn->kept.groups.bounds, .results = result->values->memory,
               .count = result->rows);
}

static risq_status find_extremes(risq_context *context, sample *drawn, bool is_min,
                                 risq_column *result)
{
    const risq_column *values = drawn->values[0];
    risq_type type = values->view.type;
    if (type == RISQ_TEXT && !drawn->ranks)
        TRY(rank_texts(context, values, &drawn->ranks));
    fold_stretches_args args = {.kind = is_min ? FOLD_LEAST : FOLD_GREATEST,
                                .limbs = 1,
                                .values = {values->view},
                                .text_ranks = view_if_any(drawn->ranks).values};
    const uint64_t *totals;
    uint8_t *valid;
    TRY(fold(context, &drawn->kept, args, &totals));
    TRY(SCRATCH(context, valid, result->rows));
    TRY(RUN(context, summary, finish_extremes, .totals = totals, .is_min = is_min,
            .bounds = drawn->kept.groups.bounds, .type = type, .width = type_width(type),
            .results = result->values->memory, .valid = valid, .count = result->rows));
    TRY(column_inherit(context, result, values));
    return column_set_flags(context, result, valid);
}

static risq_status pick_ends(risq_context *context, const sample *drawn, bool is_last,
                             const risq_column **result)
{
    int64_t count = drawn->kept.group_count;
    int32_t *places;
    TRY(SCRATCH(context, places, count));
    TRY(RUN(context, summary, pick_ends, .bounds = drawn->kept.groups.bounds, .is_last = is_last,
            .places = places, .count = count));
    return column_take_or_null(context, drawn->values[0], places, count, result);
}

static risq_status sort_values(risq_context *context, sample *drawn)
{
    const members *kept = &drawn->kept;
    if (drawn->sorted)
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    sort_key keys[2] = {{0}, {.column = drawn->values[0]}};
    int first = !kept->groups.numbers;
    int32_t *order;
    if (kept->groups.numbers) {
        buffer *borrowed;
        risq_column *numbers;
        TRY(buffer_borrow(context, NULL, kept->groups.numbers, kept->count * (int64_t)sizeof *order,
                          context->device, &borrowed));
        TRY(column_wrap(context, RISQ_INT32, kept->count, borrowed, &numbers));
        keys[0].column = numbers;
    }
    TRY(arrange_rows(context, keys + first, 2 - first, NULL, kept->count, &order, NULL));
    TRY(column_take(context, drawn->values[0], order, kept->count, &drawn->sorted));
    return scope_close_around(context, mark, drawn->sorted);
}

/* Counts every place, or with `values` those that start a run of equal ones. */
static risq_status count_places(risq_context *context, const members *kept,
                                const risq_column *values, bool counts_first, risq_column *result)
{
    scope_mark mark = scope_open(context);
    int32_t *flags = NULL;
    if (values) {
        TRY(SCRATCH(context, flags, kept->count + 1));
        TRY(RUN(context, summary, mark_new_values, .values = values->view, .groups = kept->groups,
                .marks_first = counts_first, .flags = flags, .count = kept->count));
        TRY(prefix_sums(context, flags, kept->count));
    }
    TRY(RUN(context, summary, count_in_groups, .bounds = kept->groups.bounds, .flags_before = flags,
            .results = result->values->memory, .count = result->rows));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_type result_type(const sample *drawn, window_function function)
{
    if (function == WINDOW_MIN || function == WINDOW_MAX)
        return drawn->values[0]->view.type;
    return IS_AMONG(function, 1 << WINDOW_COUNT | MATCHING_WINDOWS) ? RISQ_INT64 : RISQ_FLOAT64;
}

risq_status aggregate_sample(risq_context *context, sample *drawn, window_function function,
                             double level, const risq_column **result)
{
    const members *kept = &drawn->kept;
    if (IS_AMONG(function, PICKING_WINDOWS))
        return pick_ends(context, drawn, function == WINDOW_LAST, result);
    risq_column *made;
    TRY(column_allocate(context, result_type(drawn, function), kept->group_count, &made));
    *result = made;
    switch (function) {
    case WINDOW_COUNT:
        return count_places(context, kept, NULL, false, made);
    case WINDOW_CHANGES:
        return count_places(context, kept, drawn->values[0], false, made);
    case WINDOW_DISTINCT:
        TRY(sort_values(context, drawn));
        return count_places(context, kept, drawn->sorted, true, made);
    case WINDOW_QUANTILE:
        TRY(sort_values(context, drawn));
        return RUN(context, summary, finish_quantiles, .sorted = drawn->sorted->view,
                   .bounds = kept->groups.bounds, .level = level, .results = made->values->memory,
                   .count = made->rows);
    case WINDOW_MIN:
    case WINDOW_MAX:
        return find_extremes(context, drawn, function == WINDOW_MIN, made);
    default:
        return sum_values(context, drawn, function, made);
    }
}
