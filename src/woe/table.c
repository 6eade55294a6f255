/* Weights of evidence as a table for people to read. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/numbers.h"
#include "woe/woe.h"

enum { EDGE_SIZE = 24 };
enum { COUNT, BADS, BAD_RATE, WOE, IV, POINTS, NUMBER_COLUMNS };

typedef struct interval {
    float ends[2];
    char text[2 * EDGE_SIZE + 8];
} interval;

/* In the fewest digits that read back as the same float32, and with no needless exponent. */
static void write_edge(float edge, char text[EDGE_SIZE])
{
    for (int digits = 1; digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(text, EDGE_SIZE, "%.*g", digits, edge);
        if (strtof(text, NULL) == edge)
            break;
    }
    snprintf(text, EDGE_SIZE, "%.15g", strtod(text, NULL));
}

static void write_interval(void *opaque)
{
    interval *range = opaque;
    char low[EDGE_SIZE], high[EDGE_SIZE];
    write_edge(range->ends[0], low);
    write_edge(range->ends[1], high);
    snprintf(range->text, sizeof range->text, "[%s, %s)", low, high);
}

static risq_status name_interval(risq_context *context, const woe_bins *bins, int32_t feature,
                                 int32_t bin, const char **name)
{
    int32_t end = bins->first_slots[feature + 1];
    int32_t slot = MIN(bins->first_slots[feature] + bin, end - 1);
    interval range = {
        .ends = {bins->edges[slot], slot + 1 < end ? bins->edges[slot + 1] : INFINITY}};
    TRY(with_plain_numbers(context, write_interval, &range));
    return owned_text(context, scope_owner(context), range.text, name);
}

static risq_status name_categories(risq_context *context, const woe_bins *bins,
                                   const feature_schema *schema, int32_t feature, int32_t bin,
                                   const char **name)
{
    const char *const *texts = schema->categories[feature].texts;
    int32_t count = schema->category_counts[feature];
    int64_t size = 1;
    char *end;
    bin += bins->first_bins[feature];
    for (int32_t i = 0; i < count; i++)
        size += find_woe_bin(bins, feature, i) == bin ? (int64_t)strlen(texts[i]) + 2 : 0;
    TRY(HOST_SCRATCH(context, end, size));
    *name = end;
    for (int32_t i = 0, listed = 0; i < count; i++)
        if (find_woe_bin(bins, feature, i) == bin)
            end += sprintf(end, "%s%s", listed++ ? ", " : "", texts[i]);
    return RISQ_OK;
}

/* Writes a feature's name and a bin's for each bin. */
static risq_status name_bins(risq_context *context, const woe_bins *bins,
                             const feature_schema *schema, const char **features,
                             const char **names)
{
    for (int32_t feature = 0; feature < bins->width; feature++) {
        int32_t first = bins->first_bins[feature];
        for (int32_t bin = 0; first + bin < bins->first_bins[feature + 1]; bin++) {
            features[first + bin] = schema->names[feature];
            if (bin == MISSING_BIN)
                names[first] = "(missing)";
            else if (schema->category_counts[feature])
                TRY(name_categories(context, bins, schema, feature, bin, &names[first + bin]));
            else
                TRY(name_interval(context, bins, feature, bin, &names[first + bin]));
        }
    }
    return RISQ_OK;
}

/* Bin -1 is the base, which stands for all rows. */
static double number_for(const woe_bins *bins, const double *points, int column, int64_t bin)
{
    double bads = bin < 0 ? bins->all_bads : bins->bads[bin];
    double count = bads + (bin < 0 ? bins->all_goods : bins->goods[bin]);
    switch (column) {
    case COUNT:
        return count;
    case BADS:
        return bads;
    case BAD_RATE:
        return count > 0 ? bads / count : the_nan();
    case POINTS:
        return points[bin + 1];
    default:
        return bin < 0 ? 0 : (column == WOE ? bins->evidence : bins->information)[bin];
    }
}

risq_status tabulate_woe(risq_context *context, const woe_bins *bins, const feature_schema *schema,
                         const double *points, risq_frame **table)
{
    static const char *const headings[] = {"count", "bads", "bad_rate", "woe", "iv", "points"};
    int64_t base_rows = points != NULL, rows = base_rows + bins->count;
    const char **features, **names;
    risq_frame *made;
    risq_column *column;
    TRY(HOST_SCRATCH(context, features, rows));
    TRY(HOST_SCRATCH(context, names, rows));
    features[0] = "(base)";
    names[0] = "(all)";
    TRY(name_bins(context, bins, schema, features + base_rows, names + base_rows));
    TRY(frame_create(context, rows, RISQ_HOST, &made));
    TRY(column_of_texts(context, features, rows, &column));
    TRY(frame_add(context, made, "feature", column));
    TRY(column_of_texts(context, names, rows, &column));
    TRY(frame_add(context, made, "bin", column));
    for (int i = 0; i < (points ? NUMBER_COLUMNS : POINTS); i++) {
        double *values;
        TRY(frame_add_new(context, made, headings[i], RISQ_FLOAT64, &values));
        for (int64_t row = 0; row < rows; row++)
            values[row] = number_for(bins, points, i, row - base_rows);
    }
    *table = made;
    return RISQ_OK;
}
