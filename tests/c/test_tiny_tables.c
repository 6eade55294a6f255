/* Frame operations and windows on tables of no rows and of a few, with every type at its limits.
 * Each call gives a result, the same on every backend, or refuses its input. */
#include "random_tables.h"
#include "scoring.h"

enum { TYPES = RISQ_TEXT + 1, TEXT_SIZE = 160 };

static const int64_t sizes[] = {0, 1, 9};

/* x0 to x16 are the types in order, and x17 is a time with no nulls. */
static risq_status make_table(risq_context *context, int64_t rows, const risq_frame **table)
{
    column_recipe recipes[TYPES + 1] = {[TYPES] = {RISQ_TIME_S, 4, false}};
    for (int type = 0; type < TYPES; type++)
        recipes[type] = (column_recipe){(risq_type)type, 0, true};
    return random_table(context, recipes, COUNT_OF(recipes), rows, table);
}

static risq_status record(risq_context *context, risq_context *caller, risq_status status,
                          risq_frame **result)
{
    record_for_parity(&status, sizeof status);
    if (status == RISQ_INVALID)
        return RISQ_OK;
    CHECK_OK(status);
    for (int64_t i = 0; i < (*result)->width; i++) {
        const column_view *view = &(*result)->columns[i]->view;
        for (int64_t row = 0; row < (*result)->rows; row++) {
            uint64_t bits = load_item(view->values, row * view->stride, type_width(view->type));
            bits = view_is_missing(view, row) ? UINT64_MAX : bits;
            record_for_parity(&bits, sizeof bits);
        }
    }
    risq_frame_free(*result);
    return RISQ_OK;
}

/* The call's result is `made`. */
#define RECORD(call) TRY(record(context, caller, call, &made))

static risq_status use_column(risq_context *context, risq_context *caller, const risq_frame *table,
                              const char *name)
{
    static const char *const calls[] = {"count(",    "sum(",      "std(",    "min(",  "max(",
                                        "distinct(", "changes(",  "first(",  "last(", "skew(",
                                        "median(",   "corr(x1, ", "is_new(", "rank(", "lag("};
    risq_frame *made;
    const risq_named_text key = {name, NULL};
    RECORD(risq_frame_sort(caller, table, &(risq_sort_key){name, true}, 1, &made));
    RECORD(risq_frame_drop_duplicates(caller, table, &name, 1, true, &made));
    RECORD(risq_frame_value_counts(caller, table, &key, 1, NULL, &made));
    for (int i = 0; i < COUNT_OF(calls); i++) {
        char text[TEXT_SIZE];
        const risq_named_text value = {"value", text};
        snprintf(text, sizeof text, "%s%s)", calls[i], name);
        RECORD(risq_frame_aggregate(caller, table, &key, i % 2, &value, 1, &made));
        snprintf(text, sizeof text, "%s%s, by=x0, of=x1 > 0, over=2s)", calls[i], name);
        RECORD(risq_frame_select(caller, table, &value, 1, "x17", &made));
    }
    return RISQ_OK;
}

static risq_status each_type_can_be_sorted_grouped_and_windowed(risq_context *context,
                                                                risq_context *caller)
{
    for (int size = 0; size < COUNT_OF(sizes); size++) {
        const risq_frame *table;
        risq_frame *made;
        TRY(make_table(context, sizes[size], &table));
        RECORD(risq_frame_describe(caller, table, &made));
        RECORD(risq_frame_quantiles(caller, table, (double[]){0, 0.3, 1}, 3, &made));
        RECORD(risq_frame_sample(caller, table, table->rows, false, 1, &made));
        for (int type = 0; type < TYPES; type += trial_step())
            TRY(use_column(context, caller, table, table->names[type]));
    }
    return RISQ_OK;
}

static risq_status each_pair_of_types_can_be_cast_and_joined(risq_context *context,
                                                             risq_context *caller)
{
    const risq_join_options left = {sizeof left, "left", "_right"};
    for (int size = 0; size < COUNT_OF(sizes); size++) {
        const risq_frame *table, *other;
        risq_frame *made;
        TRY(make_table(context, sizes[size], &table));
        TRY(make_table(context, sizes[(size + 2) % COUNT_OF(sizes)], &other));
        for (int pair = 0; pair < TYPES * TYPES; pair += trial_step()) {
            const risq_join_key key = {table->names[pair / TYPES], table->names[pair % TYPES]};
            const risq_named_text cast = {key.left, type_name((risq_type)(pair % TYPES))};
            RECORD(risq_frame_cast(caller, table, &cast, 1, &made));
            RECORD(risq_frame_join(caller, table, other, &key, 1, &left, &made));
            RECORD(risq_frame_join_asof(caller, other, table, &key, NULL, 0, NULL, &made));
        }
    }
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {TEST(each_type_can_be_sorted_grouped_and_windowed),
                          TEST(each_pair_of_types_can_be_cast_and_joined)};
    return run_tests(tests, COUNT_OF(tests));
}
