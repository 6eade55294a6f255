#include "graph/nodes.h"

#include "frame/group.h"
#include "graph/ops.h"
#include "primitives/primitives.h"

/* Ids need no sort if their range has at most this many values for each row. */
enum { MOST_SLOTS_A_ROW = 2 };

/* It gives a row that has each id. */
static risq_status number_by_slots(risq_context *context, const key_survey *ids, int64_t rows,
                                   int32_t *numbers, selection *examples)
{
    int64_t slots = (int64_t)ids->range + 1;
    int32_t *is_used, *by_slot;
    selection used;
    TRY(ZEROED_SCRATCH(context, is_used, slots + 1));
    TRY(SCRATCH(context, by_slot, slots));
    TRY(RUN(context, graph, claim_id_slots, .ids = ids->values, .is_used = is_used,
            .examples = by_slot, .count = rows));
    TRY(select_rows(context, is_used, slots, &used));
    TRY(RUN(context, graph, read_id_slots, .ids = ids->values, .used_before = is_used,
            .numbers = numbers, .count = rows));
    examples->count = used.count;
    TRY(SCRATCH(context, examples->rows, used.count));
    return GATHER(context, examples->rows, by_slot, used.rows, used.count);
}

risq_status number_ids(risq_context *context, const risq_column *ids, int32_t *numbers,
                       const risq_column **distinct)
{
    scope_mark mark = scope_open(context);
    const risq_column *keys;
    key_survey found;
    selection examples;
    TRY(rank_texts(context, ids, &keys));
    TRY(survey_key(context, keys, &found));
    uint64_t most_slots = (uint64_t)MIN(ids->rows * MOST_SLOTS_A_ROW, MOST_ROWS - 1);
    TRY(!type_is_real(keys->view.type) && found.range <= most_slots
            ? number_by_slots(context, &found, ids->rows, numbers, &examples)
            : number_groups(context, &(sort_key){.column = keys}, 1,
                            (selection){.count = ids->rows}, NO_NODE, numbers, &examples));
    TRY(column_take(context, ids, examples.rows, examples.count, distinct));
    return scope_close_around(context, mark, *distinct);
}

risq_status renumber_labels(risq_context *context, int32_t *labels, int64_t count,
                            int32_t *distinct)
{
    scope_mark mark = scope_open(context);
    risq_column *old;
    const risq_column *values;
    TRY(column_allocate(context, RISQ_INT32, count, &old));
    TRY(copy_memory(context, old->values->memory, labels, count * (int64_t)sizeof *labels));
    TRY(number_ids(context, old, labels, &values));
    *distinct = (int32_t)values->rows;
    scope_close(context, mark);
    return RISQ_OK;
}
