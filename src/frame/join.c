/* From matching keys to pairs of rows, and from those to the joined frame. Only the keys go to the
 * device that finds the pairs; the other columns are gathered where the left frame is. */
#include <stdio.h>

#include "core/numbers.h"
#include "expr/duration.h"
#include "frame/call.h"
#include "frame/matching.h"
#include "primitives/primitives.h"

static const double CPU_SECONDS_A_ROW = 5e-9;
static const char DEFAULT_SUFFIX[] = "_right";

typedef struct join {
    const risq_frame *frames[2];
    const risq_join_key *keys;
    int64_t key_count;
    const char *dropped; /* one more right column that the result lacks, or NULL */
    const char *suffix;
    /* int32: each result row's row in either frame. The left is NULL for every row in order. */
    risq_column *rows[2];
} join;

static risq_status start_join(risq_context *context, const risq_frame *left,
                              const risq_frame *right, join *job)
{
    REQUIRE(context, left);
    REQUIRE(context, right);
    if (!job->suffix)
        return FAIL(context, RISQ_INVALID, "suffix must not be NULL");
    TRY(require_dense(context, left));
    TRY(require_dense(context, right));
    job->frames[0] = left;
    job->frames[1] = right;
    return choose_device(context, left->device == RISQ_HOST ? right->device : left->device,
                         (double)(left->rows + right->rows) * CPU_SECONDS_A_ROW);
}

/* Whether `given` is the second of an option's two values. */
static risq_status read_choice(risq_context *context, const char *option, const char *given,
                               const char *first, const char *second, bool *is_second)
{
    *is_second = given && strcmp(given, second) == 0;
    if (*is_second || (given && strcmp(given, first) == 0))
        return RISQ_OK;
    return FAIL(context, RISQ_INVALID, "%s must be \"%s\" or \"%s\", not \"%.60s\"", option, first,
                second, given ? given : "");
}

static bool is_dropped(const join *job, const char *name)
{
    for (int64_t i = 0; i < job->key_count; i++)
        if (strcmp(name, right_name(&job->keys[i])) == 0)
            return true;
    return job->dropped && strcmp(name, job->dropped) == 0;
}

static risq_status name_in_result(risq_context *context, const join *job, const char **name)
{
    if (!frame_find(job->frames[0], *name))
        return RISQ_OK;
    char *longer;
    size_t size = strlen(*name) + strlen(job->suffix) + 1;
    TRY(HOST_SCRATCH(context, longer, (int64_t)size));
    snprintf(longer, size, "%s%s", *name, job->suffix);
    if (frame_find(job->frames[0], longer) ||
        (frame_find(job->frames[1], longer) && !is_dropped(job, longer)))
        return FAIL(context, RISQ_INVALID,
                    "both frames have a column \"%s\", and the name \"%s\" is taken too. Pass "
                    "another suffix.",
                    *name, longer);
    *name = longer;
    return RISQ_OK;
}

/* The right columns that the result has, under the names that it gives them. */
static risq_status right_part(risq_context *context, const join *job, const risq_frame **part)
{
    const risq_frame *right = job->frames[1];
    risq_frame *made;
    TRY(frame_create(context, right->rows, right->device, &made));
    for (int64_t i = 0; i < right->width; i++) {
        const char *name = right->names[i];
        if (is_dropped(job, name))
            continue;
        TRY(name_in_result(context, job, &name));
        TRY(frame_add(context, made, name, right->columns[i]));
    }
    *part = made;
    return RISQ_OK;
}

static risq_status assemble(risq_context *context, const join *job, risq_frame **joined)
{
    const risq_frame *parts[2] = {job->frames[0]};
    risq_device home = parts[0]->device;
    risq_frame *made;
    TRY(use_device(context, home));
    TRY(right_part(context, job, &parts[1]));
    TRY(frame_move(context, parts[1], home, &parts[1]));
    TRY(frame_create(context, job->rows[1]->rows, home, &made));
    for (int side = 0; side < 2; side++) {
        const risq_column *rows = job->rows[side];
        const risq_frame *part = parts[side];
        if (rows) {
            TRY(column_move(context, rows, home, &rows));
            TRY(frame_take(context, part, rows->view.values, rows->rows, &part));
        }
        for (int64_t i = 0; i < part->width; i++)
            TRY(frame_add(context, made, part->names[i], part->columns[i]));
    }
    return hand_over(context, made, joined);
}

static risq_status allocate_pairs(risq_context *context, join *job, uint64_t count)
{
    if (count > MOST_ROWS)
        return FAIL(context, RISQ_INVALID,
                    "the join would have %llu rows, and a frame holds at most 2^31 - 1. Keys "
                    "repeat in both frames: join on more keys, or drop the duplicates of one.",
                    (unsigned long long)count);
    TRY(column_allocate(context, RISQ_INT32, (int64_t)count, &job->rows[0]));
    return column_allocate(context, RISQ_INT32, (int64_t)count, &job->rows[1]);
}

/* `counts` has how many result rows each left row gives. */
static risq_status list_many_pairs(risq_context *context, const join *job, list_pairs_args *args,
                                   int32_t *counts)
{
    int64_t rows = job->frames[0]->rows;
    int64_t sample_count = ceiling_division(args->count, PAIR_STEP) + 1;
    int32_t *samples;
    TRY(prefix_sums(context, counts, rows));
    TRY(SCRATCH(context, samples, sample_count));
    TRY(RUN(context, join, sample_pairs, .offsets = counts, .last_row = (int32_t)rows - 1,
            .samples = samples, .count = sample_count));
    args->offsets = counts;
    args->samples = samples;
    return RUN_WITH(context, join, list_pairs, args);
}

static risq_status find_pairs(risq_context *context, join *job, bool keeps_unmatched)
{
    matching found;
    int64_t rows = job->frames[0]->rows;
    TRY(match_keys(context, job->frames, job->keys, job->key_count, &found));
    job->rows[1] = found.left;
    if (!found.repeats && (keeps_unmatched || found.matched == rows))
        return RISQ_OK;

    const int32_t *leaders = found.left->view.values;
    int32_t *counts, *order = NULL;
    match_run *runs = NULL;
    uint64_t lanes[REDUCTION_LANES];
    if (found.repeats)
        TRY(sort_matches(context, &found, NULL, &order, &runs));
    TRY(SCRATCH(context, counts, rows + 1));
    REDUCE(context, lanes, join, count_matches, .leaders = leaders, .runs = runs,
           .keeps_unmatched = keeps_unmatched, .counts = counts, .count = rows);
    TRY(allocate_pairs(context, job, lanes[0]));
    list_pairs_args pairs = {.leaders = leaders,
                             .runs = runs,
                             .order = order,
                             .left_rows = job->rows[0]->values->memory,
                             .right_rows = job->rows[1]->values->memory,
                             .count = (int64_t)lanes[0]};
    if (found.repeats)
        return list_many_pairs(context, job, &pairs, counts);
    TRY(list_flagged(context, counts, rows, pairs.left_rows));
    return GATHER(context, pairs.right_rows, leaders, pairs.left_rows, pairs.count);
}

static const risq_join_options join_defaults = {sizeof join_defaults, "inner", DEFAULT_SUFFIX};

void risq_join_defaults(risq_join_options *options, size_t size)
{
    write_sized(options, size, &join_defaults, sizeof join_defaults);
}

static risq_status join_on_keys(risq_context *context, const risq_frame *left,
                                const risq_frame *right, const risq_join_key *keys,
                                int64_t key_count, const risq_join_options *given,
                                risq_frame **joined)
{
    risq_join_options options = join_defaults;
    bool keeps_unmatched;
    TRY(read_sized(context, given, &options, sizeof options));
    TRY(read_choice(context, "how", options.how, "inner", "left", &keeps_unmatched));
    if (key_count < 1)
        return FAIL(context, RISQ_INVALID, "a join needs at least one key");
    REQUIRE(context, keys);
    join job = {.keys = keys, .key_count = key_count, .suffix = options.suffix};
    TRY(start_join(context, left, right, &job));
    TRY(find_pairs(context, &job, keeps_unmatched));
    return assemble(context, &job, joined);
}

risq_status risq_frame_join(risq_context *context, const risq_frame *left, const risq_frame *right,
                            const risq_join_key *keys, int64_t key_count,
                            const risq_join_options *options, risq_frame **joined)
{
    return PUBLIC_CALL(context,
                       join_on_keys(context, left, right, keys, key_count, options, joined));
}

static risq_status choose_axes(risq_context *context, const risq_join_key *on,
                               const risq_column *const columns[2], find_nearest_args *search)
{
    const risq_type types[2] = {columns[0]->view.type, columns[1]->view.type};
    bool is_untyped = columns[0]->is_untyped || columns[1]->is_untyped;
    if (!is_untyped &&
        (MAX(types[0], types[1]) == RISQ_TEXT || type_is_time(types[0]) != type_is_time(types[1])))
        return FAIL(context, RISQ_INVALID,
                    "an as-of join needs two times or two numbers, but \"%s\" holds %s on the "
                    "left, and \"%s\" holds %s on the right",
                    on->left, type_name(types[0]), right_name(on), type_name(types[1]));
    axis *axes[2] = {&search->left, &search->right};
    for (int side = 0; side < 2; side++) {
        *axes[side] = (axis){columns[side]->view, !type_is_real(MAX(types[0], types[1]))};
        if (type_is_time(types[side]))
            axes[side]->factor = ticks_in_a_day(RISQ_TIME_NS) / ticks_in_a_day(types[side]);
    }
    return RISQ_OK;
}

static risq_status read_tolerance(risq_context *context, const char *text,
                                  const risq_column *const columns[2], find_nearest_args *search)
{
    search->tolerance = -1;
    if (!text || columns[0]->is_untyped || columns[1]->is_untyped)
        return RISQ_OK;
    if (type_is_time(columns[0]->view.type))
        return locate(context, parse_duration(context, text, &search->tolerance), "tolerance");
    char *end;
    uint64_t whole;
    TRY(parse_real(context, text, &end, &search->real_tolerance));
    if (end == text || *end || !(search->real_tolerance >= 0))
        return FAIL(context, RISQ_INVALID,
                    "the join is on numbers, so tolerance must be a number, 0 or more, not "
                    "\"%.60s\"",
                    text);
    bool is_whole = read_plain_integer(text, (int64_t)strlen(text), true, &whole);
    search->tolerance = is_whole ? whole : (__int128)MIN(search->real_tolerance, 0x1p66);
    return RISQ_OK;
}

static risq_status find_nearest(risq_context *context, join *job, const risq_column *right_on,
                                find_nearest_args *search)
{
    matching found;
    int32_t *order;
    match_run *runs;
    TRY(match_keys(context, job->frames, job->keys, job->key_count, &found));
    TRY(RUN(context, join, drop_unplaced, .on = right_on->view,
            .leaders = found.right->values->memory, .count = right_on->rows));
    TRY(sort_matches(context, &found, right_on, &order, &runs));
    TRY(column_take(context, right_on, order, right_on->rows, &right_on));
    job->rows[1] = found.left;
    search->right.view = right_on->view;
    search->runs = runs;
    search->order = order;
    search->matches = found.left->values->memory;
    search->count = found.left->rows;
    return RUN_WITH(context, join, find_nearest, search);
}

static const risq_join_asof_options asof_defaults = {.size = sizeof asof_defaults,
                                                     .direction = "backward",
                                                     .suffix = DEFAULT_SUFFIX,
                                                     .allow_exact_matches = true};

void risq_join_asof_defaults(risq_join_asof_options *options, size_t size)
{
    write_sized(options, size, &asof_defaults, sizeof asof_defaults);
}

static risq_status join_asof(risq_context *context, const risq_frame *left, const risq_frame *right,
                             const risq_join_key *on, const risq_join_key *by, int64_t by_count,
                             const risq_join_asof_options *given, risq_frame **joined)
{
    risq_join_asof_options options = asof_defaults;
    TRY(read_sized(context, given, &options, sizeof options));
    find_nearest_args search = {.allows_equal = options.allow_exact_matches};
    TRY(read_choice(context, "direction", options.direction, "backward", "forward",
                    &search.is_forward));
    REQUIRE(context, on);
    TRY(check_list(context, "by", by, by_count));
    join job = {.keys = by, .key_count = by_count, .suffix = options.suffix};
    const risq_column *columns[2];
    TRY(start_join(context, left, right, &job));
    TRY(find_key_columns(context, job.frames, on, columns));
    job.dropped = strcmp(on->left, right_name(on)) == 0 ? on->left : NULL;
    TRY(choose_axes(context, on, columns, &search));
    TRY(read_tolerance(context, options.tolerance, columns, &search));
    TRY(find_nearest(context, &job, columns[1], &search));
    return assemble(context, &job, joined);
}

risq_status risq_frame_join_asof(risq_context *context, const risq_frame *left,
                                 const risq_frame *right, const risq_join_key *on,
                                 const risq_join_key *by, int64_t by_count,
                                 const risq_join_asof_options *options, risq_frame **joined)
{
    return PUBLIC_CALL(context, join_asof(context, left, right, on, by, by_count, options, joined));
}
