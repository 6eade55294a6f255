/* Sorting, grouping, choosing and taking rows, against plain loops. */
#include "frame/filter.h"
#include "frame/group.h"
#include "random_tables.h"

enum { MOST_KEYS = 6 };

static risq_status check_groups(risq_context *context, const risq_frame *keys, const int32_t *order,
                                const grouping *groups)
{
    int32_t *starts;
    uint8_t *missing;
    TRY(HOST_SCRATCH(context, starts, keys->rows));
    TRY(HOST_SCRATCH(context, missing, keys->rows));
    TRY(DOWNLOAD(context, starts, groups->starts, keys->rows));
    if (groups->missing)
        TRY(DOWNLOAD(context, missing, groups->missing, keys->rows));
    for (int64_t place = 0; place < keys->rows; place++) {
        bool lacks = false;
        for (int64_t i = 0; i < keys->width; i++)
            lacks |= view_is_missing(&keys->columns[i]->view, order[place]);
        CHECK(missing[place] == lacks);
        CHECK(starts[place] == (!place || compare_rows(keys, 0, order[place - 1], order[place])));
    }
    return RISQ_OK;
}

/* Ties must keep the order that they came in, which is backwards if `reverses`. */
static risq_status check_order(risq_context *context, const column_recipe *recipes, int width,
                               int64_t rows, unsigned descending, bool reverses)
{
    scope_mark mark = scope_open(context);
    const risq_frame *table, *there;
    sort_key keys[MOST_KEYS];
    int32_t *host, *order, *initial = NULL;
    grouping groups;
    TRY(random_table(context, recipes, width, rows, &table));
    TRY(frame_move(context, table, context->device, &there));
    for (int i = 0; i < width; i++) {
        keys[i].is_descending = descending >> i & 1;
        TRY(rank_texts(context, there->columns[i], &keys[i].column));
    }
    TRY(HOST_SCRATCH(context, host, rows));
    for (int64_t row = 0; row < rows; row++)
        host[row] = (int32_t)(rows - 1 - row);
    if (reverses)
        TRY(UPLOAD(context, initial, host, rows));
    TRY(arrange_rows(context, keys, width, initial, rows, &order, &groups));
    TRY(DOWNLOAD(context, host, order, rows));
    for (int64_t place = 0; place < rows; place++) {
        CHECK(host[place] >= 0 && host[place] < rows);
        int32_t before = host[place - (place > 0)], row = host[place];
        int step = place ? compare_rows(table, descending, before, row) : -1;
        CHECK(step < 0 || (step == 0 && (reverses ? before > row : before < row)));
    }
    TRY(check_groups(context, table, host, &groups));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status any_keys_sort_stably_with_missing_values_last(risq_context *context,
                                                                 risq_context *caller)
{
    (void)caller;
    const uint32_t kinds[] = {0, 1, 3, 9, 5000, UINT32_MAX};
    uint64_t state = 1;
    for (int trial = 0; trial < 150; trial++) {
        column_recipe recipes[MOST_KEYS];
        int width = trial <= RISQ_TEXT ? 1 : trial % (MOST_KEYS + 1);
        for (int i = 0; i < width; i++)
            recipes[i] = (column_recipe){(risq_type)((trial + i * 5) % (RISQ_TEXT + 1)),
                                         kinds[next_random(&state) % COUNT_OF(kinds)],
                                         next_random(&state) % 2};
        int64_t rows = trial % 11 == 10 ? trial % 3 : 700;
        TRY(check_order(context, recipes, width, rows, (unsigned)next_random(&state), trial % 2));
    }
    return RISQ_OK;
}

/* Long enough for all threads to split the buckets of the first pass again. */
static risq_status lopsided_keys_sort_in_long_tables(risq_context *context, risq_context *caller)
{
    (void)caller;
    const column_recipe keys[] = {{RISQ_BOOL, 2, false},     {RISQ_FLOAT64, 9, true},
                                  {RISQ_INT64, 0, true},     {RISQ_UINT32, 70000, false},
                                  {RISQ_FLOAT32, 900, true}, {RISQ_UINT64, 1 << 20, false}};
    for (int i = 0; i < COUNT_OF(keys); i++)
        TRY(check_order(context, &keys[i], 1 + (i == 1), 150001, (unsigned)i % 2, false));
    return RISQ_OK;
}

static const column_recipe mixed[] = {
    {RISQ_INT8, 0, false},  {RISQ_FLOAT64, 0, false}, {RISQ_TEXT, 0, true},
    {RISQ_INT16, 0, false}, {RISQ_TIME_NS, 0, false}, {RISQ_BOOL, 0, false},
    {RISQ_DATE, 0, true},   {RISQ_UINT64, 0, true},   {RISQ_FLOAT32, 0, false}};

static risq_status check_take(risq_context *context, int width, int64_t rows, int64_t count)
{
    uint64_t state = 2;
    const risq_frame *table, *taken;
    int32_t *host, *places;
    TRY(random_table(context, mixed, width, rows, &table));
    TRY(HOST_SCRATCH(context, host, count));
    for (int64_t place = 0; place < count; place++)
        host[place] = place % 9 && rows ? (int32_t)(next_random(&state) % (uint64_t)rows) : -1;
    TRY(UPLOAD(context, places, host, count));
    TRY(frame_move(context, table, context->device, &taken));
    TRY(frame_take(context, taken, places, count, &taken));
    return check_rows_are(context, taken, table, host, count);
}

static risq_status taking_row_minus_one_gives_nulls(risq_context *context, risq_context *caller)
{
    (void)caller;
    TRY(check_take(context, COUNT_OF(mixed), 0, 5));
    TRY(check_take(context, COUNT_OF(mixed), 5, 0));
    return check_take(context, COUNT_OF(mixed), 1000, 9001);
}

static risq_status scattered_rows_of_a_long_table_are_taken_whole(risq_context *context,
                                                                  risq_context *caller)
{
    (void)caller;
    return check_take(context, 5, (1 << 21) + 3, 900001);
}

static risq_status true_rows_are_listed_in_order(risq_context *context, risq_context *caller)
{
    (void)caller;
    const column_recipe conditions[] = {
        {RISQ_BOOL, 0, false}, {RISQ_BOOL, 0, true}, {RISQ_FLOAT32, 9, true}};
    const risq_frame *table, *there;
    TRY(random_table(context, conditions, COUNT_OF(conditions), 20011, &table));
    TRY(frame_move(context, table, context->device, &there));
    for (int trial = 0; trial < 2 * COUNT_OF(conditions); trial++) {
        int64_t first = trial % 2, count = table->rows - first, found = 0;
        const risq_column *condition;
        selection chosen;
        int32_t *rows;
        TRY(column_slice(context, there->columns[trial / 2], first, count, &condition));
        TRY(list_true_rows(context, &condition->view, count, &chosen));
        TRY(HOST_SCRATCH(context, rows, chosen.count));
        TRY(DOWNLOAD(context, rows, chosen.rows, chosen.count));
        for (int64_t row = 0; row < count; row++) {
            double value = view_real(&table->columns[trial / 2]->view, first + row);
            if (value != 0 && !is_nan(value))
                CHECK(found < chosen.count && rows[found++] == row);
        }
        CHECK(found == chosen.count);
    }
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(any_keys_sort_stably_with_missing_values_last),
        TEST(lopsided_keys_sort_in_long_tables),
        TEST(taking_row_minus_one_gives_nulls),
        TEST(scattered_rows_of_a_long_table_are_taken_whole),
        TEST(true_rows_are_listed_in_order),
    };
    return run_tests(tests, COUNT_OF(tests));
}
