/* The small parsers. An input is a recipe (recipes.h), or else a word for one of the others, and
 * then its texts, one a line. */
#include "jobs.h"
#include "recipes.h"
#include "risq/arrow_abi.h"
#include "use.h"

enum { MOST_LINES = 4 };

static const char *const seeds[] = {
    "cast\nint8\n-128\n+007",
    "cast\nuint64\n18446744073709551615\n0",
    "cast\nfloat32\n1.5e-3\n-inf\nNaN",
    "cast\nbool\nTrue\n0",
    "cast\ndate\n2024-02-29\n0001-01-01",
    "cast\ntime[ns]\n2025-01-31T18:30:00.123456789Z\n1969-12-31 23:59-01:30",
    "cast\ntime[s]\n9999-12-31 23:59:59",
    "arrow\nd:38,10",
    "arrow\nd:9,-2,32",
    "arrow\nd:76,0,256",
    "arrow\ntsu:Europe/Amsterdam",
    "arrow\ntdm",
    "arrow\ne",
    "tolerance\ntime\n1m30s\nforward",
    "tolerance\nid\n2\nbackward",
    "tolerance\nclose\n0.5\nbackward",
    "live\n5s\n36500d\n1.5h\n2025-01-01T01:00:00.25+00:00",
    "metric\nroc_auc",
};

static const risq_scorer *scorer;

void make_seeds(const fuzzing *f)
{
    static const risq_named_text features[] = {
        {"a", "count(over=1m) + sum(time - opened, over=all, delay=1d) + year(opened)"}};
    const risq_scorer_options job = sample_job(f, features, 1);
    scorer = fit_job(f, &job);
    EXPECT(scorer);
    add_text_seeds(f, seeds, COUNT_OF(seeds));
    add_text_seeds(f, recipes, recipe_count);
}

static const risq_frame *cast(const fuzzing *f, const risq_frame *frame, const char *type)
{
    risq_frame *result = NULL;
    TRY_READING(result,
                risq_frame_cast(f->caller, frame, &(risq_named_text){"x", type}, 1, &result));
    return result;
}

/* Whatever is read can be written. */
static bool try_cast(const fuzzing *f, const char *const *lines, int count)
{
    risq_column *column;
    risq_frame *frame = new_frame(f, count - 1);
    if (!MAKES(column, risq_column_create_text(f->caller, lines + 1, count - 1, &column)))
        return false;
    offer_column(f, frame, "x", column);
    const risq_frame *read = cast(f, frame, lines[0]);
    EXPECT(!read || cast(f, read, "text"));
    return read;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

/* A format, over values that are wide enough for any. Those of text would be offsets, which Arrow
 * leaves to be trusted. */
static bool try_arrow(const fuzzing *f, const char *const *lines, int count)
{
    (void)count;
    static const int64_t values[8] = {INT64_MIN, -1, 5, 0, INT64_MAX, 1, -7, INT64_MAX};
    const void *buffers[] = {NULL, values};
    struct ArrowSchema schema = {lines[0], "x", .release = release_schema};
    struct ArrowArray array = {2, .n_buffers = 2, .buffers = buffers, .release = release_array};
    risq_frame *frame;
    if (!MAKES(frame, risq_frame_from_arrow(f->caller, &schema, &array, &frame)))
        return false;
    read_frame(f, frame);
    cast(f, frame, "text");
    return true;
}

static bool try_tolerance(const fuzzing *f, const char *const *lines, int count)
{
    (void)count;
    const risq_frame *table = f->samples->payments;
    const risq_join_asof_options options = {sizeof options, .direction = lines[2],
                                            .tolerance = lines[1], .suffix = "_right"};
    risq_frame *joined;
    return MAKES(joined,
                 risq_frame_join_asof(f->caller, table, table, &(risq_join_key){lines[0], NULL},
                                      NULL, 0, &options, &joined));
}

/* Three durations, and the time of an event. */
static bool try_live(const fuzzing *f, const char *const *lines, int count)
{
    (void)count;
    const risq_live_options options = {sizeof options, lines[0], lines[1], lines[2], 0};
    const risq_value values[] = {{"time", RISQ_TEXT, .text = lines[3]},
                                 {"opened", RISQ_TEXT, .text = lines[3]}};
    risq_live *live;
    double score;
    if (!MAKES(live, risq_live_create(f->caller, scorer, NULL, &options, &live)))
        return false;
    bool is_scored =
        TAKES(risq_live_score(f->caller, live, &(risq_event){values, 2}, 1, &score, NULL));
    use_live(f, live);
    return is_scored;
}

static bool try_metric(const fuzzing *f, const char *const *lines, int count)
{
    (void)count;
    risq_metric metric;
    return TAKES(risq_metric_find(f->caller, lines[0], &metric));
}

static const struct {
    const char *start;
    bool (*try_lines)(const fuzzing *f, const char *const *lines, int count);
} parsers[] = {{"cast\n", try_cast},
               {"arrow\n", try_arrow},
               {"tolerance\n", try_tolerance},
               {"live\n", try_live},
               {"metric\n", try_metric}};

bool try_input(const fuzzing *f, char *data, int64_t size)
{
    (void)size;
    for (int i = 0; i < COUNT_OF(parsers); i++) {
        if (strncmp(data, parsers[i].start, strlen(parsers[i].start)) != 0)
            continue;
        const char *lines[MOST_LINES] = {NULL};
        int count = 0;
        for (cut_at(&data, '\n'); data && count < MOST_LINES; count++)
            MUST(owned_text(f->context, scope_owner(f->context), cut_at(&data, '\n'),
                            &lines[count]));
        return parsers[i].try_lines(f, lines, count);
    }
    cooked made = cook(f, data);
    if (made.model)
        EXPECT_ROUND_TRIP(model, made.model);
    if (made.transformer)
        EXPECT_ROUND_TRIP(transformer, made.transformer);
    return made.model || made.transformer;
}
