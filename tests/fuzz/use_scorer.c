#include "use.h"

typedef struct tables {
    const risq_frame *events;
    const risq_source *sources;
    int64_t source_count;
} tables;

static tables tables_for(const fuzzing *f, const risq_scorer *scorer)
{
    tables made;
    int64_t count;
    const risq_input *inputs = risq_scorer_inputs(scorer, &count);
    const risq_source_inputs *sources = risq_scorer_sources(scorer, &made.source_count);
    made.events = payments_for(f, inputs, count);
    made.sources = sources_for(f, sources, made.source_count);
    return made;
}

risq_live *start_live(const fuzzing *f, const risq_scorer *scorer, const char *lateness)
{
    tables given = tables_for(f, scorer);
    risq_live_options options;
    risq_live *live = NULL;
    risq_live_defaults(&options, sizeof options);
    options.lateness = lateness;
    options.max_ahead = NULL; /* it would depend on the clock */
    TRY_MAKING(live, risq_live_create_with(f->caller, scorer, given.events, given.sources,
                                           given.source_count, &options, &live));
    return live;
}

void use_loaded_scorer(const fuzzing *f, const risq_scorer *scorer)
{
    tables given = tables_for(f, scorer);
    risq_column *scores;
    risq_frame *table, *rows;
    TRY_MAKING(scores, risq_scorer_predict_with(f->caller, scorer, given.events, NULL,
                                                given.sources, given.source_count, &scores));
    const risq_frame *few;
    MUST(frame_slice(f->context, given.events, PAYMENT_ROWS - 3, 3, &few));
    TRY_READING(table, risq_scorer_reasons(f->caller, scorer, few, given.events, given.sources,
                                           given.source_count, 2, &table));
    if (MAKES(table, risq_scorer_examples(f->caller, scorer, given.events, NULL, given.sources,
                                          given.source_count, RISQ_PART_TEST, &table, &rows)))
        own(f, rows);
    if (risq_scorer_search_results(scorer))
        read_frame(f, risq_scorer_search_results(scorer));
    risq_live *live = start_live(f, scorer, "5s");
    if (live)
        use_live(f, live);
    EXPECT_ROUND_TRIP(scorer, scorer);
}
