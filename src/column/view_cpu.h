/* CPU ops whose rows are so brief that choosing how to read a column would be most of the work. */
#ifndef COLUMN_VIEW_CPU_H
#define COLUMN_VIEW_CPU_H

#include "column/view.h"
#include "core/cpu.h"

/* Compiles a statement once more for each of the commonest arrays that the local `view` may be.
 * Those copies run only if `is_plain`, so they are rid of whatever that rules out too. */
// NOLINTBEGIN(bugprone-branch-clone)
#define COPY_BY_TYPE(view, is_plain, ...)                          \
    if ((is_plain) && view_is_array(&(view), RISQ_FLOAT64)) {      \
        __VA_ARGS__;                                               \
    } else if ((is_plain) && view_is_array(&(view), RISQ_INT64)) { \
        __VA_ARGS__;                                               \
    } else if ((is_plain) && view_is_array(&(view), RISQ_INT32)) { \
        __VA_ARGS__;                                               \
    } else                                                         \
        __VA_ARGS__
// NOLINTEND(bugprone-branch-clone)

/* CPU_ROW_OP and CPU_REDUCE_OP with those copies. `view` is a member of the arguments. */
#define CPU_COLUMN_OP(name, view) \
    CPU_LOOP_OP(name, ROW_GRAIN, COPY_BY_TYPE(own.view, true, EACH_ROW(name##_row(&own, row))))
#define CPU_COLUMN_REDUCE_OP(name, fold, view) \
    CPU_REDUCE_LOOP_OP(name, fold,             \
                       COPY_BY_TYPE(own.view, true, EACH_ROW(name##_row(&own, row, lanes))))

#endif
