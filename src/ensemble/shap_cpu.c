/* SHAP on the CPU. A thread takes a few rows through each tree in turn, while its edges are in the
 * cache. The four points of a pass are one vector. */
#include "core/cpu.h"
#include "ensemble/ops.h"

/* So many rows' credits fill a cache line, which threads should not share. */
enum { PIECE_ROWS = 8 };

VECTORIZED static void explain_range(const void *opaque, int64_t begin, int64_t end, int thread)
{
    const explain_trees_args args = *(const explain_trees_args *)opaque;
    frame_word *stack = args.stacks + args.stack_words * SHAP_BLOCK * thread;
    for (int32_t tree = 0; tree < args.tree_count; tree++)
        for (int64_t row = args.first + begin; row < args.first + end; row++)
            explain_row(&args, tree, row, stack, 1);
}

risq_status explain_trees_cpu(const executor *on, const explain_trees_args *args)
{
    int64_t rows = args->end - args->first;
    int64_t grain = rows >= (int64_t)SHAP_BLOCK * on->threads ? SHAP_BLOCK : PIECE_ROWS;
    return cancellable_for(on, rows, grain, explain_range, args);
}
