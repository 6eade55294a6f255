/* What folds hold, and their lists of rows. */
#include "search/folds.h"

#include "frame/call.h"
#include "primitives/primitives.h"

enum { USUAL_SPLITS = 5 };

risq_status read_split_count(risq_context *context, int64_t given, int64_t *count)
{
    *count = given ? given : USUAL_SPLITS;
    if (*count < 2)
        return FAIL(context, RISQ_INVALID, "n_splits must be at least 2, not %lld",
                    (long long)given);
    return RISQ_OK;
}

risq_status place_folds(risq_context *context, int64_t rows, const risq_column *one,
                        const risq_column *other)
{
    TRY(check_rows(context, rows));
    risq_device data = MAX(one ? one->device : RISQ_HOST, other ? other->device : RISQ_HOST);
    return choose_device(context, data, SORT_SECONDS_A_ROW * (double)rows);
}

static risq_status start_folds(risq_context *context, int64_t rows, int64_t count,
                               risq_folds **folds)
{
    TRY(NEW_OBJECT(context, *folds));
    (*folds)->rows = rows;
    (*folds)->count = count;
    (*folds)->device = context->device;
    return RISQ_OK;
}

risq_status folds_of_lists(risq_context *context, int64_t rows, int64_t count, risq_folds **folds)
{
    TRY(start_folds(context, rows, count, folds));
    return OWNED_ARRAY(context, *folds, (*folds)->lists, count);
}

risq_status folds_set_lists(risq_context *context, risq_folds *folds, int64_t fold, fold_rows rows)
{
    folds->lists[fold] = rows;
    TRY(adopt(context, folds, rows.train));
    return adopt(context, folds, rows.test);
}

risq_status folds_of_marks(risq_context *context, int64_t rows, int64_t count, risq_folds **folds,
                           int32_t **marks)
{
    risq_column *column;
    TRY(start_folds(context, rows, count, folds));
    TRY(column_allocate(context, RISQ_INT32, rows, &column));
    TRY(adopt(context, *folds, column));
    (*folds)->marks = column;
    *marks = column->values->memory;
    return OWNED_ARRAY(context, *folds, (*folds)->bounds, count);
}

risq_status list_marked_rows(risq_context *context, const int32_t *marks, const int32_t *order,
                             int64_t rows, mark_range wanted, mark_range unwanted,
                             const risq_column **listed)
{
    scope_mark mark = scope_open(context);
    int32_t *flags;
    selection places;
    risq_column *made;
    TRY(SCRATCH(context, flags, rows + 1));
    TRY(RUN(context, search, flag_marked_rows, .marks = marks, .order = order, .wanted = wanted,
            .unwanted = unwanted, .flags = flags, .count = rows));
    TRY(select_rows(context, flags, rows, &places));
    TRY(column_allocate(context, RISQ_INT32, places.count, &made));
    int32_t *target = made->values->memory;
    TRY(order ? GATHER(context, target, order, places.rows, places.count)
              : copy_memory(context, target, places.rows, places.count * (int64_t)sizeof *target));
    *listed = made;
    return scope_close_around(context, mark, made);
}

risq_status rows_of_fold(risq_context *context, const risq_folds *folds, int64_t fold,
                         fold_rows *rows)
{
    if (folds->lists) {
        TRY(column_move(context, folds->lists[fold].train, context->device, &rows->train));
        return column_move(context, folds->lists[fold].test, context->device, &rows->test);
    }
    const risq_column *marks;
    fold_bounds bounds = folds->bounds[fold];
    TRY(column_move(context, folds->marks, context->device, &marks));
    TRY(list_marked_rows(context, marks->view.values, NULL, folds->rows, bounds.train, bounds.test,
                         &rows->train));
    return list_marked_rows(context, marks->view.values, NULL, folds->rows, bounds.test,
                            (mark_range){0}, &rows->test);
}

static risq_status read_lists(risq_context *context, const risq_column *train,
                              const risq_column *test, int64_t rows, fold_rows *lists)
{
    REQUIRE(context, train);
    REQUIRE(context, test);
    if (train->rows == 0 || test->rows == 0)
        return FAIL(context, RISQ_INVALID, "it has no %s rows", test->rows ? "training" : "test");
    TRY(column_places(context, train, "the training rows", rows, &lists->train));
    return column_places(context, test, "the test rows", rows, &lists->test);
}

static risq_status create(risq_context *context, int64_t rows, const risq_column *const *train,
                          const risq_column *const *test, int64_t count, risq_folds **folds)
{
    if (count < 1)
        return FAIL(context, RISQ_INVALID, "there must be at least one fold, not %lld",
                    (long long)count);
    REQUIRE(context, train);
    REQUIRE(context, test);
    risq_folds *made;
    TRY(place_folds(context, rows, train[0], test[0]));
    TRY(folds_of_lists(context, rows, count, &made));
    for (int64_t fold = 0; fold < count; fold++) {
        fold_rows lists = {0};
        TRY(locate(context, read_lists(context, train[fold], test[fold], rows, &lists), "fold %lld",
                   (long long)fold));
        TRY(folds_set_lists(context, made, fold, lists));
    }
    return hand_over(context, made, folds);
}

risq_status risq_folds_create(risq_context *context, int64_t rows, const risq_column *const *train,
                              const risq_column *const *test, int64_t count, risq_folds **folds)
{
    return PUBLIC_CALL(context, create(context, rows, train, test, count, folds));
}

static risq_status list(risq_context *context, const risq_folds *folds, int64_t fold,
                        risq_column **train, risq_column **test)
{
    REQUIRE(context, folds);
    REQUIRE(context, train);
    REQUIRE(context, test);
    if (fold < 0 || fold >= folds->count)
        return FAIL(context, RISQ_INVALID, "there are %lld folds, and so no fold %lld",
                    (long long)folds->count, (long long)fold);
    fold_rows rows;
    TRY(use_device(context, folds->device));
    TRY(rows_of_fold(context, folds, fold, &rows));
    TRY(hand_over(context, rows.train, train));
    return hand_over(context, rows.test, test);
}

risq_status risq_folds_rows(risq_context *context, const risq_folds *folds, int64_t fold,
                            risq_column **train, risq_column **test)
{
    return PUBLIC_CALL(context, list(context, folds, fold, train, test));
}

int64_t risq_folds_count(const risq_folds *folds)
{
    return folds->count;
}

void risq_folds_free(risq_folds *folds)
{
    release(folds);
}
