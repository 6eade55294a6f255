/* K-fold: each row's mark is the fold that tests it. */
#include "frame/distinct.h"
#include "primitives/primitives.h"
#include "primitives/ranking.h"
#include "search/placement.h"

static risq_status find_strata(risq_context *context, const risq_column *strata,
                               const int32_t *initial, int64_t rows, int64_t folds,
                               block_list *classes)
{
    bool has_fraction = false;
    if (strata) {
        TRY(column_move(context, strata, context->device, &strata));
        TRY(has_some_fraction(context, strata, &has_fraction));
    }
    if (has_fraction)
        return FAIL(context, RISQ_INVALID,
                    "stratified folds need classes, not continuous values. Use plain folds, or "
                    "stratify by bands of the values.");
    TRY(find_blocks(context, strata, "labels", initial, rows, classes));
    int32_t least = INT32_MAX, most = 0;
    for (int64_t i = 0; i < classes->count; i++) {
        least = MIN(least, block_size(classes, i));
        most = MAX(most, block_size(classes, i));
    }
    if (most < folds)
        return FAIL(context, RISQ_INVALID,
                    "n_splits=%lld cannot be greater than the number of members in each class",
                    (long long)folds);
    if (least < folds)
        warn(context,
             "The least populated class in y has only %d members, which is less than "
             "n_splits=%lld.",
             least, (long long)folds);
    return RISQ_OK;
}

/* Classes take their turns in the order of their first rows. */
static risq_status order_classes(risq_context *context, const block_list *classes,
                                 ranked_item **ranked)
{
    int32_t *first_rows;
    TRY(HOST_SCRATCH(context, *ranked, classes->count));
    TRY(HOST_SCRATCH(context, first_rows, classes->count));
    if (classes->count > 1) {
        int32_t *starts, *gathered;
        TRY(UPLOAD(context, starts, classes->starts, classes->count));
        TRY(SCRATCH(context, gathered, classes->count));
        TRY(GATHER(context, gathered, classes->view.order, starts, classes->count));
        TRY(DOWNLOAD(context, first_rows, gathered, classes->count));
    }
    for (int64_t i = 0; i < classes->count; i++)
        (*ranked)[i] = (ranked_item){.key = first_rows[i], .item = i};
    sort_items(*ranked, classes->count);
    return RISQ_OK;
}

static risq_status deal_rows(risq_context *context, const risq_fold_options *options,
                             const risq_folds *folds, int32_t *marks)
{
    int32_t *shuffled = NULL;
    block_list classes;
    ranked_item *ranked;
    class_turns *turns, *uploaded;
    if (options->shuffle)
        TRY(shuffle_rows(context, folds->rows, options->random_state, &shuffled));
    TRY(find_strata(context, options->strata, shuffled, folds->rows, folds->count, &classes));
    TRY(order_classes(context, &classes, &ranked));
    TRY(HOST_SCRATCH(context, turns, classes.count));
    for (int32_t i = 0, turn = 0; i < classes.count; i++) {
        int64_t next = ranked[i].item;
        turns[next] = (class_turns){classes.starts[next], block_size(&classes, next), turn};
        turn += turns[next].size;
    }
    TRY(UPLOAD(context, uploaded, turns, classes.count));
    return RUN(context, search, deal_rows, .blocks = classes.view, .classes = uploaded,
               .folds = folds->count, .marks = marks, .count = folds->rows);
}

/* `numbers` is room for an item a row. */
static risq_status tally_classes(risq_context *context, const block_list *groups,
                                 const block_list *classes, int32_t *numbers, int32_t **tallies)
{
    int32_t *on_device;
    int64_t cells = groups->count * classes->count;
    TRY(HOST_SCRATCH(context, *tallies, cells));
    TRY(ZEROED_SCRATCH(context, on_device, cells));
    TRY(RUN(context, search, mark_by_block, .blocks = classes->view, .marks = numbers,
            .count = groups->rows));
    TRY(RUN(context, search, tally_group_classes, .groups = groups->view, .classes = numbers,
            .class_count = classes->count, .tallies = on_device, .count = groups->rows));
    return DOWNLOAD(context, *tallies, on_device, cells);
}

static risq_status deal_groups(risq_context *context, const risq_fold_options *options,
                               const risq_folds *folds, int32_t *marks)
{
    block_list groups, classes;
    TRY(find_blocks(context, options->groups, "groups", NULL, folds->rows, &groups));
    if (groups.count < folds->count)
        return FAIL(context, RISQ_INVALID,
                    "cannot have n_splits=%lld greater than the number of groups: %lld",
                    (long long)folds->count, (long long)groups.count);
    group_placement work = {.groups = &groups,
                            .folds = folds->count,
                            .shuffle = options->shuffle,
                            .seed = options->random_state};
    TRY(HOST_SCRATCH(context, work.homes, groups.count));
    if (options->strata) {
        int32_t *tallies;
        TRY(find_strata(context, options->strata, NULL, folds->rows, folds->count, &classes));
        TRY(tally_classes(context, &groups, &classes, marks, &tallies));
        TRY(place_groups_by_class(context, &work, &classes, tallies));
    } else {
        TRY(place_groups(context, &work));
    }
    int32_t *homes;
    TRY(UPLOAD(context, homes, work.homes, groups.count));
    return RUN(context, search, mark_by_block, .blocks = groups.view, .values = homes,
               .marks = marks, .count = folds->rows);
}

risq_status folds_deal(risq_context *context, int64_t rows, const risq_fold_options *options,
                       const risq_folds **folds)
{
    int64_t count;
    TRY(read_split_count(context, options->n_splits, &count));
    if (count > rows)
        return FAIL(context, RISQ_INVALID,
                    "cannot have n_splits=%lld greater than the number of samples: n_samples=%lld",
                    (long long)count, (long long)rows);
    scope_mark mark = scope_open(context);
    risq_folds *made;
    int32_t *marks;
    TRY(folds_of_marks(context, rows, count, &made, &marks));
    TRY((options->groups ? deal_groups : deal_rows)(context, options, made, marks));
    for (int64_t fold = 0; fold < count; fold++)
        made->bounds[fold] = (fold_bounds){.train = {0, count}, .test = {fold, fold + 1}};
    *folds = made;
    return scope_close_around(context, mark, made);
}

static risq_status deal(risq_context *context, int64_t rows, const risq_fold_options *given,
                        risq_folds **folds)
{
    risq_fold_options options = {.size = sizeof options};
    const risq_folds *made;
    TRY(read_sized(context, given, &options, sizeof options));
    TRY(place_folds(context, rows, options.strata, options.groups));
    TRY(folds_deal(context, rows, &options, &made));
    return hand_over(context, made, folds);
}

risq_status risq_folds_deal(risq_context *context, int64_t rows, const risq_fold_options *options,
                            risq_folds **folds)
{
    return PUBLIC_CALL(context, deal(context, rows, options, folds));
}

void risq_fold_defaults(risq_fold_options *options, size_t size)
{
    write_sized(options, size, &(risq_fold_options){0}, sizeof *options);
}
