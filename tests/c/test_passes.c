/* Features in pieces, and dealt out in groups, against the same features computed at once.
 *
 * RISQ_TEST_SCALE multiplies the number of random jobs. */
#include <stdlib.h>

#include "features/passes/collector.h"
#include "features/sweep.h"
#include "live_jobs.h"
#include "risq/frame_operations.h"
#include "risq/passes.h"

enum { JOBS = 10, MOST_TABLES = 3, MOST_PARTS = 4, LEAST_LIMIT = 48 << 10 };

typedef struct job {
    const risq_features *features;
    const risq_frame *tables[MOST_TABLES];
    risq_source sources[MOST_TABLES - 1];
    int64_t source_count;
    const risq_frame *expected;
    uint64_t warnings; /* a sum of their hashes */
} job;

static void hear(void *sum, const risq_notice *heard)
{
    *(uint64_t *)sum += hash_bytes(heard->message, (int64_t)strlen(heard->message));
}

static void listen(risq_context *context, uint64_t *sum)
{
    *sum = 0;
    context->options.warning = hear;
    context->options.user = sum;
}

static risq_status draw_table(risq_context *context, risq_context *caller, source *from,
                              int64_t count, const risq_frame **table)
{
    payment *payments;
    bool is_shuffled = one_in(from, 2), has_hot_key = one_in(from, 3);
    TRY(HOST_SCRATCH(context, payments, count));
    for (int64_t row = 0, time = START; row < count; row++, time += draw_pause(from)) {
        int64_t place = is_shuffled ? below(from, row + 1) : row;
        payments[row] = payments[place];
        payment *drawn = &payments[place];
        *drawn = draw_payment(from, time);
        if (has_hot_key && one_in(from, 2))
            drawn->fields[USER] = drawn->fields[SHOP] = whole(3);
        for (payment_field field = FRAUD; field < FIELDS; field++)
            drawn->fields[field] = one_in(from, 5) ? (datum){0} : draw_outcome(from, field);
    }
    risq_frame *made;
    TRY(frame_create(context, count, RISQ_HOST, &made));
    for (payment_field field = 0; field < FIELDS; field++) {
        risq_column *column;
        risq_type type = field == LEVEL ? RISQ_TEXT : payment_fields[field].type;
        if (field == TIME && from->time_step == SECOND && one_in(from, 2))
            type = RISQ_TIME_S;
        TRY(as_column(context, caller, payments, count, field, type, &column));
        TRY(frame_add(context, made, payment_fields[field].name, column));
    }
    *table = made;
    return RISQ_OK;
}

/* The tables must be there. */
static risq_status settle_job(risq_context *context, const risq_named_text *expressions,
                              int64_t count, risq_type type, job *made)
{
    risq_features_options options = {.size = sizeof options, .time = "time", .type = type};
    TRY(features_create(context, "feature", expressions, count, &options, &made->features));
    made->source_count = made->features->source_count;
    for (int64_t i = 0; i < made->source_count; i++)
        made->sources[i] = (risq_source){made->features->sources[i].name, made->tables[i + 1]};
    risq_device device = context->device;
    TRY(use_device(context, RISQ_HOST));
    listen(context, &made->warnings);
    risq_status status = features_compute_with(context, made->features, made->tables[0],
                                               made->sources, made->source_count, &made->expected);
    context->options.warning = NULL;
    TRY(use_device(context, device));
    return status;
}

static risq_status draw_job(risq_context *context, risq_context *caller, source *from, job *made)
{
    drawn_features *drawn;
    TRY(HOST_SCRATCH(context, drawn, 1));
    draw_features(from, drawn);
    for (int i = 0; i < (drawn->has_sources ? MOST_TABLES : 1); i++)
        TRY(draw_table(context, caller, from, i ? below(from, 4) * 150 : 700, &made->tables[i]));
    return settle_job(context, drawn->features, drawn->count,
                      one_in(from, 2) ? RISQ_FLOAT32 : RISQ_FLOAT64, made);
}

static bool same_value(const risq_column *a, int64_t a_row, const risq_column *b, int64_t b_row)
{
    if (a->view.type != RISQ_TEXT)
        return bits_of(view_real(&a->view, a_row)) == bits_of(view_real(&b->view, b_row));
    if (!view_is_valid(&a->view, a_row) || !view_is_valid(&b->view, b_row))
        return view_is_valid(&a->view, a_row) == view_is_valid(&b->view, b_row);
    int64_t sizes[2];
    const char *texts[2] = {text_in_row(a, a_row, &sizes[0]), text_in_row(b, b_row, &sizes[1])};
    return sizes[0] == sizes[1] && memcmp(texts[0], texts[1], (size_t)sizes[0]) == 0;
}

/* `found` is the rows from `first` on. */
static risq_status compare(risq_context *context, const job *one, const risq_frame *found,
                           int64_t first)
{
    CHECK(found->width == one->expected->width && found->device == RISQ_HOST);
    for (int64_t i = 0; i < found->width; i++) {
        const risq_column *expected = one->expected->columns[i];
        CHECK(strcmp(found->names[i], one->expected->names[i]) == 0);
        CHECK(found->columns[i]->view.type == expected->view.type);
        for (int64_t row = 0; row < found->rows; row++)
            if (!same_value(expected, first + row, found->columns[i], row))
                return FAIL(context, RISQ_INVALID, "row %lld differs in %s", (long long)first + row,
                            one->features->graph->expressions[i].text);
    }
    return RISQ_OK;
}

typedef struct visits {
    collector *parts;
    uint8_t *seen;
    int64_t pieces;
} visits;

enum { VISITOR_BYTES = 40 };

static risq_status visit(risq_context *context, const swept_piece *swept, void *state)
{
    visits *v = state;
    const int32_t *rows = swept->host_rows;
    char *own;
    TRY(SCRATCH(context, own, swept->count * VISITOR_BYTES));
    CHECK(swept->count > 0 && swept->features->rows == swept->count);
    CHECK(swept->features->device == context->device);
    for (int64_t i = 0; i < swept->count; i++) {
        CHECK(i == 0 || rows[i] > rows[i - 1]);
        CHECK(!v->seen[rows[i]]++);
    }
    v->pieces++;
    return collect(context, v->parts, swept->features, swept->host_rows);
}

static risq_status sweep_twice(risq_context *context, const job *one, int64_t *pieces)
{
    const sweep *planned;
    uint64_t warnings;
    CHECK(one->features && one->tables[0]);
    int64_t rows = one->tables[0]->rows;
    listen(context, &warnings);
    TRY(sweep_create(context, one->features, one->tables[0], one->sources, one->source_count,
                     (sweep_reserve){.per_row = VISITOR_BYTES}, &planned));
    for (int i = 0; i < 2; i++) {
        visits v = {0};
        const risq_frame *found;
        TRY(collector_create(context, 0, rows, &v.parts));
        TRY(HOST_SCRATCH(context, v.seen, rows));
        TRY(sweep_features(context, planned, visit, &v));
        CHECK(!memchr(v.seen, 0, (size_t)rows));
        TRY(collector_finish(context, v.parts, &found));
        TRY(compare(context, one, found, 0));
        *pieces = v.pieces;
    }
    CHECK(warnings == one->warnings);
    return RISQ_OK;
}

static risq_status sweep_under(risq_context *context, const job *one, int64_t limit,
                               int64_t *pieces)
{
    risq_device device = context->device;
    scope_mark mark = scope_open(context);
    context->options.memory_limit = limit;
    risq_status status = sweep_twice(context, one, pieces);
    context->options.memory_limit = 0;
    context->options.warning = NULL;
    scope_close(context, mark);
    TRY(use_device(context, device));
    return status;
}

/* A card enforces the limit, so an estimate that is too low fails with another message. */
static bool is_refusal(risq_status status, const char *message)
{
    return status == RISQ_OUT_OF_MEMORY && strstr(message, "here is room for");
}

static int64_t job_count(void)
{
    const char *scale = getenv("RISQ_TEST_SCALE");
    return JOBS * (scale ? strtoll(scale, NULL, 10) : 1);
}

/* Each backend gets other jobs. */
static source next_source(void)
{
    static uint64_t seed;
    source from = {.random = ++seed};
    from.users = one_in(&from, 2) ? 12 : 200;
    from.time_step = one_in(&from, 2) ? 1 : SECOND;
    return from;
}

static risq_status random_jobs_in_pieces_give_the_bits_of_one(risq_context *context,
                                                              risq_context *caller)
{
    int64_t all_pieces = 0;
    for (int64_t left = job_count(); left > 0; left -= trial_step()) {
        scope_mark mark = scope_open(context);
        source from = next_source();
        job one = {0};
        int64_t pieces = 0, limit = LEAST_LIMIT;
        risq_status status;
        TRY(draw_job(context, caller, &from, &one));
        while (
            is_refusal(status = sweep_under(context, &one, limit, &pieces), context->failure.text))
            limit += limit / 2;
        TRY(status);
        all_pieces += pieces;
        scope_close(context, mark);
    }
    CHECK(all_pieces > 3 * job_count() / trial_step());
    return RISQ_OK;
}

typedef struct parted_table {
    int64_t ends[MOST_PARTS];
    const risq_frame *parts[MOST_PARTS];
} parted_table;

static int64_t first_row(const parted_table *table, int part)
{
    return part ? table->ends[part - 1] : 0;
}

static risq_status keep_each(risq_context *context, risq_frame **frames, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        TRY(keep(context, frames[i]));
    return RISQ_OK;
}

static risq_status shuffle_pass(risq_context *context, risq_context *caller,
                                const risq_passes *passes, int64_t number, int groups,
                                parted_table *tables)
{
    const risq_pass *described = &risq_passes_list(passes, &(int64_t){0})[number];
    risq_frame *gathered[MOST_PARTS][MOST_TABLES], *results[MOST_PARTS][MOST_PARTS];
    const risq_frame *own[MOST_PARTS];
    for (int64_t i = 0; i < described->table_count; i++) {
        const parted_table *table = &tables[described->tables[i]];
        risq_frame *split[MOST_PARTS][MOST_PARTS];
        for (int part = 0; part < MOST_PARTS; part++) {
            CHECK_OK(risq_passes_split(caller, passes, number, described->tables[i],
                                       table->parts[part], first_row(table, part), groups,
                                       split[part]));
            TRY(keep_each(context, split[part], groups));
        }
        for (int group = 0; group < groups; group++) {
            for (int part = 0; part < MOST_PARTS; part++)
                own[part] = split[part][group];
            CHECK_OK(risq_frame_concat(caller, own, MOST_PARTS, &gathered[group][i]));
            TRY(keep(context, gathered[group][i]));
        }
    }
    parted_table *asking = &tables[described->tables[0]];
    for (int group = 0; group < groups; group++) {
        CHECK_OK(risq_passes_compute(caller, passes, number,
                                     (const risq_frame *const *)gathered[group], asking->ends,
                                     MOST_PARTS, results[group]));
        TRY(keep_each(context, results[group], MOST_PARTS));
    }
    for (int part = 0; part < MOST_PARTS; part++) {
        risq_frame *joined;
        for (int group = 0; group < groups; group++)
            own[group] = results[groups - 1 - group][part];
        CHECK_OK(risq_passes_join(caller, passes, number, asking->parts[part],
                                  first_row(asking, part), own, groups, &joined));
        asking->parts[part] = joined;
        TRY(keep(context, joined));
    }
    return RISQ_OK;
}

static risq_status shuffle(risq_context *context, risq_context *caller, source *from,
                           const job *one)
{
    parted_table tables[MOST_TABLES] = {0};
    risq_passes *passes;
    int64_t count;
    for (int64_t i = 0; i <= one->source_count; i++) {
        int64_t rows = one->tables[i]->rows;
        for (int part = 0; part < MOST_PARTS; part++) {
            int64_t first = first_row(&tables[i], part);
            int64_t length = one_in(from, 4) ? 0 : below(from, rows - first + 1);
            tables[i].ends[part] = part + 1 == MOST_PARTS ? rows : first + length;
            TRY(frame_slice(context, one->tables[i], first, tables[i].ends[part] - first,
                            &tables[i].parts[part]));
        }
    }
    CHECK_OK(risq_passes_create(caller, one->features, &passes));
    TRY(keep(context, passes));
    risq_passes_list(passes, &count);
    for (int64_t i = 0; i < count; i++)
        TRY(shuffle_pass(context, caller, passes, i, 1 + (int)below(from, MOST_PARTS), tables));
    for (int part = 0; part < MOST_PARTS; part++) {
        risq_frame *found;
        CHECK_OK(risq_passes_finish(caller, passes, tables->parts[part], &found));
        TRY(keep(context, found));
        CHECK(found->rows == tables->parts[part]->rows);
        TRY(compare(context, one, found, first_row(tables, part)));
    }
    return RISQ_OK;
}

static risq_status random_jobs_dealt_into_groups_give_the_bits_of_one(risq_context *context,
                                                                      risq_context *caller)
{
    for (int64_t left = job_count() / 2; left > 0; left -= trial_step()) {
        scope_mark mark = scope_open(context);
        source from = next_source();
        job one = {0};
        TRY(draw_job(context, caller, &from, &one));
        TRY(shuffle(context, caller, &from, &one));
        scope_close(context, mark);
    }
    return RISQ_OK;
}

static risq_status plain_job(risq_context *context, risq_context *caller,
                             const risq_named_text *expressions, int64_t count, job *made)
{
    source from = {.random = 7, .users = 4, .time_step = SECOND};
    TRY(draw_table(context, caller, &from, 2000, &made->tables[0]));
    return settle_job(context, expressions, count, RISQ_FLOAT64, made);
}

static risq_status windows_that_share_a_key_share_a_pass(risq_context *context,
                                                         risq_context *caller)
{
    const risq_named_text expressions[] = {
        {"a", "count(by=shop, over=1m) / count(by=user, over=1m)"},
        {"b", "sum(amount, by=(shop, user), over=5)"},
        {"c", "max(amount, by=shop, of=user, over=1m)"},
        {"d", "mean(since_last(by=shop), by=user, over=1m)"},
    };
    job one = {0};
    risq_passes *passes;
    int64_t count;
    TRY(plain_job(context, caller, expressions, COUNT_OF(expressions), &one));
    CHECK_OK(risq_passes_create(caller, one.features, &passes));
    TRY(keep(context, passes));
    risq_passes_list(passes, &count);
    CHECK(count == 2);
    return RISQ_OK;
}

static risq_status an_endless_window_is_not_grouped_by_part_of_its_key(risq_context *context,
                                                                       risq_context *caller)
{
    const risq_named_text expressions[] = {
        {"a", "count(by=country, over=1m)"},
        {"b", "count(by=(country, id), over=all)"},
    };
    job one = {0};
    TRY(plain_job(context, caller, expressions, COUNT_OF(expressions), &one));
    return sweep_under(context, &one, LEAST_LIMIT, &(int64_t){0});
}

static risq_status a_large_key_goes_by_time_unless_its_window_is_endless(risq_context *context,
                                                                         risq_context *caller)
{
    const risq_named_text expressions[] = {
        {"a", "sum(amount, over=1m, delay=30s)"},
        {"b", "since_last(by=user) + mean(amount, by=user, over=9, where=amount > 50)"},
        {"c", "count(by=user, over=all, where=amount == 0)"},
        {"d", "count(by=user, over=all)"},
    };
    job one = {0};
    int64_t pieces = 0;
    TRY(plain_job(context, caller, expressions, COUNT_OF(expressions) - 1, &one));
    TRY(sweep_under(context, &one, INT64_C(2) * LEAST_LIMIT, &pieces));
    CHECK(pieces > 5);
    TRY(plain_job(context, caller, expressions, COUNT_OF(expressions), &one));
    CHECK(is_refusal(sweep_under(context, &one, INT64_C(2) * LEAST_LIMIT, &pieces),
                     context->failure.text));
    CHECK(strstr(context->failure.text, "Raise memory_limit"));
    return RISQ_OK;
}

static risq_status check_same_refusal(risq_context *context, risq_context *caller,
                                      const char *faulty, const char *cause, int64_t limit)
{
    char expected[MESSAGE_SIZE];
    job one = {0};
    CHECK(plain_job(context, caller, &(risq_named_text){"a", faulty}, 1, &one) == RISQ_INVALID);
    memcpy(expected, context->failure.text, sizeof expected);
    CHECK(strstr(expected, cause));
    CHECK(sweep_under(context, &one, limit, &(int64_t){0}) == RISQ_INVALID);
    CHECK(strcmp(context->failure.text, expected) == 0);
    return RISQ_OK;
}

static risq_status an_error_names_the_first_row_of_the_whole(risq_context *context,
                                                             risq_context *caller)
{
    return check_same_refusal(context, caller, "sum(if(id > 1200, 1e30, 1), by=id, over=1m)",
                              "too large to sum", LEAST_LIMIT);
}

static risq_status a_key_that_does_not_fit_is_named_by_its_row(risq_context *context,
                                                               risq_context *caller)
{
    return check_same_refusal(context, caller, "count(by=if(id > 900, serial, 0), of=id, over=1m)",
                              "does not fit", INT64_C(8) * LEAST_LIMIT);
}

static risq_status a_failed_allocation_leaves_the_context_usable(risq_context *context,
                                                                 risq_context *caller)
{
    const risq_named_text expressions[] = {
        {"a", "lag(shop, by=user) == lag(shop, by=shop, of=user)"},
        {"b", "sum(count(by=user, over=3), over=1m)"},
    };
    source from = {.random = 3, .users = 9, .time_step = SECOND};
    job one = {0};
    TRY(draw_table(context, caller, &from, 120, &one.tables[0]));
    TRY(settle_job(context, expressions, COUNT_OF(expressions), RISQ_FLOAT64, &one));
    for (int64_t nth = 1;; nth += trial_step() * (1 + nth / 16)) {
        fail_allocation(nth);
        risq_status status = sweep_under(context, &one, LEAST_LIMIT / 2, &(int64_t){0});
        if (!fail_allocation(0))
            return status;
        CHECK(status == RISQ_OUT_OF_MEMORY);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(random_jobs_in_pieces_give_the_bits_of_one),
        TEST(random_jobs_dealt_into_groups_give_the_bits_of_one),
        TEST(windows_that_share_a_key_share_a_pass),
        TEST(an_endless_window_is_not_grouped_by_part_of_its_key),
        TEST(a_large_key_goes_by_time_unless_its_window_is_endless),
        TEST(an_error_names_the_first_row_of_the_whole),
        TEST(a_key_that_does_not_fit_is_named_by_its_row),
        TEST(a_failed_allocation_leaves_the_context_usable),
    };
    return run_tests(tests, COUNT_OF(tests));
}
