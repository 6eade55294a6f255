#include "core/cpu.h"
#include "primitives/ops.h"

PORTABLE void list_marked_row(const list_marked_args *args, int64_t word)
{
    int32_t *next = args->rows + args->marks_before[word];
    for (uint32_t marks = args->marks[word]; marks; marks &= marks - 1)
        *next++ = (int32_t)(word * MARKS_IN_WORD + __builtin_ctz(marks));
}

CPU_ROW_OP(list_marked)
CPU_ROW_OP(enumerate)
CPU_ROW_OP(gather)
CPU_ROW_OP(invert_lengths)
CPU_ROW_OP(sample_origin)
CPU_ROW_OP(choose_centre)
CPU_ROW_OP(size_samples)
CPU_ROW_OP(choose_scale)
CPU_ROW_OP(draw_sketch)
CPU_ROW_OP(list_selected)
CPU_ROW_OP(find_key_starts)
CPU_ROW_OP(find_set_roots)

DEFINE_CPU_OPS(primitives, PRIMITIVES_OPS);
