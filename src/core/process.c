#include "core/process.h"

#include <stdatomic.h>
#include <unistd.h>

/* The library's only global variables, each written once. A context cannot hold them, since a
 * child may make a new one. */
static _Atomic pid_t first_user[RESOURCE_COUNT];

void claim_resource(process_resource resource)
{
    if (first_user[resource] == 0)
        first_user[resource] = getpid();
}

bool is_forked_child(process_resource resource)
{
    return first_user[resource] != 0 && first_user[resource] != getpid();
}
