/* Messages for running out of memory: for what, how much is needed, how much is free, what to do.
 */
#ifndef CORE_SHORTAGE_H
#define CORE_SHORTAGE_H

#include "core/context.h"

void describe_limit_shortage(risq_context *context, int64_t needed);
void describe_card_shortage(risq_context *context, int64_t needed);

static inline risq_status over_memory_limit(risq_context *context, int64_t needed)
{
    describe_limit_shortage(context, needed);
    return RISQ_OUT_OF_MEMORY;
}

static inline risq_status out_of_card_memory(risq_context *context, int64_t needed)
{
    describe_card_shortage(context, needed);
    return RISQ_OUT_OF_MEMORY;
}

#endif
