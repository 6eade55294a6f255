/* Reading a random forest's labels: the steps that are independent for each item. */
#ifndef FOREST_LESSON_MATH_H
#define FOREST_LESSON_MATH_H

#include "forest/population_math.h"
#include "primitives/tally.h"

enum { HIGHEST_LABEL_LANE, LOWEST_LABEL_LANE /* complemented */ };

typedef struct survey_labels_args {
    column_view labels;
    population members;
    int64_t count;
    uint64_t *result;
} survey_labels_args;

PORTABLE void survey_labels_row(const survey_labels_args *args, int64_t member, uint64_t *lanes)
{
    double label = view_real(&args->labels, member_row(&args->members, member));
    lanes[HIGHEST_LABEL_LANE] = fold_max(lanes[HIGHEST_LABEL_LANE], ordered_bits(label));
    lanes[LOWEST_LABEL_LANE] = fold_max(lanes[LOWEST_LABEL_LANE], ~ordered_bits(label));
}

typedef struct total_classes_args {
    column_view labels;
    population members;
    const int32_t *counts; /* [tree][member] to sum; NULL for one "tree" of integer weights */
    int32_t classes;
    int64_t count;     /* trees times members */
    uint64_t *buckets; /* [tree][class] */
} total_classes_args;

PORTABLE tally_entry total_classes_row(const total_classes_args *args, int64_t item)
{
    const population *members = &args->members;
    int64_t tree = item / members->count;
    int64_t member = item - tree * members->count;
    int64_t label = (int64_t)view_real(&args->labels, member_row(members, member));
    tally_entry entry = {tree * args->classes + label, 1};
    if (args->counts)
        entry.amount = (uint64_t)args->counts[item];
    else if (members->starts)
        entry.amount = members->starts[member + 1] - members->starts[member];
    return entry;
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
