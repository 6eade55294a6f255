/* Sections on the CPU, each on one thread. Scattered cells are first copied side by side. */
#include "core/cpu.h"
#include "factors/ops.h"
#include "primitives/word_sort_cpu.h"

/* An entry is a value's ordered bits above its cell's number. */
PORTABLE const uint64_t *sort_entries(uint64_t *entries, uint64_t *spare, int32_t count)
{
    enum { MOST_COUNTED = 64, MOST_NARROW = 1500 };
    if (count > MOST_NARROW)
        return sort_by_digits(entries, spare, count, KEY_BITS, WIDE_DIGIT);
    if (count > MOST_COUNTED)
        return sort_by_digits(entries, spare, count, KEY_BITS, NARROW_DIGIT);
    for (int32_t i = 0; i < count; i++) {
        int64_t below = 0;
        for (int32_t j = 0; j < count; j++)
            below += entries[j] < entries[i];
        spare[below] = entries[i];
    }
    return spare;
}

PORTABLE void write_ranks(const uint64_t *sorted, int32_t count, float *out)
{
    for (int32_t below = 0, end; below < count; below = end) {
        for (end = below + 1; end < count && key_of(sorted[end]) == key_of(sorted[below]);)
            end++;
        float rank = section_rank(below, end - below, count);
        for (int32_t i = below; i < end; i++)
            out[(uint32_t)sorted[i]] = rank;
    }
}

PORTABLE void order_section(window_function function, double level, const float *x, int32_t size,
                            uint64_t *room, float *out)
{
    int32_t count = 0;
    for (int32_t i = 0; i < size; i++) {
        uint32_t bits = float_bits(x[i] + 0.0F),
                 flip = (0 - (bits >> (KEY_BITS - 1))) | FLOAT_SIGN_BIT;
        room[count] =
            (uint64_t)(bits ^ flip) << KEY_BITS | (uint32_t)i; /* ordered_float, with no branch */
        count += x[i] == x[i];
    }
    const uint64_t *sorted = sort_entries(room, room + size, count);
    float bounds[2] = {null_float(), null_float()};
    for (int side = 0; side < 2 && count > 0 && function != SECTION_RANK; side++) {
        quantile_place place = place_bound(level, side, count);
        bounds[side] =
            finish_bound(place, float_of_ordered(key_of(sorted[place.below])),
                         float_of_ordered(key_of(sorted[MIN(place.below + 1, count - 1)])));
    }
    if (function == SECTION_WINSORIZE) {
        for (int32_t i = 0; i < size; i++)
            out[i] = clip_float(x[i], bounds[0], bounds[1]);
        return;
    }
    for (int32_t i = 0; i < size; i++)
        out[i] = settle_float(bounds[0], true);
    if (function == SECTION_RANK)
        write_ranks(sorted, count, out);
}

/* A section's values side by side, in `*room` if they must be copied. */
PORTABLE const float *line_up(section cells, const float *values, float **room)
{
    if (!cells.places)
        return values + cells.first;
    float *copy = *room;
    *room += cells.size;
    for (int32_t i = 0; i < cells.size; i++)
        copy[i] = values[cells.places[i]];
    return copy;
}

VECTORIZED static void cross_section(const cross_sections_args *args, const factor_task *task,
                                     section cells, uint64_t *room)
{
    if (clear_if_ungrouped(cells, task->out, 0, 1))
        return;
    const section lined_up = {NULL, 0, cells.size};
    float *free_floats = (float *)(room + 2 * (int64_t)cells.size);
    centred columns[MOST_REGRESSORS + 1];
    for (int j = 0; j < task->step_count; j++)
        columns[j].values = line_up(cells, task->steps[j].array, &free_floats);
    const float *x = columns[task->step_count].values = line_up(cells, task->x, &free_floats);
    float *out = cells.places ? free_floats : task->out + cells.first;
    if (IS_AMONG(args->function, SORTED_SECTIONS))
        order_section(args->function, task->level, x, cells.size, room, out);
    else if (task->step_count > 0)
        regress_section(lined_up, columns, task->step_count, out);
    else
        standardize_section(args->function, task->level, lined_up, x, out);
    for (int32_t i = 0; cells.places && i < cells.size; i++)
        task->out[cells.places[i]] = out[i];
    for (int32_t i = 0; args->is_present && i < cells.size; i++)
        if (!args->is_present[place_in_section(cells, i)])
            task->out[place_in_section(cells, i)] = null_float();
}

static void cross_range(const void *given, int64_t begin, int64_t end, int thread)
{
    const cross_sections_args *args = given;
    for (int64_t number = begin; number < end; number++)
        cross_section(args, &args->tasks[number / args->sections.count],
                      section_at(&args->sections, (int32_t)(number % args->sections.count)),
                      args->room + thread * args->room_size);
}

risq_status cross_sections_cpu(const executor *on, const cross_sections_args *args)
{
    executor team = *on;
    int64_t count = args->task_count * args->sections.count;
    team.threads = (int)args->rooms;
    return cancellable_for(&team, count, even_grain(&team, count, 1), cross_range, args);
}
