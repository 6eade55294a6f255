/* The public operations on frames, against plain loops, and with each allocation failing in turn.
 * The table is on the host, so on a card each call also uploads it and downloads its result. */
#include "random_tables.h"
#include "scoring.h"

enum { ROWS = 333 };

static const column_recipe recipes[] = {{RISQ_TEXT, 0, true},
                                        {RISQ_FLOAT32, 9, true},
                                        {RISQ_INT16, 5, true},
                                        {RISQ_BOOL, 0, true},
                                        {RISQ_TIME_MS, 100000, false}};

static risq_status make_table(risq_context *context, const risq_frame **table)
{
    return random_table(context, recipes, COUNT_OF(recipes), ROWS, table);
}

static bool is_missing(const risq_frame *table, int column, int64_t row)
{
    return view_is_missing(&table->columns[column]->view, row);
}

static double number_at(const risq_frame *table, int column, int64_t row)
{
    return view_real(&table->columns[column]->view, row);
}

static risq_status filters_keep_the_rows_that_a_loop_keeps(risq_context *context,
                                                           risq_context *caller)
{
    const risq_frame *table = NULL;
    risq_frame *kept[3] = {NULL};
    int32_t rows[3][ROWS], counts[3] = {0};
    TRY(make_table(context, &table));
    SWEEP(kept[0], risq_frame_filter(caller, table, "x1 < x2 or x3", &kept[0]));
    SWEEP(kept[1], risq_frame_filter_by(caller, table, table->columns[3], &kept[1]));
    SWEEP(kept[2], risq_frame_drop_nulls(caller, table, table->names, 2, &kept[2]));
    for (int32_t row = 0; row < ROWS; row++) {
        bool flag = number_at(table, 3, row) == 1;
        bool keeps[] = {number_at(table, 1, row) < number_at(table, 2, row) || flag, flag,
                        !is_missing(table, 0, row) && !is_missing(table, 1, row)};
        for (int i = 0; i < 3; i++)
            if (keeps[i])
                rows[i][counts[i]++] = row;
    }
    for (int i = 0; i < 3; i++)
        TRY(check_rows_are(context, kept[i], table, rows[i], counts[i]));
    return RISQ_OK;
}

static risq_status sorting_and_dropping_duplicates_agree_with_all_pairs(risq_context *context,
                                                                        risq_context *caller)
{
    const risq_frame *table = NULL;
    risq_frame *sorted = NULL, *firsts = NULL, *lasts = NULL;
    TRY(make_table(context, &table));
    const risq_sort_key keys[] = {{"x0", true}, {"x1 + 1", false}};
    SWEEP(sorted, risq_frame_sort(caller, table, keys, 2, &sorted));
    SWEEP(firsts, risq_frame_drop_duplicates(caller, table, table->names, 2, false, &firsts));
    SWEEP(lasts, risq_frame_drop_duplicates(caller, table, table->names, 2, true, &lasts));
    const risq_frame two = {.width = 2, .columns = table->columns};
    int32_t order[ROWS], ends[2][ROWS], counts[2] = {0};
    for (int32_t row = 0; row < ROWS; row++) {
        int place = 0, equals[2] = {0}; /* before the row, and after it */
        for (int32_t other = 0; other < ROWS; other++) {
            int step = compare_rows(&two, 1, other, row);
            place += step < 0;
            equals[other > row] += step == 0 && other != row;
        }
        order[place + equals[0]] = row;
        for (int i = 0; i < 2; i++)
            if (equals[i] == 0)
                ends[i][counts[i]++] = row;
    }
    TRY(check_rows_are(context, sorted, table, order, ROWS));
    TRY(check_rows_are(context, firsts, table, ends[0], counts[0]));
    return check_rows_are(context, lasts, table, ends[1], counts[1]);
}

static risq_status casting_and_filling_change_only_what_they_must(risq_context *context,
                                                                  risq_context *caller)
{
    const risq_frame *table = NULL;
    risq_frame *texts = NULL, *back = NULL, *values = NULL, *one = NULL, *filled = NULL;
    TRY(make_table(context, &table));
    risq_named_text to_text[COUNT_OF(recipes)], to_own[COUNT_OF(recipes)];
    for (int i = 0; i < COUNT_OF(recipes); i++) {
        to_text[i] = (risq_named_text){table->names[i], "text"};
        to_own[i] = (risq_named_text){table->names[i], type_name(recipes[i].type)};
    }
    SWEEP(texts, risq_frame_cast(caller, table, to_text, COUNT_OF(recipes), &texts));
    SWEEP(back, risq_frame_cast(caller, texts, to_own, COUNT_OF(recipes), &back));
    const risq_named_text fills[] = {{"x0", "'none'"}, {"x1", "99"}, {"x2", "99.0"}};
    SWEEP(values, risq_frame_select(caller, table, fills, COUNT_OF(fills), NULL, &values));
    SWEEP(one, risq_frame_slice(caller, values, 7, 1, &one));
    SWEEP(filled, risq_frame_fill_null(caller, table, one, &filled));
    for (int i = 0; i < COUNT_OF(recipes); i++) {
        CHECK(back->columns[i]->view.type == recipes[i].type);
        for (int64_t row = 0; row < ROWS; row++) {
            double given = number_at(table, i, row), fill = i ? 99 : RANDOM_TEXTS;
            CHECK(is_nan(given) ? is_missing(back, i, row) : number_at(back, i, row) == given);
            CHECK(i >= 3 || number_at(filled, i, row) == (is_nan(given) ? fill : given));
        }
    }
    CHECK(table->columns[0]->dictionary->count == RANDOM_TEXTS);
    CHECK_FAILS(risq_frame_cast(caller, table, &(risq_named_text){"x4", "int8"}, 1, &back),
                RISQ_INVALID, "which does not fit int8");
    return RISQ_OK;
}

static risq_status samples_are_the_same_everywhere(risq_context *context, risq_context *caller)
{
    const risq_frame *table = NULL;
    TRY(make_table(context, &table));
    for (int i = 0; i < 4; i++) {
        risq_frame *drawn = NULL;
        SWEEP(drawn, risq_frame_sample(caller, table, i < 2 ? 20 : ROWS, i % 2, 5, &drawn));
        record_for_parity(drawn->columns[4]->view.values, drawn->rows * 8);
    }
    return RISQ_OK;
}

static risq_status frames_are_put_together_across_devices(risq_context *context,
                                                          risq_context *caller)
{
    const risq_frame *table = NULL, *there = NULL;
    risq_frame *one = NULL, *whole = NULL, *wider = NULL, *grown = NULL;
    int32_t rows[ROWS + 1];
    TRY(make_table(context, &table));
    TRY(frame_move(context, table, context->device, &there));
    SWEEP(one, risq_frame_slice(caller, table, 9, 1, &one));
    SWEEP(whole, risq_frame_concat(caller, (const risq_frame *[]){there, one}, 2, &whole));
    for (int32_t place = 0; place <= ROWS; place++)
        rows[place] = place < ROWS ? place : 9;
    TRY(check_rows_are(context, whole, table, rows, ROWS + 1));

    const risq_named_text added[] = {{"rich", "sum(x2, over=2) > 0"}, {"x0", NULL}};
    SWEEP(wider, risq_frame_with_column(caller, there, "copy", table->columns[2], &wider));
    SWEEP(grown, risq_frame_with_constant(caller, wider, "x1", one->columns[4], &grown));
    whole = NULL;
    SWEEP(whole, risq_frame_with_columns(caller, grown, added, 2, "x1", &whole));
    CHECK(whole->device == context->device && whole->columns[0] == there->columns[0]);
    TRY(frame_move(context, whole, RISQ_HOST, &there));
    for (int64_t row = 0; row < ROWS; row++) {
        double sum = 0;
        for (int64_t other = MAX(row - 1, 0); other <= row; other++)
            sum += is_missing(there, 5, other) ? 0 : number_at(table, 2, other);
        CHECK(number_at(there, 1, row) == number_at(table, 4, 9));
        CHECK(number_at(there, 6, row) == (sum > 0));
    }
    return RISQ_OK;
}

static risq_status bad_arguments_are_refused(risq_context *context, risq_context *caller)
{
    const risq_frame *table = NULL;
    risq_frame *made = NULL;
    TRY(make_table(context, &table));
    CHECK_FAILS(risq_frame_filter(caller, NULL, "1", &made), RISQ_INVALID, "frame must not be");
    CHECK_FAILS(risq_frame_filter(caller, table, NULL, &made), RISQ_INVALID, "condition must not");
    CHECK_FAILS(risq_frame_sort(caller, table, NULL, 1, &made), RISQ_INVALID, "keys must not be");
    CHECK_FAILS(risq_frame_drop_nulls(caller, table, NULL, -1, &made), RISQ_INVALID, "negative");
    CHECK_FAILS(risq_frame_slice(caller, table, ROWS, 1, &made), RISQ_INVALID, "has no 1 row from");
    CHECK_FAILS(risq_frame_sample(caller, table, -1, true, 0, &made), RISQ_INVALID, "not -1");
    CHECK_FAILS(risq_frame_fill_null(caller, table, table, &made), RISQ_INVALID, "one row");
    CHECK_FAILS(risq_frame_with_constant(caller, table, "a", table->columns[0], &made),
                RISQ_INVALID, "one row");
    CHECK_FAILS(risq_frame_concat(caller, NULL, 0, &made), RISQ_INVALID, "no frames");
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(filters_keep_the_rows_that_a_loop_keeps),
        TEST(sorting_and_dropping_duplicates_agree_with_all_pairs),
        TEST(casting_and_filling_change_only_what_they_must),
        TEST(samples_are_the_same_everywhere),
        TEST(frames_are_put_together_across_devices),
        TEST(bad_arguments_are_refused),
    };
    return run_tests(tests, COUNT_OF(tests));
}
