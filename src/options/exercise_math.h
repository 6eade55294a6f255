/* When to exercise early: Longstaff and Schwartz's regression (2001), in float32 whatever the
 * paths' type, since any rule gives a valid lower bound. Values are in strikes, at maturity.
 *
 * What is fitted is the worth of waiting beyond the European option's, and each path's outcome is
 * first rid of the luck of its control. Under Black and Scholes that leaves little noise. Under
 * Heston's model the European value is only a guess, from the mean variance to come. */
#ifndef OPTIONS_EXERCISE_MATH_H
#define OPTIONS_EXERCISE_MATH_H

#include "options/plan_math.h"
#include "primitives/normal_equations.h"

enum {
    SHARE_PATHS = 1024,  /* whose normal equations one worker sums */
    PATHS_A_WEIGHT = 24, /* with fewer, a date's basis is cut short */
    MOST_EQUATIONS = HESTON_BASIS * (HESTON_BASIS + 3) / 2
};

/* They are kept as the lower triangle by rows, each followed by its right-hand side. */
PORTABLE int32_t count_equations(int32_t basis)
{
    return basis * (basis + 3) / 2;
}

/* The variance still to come is base + slope * the variance now. */
typedef struct exercise_date {
    float sign, log_moneyness;
    float interest, log_growth, growth;
    float variance_base, variance_slope, usual_vol, variance_bump;
    float trust; /* 1 if the European value is exact, else 0 */
} exercise_date;

PORTABLE exercise_date exercise_date_of(const exercise_terms *terms, int32_t date)
{
    float left = (float)(terms->dates - 1 - date) * terms->period;
    exercise_date at = {terms->sign,
                        terms->log_moneyness,
                        fast_exp_float(terms->rate * left),
                        terms->carry * left,
                        fast_exp_float(terms->carry * left),
                        terms->vol * terms->vol * left,
                        0,
                        0,
                        0,
                        1};
    if (terms->is_heston) {
        at.variance_slope =
            fast_divide_float(1 - fast_exp_float(-terms->kappa * left), terms->kappa);
        at.variance_base = terms->theta * (left - at.variance_slope);
        at.usual_vol = terms->vol;
        at.variance_bump = terms->variance_bump *
                           fast_exp_float(-terms->kappa * (float)(date + 1) * terms->period);
        at.trust = 0;
    }
    return at;
}

typedef struct exercise_choice {
    float depth; /* in the money, as a logarithm */
    float payoff, european, delta, forward;
    float least; /* that waiting is known to be worth */
    float vol_excess;
} exercise_choice;

PORTABLE exercise_choice weigh_exercise(const exercise_date *at, float log_growth, float variance)
{
    variance = fabsf(variance - at->variance_bump);
    float moneyness = at->log_moneyness + log_growth, ratio = fast_exp_float(moneyness);
    float to_come = fused_float(at->variance_slope, variance, at->variance_base);
    float deviation = fast_sqrt_float(MAX(to_come, 1e-14f));
    float score = fast_divide_float(moneyness + at->log_growth, deviation) + deviation / 2;
    exercise_choice choice;
    choice.depth = at->sign * moneyness;
    choice.payoff = at->sign * (ratio - 1) * at->interest;
    choice.forward = ratio * at->growth;
    choice.delta = at->sign * normal_cdf_float(at->sign * score);
    choice.european =
        choice.delta * choice.forward - at->sign * normal_cdf_float(at->sign * (score - deviation));
    choice.least = at->trust * fabsf(choice.european);
    choice.vol_excess = fast_sqrt_float(variance) - at->usual_vol;
    return choice;
}

PORTABLE void expand_basis(const float *policy, const exercise_choice *choice,
                           float basis[HESTON_BASIS])
{
    float depth = (choice->depth - policy[POLICY_CENTRE]) * policy[POLICY_SCALE];
    depth = MIN(depth, 1.25f);
    depth = MAX(depth, -1.25f);
    basis[0] = 1;
    UNROLL
    for (int i = 1; i < PLAIN_BASIS; i++)
        basis[i] = basis[i - 1] * depth;
    UNROLL
    for (int i = PLAIN_BASIS; i < HESTON_BASIS - 1; i++)
        basis[i] = basis[i - PLAIN_BASIS] * choice->vol_excess;
    basis[HESTON_BASIS - 1] = choice->vol_excess * choice->vol_excess;
}

/* Above 0 if the path should stop. Under Black and Scholes, the last weights are 0. */
PORTABLE float exercise_gain(const float *policy, const exercise_choice *choice)
{
    float basis[HESTON_BASIS], waiting = choice->european + policy[0];
    expand_basis(policy, choice, basis);
    UNROLL
    for (int i = 1; i < PLAIN_BASIS; i++)
        waiting = fused_float(policy[i], basis[i], waiting);
    UNROLL
    for (int i = PLAIN_BASIS; i < HESTON_BASIS; i++)
        waiting = fused_float(policy[i], basis[i], waiting);
    return choice->payoff - MAX(waiting, choice->least);
}

/* The depths at which a date's paths are in the money go to [-1, 1]. */
PORTABLE void scale_policy(const run *of, int32_t date, float *policy)
{
    const contract *option = &of->option;
    double time = (date + 1) * of->times.period;
    double spread = fmax(typical_vol(&option->underlying, time) * sqrt(time), 1e-4);
    double mean = option->sign * (of->exercise.log_moneyness - spread * spread / 2 +
                                  (option->rate - option->underlying.dividend) * time);
    double low = positive_part(mean - 3 * spread), high = fmax(mean + 3 * spread, 1.5 * spread);
    policy[POLICY_CENTRE] = (float)((low + high) / 2);
    policy[POLICY_SCALE] = (float)(2 / (high - low));
}

/* Keeps a volatility that hardly moves, by less than the root of this, from getting huge weights.
 */
#define VOL_RIDGE 1e-6

/* Leaves out the functions that there are too few paths for, and any that those before it nearly
 * give. A date that no path could exercise at gets a policy that never does. */
PORTABLE void solve_policy(const double *equations, int32_t size, float *policy)
{
    enum { PITCH = HESTON_BASIS + 1 };
    const double least_share = 1e-8, count = equations[0];
    double products[PITCH * PITCH];
    int32_t used = 0;
    while (used < MIN(size, (int32_t)HESTON_BASIS) && count > used * PATHS_A_WEIGHT)
        used++;
    for (int32_t i = 0; i < used; i++) {
        const double *row = equations + count_equations(i);
        double ridge = i < PLAIN_BASIS ? 0 : i < HESTON_BASIS - 1 ? VOL_RIDGE : VOL_RIDGE / 1000;
        for (int32_t j = 0; j <= i; j++)
            products[i * PITCH + j] = row[j] + (j == i ? count * ridge : 0);
        products[used * PITCH + i] = row[i + 1];
    }
    products[used * PITCH + used] = 0; /* the residual is not wanted */
    solve_normal_equations(products, PITCH, used, least_share);
    for (int32_t i = 0; i < HESTON_BASIS; i++)
        policy[i] = i < used ? (float)products[used * PITCH + i] : 0;
    if (count == 0)
        policy[0] = INFINITY;
}

#endif
