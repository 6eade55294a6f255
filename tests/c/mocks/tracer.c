/* A tool that NVTX loads as it would Nsight. It writes each range's start and end to standard
 * error. The numbers are those of nvtx3/nvtxDetail/nvtxTypes.h. */
#include <stdint.h>
#include <stdio.h>

enum { CALLBACKS_TABLE = 1, CORE_MODULE = 1, RANGE_PUSH = 9, RANGE_POP = 11 };

typedef void function(void);

typedef struct callbacks {
    size_t size;
    int (*get_functions)(int module, function ****table, unsigned *count);
} callbacks;

static int push(const char *name)
{
    return fprintf(stderr, "push %s\n", name);
}

static int pop(void)
{
    return fprintf(stderr, "pop\n");
}

int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t))
{
    function ***table;
    unsigned count;
    if (!((const callbacks *)get_table(CALLBACKS_TABLE))
             ->get_functions(CORE_MODULE, &table, &count))
        return 0;
    *table[RANGE_PUSH] = (function *)push;
    *table[RANGE_POP] = (function *)pop;
    return 1;
}
