/* Reading a random forest's labels: the steps that are independent for each item. */
#ifndef FOREST_LESSON_MATH_H
#define FOREST_LESSON_MATH_H

#include "forest/population_math.h"

enum { HIGHEST_LABEL_LANE, LOWEST_LABEL_LANE /* complemented */, STRAY_LABEL_LANE };

typedef struct survey_labels_args {
    column_view labels;
    population members;
    double least; /* the range that labels must be in */
    double most;
    bool are_whole;
    int64_t count;
    uint64_t *result;
} survey_labels_args;

PORTABLE void survey_labels_row(const survey_labels_args *args, int64_t member, uint64_t *lanes)
{
    int64_t row = member_row(&args->members, member);
    double label = view_real(&args->labels, row);
    lanes[HIGHEST_LABEL_LANE] = fold_max(lanes[HIGHEST_LABEL_LANE], ordered_bits(label));
    lanes[LOWEST_LABEL_LANE] = fold_max(lanes[LOWEST_LABEL_LANE], ~ordered_bits(label));
    if (!(label >= args->least && label <= args->most) ||
        (args->are_whole && label != floor(label)))
        note_faulty_row(&lanes[STRAY_LABEL_LANE], row);
}

/* Members that one item sums, so that few items meet at each total. */
enum { CLASS_STRETCH = 32 };

typedef struct total_classes_args {
    column_view labels;
    population members;
    const int32_t *counts; /* [tree][member] to sum; NULL for one "tree" of integer weights */
    int32_t classes;
    uint64_t *totals; /* [tree][class], zeroed */
    int64_t count;    /* trees times classes times stretches */
} total_classes_args;

PORTABLE void total_classes_row(const total_classes_args *args, int64_t item)
{
    const population *members = &args->members;
    int64_t stretches = ceiling_division(members->count, CLASS_STRETCH);
    int64_t total = item / stretches;
    int64_t first_count = total / args->classes * members->count;
    double wanted = (double)(total % args->classes);
    int64_t begin = item % stretches * CLASS_STRETCH;
    uint64_t sum = 0;
    for (int64_t i = begin; i < MIN(begin + CLASS_STRETCH, members->count); i++) {
        uint64_t amount = args->counts      ? (uint64_t)args->counts[first_count + i]
                          : members->starts ? members->starts[i + 1] - members->starts[i]
                                            : 1;
        sum += view_real(&args->labels, member_row(members, i)) == wanted ? amount : 0;
    }
    if (sum)
        atomic_add64(&args->totals[total], sum);
}

typedef struct balance_classes_args {
    const uint64_t *totals; /* [tree][class] */
    double *weights;        /* the same shape */
    int32_t classes;
    int64_t count; /* of trees */
} balance_classes_args;

/* Gives the classes that are there equal shares of an unchanged whole. */
PORTABLE void balance_classes_row(const balance_classes_args *args, int64_t tree)
{
    const uint64_t *totals = args->totals + tree * args->classes;
    uint64_t whole = 0;
    int32_t present = 0;
    for (int32_t i = 0; i < args->classes; i++) {
        whole += totals[i];
        present += totals[i] > 0;
    }
    for (int32_t i = 0; i < args->classes; i++)
        args->weights[tree * args->classes + i] =
            totals[i] ? (double)whole / (present * (double)totals[i]) : 0;
}

#endif
