/* simulate_defaults_row with its loops exchanged, so that a vector holds neighbouring scenarios. */
#include "core/cpu.h"
#include "portfolio/ops.h"

enum { STRIP = 64 }; /* scenarios */

VECTORIZED static void simulate_strips(const void *untyped, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const simulate_defaults_args *args = untyped;
    const credit_book book = args->book;
    const economy_batch batch = args->batch;
    int64_t strips = ceiling_division(batch.count, STRIP);
    for (int64_t task = begin; task < end; task++) {
        int64_t first_group = task / strips * GROUPS_A_PART, first = task % strips * STRIP;
        int64_t lost[STRIP] = {0}, count = MIN(STRIP, batch.count - first);
        for (int64_t group = first_group; group < MIN(first_group + GROUPS_A_PART, book.groups);
             group++) {
            float normals[LOANS_A_GROUP][STRIP];
            for (int place = 0; place < STRIP; place++) {
                float drawn[LOANS_A_GROUP];
                draw_borrowers(&book, batch.first + first + place, group, drawn);
                UNROLL
                for (int i = 0; i < LOANS_A_GROUP; i++)
                    normals[i][place] = drawn[i];
            }
            for (int i = 0; i < LOANS_A_GROUP; i++) {
                credit_loan loan = book.loans[group * LOANS_A_GROUP + i];
                int64_t units = book.units[group * LOANS_A_GROUP + i];
                const float *factors = batch.factors + loan.sector * batch.count + first;
                for (int64_t place = 0; place < count; place++)
                    lost[place] +=
                        loan_defaults(loan, factors[place], normals[i][place]) ? units : 0;
            }
        }
        for (int64_t place = 0; place < count; place++)
            atomic_add64(&args->units[first + place], (uint64_t)lost[place]);
    }
}

risq_status simulate_defaults_cpu(const executor *on, const simulate_defaults_args *args)
{
    int64_t tasks = ceiling_division(args->book.groups, GROUPS_A_PART) *
                    ceiling_division(args->batch.count, STRIP);
    return cancellable_for(on, tasks, even_grain(on, tasks, 1), simulate_strips, args);
}
