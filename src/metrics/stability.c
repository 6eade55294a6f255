/* The population stability index. */
#include <stdlib.h>

#include "core/names.h"
#include "frame/distinct.h"
#include "frame/known_values.h"
#include "metrics/parts.h"
#include "primitives/primitives.h"

enum { MOST_RANGES = 1000, MOST_CATEGORIES = 256 };

/* A batch's sort takes 24 bytes a cell, and its bins should fit a tally's cache. */
enum { BATCH_CELLS = 1 << 24, BATCH_WIDTH = 128 };

static const double LEAST_SHARE = 1e-4;

static const char RANGE[] = "range", CATEGORY[] = "category", OTHER[] = "other",
                  MISSING[] = "missing";

/* A baseline's columns, on the host. */
typedef struct bin_list {
    const char **features;
    const char **kinds;
    const char **categories;
    double *uppers;
    double *shares;
    int64_t count;
} bin_list;

/* Columns on the current device, and their weights. */
typedef struct sample {
    const risq_frame *frame;
    targets_view targets;
} sample;

static risq_status begin_sample(risq_context *context, const risq_frame *frame,
                                const risq_column *weights, sample *s)
{
    TRY(require_dense(context, frame));
    if (frame->width == 0)
        return FAIL(context, RISQ_INVALID, "there are no columns");
    for (int64_t i = 0; i < frame->width; i++)
        if (type_is_time(frame->columns[i]->view.type))
            return FAIL(context, RISQ_INVALID,
                        "column \"%.200s\" holds times, and PSI needs numbers or text",
                        frame->names[i]);
    TRY(view_weights(context, weights, frame->rows, &s->targets));
    s->targets.weight_scale *= power_of_two(-bit_length((uint64_t)frame->rows));
    return frame_move(context, frame, context->device, &s->frame);
}

static int64_t batch_width(int64_t rows)
{
    return MIN(MAX(BATCH_CELLS / rows, 1), BATCH_WIDTH);
}

/* `columns` are on the host and `uploaded` is their copy. */
static column_batch batch_at(const binned_column *columns, const binned_column *uploaded,
                             int64_t first, int64_t count, int64_t rows)
{
    return (column_batch){.columns = uploaded + first,
                          .width = (uint32_t)MIN(batch_width(rows), count - first),
                          .rows = (uint32_t)rows,
                          .is_row_major = columns[first].view.stride > 1};
}

static risq_status pick_from_batch(risq_context *context, const sample *s, column_batch batch,
                                   int32_t bins, uint32_t *edges)
{
    scope_mark mark = scope_open(context);
    int64_t cells = (int64_t)batch.width * batch.rows;
    uint64_t *keys, *before = NULL;
    int32_t *rows;
    TRY(SCRATCH(context, keys, cells));
    TRY(SCRATCH(context, rows, cells));
    TRY(RUN(context, curves, key_batch, .batch = batch, .targets = s->targets, .keys = keys,
            .rows = rows, .count = cells));
    TRY(sort_pairs(context, keys, rows, cells, 32 + bit_length(batch.width - 1)));
    if (s->targets.weights.values) {
        TRY(SCRATCH(context, before, cells + 1));
        TRY(RUN(context, curves, weigh_sorted, .targets = s->targets, .rows = rows,
                .weights = before, .count = cells));
        TRY(wide_prefix_sums(context, before, cells, 1));
    }
    TRY(RUN(context, curves, pick_quantiles, .keys = keys, .before = before, .rows = batch.rows,
            .bins = bins, .edges = edges, .count = (int64_t)batch.width * (bins - 1)));
    scope_close(context, mark);
    return check_cancelled(context);
}

/* [column of numbers][bins - 1], on the host. */
static risq_status find_quantiles(risq_context *context, const sample *s, int32_t bins,
                                  uint32_t **quantiles)
{
    int64_t rows = s->frame->rows, count = 0;
    binned_column *columns, *uploaded;
    uint32_t *edges;
    TRY(HOST_SCRATCH(context, columns, s->frame->width));
    for (int64_t i = 0; i < s->frame->width; i++)
        if (s->frame->columns[i]->view.type != RISQ_TEXT)
            columns[count++].view = s->frame->columns[i]->view;
    TRY(UPLOAD(context, uploaded, columns, count));
    TRY(SCRATCH(context, edges, count * (bins - 1)));
    for (int64_t first = 0; first < count; first += batch_width(rows))
        TRY(pick_from_batch(context, s, batch_at(columns, uploaded, first, count, rows), bins,
                            edges + first * (bins - 1)));
    TRY(HOST_SCRATCH(context, *quantiles, count * (bins - 1)));
    return DOWNLOAD(context, *quantiles, edges, count * (bins - 1));
}

static risq_status allocate_bins(risq_context *context, int64_t room, bin_list *list)
{
    *list = (bin_list){0};
    TRY(check_rows(context, room));
    TRY(HOST_SCRATCH(context, list->features, room));
    TRY(HOST_SCRATCH(context, list->kinds, room));
    TRY(HOST_SCRATCH(context, list->categories, room));
    TRY(HOST_SCRATCH(context, list->uppers, room));
    return HOST_SCRATCH(context, list->shares, room);
}

static void add_bin(bin_list *list, const char *feature, const char *kind, double upper)
{
    list->features[list->count] = feature;
    list->kinds[list->count] = kind;
    list->uppers[list->count++] = upper;
}

/* A value that is several quantiles also gets an edge just below it. Otherwise a flag that is
 * mostly 1 would have a single bin. */
static void add_ranges(bin_list *list, const char *feature, const uint32_t *quantiles,
                       int32_t count)
{
    float last = -INFINITY;
    for (int32_t i = 0; i < count && quantiles[i] != ORDERED_NAN; i++) {
        float edge = float_of_ordered(quantiles[i]);
        if (i + 1 < count && quantiles[i + 1] == quantiles[i])
            edge = nextafterf(edge, -INFINITY);
        if (edge > last && edge < INFINITY)
            add_bin(list, feature, RANGE, last = edge);
    }
    add_bin(list, feature, RANGE, INFINITY);
}

static int commonest_first(const void *a, const void *b)
{
    int64_t left = ((const text_count *)a)->rows, right = ((const text_count *)b)->rows;
    return left != right ? (left < right) - (left > right) : compare_bytes(a, b);
}

static risq_status add_categories(risq_context *context, bin_list *list, const char *feature,
                                  const risq_column *column, const risq_column *weights)
{
    text_count *texts;
    int32_t count;
    TRY(count_texts(context, column, weights, MOST_CATEGORIES, &texts, &count));
    qsort(texts, (size_t)count, sizeof *texts, commonest_first);
    count = MIN(count, MOST_CATEGORIES);
    qsort(texts, (size_t)count, sizeof *texts, compare_bytes);
    for (int32_t i = 0; i < count; i++) {
        TRY(text_of_bytes(context, texts[i].bytes, texts[i].size, &list->categories[list->count]));
        add_bin(list, feature, CATEGORY, the_nan());
    }
    add_bin(list, feature, OTHER, the_nan());
    return RISQ_OK;
}

static risq_status choose_bins(risq_context *context, const sample *s, const risq_column *weights,
                               int32_t bins, bin_list *list)
{
    const risq_frame *frame = s->frame;
    uint32_t *quantiles;
    int64_t room = 0;
    for (int64_t i = 0; i < frame->width; i++)
        room += frame->columns[i]->view.type == RISQ_TEXT ? MOST_CATEGORIES + 2 : bins + 1;
    TRY(allocate_bins(context, room, list));
    TRY(find_quantiles(context, s, bins, &quantiles));
    for (int64_t i = 0; i < frame->width; i++) {
        if (frame->columns[i]->view.type == RISQ_TEXT) {
            TRY(add_categories(context, list, frame->names[i], frame->columns[i], weights));
        } else {
            add_ranges(list, frame->names[i], quantiles, bins - 1);
            quantiles += bins - 1;
        }
        add_bin(list, frame->names[i], MISSING, the_nan());
    }
    return RISQ_OK;
}

/* The number of bins of the feature whose first is `first`. */
static int32_t bins_from(const bin_list *list, int64_t first)
{
    int64_t last = first;
    while (list->kinds[last] != MISSING)
        last++;
    return (int32_t)(last + 1 - first);
}

static risq_status bin_texts(risq_context *context, const bin_list *list, const risq_column *column,
                             binned_column *binned)
{
    TRY(column_as_text(context, column, &column));
    int32_t *table, entries = column->dictionary->count, other = binned->bins - 2;
    TRY(HOST_SCRATCH(context, table, entries));
    for (int32_t code = 0; code < entries; code++)
        table[code] = other;
    for (int32_t bin = 0; bin < other; bin++) {
        const char *text = list->categories[binned->first_bin + bin];
        int32_t code = dictionary_find(column->dictionary, text, (int64_t)strlen(text));
        if (code >= 0)
            table[code] = bin;
    }
    binned->view = column->view;
    return UPLOAD(context, binned->bin_of_code, table, entries);
}

static risq_status bin_column(risq_context *context, const bin_list *list,
                              const risq_column *column, binned_column *binned)
{
    if (list->kinds[binned->first_bin] != RANGE)
        return bin_texts(context, list, column, binned);
    /* With no edges there were no values, and so no telling what type they would have had. */
    if (column->view.type == RISQ_TEXT && binned->bins > 2)
        return FAIL(context, RISQ_INVALID, "it holds text, and numbers were expected");
    binned->view = column->view;
    return RISQ_OK;
}

/* The sample's share of the weight in each bin. It has the list's features, in their order. */
static risq_status measure_shares(risq_context *context, const bin_list *list, const sample *s,
                                  double *shares)
{
    int64_t rows = s->frame->rows, width = s->frame->width;
    uint32_t *keys, *edges;
    binned_column *columns, *uploaded;
    uint64_t *buckets, *sums, total = 0;
    TRY(HOST_SCRATCH(context, keys, list->count));
    for (int64_t bin = 0; bin < list->count; bin++)
        keys[bin] = ordered_float((float)list->uppers[bin]);
    TRY(UPLOAD(context, edges, keys, list->count));
    TRY(HOST_SCRATCH(context, columns, width));
    for (int32_t i = 0, first = 0; i < width; first += columns[i++].bins) {
        columns[i] = (binned_column){
            .edges = edges + first, .bins = bins_from(list, first), .first_bin = first};
        TRY(locate(context, bin_column(context, list, s->frame->columns[i], &columns[i]),
                   "column \"%.200s\"", s->frame->names[i]));
    }
    TRY(UPLOAD(context, uploaded, columns, width));
    TRY(ZEROED_SCRATCH(context, buckets, list->count));
    for (int64_t first = 0; first < width; first += batch_width(rows)) {
        column_batch batch = batch_at(columns, uploaded, first, width, rows);
        TRY(RUN(context, curves, weigh_bins, .batch = batch, .targets = s->targets,
                .buckets = buckets, .count = batch.width * rows));
    }
    TRY(HOST_SCRATCH(context, sums, list->count));
    TRY(DOWNLOAD(context, sums, buckets, list->count));
    for (int32_t bin = 0; bin < columns[0].bins; bin++)
        total += sums[bin];
    for (int64_t bin = 0; bin < list->count; bin++)
        shares[bin] = (double)sums[bin] / (double)total;
    return RISQ_OK;
}

/* These two are for the host as the current device. */
static risq_status add_texts(risq_context *context, risq_frame *frame, const char *name,
                             const char *const *texts)
{
    risq_column *column;
    TRY(column_of_texts(context, texts, frame->rows, &column));
    return frame_add(context, frame, name, column);
}

static risq_status add_reals(risq_context *context, risq_frame *frame, const char *name,
                             const double *values)
{
    risq_column *column;
    TRY(column_allocate(context, RISQ_FLOAT64, frame->rows, &column));
    TRY(copy_memory(context, column->values->memory, values,
                    frame->rows * (int64_t)sizeof *values));
    return frame_add(context, frame, name, column);
}

static risq_status frame_of_bins(risq_context *context, const bin_list *list, risq_frame **frame)
{
    TRY(frame_create(context, list->count, RISQ_HOST, frame));
    TRY(add_texts(context, *frame, "feature", list->features));
    TRY(add_texts(context, *frame, "kind", list->kinds));
    TRY(add_reals(context, *frame, "upper", list->uppers));
    TRY(add_texts(context, *frame, "category", list->categories));
    return add_reals(context, *frame, "expected", list->shares);
}

static risq_status psi_baseline(risq_context *context, const risq_frame *expected,
                                const risq_column *weights, int64_t bins, risq_frame **baseline)
{
    REQUIRE(context, expected);
    TRY(place_metric(context, expected->device, expected->rows * expected->width));
    if (bins < 2 || bins > MOST_RANGES)
        return FAIL(context, RISQ_INVALID, "there must be 2 to %d bins, not %lld", MOST_RANGES,
                    (long long)bins);
    risq_device device = context->device;
    sample s;
    bin_list list;
    risq_frame *made;
    if (weights)
        TRY(column_move(context, weights, device, &weights));
    TRY(begin_sample(context, expected, weights, &s));
    TRY(choose_bins(context, &s, weights, (int32_t)bins, &list));
    TRY(measure_shares(context, &list, &s, list.shares));
    TRY(use_device(context, RISQ_HOST));
    TRY(frame_of_bins(context, &list, &made));
    TRY(use_device(context, device));
    return hand_over(context, made, baseline);
}

/* NULL for a row that holds none. */
static risq_status read_texts(risq_context *context, const risq_frame *frame, const char *name,
                              const char **texts)
{
    const risq_column *column;
    const char **entries;
    TRY(frame_require(context, frame, name, &column));
    if (column->view.type != RISQ_TEXT)
        return RISQ_OK;
    TRY(dictionary_texts(context, column->dictionary, &entries));
    for (int64_t row = 0; row < frame->rows; row++)
        if (view_is_valid(&column->view, row))
            texts[row] = entries[view_integer(&column->view, row)];
    return RISQ_OK;
}

static risq_status read_reals(risq_context *context, const risq_frame *frame, const char *name,
                              double *values)
{
    const risq_column *column;
    TRY(frame_require(context, frame, name, &column));
    TRY(require_numbers(context, column, name, frame->rows));
    for (int64_t row = 0; row < frame->rows; row++)
        values[row] = view_real(&column->view, row);
    return RISQ_OK;
}

/* Whether a bin is whole, and may follow the one before it. */
static bool is_in_order(const bin_list *list, int64_t bin)
{
    const char *kind = list->kinds[bin], *previous = bin ? list->kinds[bin - 1] : MISSING;
    if (!list->features[bin] || !(list->shares[bin] >= 0 && list->shares[bin] <= 1) ||
        (previous != MISSING && !texts_agree(list->features[bin], list->features[bin - 1])))
        return false;
    if (kind == MISSING)
        return previous == RANGE || previous == OTHER;
    if (bin + 1 == list->count)
        return false;
    if (kind == RANGE)
        return previous == MISSING ||
               (previous == RANGE && list->uppers[bin] > list->uppers[bin - 1]);
    return (previous == MISSING || previous == CATEGORY) &&
           (kind == OTHER || (kind == CATEGORY && list->categories[bin]));
}

static risq_status read_baseline(risq_context *context, const risq_frame *baseline, bin_list *list)
{
    static const char *const kinds[] = {RANGE, CATEGORY, OTHER, MISSING};
    TRY(require_dense(context, baseline));
    TRY(frame_move(context, baseline, RISQ_HOST, &baseline));
    TRY(allocate_bins(context, baseline->rows, list));
    list->count = baseline->rows;
    TRY(read_texts(context, baseline, "feature", list->features));
    TRY(read_texts(context, baseline, "kind", list->kinds));
    TRY(read_texts(context, baseline, "category", list->categories));
    TRY(read_reals(context, baseline, "upper", list->uppers));
    TRY(read_reals(context, baseline, "expected", list->shares));
    for (int64_t bin = 0; bin < list->count; bin++) {
        for (int i = 0; i < COUNT_OF(kinds); i++)
            if (texts_agree(list->kinds[bin], kinds[i]))
                list->kinds[bin] = kinds[i];
        if (!is_in_order(list, bin))
            return FAIL(context, RISQ_INVALID, "row %lld is not a bin that can follow the others",
                        (long long)bin + 1);
    }
    return RISQ_OK;
}

static risq_status select_features(risq_context *context, const bin_list *list,
                                   const risq_frame *actual, risq_frame **selected)
{
    TRY(require_dense(context, actual));
    TRY(frame_create(context, actual->rows, actual->device, selected));
    for (int64_t first = 0; first < list->count; first += bins_from(list, first)) {
        const risq_column *column;
        TRY(frame_require(context, actual, list->features[first], &column));
        TRY(frame_add(context, *selected, list->features[first], column));
    }
    return RISQ_OK;
}

static double psi_term(double expected, double actual)
{
    expected = MAX(expected, LEAST_SHARE);
    actual = MAX(actual, LEAST_SHARE);
    return (actual - expected) * exact_log(actual / expected);
}

static risq_status psi_compare(risq_context *context, const risq_frame *baseline,
                               const risq_frame *actual, const risq_column *weights,
                               risq_frame **index, risq_frame **by_bin)
{
    REQUIRE(context, baseline);
    REQUIRE(context, actual);
    TRY(place_metric(context, actual->device, actual->rows * actual->width));
    risq_device device = context->device;
    bin_list list = {0};
    risq_frame *selected, *features, *bins = NULL;
    sample s;
    double *shares, *terms, *totals;
    TRY(locate(context, read_baseline(context, baseline, &list), "the baseline"));
    TRY(select_features(context, &list, actual, &selected));
    TRY(HOST_SCRATCH(context, shares, list.count));
    TRY(HOST_SCRATCH(context, terms, list.count));
    TRY(HOST_SCRATCH(context, totals, selected->width));
    scope_mark mark = scope_open(context);
    TRY(begin_sample(context, selected, weights, &s));
    TRY(measure_shares(context, &list, &s, shares));
    scope_close(context, mark);
    for (int64_t bin = 0, feature = 0; bin < list.count; feature += list.kinds[bin++] == MISSING) {
        terms[bin] = psi_term(list.shares[bin], shares[bin]);
        totals[feature] += terms[bin];
    }
    TRY(use_device(context, RISQ_HOST));
    TRY(frame_create(context, selected->width, RISQ_HOST, &features));
    TRY(add_texts(context, features, "feature", selected->names));
    TRY(add_reals(context, features, "psi", totals));

    if (by_bin) {
        TRY(frame_of_bins(context, &list, &bins));
        TRY(add_reals(context, bins, "actual", shares));
        TRY(add_reals(context, bins, "psi", terms));
    }
    TRY(use_device(context, device));
    TRY(hand_over(context, features, index));
    return by_bin ? hand_over(context, bins, by_bin) : RISQ_OK;
}

risq_status risq_psi_baseline(risq_context *context, const risq_frame *expected,
                              const risq_column *weights, int64_t bins, risq_frame **baseline)
{
    return PUBLIC_CALL(context, psi_baseline(context, expected, weights, bins, baseline));
}

risq_status risq_psi_compare(risq_context *context, const risq_frame *baseline,
                             const risq_frame *actual, const risq_column *weights,
                             risq_frame **index, risq_frame **by_bin)
{
    return PUBLIC_CALL(context, psi_compare(context, baseline, actual, weights, index, by_bin));
}
