#include "bins/sample.h"

#include "bins/ops.h"
#include "core/sharing.h"

risq_status sample_create(risq_context *context, const char *const *names, int64_t width,
                          int64_t population, bin_sample *sample)
{
    int64_t size = MIN(population, SAMPLE_ROWS);
    const risq_frame *numbered;
    risq_frame *named;
    void *values;
    TRY(frame_of_matrix(context, RISQ_FLOAT64, size, width, &numbered, &values));
    TRY(frame_create(context, size, context->device, &named));
    for (int64_t i = 0; i < width; i++)
        TRY(frame_add(context, named, names[i], numbered->columns[i]));
    *sample = (bin_sample){named, values, population};
    return fill_memory(context, values, 0, size * width * (int64_t)sizeof(double));
}

risq_status sample_add(risq_context *context, const bin_sample *sample, const feature_rows *source,
                       int64_t first, const int32_t *numbers)
{
    return RUN(context, bins, copy_drawn_rows, .views = source->views, .rows = source->rows,
               .numbers = numbers, .first = first, .population = sample->population,
               .size = sample->frame->rows, .features = sample->frame->width,
               .values = sample->values, .count = source->count);
}

risq_status sample_cuts(risq_context *context, const bin_sample *sample,
                        const int32_t *category_counts, int max_bin, bin_cuts *cuts)
{
    const risq_frame *frame = sample->frame;
    feature_rows source;
    TRY(merge_over_workers(context, sample->values,
                           frame->rows * frame->width * (int64_t)sizeof(double)));
    TRY(feature_rows_of(context, frame, NULL, frame->rows, &source));
    source.is_sample = frame->rows < sample->population;
    return choose_cuts(context, &source, category_counts, max_bin, cuts);
}
