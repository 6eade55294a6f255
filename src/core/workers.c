/* Whatever is not a sum is a gathering: each worker writes its own part of an array of zeros. */
#include "core/workers.h"

enum { WORD = sizeof(int64_t) };

risq_status join_workers(risq_context *context)
{
    risq_workers given = {0};
    if (!context->options.workers)
        return RISQ_OK;
    TRY(read_sized(context, context->options.workers, &given, sizeof given));
    if (given.rank < 0 || given.rank >= given.count || !given.all_reduce)
        return FAIL(context, RISQ_INVALID,
                    "workers need an all_reduce and a rank below their count, not %d of %d",
                    given.rank, given.count);
    if (given.on_card && context->device == RISQ_HOST)
        return FAIL(context, RISQ_INVALID,
                    "the workers sum on their cards, but this call runs on the host. Use device "
                    "\"cuda\".");
    context->workers = given;
    return RISQ_OK;
}

risq_workers leave_workers(risq_context *context)
{
    risq_workers left = context->workers;
    context->workers = (risq_workers){0};
    return left;
}

static risq_status call_transport(risq_context *context, int64_t *values, int64_t count)
{
    const risq_workers *workers = &context->workers;
    context->usage.bytes_exchanged += count * WORD;
    context->usage.exchanges++;
    if (workers->all_reduce(workers->user, values, count,
                            workers->on_card ? context->on.stream : NULL))
        return RISQ_OK;
    return FAIL(context, RISQ_WORKER_LOST,
                "worker %d of %d lost touch with the others, one of which has failed or stopped",
                workers->rank + 1, workers->count);
}

static risq_status exchange(risq_context *context, int64_t *values, int64_t count)
{
    return IN_STAGE(context, "waiting for workers", call_transport(context, values, count));
}

typedef risq_status host_step(risq_context *context, int64_t *values, int64_t count);

static risq_status through_host(risq_context *context, host_step *step, int64_t *values,
                                int64_t count)
{
    scope_mark mark = scope_open(context);
    int64_t *host;
    TRY(HOST_SCRATCH(context, host, count));
    TRY(DOWNLOAD(context, host, values, count));
    TRY(step(context, host, count));
    TRY(upload_into(context, values, host, count * WORD));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status sum_over_workers(risq_context *context, int64_t *values, int64_t count)
{
    if (!has_workers(context) || count == 0)
        return RISQ_OK;
    bool is_in_place = context->workers.on_card || context->device == RISQ_HOST;
    return is_in_place ? exchange(context, values, count)
                       : through_host(context, exchange, values, count);
}

risq_status sum_on_host(risq_context *context, int64_t *values, int64_t count)
{
    if (!has_workers(context) || count == 0)
        return RISQ_OK;
    if (!context->workers.on_card)
        return exchange(context, values, count);
    risq_device before = context->device;
    scope_mark mark = scope_open(context);
    int64_t *uploaded;
    TRY(use_device(context, context->usage.device));
    TRY(UPLOAD(context, uploaded, values, count));
    TRY(exchange(context, uploaded, count));
    TRY(DOWNLOAD(context, values, uploaded, count));
    scope_close(context, mark);
    return use_device(context, before);
}

/* Points `all`, in the scope, at [rank][count] words. */
static risq_status gather_words(risq_context *context, const void *own, int64_t count, void *all)
{
    int64_t *words;
    TRY(HOST_SCRATCH(context, words, count * context->workers.count));
    memcpy(words + count * context->workers.rank, own, (size_t)count * WORD);
    memcpy(all, &words, sizeof words);
    return sum_on_host(context, words, count * context->workers.count);
}

risq_status most_on_host(risq_context *context, uint64_t *values, int64_t count)
{
    if (!has_workers(context))
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    const uint64_t *all;
    TRY(gather_words(context, values, count, &all));
    for (int64_t i = 0; i < count * context->workers.count; i++)
        values[i % count] = MAX(values[i % count], all[i]);
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status keep_most(risq_context *context, int64_t *values, int64_t count)
{
    return most_on_host(context, (uint64_t *)values, count);
}

risq_status most_over_workers(risq_context *context, uint64_t *values, int64_t count)
{
    return has_workers(context) ? through_host(context, keep_most, (int64_t *)values, count)
                                : RISQ_OK;
}

risq_status require_agreement(risq_context *context, uint64_t value, const char *what)
{
    uint64_t most[] = {value, ~value};
    TRY(most_on_host(context, most, COUNT_OF(most)));
    if (most[0] != ~most[1])
        return FAIL(context, RISQ_INVALID, "the workers differ in %s. Give them all the same.",
                    what);
    return RISQ_OK;
}

risq_status sum_reals_on_host(risq_context *context, double *values, int64_t count)
{
    enum { AT_ONCE = 1 << 16 };
    for (; has_workers(context) && count > 0; values += AT_ONCE, count -= AT_ONCE) {
        scope_mark mark = scope_open(context);
        int64_t some = MIN(count, AT_ONCE);
        const double *all;
        TRY(gather_words(context, values, some, &all));
        memcpy(values, all, (size_t)some * sizeof *values);
        for (int64_t i = some; i < some * context->workers.count; i++)
            values[i % some] += all[i];
        scope_close(context, mark);
    }
    return RISQ_OK;
}

risq_status find_share(risq_context *context, int64_t count, worker_share *share)
{
    *share = (worker_share){.total = count};
    if (!has_workers(context))
        return RISQ_OK;
    const int64_t *counts;
    TRY(gather_words(context, &count, 1, &counts));
    share->total = 0;
    for (int32_t rank = 0; rank < context->workers.count; rank++) {
        share->first += rank < context->workers.rank ? counts[rank] : 0;
        share->total += counts[rank];
    }
    return RISQ_OK;
}

risq_status gather_bytes(risq_context *context, const void *own, int64_t size, const void **all,
                         int64_t *all_size)
{
    worker_share share;
    int64_t *words;
    TRY(find_share(context, size, &share));
    int64_t count = ceiling_division(share.total, WORD);
    TRY(HOST_SCRATCH(context, words, count));
    if (size)
        memcpy((char *)words + share.first, own, (size_t)size);
    *all = words;
    *all_size = share.total;
    return sum_on_host(context, words, count);
}
