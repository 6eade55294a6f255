/* write_records on the CPU. It takes a few places at a time, whose records stay in the first cache,
 * and runs over them once for each window. Each such loop is compiled for one function and one
 * width of sums, so it has nothing to choose and its branches repeat. */
#include "core/cpu.h"
#include "features/ops.h"

enum { TILE = 256 };

typedef struct tile {
    double *slots; /* of this window in the first place's record */
    int64_t stride;
    int64_t begin;
    int64_t end;
} tile;

PORTABLE void finish_tile(const window_query *query, window_function function, int limbs, tile part)
{
    const window_query own = *query;
    for (int64_t place = part.begin; place < part.end; place++)
        part.slots[place * part.stride] = window_value(&own, function, limbs, place);
}

PORTABLE void finish_sums(const window_query *query, window_function function, tile part)
{
    int limbs = query->tables.sums.format.limbs;
    if (limbs == 1)
        finish_tile(query, function, 1, part);
    else if (limbs == 2)
        finish_tile(query, function, 2, part);
    else
        finish_tile(query, function, 3, part);
}

PORTABLE void finish_window(const window_query *query, tile part)
{
    switch (query->function) {
    case WINDOW_COUNT:
        finish_tile(query, WINDOW_COUNT, 1, part);
        break;
    case WINDOW_SUM:
        finish_sums(query, WINDOW_SUM, part);
        break;
    case WINDOW_MEAN:
        finish_sums(query, WINDOW_MEAN, part);
        break;
    case WINDOW_VAR:
    case WINDOW_STD:
        finish_sums(query, query->function == WINDOW_VAR ? WINDOW_VAR : WINDOW_STD, part);
        break;
    default:
        finish_tile(query, query->function, 1, part);
    }
}

VECTORIZED static void write_range(const void *given, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const write_records_args *args = given;
    double *records = (double *)args->records;
    int64_t stride = 2 * record_pairs(args->windows);
    for (; begin < end; begin += TILE) {
        int64_t stop = MIN(begin + TILE, end);
        for (int i = 0; i < args->windows; i++)
            finish_window(&args->queries[i], (tile){records + i, stride, begin, stop});
        for (int64_t place = begin; place < stop && args->missing_key; place++)
            for (int i = 0; i < args->windows && args->missing_key[place]; i++)
                records[place * stride + i] = the_nan();
    }
}

risq_status write_records_cpu(const executor *on, const write_records_args *args)
{
    parallel_for(on, args->count, ROW_GRAIN, write_range, args);
    return RISQ_OK;
}
