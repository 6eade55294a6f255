/* What to try when a stage is slow, or short of memory. */
#ifndef CORE_ADVICE_H
#define CORE_ADVICE_H

#include "risq/profile.h"

/* Whole sentences. */
const char *advice_for_time(const risq_stage *stage, const risq_profile_summary *all);

/* One clause that begins with a capital, such as "Lower max_depth or max_bin". */
const char *advice_for_memory(const char *stage);

/* Whether memory_limit makes the stage work in pieces. */
bool works_in_pieces(const char *stage);

#endif
