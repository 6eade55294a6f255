#include "features/sweep.h"

#include "features/passes/outputs.h"
#include "features/passes/run.h"
#include "features/passes/trays.h"
#include "features/pieces.h"
#include "features/sources.h"

struct sweep {
    const pass_plan *plan;     /* NULL without features */
    const risq_frame **tables; /* with the outputs of the passes so far */
    const pass_run *last;
};

risq_status features_fit_in(risq_context *context, const risq_features *features,
                            const risq_frame *events, const risq_source *sources,
                            int64_t source_count, int64_t room, bool *fits)
{
    scope_mark mark = scope_open(context);
    const risq_frame **tables;
    piece_plan plan;
    TRY(arrange_tables(context, features, events, sources, source_count, &tables));
    TRY(plan_pieces_in(context, features, tables, context->device, room, &plan));
    *fits = works_well(context, &plan);
    scope_close(context, mark);
    return RISQ_OK;
}

/* What computing all at once would say of names, types, times and keys, in the same order. */
static risq_status review(risq_context *context, const risq_features *features,
                          const risq_frame *const *tables)
{
    risq_device device = context->device;
    scope_mark mark = scope_open(context);
    binding *bound;
    TRY(use_device(context, RISQ_HOST));
    TRY(bind_tables(context, features->graph, tables, features->may_be_text, NULL, &bound));
    if (features->has_windows) {
        timeline *lines;
        schedule order;
        TRY(make_timelines(context, features, bound, &lines));
        review_sources(context, features, lines);
        TRY(schedule_windows(context, features->graph, all_expressions(features->graph), &order));
        review_keys(context, bound, &order);
    }
    scope_close(context, mark);
    return use_device(context, device);
}

/* With `carries`, the features of earlier passes go along as extras. */
static risq_status prepare_input(risq_context *context, const sweep *s, int32_t number,
                                 bool carries, pass_input *input)
{
    const pass *step = &s->plan->passes[number];
    risq_frame **tables;
    const char **extras;
    TRY(HOST_SCRATCH(context, tables, step->table_count));
    TRY(HOST_SCRATCH(context, extras, s->plan->features->count));
    for (int32_t table = 0; table < step->table_count; table++)
        TRY(narrow_table(context, step, table, s->tables[step->tables[table]], &tables[table]));
    *input = (pass_input){step, (const risq_frame *const *)tables, .extras = extras};
    for (int64_t i = 0; i < s->plan->features->count && carries; i++) {
        const char *name = s->plan->kept_names[i];
        const risq_column *finished = frame_find(s->tables[EVENTS_TABLE], name);
        if (finished) {
            TRY(frame_add(context, tables[EVENTS_TABLE], name, finished));
            extras[input->extra_count++] = name;
        }
    }
    return RISQ_OK;
}

static risq_status run_and_keep(risq_context *context, sweep *s, int32_t number)
{
    const risq_frame **asking = &s->tables[s->plan->passes[number].tables[EVENTS_TABLE]];
    const risq_frame *outputs;
    pass_input input;
    TRY(prepare_input(context, s, number, false, &input));
    TRY(run_whole(context, &input, &outputs));
    return frame_overlay(context, *asking, outputs, asking);
}

/* All but the last pass. */
static risq_status start_sweep(risq_context *context, const risq_features *features,
                               const risq_frame *const *tables, sweep *s)
{
    TRY(review(context, features, tables));
    TRY(plan_passes(context, features, &s->plan));
    TRY(HOST_SCRATCH(context, s->tables, features->source_count + 1));
    for (int64_t table = 0; table <= features->source_count; table++)
        s->tables[table] = tables[table];
    for (int32_t i = 0; i + 1 < s->plan->count; i++)
        TRY(run_and_keep(context, s, i));
    return RISQ_OK;
}

risq_status sweep_create(risq_context *context, const risq_features *features,
                         const risq_frame *events, const risq_source *sources, int64_t source_count,
                         sweep_reserve reserve, const sweep **created)
{
    sweep *made;
    const risq_frame **tables;
    pass_input input = {0};
    TRY(HOST_SCRATCH(context, made, 1));
    if (features) {
        TRY(arrange_tables(context, features, events, sources, source_count, &tables));
        TRY(start_sweep(context, features, tables, made));
        TRY(prepare_input(context, made, made->plan->count - 1, true, &input));
    } else {
        risq_frame *bare;
        TRY(frame_create(context, events->rows, RISQ_HOST, &bare));
        TRY(HOST_SCRATCH(context, tables, 1));
        tables[EVENTS_TABLE] = bare;
        input.tables = tables;
    }
    input.reserve = reserve;
    *created = made;
    return run_create(context, &input, &made->last);
}

typedef struct visit {
    const pass_plan *plan;
    sweep_visitor *visitor;
    void *state;
} visit;

static risq_status name_and_visit(risq_context *context, const swept_piece *swept, void *state)
{
    const visit *v = state;
    swept_piece named = *swept;
    if (v->plan)
        TRY(name_features(context, v->plan, swept->features, &named.features));
    return v->visitor(context, &named, v->state);
}

risq_status sweep_features(risq_context *context, const sweep *planned, sweep_visitor *visitor,
                           void *state)
{
    return run_visit(context, planned->last, name_and_visit,
                     &(visit){planned->plan, visitor, state});
}

risq_status sweep_to_host(risq_context *context, const risq_features *features,
                          const risq_frame *const *tables, const risq_frame **result)
{
    scope_mark mark = scope_open(context);
    sweep s;
    TRY(start_sweep(context, features, tables, &s));
    TRY(run_and_keep(context, &s, s.plan->count - 1));
    TRY(name_features(context, s.plan, s.tables[EVENTS_TABLE], result));
    return scope_close_around(context, mark, *result);
}

risq_status fetch_rows(risq_context *context, const risq_frame *frame, const int32_t *rows,
                       int64_t count, int64_t first, const risq_frame **fetched)
{
    risq_device device = context->device;
    if (frame->width == 0) {
        risq_frame *bare;
        TRY(frame_create(context, count, device, &bare));
        *fetched = bare;
        return RISQ_OK;
    }
    TRY(use_device(context, RISQ_HOST));
    if (first > 0) {
        int32_t *shifted;
        TRY(SCRATCH(context, shifted, count));
        for (int64_t i = 0; i < count; i++)
            shifted[i] = (int32_t)(rows[i] - first);
        rows = shifted;
    }
    TRY(take_listed(context, frame, (row_list){rows, count}, &frame));
    TRY(use_device(context, device));
    return frame_move(context, frame, device, fetched);
}
