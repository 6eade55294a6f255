/* Inner and left joins: from matching keys to pairs of rows. */
#include "core/names.h"
#include "frame/joining.h"
#include "primitives/primitives.h"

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
    int keeps_unmatched;
    TRY(read_sized(context, given, &options, sizeof options));
    TRY(choose_among(context, "how", options.how, (const char *[]){"inner", "left", NULL},
                     &keeps_unmatched));
    if (key_count < 1)
        return FAIL(context, RISQ_INVALID, "a join needs at least one key");
    REQUIRE(context, keys);
    join job = {.keys = keys, .key_count = key_count, .suffix = options.suffix};
    TRY(start_join(context, left, right, &job));
    TRY(find_pairs(context, &job, keeps_unmatched));
    return finish_join(context, &job, joined);
}

risq_status risq_frame_join(risq_context *context, const risq_frame *left, const risq_frame *right,
                            const risq_join_key *keys, int64_t key_count,
                            const risq_join_options *options, risq_frame **joined)
{
    return PUBLIC_CALL(context,
                       join_on_keys(context, left, right, keys, key_count, options, joined));
}
