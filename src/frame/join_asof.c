/* As-of joins: each left row searches the right rows that have its keys. */
#include "core/names.h"
#include "core/numbers.h"
#include "expr/duration.h"
#include "frame/call.h"
#include "frame/joining.h"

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
            axes[side]->factor = nanoseconds_in_a_tick(types[side]);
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
    int is_forward;
    TRY(choose_among(context, "direction", options.direction,
                     (const char *[]){"backward", "forward", NULL}, &is_forward));
    find_nearest_args search = {.is_forward = is_forward,
                                .allows_equal = options.allow_exact_matches};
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
    return finish_join(context, &job, joined);
}

risq_status risq_frame_join_asof(risq_context *context, const risq_frame *left,
                                 const risq_frame *right, const risq_join_key *on,
                                 const risq_join_key *by, int64_t by_count,
                                 const risq_join_asof_options *options, risq_frame **joined)
{
    return PUBLIC_CALL(context, join_asof(context, left, right, on, by, by_count, options, joined));
}
