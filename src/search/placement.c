#include "search/placement.h"
#include "primitives/ranking.h"

enum { GROUPS_PER_REPORT = 1 << 14 };

static risq_status report_groups(risq_context *context, int64_t done, int64_t total)
{
    bool is_due = done % GROUPS_PER_REPORT == GROUPS_PER_REPORT - 1;
    return is_due ? report_progress(context, "placing groups", done, total) : RISQ_OK;
}

static int32_t smallest_fold(const int64_t *sizes, int64_t folds)
{
    int32_t smallest = 0;
    for (int32_t fold = 1; fold < folds; fold++)
        if (sizes[fold] < sizes[smallest])
            smallest = fold;
    return smallest;
}

risq_status place_groups(risq_context *context, const group_placement *work)
{
    const block_list *groups = work->groups;
    ranked_item *ranked;
    int64_t *sizes;
    TRY(HOST_SCRATCH(context, ranked, groups->count));
    TRY(HOST_SCRATCH(context, sizes, work->folds));
    /* Of equal groups, scikit-learn takes the last first. */
    for (int64_t i = 0; i < groups->count; i++)
        ranked[i] = work->shuffle ? (ranked_item){0, split_draw(work->seed, i, DRAW_GROUP_ORDER), i}
                                  : (ranked_item){-block_size(groups, i), ~(uint64_t)i, i};
    sort_items(ranked, groups->count);
    for (int64_t i = 0; i < groups->count; i++) {
        TRY(report_groups(context, i, groups->count));
        int64_t group = ranked[i].item;
        work->homes[group] = smallest_fold(sizes, work->folds);
        sizes[work->homes[group]] += work->shuffle ? 1 : block_size(groups, group);
    }
    return RISQ_OK;
}

typedef struct class_spread {
    const block_list *classes;
    int64_t folds;
    int64_t *held;  /* [class][fold] */
    int64_t *sizes; /* of the folds */
    double *values; /* room for one a fold, or one a class */
} class_spread;

/* The mean over classes of the deviation of the folds' shares, were a group to join `joined`. */
static double unevenness(const class_spread *spread, const int32_t *group, int64_t joined)
{
    const block_list *classes = spread->classes;
    double sum = 0;
    for (int64_t c = 0; c < classes->count; c++) {
        const int64_t *held = spread->held + c * spread->folds;
        for (int64_t fold = 0; fold < spread->folds; fold++)
            spread->values[fold] =
                (double)(held[fold] + (fold == joined ? group[c] : 0)) / block_size(classes, c);
        sum += summarize_values(spread->values, spread->folds, 1).deviation;
    }
    return sum / (double)classes->count;
}

/* NumPy's isclose, by which scikit-learn calls two choices equally good. */
static bool is_near(double value, double best)
{
    return fabs(value - best) <= 1e-8 + 1e-5 * best;
}

static int32_t best_fold(const class_spread *spread, const int32_t *group)
{
    int32_t best = 0;
    double least = unevenness(spread, group, 0);
    for (int32_t fold = 1; fold < spread->folds; fold++) {
        double value = unevenness(spread, group, fold);
        if (value < least || (is_near(value, least) && spread->sizes[fold] < spread->sizes[best])) {
            best = fold;
            least = value;
        }
    }
    return best;
}

risq_status place_groups_by_class(risq_context *context, const group_placement *work,
                                  const block_list *classes, const int32_t *tallies)
{
    const block_list *groups = work->groups;
    class_spread spread = {.classes = classes, .folds = work->folds};
    ranked_item *ranked;
    TRY(HOST_SCRATCH(context, ranked, groups->count));
    TRY(HOST_SCRATCH(context, spread.held, classes->count * work->folds));
    TRY(HOST_SCRATCH(context, spread.sizes, work->folds));
    TRY(HOST_SCRATCH(context, spread.values, MAX(work->folds, classes->count)));
    for (int64_t i = 0; i < groups->count; i++) {
        for (int64_t c = 0; c < classes->count; c++)
            spread.values[c] = tallies[i * classes->count + c];
        ranked[i] =
            (ranked_item){-summarize_values(spread.values, classes->count, 1).deviation,
                          work->shuffle ? split_draw(work->seed, i, DRAW_GROUP_ORDER) : 0, i};
    }
    sort_items(ranked, groups->count);
    for (int64_t i = 0; i < groups->count; i++) {
        TRY(report_groups(context, i, groups->count));
        const int32_t *group = tallies + ranked[i].item * classes->count;
        int32_t home = best_fold(&spread, group);
        work->homes[ranked[i].item] = home;
        spread.sizes[home] += block_size(groups, ranked[i].item);
        for (int64_t c = 0; c < classes->count; c++)
            spread.held[c * work->folds + home] += group[c];
    }
    return RISQ_OK;
}
