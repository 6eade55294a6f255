/* One training set and one test set. */
#include "primitives/ranking.h"
#include "search/blocks.h"

static const double USUAL_TEST_SHARE = 0.25;

typedef struct set_sizes {
    int64_t train;
    int64_t test;
} set_sizes;

static risq_status check_size(risq_context *context, const char *name, double size, int64_t rows)
{
    if (size >= 0 && (size < 1 || (size == floor(size) && size < (double)rows)))
        return RISQ_OK;
    return FAIL(context, RISQ_INVALID,
                "%s=%.15g should be a share between 0 and 1, or a count below the number of "
                "samples, %lld",
                name, size, (long long)rows);
}

static risq_status read_sizes(risq_context *context, const risq_hold_out_options *options,
                              int64_t rows, set_sizes *sizes)
{
    double train = options->train_size, test = options->test_size;
    TRY(check_size(context, "train_size", train, rows));
    TRY(check_size(context, "test_size", test, rows));
    if (train == 0 && test == 0)
        test = USUAL_TEST_SHARE;
    sizes->train = (int64_t)(train < 1 ? floor(train * (double)rows) : train);
    sizes->test = (int64_t)(test < 1 ? ceil(test * (double)rows) : test);
    if (train == 0)
        sizes->train = rows - sizes->test;
    if (test == 0)
        sizes->test = rows - sizes->train;
    if (sizes->train + sizes->test > rows || (train < 1 && test < 1 && train + test > 1))
        return FAIL(context, RISQ_INVALID,
                    "train_size=%.15g and test_size=%.15g come to more than all %lld samples. "
                    "Reduce one of them.",
                    train, test, (long long)rows);
    if (sizes->train == 0 || sizes->test == 0)
        return FAIL(context, RISQ_INVALID,
                    "with n_samples=%lld, the %s set will be empty. Change the sizes.",
                    (long long)rows, sizes->train ? "test" : "train");
    return RISQ_OK;
}

static risq_status check_strata(risq_context *context, const block_list *classes, set_sizes sizes)
{
    for (int64_t i = 0; i < classes->count; i++)
        if (block_size(classes, i) < 2)
            return FAIL(context, RISQ_INVALID,
                        "the least populated class has only 1 member, which is too few to be in "
                        "both sets. Merge the rare classes, or do not stratify.");
    if (MIN(sizes.train, sizes.test) < classes->count)
        return FAIL(context, RISQ_INVALID,
                    "the %s_size = %lld should be greater or equal to the number of classes = %lld",
                    sizes.train < sizes.test ? "train" : "test",
                    (long long)MIN(sizes.train, sizes.test), (long long)classes->count);
    return RISQ_OK;
}

/* Moves each class's `taken` place on by its share of `wanted`, among the `left` rows that are not
 * yet taken. */
static risq_status apportion(risq_context *context, const block_list *classes, int64_t seed,
                             int64_t wanted, int64_t left, int32_t *taken)
{
    ranked_item *ranked;
    int64_t spare = wanted;
    TRY(HOST_SCRATCH(context, ranked, classes->count));
    for (int64_t i = 0; i < classes->count; i++) {
        int64_t claim = (classes->starts[i + 1] - taken[i]) * wanted;
        ranked[i] = (ranked_item){-(double)(claim % left), split_draw(seed, i, DRAW_CLASS_TIES), i};
        taken[i] += (int32_t)(claim / left);
        spare -= claim / left;
    }
    sort_items(ranked, classes->count);
    for (int64_t i = 0; i < spare; i++)
        taken[ranked[i].item]++;
    return RISQ_OK;
}

static risq_status mark_sets(risq_context *context, const block_list *classes, int64_t seed,
                             set_sizes sizes, int32_t *marks)
{
    int32_t *taken;
    block_ends *ends, *uploaded;
    TRY(HOST_SCRATCH(context, taken, classes->count));
    TRY(HOST_SCRATCH(context, ends, classes->count));
    memcpy(taken, classes->starts, (size_t)classes->count * sizeof *taken);
    TRY(apportion(context, classes, seed, sizes.train, classes->rows, taken));
    for (int64_t i = 0; i < classes->count; i++)
        ends[i].train = taken[i];
    TRY(apportion(context, classes, seed, sizes.test, classes->rows - sizes.train, taken));
    for (int64_t i = 0; i < classes->count; i++)
        ends[i].test = taken[i];
    TRY(UPLOAD(context, uploaded, ends, classes->count));
    return RUN(context, search, mark_held_out, .blocks = classes->view, .ends = uploaded,
               .marks = marks, .count = classes->rows);
}

static risq_status folds_hold_out(risq_context *context, int64_t rows,
                                  const risq_hold_out_options *options, const risq_folds **folds)
{
    set_sizes sizes;
    TRY(read_sizes(context, options, rows, &sizes));
    if (options->strata && !options->shuffle)
        return FAIL(context, RISQ_INVALID, "a stratified split must be shuffled");
    scope_mark mark = scope_open(context);
    int32_t *order = NULL, *marks;
    block_list classes;
    if (options->shuffle)
        TRY(shuffle_rows(context, rows, options->random_state, &order));
    TRY(find_blocks(context, options->strata, "classes to stratify by", order, rows, &classes));
    TRY(check_strata(context, &classes, sizes));
    TRY(SCRATCH(context, marks, rows));
    TRY(mark_sets(context, &classes, options->random_state, sizes, marks));
    fold_rows lists;
    risq_folds *made;
    const mark_range none = {0};
    TRY(list_marked_rows(context, marks, order, rows, (mark_range){MARK_TRAIN, MARK_TRAIN + 1},
                         none, &lists.train));
    TRY(list_marked_rows(context, marks, order, rows, (mark_range){MARK_TEST, MARK_TEST + 1}, none,
                         &lists.test));
    TRY(folds_of_lists(context, rows, 1, &made));
    TRY(folds_set_lists(context, made, 0, lists));
    *folds = made;
    return scope_close_around(context, mark, made);
}

static risq_status hold_out(risq_context *context, int64_t rows, const risq_hold_out_options *given,
                            risq_folds **folds)
{
    risq_hold_out_options options = {.size = sizeof options};
    const risq_folds *made;
    TRY(read_sized(context, given, &options, sizeof options));
    TRY(place_folds(context, rows, options.strata, NULL));
    TRY(folds_hold_out(context, rows, &options, &made));
    return hand_over(context, made, folds);
}

risq_status risq_folds_hold_out(risq_context *context, int64_t rows,
                                const risq_hold_out_options *options, risq_folds **folds)
{
    return PUBLIC_CALL(context, hold_out(context, rows, options, folds));
}

void risq_hold_out_defaults(risq_hold_out_options *options, size_t size)
{
    write_sized(options, size, &(risq_hold_out_options){0}, sizeof *options);
}
