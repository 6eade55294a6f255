/* The public call: all the factors, as one frame. */
#include "risq/factors.h"

#include "core/checks.h"
#include "factors/engine.h"

void risq_factors_defaults(risq_factors_options *options, size_t size)
{
    write_sized(options, size, &(risq_factors_options){.dense = false}, sizeof *options);
}

risq_status list_factors(risq_context *context, const risq_named_text *factors, int64_t count,
                         factor_request *request)
{
    if (count < 1 || count > RISQ_MOST_FEATURES)
        return FAIL(context, RISQ_INVALID, "there must be from 1 to %d factors, not %lld",
                    RISQ_MOST_FEATURES, (long long)count);
    REQUIRE(context, factors);
    const char **names, **texts;
    dictionary *seen;
    TRY(HOST_SCRATCH(context, names, count));
    TRY(HOST_SCRATCH(context, texts, count));
    TRY(dictionary_create(context, &seen));
    for (int64_t i = 0; i < count; i++) {
        int32_t code;
        REQUIRE(context, factors[i].name);
        names[i] = factors[i].name;
        texts[i] = factors[i].text;
        TRY(dictionary_add(context, seen, names[i], (int64_t)strlen(names[i]), &code));
        if (code != i)
            return FAIL(context, RISQ_INVALID, "factor \"%.200s\" is defined twice", names[i]);
    }
    request->names = names;
    request->texts = texts;
    request->count = count;
    return RISQ_OK;
}

/* A frame whose columns lie one after another in `values`, on the panel's home. */
static risq_status make_result(risq_context *context, const risq_panel *panel,
                               const factor_request *request, risq_frame **frame, float **values)
{
    int64_t rows = request->by_row ? panel->info.rows : panel->cells;
    buffer *all;
    TRY(use_device(context, panel->home));
    TRY(buffer_create(context, request->count * rows * (int64_t)sizeof **values, &all));
    TRY(frame_create(context, rows, panel->home, frame));
    for (int64_t i = 0; i < request->count; i++) {
        risq_column *column;
        TRY(column_in_matrix(context, all, i * rows, 1, RISQ_FLOAT32, rows, &column));
        TRY(frame_add(context, *frame, request->names[i], column));
    }
    *values = all->memory;
    return use_device(context, panel->info.device);
}

typedef struct destination {
    risq_device device;
    float *values;
    int64_t rows;
} destination;

static risq_status send_home(risq_context *context, void *state, const factor_batch *batch)
{
    const destination *home = state;
    risq_device here = context->device;
    float *target = home->values + batch->first * home->rows;
    int64_t size = batch->count * home->rows * (int64_t)sizeof *target;
    buffer *copy;
    if (home->device == RISQ_HOST)
        return download(context, target, batch->values, size);
    TRY(transfer_bytes(context, batch->values, size, here, home->device, &copy));
    TRY(copy_memory(context, target, copy->memory, size));
    return use_device(context, here);
}

static risq_status compute(risq_context *context, const risq_panel *panel,
                           const risq_named_text *factors, int64_t count,
                           const risq_factors_options *given, risq_frame **result)
{
    risq_factors_options options = {.size = sizeof options};
    TRY(read_sized(context, given, &options, sizeof options));
    TRY(enter_panel(context, panel));
    TRY(check_between(context, "memory_limit", options.memory_limit, 0, INT64_MAX));
    risq_frame *made;
    destination home = {.device = panel->home};
    factor_request request = {.full_windows = options.full_windows,
                              .memory_limit = options.memory_limit,
                              .by_row = !options.dense,
                              .reports_progress = true,
                              .state = &home};
    TRY(list_factors(context, factors, count, &request));
    TRY(make_result(context, panel, &request, &made, &home.values));
    home.rows = made->rows;
    if (panel->home == panel->info.device)
        request.output = home.values;
    else
        request.consume = send_home;
    TRY(compute_factors(context, panel, &request));
    return hand_over(context, made, result);
}

risq_status risq_factors_compute(risq_context *context, const risq_panel *panel,
                                 const risq_named_text *factors, int64_t count,
                                 const risq_factors_options *options, risq_frame **result)
{
    return PUBLIC_CALL(context, compute(context, panel, factors, count, options, result));
}
