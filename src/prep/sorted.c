#include "prep/sorted.h"

#include "prep/cells.h"
#include "prep/values.h"
#include "primitives/primitives.h"

/* Enough to fill a card, in 200 MB of scratch. */
enum { BATCH_CELLS = 1 << 23 };

typedef struct sorted_batch {
    const risq_column *const *columns;
    const column_statistics *ranges;
    int64_t first; /* among the frame's columns */
    int64_t width, rows;
    key_cells_rule *rules;
    void *keys;
    int key_width; /* bytes */
} sorted_batch;

/* Reads a batch into its columns' items of `results`. What it leaves in the scope is released, and
 * what it gives to `owner` is not. */
typedef risq_status batch_reader(risq_context *context, const sorted_batch *batch, void *owner,
                                 void *results);

static key_cells_rule rule_for(risq_type type, const column_statistics *range)
{
    if (range->present == 0)
        return (key_cells_rule){.form = KEY_WHOLE};
    bool is_small = MAX(-range->least, range->most) < 0x1p51;
    key_form form = is_small && !range->has_fractions ? KEY_WHOLE
                    : type == RISQ_FLOAT32            ? KEY_NARROW
                                                      : KEY_CODE;
    if (form == KEY_CODE && !type_is_real(type))
        return (key_cells_rule){KEY_CODE, .top = UINT64_MAX}; /* its range was rounded */
    uint64_t least = key_of_real(form, range->least);
    return (key_cells_rule){form, least, .top = key_of_real(form, range->most) - least};
}

static uint64_t code_of_key(const sorted_batch *batch, int64_t column, uint64_t key)
{
    const key_cells_rule *rule = &batch->rules[column];
    risq_type type = batch->columns[column]->view.type;
    key = (key ^ rule->tag) + rule->least;
    if (rule->form == KEY_NARROW)
        return ordered_bits(float_of_ordered((uint32_t)key));
    if (rule->form == KEY_CODE || type == RISQ_UINT64)
        return key;
    return type_is_real(type) ? ordered_bits((double)(int64_t)key) : key ^ SIGN_BIT;
}

static risq_status write_keys(risq_context *context, sorted_batch *batch)
{
    cell_work work;
    TRY(begin_cells(context, batch->rows, false, batch->width, &work));
    for (int64_t i = 0; i < batch->width; i++)
        add_cells(&work, batch->columns[i], batch->key_width == 8 ? RISQ_UINT64 : RISQ_UINT32);
    RUN_CELLS(context, &work, key_cells, batch->rules);
    batch->keys = work.results[0]->values->memory;
    return RISQ_OK;
}

/* Keys that leave no room for their column's place are sorted a column at a time. */
static risq_status sort_batch(risq_context *context, sorted_batch *batch)
{
    int bits = 0, tag_bits = bit_length((uint64_t)batch->width - 1);
    TRY(HOST_SCRATCH(context, batch->rules, batch->width));
    for (int64_t i = 0; i < batch->width; i++) {
        batch->rules[i] = rule_for(batch->columns[i]->view.type, &batch->ranges[i]);
        bits = MAX(bits, bit_length(batch->rules[i].top));
    }
    bool is_tagged = tag_bits > 0 && bits + tag_bits <= 64;
    for (int64_t i = 0; is_tagged && i < batch->width; i++)
        batch->rules[i].tag = (uint64_t)i << bits;
    bits += is_tagged ? tag_bits : 0;
    batch->key_width = bits > 32 ? 8 : 4;
    TRY(write_keys(context, batch));
    int64_t cells = batch->width * batch->rows, together = is_tagged ? cells : batch->rows;
    int64_t size = together * batch->key_width;
    pair_arrays pairs, spare;
    char *other_keys;
    TRY(ZEROED_SCRATCH(context, pairs.values, together));
    TRY(SCRATCH(context, spare.values, together));
    TRY(SCRATCH(context, other_keys, size));
    for (int64_t first = 0; first < cells; first += together) {
        char *keys = (char *)batch->keys + first * batch->key_width;
        pairs.keys = keys;
        spare.keys = other_keys;
        TRY(sort_between(context, &pairs, &spare, batch->key_width, together, bits));
        if (pairs.keys != keys)
            TRY(copy_memory(context, keys, pairs.keys, size));
    }
    return RISQ_OK;
}

static risq_status read_sorted(risq_context *context, const risq_frame *frame,
                               const column_statistics *ranges, batch_reader *read, void *results)
{
    int64_t most = MAX(BATCH_CELLS / frame->rows, 1);
    object *owner;
    TRY(NEW_OBJECT(context, owner));
    for (int64_t first = 0; first < frame->width; first += most) {
        scope_mark mark = scope_open(context);
        sorted_batch batch = {.columns = frame->columns + first,
                              .ranges = ranges + first,
                              .first = first,
                              .width = MIN(most, frame->width - first),
                              .rows = frame->rows};
        TRY(sort_batch(context, &batch));
        TRY(read(context, &batch, owner, results));
        scope_close(context, mark);
    }
    return RISQ_OK;
}

/* The codes at some places of the batch, which are given on the host. */
static risq_status codes_at(risq_context *context, const sorted_batch *batch, const int32_t *places,
                            int64_t count, uint64_t *codes)
{
    const int32_t *uploaded;
    uint64_t *gathered, *keys;
    TRY(UPLOAD(context, uploaded, places, count));
    TRY(SCRATCH(context, gathered, count));
    TRY(HOST_SCRATCH(context, keys, count));
    TRY(gather_items(context, gathered, batch->keys, batch->key_width, uploaded, count));
    TRY(download(context, keys, gathered, count * batch->key_width));
    for (int64_t i = 0; i < count; i++)
        codes[i] =
            code_of_key(batch, places[i] / batch->rows, load_item(keys, i, batch->key_width));
    return RISQ_OK;
}

static risq_status find_runs(risq_context *context, const sorted_batch *batch, selection *runs)
{
    int64_t cells = batch->width * batch->rows;
    int32_t *flags;
    TRY(SCRATCH(context, flags, cells + 1));
    TRY(RUN(context, prep, flag_key_runs, .keys = batch->keys, .width = batch->key_width,
            .rows = (uint32_t)batch->rows, .flags = flags, .count = cells));
    return select_rows(context, flags, cells, runs);
}

static risq_status read_counts(risq_context *context, const sorted_batch *batch, void *owner,
                               void *results)
{
    selection runs;
    int32_t *starts, *rows;
    uint64_t *codes;
    TRY(find_runs(context, batch, &runs));
    TRY(HOST_SCRATCH(context, starts, runs.count + 1));
    TRY(OWNED_ARRAY(context, owner, codes, runs.count));
    TRY(OWNED_ARRAY(context, owner, rows, runs.count));
    TRY(DOWNLOAD(context, starts, runs.rows, runs.count));
    TRY(codes_at(context, batch, starts, runs.count, codes));
    starts[runs.count] = (int32_t)(batch->width * batch->rows);
    for (int64_t run = 0; run < runs.count; run++) {
        int64_t column = starts[run] / batch->rows;
        int64_t end = MIN(starts[run + 1], column * batch->rows + batch->ranges[column].present);
        value_counts *counts = (value_counts *)results + batch->first + column;
        if (starts[run] % batch->rows == 0)
            *counts = (value_counts){codes + run, rows + run, 0};
        rows[run] = (int32_t)(end - starts[run]);
        counts->count += rows[run] > 0;
    }
    return RISQ_OK;
}

risq_status count_values(risq_context *context, const risq_frame *frame,
                         const column_statistics *ranges, value_counts *counts)
{
    return read_sorted(context, frame, ranges, read_counts, counts);
}

static risq_status read_medians(risq_context *context, const sorted_batch *batch, void *owner,
                                void *results)
{
    (void)owner;
    int32_t *places;
    uint64_t *codes;
    TRY(HOST_SCRATCH(context, places, 2 * batch->width));
    TRY(HOST_SCRATCH(context, codes, 2 * batch->width));
    for (int64_t i = 0; i < batch->width; i++) {
        places[2 * i] = (int32_t)(i * batch->rows + (batch->ranges[i].present - 1) / 2);
        places[2 * i + 1] = (int32_t)(i * batch->rows + batch->ranges[i].present / 2);
    }
    TRY(codes_at(context, batch, places, 2 * batch->width, codes));
    for (int64_t i = 0; i < batch->width; i++) {
        risq_type type = batch->columns[i]->view.type;
        double low = real_of_word(type, word_of_code(type, codes[2 * i]));
        double high = real_of_word(type, word_of_code(type, codes[2 * i + 1]));
        ((double *)results)[batch->first + i] = low == high ? low : low / 2 + high / 2;
    }
    return RISQ_OK;
}

risq_status find_medians(risq_context *context, const risq_frame *frame,
                         const column_statistics *ranges, double *medians)
{
    return read_sorted(context, frame, ranges, read_medians, medians);
}

static risq_status read_modes(risq_context *context, const sorted_batch *batch, void *owner,
                              void *results)
{
    (void)owner;
    selection runs;
    int32_t *present, *places;
    const int32_t *uploaded;
    uint64_t *longest, *found;
    TRY(find_runs(context, batch, &runs));
    TRY(HOST_SCRATCH(context, present, batch->width));
    for (int64_t i = 0; i < batch->width; i++)
        present[i] = (int32_t)batch->ranges[i].present;
    TRY(UPLOAD(context, uploaded, present, batch->width));
    TRY(ZEROED_SCRATCH(context, longest, batch->width));
    TRY(RUN(context, prep, find_longest_runs, .starts = runs.rows, .present = uploaded,
            .rows = (uint32_t)batch->rows, .longest = longest, .count = runs.count));
    TRY(HOST_SCRATCH(context, found, batch->width));
    TRY(HOST_SCRATCH(context, places, batch->width));
    TRY(DOWNLOAD(context, found, longest, batch->width));
    for (int64_t i = 0; i < batch->width; i++)
        places[i] = (int32_t)(i * batch->rows + (found[i] ? ~(uint32_t)found[i] : 0));
    return codes_at(context, batch, places, batch->width, (uint64_t *)results + batch->first);
}

risq_status find_modes(risq_context *context, const risq_frame *frame,
                       const column_statistics *ranges, uint64_t *codes)
{
    return read_sorted(context, frame, ranges, read_modes, codes);
}
