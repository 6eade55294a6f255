/* Folds as one number a row, which is how cross-fitting reads them. */
#include "search/folds.h"

static const char *const NOT_A_PARTITION =
    "the folds must cover each row exactly once with their test rows, and train on all the others. "
    "Use K folds.";

static risq_status number_rows(risq_context *context, const risq_folds *folds, int32_t *numbers)
{
    int64_t tested = 0;
    TRY(fill_memory(context, numbers, 0xff, folds->rows * (int64_t)sizeof *numbers));
    for (int32_t fold = 0; fold < folds->count; fold++) {
        scope_mark mark = scope_open(context);
        fold_rows rows;
        TRY(rows_of_fold(context, folds, fold, &rows));
        tested += rows.test->rows;
        if (rows.train->rows + rows.test->rows != folds->rows)
            return FAIL(context, RISQ_INVALID, "%s", NOT_A_PARTITION);
        TRY(RUN(context, search, mark_listed_rows, .rows = rows.test->view.values, .mark = fold,
                .width = sizeof *numbers, .marks = numbers, .count = rows.test->rows));
        scope_close(context, mark);
    }
    return tested == folds->rows ? RISQ_OK : FAIL(context, RISQ_INVALID, "%s", NOT_A_PARTITION);
}

static risq_status number(risq_context *context, const risq_folds *folds, risq_column **numbers)
{
    REQUIRE(context, folds);
    risq_column *made;
    const risq_column *checked;
    TRY(use_device(context, folds->device));
    TRY(column_allocate(context, RISQ_INT32, folds->rows, &made));
    TRY(number_rows(context, folds, made->values->memory));
    risq_status status = column_places(context, made, "folds", folds->count, &checked);
    if (status == RISQ_INVALID) /* a row was left out, as another was tested twice */
        return FAIL(context, RISQ_INVALID, "%s", NOT_A_PARTITION);
    TRY(status);
    return hand_over(context, checked, numbers);
}

risq_status risq_folds_numbers(risq_context *context, const risq_folds *folds,
                               risq_column **numbers)
{
    return PUBLIC_CALL(context, number(context, folds, numbers));
}
