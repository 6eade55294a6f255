#include "scorer/ranks.h"

#include "core/workers.h"
#include "scorer/ops.h"

enum { BELOW, EQUAL };

static risq_status count_own(risq_context *context, sorted_keys own, uint64_t limit,
                             int64_t *counts)
{
    REDUCE(context, counts, scorer, count_keys_below, .keys = own.keys, .key_count = own.count,
           .limit = limit, .count = 1);
    return RISQ_OK;
}

/* It is the greatest number with no more than `place` keys below it. */
risq_status key_at(risq_context *context, sorted_keys own, int64_t place, uint64_t *key)
{
    if (!has_workers(context))
        return DOWNLOAD(context, key, own.keys + place, 1);
    *key = 0;
    for (int bit = own.bits - 1; bit >= 0; bit--) {
        int64_t counts[REDUCTION_LANES];
        uint64_t tried = *key | UINT64_C(1) << bit;
        TRY(count_own(context, own, tried, counts));
        TRY(sum_on_host(context, &counts[BELOW], 1));
        *key = counts[BELOW] <= place ? tried : *key;
    }
    return RISQ_OK;
}

risq_status own_keys_before(risq_context *context, sorted_keys own, int64_t place, int64_t *count)
{
    *count = place;
    if (!has_workers(context) || place == 0)
        return RISQ_OK;
    uint64_t last;
    int64_t counts[REDUCTION_LANES];
    worker_share below, equal;
    TRY(key_at(context, own, place - 1, &last));
    TRY(count_own(context, own, last, counts));
    TRY(find_share(context, counts[BELOW], &below));
    TRY(find_share(context, counts[EQUAL], &equal));
    *count = counts[BELOW] + MIN(MAX(place - below.total - equal.first, 0), counts[EQUAL]);
    return RISQ_OK;
}
