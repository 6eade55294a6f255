/* What a context tells its profile. Each speaks of the calling thread's innermost stage. */
#ifndef CORE_PROFILE_H
#define CORE_PROFILE_H

#include "core/context.h"
#include "risq/profile.h"

enum { MOST_STAGES = 128, PROFILE_TEXT_SIZE = 1 << 15 };

/* False for NULL, once it has stopped, and in a forked child. */
bool is_listening(const risq_profile *profile);

/* A public call is a stage only where no other is open. */
void profile_enter(risq_profile *profile, const char *name, bool is_call);
void profile_leave(risq_profile *profile);

void profile_add_bytes(risq_profile *profile, const risq_usage *before, const risq_usage *now);
void profile_note_memory(risq_profile *profile, int64_t held, int64_t reserved);

void write_profile(const risq_profile_summary *all, char text[PROFILE_TEXT_SIZE]);

#endif
