/* Asking NVIDIA's driver directly, which works with no plugin and says more than the runtime's
 * errors do. The driver is never unloaded. */
#ifndef CORE_DRIVER_H
#define CORE_DRIVER_H

#include <dlfcn.h>

#include "core/plugin.h"

/* For "%d.%d" */
#define VERSION_PARTS(version) (version) / 1000, (version) % 1000 / 10

typedef struct cuda_driver {
    void *library; /* NULL if there is none */
    int version;   /* of the newest CUDA that it runs; 0 if unknown */
    int card_count;
} cuda_driver;

typedef struct card_facts {
    char name[256];
    char bus[32];
    int architecture; /* 90 for sm_90 */
    int multiprocessors;
    int has_ecc;
    size_t memory;
} card_facts;

/* Starts it, and finds a fault unless it has a card for that version of the runtime, or 0 for any.
 */
void open_driver(cuda_driver *driver, int runtime, fault *found);

/* False if there is no such card. */
bool describe_card(const cuda_driver *driver, int card, card_facts *about);

/* Calls a function of one of NVIDIA's libraries, whose status is 0 for success. It gives -1 if the
 * library is NULL or lacks the function. `parameters` is their types, in brackets. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CALL_BY_NAME(library, name, parameters, ...)                                            \
    ((library) && dlsym(library, name) ? ((int(*) parameters)dlsym(library, name))(__VA_ARGS__) \
                                       : -1)
// NOLINTEND(bugprone-macro-parentheses)

#endif
