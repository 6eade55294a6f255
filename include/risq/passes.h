/* Features over tables that are cut into partitions, which may be in other processes.
 *
 * A set of features is planned into passes. All windows of a pass share a key, so its rows can be
 * dealt into groups that are computed apart. For each pass in turn, the caller
 *
 *     1. splits each partition of each table that it reads     risq_passes_split
 *     2. concatenates each group's parts, in partition order   risq_frame_concat
 *     3. computes each group                                   risq_passes_compute
 *     4. joins the results to the partitions of the asking table   risq_passes_join
 *
 * and then finishes each partition of the events. The result is that of risq_features_transform on
 * the whole, bit for bit, for any partitions and any number of groups. A transform under
 * memory_limit follows the same plan.
 *
 * Table 0 is the events, and table i + 1 is source i of risq_features_sources. A table's partitions
 * are consecutive runs of its rows, and may be empty. Frames come back on the host. Names that
 * begin with "__risq_" are these calls' own. */
#ifndef RISQ_PASSES_H
#define RISQ_PASSES_H

#include "risq/features.h"

RISQ_BEGIN

/* It depends on the features' text alone, so every process makes the same. */
typedef struct risq_passes risq_passes;

typedef struct risq_pass {
    /* Those that it reads. The first is the one that asks, and so gets the results. */
    const int32_t *tables;
    int64_t table_count;
    bool has_key; /* without one, every row goes to group 0 */
} risq_pass;

RISQ_API risq_status risq_passes_create(risq_context *context, const risq_features *features,
                                        risq_passes **passes);

RISQ_API void risq_passes_free(risq_passes *passes);

/* Borrowed. Features without windows have none. */
RISQ_API const risq_pass *risq_passes_list(const risq_passes *passes, int64_t *count);

/* In seconds: a row's features read nothing older than this, through any nesting. So events in
 * order of time can be computed a run at a time, each after that much of the rows before it.
 * Infinity if a window reads a source, a number of rows or all of the past. */
RISQ_API double risq_passes_reach(const risq_passes *passes);

/* Fills `groups` with `group_count` frames: the partition's rows that each group needs, with their
 * numbers and only the columns that the pass reads. `first_row` counts the table's earlier rows.
 *
 * Method: a hash of each key's value, so text goes by its bytes, an integer equals its decimal text
 * and -0 equals 0. Null keys are spread. With of=, a row goes where it asks and where it is read.
 * Cost: O(rows), on the host. */
RISQ_API risq_status risq_passes_split(risq_context *context, const risq_passes *passes,
                                       int64_t pass_number, int64_t table,
                                       const risq_frame *partition, int64_t first_row,
                                       int64_t group_count, risq_frame **groups);

/* Computes one group, in pieces if it does not fit in the device's memory. `tables` has its rows of
 * each of the pass's tables. `results` gets a frame for each partition of the asking table, where
 * partition i ends before row `ends[i]`. It does not warn of a source that ends early. */
RISQ_API risq_status risq_passes_compute(risq_context *context, const risq_passes *passes,
                                         int64_t pass_number, const risq_frame *const *tables,
                                         const int64_t *ends, int64_t partition_count,
                                         risq_frame **results);

/* The partition with the pass's columns added, from its results of every group, in any order. It
 * takes the partition's place in later calls. Cost: O(rows) a column, on the host. */
RISQ_API risq_status risq_passes_join(risq_context *context, const risq_passes *passes,
                                      int64_t pass_number, const risq_frame *partition,
                                      int64_t first_row, const risq_frame *const *results,
                                      int64_t group_count, risq_frame **joined);

/* The features of a partition of the events that has been through every pass. */
RISQ_API risq_status risq_passes_finish(risq_context *context, const risq_passes *passes,
                                        const risq_frame *partition, risq_frame **features);

RISQ_END

#endif
