/* Each way of splitting comes down to two conditions on the rows, and one step then selects by
 * them. */
#include "scorer/split.h"

#include "core/workers.h"
#include "features/timeline.h"
#include "scorer/ops.h"
#include "scorer/ranks.h"
#include "search/ops.h"

/* Shares are in millionths, so that they round as integers do. */
enum { WHOLE = 1000000, TEST_SHARE = WHOLE / 5 };

typedef struct splitter {
    risq_context *context;
    const recipe *plan;
    const risq_frame *events;
    const targets_view *targets;
    int64_t share; /* to hold out */
    /* A condition with no values is "the rest". */
    column_view trains;
    column_view tests;
} splitter;

static const column_view NO_CONDITION = {0};

/* The examples that meet `within`, of which `overlap` also meet `outside`; or, with no `within`,
 * those that do not meet `outside`. */
static risq_status select_set(const splitter *s, column_view within, column_view outside,
                              row_set *set, int64_t *overlap)
{
    risq_context *context = s->context;
    int32_t *flags;
    uint64_t lanes[REDUCTION_LANES];
    TRY(SCRATCH(context, flags, s->events->rows + 1));
    TRY(RUN(context, scorer, flag_examples, .targets = *s->targets, .within = within,
            .outside = within.values ? NO_CONDITION : outside, .flags = flags,
            .count = s->events->rows));
    TRY(select_rows(context, flags, s->events->rows, &set->chosen));
    REDUCE_SUMS(context, lanes, scorer, tally_examples, .labels = s->targets->labels,
                .condition = outside, .rows = set->chosen.rows, .count = set->chosen.count);
    set->positives = s->plan->is_classifier ? (int64_t)lanes[0] : 0;
    *overlap = (int64_t)lanes[1];
    set->total = set->chosen.count;
    return sum_on_host(context, &set->total, 1);
}

static risq_status new_condition(const splitter *s, column_view *condition, uint8_t **marks)
{
    TRY(ZEROED_SCRATCH(s->context, *marks, s->events->rows));
    *condition = (column_view){.values = *marks, .stride = 1, .type = RISQ_BOOL};
    return RISQ_OK;
}

/* Makes all workers count their times from the earliest of them. */
static risq_status share_origin(risq_context *context, key_survey *times)
{
    bool has_rows = times->values.least != UINT64_MAX;
    uint64_t ends[] = {~times->values.least, has_rows ? times->values.least + times->range : 0};
    TRY(most_on_host(context, ends, COUNT_OF(ends)));
    times->values.least = ~ends[0];
    times->values.bits = bit_length(ends[1] - ~ends[0]);
    return RISQ_OK;
}

/* The time of the example at `place` in their order by time. */
static risq_status time_at(risq_context *context, const key_survey *times, selection examples,
                           int64_t place, uint64_t *time)
{
    if (!times->descends && !has_workers(context)) {
        examples = (selection){examples.rows + place, 1};
        place = 0;
    }
    uint64_t *keys;
    TRY(SCRATCH(context, keys, examples.count));
    TRY(sort_by_part(context, &times->values, examples.rows, keys, examples.count));
    return key_at(context, (sorted_keys){keys, examples.count, times->values.bits}, place, time);
}

/* Rows at the same instant stay together, so the test set may be more than its share. */
static risq_status hold_out_latest(splitter *s, row_set examples)
{
    risq_context *context = s->context;
    const char *time = s->plan->options.time;
    timeline line;
    uint64_t test_begin;
    uint8_t *trains, *tests;
    TRY(timeline_create(context, time, frame_find(s->events, time), &line));
    TRY(share_origin(context, &line.survey));
    int64_t first_test = examples.total - ceiling_division(examples.total * s->share, WHOLE);
    TRY(time_at(context, &line.survey, examples.chosen, first_test, &test_begin));
    duration train_end = (duration)test_begin - s->plan->delay / line.tick;
    TRY(new_condition(s, &s->trains, &trains));
    TRY(new_condition(s, &s->tests, &tests));
    return RUN(context, scorer, split_by_time, .times = line.survey.values,
               .train_end = (uint64_t)MAX(train_end, 0), .test_begin = test_begin, .trains = trains,
               .tests = tests, .count = s->events->rows);
}

static risq_status hold_out_at_random(splitter *s, row_set examples)
{
    risq_context *context = s->context;
    selection all = examples.chosen;
    worker_share own;
    uint64_t *keys;
    uint8_t *tests;
    TRY(find_share(context, all.count, &own));
    TRY(SCRATCH(context, keys, all.count));
    TRY(RUN(context, scorer, shuffle_keys, .first = own.first, .labels = s->targets->labels,
            .by_class = s->plan->is_classifier, .seed = (uint64_t)s->plan->options.random_state,
            .rows = all.rows, .keys = keys, .count = all.count));
    TRY(sort_pairs(context, keys, all.rows, all.count, SHUFFLE_KEY_BITS));
    TRY(new_condition(s, &s->tests, &tests));
    const sorted_keys sorted = {keys, all.count, SHUFFLE_KEY_BITS};
    const int64_t class_sizes[] = {examples.total - examples.positives, examples.positives};
    for (int label = 0; label < 2; label++) {
        int64_t first = label * class_sizes[0], begin, end;
        int64_t held = (class_sizes[label] * s->share + WHOLE / 2) / WHOLE;
        TRY(own_keys_before(context, sorted, first, &begin));
        TRY(own_keys_before(context, sorted, first + held, &end));
        TRY(RUN(context, search, mark_listed_rows, .rows = all.rows + begin, .mark = 1,
                .width = sizeof *tests, .marks = tests, .count = end - begin));
    }
    return RISQ_OK;
}

static risq_status hold_out(splitter *s)
{
    row_set examples;
    TRY(select_set(s, NO_CONDITION, NO_CONDITION, &examples, &(int64_t){0}));
    return s->plan->options.time ? hold_out_latest(s, examples) : hold_out_at_random(s, examples);
}

/* `where` may be NULL. */
static risq_status compute_condition(const splitter *s, const risq_features *where,
                                     column_view *condition)
{
    const risq_column *values;
    if (where) {
        TRY(compute_single(s->context, where, s->events, &values));
        *condition = values->view;
    }
    return RISQ_OK;
}

static risq_status fail_empty(risq_context *context, const char *set, const char *condition)
{
    return FAIL(context, RISQ_INVALID, "the %s set is empty: no labelled row has %s", set,
                condition);
}

static risq_status check_sizes(risq_context *context, const recipe *plan, const row_split *sets)
{
    bool has_train = sets->train.total > 0;
    bool has_test = sets->test.total > 0;
    char delay[DURATION_TEXT_SIZE];
    if (!has_train && plan->train_where)
        return fail_empty(context, "training", plan->options.train_where);
    if (!has_test && plan->test_where)
        return fail_empty(context, "test", plan->options.test_where);
    if (!has_train && plan->test_where)
        return FAIL(context, RISQ_INVALID, "the training set is empty: every labelled row has %s",
                    plan->options.test_where);
    if (!has_train)
        return FAIL(context, RISQ_INVALID,
                    "the training set is empty: no labelled row is more than the outcomes' delay "
                    "(%s) before the latest 20%%. Use a longer log, or give a split.",
                    format_duration(plan->delay, delay));
    if (!has_test && holds_out(plan))
        return FAIL(
            context, RISQ_INVALID,
            "the test set is empty: it takes 20%% of the labelled rows, and there are only %lld",
            (long long)sets->train.total);
    if (!has_test && plan->train_where)
        warn(context, "there are no test metrics: every labelled row is in the training set");
    return RISQ_OK;
}

static bool has_one_class(const row_set *set)
{
    return set->total > 0 && (set->positives == 0 || set->positives == set->total);
}

static risq_status check_classes(risq_context *context, const row_split *sets)
{
    if (has_one_class(&sets->train))
        return FAIL(
            context, RISQ_INVALID,
            "the training set has %lld rows and only the label %d, but a classifier needs both "
            "classes. Check the label and the split.",
            (long long)sets->train.total, sets->train.positives > 0);
    if (has_one_class(&sets->test))
        warn(context,
             "all %lld test rows have the label %d, so they have no AUC, average precision or KS",
             (long long)sets->test.total, sets->test.positives > 0);
    return RISQ_OK;
}

risq_status split_rows(risq_context *context, const recipe *plan, const risq_frame *events,
                       const targets_view *targets, row_split *sets)
{
    splitter s = {context, plan, events, targets, TEST_SHARE, NO_CONDITION, NO_CONDITION};
    int64_t overlap;
    *sets = (row_split){0};
    TRY(compute_condition(&s, plan->train_where, &s.trains));
    TRY(compute_condition(&s, plan->test_where, &s.tests));
    if (holds_out(plan))
        TRY(hold_out(&s));
    TRY(select_set(&s, s.trains, s.tests, &sets->train, &overlap));
    if (overlap > 0)
        return FAIL(context, RISQ_INVALID,
                    "the training and test sets share %lld rows, which would flatter the model. "
                    "Make them exclude each other.",
                    (long long)overlap);
    if (s.trains.values || s.tests.values)
        TRY(select_set(&s, s.tests, s.trains, &sets->test, &overlap));
    return RISQ_OK;
}

risq_status check_split(risq_context *context, const recipe *plan, const row_split *sets)
{
    TRY(check_sizes(context, plan, sets));
    return plan->is_classifier ? check_classes(context, sets) : RISQ_OK;
}

/* `rows` number the training rows, and come to number the events. */
static risq_status among_events(risq_context *context, selection train, selection *rows)
{
    int32_t *renumbered;
    TRY(SCRATCH(context, renumbered, rows->count));
    TRY(GATHER(context, renumbered, train.rows, rows->rows, rows->count));
    rows->rows = renumbered;
    return RISQ_OK;
}

static risq_status check_part(risq_context *context, const row_set *part, const char *use)
{
    if (part->positives > 0 && part->positives < part->total)
        return RISQ_OK;
    return FAIL(context, RISQ_INVALID,
                "the training set leaves %lld rows to %s, %lld with the label 1, and it needs "
                "both classes. Train on more rows, or change the share.",
                (long long)part->total, use, (long long)part->positives);
}

risq_status split_for_calibration(risq_context *context, const recipe *plan,
                                  const risq_frame *events, const risq_column *labels,
                                  selection train, row_split *parts)
{
    const char *time = plan->options.time;
    risq_frame *training;
    TRY(frame_create(context, train.count, context->device, &training));
    if (time) {
        const risq_column *times;
        TRY(column_take(context, frame_find(events, time), train.rows, train.count, &times));
        TRY(frame_add(context, training, time, times));
    }
    TRY(column_take(context, labels, train.rows, train.count, &labels));
    const targets_view view = {.labels = labels->view};
    int64_t share = MAX(llround(plan->options.calibration_share * WHOLE), 1);
    splitter s = {context, plan, training, &view, share, NO_CONDITION, NO_CONDITION};
    TRY(hold_out(&s));
    TRY(select_set(&s, s.trains, s.tests, &parts->train, &(int64_t){0}));
    TRY(select_set(&s, s.tests, s.trains, &parts->test, &(int64_t){0}));
    TRY(check_part(context, &parts->train, "fit the model"));
    TRY(check_part(context, &parts->test, "calibrate the model"));
    TRY(among_events(context, train, &parts->train.chosen));
    return among_events(context, train, &parts->test.chosen);
}
