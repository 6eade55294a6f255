/* Fitted weights of evidence: looking rows up in them, and their saved form. */
#include "woe/woe.h"

#include "bins/ops.h"

risq_status woe_create(risq_context *context, int32_t width, int64_t slots, int64_t count,
                       woe_bins **bins)
{
    woe_bins *made;
    TRY(NEW_OBJECT(context, made));
    made->width = width;
    TRY(OWNED_ARRAY(context, made, made->first_slots, width + 1));
    TRY(OWNED_ARRAY(context, made, made->first_bins, width + 1));
    TRY(OWNED_ARRAY(context, made, made->edges, slots));
    TRY(OWNED_ARRAY(context, made, made->slot_bins, slots));
    TRY(OWNED_ARRAY(context, made, made->goods, 4 * count));
    made->bads = made->goods + count;
    made->evidence = made->bads + count;
    made->information = made->evidence + count;
    *bins = made;
    return RISQ_OK;
}

void woe_seal(woe_bins *bins)
{
    for (int32_t bin = 0; bin < bins->first_bins[1]; bin++) {
        bins->all_goods += bins->goods[bin];
        bins->all_bads += bins->bads[bin];
    }
    bins->count = bins->first_bins[bins->width];
    for (int32_t bin = 0; bin < bins->count; bin++)
        bins->information[bin] =
            fabs(bins->goods[bin] / bins->all_goods - bins->bads[bin] / bins->all_bads) *
            fabs(bins->evidence[bin]);
}

double feature_information(const woe_bins *bins, int64_t feature)
{
    double sum = 0;
    for (int32_t bin = bins->first_bins[feature]; bin < bins->first_bins[feature + 1]; bin++)
        sum += bins->information[bin];
    return sum;
}

int32_t find_woe_bin(const woe_bins *bins, int32_t feature, double value)
{
    const bin_layout layout = {.offsets = bins->first_slots};
    int slot = bins->first_slots[feature] + find_bin(&layout, bins->edges, feature, (float)value);
    return bins->first_bins[feature] + bins->slot_bins[slot];
}

risq_status bin_for_woe(risq_context *context, const woe_bins *bins, const risq_frame *features,
                        binned_rows *binned)
{
    const int32_t *offsets = bins->first_slots;
    bin_layout layout = {.features = bins->width, .total_bins = offsets[bins->width]};
    for (int32_t feature = 0; feature < bins->width; feature++)
        layout.most_bins = MAX(layout.most_bins, offsets[feature + 1] - offsets[feature]);
    *binned = (binned_rows){.cuts = {layout, .host_offsets = offsets, .host_edges = bins->edges}};
    TRY(upload_cuts(context, &binned->cuts));
    return bin_other_rows(context, features, &binned->cuts, &binned->page);
}

risq_status value_cells(risq_context *context, const woe_bins *bins, const binned_rows *binned,
                        const double *values, valued_cells *cells)
{
    const bin_cuts *cuts = &binned->cuts;
    double *spread;
    TRY(HOST_SCRATCH(context, spread, cuts->layout.total_bins));
    for (int32_t feature = 0, slot = 0; feature < bins->width; feature++) {
        spread[slot++] = values[bins->first_bins[feature]];
        for (; slot < cuts->host_offsets[feature + 1]; slot++)
            spread[slot] = values[find_woe_bin(bins, feature, cuts->host_edges[slot])];
    }
    *cells = (valued_cells){binned->page, cuts->layout.offsets, .features = bins->width};
    return UPLOAD(context, cells->values, spread, cuts->layout.total_bins);
}

risq_status encode_woe(risq_context *context, const woe_bins *bins, const binned_rows *binned,
                       const risq_frame **encoded)
{
    valued_cells cells;
    void *matrix;
    TRY(value_cells(context, bins, binned, bins->evidence, &cells));
    TRY(frame_of_matrix(context, RISQ_FLOAT64, cells.page.rows, bins->width, encoded, &matrix));
    return RUN(context, woe, write_cell_values, .cells = cells, .matrix = matrix,
               .width = bins->width, .count = cells.page.rows);
}

risq_status woe_put(risq_context *context, const woe_bins *bins, archive *fields)
{
    int64_t slots = bins->first_slots[bins->width];
    TRY(archive_put(context, fields, "first_slots", ARCHIVE_INT32, bins->first_slots,
                    bins->width + 1));
    TRY(archive_put(context, fields, "first_bins", ARCHIVE_INT32, bins->first_bins,
                    bins->width + 1));
    TRY(archive_put(context, fields, "edges", ARCHIVE_FLOAT32, bins->edges, slots));
    TRY(archive_put(context, fields, "slot_bins", ARCHIVE_INT32, bins->slot_bins, slots));
    TRY(archive_put(context, fields, "goods", ARCHIVE_FLOAT64, bins->goods, bins->count));
    TRY(archive_put(context, fields, "bads", ARCHIVE_FLOAT64, bins->bads, bins->count));
    return archive_put(context, fields, "woe", ARCHIVE_FLOAT64, bins->evidence, bins->count);
}

risq_status get_finite_reals(risq_context *context, const archive *fields, const char *name,
                             double *values, int64_t count)
{
    const double *stored;
    TRY(archive_get(context, fields, name, ARCHIVE_FLOAT64, &stored, &count));
    for (int64_t i = 0; i < count; i++) {
        if (!is_finite(stored[i]))
            return FAIL(context, RISQ_DAMAGED, "its \"%s\" are not all finite", name);
        values[i] = stored[i];
    }
    return RISQ_OK;
}

static risq_status get_starts(risq_context *context, const archive *fields, const char *name,
                              int64_t width, const int32_t **starts)
{
    TRY(archive_get(context, fields, name, ARCHIVE_INT32, starts, &(int64_t){width + 1}));
    bool are_sound = (*starts)[0] == 0;
    for (int64_t i = 0; are_sound && i < width; i++) {
        int64_t count = (int64_t)(*starts)[i + 1] - (*starts)[i];
        are_sound = count >= 2 && count <= MOST_BINS;
    }
    return are_sound ? RISQ_OK : FAIL(context, RISQ_DAMAGED, "its \"%s\" are out of order", name);
}

static bool are_slots_sound(const woe_bins *bins, int32_t feature)
{
    int32_t first = bins->first_slots[feature];
    int32_t count = bins->first_bins[feature + 1] - bins->first_bins[feature];
    bool are_sound = bins->slot_bins[first] == MISSING_BIN && bins->edges[first + 1] == -INFINITY;
    for (int32_t slot = first + 1; slot < bins->first_slots[feature + 1]; slot++)
        are_sound = are_sound && bins->slot_bins[slot] > 0 && bins->slot_bins[slot] < count &&
                    (slot == first + 1 || bins->edges[slot] > bins->edges[slot - 1]);
    return are_sound;
}

risq_status woe_get(risq_context *context, const archive *fields, int64_t width,
                    const woe_bins **bins)
{
    const int32_t *first_slots, *first_bins, *slot_bins;
    const float *edges;
    woe_bins *made;
    TRY(get_starts(context, fields, "first_slots", width, &first_slots));
    TRY(get_starts(context, fields, "first_bins", width, &first_bins));
    int64_t slots = first_slots[width], count = first_bins[width];
    TRY(archive_get(context, fields, "edges", ARCHIVE_FLOAT32, &edges, &slots));
    TRY(archive_get(context, fields, "slot_bins", ARCHIVE_INT32, &slot_bins, &slots));
    if (count > slots)
        return FAIL(context, RISQ_DAMAGED, "it has more bins than slots");
    TRY(woe_create(context, (int32_t)width, slots, count, &made));
    memcpy(made->first_slots, first_slots, (size_t)(width + 1) * sizeof *first_slots);
    memcpy(made->first_bins, first_bins, (size_t)(width + 1) * sizeof *first_bins);
    memcpy(made->edges, edges, (size_t)slots * sizeof *edges);
    memcpy(made->slot_bins, slot_bins, (size_t)slots * sizeof *slot_bins);
    for (int32_t feature = 0; feature < width; feature++)
        if (!are_slots_sound(made, feature))
            return FAIL(context, RISQ_DAMAGED, "the bins of its feature %d are not sound", feature);
    TRY(get_finite_reals(context, fields, "goods", made->goods, count));
    TRY(get_finite_reals(context, fields, "bads", made->bads, count));
    TRY(get_finite_reals(context, fields, "woe", made->evidence, count));
    woe_seal(made);
    *bins = made;
    return RISQ_OK;
}
