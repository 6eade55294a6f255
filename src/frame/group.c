#include "frame/group.h"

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

/* The words that rows are sorted by, the most significant first. Keys share a word while their
 * bits fit, so most sets of keys take one sort. */
typedef struct sort_plan {
    key_word *words;
    int64_t word_count;
    bool has_missing;
    bool is_sorted; /* in the input's order */
} sort_plan;

static void add_digit(sort_plan *plan, key_digit digit)
{
    digit.bits = bit_length(digit.range + digit.has_missing);
    if (digit.bits == 0)
        return;
    key_word *word = &plan->words[plan->word_count - 1];
    if (word->digit_count == MOST_KEY_DIGITS || word->bits + digit.bits > 64)
        word = &plan->words[plan->word_count++];
    for (int i = 0; i < word->digit_count; i++)
        word->digits[i].place += digit.bits;
    word->digits[word->digit_count++] = digit;
    word->bits += digit.bits;
    word->width = word->bits > 32 ? 8 : 4;
}

static void add_key(sort_plan *plan, const key_survey *key, bool is_descending)
{
    enum { BITS_THAT_FLOAT32_LACKS = 29 };
    const key_part *values = &key->values;
    int ignored = values->key.type == RISQ_FLOAT32 ? BITS_THAT_FLOAT32_LACKS : 0;
    key_digit digit = {.key = values->key,
                       .least = values->least >> ignored,
                       .ignored_bits = ignored,
                       .is_descending = is_descending,
                       .has_missing = key->first_missing >= 0};
    digit.range = ((values->least + key->range) >> ignored) - digit.least;
    plan->has_missing |= digit.has_missing;
    plan->is_sorted &= !digit.has_missing && (is_descending ? !key->range : !key->descends);
    if (digit.has_missing && digit.range == UINT64_MAX) {
        add_digit(plan, (key_digit){.key = digit.key, .is_flag = true, .has_missing = true});
        digit.has_missing = false;
    }
    add_digit(plan, digit);
}

static risq_status start_plan(risq_context *context, int64_t key_count, sort_plan *plan)
{
    *plan = (sort_plan){.word_count = 1, .is_sorted = true};
    TRY(HOST_SCRATCH(context, plan->words, 2 * key_count + 1));
    plan->words[0].width = 4;
    return RISQ_OK;
}

static risq_status encode(risq_context *context, const key_word *word, const int32_t *order,
                          const pair_arrays *pairs, int64_t count)
{
    return RUN(context, frame, encode_word, .word = *word, .order = order, .codes = pairs->keys,
               .rows = order == pairs->values ? NULL : pairs->values, .count = count);
}

/* The codes are those of the first word, which the last sort left. */
static risq_status mark_groups(risq_context *context, const sort_plan *plan,
                               const pair_arrays *sorted, int64_t count, const grouping *groups)
{
    for (int64_t i = 0; i < plan->word_count; i++) {
        if (i > 0)
            TRY(encode(context, &plan->words[i], sorted->values, sorted, count));
        TRY(RUN(context, frame, mark_groups, .word = plan->words[i], .codes = sorted->keys,
                .starts = groups->starts, .missing = groups->missing, .adds = i > 0,
                .count = count));
    }
    return fill_memory(context, groups->starts + count, 0, sizeof *groups->starts);
}

static risq_status follow_plan(risq_context *context, const sort_plan *plan, const int32_t *initial,
                               int64_t count, int32_t **order, const grouping *groups)
{
    bool sorts = initial || !plan->is_sorted;
    size_t width = 0;
    for (int64_t i = 0; i < plan->word_count; i++)
        width = MAX(width, (size_t)plan->words[i].width);
    scope_mark mark = scope_open(context);
    buffer *rows[2];
    pair_arrays sides[2];
    for (int side = 0; side < 2; side++) {
        int64_t room = side == 0 || sorts ? count : 0;
        TRY(buffer_create(context, room * (int64_t)sizeof **order, &rows[side]));
        TRY(scratch_allocate(context, room, width, &sides[side].keys));
        sides[side].values = rows[side]->memory;
    }
    for (int64_t i = sorts ? plan->word_count - 1 : 0; i >= 0; i--) {
        const key_word *word = &plan->words[i];
        TRY(encode(context, word, initial, &sides[0], count));
        if (sorts)
            TRY(sort_between(context, &sides[0], &sides[1], word->width, count, word->bits));
        initial = sides[0].values;
    }
    if (groups)
        TRY(mark_groups(context, plan, &sides[0], count, groups));
    *order = sides[0].values;
    return scope_close_around(context, mark, rows[*order == rows[1]->memory]);
}

risq_status arrange_rows(risq_context *context, const sort_key *keys, int64_t key_count,
                         const int32_t *initial, int64_t count, int32_t **order, grouping *groups)
{
    sort_plan plan;
    TRY(start_plan(context, key_count, &plan));
    for (int64_t i = 0; i < key_count; i++) {
        key_survey found;
        TRY(survey_key(context, keys[i].column, &found));
        add_key(&plan, &found, keys[i].is_descending);
    }
    if (groups) {
        *groups = (grouping){0};
        TRY(SCRATCH(context, groups->starts, count + 1));
        if (plan.has_missing)
            TRY(SCRATCH(context, groups->missing, count));
    }
    return follow_plan(context, &plan, initial, count, order, groups);
}

risq_status number_groups(risq_context *context, const sort_key *keys, int64_t key_count,
                          selection rows, int32_t if_missing, int32_t *numbers, selection *firsts)
{
    int32_t *order;
    grouping groups;
    selection starts;
    TRY(arrange_rows(context, keys, key_count, rows.rows, rows.count, &order, &groups));
    TRY(select_rows(context, groups.starts, rows.count, &starts));
    TRY(RUN(context, frame, number_groups, .order = order, .groups_before = groups.starts,
            .missing = groups.missing, .if_missing = if_missing, .numbers = numbers,
            .count = rows.count));
    firsts->count = starts.count - (groups.missing != NULL);
    TRY(SCRATCH(context, firsts->rows, firsts->count));
    return GATHER(context, firsts->rows, order, starts.rows, firsts->count);
}

risq_status order_rows(risq_context *context, const key_survey *key, int64_t count, int32_t **order)
{
    if (!key->descends) {
        TRY(SCRATCH(context, *order, count));
        return enumerate_rows(context, *order, count);
    }
    sort_plan plan;
    TRY(start_plan(context, 1, &plan));
    add_key(&plan, key, false);
    return follow_plan(context, &plan, NULL, count, order, NULL);
}

risq_status sort_by_part(risq_context *context, const key_part *part, int32_t *order,
                         uint64_t *codes, int64_t count)
{
    key_word word = {.digits = {{.key = part->key, .least = part->least}},
                     .digit_count = 1,
                     .width = sizeof *codes};
    TRY(encode(context, &word, order, &(pair_arrays){codes, order}, count));
    return sort_pairs(context, codes, order, count, part->bits);
}
