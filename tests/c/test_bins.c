#include "bins/bins.h"
#include "check.h"

#include <stdio.h>

typedef struct binned {
    bin_cuts cuts;
    bin_page page; /* on the host */
} binned;

/* `values` is row-major. As a matrix its columns stay strided; otherwise each is copied out. */
static risq_status bin_table(risq_context *context, const double *values, int64_t rows, int width,
                             bool as_matrix, int max_bin, binned *result)
{
    risq_frame *frame;
    double *laid_out;
    double *uploaded;
    TRY(HOST_SCRATCH(context, laid_out, rows * width));
    for (int64_t i = 0; i < rows * width; i++)
        laid_out[as_matrix ? i : i % width * rows + i / width] = values[i];
    TRY(UPLOAD(context, uploaded, laid_out, rows * width));
    TRY(frame_create(context, rows, context->device, &frame));
    for (int i = 0; i < width; i++) {
        risq_column *column;
        char name[16];
        snprintf(name, sizeof name, "x%d", i);
        TRY(column_allocate(context, RISQ_FLOAT64, rows, &column));
        column->view.values = uploaded + (as_matrix ? i : i * rows);
        column->view.stride = as_matrix ? width : 1;
        TRY(frame_add(context, frame, name, column));
    }
    feature_rows source;
    bin_page page;
    TRY(feature_rows_of(context, frame, NULL, frame->rows, &source));
    TRY(choose_cuts(context, &source, NULL, max_bin, &result->cuts));
    TRY(bin_rows(context, &source, &result->cuts, &page));

    char *by_row;
    char *by_feature;
    TRY(HOST_SCRATCH(context, by_row, rows * page.row_stride << page.wide));
    TRY(HOST_SCRATCH(context, by_feature, rows * width << page.wide));
    TRY(DOWNLOAD(context, by_row, page.by_row, rows * page.row_stride << page.wide));
    TRY(DOWNLOAD(context, by_feature, page.by_feature, rows * width << page.wide));
    result->page = (bin_page){by_row, by_feature, rows, page.row_stride, .wide = page.wide};
    result->cuts.layout.offsets = result->cuts.host_offsets;
    record_for_parity(result->cuts.host_edges,
                      result->cuts.layout.total_bins * (int64_t)sizeof(float));
    return RISQ_OK;
}

static int scan_for_bin(const bin_cuts *cuts, int feature, float value)
{
    int bin = MISSING_BIN;
    for (int i = 1; i < feature_bins(&cuts->layout, feature); i++)
        bin += bin_edge(cuts, feature, i) <= value;
    return bin;
}

static risq_status every_value_is_in_the_bin_of_its_edges(risq_context *context,
                                                          risq_context *caller)
{
    (void)caller;
    enum { ROWS = 1300, WIDTH = 37 };
    const double odd[] = {NAN, INFINITY, -INFINITY, -0.0, 0, 1e300, 1e-42};
    const int max_bins[] = {2, 16, 256, 257, 1024};
    uint64_t state = 1;
    double *values;
    TRY(HOST_SCRATCH(context, values, (int64_t)ROWS * WIDTH));
    for (int i = 0; i < ROWS * WIDTH; i++) {
        double plain = (double)(next_random(&state) % (UINT64_C(1) << i % WIDTH)) / 7 - 3;
        values[i] = i % WIDTH == 5 ? NAN
                    : i % 23       ? plain
                                   : odd[next_random(&state) % COUNT_OF(odd)];
    }
    for (int run = 0; run < 2 * COUNT_OF(max_bins); run++) {
        binned got;
        TRY(bin_table(context, values, ROWS, WIDTH, run % 2, max_bins[run / 2], &got));
        CHECK(got.cuts.layout.most_bins <= MAX(max_bins[run / 2], 3));
        CHECK(got.page.wide == (got.cuts.layout.most_bins > 256));
        for (int i = 0; i < ROWS * got.page.row_stride; i++) {
            int row = i / got.page.row_stride;
            int feature = i % got.page.row_stride;
            int bin =
                got.page.wide ? ((uint16_t *)got.page.by_row)[i] : ((uint8_t *)got.page.by_row)[i];
            if (feature >= WIDTH) {
                CHECK(bin == MISSING_BIN);
                continue;
            }
            float value = (float)values[row * WIDTH + feature];
            CHECK(bin == scan_for_bin(&got.cuts, feature, value));
            CHECK(bin == page_bin(&got.page, feature, row));
            CHECK((bin == MISSING_BIN) == is_nan(value));
        }
    }
    return RISQ_OK;
}

static risq_status distinct_values_that_fit_get_a_bin_each(risq_context *context,
                                                           risq_context *caller)
{
    (void)caller;
    double values[5000] = {0};
    for (int i = 0; i < 255; i++)
        values[i] = i * i;
    binned got;
    TRY(bin_table(context, values, COUNT_OF(values), 1, false, 256, &got));
    for (int i = 0; i < 255; i++)
        CHECK(page_bin(&got.page, 0, i) == i + 1);
    return RISQ_OK;
}

static risq_status cuts_follow_cosine_levels_and_catch_a_rare_flag(risq_context *context,
                                                                   risq_context *caller)
{
    (void)caller;
    enum { ROWS = 400000, FLAGGED = 12345 };
    double(*values)[3];
    TRY(HOST_SCRATCH(context, values, ROWS));
    for (int i = 0; i < ROWS; i++)
        values[i][0] = i;
    /* The sample takes at most one of these two rows, so it misses a flag of each sign. */
    values[FLAGGED][1] = values[FLAGGED + 1][2] = 1;
    values[FLAGGED][2] = values[FLAGGED + 1][1] = -1;
    binned got;
    TRY(bin_table(context, *values, ROWS, 3, true, 256, &got));
    CHECK(feature_bins(&got.cuts.layout, 0) == 256);
    for (int i = 1; i < 255; i++)
        CHECK(fabs(bin_edge(&got.cuts, 0, i + 1) - ROWS * (1 - cos(M_PI * i / 255)) / 2) < 8);
    for (int feature = 1; feature < 3; feature++)
        for (int row = FLAGGED; row < FLAGGED + 2; row++)
            CHECK(page_bin(&got.page, feature, row) ==
                  page_bin(&got.page, feature, 0) + values[row][feature]);
    return RISQ_OK;
}

static risq_status a_common_value_is_alone_in_its_bin(risq_context *context, risq_context *caller)
{
    (void)caller;
    double values[4000];
    for (int i = 0; i < COUNT_OF(values); i++)
        values[i] = i < 2001 ? i - 1000 : 0;
    binned got;
    TRY(bin_table(context, values, COUNT_OF(values), 1, false, 16, &got));
    CHECK(page_bin(&got.page, 0, 999) + 1 == page_bin(&got.page, 0, 1000));
    CHECK(page_bin(&got.page, 0, 1000) + 1 == page_bin(&got.page, 0, 1001));
    return RISQ_OK;
}

/* Nine rows in ten are 0, which takes most of the quantiles. */
static risq_status bins_that_ties_leave_go_to_the_other_values(risq_context *context,
                                                               risq_context *caller)
{
    (void)caller;
    enum { ROWS = 20000, OTHERS = ROWS / 10, MAX_BIN = 256 };
    double *values;
    TRY(HOST_SCRATCH(context, values, ROWS));
    for (int i = 0; i < OTHERS; i++)
        values[i] = i + 1;
    binned got;
    TRY(bin_table(context, values, ROWS, 1, false, MAX_BIN, &got));
    CHECK(feature_bins(&got.cuts.layout, 0) == MAX_BIN);
    int sizes[MAX_BIN] = {0};
    for (int i = 0; i < OTHERS; i++)
        sizes[page_bin(&got.page, 0, i)]++;
    for (int bin = 2; bin < MAX_BIN; bin++)
        CHECK(sizes[bin] > 0 && sizes[bin] <= 1.3 * OTHERS / MAX_BIN);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(every_value_is_in_the_bin_of_its_edges),
        TEST(distinct_values_that_fit_get_a_bin_each),
        TEST(cuts_follow_cosine_levels_and_catch_a_rare_flag),
        TEST(a_common_value_is_alone_in_its_bin),
        TEST(bins_that_ties_leave_go_to_the_other_values),
    };
    return run_tests(tests, COUNT_OF(tests));
}
