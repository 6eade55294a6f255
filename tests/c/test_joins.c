/* Joins against loops over every pair of rows. */
#include "core/numbers.h"
#include "primitives/primitives.h"
#include "random_tables.h"
#include "risq/join.h"

enum { MOST_KEYS = 3, MOST_PAIRS = 1 << 16 };

typedef struct trial {
    const risq_frame *frames[2]; /* the keys x0, x1 ..., and then each row's number */
    risq_join_key keys[MOST_KEYS];
    int key_count;
    int32_t *pairs[2]; /* expected */
    int64_t pair_count;
} trial;

/* Some of the texts spell integers, and one nearly does. Each side has its own codes. */
static risq_status spell_texts(risq_context *context, int side, risq_column *column)
{
    dictionary *entries;
    TRY(dictionary_create(context, &entries));
    for (int i = 0; i < RANDOM_TEXTS + side; i++) {
        char text[INTEGER_TEXT_SIZE];
        int value = side ? 30 - i : i - 2;
        int size = snprintf(text, sizeof text, value == 3 ? "0%d" : "%d", value);
        TRY(dictionary_add(context, entries, text, size, &(int32_t){0}));
    }
    return column_set_dictionary(context, column, entries);
}

static risq_status make_side(risq_context *context, const column_recipe *recipes, int side,
                             int64_t rows, trial *t)
{
    const risq_frame *keys;
    risq_frame *made;
    risq_column *column;
    risq_device device = context->device;
    TRY(random_table(context, recipes, t->key_count, rows, &keys));
    TRY(use_device(context, RISQ_HOST));
    TRY(frame_create(context, rows, RISQ_HOST, &made));
    for (int i = 0; i < t->key_count; i++) {
        TRY(column_share(context, keys->columns[i], &column));
        if (recipes[i].type == RISQ_TEXT)
            TRY(spell_texts(context, side, column));
        for (int64_t row = 0; recipes[i].type == RISQ_TIME_MS && row < rows; row++)
            ((uint64_t *)column->values->memory)[row] *= 500;
        TRY(frame_add_numbered(context, made, column));
        t->keys[i].left = made->names[i];
    }
    TRY(column_allocate(context, RISQ_INT32, rows, &column));
    TRY(enumerate_rows(context, column->values->memory, rows));
    TRY(frame_add(context, made, "row", column));
    t->frames[side] = made;
    return use_device(context, device);
}

static risq_status start_trial(risq_context *context, const column_recipe (*recipes)[MOST_KEYS],
                               int key_count, const int64_t rows[2], trial *t)
{
    *t = (trial){.key_count = key_count};
    for (int side = 0; side < 2; side++) {
        TRY(make_side(context, recipes[side], side, rows[side], t));
        TRY(HOST_SCRATCH(context, t->pairs[side], MOST_PAIRS));
    }
    return RISQ_OK;
}

static __int128 exact_value(const column_view *view, int64_t row)
{
    int64_t value = view_integer(view, row);
    if (type_is_time(view->type))
        return (__int128)value * (ticks_in_a_day(RISQ_TIME_NS) / ticks_in_a_day(view->type));
    return view->type == RISQ_UINT64 ? (__int128)(uint64_t)value : value;
}

static void as_text(const risq_column *column, int64_t row, char text[INTEGER_TEXT_SIZE])
{
    int64_t size, value = view_integer(&column->view, row);
    if (column->view.type == RISQ_TEXT) {
        const char *bytes = dictionary_entry(column->dictionary, (int32_t)value, &size);
        snprintf(text, INTEGER_TEXT_SIZE, "%.*s", (int)size, bytes);
    } else {
        snprintf(text, INTEGER_TEXT_SIZE, column->view.type == RISQ_UINT64 ? "%llu" : "%lld",
                 (long long)value);
    }
}

/* The left value less the right one; NaN if either is missing, or they are different texts. */
static double difference(const trial *t, int key, int64_t left, int64_t right)
{
    const risq_column *a = t->frames[0]->columns[key], *b = t->frames[1]->columns[key];
    if (view_is_missing(&a->view, left) || view_is_missing(&b->view, right))
        return NAN;
    if (a->view.type == RISQ_TEXT || b->view.type == RISQ_TEXT) {
        char texts[2][INTEGER_TEXT_SIZE];
        as_text(a, left, texts[0]);
        as_text(b, right, texts[1]);
        return strcmp(texts[0], texts[1]) ? NAN : 0;
    }
    if (!type_is_real(a->view.type) && !type_is_real(b->view.type))
        return (double)(exact_value(&a->view, left) - exact_value(&b->view, right));
    double reals[2] = {view_real(&a->view, left), view_real(&b->view, right)};
    return reals[0] == reals[1] ? 0 : reals[0] - reals[1];
}

static bool keys_match(const trial *t, int first_key, int64_t left, int64_t right)
{
    for (int key = first_key; key < t->key_count; key++)
        if (difference(t, key, left, right) != 0)
            return false;
    return true;
}

static void expect(trial *t, int64_t left, int64_t right)
{
    t->pairs[0][t->pair_count] = (int32_t)left;
    t->pairs[1][t->pair_count++] = (int32_t)right;
}

static risq_status check_pairs(risq_context *context, const trial *t, risq_frame *joined)
{
    TRY(adopt(context, scope_owner(context), joined));
    risq_frame_free(joined);
    CHECK(joined->rows == t->pair_count && joined->width == t->key_count + 2);
    const char *names[2] = {"row", "row_right"};
    for (int side = 0; side < 2; side++) {
        const column_view *rows = &frame_find(joined, names[side])->view;
        for (int64_t i = 0; i < t->pair_count; i++)
            CHECK((view_is_valid(rows, i) ? view_integer(rows, i) : -1) == t->pairs[side][i]);
    }
    return RISQ_OK;
}

static risq_status check_join(risq_context *context, risq_context *caller, trial *t, bool is_left)
{
    t->pair_count = 0;
    for (int64_t left = 0; left < t->frames[0]->rows; left++) {
        int64_t before = t->pair_count;
        for (int64_t right = 0; right < t->frames[1]->rows; right++)
            if (keys_match(t, 0, left, right))
                expect(t, left, right);
        if (is_left && t->pair_count == before)
            expect(t, left, -1);
    }
    risq_join_options options;
    risq_frame *joined;
    risq_join_defaults(&options, sizeof options);
    options.how = is_left ? "left" : options.how;
    CHECK_OK(risq_frame_join(caller, t->frames[0], t->frames[1], t->keys, t->key_count, &options,
                             &joined));
    return check_pairs(context, t, joined);
}

static risq_status joins_list_every_matching_pair_in_order(risq_context *context,
                                                           risq_context *caller)
{
    static const struct {
        int key_count;
        column_recipe sides[2][MOST_KEYS];
    } cases[] = {
        {1, {{{RISQ_INT64, 30, true}}, {{RISQ_INT16, 20, true}}}},
        {1, {{{RISQ_INT64, 1, false}}, {{RISQ_INT64, 1, false}}}},
        {1, {{{RISQ_INT32, 90000, false}}, {{RISQ_INT32, 90000, false}}}},
        {1, {{{RISQ_INT64, 0, true}}, {{RISQ_UINT64, 0, false}}}},
        {1, {{{RISQ_UINT64, 0, true}}, {{RISQ_UINT64, 0, false}}}},
        {1, {{{RISQ_INT8, 9, false}}, {{RISQ_UINT64, 9, false}}}},
        {1, {{{RISQ_FLOAT32, 30, true}}, {{RISQ_FLOAT64, 30, true}}}},
        {1, {{{RISQ_INT32, 9, true}}, {{RISQ_FLOAT64, 30, true}}}},
        {1, {{{RISQ_TEXT, 1, true}}, {{RISQ_TEXT, 1, true}}}},
        {1, {{{RISQ_TEXT, 1, true}}, {{RISQ_INT64, 20, true}}}},
        {1, {{{RISQ_UINT64, 20, true}}, {{RISQ_TEXT, 1, false}}}},
        {1, {{{RISQ_TIME_S, 20, true}}, {{RISQ_TIME_MS, 30, true}}}},
        {1, {{{RISQ_TIME_NS, 0, false}}, {{RISQ_TIME_S, 0, false}}}},
        {3,
         {{{RISQ_BOOL, 1, true}, {RISQ_TEXT, 1, false}, {RISQ_INT64, 3, true}},
          {{RISQ_BOOL, 1, false}, {RISQ_TEXT, 1, true}, {RISQ_INT8, 4, false}}}},
    };
    static const int64_t sizes[][2] = {{210, 140}, {300, 4}, {0, 9}, {9, 0}, {33, 33}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        for (int size = 0; size < COUNT_OF(sizes); size++) {
            scope_mark mark = scope_open(context);
            trial t;
            TRY(start_trial(context, cases[i].sides, cases[i].key_count, sizes[size], &t));
            for (int is_left = 0; is_left < 2; is_left++)
                TRY(locate(context, check_join(context, caller, &t, is_left), "case %d", i));
            scope_close(context, mark);
        }
    }
    return RISQ_OK;
}

static int64_t nearest_row(const trial *t, int64_t left, const risq_join_asof_options *options,
                           double tolerance)
{
    int sign = options->direction[0] == 'f' ? -1 : 1;
    int64_t best = -1;
    for (int64_t right = 0; right < t->frames[1]->rows; right++) {
        double gap = sign * difference(t, 0, left, right);
        bool is_in_reach = gap <= tolerance && (options->allow_exact_matches ? gap >= 0 : gap > 0);
        if (!is_in_reach || !keys_match(t, 1, left, right))
            continue;
        int order = best < 0 ? sign : compare_values(t->frames[1]->columns[0], right, best);
        best = order == sign || (order == 0 && sign > 0) ? right : best;
    }
    return best;
}

static risq_status check_asof(risq_context *context, risq_context *caller, trial *t, int variant,
                              const char *tolerance, double limit)
{
    risq_join_asof_options options;
    risq_frame *joined;
    risq_join_asof_defaults(&options, sizeof options);
    options.direction = variant & 1 ? "forward" : options.direction;
    options.allow_exact_matches = !(variant & 2);
    options.tolerance = variant & 4 ? tolerance : NULL;
    t->pair_count = 0;
    for (int64_t left = 0; left < t->frames[0]->rows; left++)
        expect(t, left, nearest_row(t, left, &options, variant & 4 ? limit : INFINITY));
    CHECK_OK(risq_frame_join_asof(caller, t->frames[0], t->frames[1], t->keys, t->keys + 1,
                                  t->key_count - 1, &options, &joined));
    return check_pairs(context, t, joined);
}

static risq_status asof_joins_find_the_nearest_row(risq_context *context, risq_context *caller)
{
    static const struct {
        int key_count;
        const char *tolerance;
        double limit;
        column_recipe sides[2][MOST_KEYS];
    } cases[] = {
        {1, "2", 2, {{{RISQ_INT64, 200, true}}, {{RISQ_INT8, 120, true}}}},
        {1, "1e19", 1e19, {{{RISQ_INT64, 0, false}}, {{RISQ_UINT64, 0, false}}}},
        {1, "0.5", 0.5, {{{RISQ_FLOAT64, 90, true}}, {{RISQ_FLOAT32, 90, true}}}},
        {2,
         "1500ms",
         1.5e9,
         {{{RISQ_TIME_S, 30, true}, {RISQ_INT64, 6, true}},
          {{RISQ_TIME_MS, 60, true}, {RISQ_INT32, 5, true}}}},
    };
    static const int64_t sizes[][2] = {{120, 90}, {0, 9}, {9, 0}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        for (int size = 0; size < COUNT_OF(sizes); size++) {
            trial t;
            TRY(start_trial(context, cases[i].sides, cases[i].key_count, sizes[size], &t));
            for (int variant = 0; variant < 8; variant++)
                TRY(locate(
                    context,
                    check_asof(context, caller, &t, variant, cases[i].tolerance, cases[i].limit),
                    "case %d, variant %d", i, variant));
        }
    }
    return RISQ_OK;
}

static risq_status bad_joins_are_refused(risq_context *context, risq_context *caller)
{
    const column_recipe sides[2][MOST_KEYS] = {{{RISQ_INT8, 1, false}, {RISQ_TEXT, 1, false}},
                                               {{RISQ_INT8, 1, false}, {RISQ_DATE, 1, false}}};
    trial t;
    risq_frame *joined;
    TRY(start_trial(context, sides, 2, (int64_t[]){1 << 16, 1 << 15}, &t));
    const risq_frame *left = t.frames[0], *right = t.frames[1];
    CHECK_FAILS(risq_frame_join(caller, left, right, t.keys, 1, NULL, &joined), RISQ_INVALID,
                "2147483648 rows");
    CHECK_FAILS(risq_frame_join(caller, left, right, t.keys, 2, NULL, &joined), RISQ_INVALID,
                "\"x1\" holds text on the left");
    CHECK_FAILS(risq_frame_join(caller, left, right, t.keys, 0, NULL, &joined), RISQ_INVALID,
                "at least one key");
    CHECK_FAILS(risq_frame_join(caller, left, NULL, t.keys, 1, NULL, &joined), RISQ_INVALID,
                "right must not be NULL");
    CHECK_FAILS(risq_frame_join_asof(caller, left, right, t.keys + 1, NULL, 0, NULL, &joined),
                RISQ_INVALID, "two times or two numbers");
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {TEST(joins_list_every_matching_pair_in_order),
                          TEST(asof_joins_find_the_nearest_row), TEST(bad_joins_are_refused)};
    return run_tests(tests, COUNT_OF(tests));
}
