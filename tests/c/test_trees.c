/* Tree models from tables of nodes that are small enough to work out by hand. */
#include "model/trees.h"
#include "scoring.h"

enum { TREE, LEFT, RIGHT, FEATURE, THRESHOLD, MISSING_LEFT, GAIN, COVER, VALUE, SECOND, FIELDS };
enum { NODES = 9, MEMBERS = 2, ROWS = 5 };

typedef struct description {
    double nodes[NODES][FIELDS];
    double members[MEMBERS][2];
    double intercepts[2];
    int64_t outputs;
    bool has_vectors;
    bool has_codes;
} description;

/* The first tree is out of order, and its node 2 has been pruned away. */
static const description TWO_TREES = {
    .nodes = {{0, 4, 1, 0, 2.5, 0, 8, 10},
              {0, -1, -1, -1, NAN, 0, 0, 4, 3, -3},
              {0, 7, 7, 99, NAN, 5, NAN, -1, NAN},
              {0, -1, -1, -1, NAN, 0, 0, 5, 2, -2},
              {0, 5, 3, 1, NAN, 0, 2, 6},
              {0, -1, -1, -1, NAN, 0, 0, 1, -1, 1},
              {1, 1, 2, 0, -INFINITY, 1, 4, 20},
              {1, -1, -1, -1, NAN, 0, 0, 5, 0.5, 5},
              {1, -1, -1, -1, NAN, 0, 0, 15, 0.25, 7}},
    .members = {{4, 1}, {4, 0}},
    .intercepts = {100, 200},
    .outputs = 1,
};

static risq_status frame_of(risq_context *context, const char *const *names, int width,
                            const double *cells, int stride, int rows, risq_frame **frame)
{
    TRY(frame_create(context, rows, context->device, frame));
    for (int i = 0; i < width; i++) {
        double values[NODES];
        buffer *memory;
        risq_column *column;
        for (int row = 0; row < rows; row++)
            values[row] = cells[row * stride + i];
        TRY(buffer_upload(context, values, rows * (int64_t)sizeof *values, &memory));
        TRY(column_wrap(context, RISQ_FLOAT64, rows, memory, &column));
        TRY(frame_add(context, *frame, names[i], column));
    }
    return RISQ_OK;
}

/* Leaves any message in `caller`. */
static risq_status assemble(risq_context *context, risq_context *caller, const description *d,
                            risq_model **model)
{
    const char *names[FIELDS] = {"tree",         "left", "right", "feature", "threshold",
                                 "missing_left", "gain", "cover", "value",   "value_1"};
    const char *const cities[] = {"Oslo", "a\"b\n", "Rome"}, *const codes[] = {"0", "1", "2"};
    risq_frame *nodes, *sets;
    risq_column *categories;
    risq_boost_options options;
    risq_boost_defaults(&options, sizeof options);
    options.objective = RISQ_OBJECTIVE_SQUARED;
    if (d->has_vectors)
        names[VALUE] = "value_0";
    TRY(frame_of(context, names, FIELDS, &d->nodes[0][0], FIELDS, NODES, &nodes));
    TRY(frame_of(context, (const char *[]){"row", "category"}, 2, (const double *)d->members, 2,
                 MEMBERS, &sets));
    TRY(risq_column_create_text(caller, d->has_codes ? codes : cities, 3, &categories));
    TRY(keep(context, categories));
    risq_tree_parts parts = {.size = sizeof parts,
                             .options = &options,
                             .features = (const char *[]){"amount", "city", "unused"},
                             .width = 3,
                             .categories = (const risq_column *[]){NULL, categories, NULL},
                             .has_codes = d->has_codes,
                             .intercepts = d->intercepts,
                             .outputs = d->outputs,
                             .nodes = nodes,
                             .category_sets = sets};
    TRY(risq_trees_assemble(caller, &parts, model));
    return keep(context, *model);
}

static const char *const CITIES[ROWS] = {"Oslo", "Rome", "unseen", "Rome", NULL};

static risq_status make_rows(risq_context *context, risq_context *caller, const char *const *cities,
                             risq_frame **rows)
{
    risq_column *amount, *city;
    TRY(risq_column_create(caller, RISQ_FLOAT64, (double[]){1, 1, 1, 2.5, NAN}, NULL, ROWS,
                           &amount));
    TRY(keep(context, amount));
    TRY(risq_column_create_text(caller, cities, ROWS, &city));
    TRY(keep(context, city));
    TRY(frame_create(context, ROWS, RISQ_HOST, rows));
    TRY(frame_add(context, *rows, "amount", amount));
    TRY(frame_add(context, *rows, "city", city));
    return frame_add(context, *rows, "unused", amount);
}

static risq_status check_margins(risq_context *context, risq_context *caller,
                                 const risq_model *model, const char *const *cities, int output,
                                 const double *expected)
{
    risq_frame *rows, *margins;
    risq_request request = {.size = sizeof request, .output = RISQ_OUTPUT_MARGIN};
    TRY(make_rows(context, caller, cities, &rows));
    CHECK_OK(risq_model_evaluate(caller, model, rows, &request, &margins));
    TRY(keep(context, margins));
    for (int row = 0; row < ROWS; row++)
        CHECK(view_real(&margins->columns[output]->view, row) == expected[row]);
    return RISQ_OK;
}

static risq_status reload(risq_context *context, risq_context *caller, risq_model **model)
{
    risq_bytes *bytes;
    CHECK_OK(risq_model_to_bytes(caller, *model, &bytes));
    TRY(keep(context, bytes));
    CHECK_OK(risq_model_from_bytes(caller, risq_bytes_data(bytes), risq_bytes_size(bytes), model));
    return keep(context, *model);
}

static risq_status assembled_trees_predict_and_survive_saving(risq_context *context,
                                                              risq_context *caller)
{
    risq_model *model;
    description d = TWO_TREES;
    CHECK_OK(assemble(context, caller, &d, &model));
    TRY(reload(context, caller, &model));
    TRY(check_margins(context, caller, model, CITIES, 0,
                      (double[]){102.25, 99.25, 102.25, 103.25, 103.5}));
    d.outputs = 2;
    CHECK_OK(assemble(context, caller, &d, &model));
    TRY(reload(context, caller, &model));
    TRY(check_margins(context, caller, model, CITIES, 1,
                      (double[]){200.25, 200.25, 200.25, 200.25, 200.5}));
    d.has_vectors = true;
    CHECK_OK(assemble(context, caller, &d, &model));
    TRY(reload(context, caller, &model));
    return check_margins(context, caller, model, CITIES, 1, (double[]){205, 208, 205, 204, 202});
}

static risq_status a_code_past_the_last_goes_left_and_other_text_is_refused(risq_context *context,
                                                                            risq_context *caller)
{
    risq_model *model;
    risq_frame *rows;
    risq_column *predictions;
    description d = TWO_TREES;
    d.has_codes = true;
    CHECK_OK(assemble(context, caller, &d, &model));
    TRY(reload(context, caller, &model));
    CHECK(risq_trees_have_codes(model));
    TRY(check_margins(context, caller, model, (const char *[]){"1", "700", NULL, "0", "0"}, 0,
                      (double[]){102.25, 99.25, 102.25, 103.25, 103.5}));
    TRY(make_rows(context, caller, CITIES, &rows));
    CHECK_FAILS(risq_model_predict(caller, model, rows, &predictions), RISQ_INVALID,
                "only by their codes");
    return RISQ_OK;
}

static risq_status a_slice_keeps_the_intercept_and_its_own_rounds(risq_context *context,
                                                                  risq_context *caller)
{
    risq_model *model, *last;
    scope_mark mark = scope_open(context);
    CHECK_OK(assemble(context, caller, &TWO_TREES, &model));
    CHECK_FAILS(risq_trees_slice(caller, model, 1, 1, &last), RISQ_INVALID, "model's 2 rounds");
    CHECK_FAILS(risq_trees_slice(caller, model, -1, 1, &last), RISQ_INVALID, "model's 2 rounds");
    CHECK_FAILS(risq_trees_slice(caller, model, 0, 3, &last), RISQ_INVALID, "model's 2 rounds");
    CHECK_OK(risq_trees_slice(caller, model, 1, 2, &last));
    scope_close(context, mark);
    TRY(keep(context, last));
    CHECK(risq_trees_count(last) == 1);
    return check_margins(context, caller, last, CITIES, 0,
                         (double[]){100.25, 100.25, 100.25, 100.25, 100.5});
}

static risq_status importances_follow_their_definitions(risq_context *context, risq_context *caller)
{
    const double expected[][3] = {
        [RISQ_IMPORTANCE_WEIGHT] = {2, 1},       [RISQ_IMPORTANCE_GAIN] = {6, 2},
        [RISQ_IMPORTANCE_COVER] = {15, 6},       [RISQ_IMPORTANCE_TOTAL_GAIN] = {12, 2},
        [RISQ_IMPORTANCE_TOTAL_COVER] = {30, 6}, [RISQ_IMPORTANCE_IMPURITY] = {0.9, 0.1}};
    risq_model *model;
    double values[3], shares[3];
    CHECK_OK(assemble(context, caller, &TWO_TREES, &model));
    for (int kind = 0; kind < COUNT_OF(expected); kind++) {
        CHECK_OK(risq_trees_importances(caller, model, kind, false, values));
        CHECK_OK(risq_trees_importances(caller, model, kind, true, shares));
        for (int i = 0; i < 3; i++) {
            CHECK(fabs(values[i] - expected[kind][i]) < 1e-15);
            CHECK(fabs(shares[i] - values[i] / (values[0] + values[1])) < 1e-15);
        }
    }
    CHECK_FAILS(risq_trees_importances(caller, model, COUNT_OF(expected), false, values),
                RISQ_INVALID, "not a risq_importance");
    CHECK_FAILS(risq_trees_importances(caller, NULL, 0, false, values), RISQ_INVALID, "NULL");
    return RISQ_OK;
}

static risq_status check_dump(risq_context *context, risq_context *caller, const risq_model *model,
                              int64_t tree, risq_dump_format format, const char *expected)
{
    risq_bytes *text;
    CHECK_OK(risq_trees_dump(caller, model, tree, format, format == RISQ_DUMP_TEXT, NULL, &text));
    TRY(keep(context, text));
    CHECK(risq_bytes_size(text) == (int64_t)strlen(expected));
    CHECK(memcmp(risq_bytes_data(text), expected, strlen(expected)) == 0);
    return RISQ_OK;
}

static risq_status a_dump_shows_nodes_renumbered_and_categories_by_value(risq_context *context,
                                                                         risq_context *caller)
{
    risq_model *model;
    risq_bytes *text;
    CHECK_OK(assemble(context, caller, &TWO_TREES, &model));
    TRY(check_dump(context, caller, model, 0, RISQ_DUMP_TEXT,
                   "0:[amount<2.5] yes=1,no=2,missing=2,gain=8,cover=10\n"
                   "\t1:[city:{Oslo,a\"b\\u000a}] yes=4,no=3,missing=4,gain=2,cover=6\n"
                   "\t\t3:leaf=-1,cover=1\n"
                   "\t\t4:leaf=2,cover=5\n"
                   "\t2:leaf=3,cover=4\n"));
    TRY(check_dump(context, caller, model, 1, RISQ_DUMP_JSON,
                   "  { \"nodeid\": 0, \"depth\": 0, \"split\": \"amount\", \"split_condition\": "
                   "-1e999, \"yes\": 1, \"no\": 2, \"missing\": 1 , \"children\": [\n"
                   "    { \"nodeid\": 1, \"leaf\": 0.5 }, \n"
                   "    { \"nodeid\": 2, \"leaf\": 0.25 }\n"
                   "  ]}"));
    CHECK_FAILS(risq_trees_dump(caller, model, 2, RISQ_DUMP_TEXT, false, NULL, &text), RISQ_INVALID,
                "no tree 2");
    return RISQ_OK;
}

static bool column_is(const risq_frame *frame, const char *name, const double *expected)
{
    for (int64_t row = 0; row < frame->rows; row++)
        if (view_real(&frame_find(frame, name)->view, row) != expected[row])
            return false;
    return true;
}

static risq_status the_table_of_nodes_has_means_by_cover(risq_context *context,
                                                         risq_context *caller)
{
    risq_model *model;
    risq_frame *nodes, *sets;
    CHECK_OK(assemble(context, caller, &TWO_TREES, &model));
    CHECK_OK(risq_trees_nodes(caller, model, &nodes));
    TRY(keep(context, nodes));
    CHECK_OK(risq_trees_category_sets(caller, model, &sets));
    TRY(keep(context, sets));
    CHECK(nodes->rows == 8 && sets->rows == 2);
    CHECK(column_is(nodes, "tree", (double[]){0, 0, 0, 0, 0, 1, 1, 1}));
    CHECK(column_is(nodes, "node", (double[]){0, 1, 2, 3, 4, 0, 1, 2}));
    CHECK(column_is(nodes, "right", (double[]){2, 4, -1, -1, -1, 2, -1, -1}));
    CHECK(column_is(nodes, "value", (double[]){2.1F, 1.5, 3, -1, 2, 0.3125, 0.5, 0.25}));
    CHECK(column_is(sets, "row", (double[]){1, 1}));
    CHECK(column_is(sets, "category", (double[]){0, 1}));
    return RISQ_OK;
}

static risq_status impossible_tables_are_refused(risq_context *context, risq_context *caller)
{
    risq_model *model;
#define CHECK_REFUSED(field, value, text)                                       \
    do {                                                                        \
        description d = TWO_TREES;                                              \
        d.field = value;                                                        \
        CHECK_FAILS(assemble(context, caller, &d, &model), RISQ_INVALID, text); \
    } while (0)
    CHECK_REFUSED(nodes[4][LEFT], 0, "tree 0: node 4: its child 0 is already in the tree");
    CHECK_REFUSED(nodes[4][LEFT], 3, "already in the tree");
    CHECK_REFUSED(nodes[4][RIGHT], 6, "a child must be a whole number below 6, not 6");
    CHECK_REFUSED(nodes[4][RIGHT], -1, "a child must be");
    CHECK_REFUSED(nodes[4][RIGHT], 2.5, "a child must be");
    CHECK_REFUSED(nodes[0][FEATURE], 3, "the feature must be");
    CHECK_REFUSED(nodes[0][THRESHOLD], NAN, "needs a threshold");
    CHECK_REFUSED(nodes[4][THRESHOLD], 1, "cannot have a threshold");
    CHECK_REFUSED(nodes[0][MISSING_LEFT], 2, "the missing side");
    CHECK_REFUSED(nodes[0][GAIN], NAN, "the gain");
    CHECK_REFUSED(nodes[1][COVER], -1, "the cover");
    CHECK_REFUSED(nodes[1][VALUE], 1e39, "a leaf's value");
    CHECK_REFUSED(nodes[0][TREE], 1, "must begin tree 0");
    CHECK_REFUSED(members[0][0], NODES, "category_sets: a row");
    CHECK_REFUSED(members[0][0], 0, "no categories");
    CHECK_REFUSED(members[0][1], 3, "a category must be");
    CHECK_REFUSED(intercepts[0], INFINITY, "intercept 0");
    CHECK_REFUSED(outputs, 0, "0 outputs");
    return RISQ_OK;
}

/* Anything may be refused, but nothing may crash. */
static risq_status use_every_way(risq_context *context, risq_context *caller,
                                 const risq_model *model, const risq_frame *rows)
{
    risq_frame *result;
    risq_bytes *text;
    for (int output = 0; output <= RISQ_OUTPUT_CONTRIBUTIONS; output++) {
        risq_request request = {.size = sizeof request, .output = output};
        if (risq_model_evaluate(caller, model, rows, &request, &result) == RISQ_OK)
            TRY(keep(context, result));
    }
    CHECK_OK(risq_trees_nodes(caller, model, &result));
    TRY(keep(context, result));
    CHECK_OK(risq_trees_category_sets(caller, model, &result));
    TRY(keep(context, result));
    CHECK_OK(risq_trees_dump(caller, model, 0, RISQ_DUMP_JSON, true, NULL, &text));
    return keep(context, text);
}

/* Below the checksum, where a deliberate change would be. */
static risq_status damage_each_word(risq_context *context, risq_context *caller,
                                    const risq_model *model, const risq_frame *rows)
{
    const int32_t changes[] = {0, 1, 2, 3, 4, 5, -1, INT32_MAX, INT32_MIN, 0x7F800000};
    const archive *stored;
    int64_t size;
    int32_t *words;
    int refused = 0, loaded = 0;
    TRY(model_to_archive(context, model, &stored));
    const void *records = archive_records(stored, &size);
    for (int64_t trial = 0; trial < size / 4 * COUNT_OF(changes); trial++) {
        scope_mark mark = scope_open(context);
        object *owner;
        TRY(NEW_OBJECT(context, owner));
        TRY(OWNED_ARRAY(context, owner, words, size / 4));
        memcpy(words, records, (size_t)size);
        words[trial / COUNT_OF(changes)] = changes[trial % COUNT_OF(changes)];
        risq_status status = archive_parse(context, owner, words, size, &stored);
        if (status == RISQ_OK)
            status = model_from_archive(context, stored, &model);
        CHECK(status == RISQ_OK || status == RISQ_DAMAGED || status == RISQ_INVALID);
        if (status == RISQ_OK && context->device == RISQ_HOST)
            TRY(use_every_way(context, caller, model, rows));
        ++*(status == RISQ_OK ? &loaded : &refused);
        scope_close(context, mark);
    }
    CHECK(refused > 0 && loaded > 0);
    return RISQ_OK;
}

static risq_status a_damaged_model_is_refused_or_safe_to_use(risq_context *context,
                                                             risq_context *caller)
{
    risq_model *model;
    risq_frame *rows;
    description d = TWO_TREES;
    d.outputs = 2;
    TRY(make_rows(context, caller, CITIES, &rows));
    CHECK_OK(assemble(context, caller, &d, &model));
    TRY(damage_each_word(context, caller, model, rows));
    d.has_vectors = true;
    CHECK_OK(assemble(context, caller, &d, &model));
    return damage_each_word(context, caller, model, rows);
}

static risq_status use_table_calls(risq_context *context, risq_context *caller)
{
    risq_model *model, *first;
    risq_frame *table;
    risq_bytes *text;
    TRY(assemble(context, caller, &TWO_TREES, &model));
    TRY(risq_trees_slice(caller, model, 0, 1, &first));
    TRY(keep(context, first));
    TRY(risq_trees_importances(caller, first, RISQ_IMPORTANCE_GAIN, true, (double[3]){0}));
    TRY(risq_trees_nodes(caller, first, &table));
    TRY(keep(context, table));
    TRY(risq_trees_category_sets(caller, first, &table));
    TRY(keep(context, table));
    TRY(risq_trees_dump(caller, first, 0, RISQ_DUMP_TEXT, true, NULL, &text));
    return keep(context, text);
}

static risq_status every_allocation_can_fail(risq_context *context, risq_context *caller)
{
    SWEEP(NULL, use_table_calls(context, caller));
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(assembled_trees_predict_and_survive_saving),
        TEST(a_code_past_the_last_goes_left_and_other_text_is_refused),
        TEST(a_slice_keeps_the_intercept_and_its_own_rounds),
        TEST(importances_follow_their_definitions),
        TEST(a_dump_shows_nodes_renumbered_and_categories_by_value),
        TEST(the_table_of_nodes_has_means_by_cover),
        TEST(impossible_tables_are_refused),
        TEST(a_damaged_model_is_refused_or_safe_to_use),
        TEST(every_allocation_can_fail),
    };
    return run_tests(tests, COUNT_OF(tests));
}
