/* Files that earlier releases saved must load, and give the scores that they gave then. Add files
 * when a format changes; never replace these. */
#include "scoring.h"

enum { ROWS = 6, WIDTH = 6 };

/* A skimmed terminal, then a stolen card. */
static risq_status make_events(risq_context *context, risq_context *caller, risq_frame **events)
{
    const char *names[WIDTH] = {"time", "card", "terminal", "device", "amount", "fraud"};
    const int32_t values[WIDTH][ROWS] = {
        {20100, 20101, 20104, 20105, 20105, 20105},
        {1, 2, 1, 1, 1, 2},
        {7, 8, 7, 8, 9, 8},
        {16, 32, 16, 29, 29, 32},
        {20, 35, 25, 400, 380, 30},
        {1, 0, 0, 0, 0, 0},
    };
    TRY(frame_create(context, ROWS, RISQ_HOST, events));
    for (int i = 0; i < WIDTH; i++) {
        risq_column *column;
        CHECK_OK(
            risq_column_create(caller, i ? RISQ_INT32 : RISQ_DATE, values[i], NULL, ROWS, &column));
        TRY(keep(context, column));
        TRY(frame_add(context, *events, names[i], column));
    }
    return RISQ_OK;
}

static risq_status a_scorer_of_version_0_1_gives_its_scores(risq_context *context,
                                                            risq_context *caller)
{
    const double recorded[ROWS] = {0x1.32ff0d48f400cp-7, 0x1.32ff0d48f400cp-7,
                                   0x1.309e51680231ep-1, 0x1.dac0f1a7da7cp-2,
                                   0x1.8e7acce36876cp-2, 0x1.72872a2f36f7cp-8};
    risq_frame *events;
    risq_scorer *scorer;
    const double *scores;
    TRY(make_events(context, caller, &events));
    CHECK_OK(risq_scorer_load(caller, SAVED_FOLDER "/scorer-0.1.risq", &scorer));
    TRY(keep(context, scorer));
    CHECK_OK(score(context, caller, scorer, events, NULL, &scores));
    CHECK(same_scores(scores, recorded, ROWS));
    CHECK(strcmp(risq_scorer_settings(scorer)->outcome_delay, "2d") == 0);
    return RISQ_OK;
}

static risq_status a_regressor_of_version_0_1_gives_its_values(risq_context *context,
                                                               risq_context *caller)
{
    const double recorded[ROWS] = {0x1.de4b0d9499ed7p+6, 0x1.8511367533daep+5,
                                   0x1.8511367533daep+5, 0x1.8511367533daep+5,
                                   0x1.8511367533daep+5, 0x1.8511367533daep+5};
    risq_frame *events;
    risq_model *model;
    risq_column *values;
    TRY(make_events(context, caller, &events));
    CHECK_OK(risq_model_load(caller, SAVED_FOLDER "/model-0.1.risq", &model));
    TRY(keep(context, model));
    CHECK_OK(risq_model_predict(caller, model, events, &values));
    TRY(keep(context, values));
    CHECK(same_scores(values->view.values, recorded, ROWS));
    const risq_boost_options *options = risq_model_settings(model);
    CHECK(options->objective == RISQ_OBJECTIVE_SQUARED && options->n_estimators == 5);
    return RISQ_OK;
}

/* Of a model's outputs, the last is compared. */
static risq_status check_saved(risq_context *context, risq_context *caller, const char *path,
                               const double *recorded, risq_model **model)
{
    risq_frame *events, *predictions;
    risq_request request = {.size = sizeof request, .output = RISQ_OUTPUT_PREDICTION};
    TRY(make_events(context, caller, &events));
    CHECK_OK(risq_model_load(caller, path, model));
    TRY(keep(context, *model));
    CHECK_OK(risq_model_evaluate(caller, *model, events, &request, &predictions));
    TRY(keep(context, predictions));
    for (int row = 0; row < ROWS; row++)
        CHECK(view_real(&predictions->columns[predictions->width - 1]->view, row) == recorded[row]);
    return RISQ_OK;
}

static risq_status
boosted_classes_and_categories_of_version_0_1_give_their_shares(risq_context *context,
                                                                risq_context *caller)
{
    const double recorded[ROWS] = {0x1.c04011b0443dcp-4, 0x1.273f3f11a3b65p-3,
                                   0x1.c04011b0443dcp-4, 0x1.070d5999e3c9ap-1,
                                   0x1.18c0838aa23edp-3, 0x1.273f3f11a3b65p-3};
    risq_model *model;
    int64_t count;
    TRY(check_saved(context, caller, SAVED_FOLDER "/classes-0.1.risq", recorded, &model));
    CHECK(strcmp(risq_model_categories(model, 0, &count)[4], "9") == 0 && count == 5);
    CHECK(risq_column_type(risq_model_classes(model)) == RISQ_TEXT);
    return RISQ_OK;
}

static risq_status a_forest_of_version_0_1_gives_its_shares(risq_context *context,
                                                            risq_context *caller)
{
    const double recorded[ROWS] = {0x1.970e5010f5ee1p-8, 0x1.70bac30a3a18fp-2,
                                   0x1.970e5010f5ee1p-8, 0x1.098063291544cp-2,
                                   0x1.f5ad51d2c0a9cp-4, 0x1.70bac30a3a18fp-2};
    risq_model *model;
    return check_saved(context, caller, SAVED_FOLDER "/forest-0.1.risq", recorded, &model);
}

static risq_status an_isolation_forest_of_version_0_1_gives_its_scores(risq_context *context,
                                                                       risq_context *caller)
{
    const double recorded[ROWS] = {0x1.f9fa812d953abp-2, 0x1.0b517484d74f8p-1,
                                   0x1.f9fa812d953abp-2, 0x1.29fd35fbb6aa4p-1,
                                   0x1.29fd35fbb6aa4p-1, 0x1.0b517484d74f8p-1};
    risq_model *model;
    TRY(check_saved(context, caller, SAVED_FOLDER "/isolation-0.1.risq", recorded, &model));
    CHECK(risq_isolation_offset(model) == -0x1.3b4fdd083fbc0p-1);
    return RISQ_OK;
}

enum { EVENTS = 3, MOST_FEATURES = 8 };

/* Scores events that are `pause` seconds apart. A recorded answer is the features and the score. */
static risq_status check_recorded(risq_context *context, risq_context *caller, risq_live *live,
                                  const char *const shops[EVENTS], int64_t pause,
                                  const double *recorded, int64_t width)
{
    for (int i = 0; i < EVENTS; i++) {
        const risq_value values[] = {{"time", RISQ_TIME_S, .integer = 1735689713 + i * pause},
                                     {"user", RISQ_INT64, .integer = i % 2 - 1},
                                     {"shop", RISQ_TEXT, .text = shops[i]},
                                     {"amount", RISQ_FLOAT64, .real = 25}};
        double found[MOST_FEATURES + 1];
        CHECK_OK(risq_live_score(caller, live, &(risq_event){values, 4}, 1, found + width, found));
        CHECK(same_scores(found, recorded + i * (width + 1), width + 1));
    }
    return RISQ_OK;
}

/* It has whole events, keys' last rows and totals of each kind. The answers were a batch's. */
static risq_status a_snapshot_of_version_0_1_gives_its_answers(risq_context *context,
                                                               risq_context *caller)
{
    enum { FEATURES = 5 };
    const char *shops[EVENTS] = {"0", "00", "the corner shop, no. 1"};
    const double recorded[EVENTS][FEATURES + 1] = {
        {0x1.a846a4d48507ap+5, -9.48, 3, 2, 0, 0x1.32d979e3678ccp-1},
        {the_nan(), -4.2200000000000006, 2, 2, 1, 0x1.b6e194b2cbc4bp-2},
        {0x1.99fdf79e0a53bp+5, -9.48, 3, 3, 0, 0x1.32d979e3678ccp-1}};
    const risq_value fraud[] = {{"id", RISQ_INT64, .integer = 37},
                                {"fraud", RISQ_INT64, .integer = 1}};
    risq_live *live;
    CHECK_OK(risq_live_load(caller, SAVED_FOLDER "/live-0.1.risq", &live));
    TRY(keep(context, live));
    CHECK_OK(risq_live_update(caller, live, &(risq_event){fraud, 2}, 1, NULL));
    return check_recorded(context, caller, live, shops, 1, (const double *)recorded, FEATURES);
}

/* Its features are quantile, skew, slope, is_new, changes, first, since_last and lag, some with of=
 * or from=, and all with rows that have been settled. The answers were a batch's. */
static risq_status a_snapshot_with_a_source_of_version_0_1_gives_its_answers(risq_context *context,
                                                                             risq_context *caller)
{
    const char *shops[EVENTS] = {"0", "new", "the corner shop, no. 1"};
    const double recorded[EVENTS][MOST_FEATURES + 1] = {
        {0x1.0875c28f5c29p+6, 0x1.3984d4e10a4b2p+0, -0x1.95480e8f4452cp-2, 0, 15, 1, the_nan(), 1,
         0x1.b180bd51c0a1p-2},
        {0x1.398f5c28f5c29p+7, the_nan(), the_nan(), 0, 17, 0, 3, 2, 0x1.1304d3d48f52ep-1},
        {0x1.6c51eb851eb86p+5, 0x1.4d2710e7483aap+0, -0x1.83800f12bb279p-2, 0, 17, 0, the_nan(), 2,
         0x1.4a96a3af265a6p-2}};
    const risq_value login[] = {{"seen", RISQ_TIME_S, .integer = 1735689712},
                                {"user", RISQ_INT64, .integer = 0},
                                {"shop", RISQ_TEXT, .text = "new"}};
    risq_live *live;
    CHECK_OK(risq_live_load(caller, SAVED_FOLDER "/live-sources-0.1.risq", &live));
    TRY(keep(context, live));
    CHECK_OK(risq_live_observe_source(caller, live, "logins", &(risq_event){login, 3}, 1));
    return check_recorded(context, caller, live, shops, 4, (const double *)recorded, MOST_FEATURES);
}

int main(void)
{
    const test tests[] = {
        TEST(a_scorer_of_version_0_1_gives_its_scores),
        TEST(a_regressor_of_version_0_1_gives_its_values),
        TEST(boosted_classes_and_categories_of_version_0_1_give_their_shares),
        TEST(a_forest_of_version_0_1_gives_its_shares),
        TEST(an_isolation_forest_of_version_0_1_gives_its_scores),
        TEST(a_snapshot_of_version_0_1_gives_its_answers),
        TEST(a_snapshot_with_a_source_of_version_0_1_gives_its_answers),
    };
    return run_tests(tests, COUNT_OF(tests));
}
