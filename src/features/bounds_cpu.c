/* find_spans on the CPU. A thread searches only for the first window of its share: both ends only
 * move forward, so it walks to the rest, in one step a place on average. */
#include "core/cpu.h"
#include "features/ops.h"

PORTABLE int64_t walk_to_within(const int64_t *times, int64_t at, int64_t last, int64_t now,
                                uint64_t age)
{
    while (at < last && is_older(times[at], now, age))
        at++;
    return at;
}

VECTORIZED static void walk_spans(const void *given, int64_t first, int64_t last, int thread)
{
    (void)thread;
    const find_spans_args args = *(const find_spans_args *)given;
    const placing *layout = &args.layout;
    const reach *limits = &args.limits;
    span found = search_positions(&args, first);
    int64_t start = found.start, end = found.end;
    for (int64_t place = first; place < last; place++) {
        int64_t now = layout->times[place];
        int64_t own = own_position(layout, place);
        start = MAX(start, layout->key_starts[place]);
        if (limits->is_delayed)
            end =
                walk_to_within(layout->read_times, MAX(start, end), own, now, limits->most_recent);
        else
            end = own + (limits->with_self && reads_itself(layout, place));
        start = walk_to_within(layout->read_times, start, MIN(end, own), now, limits->oldest);
        args.spans[place] = span_in_source(&args, start, end);
    }
}

risq_status find_spans_cpu(const executor *on, const find_spans_args *args)
{
    return cancellable_for(on, args->count, ROW_GRAIN, walk_spans, args);
}
