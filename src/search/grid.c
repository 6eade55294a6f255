/* Combinations of options' values. Combination n has the digits of n as its places on the axes. */
#include "primitives/ranking.h"
#include "search/search.h"

enum { MOST_CANDIDATES = 1 << 20 };

static risq_status check_axis(risq_context *context, const model_kind *kind, const void *options,
                              const risq_search_axis *axis)
{
    REQUIRE(context, axis->name);
    if (axis->count < 1 || !axis->values)
        return FAIL(context, RISQ_INVALID, "\"%.100s\" has no values to try", axis->name);
    const void *trial;
    TRY(options_copy(context, scope_owner(context), kind->options, options, &trial));
    for (int64_t i = 0; i < axis->count; i++)
        TRY(options_set(context, kind->options, (void *)trial, axis->name, axis->values[i]));
    return RISQ_OK;
}

static risq_status count_combinations(risq_context *context, const risq_search_axis *axes,
                                      int64_t axis_count, int64_t *count)
{
    *count = 1;
    for (int64_t i = 0; i < axis_count; i++) {
        for (int64_t earlier = 0; earlier < i; earlier++)
            if (strcmp(axes[earlier].name, axes[i].name) == 0)
                return FAIL(context, RISQ_INVALID, "\"%s\" is listed twice", axes[i].name);
        if (__builtin_mul_overflow(*count, axes[i].count, count))
            return FAIL(context, RISQ_INVALID, "there are over 2^63 combinations. List fewer.");
    }
    return RISQ_OK;
}

/* `count` of the numbers below `total`, ascending. With all of them, none is left to chance. */
static risq_status draw_combinations(risq_context *context, int64_t total, int64_t count,
                                     int64_t seed, ranked_item **chosen)
{
    dictionary *seen;
    TRY(dictionary_create(context, &seen));
    TRY(HOST_SCRATCH(context, *chosen, count));
    for (int64_t i = 0; i < count; i++) {
        int64_t last = total - count + i;
        int64_t drawn = (int64_t)(split_draw(seed, i, DRAW_CANDIDATES) % (uint64_t)(last + 1));
        (*chosen)[i].item = dictionary_find(seen, &drawn, sizeof drawn) < 0 ? drawn : last;
        TRY(dictionary_add(context, seen, &(*chosen)[i].item, sizeof drawn, &(int32_t){0}));
    }
    sort_items(*chosen, count);
    return RISQ_OK;
}

static risq_status add_candidate(risq_context *context, const model_kind *kind, const void *options,
                                 const risq_search_axis *axes, int64_t combination, risq_grid *grid)
{
    const void **candidate = &grid->candidates[grid->count];
    const char **values = grid->values + grid->count * grid->axis_count;
    TRY(options_copy(context, grid, kind->options, options, candidate));
    for (int64_t i = grid->axis_count - 1; i >= 0; i--) {
        TRY(owned_text(context, grid, axes[i].values[combination % axes[i].count], &values[i]));
        TRY(options_set(context, kind->options, (void *)*candidate, axes[i].name, values[i]));
        combination /= axes[i].count;
    }
    grid->count++;
    return RISQ_OK;
}

risq_status grid_create(risq_context *context, const model_kind *kind, const void *options,
                        const risq_search_axis *axes, int64_t axis_count, int64_t draws,
                        int64_t seed, const risq_grid **grid)
{
    if (axis_count < 0 || draws < 0)
        return FAIL(context, RISQ_INVALID, "the numbers of axes and of draws must be 0 or more");
    for (int64_t i = 0; i < axis_count; i++) {
        REQUIRE(context, axes);
        TRY(check_axis(context, kind, options, &axes[i]));
    }
    int64_t total;
    TRY(count_combinations(context, axes, axis_count, &total));
    int64_t count = draws ? MIN(draws, total) : total;
    if (count > MOST_CANDIDATES)
        return FAIL(context, RISQ_INVALID,
                    "%lld candidates are more than the limit of %d. List fewer values, or draw "
                    "some at random.",
                    (long long)count, MOST_CANDIDATES);
    ranked_item *chosen;
    risq_grid *made;
    TRY(draw_combinations(context, total, count, seed, &chosen));
    TRY(NEW_OBJECT(context, made));
    made->axis_count = axis_count;
    TRY(OWNED_ARRAY(context, made, made->candidates, count));
    TRY(OWNED_ARRAY(context, made, made->values, count * axis_count));
    for (int64_t i = 0; i < count; i++)
        TRY(add_candidate(context, kind, options, axes, chosen[i].item, made));
    *grid = made;
    return RISQ_OK;
}

static risq_status create(risq_context *context, const char *kind, const void *options,
                          const risq_search_axis *axes, int64_t axis_count, int64_t draws,
                          int64_t seed, risq_grid **grid)
{
    REQUIRE(context, kind);
    const model_kind *found;
    const risq_grid *made;
    TRY(find_model_kind(context, kind, &found));
    TRY(grid_create(context, found, options, axes, axis_count, draws, seed, &made));
    return hand_over(context, made, grid);
}

risq_status risq_grid_create(risq_context *context, const char *kind, const void *options,
                             const risq_search_axis *axes, int64_t axis_count, int64_t draws,
                             int64_t seed, risq_grid **grid)
{
    return PUBLIC_CALL(context,
                       create(context, kind, options, axes, axis_count, draws, seed, grid));
}

const void *const *risq_grid_candidates(const risq_grid *grid, int64_t *count)
{
    *count = grid->count;
    return grid->candidates;
}

const char *risq_grid_value(const risq_grid *grid, int64_t candidate, int64_t axis)
{
    bool exists = candidate >= 0 && candidate < grid->count && axis >= 0 && axis < grid->axis_count;
    return exists ? grid->values[candidate * grid->axis_count + axis] : NULL;
}

void risq_grid_free(risq_grid *grid)
{
    release(grid);
}
