/* A payment is a function of the seed and its row alone. What belongs to a card or a terminal, such
 * as its habits or its spells of fraud, is drawn again from its own number wherever it is needed.
 */
#ifndef SIMULATE_OPS_H
#define SIMULATE_OPS_H

#include "core/backend.h"
#include "core/exact_math.h"
#include "core/random.h"

RISQ_BEGIN

enum {
    SIMULATED_DAYS = 90,
    FIRST_SIMULATED_DAY = 20089, /* 2025-01-01 */
    TERMINAL_SPELL_DAYS = 28,
    CARD_SPELL_DAYS = 7,
    NEARBY_TERMINALS = 30,
    DEVICES_A_CARD = 16 /* the first two are its owner's */
};

/* Rounds of RANDOM_SIMULATION. A spell's number is added above the low byte. */
enum { DRAW_PAYMENT, DRAW_FRAUD, DRAW_AMOUNT, DRAW_HABITS, DRAW_CARD_SPELL, DRAW_TERMINAL_SPELL };

typedef struct simulate_payments_args {
    uint64_t seed;
    int32_t cards;
    int32_t terminals;
    int64_t *id;
    int64_t *time;
    int32_t *card;
    int32_t *terminal;
    int32_t *device;
    double *amount;
    int8_t *fraud;
    int64_t count;
} simulate_payments_args;

/* Close to a standard normal: the sum of four uniforms. */
PORTABLE double bell_curve(random_words draw)
{
    double sum = 0;
    UNROLL
    for (int i = 0; i < 4; i++)
        sum += random_unit(draw.word[i]);
    return (sum - 2) * sqrt(3.0);
}

/* Rows are spread evenly over the days, and within each day crowded toward noon. */
PORTABLE double simulated_day(int64_t row, int64_t rows, uint32_t word)
{
    double even = ((double)row + 0.99 * random_unit(word)) / (double)rows * SIMULATED_DAYS;
    double part = even - floor(even);
    return even + 1.5 * part * (1 - part) * (1 - 2 * part);
}

/* An owner's time is cut into spells that start on days of its own. Draws for the one at `day`. */
PORTABLE random_words spell_draw(uint64_t seed, uint32_t round, int32_t owner, double day, int days)
{
    double phase = random_unit(random_draw(seed, RANDOM_SIMULATION, owner, round).word[0]);
    uint32_t spell = 1 + (uint32_t)(day / days + phase);
    return random_draw(seed, RANDOM_SIMULATION, owner, round | spell << 8);
}

PORTABLE void simulate_payments_row(const simulate_payments_args *args, int64_t row)
{
    uint64_t seed = args->seed;
    random_words own = random_draw(seed, RANDOM_SIMULATION, row, DRAW_PAYMENT);
    random_words luck = random_draw(seed, RANDOM_SIMULATION, row, DRAW_FRAUD);
    double day = simulated_day(row, args->count, own.word[0]);
    double popularity = random_unit(own.word[1]);
    int32_t card = (int32_t)(popularity * sqrt(popularity) * args->cards);
    random_words habits = random_draw(seed, RANDOM_SIMULATION, card, DRAW_HABITS);

    random_words theft = spell_draw(seed, DRAW_CARD_SPELL, card, day, CARD_SPELL_DAYS);
    bool by_thief = random_unit(theft.word[0]) < 0.01 && random_unit(luck.word[0]) < 0.5;
    uint32_t place = by_thief ? own.word[2] : habits.word[0] / 2 + own.word[2] % NEARBY_TERMINALS;
    int32_t terminal = (int32_t)(place % (uint32_t)args->terminals);
    random_words breach = spell_draw(seed, DRAW_TERMINAL_SPELL, terminal, day, TERMINAL_SPELL_DAYS);
    bool is_skimmed = random_unit(breach.word[0]) < 0.005 && random_unit(luck.word[1]) < 0.9;
    bool is_unexplained = random_unit(luck.word[2]) < 0.0003;

    double choice = random_unit(own.word[3]);
    uint32_t strange_device = 2 + (by_thief ? theft.word[1] : luck.word[3]) % (DEVICES_A_CARD - 2);
    uint32_t device = by_thief || choice < 0.02 ? strange_device : choice < 0.25;
    double log_amount = 2.5 + 2 * random_unit(habits.word[1]) + (by_thief ? 1.4 : 0) +
                        0.55 * bell_curve(random_draw(seed, RANDOM_SIMULATION, row, DRAW_AMOUNT));

    args->id[row] = row;
    args->time[row] = FIRST_SIMULATED_DAY * INT64_C(86400000000) + (int64_t)(day * 86400e6);
    args->card[row] = card;
    args->terminal[row] = terminal;
    args->device[row] = card * DEVICES_A_CARD + (int32_t)device;
    args->amount[row] = floor(100 * exact_exp(log_amount) + 0.5) / 100;
    args->fraud[row] = (int8_t)(by_thief || is_skimmed || is_unexplained);
}

#define SIMULATE_OPS(OP) OP(simulate_payments)
DECLARE_OPS(simulate, SIMULATE_OPS)

RISQ_END

#endif
