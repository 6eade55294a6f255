/* Records on the CPU, a tile of them at a time, which stays in the first cache.
 *
 * write_records runs over a tile once for each window. Each such loop is compiled for one function
 * and one width of sums, so it has nothing to choose and its branches repeat. spread_records
 * fetches a tile's records, and then writes one column after another. */
#include "core/cpu.h"
#include "core/write_out.h"
#include "features/ops.h"

enum { TILE = 256 };

typedef struct tile {
    double *slots; /* of this window in the tile's first record */
    int64_t stride;
    int64_t begin;
    int64_t end;
} tile;

PORTABLE void finish_tile(const window_query *query, window_function function, int limbs, tile part)
{
    const window_query own = *query;
    for (int64_t place = part.begin; place < part.end; place++)
        part.slots[(place - part.begin) * part.stride] = window_value(&own, function, limbs, place);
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
    int64_t stride = 2 * record_pairs(args->windows);
    double records[TILE * RECORD_WINDOWS] = {0};
    for (; begin < end; begin += TILE) {
        int64_t count = MIN(end - begin, TILE);
        for (int i = 0; i < args->windows; i++)
            finish_window(&args->queries[i], (tile){records + i, stride, begin, begin + count});
        for (int64_t at = 0; at < count && args->missing_key; at++)
            for (int i = 0; i < args->windows && args->missing_key[begin + at]; i++)
                records[at * stride + i] = the_nan();
        write_out(args->records + begin * stride / 2, records,
                  count * stride * (int64_t)sizeof(double), args->count);
    }
    finish_writing_out();
}

risq_status write_records_cpu(const executor *on, const write_records_args *args)
{
    return cancellable_for(on, args->count, ROW_GRAIN, write_range, args);
}

PORTABLE void spread_window(const spread_records_args *args, int window, risq_type type,
                            const double *const *records, int64_t begin, int64_t count)
{
    union {
        double reals[TILE];
        float floats[TILE];
        int32_t rows[TILE];
    } values;
    int64_t width = type == RISQ_FLOAT64 ? sizeof(double) : sizeof(float);
    for (int64_t at = 0; at < count; at++)
        store_window(&values, type, at, records[at][window]);
    write_out((char *)args->columns[window] + begin * width, &values, count * width, args->count);
}

VECTORIZED static void spread_range(const void *given, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const spread_records_args *args = given;
    int64_t pairs = record_pairs(args->windows);
    const double *records[TILE];
    for (; begin < end; begin += TILE) {
        int64_t count = MIN(end - begin, TILE);
        for (int64_t at = 0; at < count; at++) {
            records[at] = (const double *)(args->records + args->places[begin + at] * pairs);
            prefetch(records[at]);
        }
        for (int i = 0; i < args->windows; i++) {
            if (args->types[i] == RISQ_FLOAT64)
                spread_window(args, i, RISQ_FLOAT64, records, begin, count);
            else
                spread_window(args, i, args->types[i], records, begin, count);
        }
    }
    finish_writing_out();
}

risq_status spread_records_cpu(const executor *on, const spread_records_args *args)
{
    return cancellable_for(on, args->count, ROW_GRAIN, spread_range, args);
}
