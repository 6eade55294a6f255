#include "core/cpu.h"
#include "mining/ops.h"

#define CPU_TEAM_OP(name)                                                                         \
    VECTORIZED static void name##_range(const void *args, int64_t begin, int64_t end, int thread) \
    {                                                                                             \
        const name##_args own = *(const name##_args *)args;                                       \
        for (int64_t item = begin; item < end; item++)                                            \
            name##_item(&own, item, own.team.rooms + (int64_t)thread * own.team.room_size);       \
    }                                                                                             \
    risq_status name##_cpu(const executor *on, const name##_args *args)                           \
    {                                                                                             \
        int64_t least = ceiling_division(ROW_GRAIN, args->team.width);                            \
        return cancellable_for(on, args->team.items, even_grain(on, args->team.items, least),     \
                               name##_range, args);                                               \
    }

CPU_ROW_OP(look_ahead)
CPU_ROW_OP(drop_infinities)
CPU_TEAM_OP(compare_bars)
CPU_TEAM_OP(count_newcomers)
CPU_ROW_OP_BY(summarize_series, 4)
CPU_ROW_OP(place_by_labels)
CPU_ROW_OP(take_prints)

DEFINE_CPU_OPS(mining, MINING_OPS);
