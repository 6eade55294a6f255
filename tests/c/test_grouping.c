/* Aggregates of groups, against a loop over each group's rows in long double. */
#include <stdlib.h>

#include "random_tables.h"
#include "risq/grouping.h"
#include "risq/join.h"
#include "scoring.h"

enum { KEY, VALUE, OTHER, CHOSEN, WIDTH };

typedef enum wanted {
    COUNT,
    DISTINCT,
    CHANGES,
    MINIMUM,
    MAXIMUM,
    FIRST,
    LAST,
    SUM, /* from here on, only of numbers */
    MEAN,
    VARIANCE,
    QUANTILE,
    SKEW,
    SLOPE,
    WANTED_COUNT
} wanted;

static const char *const calls[WANTED_COUNT] = {
    "count(x1",         "distinct(x1", "changes(x1",  "min(x1",  "max(x1",
    "first(x1",         "last(x1",     "sum(x1",      "mean(x1", "var(x1",
    "quantile(x1, 0.3", "skew(x1",     "slope(x1, x2"};

static const risq_column *sorted_by; /* for qsort */

static int by_value(const void *a, const void *b)
{
    const column_view *view = &sorted_by->view;
    int32_t rows[2] = {*(const int32_t *)a, *(const int32_t *)b};
    int missing[2] = {view_is_missing(view, rows[0]), view_is_missing(view, rows[1])};
    int order = missing[0] || missing[1] ? missing[0] - missing[1]
                                         : compare_values(sorted_by, rows[0], rows[1]);
    return order ? order : rows[0] - rows[1];
}

/* One group's rows that count. */
typedef struct group {
    const risq_frame *table;
    int32_t *rows;
    int32_t *sorted;
    int64_t count;
} group;

static long double value_of(const group *g, int column, int32_t row)
{
    return view_real(&g->table->columns[column]->view, row);
}

/* The sum of (value - a)^power * (other - b)^other_power. */
static long double moment(const group *g, long double a, int power, long double b, int other_power)
{
    long double sum = 0;
    for (int64_t i = 0; i < g->count; i++) {
        long double term = 1;
        for (int factor = 0; factor < power + other_power; factor++)
            term *= factor < power ? value_of(g, VALUE, g->rows[i]) - a
                                   : value_of(g, OTHER, g->rows[i]) - b;
        sum += term;
    }
    return sum;
}

static long double count_runs(const group *g, const int32_t *rows)
{
    int64_t runs = g->count > 0;
    for (int64_t i = 1; i < g->count; i++)
        runs += compare_values(g->table->columns[VALUE], rows[i - 1], rows[i]) != 0;
    return runs;
}

static long double quantile(const group *g, double level)
{
    double place = level * (double)(g->count - 1), part = place - floor(place);
    long double lower = value_of(g, VALUE, g->sorted[(int64_t)place]);
    long double upper = value_of(g, VALUE, g->sorted[(int64_t)ceil(place)]);
    return lower == upper ? lower : lower * (1 - (long double)part) + upper * part;
}

static long double expected_number(const group *g, wanted what)
{
    long double n = g->count;
    if (what <= CHANGES)
        return what == COUNT      ? n
               : what == DISTINCT ? count_runs(g, g->sorted)
                                  : MAX(count_runs(g, g->rows) - 1, 0);
    long double sum = moment(g, 0, 1, 0, 0), mean = sum / n;
    if (what <= MEAN || n == 0)
        return what == SUM ? sum : mean;
    if (what == QUANTILE)
        return quantile(g, 0.3);
    long double second = moment(g, mean, 2, 0, 0), other = moment(g, 0, 0, 0, 1) / n;
    if (what == SLOPE)
        return moment(g, mean, 1, other, 1) / moment(g, 0, 0, other, 2);
    if (what == VARIANCE)
        return second / (n - 1);
    return n < 3 ? NAN : moment(g, mean, 3, 0, 0) / powl(second, 1.5) * n * sqrtl(n - 1) / (n - 2);
}

static bool is_close(double got, long double expected)
{
    return got == expected || (is_nan(got) && isnan(expected)) ||
           fabsl(got - expected) <= 1e-11 * (fabsl(expected) + 1);
}

/* That `got` has at `place` what `column` has at `row`, which is -1 for null. */
static bool has_row(const risq_column *got, int64_t place, const risq_column *column, int32_t row)
{
    if (got->view.type != column->view.type || got->dictionary != column->dictionary)
        return false;
    if (row < 0 || view_is_missing(&column->view, row))
        return view_is_missing(&got->view, place);
    if (type_is_real(got->view.type))
        return view_real(&got->view, place) == view_real(&column->view, row);
    return view_is_valid(&got->view, place) &&
           view_integer(&got->view, place) == view_integer(&column->view, row);
}

static risq_status check_group(risq_context *context, const group *g, const risq_frame *result,
                               int64_t place)
{
    sorted_by = g->table->columns[VALUE];
    memcpy(g->sorted, g->rows, (size_t)g->count * sizeof *g->rows);
    qsort(g->sorted, (size_t)g->count, sizeof *g->sorted, by_value);
    for (wanted what = COUNT; what < result->width - 1; what++) {
        const risq_column *got = result->columns[1 + what];
        const int32_t *among = what <= MAXIMUM ? g->sorted : g->rows;
        bool is_right;
        if (what >= MINIMUM && what <= LAST) {
            int64_t end = what == MAXIMUM || what == LAST ? g->count - 1 : 0;
            is_right = has_row(got, place, sorted_by, g->count ? among[end] : -1);
        } else {
            double value = view_real(&got->view, place);
            record_for_parity(&value, sizeof value);
            is_right = is_close(value, expected_number(g, what));
        }
        if (!is_right)
            return FAIL(context, RISQ_INVALID, "%s) of group %lld", calls[what], (long long)place);
    }
    return RISQ_OK;
}

static risq_status check_groups(risq_context *context, const risq_frame *table, bool has_where,
                                const risq_frame *result)
{
    group g = {.table = table};
    int32_t *order;
    risq_frame keys = *table;
    keys.width = 1;
    TRY(HOST_SCRATCH(context, order, table->rows));
    TRY(HOST_SCRATCH(context, g.rows, table->rows));
    TRY(HOST_SCRATCH(context, g.sorted, table->rows));
    for (int32_t row = 0; row < table->rows; row++)
        order[row] = row;
    sorted_by = table->columns[KEY];
    qsort(order, (size_t)table->rows, sizeof *order, by_value);
    int64_t groups = 0;
    for (int64_t i = 0; i < table->rows; i++) {
        int32_t row = order[i];
        if (!view_is_missing(&table->columns[VALUE]->view, row) &&
            (!has_where || view_is_true(&table->columns[CHOSEN]->view, row)))
            g.rows[g.count++] = row;
        if (i + 1 < table->rows && compare_rows(&keys, 0, row, order[i + 1]) == 0)
            continue;
        CHECK(groups < result->rows);
        CHECK(has_row(result->columns[0], groups, table->columns[KEY], row));
        TRY(check_group(context, &g, result, groups++));
        g.count = 0;
    }
    CHECK(groups == result->rows);
    return RISQ_OK;
}

typedef struct trial {
    column_recipe key;
    column_recipe value;
    int64_t rows;
    double scale; /* of float64 values, whose sums it widens */
} trial;

static risq_status run_trial(risq_context *context, risq_context *caller, const trial *t,
                             bool has_where)
{
    const column_recipe recipes[WIDTH] = {
        t->key, t->value, {RISQ_INT16, 50, false}, {RISQ_BOOL, 1, true}};
    const risq_frame *table;
    TRY(random_table(context, recipes, WIDTH, t->rows, &table));
    for (int64_t row = 0; t->scale != 0 && row < t->rows; row++)
        ((double *)table->columns[VALUE]->values->memory)[row] *= row % 2 ? t->scale : 0.1;

    char texts[WANTED_COUNT][48];
    risq_named_text aggregates[WANTED_COUNT];
    for (int i = 0; i < WANTED_COUNT; i++) {
        snprintf(texts[i], sizeof texts[i], "%s%s)", calls[i], has_where ? ", where=x3" : "");
        aggregates[i] = (risq_named_text){texts[i], texts[i]};
    }
    bool can_sum = type_is_number(t->value.type) && t->value.kinds;
    risq_frame *result;
    CHECK_OK(risq_frame_aggregate(caller, table, &(risq_named_text){"x0", NULL}, 1, aggregates,
                                  can_sum ? WANTED_COUNT : SUM, &result));
    risq_status status = check_groups(context, table, has_where, result);
    risq_frame_free(result);
    return status;
}

static risq_status aggregates_equal_a_loop_over_each_group(risq_context *context,
                                                           risq_context *caller)
{
    static const trial trials[] = {
        {{RISQ_INT64, 3, true}, {RISQ_FLOAT64, 999, false}, 34000, 0.3},
        {{RISQ_INT32, 1, false}, {RISQ_INT32, 99, true}, 1025, 0},
        {{RISQ_TEXT, 1, true}, {RISQ_FLOAT64, 999, false}, 2100, 3e12},
        {{RISQ_FLOAT32, 90, true}, {RISQ_FLOAT32, 40, true}, 900, 0},
        {{RISQ_UINT64, 0, true}, {RISQ_INT8, 200, true}, 500, 0},
        {{RISQ_DATE, 60, false}, {RISQ_TEXT, 1, true}, 700, 0},
        {{RISQ_BOOL, 1, true}, {RISQ_TIME_NS, 0, true}, 64, 0},
        {{RISQ_INT8, 30, false}, {RISQ_UINT64, 0, true}, 200, 0},
        {{RISQ_INT64, 5, false}, {RISQ_FLOAT64, 9, true}, 0, 0},
    };
    for (int i = 0; i < COUNT_OF(trials); i++) {
        for (int has_where = 0; has_where < 2; has_where++) {
            scope_mark mark = scope_open(context);
            TRY(locate(context, run_trial(context, caller, &trials[i], has_where), "trial %d", i));
            scope_close(context, mark);
        }
    }
    return RISQ_OK;
}

static risq_status check_reals(risq_context *context, risq_frame *result, int64_t index,
                               const double *expected, int64_t count)
{
    CHECK(result->rows == count);
    for (int64_t row = 0; row < count; row++)
        CHECK(is_close(view_real(&result->columns[index]->view, row), expected[row]));
    return RISQ_OK;
}

static risq_status summaries_of_a_short_column_are_those_worked_by_hand(risq_context *context,
                                                                        risq_context *caller)
{
    risq_column *column;
    risq_frame *table, *result;
    CHECK_OK(risq_column_create(caller, RISQ_FLOAT64, (double[]){7, NAN, 1, 7, 1, 4, 7}, NULL, 7,
                                &column));
    TRY(frame_create(context, 7, RISQ_HOST, &table));
    TRY(frame_add(context, table, "x", column));
    risq_column_free(column);
    CHECK_OK(risq_frame_describe(caller, table, &result));
    TRY(keep(context, result));
    TRY(check_reals(context, result, 1, (double[]){6, 1, 4.5, sqrt(8.7), 1, 1.75, 5.5, 7, 7}, 9));
    CHECK_OK(risq_frame_quantiles(caller, table, (double[]){0.3, 1}, 2, &result));
    TRY(keep(context, result));
    TRY(check_reals(context, result, 1, (double[]){2.5, 7}, 2));
    CHECK_OK(
        risq_frame_value_counts(caller, table, &(risq_named_text){"x", NULL}, 1, NULL, &result));
    TRY(keep(context, result));
    TRY(check_reals(context, result, 0, (double[]){7, 1, 4, NAN}, 4));
    return check_reals(context, result, 1, (double[]){3, 2, 1, 1}, 4);
}

static risq_status a_huge_value_with_no_partner_is_left_out_of_a_pair(risq_context *context,
                                                                      risq_context *caller)
{
    const double values[2][4] = {{1, 1e30, 2, 3}, {2, NAN, 4, 6}};
    const risq_named_text slope = {"slope", "slope(x1, x0)"};
    risq_frame *table, *result;
    TRY(frame_create(context, 4, RISQ_HOST, &table));
    for (int i = 0; i < 2; i++) {
        risq_column *column;
        CHECK_OK(risq_column_create(caller, RISQ_FLOAT64, values[i], NULL, 4, &column));
        TRY(keep(context, column));
        TRY(frame_add_numbered(context, table, column));
    }
    CHECK_OK(risq_frame_aggregate(caller, table, NULL, 0, &slope, 1, &result));
    TRY(keep(context, result));
    return check_reals(context, result, 0, (double[]){2}, 1);
}

static risq_status every_allocation_can_fail(risq_context *context, risq_context *caller)
{
    const column_recipe recipes[] = {
        {RISQ_TEXT, 1, true}, {RISQ_FLOAT64, 9, true}, {RISQ_DATE, 9, false}};
    const risq_named_text key = {"x0", NULL};
    const risq_named_text both[] = {{"a", "std(x1, where=x1 > 0) / distinct(x2)"},
                                    {"b", "coalesce(max(x0), last(x0))"}};
    const risq_join_key keys[] = {{.left = "x0"}, {.left = "x2"}};
    const risq_frame *table;
    risq_frame *made[6] = {0};
    TRY(random_table(context, recipes, COUNT_OF(recipes), 40, &table));
    SWEEP(made[0], risq_frame_aggregate(caller, table, &key, 1, both, 2, &made[0]));
    SWEEP(made[1], risq_frame_value_counts(caller, table, &key, 1, NULL, &made[1]));
    SWEEP(made[2], risq_frame_quantiles(caller, table, (double[]){0.5}, 1, &made[2]));
    SWEEP(made[3], risq_frame_describe(caller, made[1], &made[3]));
    SWEEP(made[4], risq_frame_join(caller, table, table, keys, 1, NULL, &made[4]));
    SWEEP(made[5], risq_frame_join_asof(caller, table, table, keys + 1, keys, 1, NULL, &made[5]));
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {TEST(aggregates_equal_a_loop_over_each_group),
                          TEST(summaries_of_a_short_column_are_those_worked_by_hand),
                          TEST(a_huge_value_with_no_partner_is_left_out_of_a_pair),
                          TEST(every_allocation_can_fail)};
    return run_tests(tests, COUNT_OF(tests));
}
