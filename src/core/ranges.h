/* NVTX ranges, which Nsight shows. With no tool attached, each costs a call and a test. */
#ifndef CORE_RANGES_H
#define CORE_RANGES_H

void push_range(const char *name);
void pop_range(void);

#endif
