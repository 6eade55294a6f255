/* An input is a live snapshot. */
#include "jobs.h"
#include "use.h"

static void add_snapshot(const fuzzing *f, risq_live *live)
{
    risq_bytes *snapshot;
    MUST_MAKE(snapshot, risq_live_to_bytes(f->caller, live, &snapshot));
    add_seed(f, risq_bytes_data(snapshot), risq_bytes_size(snapshot));
}

void make_seeds(const fuzzing *f)
{
    add_saved_seeds(f, "live");
    for (int i = 0; i < SAMPLE_SCORERS; i++) {
        risq_live *live = start_live(f, sample_scorer(f, i), i % 3 ? "5s" : "0s");
        EXPECT(live);
        add_snapshot(f, live);
    }
}

bool try_input(const fuzzing *f, char *data, int64_t size)
{
    risq_live *live;
    if (!MAKES(live, risq_live_from_bytes(f->caller, data, size, &live)))
        return false;
    use_live(f, live);
    return true;
}
