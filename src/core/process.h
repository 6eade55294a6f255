/* Surviving fork: neither OpenMP's threads nor CUDA work in the child of a process that had
 * started them. */
#ifndef CORE_PROCESS_H
#define CORE_PROCESS_H

#include <stdbool.h>

typedef enum process_resource { RESOURCE_THREADS, RESOURCE_CUDA, RESOURCE_COUNT } process_resource;

/* Notes that this process has started the resource. */
void claim_resource(process_resource resource);

/* Whether an ancestor started it before forking. */
bool is_forked_child(process_resource resource);

#endif
