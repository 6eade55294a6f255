/* Inner and left joins: from matching keys to pairs of rows. */
#include "core/names.h"
#include "frame/joining.h"
#include "primitives/ops.h"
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

/* Where no left row has more than one match. */
static risq_status list_single_pairs(risq_context *context, join *job, const matching *found)
{
    const int32_t *leaders = found->left->view.values;
    int64_t words = ceiling_division(found->left->rows, MARKS_IN_WORD);
    uint32_t *marks;
    int32_t *tallies;
    TRY(SCRATCH(context, marks, words));
    TRY(SCRATCH(context, tallies, words + 1));
    TRY(RUN(context, join, mark_matched, .leaders = leaders, .marks = marks, .tallies = tallies,
            .rows = found->left->rows, .count = words));
    TRY(allocate_pairs(context, job, (uint64_t)found->matched));
    int32_t *left_rows = job->rows[0]->values->memory, *right_rows = job->rows[1]->values->memory;
    TRY(list_marked(context, marks, tallies, words, left_rows));
    return GATHER(context, right_rows, leaders, left_rows, found->matched);
}

static risq_status list_many_pairs(risq_context *context, join *job, matching *found,
                                   bool keeps_unmatched)
{
    const int32_t *leaders = found->left->view.values;
    int64_t rows = found->left->rows;
    int32_t *counts, *order, *samples;
    match_run *runs;
    uint64_t lanes[REDUCTION_LANES];
    TRY(sort_matches(context, found, NULL, &order, &runs));
    TRY(SCRATCH(context, counts, rows + 1));
    REDUCE(context, lanes, join, count_matches, .leaders = leaders, .runs = runs,
           .keeps_unmatched = keeps_unmatched, .counts = counts, .count = rows);
    TRY(allocate_pairs(context, job, lanes[0]));
    int64_t pairs = (int64_t)lanes[0], sample_count = ceiling_division(pairs, PAIR_STEP) + 1;
    TRY(prefix_sums(context, counts, rows));
    TRY(SCRATCH(context, samples, sample_count));
    TRY(RUN(context, join, sample_pairs, .offsets = counts, .last_row = (int32_t)rows - 1,
            .samples = samples, .count = sample_count));
    return RUN(context, join, list_pairs, .offsets = counts, .samples = samples, .leaders = leaders,
               .runs = runs, .order = order, .left_rows = job->rows[0]->values->memory,
               .right_rows = job->rows[1]->values->memory, .count = pairs);
}

static risq_status find_pairs(risq_context *context, join *job, bool keeps_unmatched)
{
    matching found;
    TRY(match_keys(context, job->frames, job->keys, job->key_count, &found));
    if (found.repeats)
        return list_many_pairs(context, job, &found, keeps_unmatched);
    if (!keeps_unmatched && found.matched < found.left->rows)
        return list_single_pairs(context, job, &found);
    job->rows[1] = found.left;
    return RISQ_OK;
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
