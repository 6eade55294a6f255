#include "core/sharing.h"

enum { WORD = sizeof(int64_t) };

risq_status follow_first_worker(risq_context *context, void *values, int64_t size)
{
    if (!has_workers(context))
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    int64_t *words, count = ceiling_division(size, WORD);
    TRY(HOST_SCRATCH(context, words, count));
    if (context->workers.rank == 0)
        memcpy(words, values, (size_t)size);
    TRY(sum_on_host(context, words, count));
    memcpy(values, words, (size_t)size);
    scope_close(context, mark);
    return RISQ_OK;
}

/* No two workers set the same bit, so a sum carries nothing, whatever the items' type. */
risq_status merge_over_workers(risq_context *context, void *memory, int64_t size)
{
    if (!has_workers(context))
        return RISQ_OK;
    if (size % WORD == 0)
        return sum_over_workers(context, memory, size / WORD);
    scope_mark mark = scope_open(context);
    int64_t *words, count = ceiling_division(size, WORD);
    TRY(ZEROED_SCRATCH(context, words, count));
    TRY(copy_memory(context, words, memory, size));
    TRY(sum_over_workers(context, words, count));
    TRY(copy_memory(context, memory, words, size));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status clear_for_merging(risq_context *context, void *memory, int64_t size)
{
    return has_workers(context) ? fill_memory(context, memory, 0, size) : RISQ_OK;
}

item_run own_run(const risq_context *context, int64_t count)
{
    int64_t rank = context->workers.rank, workers = MAX(context->workers.count, 1);
    return (item_run){count * rank / workers, count * (rank + 1) / workers};
}
