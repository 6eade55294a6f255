#include "check.h"
#include "primitives/primitives.h"
#include "primitives/wide.h"

static const int64_t sizes[] = {0, 1, 33, 200001};

static risq_status check_sort(risq_context *context, int64_t count, int bits)
{
    uint64_t state = (uint64_t)bits;
    uint64_t *original, *sorted, *keys;
    int32_t *order, *rows;
    TRY(HOST_SCRATCH(context, original, count));
    TRY(HOST_SCRATCH(context, sorted, count));
    TRY(HOST_SCRATCH(context, order, count));
    for (int64_t i = 0; i < count; i++)
        original[i] = next_random(&state) >> (64 - bits);
    TRY(UPLOAD(context, keys, original, count));
    TRY(SCRATCH(context, rows, count));
    TRY(enumerate_rows(context, rows, count));
    TRY(sort_pairs(context, keys, rows, count, bits));
    TRY(DOWNLOAD(context, sorted, keys, count));
    TRY(DOWNLOAD(context, order, rows, count));
    for (int64_t i = 0; i < count; i++) {
        CHECK(sorted[i] == original[order[i]]);
        CHECK(i == 0 || sorted[i - 1] < sorted[i] ||
              (sorted[i - 1] == sorted[i] && order[i - 1] < order[i]));
    }
    return RISQ_OK;
}

static risq_status sorting_is_stable_at_every_key_width(risq_context *context, risq_context *caller)
{
    (void)caller;
    const int widths[] = {1, 8, 17, 23, 45, 64};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        for (int j = 0; j < COUNT_OF(widths); j++)
            TRY(check_sort(context, sizes[i], widths[j]));
    return RISQ_OK;
}

/* The reference adds in 32-bit digits, so it shares no carry logic with wide.h. */
static risq_status check_wide_sums(risq_context *context, int64_t count, int limbs)
{
    uint64_t state = 5;
    uint64_t *original, *sums, *values;
    int64_t size = (count + 1) * limbs;
    TRY(HOST_SCRATCH(context, original, size));
    TRY(HOST_SCRATCH(context, sums, size));
    for (int64_t i = 0; i < size; i++)
        original[i] = i % 7 ? next_random(&state) : UINT64_MAX;
    TRY(UPLOAD(context, values, original, size));
    TRY(wide_prefix_sums(context, values, count, limbs));
    TRY(DOWNLOAD(context, sums, values, size));
    uint32_t digits[2 * MOST_LIMBS] = {0};
    for (int64_t i = 0; i <= count; i++) {
        CHECK(memcmp(digits, sums + i * limbs, (size_t)limbs * 8) == 0);
        uint64_t carry = 0;
        for (int d = 0; d < 2 * limbs; d++) {
            carry += (uint64_t)digits[d] + (uint32_t)(original[i * limbs + d / 2] >> (d % 2 * 32));
            digits[d] = (uint32_t)carry;
            carry >>= 32;
        }
    }
    return RISQ_OK;
}

static risq_status wide_sums_carry_between_limbs(risq_context *context, risq_context *caller)
{
    (void)caller;
    const int limbs[] = {1, 2, 3, 5};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        for (int j = 0; j < COUNT_OF(limbs); j++)
            TRY(check_wide_sums(context, sizes[i], limbs[j]));
    return RISQ_OK;
}

static risq_status selection_lists_flagged_rows_in_order(risq_context *context,
                                                         risq_context *caller)
{
    (void)caller;
    const int64_t count = 150000;
    int32_t *host, *flags, *gathered;
    selection chosen;
    TRY(HOST_SCRATCH(context, host, count + 1));
    for (int64_t i = 0; i < count; i++)
        host[i] = i % 3 == 2;
    TRY(UPLOAD(context, flags, host, count + 1));
    TRY(select_rows(context, flags, count, &chosen));
    CHECK(chosen.count == count / 3);
    TRY(DOWNLOAD(context, host, chosen.rows, chosen.count));
    for (int64_t i = 0; i < chosen.count; i++)
        CHECK(host[i] == 3 * i + 2);
    TRY(SCRATCH(context, gathered, chosen.count));
    TRY(GATHER(context, gathered, flags, chosen.rows, chosen.count));
    TRY(DOWNLOAD(context, host, gathered, chosen.count));
    for (int64_t i = 0; i < chosen.count; i++)
        CHECK(host[i] == i);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(sorting_is_stable_at_every_key_width),
        TEST(wide_sums_carry_between_limbs),
        TEST(selection_lists_flagged_rows_in_order),
    };
    return run_tests(tests, COUNT_OF(tests));
}
