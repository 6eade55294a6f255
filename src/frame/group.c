#include "frame/group.h"

#include "primitives/primitives.h"

risq_status survey_key(risq_context *context, const risq_column *key, key_survey *found)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, frame, survey_key, .key = key->view, .count = key->rows);
    uint64_t least = ~lanes[KEY_NOT_LEAST];
    uint64_t range = lanes[KEY_MOST] > least ? lanes[KEY_MOST] - least : 0;
    *found = (key_survey){.values = {.key = key->view, .least = least, .bits = bit_length(range)},
                          .range = range,
                          .first_missing = first_faulty_row(lanes[KEY_FIRST_MISSING]),
                          .descends = lanes[KEY_DESCENDS]};
    return RISQ_OK;
}

static risq_status encode(risq_context *context, const key_part *part, const int32_t *order,
                          uint64_t *codes, int64_t count)
{
    return RUN(context, frame, encode_key, .part = *part, .order = order, .codes = codes,
               .count = count);
}

risq_status sort_by_part(risq_context *context, const key_part *part, int32_t *order,
                         uint64_t *codes, int64_t count)
{
    TRY(encode(context, part, order, codes, count));
    return sort_pairs(context, codes, order, count, part->bits);
}

risq_status order_rows(risq_context *context, const key_survey *key, int64_t count, int32_t **order)
{
    TRY(SCRATCH(context, *order, count));
    TRY(enumerate_rows(context, *order, count));
    if (!key->descends)
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    uint64_t *codes;
    TRY(SCRATCH(context, codes, count));
    TRY(sort_by_part(context, &key->values, *order, codes, count));
    scope_close(context, mark);
    return RISQ_OK;
}

/* Cuts the keys into parts, the most significant first. A missing flag is a part of its own, since
 * 64-bit values leave no code free for it. */
static risq_status list_parts(risq_context *context, const risq_column *const *keys,
                              int64_t key_count, key_part **parts, int64_t *part_count)
{
    TRY(HOST_SCRATCH(context, *parts, 2 * key_count));
    *part_count = 0;
    for (int64_t i = 0; i < key_count; i++) {
        key_survey found;
        TRY(survey_key(context, keys[i], &found));
        if (found.first_missing >= 0)
            (*parts)[(*part_count)++] =
                (key_part){.key = keys[i]->view, .bits = 1, .is_missing_flag = true};
        (*parts)[(*part_count)++] = found.values;
    }
    return RISQ_OK;
}

risq_status group_rows(risq_context *context, const risq_column *const *keys, int64_t key_count,
                       int32_t *order, int64_t count, grouping *groups)
{
    key_part *parts;
    int64_t part_count;
    TRY(list_parts(context, keys, key_count, &parts, &part_count));
    *groups = (grouping){0};
    TRY(ZEROED_SCRATCH(context, groups->starts, count + 1));
    if (part_count > key_count)
        TRY(ZEROED_SCRATCH(context, groups->missing, count));

    scope_mark mark = scope_open(context);
    uint64_t *codes;
    TRY(SCRATCH(context, codes, count));
    for (int64_t i = part_count - 1; i >= 0; i--)
        TRY(sort_by_part(context, &parts[i], order, codes, count));
    if (part_count == 0)
        TRY(RUN(context, frame, mark_groups, .codes = codes, .starts = groups->starts,
                .count = MIN(count, 1)));
    for (int64_t i = 0; i < part_count; i++) {
        if (i > 0) /* the last sort left the first part's codes */
            TRY(encode(context, &parts[i], order, codes, count));
        TRY(RUN(context, frame, mark_groups, .codes = codes, .starts = groups->starts,
                .missing = parts[i].is_missing_flag ? groups->missing : NULL, .count = count));
    }
    scope_close(context, mark);
    return RISQ_OK;
}
