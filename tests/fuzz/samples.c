#include "samples.h"

#include <float.h>

#include "live_payments.h"

risq_frame *new_frame(const fuzzing *f, int64_t rows)
{
    risq_frame *frame;
    MUST(frame_create(f->context, rows, RISQ_HOST, &frame));
    return frame;
}

void offer_column(const fuzzing *f, risq_frame *frame, const char *name, const risq_column *column)
{
    if (!frame_find(frame, name))
        MUST(frame_add(f->context, frame, name, column));
}

static const risq_column *column_of(const fuzzing *f, risq_type type, const void *values,
                                    int64_t rows)
{
    risq_column *column;
    MUST_MAKE(column, type == RISQ_TEXT
                          ? risq_column_create_text(f->caller, values, rows, &column)
                          : risq_column_create(f->caller, type, values, NULL, rows, &column));
    return column;
}

const risq_column *probe_column(const fuzzing *f, probe sort, int64_t place)
{
    static const double plain[2 * PROBE_ROWS] = {0, 1, 2, 0.25, 1, 3, 0, -1.5, 2, 1};
    static const float narrow[2 * PROBE_ROWS] = {1, 0, 2, 1, 0, 0, 1, 2, 2, 1};
    static const double odd[2 * PROBE_ROWS] = {NAN,  1e30,    -1e30,     1e-310, 7,
                                               -0.0, DBL_MAX, -INFINITY, NAN,    4};
    static const char *const texts[2 * PROBE_ROWS] = {"NL", "1", "BE", "DE", "0",
                                                      NULL, "a", "",   "b",  "2"};
    int64_t first = place % PROBE_ROWS;
    if (sort == NARROW_NUMBERS)
        return column_of(f, RISQ_FLOAT32, narrow + first, PROBE_ROWS);
    if (sort == SOME_TEXTS)
        return column_of(f, RISQ_TEXT, texts + first, PROBE_ROWS);
    return column_of(f, RISQ_FLOAT64, (sort == ODD_NUMBERS ? odd : plain) + first, PROBE_ROWS);
}

const risq_frame *sample_columns(const fuzzing *f, const risq_frame *table,
                                 const char *const *names, int count)
{
    risq_frame *frame = new_frame(f, table->rows);
    for (int i = 0; i < count; i++)
        offer_column(f, frame, names[i], frame_find(table, names[i]));
    return frame;
}

static const char *stand_in(int32_t uses)
{
    if (uses & RISQ_USE_TIME)
        return "time";
    if (uses & (RISQ_USE_TEXT | RISQ_USE_CATEGORY))
        return "country";
    return uses & (RISQ_USE_NUMBER | RISQ_USE_FEATURE) ? "amount" : "user";
}

const risq_frame *payments_for(const fuzzing *f, const risq_input *inputs, int64_t count)
{
    const risq_frame *payments = f->samples->payments;
    risq_frame *frame = new_frame(f, payments->rows);
    for (int64_t i = 0; i < count; i++) {
        const risq_column *column = frame_find(payments, inputs[i].name);
        offer_column(f, frame, inputs[i].name,
                     column ? column : frame_find(payments, stand_in(inputs[i].uses)));
    }
    for (int64_t i = 0; i < payments->width; i++)
        offer_column(f, frame, payments->names[i], payments->columns[i]);
    return frame;
}

const risq_source *sources_for(const fuzzing *f, const risq_source_inputs *read, int64_t count)
{
    risq_source *sources;
    SCRATCH_OF(sources, count);
    for (int64_t i = 0; i < count; i++)
        sources[i] =
            (risq_source){read[i].name, payments_for(f, read[i].inputs, read[i].input_count)};
    return sources;
}

static const risq_frame *make_payments(const fuzzing *f)
{
    source from = {5, .users = 3, .time_step = SECOND};
    payment drawn[PAYMENT_ROWS];
    int32_t bars[PAYMENT_ROWS], days[PAYMENT_ROWS];
    int8_t symbols[PAYMENT_ROWS];
    uint8_t flags[PAYMENT_ROWS];
    float prices[PAYMENT_ROWS];
    for (int64_t row = 0, time = START; row < PAYMENT_ROWS; row++) {
        time += draw_pause(&from) + (row % 8 == 7 ? 900 * SECOND : 0);
        drawn[row] = draw_payment(&from, time);
        for (int field = FRAUD; field < FIELDS; field++)
            drawn[row].fields[field] = draw_outcome(&from, field);
        int64_t cell = row + row / 7; /* so that the panel has gaps */
        bars[row] = (int32_t)(cell / 4);
        symbols[row] = (int8_t)(cell % 4);
        days[row] = row % 11 ? 20000 + (int32_t)row : row % 2 ? INT32_MIN : INT32_MAX;
        flags[row] = one_in(&from, 2);
        prices[row] = (float)below(&from, 9);
    }
    const risq_frame *plain;
    MUST(as_frame(f->context, f->caller, NULL, drawn, PAYMENT_ROWS, FIELDS, &plain));
    risq_frame *frame = (risq_frame *)sample_columns(f, plain, plain->names, FIELDS);
    offer_column(f, frame, "seen", plain->columns[TIME]);
    offer_column(f, frame, "bar", column_of(f, RISQ_INT32, bars, PAYMENT_ROWS));
    offer_column(f, frame, "symbol", column_of(f, RISQ_INT8, symbols, PAYMENT_ROWS));
    offer_column(f, frame, "due", column_of(f, RISQ_DATE, days, PAYMENT_ROWS));
    offer_column(f, frame, "flag", column_of(f, RISQ_BOOL, flags, PAYMENT_ROWS));
    offer_column(f, frame, "close", column_of(f, RISQ_FLOAT32, prices, PAYMENT_ROWS));
    return frame;
}

static const risq_frame *make_examples(const fuzzing *f)
{
    enum { A, B, C, D, BINARY, CLASSES, REAL, NUMBERS };
    static const char *const names[] = {"a", "b", "c", "d", "binary", "classes", "real"};
    static const char *const countries[] = {"NL", "BE", "DE", "1", "NL", "a", NULL};
    uint64_t random = 7;
    double numbers[NUMBERS][EXAMPLE_ROWS];
    const char *texts[EXAMPLE_ROWS];
    for (int row = 0; row < EXAMPLE_ROWS; row++) {
        numbers[A][row] = 3 * next_uniform(&random);
        numbers[B][row] = row % 3;
        numbers[C][row] = floor(8 * next_uniform(&random)) / 4;
        numbers[D][row] = row % 5 ? (double)(row % 4) : NAN;
        texts[row] = countries[row % COUNT_OF(countries)];
        numbers[BINARY][row] = (row % 7 % 4 == 0) != (numbers[A][row] > 2.4);
        numbers[CLASSES][row] = (row % 7 + (numbers[A][row] > 2)) % 3;
        numbers[REAL][row] = 1 + numbers[A][row] + row % 7;
    }
    risq_frame *frame = new_frame(f, EXAMPLE_ROWS);
    for (int i = 0; i < NUMBERS; i++)
        offer_column(f, frame, names[i], column_of(f, RISQ_FLOAT64, numbers[i], EXAMPLE_ROWS));
    offer_column(f, frame, "e", column_of(f, RISQ_TEXT, texts, EXAMPLE_ROWS));
    return frame;
}

const samples *make_samples(const fuzzing *f)
{
    samples *made;
    risq_panel *panel;
    SCRATCH_OF(made, 1);
    made->payments = make_payments(f);
    MUST_MAKE(panel, risq_panel_create(f->caller, made->payments, "bar", "symbol", &panel));
    made->panel = panel;
    made->examples = make_examples(f);
    return made;
}
