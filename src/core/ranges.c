#include "core/ranges.h"

#ifdef HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) ((void)(name))
#define nvtxRangePop() ((void)0)
#endif

void push_range(const char *name)
{
    nvtxRangePushA(name);
}

void pop_range(void)
{
    nvtxRangePop();
}
