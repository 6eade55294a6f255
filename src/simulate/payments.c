#include "risq/simulate.h"

#include "column/frame.h"
#include "simulate/ops.h"

enum { PAYMENTS_A_CARD = 100, PAYMENTS_A_TERMINAL = 80 };

enum { ID, TIME, CARD, TERMINAL, DEVICE, AMOUNT, FRAUD, FIELD_COUNT };

static const struct {
    const char *name;
    risq_type type;
} fields[FIELD_COUNT] = {
    [ID] = {"id", RISQ_INT64},         [TIME] = {"time", RISQ_TIME_US},
    [CARD] = {"card", RISQ_INT32},     [TERMINAL] = {"terminal", RISQ_INT32},
    [DEVICE] = {"device", RISQ_INT32}, [AMOUNT] = {"amount", RISQ_FLOAT64},
    [FRAUD] = {"fraud", RISQ_INT8},
};

static risq_status simulate(risq_context *context, int64_t rows, uint64_t seed,
                            risq_frame **payments)
{
    risq_frame *made;
    void *values[FIELD_COUNT];
    TRY(choose_device(context, RISQ_HOST, 0));
    TRY(frame_create(context, rows, context->device, &made));
    for (int i = 0; i < FIELD_COUNT; i++) {
        risq_column *column;
        TRY(column_allocate(context, fields[i].type, rows, &column));
        TRY(frame_add(context, made, fields[i].name, column));
        column->nan_is_null = false;
        values[i] = column->values->memory;
    }
    TRY(RUN(context, simulate, simulate_payments, .seed = seed,
            .cards = (int32_t)(rows / PAYMENTS_A_CARD) + 1,
            .terminals = (int32_t)(rows / PAYMENTS_A_TERMINAL) + 1, .id = values[ID],
            .time = values[TIME], .card = values[CARD], .terminal = values[TERMINAL],
            .device = values[DEVICE], .amount = values[AMOUNT], .fraud = values[FRAUD],
            .count = rows));
    return hand_over(context, made, payments);
}

risq_status risq_simulate_payments(risq_context *context, int64_t rows, uint64_t seed,
                                   risq_frame **payments)
{
    return PUBLIC_CALL(context, simulate(context, rows, seed, payments));
}
