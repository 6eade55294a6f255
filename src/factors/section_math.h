/* Functions across a section: the cells of one time, or those of them in one group.
 *
 * A sum is in float64, in SUM_LANES parts that take the cells in turn and are then folded in
 * halves. On a card those are the lanes of a warp, which shares each loop below. */
#ifndef FACTORS_SECTION_MATH_H
#define FACTORS_SECTION_MATH_H

#include "aggregate/order.h"
#include "factors/task.h"
#include "primitives/normal_equations.h"

enum {
    SUM_LANES = 32,
    SORTED_SECTIONS = 1 << SECTION_RANK | 1 << SECTION_QUANTILE | 1 << SECTION_WINSORIZE
};

/* Every cell is in one section, and a section's cells are in the order of their symbols. */
typedef struct section_list {
    /* Their places, section after section; NULL if those are 0, 1, 2 ... The complement of a place
     * stands for a cell that has no group. */
    const int32_t *places;
    const int32_t *starts; /* NULL if each has `longest` cells */
    int32_t count;
    int32_t longest;
    int32_t cells;
} section_list;

/* SORTED_SECTIONS need a task's `spare`. */
typedef struct cross_sections_args {
    const factor_task *tasks;
    int64_t task_count;
    window_function function;
    int32_t regressors; /* of each task */
    section_list sections;
    const uint8_t *is_present; /* by place; may be NULL */
    /* For the CPU: `room_size` words for each of `rooms` threads. See section_room. */
    uint64_t *room;
    int64_t room_size;
    int64_t rooms;
} cross_sections_args;

/* Two words a cell to sort, and a float a cell for the value, each regressor and the result. */
PORTABLE int64_t section_room(int64_t longest, int64_t regressors)
{
    return longest * (3 + ceiling_division(regressors, 2));
}

typedef struct section {
    const int32_t *places; /* of its own cells, or NULL if they are from `first` on */
    int32_t first;
    int32_t size;
} section;

PORTABLE section section_at(const section_list *list, int32_t number)
{
    section found = {NULL, list->starts ? list->starts[number] : number * list->longest,
                     list->longest};
    if (list->starts)
        found.size =
            (number + 1 < list->count ? list->starts[number + 1] : list->cells) - found.first;
    found.places = list->places ? list->places + found.first : NULL;
    return found;
}

PORTABLE int32_t place_in_section(section cells, int32_t i)
{
    return cells.places ? cells.places[i] : cells.first + i;
}

/* If its cells have no group, makes every `step`th of them null from `start` on. */
PORTABLE bool clear_if_ungrouped(section cells, float *out, int32_t start, int32_t step)
{
    if (!cells.places || cells.places[0] >= 0)
        return false;
    for (int32_t i = start; i < cells.size; i += step)
        out[~cells.places[i]] = null_float();
    return true;
}

#ifdef __CUDA_ARCH__
#define EACH_OF_SECTION(cells) \
    _Pragma("unroll 8") for (int32_t i = threadIdx.x % SUM_LANES; i < (cells).size; i += SUM_LANES)
#else
#define EACH_OF_SECTION(cells) for (int32_t i = 0; i < (cells).size; i++)
#endif

/* An array less a constant. */
typedef struct centred {
    const float *values;
    double centre;
} centred;

typedef struct section_sum {
    double sum;
    int32_t count;
} section_sum;

PORTABLE void add_section_term(const float *chosen, centred a, centred b, bool multiplies,
                               int32_t place, double *sum, int32_t *count)
{
    bool is_chosen = is_finite_float(chosen[place]);
    double term =
        multiplies ? (a.values[place] - a.centre) * (b.values[place] - b.centre) : a.values[place];
    *sum += is_chosen ? term : 0;
    *count += is_chosen;
}

/* Of a's values, or of the products of a and b, where `chosen` is finite. */
PORTABLE section_sum sum_section(section cells, const float *chosen, centred a, centred b,
                                 bool multiplies)
{
    section_sum total = {0, 0};
#ifdef __CUDA_ARCH__
    EACH_OF_SECTION (cells)
        add_section_term(chosen, a, b, multiplies, place_in_section(cells, i), &total.sum,
                         &total.count);
    UNROLL
    for (int half = SUM_LANES / 2; half > 0; half /= 2) {
        total.sum += __shfl_xor_sync(~0U, total.sum, half);
        total.count += __shfl_xor_sync(~0U, total.count, half);
    }
#else
    double parts[SUM_LANES] = {0};
    for (int64_t first = 0; first < cells.size; first += SUM_LANES)
        for (int lane = 0, lanes = (int)MIN(cells.size - first, SUM_LANES); lane < lanes; lane++)
            add_section_term(chosen, a, b, multiplies,
                             place_in_section(cells, (int32_t)first + lane), &parts[lane],
                             &total.count);
    for (int half = SUM_LANES / 2; half > 0; half /= 2)
        for (int lane = 0; lane < half; lane++)
            parts[lane] += parts[lane + half];
    total.sum = parts[0];
#endif
    return total;
}

PORTABLE centred centre_section(section cells, const float *chosen, const float *values)
{
    centred made = {values, 0};
    section_sum total = sum_section(cells, chosen, made, made, false);
    made.centre = total.sum / total.count;
    return made;
}

/* Any of the functions that sum, with no regressors. A mean or a deviation is written to every
 * cell, for the caller to clear where there is no row. */
PORTABLE void standardize_section(window_function function, double level, section cells,
                                  const float *__restrict__ x, float *__restrict__ out)
{
    centred value = {x, 0};
    section_sum total = sum_section(cells, x, value, value, false);
    value.centre = total.sum / (function == SECTION_MEAN && level == 1 ? 1 : total.count);
    double deviation = 1;
    if (function == SECTION_STD || function == SECTION_ZSCORE) {
        section_sum squares = sum_section(cells, x, value, value, true);
        deviation = squares.count > 1 ? sqrt(squares.sum / (squares.count - 1)) : the_nan();
    }
    if (function == SECTION_MEAN || function == SECTION_STD) {
        float whole = narrow_real(function == SECTION_MEAN ? value.centre : deviation);
        EACH_OF_SECTION (cells)
            out[place_in_section(cells, i)] = whole;
        return;
    }
    double scale = 1 / deviation; /* if the values are equal, this gives 0 * infinity */
    EACH_OF_SECTION (cells) {
        int32_t place = place_in_section(cells, i);
        out[place] =
            settle_float((float)((x[place] - value.centre) * scale), is_finite_float(x[place]));
    }
}

/* Residuals of least squares with an intercept, over the cells where all values are finite.
 * `columns` has the regressors and then the value. */
PORTABLE void regress_section(section cells, centred *columns, int count, float *out)
{
    enum { PITCH = MOST_REGRESSORS + 1 };
    const double least_share = 1e-11;
    double products[PITCH * PITCH];
    const float *x = columns[count].values;
    for (int j = 0; j < count; j++) { /* `out` is finite where all are */
        const float *regressor = columns[j].values, *so_far = j ? out : x;
        EACH_OF_SECTION (cells) {
            int32_t place = place_in_section(cells, i);
            out[place] = so_far[place] + 0 * regressor[place];
        }
    }
    for (int j = 0; j <= count; j++) {
        columns[j] = centre_section(cells, out, columns[j].values);
        for (int k = 0; k <= j; k++)
            products[j * PITCH + k] = sum_section(cells, out, columns[j], columns[k], true).sum;
    }
    bool is_left = solve_normal_equations(products, PITCH, count, least_share);
    EACH_OF_SECTION (cells) {
        int32_t place = place_in_section(cells, i);
        double residual = x[place] - columns[count].centre;
        for (int j = 0; j < count; j++)
            residual -=
                products[count * PITCH + j] * (columns[j].values[place] - columns[j].centre);
        out[place] = settle_float(is_left ? (float)residual : 0, is_finite_float(out[place]));
    }
}

/* `equal` counts the value itself. */
PORTABLE float section_rank(int32_t below, int32_t equal, int32_t count)
{
    return (float)(2 * (int64_t)below + equal + 1) / (2 * (float)count);
}

/* A quantile is the first of these, and winsorizing clips to both. */
PORTABLE quantile_place place_bound(double level, int side, int32_t count)
{
    return place_quantile(side ? 1 - level : level, count);
}

PORTABLE float finish_bound(quantile_place place, float lower, float upper)
{
    return (float)finish_quantile(lower, upper, place.fraction) + 0.0F;
}

PORTABLE float clip_float(float value, float low, float high)
{
    return settle_float(value < low ? low : value > high ? high : value, true);
}

#endif
