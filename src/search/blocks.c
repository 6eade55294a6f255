#include "search/blocks.h"

#include "frame/group.h"
#include "primitives/primitives.h"

risq_status shuffle_rows(risq_context *context, int64_t rows, int64_t seed, int32_t **order)
{
    uint64_t *keys;
    TRY(SCRATCH(context, *order, rows));
    scope_mark mark = scope_open(context);
    TRY(SCRATCH(context, keys, rows));
    TRY(RUN(context, search, draw_row_order, .seed = seed, .keys = keys, .rows = *order,
            .count = rows));
    TRY(sort_pairs(context, keys, *order, rows, ORDER_KEY_BITS));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status read_fold_key(risq_context *context, const char *noun, int64_t rows,
                          const risq_column **key)
{
    if ((*key)->rows != rows)
        return FAIL(context, RISQ_INVALID,
                    "inconsistent numbers of samples: there are %lld rows and %lld %s",
                    (long long)rows, (long long)(*key)->rows, noun);
    key_survey survey;
    TRY(column_move(context, *key, context->device, key));
    TRY(survey_key(context, *key, &survey));
    if (survey.first_missing >= 0)
        return FAIL_AT_ROW(context, survey.first_missing,
                           "the %s are null or NaN in row {row}. Fill it in or drop the row.",
                           noun);
    return RISQ_OK;
}

risq_status find_blocks(risq_context *context, const risq_column *key, const char *noun,
                        const int32_t *initial, int64_t rows, block_list *blocks)
{
    selection firsts = {.count = 1};
    *blocks = (block_list){.view.order = initial, .rows = rows};
    if (key) {
        int32_t *order;
        grouping groups;
        TRY(read_fold_key(context, noun, rows, &key));
        TRY(rank_texts(context, key, &key));
        TRY(arrange_rows(context, &(sort_key){.column = key}, 1, initial, rows, &order, &groups));
        TRY(select_rows(context, groups.starts, rows, &firsts));
        blocks->view = (blocks_view){order, groups.starts};
    }
    blocks->count = firsts.count;
    TRY(HOST_SCRATCH(context, blocks->starts, firsts.count + 1));
    blocks->starts[firsts.count] = (int32_t)rows;
    return key ? DOWNLOAD(context, blocks->starts, firsts.rows, firsts.count) : RISQ_OK;
}
