/* Gradient-based sampling, for one output: minimal variance sampling (Ibragimov and Gusev, NeurIPS
 * 2019). A row of size s = sqrt(g^2 + 0.1 h^2) is kept with the chance min(1, s / u), by which its
 * pair is then divided. The threshold u makes the chances add up to the wanted number of rows.
 *
 * Sizes are first rounded to grades, eight to a doubling, so that one count of the grades gives u
 * with no sort. That leaves the sums unbiased and the chances' total exact. */
#ifndef BOOST_SAMPLE_MATH_H
#define BOOST_SAMPLE_MATH_H

#include "boost/round_math.h"

#define HESSIAN_SHARE_OF_SIZE 0.1

enum {
    GRADES = 192,    /* the lowest also holds all that is under 2^-24 of the largest */
    GRADE_SHIFT = 49 /* leaves a double's exponent and three more bits */
};

typedef struct size_grades {
    uint64_t counts[GRADES]; /* zeros between uses */
    double threshold;
} size_grades;

PORTABLE int64_t size_key(double gradient, double hessian)
{
    double size = sqrt(gradient * gradient + HESSIAN_SHARE_OF_SIZE * hessian * hessian);
    return (int64_t)(bits_of(size) >> GRADE_SHIFT);
}

/* It is never that of a subnormal number. */
PORTABLE int64_t lowest_size_key(const round_state *round)
{
    int64_t highest = size_key(real_of(round->gathered[LARGEST_GRADIENT]),
                               real_of(round->gathered[LARGEST_HESSIAN]));
    return MAX(highest - GRADES + 1, GRADES);
}

PORTABLE int64_t grade_of(gradient_pair pair, int64_t lowest_key)
{
    int64_t grade = size_key(pair.gradient, pair.hessian) - lowest_key;
    return MAX(grade, 0);
}

/* The middle of the grade. */
PORTABLE double size_of_grade(int64_t grade, int64_t lowest_key)
{
    return real_of((uint64_t)(2 * (lowest_key + grade) + 1) << (GRADE_SHIFT - 1));
}

typedef struct tally_grades_args {
    const gradient_pair *pairs;
    const round_state *round;
    int64_t count;
    uint64_t *buckets;
} tally_grades_args;

PORTABLE tally_entry tally_grades_row(const tally_grades_args *args, int64_t row)
{
    tally_entry entry = {grade_of(args->pairs[row], lowest_size_key(args->round)), 1};
    return entry;
}

typedef struct find_threshold_args {
    size_grades *grades;
    const round_state *round;
    int64_t rows;
    double share;  /* below 1 */
    int64_t count; /* 1 */
} find_threshold_args;

/* Raises u through the grades while the chances would still add up to too much. */
PORTABLE void find_threshold_row(const find_threshold_args *args, int64_t item)
{
    size_grades *grades = &args->grades[item];
    int64_t lowest_key = lowest_size_key(args->round);
    double wanted = args->share * (double)args->rows;
    double certain = (double)args->rows;
    double sizes_below = 0;
    for (int grade = 0; grade < GRADES; grade++) {
        double size = size_of_grade(grade, lowest_key);
        double count = (double)grades->counts[grade];
        bool is_below = sizes_below > (wanted - certain) * size;
        sizes_below += is_below ? count * size : 0;
        certain -= is_below ? count : 0;
    }
    grades->threshold = sizes_below / (wanted - certain);
    for (int grade = 0; grade < GRADES; grade++)
        grades->counts[grade] = 0;
}

typedef struct sample_by_size_args {
    gradient_pair *pairs;
    int32_t output;
    own_rows own;
    const size_grades *grades;
    const round_state *round;
    uint64_t seed;
    int64_t count; /* of draws */
    uint64_t *result;
} sample_by_size_args;

PORTABLE void sample_by_size_row(const sample_by_size_args *args, int64_t item, uint64_t *lanes)
{
    random_words lots =
        draw_for(args->seed, RANDOM_ROW_SAMPLE, args->round, args->output, args->own, item);
    int64_t lowest_key = lowest_size_key(args->round);
    UNROLL
    for (int i = 0; i < ROWS_PER_DRAW; i++) {
        int64_t row = row_of_draw(args->own, item, i);
        if (is_own(args->own, row)) {
            gradient_pair pair = args->pairs[row];
            double rarity =
                args->grades->threshold / size_of_grade(grade_of(pair, lowest_key), lowest_key);
            double weight = random_unit(lots.word[i]) * rarity < 1 ? MAX(rarity, 1) : 0;
            put_pair(&args->pairs[row], weighted_pair(pair_of(pair.gradient, pair.hessian), weight),
                     lanes + REWEIGHTED_LANES);
        }
    }
}

#endif
