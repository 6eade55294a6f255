/* On x86-64 this file is built for AVX-512, and called only where the processor has it. */
#define SCREEN_LANES 16
#include "primitives/screen_cpu.h"

void screen_tile_widely(block *b, int64_t tile)
{
    screen_tile(b, tile);
}
