#include "linear/terms.h"

#include "column/sparse.h"
#include "linear/ops.h"

risq_status list_terms(risq_context *context, void *owner, int32_t features,
                       const int32_t *categories, const int32_t *flags, term_list *list)
{
    *list = (term_list){.features = features};
    TRY(OWNED_ARRAY(context, owner, list->layout, features));
    int64_t count = 0;
    for (int32_t feature = 0; feature < features; feature++) {
        feature_terms own = {0, categories ? categories[feature] : 0, flags && flags[feature]};
        list->layout[feature] = own;
        list->layout[feature].first = (int32_t)count;
        count += (int64_t)flag_place(&own) + own.has_flag;
    }
    if (count > RISQ_MOST_COEFFICIENTS)
        return FAIL(context, RISQ_INVALID,
                    "the features make %lld terms, with one for each category, and the limit is "
                    "%d. Select fewer, or encode texts that have many values as numbers.",
                    (long long)count, RISQ_MOST_COEFFICIENTS);
    TRY(OWNED_ARRAY(context, owner, list->items, count));
    for (int32_t feature = 0; feature < features; feature++) {
        const feature_terms *own = &list->layout[feature];
        if (!own->categories)
            list->items[list->count++] = (risq_linear_term){feature, RISQ_TERM_VALUE};
        for (int32_t category = 0; category < own->categories; category++)
            list->items[list->count++] = (risq_linear_term){feature, category};
        if (own->has_flag)
            list->items[list->count++] = (risq_linear_term){feature, RISQ_TERM_MISSING};
    }
    return RISQ_OK;
}

risq_status cells_of_frame(risq_context *context, const risq_frame *frame, feature_cells *cells)
{
    *cells = (feature_cells){0};
    if (!frame->sparse)
        return upload_views(context, frame, NULL, frame->width, &cells->views);
    cells->sparse = sparse_view_of(frame->sparse);
    cells->absent = frame->sparse->absent;
    return RISQ_OK;
}

risq_status refuse_bad_numbers(risq_context *context, const term_list *terms,
                               const risq_frame *frame, const int32_t *rows, int64_t count)
{
    feature_cells cells;
    const feature_terms *layout;
    uint64_t lanes[REDUCTION_LANES];
    TRY(cells_of_frame(context, frame, &cells));
    TRY(UPLOAD(context, layout, terms->layout, terms->features));
    REDUCE(context, lanes, linear, find_bad_number, .cells = cells, .layout = layout,
           .features = terms->features, .rows = rows, .count = count);
    if (!lanes[0])
        return RISQ_OK;
    uint64_t cell = ~lanes[0];
    return FAIL_AT_ROW(
        context, (cell >> FEATURE_BITS),
        "Input X contains NaN, a null or infinity: column \"%.200s\", row {row}. Fill it, "
        "as SimpleImputer does, or fit with missing=\"indicator\".",
        frame->names[cell & ((1 << FEATURE_BITS) - 1)]);
}
