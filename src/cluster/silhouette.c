#include "cluster/weights.h"
#include "core/options.h"
#include "frame/distinct.h"
#include "frame/group.h"
#include "frame/known_values.h"
#include "primitives/primitives.h"
#include "primitives/sketch.h"
#include "risq/cluster.h"

static const risq_option silhouette_options[] = {
    CHOICE_OPTION(risq_silhouette_options, metric, RISQ_EUCLIDEAN, distance_names),
    INTEGER_OPTION(risq_silhouette_options, sample_size, 0, 0, INT64_MAX),
    INTEGER_OPTION(risq_silhouette_options, random_state, 0, 0, INT64_MAX),
};

static const risq_option_table silhouette_table = {
    sizeof(risq_silhouette_options), COUNT_OF(silhouette_options), silhouette_options};

static const double CELL_SECONDS = 2e-10; /* of a pair, on one core */

void risq_silhouette_defaults(risq_silhouette_options *options, size_t size)
{
    risq_options_defaults(&silhouette_table, options, size);
}

static risq_status number_clusters(risq_context *context, const risq_column *labels, silhouettes *s,
                                   int *bits)
{
    const risq_column *values;
    const dictionary *texts;
    risq_column *numbers;
    key_survey survey;
    if (labels->rows != s->set.matrix.rows)
        return FAIL(context, RISQ_INVALID, "there are %lld labels for %lld rows",
                    (long long)labels->rows, (long long)s->set.matrix.rows);
    TRY(column_move(context, labels, context->device, &labels));
    TRY(locate(context, distinct_values(context, labels, &values), "labels"));
    TRY(spell_values(context, values, &texts));
    TRY(match_values(context, labels, texts, RISQ_INT32, &numbers));
    TRY(survey_key(context, numbers, &survey));
    if (survey.first_missing >= 0)
        return FAIL_AT_ROW(context, survey.first_missing, "the label of row {row} is missing");
    s->labels = numbers->view;
    *bits = bit_length((uint64_t)values->rows);
    return RISQ_OK;
}

/* Lists the rows, or a sample of them, by cluster. */
static risq_status sort_by_cluster(risq_context *context, const risq_silhouette_options *options,
                                   int bits, silhouettes *s)
{
    key_rows_args order = {.weights = {.rows = s->set.matrix.rows},
                           .seed = (uint64_t)options->random_state,
                           .purpose = RANDOM_SILHOUETTE};
    if (s->places < order.weights.rows) {
        TRY(sort_keyed_rows(context, &order));
    } else {
        TRY(SCRATCH(context, order.rows, s->places));
        TRY(enumerate_rows(context, order.rows, s->places));
    }
    s->rows = order.rows;
    s->count = s->places;
    TRY(SCRATCH(context, s->clusters, s->places));
    TRY(RUN_WITH(context, cluster, key_clusters, s));
    return sort_pairs(context, s->clusters, order.rows, s->places, bits);
}

static risq_status lay_out(risq_context *context, silhouettes *s)
{
    uint64_t clusters;
    s->count = ceiling_division(s->places, BAND_PLACES) * BAND_PLACES;
    TRY(SCRATCH(context, s->cells, s->count * s->set.matrix.width));
    TRY(SCRATCH(context, s->zero_gaps, s->count));
    TRY(ZEROED_SCRATCH(context, s->result, REDUCTION_LANES));
    TRY(RUN_WITH(context, cluster, lay_out_bands, s));
    TRY(DOWNLOAD(context, &clusters, s->result, 1));
    if (clusters < 2 || (int64_t)clusters >= s->places)
        return FAIL(context, RISQ_INVALID,
                    "the number of labels is %lld, and a silhouette needs from 2 to one less than "
                    "the %lld rows",
                    (long long)clusters, (long long)s->places);
    return RISQ_OK;
}

/* In runs, between which the caller may cancel. */
static risq_status score_in_runs(risq_context *context, silhouettes *s)
{
    enum { BANDS_PER_THREAD = 16, BANDS_PER_MULTIPROCESSOR = 64 };
    const executor *on = &context->on;
    int64_t run = (int64_t)BAND_PLACES * MAX(on->threads * BANDS_PER_THREAD,
                                             on->multiprocessors * BANDS_PER_MULTIPROCESSOR);
    for (s->first = 0; s->first < s->places; s->first += run) {
        s->count = MIN(run, s->places - s->first);
        TRY(report_progress(context, "rows", s->first, s->places));
        TRY(RUN_WITH(context, cluster, find_silhouettes, s));
        TRY(wait_for_device(context));
    }
    return RISQ_OK;
}

static risq_status silhouette(risq_context *context, const risq_frame *features,
                              const risq_column *labels, const void *given, double *mean,
                              risq_column **values)
{
    REQUIRE(context, features);
    REQUIRE(context, labels);
    REQUIRE(context, mean);
    TRY(options_copy(context, scope_owner(context), &silhouette_table, given, &given));
    const risq_silhouette_options *options = given;
    int64_t rows = features->rows;
    silhouettes s = {.places = options->sample_size ? MIN(options->sample_size, rows) : rows};
    risq_device home = features->device;
    dense_matrix points;
    risq_column *by_row;
    int bits;
    TRY(choose_device(context, home,
                      CELL_SECONDS * (double)s.places * (double)s.places *
                          (double)features->width));
    TRY(frame_move(context, features, context->device, &features));
    TRY(matrix_of_frame(context, features, &points));
    TRY(make_point_set(context, reals_of(&points), (risq_distance)options->metric, &s.set));
    TRY(number_clusters(context, labels, &s, &bits));
    TRY(sort_by_cluster(context, options, bits, &s));
    TRY(lay_out(context, &s));

    TRY(SCRATCH(context, s.values, s.places));
    TRY(column_allocate(context, RISQ_FLOAT64, rows, &by_row));
    s.values_by_row = by_row->values->memory;
    TRY(RUN(context, cluster, blank_values, .values = s.values_by_row, .count = rows));
    TRY(score_in_runs(context, &s));
    TRY(weighted_total(context, &(weighted_rows){.rows = s.places}, s.values, mean));
    *mean /= (double)s.places;
    const risq_column *moved;
    if (!values)
        return RISQ_OK;
    TRY(column_move(context, by_row, home, &moved));
    return hand_over(context, moved, values);
}

risq_status risq_silhouette(risq_context *context, const risq_frame *features,
                            const risq_column *labels, const risq_silhouette_options *options,
                            double *mean, risq_column **values)
{
    return PUBLIC_CALL(context, silhouette(context, features, labels, options, mean, values));
}
