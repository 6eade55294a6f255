/* Loading the CUDA plugin, and telling apart the reasons why a card cannot be used. */
#ifndef CORE_PLUGIN_H
#define CORE_PLUGIN_H

#include "core/context.h"

RISQ_BEGIN

typedef enum card_code { CODE_RUNS, CODE_IS_ABSENT, CODE_IS_TOO_NEW } card_code;

/* What a plugin says of itself, with no card connected. */
typedef struct plugin_facts {
    int runtime;              /* as CUDA writes versions: 13020 for 13.2 */
    const int *architectures; /* as it writes those: 900 for sm_90. A 0 ends them. */
    card_code (*find_code)(int card);
    void *(*open_cublas)(void); /* as dlopen, which searches the plugin's folders too */
} plugin_facts;

enum { FAULT_TEXT_SIZE = 768 };

typedef struct fault {
    const char *code; /* NULL for none */
    char cause[FAULT_TEXT_SIZE];
    char cure[FAULT_TEXT_SIZE];
} fault;

/* Names the fault and writes its cure. The rest is its cause, as for printf. */
void set_fault(fault *found, const char *code, const char *cure, const char *cause, ...)
    PRINTF_LIKE(4);

void plugin_path(const risq_context *context, char path[PATH_SIZE]);

/* NULL if it finds a fault. */
const backend *load_plugin(const risq_context *context, fault *found);

/* "sm_75, sm_90" */
void list_architectures(const plugin_facts *facts, char text[FAULT_TEXT_SIZE]);

/* Why the plugin could not connect to a card. It may find no fault. */
void explain_refusal(const plugin_facts *facts, int card, fault *found);

RISQ_END

#endif
