/* A counting sort in blocks: each block tallies its rows, and then writes from its own places. */
#include "features/passes/deal.h"

#include "core/cpu.h"
#include "primitives/bisect.h"
#include "primitives/primitives.h"

enum { BLOCKS_PER_THREAD = 4, CACHE_LINE_ITEMS = 16 };

typedef struct dealer {
    const deal *job;
    int64_t grain;
    int64_t step;    /* from one block's items to the next's, in the next two */
    int64_t *places; /* by block and list */
    int32_t *chosen;
    int32_t *rows; /* NULL while tallying */
} dealer;

static void deal_block(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const dealer *d = args;
    const deal job = *d->job;
    int64_t *places = d->places + begin / d->grain * d->step;
    int32_t *chosen = d->chosen + begin / d->grain * d->step;
    int32_t *rows = d->rows;
    for (int64_t item = begin; item < end; item++) {
        int32_t row = job.items.rows ? job.items.rows[item] : (int32_t)item;
        for (int32_t i = job.choose(job.state, item, chosen); i--;) {
            int64_t place = places[chosen[i]]++;
            if (rows)
                rows[place] = row;
        }
    }
}

static risq_status allocate_rows(risq_context *context, int64_t count, void *owner, int32_t **rows)
{
    buffer *made;
    TRY(buffer_create(context, count * (int64_t)sizeof **rows, &made));
    *rows = made->memory;
    return adopt(context, owner, made);
}

risq_status deal_rows(risq_context *context, const deal *job, void *owner, row_list *lists)
{
    int64_t count = job->items.count, total = 0;
    int64_t blocks = (int64_t)context->on.threads * BLOCKS_PER_THREAD;
    dealer d = {.job = job,
                .grain = MAX(ceiling_division(count, blocks), ROW_GRAIN),
                .step = job->list_count + CACHE_LINE_ITEMS};
    blocks = ceiling_division(count, d.grain);
    scope_mark mark = scope_open(context);
    TRY(HOST_SCRATCH(context, d.places, blocks * d.step));
    TRY(HOST_SCRATCH(context, d.chosen, blocks * d.step));
    parallel_for(&context->on, count, d.grain, deal_block, &d);
    for (int32_t list = 0; list < job->list_count; list++) {
        int64_t first = total;
        for (int64_t block = 0; block < blocks; block++) {
            int64_t *place = &d.places[block * d.step + list];
            total += *place;
            *place = total - *place;
        }
        lists[list].count = total - first;
    }
    TRY(allocate_rows(context, total, owner, &d.rows));
    parallel_for(&context->on, count, d.grain, deal_block, &d);
    for (int32_t list = 0; list < job->list_count; list++)
        lists[list].rows = list ? lists[list - 1].rows + lists[list - 1].count : d.rows;
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status list_all_rows(risq_context *context, int64_t count, void *owner, row_list *list)
{
    int32_t *rows;
    TRY(allocate_rows(context, count, owner, &rows));
    *list = (row_list){rows, count};
    return enumerate_rows(context, rows, count);
}

int64_t count_rows_before(row_list list, int64_t row)
{
    return first_at_least(list.rows, sizeof *list.rows, 0, list.count, (uint64_t)row);
}
