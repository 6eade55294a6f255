/* What the operating system says of the host. */
#ifndef CORE_HOST_H
#define CORE_HOST_H

#include <stdint.h>

/* From a fixed moment. It never goes back. */
double clock_seconds(void);

/* The same to within milliseconds, and several times quicker. */
double rough_clock_seconds(void);

/* The machine's memory. */
int64_t host_total_bytes(void);

/* What this process could yet have: the least that the machine, its container and its own limit on
 * address space leave. */
int64_t host_free_bytes(void);

/* The most that it has had resident. */
int64_t host_peak_bytes(void);

#endif
