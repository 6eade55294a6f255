/* The calls on nearest neighbours that other models do not have. */
#include "model/calibration.h"
#include "model/matrix_fit.h"
#include "neighbors/nearest.h"

static risq_status with_options(risq_context *context, const risq_model *model, const void *options,
                                risq_model **changed)
{
    TRY(require_kind(context, model, &neighbors_kind));
    TRY(require_uncalibrated(context, model, "take other options"));
    const matrix_fit *old = model->fitted;
    matrix_fit *fit;
    risq_model *made;
    TRY(matrix_fit_create(context, &neighbors_kind, options, &fit));
    const risq_neighbors_options *before = old->options, *after = fit->options;
    if (after->task != before->task || after->num_class != before->num_class)
        return FAIL(context, RISQ_INVALID, "task and num_class can change only by a new fit");
    for (int i = 0; i < old->count; i++)
        TRY(matrix_fit_add(context, fit, old->names[i], &old->matrices[i]));
    TRY(model_create(context, &neighbors_kind, options, model->schema, &made));
    TRY(model_set_classes(context, made, model->classes));
    TRY(model_set_notes(context, made, model->notes, model->note_count));
    TRY(model_set_fitted(context, made, fit));
    return hand_over(context, made, changed);
}

risq_status risq_neighbors_with_options(risq_context *context, const risq_model *model,
                                        const risq_neighbors_options *options, risq_model **changed)
{
    return PUBLIC_CALL(context, with_options(context, model, options, changed));
}

typedef struct search {
    const risq_neighbors_options *options;
    dense_matrix points;
    dense_matrix given;
    const dense_matrix *queries; /* `given`, or NULL */
    risq_device home;            /* of the results */
} search;

static risq_status begin_search(risq_context *context, const risq_model *model,
                                const risq_frame *queries, search *s)
{
    TRY(require_kind(context, model, &neighbors_kind));
    const dense_matrix *points = matrix_named(model->fitted, "points");
    *s = (search){model->options, .home = queries ? queries->device : points->storage->device};
    TRY(choose_device(
        context, s->home == RISQ_HOST ? points->storage->device : s->home,
        search_seconds(points->rows, queries ? queries->rows : points->rows, points->width)));
    if (queries) {
        TRY(model_read_features(context, model, queries, &queries));
        TRY(matrix_of_frame(context, queries, &s->given));
        s->queries = &s->given;
    }
    return matrix_fit_fetch(context, model->fitted, "points", &s->points);
}

static risq_status find(risq_context *context, const risq_model *model, const risq_frame *queries,
                        int64_t count, risq_frame **rows, risq_frame **distances)
{
    REQUIRE(context, rows);
    REQUIRE(context, distances);
    search s;
    const risq_frame *found, *measured;
    TRY(begin_search(context, model, queries, &s));
    TRY(tabulate_nearest(context, &s.points, s.queries, (risq_distance)s.options->metric,
                         count ? count : s.options->n_neighbors, &found, &measured));
    TRY(frame_move(context, found, s.home, &found));
    TRY(frame_move(context, measured, s.home, &measured));
    TRY(hand_over(context, found, rows));
    return hand_over(context, measured, distances);
}

risq_status risq_neighbors_find(risq_context *context, const risq_model *model,
                                const risq_frame *queries, int64_t count, risq_frame **rows,
                                risq_frame **distances)
{
    return PUBLIC_CALL(context, find(context, model, queries, count, rows, distances));
}

static risq_status within(risq_context *context, const risq_model *model, const risq_frame *queries,
                          double radius, risq_frame **pairs, risq_column **starts)
{
    REQUIRE(context, pairs);
    REQUIRE(context, starts);
    if (!(radius >= 0))
        return FAIL(context, RISQ_INVALID, "radius must be 0 or more, not %g", radius);
    search s;
    const risq_frame *found;
    const risq_column *places;
    TRY(begin_search(context, model, queries, &s));
    TRY(find_within(context, &s.points, s.queries, (risq_distance)s.options->metric, radius, &found,
                    &places));
    TRY(frame_move(context, found, s.home, &found));
    TRY(column_move(context, places, s.home, &places));
    TRY(hand_over(context, found, pairs));
    return hand_over(context, places, starts);
}

risq_status risq_neighbors_within(risq_context *context, const risq_model *model,
                                  const risq_frame *queries, double radius, risq_frame **pairs,
                                  risq_column **starts)
{
    return PUBLIC_CALL(context, within(context, model, queries, radius, pairs, starts));
}
