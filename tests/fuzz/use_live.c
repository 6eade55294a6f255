#include "live_payments.h"
#include "use.h"

enum { MOST_REASONS = 2 };

/* The payment's field of that name, or else one of a like type. */
static risq_value value_for(source *from, payment *one, const risq_field *field)
{
    payment_field chosen = type_is_time(field->type)  ? OPENED
                           : field->type == RISQ_TEXT ? USER
                                                      : RATE;
    for (payment_field i = 0; i < FIELDS; i++)
        if (strcmp(payment_fields[i].name, field->name) == 0)
            chosen = i;
    datum *given = &one->fields[chosen];
    risq_value value = chosen == TIME || (chosen == OPENED && field->type == RISQ_TIME_NS)
                           ? (risq_value){.type = RISQ_TIME_NS, .integer = time_of(one)}
                           : as_value(from, chosen, given);
    value.name = field->name;
    return value;
}

static risq_event draw_event(const fuzzing *f, source *from, int64_t time, const risq_field *fields,
                             int64_t count)
{
    payment *one;
    risq_value *values;
    SCRATCH_OF(one, 1);
    SCRATCH_OF(values, count);
    *one = draw_payment(from, time);
    for (int field = FRAUD; field < FIELDS; field++)
        one->fields[field] = draw_outcome(from, field);
    for (int64_t i = 0; i < count; i++)
        values[i] = value_for(from, one, &fields[i]);
    return (risq_event){values, count};
}

static int64_t time_after(const risq_live *live, int64_t pause)
{
    risq_live_state state = {.size = sizeof state};
    int64_t time;
    risq_live_measure(live, &state);
    if (state.latest_time == INT64_MIN)
        return START;
    return __builtin_add_overflow(state.latest_time, pause, &time) ? state.latest_time : time;
}

/* An event, a row for each source, and a report on one of the last sample payments. */
static void take_a_step(const fuzzing *f, source *from, risq_live *live, int64_t pause)
{
    const risq_scorer *scorer = risq_live_scorer(live);
    int64_t count, width, source_count, time = time_after(live, pause);
    const risq_source_inputs *sources = risq_scorer_sources(scorer, &source_count);
    const risq_field *fields = risq_live_fields(live, &count);
    risq_event event = draw_event(f, from, time, fields, count);
    double score, *features, contributions[MOST_REASONS];
    int32_t places[MOST_REASONS];
    risq_model_features(risq_scorer_model(scorer), &width);
    SCRATCH_OF(features, width);
    if (pause < 0)
        TAKES(risq_live_peek(f->caller, live, &event, 1, &score, NULL));
    if (TAKES(risq_live_score(f->caller, live, &event, 1, &score, features)) && pause == 0)
        TAKES(risq_live_reasons(f->caller, live, features, 1, MOST_REASONS, places, contributions));

    const risq_value report[] = {
        {risq_live_id(live), RISQ_INT64, .integer = PAYMENT_ROWS - 1 - below(from, 8)},
        {"fraud", RISQ_INT64, .integer = below(from, 2)},
        {"verdict", RISQ_TEXT, .text = "stolen"}};
    TAKES(risq_live_update(f->caller, live, &(risq_event){report, COUNT_OF(report)}, 1, NULL));
    for (int64_t i = 0; i < source_count; i++) {
        fields = risq_live_source_fields(live, sources[i].name, &count);
        event = draw_event(f, from, time, fields, count);
        TAKES(risq_live_observe_source(f->caller, live, sources[i].name, &event, 1));
    }
}

/* Ties, late events, and gaps that empty the windows and settle their rows. */
void use_live(const fuzzing *f, risq_live *live)
{
    static const int64_t pauses[] = {0, 1, -2, 2, 20, 700, 1, -1, 4000000, 3};
    source from = {11, .drawn = PAYMENT_ROWS, .users = 3, .time_step = SECOND};
    risq_bytes *snapshot;
    for (int i = 0; i < COUNT_OF(pauses); i++)
        take_a_step(f, &from, live, pauses[i] * SECOND);
    MUST_MAKE(snapshot, risq_live_to_bytes(f->caller, live, &snapshot));
    MUST_MAKE(live, risq_live_from_bytes(f->caller, risq_bytes_data(snapshot),
                                         risq_bytes_size(snapshot), &live));
    take_a_step(f, &from, live, SECOND);
}
