#include "check.h"
#include "risq/risq.h"

enum { ROWS = 60000 };
enum { ID, TIME, CARD, TERMINAL, DEVICE, AMOUNT, FRAUD, WIDTH };

static risq_status read_payments(risq_context *context, risq_context *caller, uint64_t seed,
                                 double **columns)
{
    risq_frame *payments;
    CHECK_OK(risq_simulate_payments(caller, ROWS, seed, &payments));
    CHECK(risq_frame_width(payments) == WIDTH && risq_frame_rows(payments) == ROWS);
    for (int i = 0; i < WIDTH; i++) {
        TRY(HOST_SCRATCH(context, columns[i], ROWS));
        CHECK_OK(risq_column_read(caller, risq_frame_column(payments, i), columns[i]));
        record_for_parity(columns[i], ROWS * (int64_t)sizeof(double));
    }
    risq_frame_free(payments);
    return RISQ_OK;
}

static risq_status payments_span_ninety_days_in_order_with_rare_fraud(risq_context *context,
                                                                      risq_context *caller)
{
    const double new_year = 1735689600e6, day = 86400e6;
    double *columns[WIDTH];
    double frauds = 0;
    TRY(read_payments(context, caller, 1, columns));
    for (int row = 0; row < ROWS; row++) {
        CHECK(columns[ID][row] == row && columns[AMOUNT][row] > 0);
        CHECK(row == 0 || columns[TIME][row - 1] <= columns[TIME][row]);
        frauds += columns[FRAUD][row];
    }
    CHECK(floor((columns[TIME][0] - new_year) / day) == 0);
    CHECK(floor((columns[TIME][ROWS - 1] - new_year) / day) == 89);
    CHECK(frauds > 0.006 * ROWS && frauds < 0.014 * ROWS);
    return RISQ_OK;
}

static risq_status another_seed_gives_other_payments(risq_context *context, risq_context *caller)
{
    double *first[WIDTH], *second[WIDTH];
    int equal = 0;
    TRY(read_payments(context, caller, 1, first));
    TRY(read_payments(context, caller, 2, second));
    for (int row = 0; row < ROWS; row++)
        equal += first[AMOUNT][row] == second[AMOUNT][row];
    CHECK(equal < ROWS / 100);
    return RISQ_OK;
}

static risq_status impossible_row_counts_are_refused(risq_context *context, risq_context *caller)
{
    risq_frame *payments;
    CHECK_FAILS(risq_simulate_payments(caller, -1, 0, &payments), RISQ_INVALID, "not -1");
    CHECK_FAILS(risq_simulate_payments(caller, INT64_MAX, 0, &payments), RISQ_INVALID, "2^31");
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(payments_span_ninety_days_in_order_with_rare_fraud),
        TEST(another_seed_gives_other_payments),
        TEST(impossible_row_counts_are_refused),
    };
    return run_tests(tests, COUNT_OF(tests));
}
