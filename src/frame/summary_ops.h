/* The ops that aggregate groups. Values are by place: sorted by group, with no nulls.
 *
 * Totals are folded in stretches of a fixed number of places, so the sizes of the groups do not
 * matter. A stretch adds to the total of each group that starts within it, which no other stretch
 * does. What it has of its first group is its head. The heads are then folded in the same way, and
 * so on up to one. Nothing is atomic. */
#ifndef FRAME_SUMMARY_OPS_H
#define FRAME_SUMMARY_OPS_H

#include "aggregate/extremes.h"
#include "aggregate/order.h"
#include "aggregate/pairs.h"
#include "aggregate/skew.h"
#include "aggregate/survey.h"
#include "frame/ops.h"

RISQ_BEGIN

typedef struct survey_argument_args {
    column_view values;
    column_view partner; /* of a pair; otherwise it has no values */
    column_view where;
    uint64_t *result;
    int64_t count;
} survey_argument_args;

/* A row that fails `where` is a 0, which no survey notices. */
PORTABLE fixed_value argument_of_row(const survey_argument_args *args, int64_t row)
{
    if (!passes(&args->where, row))
        return fixed_of_real(0);
    return is_lacking(&args->partner, row) ? fixed_of_real(the_nan())
                                           : fixed_of_row(&args->values, row);
}

PORTABLE void survey_argument_row(const survey_argument_args *args, int64_t row, uint64_t *lanes)
{
    survey_value(argument_of_row(args, row), row, lanes);
}

typedef struct bound_groups_args {
    const int32_t *starts_before; /* of each place, and of the end */
    int32_t *bounds;
    int64_t count; /* the places, and one more */
} bound_groups_args;

PORTABLE void bound_groups_row(const bound_groups_args *args, int64_t place)
{
    int32_t group = args->starts_before[place];
    if (place == args->count - 1 || args->starts_before[place + 1] != group)
        args->bounds[group] = (int32_t)place;
}

enum { STRETCH = 32, MOST_FOLDED_LIMBS = WIDEST_CUBES };

typedef enum fold_kind {
    FOLD_SUMS,
    FOLD_SQUARES,
    FOLD_CUBES,
    FOLD_PRODUCTS,
    FOLD_INFINITIES, /* those of plus in the low half, and of minus in the high */
    FOLD_LEAST,
    FOLD_GREATEST,
    FOLD_SUM_HEADS,
    FOLD_EXTREME_HEADS
} fold_kind;

/* Which group each place is in. */
typedef struct group_map {
    const int32_t *numbers; /* by place, from 1; NULL if there is one group */
    const int32_t *bounds;  /* group g has the places from bounds[g] up to bounds[g + 1] */
} group_map;

PORTABLE int32_t group_at(const group_map *groups, int64_t place)
{
    return groups->numbers ? groups->numbers[place] - 1 : 0;
}

typedef struct fold_stretches_args {
    fold_kind kind;
    int limbs; /* of a total */
    column_view values[2];
    int shifts[2];
    const int32_t *text_ranks;   /* by place */
    const uint64_t *lower_heads; /* the items, if those are heads */
    int64_t items;
    int64_t span; /* places from one item to the next */
    group_map groups;
    uint64_t *totals; /* they start as 0 */
    uint64_t *heads;  /* NULL if there is one stretch */
    int64_t count;
} fold_stretches_args;

/* A text has its rank in the high half, and its code in the low. */
PORTABLE uint64_t lift_typed_extreme(const fold_stretches_args *args, int64_t place, bool is_min)
{
    const column_view *values = &args->values[0];
    if (type_is_real(values->type))
        return lift_extreme(view_real(values, place), is_min);
    uint64_t code = key_code(values, place);
    if (args->text_ranks)
        code = (uint64_t)args->text_ranks[place] << 32 | (uint32_t)code;
    return is_min ? ~code : code;
}

PORTABLE void lift_item(const fold_stretches_args *args, int64_t item, fold_kind kind, int limbs,
                        uint64_t *lifted)
{
    if (kind == FOLD_SUM_HEADS || kind == FOLD_EXTREME_HEADS) {
        UNROLL
        for (int i = 0; i < limbs; i++)
            lifted[i] = i < args->limbs ? args->lower_heads[item * args->limbs + i] : 0;
        return;
    }
    if (kind == FOLD_LEAST || kind == FOLD_GREATEST) {
        lifted[0] = lift_typed_extreme(args, item, kind == FOLD_LEAST);
        return;
    }
    fixed_value pair[2] = {fixed_of_row(&args->values[0], item)};
    uint64_t unused[MOST_LIMBS];
    if (kind == FOLD_SUMS) {
        lift_moments(pair[0], args->shifts[0], limbs, lifted, unused);
    } else if (kind == FOLD_SQUARES) {
        lift_moments(pair[0], args->shifts[0], MIN(limbs - 1, WIDEST_SUM), unused, lifted);
    } else if (kind == FOLD_CUBES) {
        lift_cube(pair[0], args->shifts[0], lifted);
    } else if (kind == FOLD_PRODUCTS) {
        pair[1] = fixed_of_row(&args->values[1], item);
        lift_product(pair, args->shifts, lifted);
    } else {
        lifted[0] = (uint64_t)(pair[0].kind == VALUE_MINUS_INFINITY) << 32 |
                    (pair[0].kind == VALUE_PLUS_INFINITY);
    }
}

PORTABLE void combine_totals(uint64_t *total, const uint64_t *other, fold_kind kind, int limbs)
{
    if (kind == FOLD_LEAST || kind == FOLD_GREATEST || kind == FOLD_EXTREME_HEADS)
        total[0] = combine_extremes(total[0], other[0]);
    else
        wide_add(total, other, limbs);
}

/* Moves `total` to a head, or into a group's total. */
PORTABLE void settle_total(const fold_stretches_args *args, uint64_t *total, uint64_t *target,
                           bool is_head, fold_kind kind, int limbs)
{
    uint64_t earlier[MOST_FOLDED_LIMBS];
    UNROLL
    for (int i = 0; i < limbs; i++)
        earlier[i] = !is_head && args->span > 1 && i < args->limbs ? target[i] : 0;
    combine_totals(earlier, total, kind, limbs);
    UNROLL
    for (int i = 0; i < limbs; i++) {
        if (i < args->limbs)
            target[i] = earlier[i];
        total[i] = 0;
    }
}

/* `kind` and `limbs` are constants. For heads, `limbs` may be more than they have. */
PORTABLE void fold_stretch(const fold_stretches_args *args, int64_t stretch, fold_kind kind,
                           int limbs)
{
    int64_t first = stretch * STRETCH;
    int64_t end = MIN(first + STRETCH, args->items);
    int64_t group = group_at(&args->groups, first * args->span);
    int64_t bound = args->groups.bounds[group + 1];
    bool is_head = args->heads != NULL;
    uint64_t total[MOST_FOLDED_LIMBS] = {0};
    uint64_t lifted[MOST_FOLDED_LIMBS];
    for (int64_t item = first; item < end;) {
        lift_item(args, item++, kind, limbs, lifted);
        combine_totals(total, lifted, kind, limbs);
        if (item < end && item * args->span < bound)
            continue;
        uint64_t *target =
            is_head ? args->heads + stretch * args->limbs : args->totals + group * args->limbs;
        settle_total(args, total, target, is_head, kind, limbs);
        is_head = false;
        if (item < end) {
            /* Trying the next group first spares a read far away. */
            if (args->groups.bounds[++group + 1] <= item * args->span)
                group = group_at(&args->groups, item * args->span);
            bound = args->groups.bounds[group + 1];
        }
    }
}

PORTABLE void fold_stretches_row(const fold_stretches_args *args, int64_t stretch)
{
#define FOLD_CASE(its_kind, its_limbs)                            \
    if (args->kind == (its_kind) && args->limbs <= (its_limbs)) { \
        fold_stretch(args, stretch, its_kind, its_limbs);         \
        return;                                                   \
    }
    FOLD_CASE(FOLD_SUMS, 1)
    FOLD_CASE(FOLD_SUMS, 2)
    FOLD_CASE(FOLD_SUMS, WIDEST_SUM)
    FOLD_CASE(FOLD_SQUARES, 2)
    FOLD_CASE(FOLD_SQUARES, 3)
    FOLD_CASE(FOLD_SQUARES, MOST_LIMBS)
    FOLD_CASE(FOLD_CUBES, WIDEST_CUBES)
    FOLD_CASE(FOLD_PRODUCTS, MOST_LIMBS)
    FOLD_CASE(FOLD_INFINITIES, 1)
    FOLD_CASE(FOLD_LEAST, 1)
    FOLD_CASE(FOLD_GREATEST, 1)
    FOLD_CASE(FOLD_SUM_HEADS, MOST_FOLDED_LIMBS)
    FOLD_CASE(FOLD_EXTREME_HEADS, 1)
#undef FOLD_CASE
}

/* One value's totals, by group. An array that no aggregate needs is NULL. */
typedef struct moment_totals {
    moment_format format;
    const uint64_t *infinities;
    const uint64_t *sums;
    const uint64_t *squares;
} moment_totals;

/* With WIDEST_SUM limbs. */
PORTABLE void load_moments(moments *total, const moment_totals *stored, const int32_t *bounds,
                           int64_t group)
{
    int limbs = stored->format.limbs;
    uint64_t infinities = stored->infinities ? stored->infinities[group] : 0;
    total->count = bounds[group + 1] - bounds[group];
    total->plus_infinities = (int32_t)infinities;
    total->minus_infinities = (int32_t)(infinities >> 32);
    wide_extend(total->sum, WIDEST_SUM, stored->sums + group * limbs, limbs);
    UNROLL
    for (int i = 0; i < MOST_LIMBS; i++)
        total->squares[i] = stored->squares && i < square_limbs(limbs)
                                ? stored->squares[group * square_limbs(limbs) + i]
                                : 0;
}

typedef struct finish_totals_args {
    window_function function;
    moment_totals sides[2];
    const uint64_t *highest; /* the cubes, or the products */
    const int32_t *bounds;
    double *results;
    int64_t count;
} finish_totals_args;

PORTABLE void finish_totals_row(const finish_totals_args *args, int64_t group)
{
    const int shifts[2] = {args->sides[0].format.shift, args->sides[1].format.shift};
    if (args->function == WINDOW_SKEW) {
        skew_moments total;
        load_moments(&total.low, &args->sides[0], args->bounds, group);
        wide_extend(total.cubes, WIDEST_CUBES, args->highest + group * WIDEST_CUBES, WIDEST_CUBES);
        args->results[group] = finish_skew(&total, shifts[0]);
    } else if (IS_AMONG(args->function, PAIRED_WINDOWS)) {
        pair_moments total;
        load_moments(&total.sides[0], &args->sides[0], args->bounds, group);
        load_moments(&total.sides[1], &args->sides[1], args->bounds, group);
        wide_extend(total.products, MOST_LIMBS, args->highest + group * MOST_LIMBS, MOST_LIMBS);
        args->results[group] = finish_pair(&total, args->function, shifts);
    } else {
        moments total;
        load_moments(&total, &args->sides[0], args->bounds, group);
        args->results[group] = finish_moments(&total, args->function, shifts[0], WIDEST_SUM);
    }
}

typedef struct finish_extremes_args {
    const uint64_t *totals;
    bool is_min;
    const int32_t *bounds;
    risq_type type;
    int width;
    void *results;
    uint8_t *valid;
    int64_t count;
} finish_extremes_args;

PORTABLE void finish_extremes_row(const finish_extremes_args *args, int64_t group)
{
    bool is_valid = args->bounds[group + 1] > args->bounds[group];
    uint64_t code = args->is_min ? ~args->totals[group] : args->totals[group];
    uint64_t bits = is_valid ? code ^ (args->type == RISQ_UINT64 ? 0 : SIGN_BIT) : 0;
    args->valid[group] = is_valid;
    if (args->type == RISQ_FLOAT64)
        ((double *)args->results)[group] = finish_extreme(args->totals[group], args->is_min);
    else if (args->type == RISQ_FLOAT32)
        ((float *)args->results)[group] =
            narrow_real(finish_extreme(args->totals[group], args->is_min));
    else
        store_item(args->results, group, args->width, bits);
}

/* Flags the places whose value differs from the one before in its group. */
typedef struct mark_new_values_args {
    column_view values;
    group_map groups;
    bool marks_first; /* of each group too */
    int32_t *flags;
    int64_t count;
} mark_new_values_args;

PORTABLE void mark_new_values_row(const mark_new_values_args *args, int64_t place)
{
    if (place == 0 || group_at(&args->groups, place) != group_at(&args->groups, place - 1))
        args->flags[place] = args->marks_first;
    else
        args->flags[place] = key_code(&args->values, place) != key_code(&args->values, place - 1);
}

typedef struct count_in_groups_args {
    const int32_t *bounds;
    const int32_t *flags_before; /* NULL to count every place */
    int64_t *results;
    int64_t count;
} count_in_groups_args;

PORTABLE void count_in_groups_row(const count_in_groups_args *args, int64_t group)
{
    const int32_t *before = args->flags_before;
    int32_t begin = args->bounds[group];
    int32_t end = args->bounds[group + 1];
    args->results[group] = before ? before[end] - before[begin] : end - begin;
}

/* Each group's first or last place, or -1. */
typedef struct pick_ends_args {
    const int32_t *bounds;
    bool is_last;
    int32_t *places;
    int64_t count;
} pick_ends_args;

PORTABLE void pick_ends_row(const pick_ends_args *args, int64_t group)
{
    int32_t begin = args->bounds[group];
    int32_t end = args->bounds[group + 1];
    args->places[group] = begin == end ? -1 : args->is_last ? end - 1 : begin;
}

typedef struct finish_quantiles_args {
    column_view sorted;
    const int32_t *bounds;
    double level;
    double *results;
    int64_t count;
} finish_quantiles_args;

PORTABLE void finish_quantiles_row(const finish_quantiles_args *args, int64_t group)
{
    int32_t begin = args->bounds[group];
    int32_t count = args->bounds[group + 1] - begin;
    args->results[group] = the_nan();
    if (count == 0)
        return;
    quantile_place place = place_quantile(args->level, count);
    /* Adding 0 turns -0 into 0, as ordering does. */
    double lower = view_real(&args->sorted, begin + place.below) + 0.0;
    double upper = view_real(&args->sorted, begin + MIN(place.below + 1, count - 1)) + 0.0;
    args->results[group] = finish_quantile(lower, upper, place.fraction);
}

// clang-format off
#define SUMMARY_OPS(OP) \
    OP(survey_argument) OP(bound_groups) OP(fold_stretches) OP(finish_totals) \
    OP(finish_extremes) OP(mark_new_values) OP(count_in_groups) OP(pick_ends) OP(finish_quantiles)
// clang-format on
DECLARE_OPS(summary, SUMMARY_OPS)

RISQ_END

#endif
