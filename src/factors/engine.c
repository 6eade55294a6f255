#include "factors/engine.h"

#include <stdio.h>

#include "factors/run.h"

enum {
    MOST_IN_GRAPH = 1024, /* factors */
    LEAST_IN_WAVE = 12,   /* steps, so that those which read one array do so together */
    MOST_IN_WAVE = 2048,  /* steps */
    /* Cells in a wave of steps: enough to fill a card, or to repay waking the host's threads. */
    CARD_WAVE_CELLS = 1 << 27,
    HOST_WAVE_CELLS = 1 << 21
};
#define USUAL_MEMORY (INT64_C(4) << 30)

typedef struct factor_job {
    risq_context *context;
    const risq_panel *panel;
    const factor_request *request;
    plan_output output;
    int64_t most_arrays;
    int32_t batch_size;
    int32_t wave;
} factor_job;

static risq_status parse_factors(const factor_job *job, int64_t first, factor_plan *plan)
{
    risq_context *context = job->context;
    const factor_request *request = job->request;
    graph *parsed;
    binding *bound;
    route *routes;
    TRY(graph_create(context, &parsed));
    parsed->symbol = job->panel->info.symbol;
    parsed->full_windows = request->full_windows;
    for (int64_t i = first; i < MIN(first + MOST_IN_GRAPH, request->count); i++) {
        char title[MESSAGE_SIZE / 8];
        if (request->names)
            snprintf(title, sizeof title, "factor \"%.200s\"", request->names[i]);
        else
            snprintf(title, sizeof title, "factor %lld", (long long)i + 1);
        if (!request->texts[i])
            return FAIL(context, RISQ_INVALID, "%s has no expression", title);
        TRY(graph_parse(context, parsed, title, request->texts[i]));
    }
    TRY(bind_graph(context, parsed, job->panel->table, false, NULL, &bound));
    TRY(route_nodes(context, job->panel, bound, &routes));
    *plan = (factor_plan){.panel = job->panel, .graph = parsed, .routes = routes};
    return RISQ_OK;
}

static risq_status size_batches(factor_job *job)
{
    risq_context *context = job->context;
    const factor_request *request = job->request;
    const int64_t cells = MAX(job->panel->cells, 1), array = cells * (int64_t)sizeof(float);
    const int64_t arrays_a_factor = 8; /* seldom more */
    int64_t limit = request->memory_limit ? request->memory_limit : USUAL_MEMORY;
    int64_t spare;
    TRY(room_for(context, MIN(request->count, MOST_IN_GRAPH) * arrays_a_factor * array, &spare));
    job->most_arrays = MIN(limit, spare / 2) / array;
    int64_t size = request->output ? MOST_IN_GRAPH : job->most_arrays / 2;
    int64_t wave = (context->on.multiprocessors ? CARD_WAVE_CELLS : HOST_WAVE_CELLS) / cells;
    wave = MAX(wave, LEAST_IN_WAVE);
    size = MIN(size, request->most_in_batch ? request->most_in_batch : size);
    job->batch_size = (int32_t)MAX(MIN(size, MOST_IN_GRAPH), 1);
    job->wave = (int32_t)MAX(MIN(MIN(wave, MOST_IN_WAVE), job->most_arrays / 4), 1);
    return RISQ_OK;
}

/* For as many of a graph's factors from `first` on as the memory allows. */
static risq_status plan_batch(factor_job *job, const factor_plan *parsed, int32_t first,
                              factor_plan *plan, int32_t *count)
{
    for (;;) {
        scope_mark mark = scope_open(job->context);
        *plan = *parsed;
        *count = MIN(job->batch_size, parsed->graph->expression_count - first);
        TRY(plan_steps(job->context, plan, first, *count, job->output.places != NULL));
        TRY(arrange_steps(job->context, plan, job->wave));
        if (*count == 1 || plan->slots + (job->request->output ? 0 : *count) <= job->most_arrays)
            return RISQ_OK;
        job->batch_size = *count / 2;
        scope_close(job->context, mark);
    }
}

static risq_status compute_graph(factor_job *job, const factor_plan *parsed)
{
    risq_context *context = job->context;
    const factor_request *request = job->request;
    plan_output *output = &job->output;
    for (int32_t first = 0, count; first < parsed->graph->expression_count; first += count) {
        scope_mark mark = scope_open(context);
        factor_plan plan;
        TRY(plan_batch(job, parsed, first, &plan, &count));
        if (request->output)
            output->values = request->output + output->done * output->size;
        else
            TRY(SCRATCH(context, output->values, count * output->size));
        scope_mark intermediates = scope_open(context);
        if (output->size > 0)
            TRY(run_plan(context, &plan, *output));
        scope_close(context, intermediates);
        if (request->consume)
            TRY(request->consume(context, request->state,
                                 &(factor_batch){output->done, count, output->values}));
        output->done += count;
        scope_close(context, mark);
    }
    return RISQ_OK;
}

risq_status compute_factors(risq_context *context, const risq_panel *panel,
                            const factor_request *request)
{
    factor_job job = {context, panel, request,
                      .output = {.size = panel->cells,
                                 .places = panel->place_of_cell,
                                 .total = request->reports_progress ? request->count : 0}};
    int64_t graphs = ceiling_division(request->count, MOST_IN_GRAPH);
    scope_mark mark = scope_open(context);
    factor_plan *parsed;
    TRY(HOST_SCRATCH(context, parsed, graphs));
    for (int64_t i = 0; i < graphs; i++)
        TRY(parse_factors(&job, i * MOST_IN_GRAPH, &parsed[i]));
    if (request->by_row && !panel->is_grid) {
        job.output.size = panel->info.rows;
        TRY(list_row_places(context, panel, &job.output.places));
    }
    TRY(size_batches(&job));
    for (int64_t i = 0; i < graphs; i++)
        TRY(compute_graph(&job, &parsed[i]));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status compute_factor(risq_context *context, const risq_panel *panel, const char *name,
                           const char *text, bool full_windows, float **values)
{
    TRY(SCRATCH(context, *values, panel->cells));
    return compute_factors(context, panel,
                           &(factor_request){.texts = &text,
                                             .names = &name,
                                             .count = 1,
                                             .full_windows = full_windows,
                                             .output = *values});
}
