#include "frame/matching.h"

#include "core/cpu.h"
#include "core/numbers.h"
#include "frame/group.h"
#include "frame/known_values.h"

/* A dense table may have this many slots for each right row, or this many in all. */
enum { DENSE_SLOTS_A_ROW = 8, FREE_DENSE_SLOTS = 1 << 16 };

risq_status find_key_columns(risq_context *context, const risq_frame *const frames[2],
                             const risq_join_key *key, const risq_column *columns[2])
{
    if (!key->left)
        return FAIL(context, RISQ_INVALID, "a key's left name must not be NULL");
    for (int side = 0; side < 2; side++) {
        const char *name = side ? right_name(key) : key->left;
        TRY(locate(context, frame_require(context, frames[side], name, &columns[side]),
                   "the %s frame", side ? "right" : "left"));
        TRY(column_move(context, columns[side], context->device, &columns[side]));
    }
    return RISQ_OK;
}

typedef struct translation {
    const dictionary *texts;
    const risq_column *other;
    text_word *words;
} translation;

static void translate_range(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const translation *job = args;
    risq_type type = job->other->view.type;
    for (int64_t code = begin; code < end; code++) {
        int64_t size;
        const char *bytes = dictionary_entry(job->texts, (int32_t)code, &size);
        text_word *entry = &job->words[code];
        if (type == RISQ_TEXT) {
            int32_t found = dictionary_find(job->other->dictionary, bytes, size);
            *entry = (text_word){(uint64_t)found, found >= 0};
        } else {
            entry->can_match = read_plain_integer(bytes, size, type == RISQ_UINT64, &entry->word);
        }
    }
}

/* Has a text key read as the codes, or the integers, of the other key. */
static risq_status translate_texts(risq_context *context, const risq_column *text,
                                   const risq_column *other, key_reader *reader)
{
    translation job = {.texts = text->dictionary, .other = other};
    TRY(HOST_SCRATCH(context, job.words, job.texts->count));
    parallel_for(&context->on, job.texts->count, ROW_GRAIN, translate_range, &job);
    return UPLOAD(context, reader->texts, job.words, job.texts->count);
}

static risq_status read_with_text(risq_context *context, const risq_column *const columns[2],
                                  key_reader *const readers[2])
{
    review_key_spelling(context, columns[0], columns[1]);
    const dictionary *texts[2] = {columns[0]->dictionary, columns[1]->dictionary};
    if (texts[0] == texts[1])
        return RISQ_OK;
    int side = !texts[0] || (texts[1] && texts[1]->count <= texts[0]->count);
    return translate_texts(context, columns[side], columns[!side], readers[side]);
}

static risq_status choose_readers(risq_context *context, const risq_join_key *key,
                                  const risq_column *const columns[2], key_reader *const readers[2])
{
    const risq_type types[2] = {columns[0]->view.type, columns[1]->view.type};
    for (int side = 0; side < 2; side++) {
        key_reader *reader = readers[side];
        *reader = (key_reader){.view = columns[side]->view, .factor = 1};
        reader->as_real = type_is_real(types[0]) || type_is_real(types[1]);
        if (type_is_time(types[side]) && type_is_time(types[!side]))
            reader->factor = MAX(ticks_in_a_day(types[!side]) / ticks_in_a_day(types[side]), 1);
        reader->most = INT64_MAX / reader->factor;
        reader->least = INT64_MIN / reader->factor;
        /* The top bit means one thing in a uint64 and another in a signed integer. */
        if (types[side] == RISQ_UINT64 && types[!side] < RISQ_UINT64)
            reader->least = 0;
        if (types[side] < RISQ_UINT64 && types[!side] == RISQ_UINT64)
            reader->least = 0;
    }
    if (columns[0]->is_untyped || columns[1]->is_untyped)
        return RISQ_OK;
    if (!types_can_match(types[0], types[1]))
        return FAIL(context, RISQ_INVALID,
                    "the keys cannot match: \"%s\" holds %s on the left, and \"%s\" holds %s on "
                    "the right. Cast one of them.",
                    key->left, type_name(types[0]), right_name(key), type_name(types[1]));
    bool has_text = types[0] == RISQ_TEXT || types[1] == RISQ_TEXT;
    return has_text ? read_with_text(context, columns, readers) : RISQ_OK;
}

/* `lanes` are those of read_right_keys. */
static risq_status allocate_slots(risq_context *context, const uint64_t *lanes, int64_t rows,
                                  leader_table *table)
{
    uint64_t least = ~lanes[WORDS_NOT_LEAST];
    uint64_t range = lanes[WORDS_MOST] > least ? lanes[WORDS_MOST] - least : 0;
    uint64_t most_dense = (uint64_t)MAX(rows * DENSE_SLOTS_A_ROW, FREE_DENSE_SLOTS);
    table->is_dense = table->key_count <= 1 && range < most_dense;
    table->least = least ^ SIGN_BIT;
    table->last_slot = table->is_dense ? range : (UINT64_C(4) << bit_length((uint64_t)rows)) - 1;
    int64_t count = (int64_t)table->last_slot + 1;
    TRY(SCRATCH(context, table->slots, count));
    return fill_memory(context, table->slots, 0xFF, count * (int64_t)sizeof *table->slots);
}

static risq_status build_table(risq_context *context, const key_reader *keys, matching *found,
                               leader_table *table)
{
    int64_t rows = found->right->rows;
    int32_t *leaders = found->right->values->memory;
    uint64_t *words;
    uint64_t lanes[REDUCTION_LANES];
    TRY(UPLOAD(context, keys, keys, table->key_count));
    TRY(SCRATCH(context, words, rows * table->key_count));
    table->words = words;
    REDUCE(context, lanes, join, read_right_keys, .keys = keys, .key_count = table->key_count,
           .words = words, .leaders = leaders, .count = rows);
    TRY(allocate_slots(context, lanes, rows, table));
    REDUCE(context, lanes, join, elect_leaders, .table = *table, .leaders = leaders, .count = rows);
    found->repeats = lanes[0] > 0;
    return RISQ_OK;
}

risq_status match_keys(risq_context *context, const risq_frame *const frames[2],
                       const risq_join_key *keys, int64_t key_count, matching *found)
{
    TRY(column_allocate(context, RISQ_INT32, frames[0]->rows, &found->left));
    TRY(column_allocate(context, RISQ_INT32, frames[1]->rows, &found->right));

    scope_mark mark = scope_open(context);
    key_reader *left, *right, *uploaded;
    TRY(HOST_SCRATCH(context, left, key_count + 1));
    TRY(HOST_SCRATCH(context, right, key_count));
    for (int64_t i = 0; i < key_count; i++) {
        const risq_column *columns[2];
        TRY(find_key_columns(context, frames, &keys[i], columns));
        TRY(choose_readers(context, &keys[i], columns, (key_reader *[]){&left[i], &right[i]}));
    }
    leader_table table = {.key_count = key_count};
    uint64_t lanes[REDUCTION_LANES];
    TRY(build_table(context, right, found, &table));
    TRY(UPLOAD(context, uploaded, left, key_count));
    REDUCE(context, lanes, join, find_leaders, .table = table, .first_key = left[0],
           .keys = uploaded, .leaders = found->left->values->memory, .count = found->left->rows);
    found->matched = (int64_t)lanes[0];
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status sort_matches(risq_context *context, const matching *found, const risq_column *within,
                         int32_t **order, match_run **runs)
{
    int64_t count = found->right->rows;
    const sort_key keys[] = {{.column = found->right}, {.column = within}};
    TRY(arrange_rows(context, keys, within ? 2 : 1, NULL, count, order, NULL));
    TRY(ZEROED_SCRATCH(context, *runs, count));
    return RUN(context, join, bound_runs, .leaders = found->right->view.values, .order = *order,
               .runs = *runs, .count = count);
}
