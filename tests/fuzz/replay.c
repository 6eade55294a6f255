/* Runs a target once over its seeds, and then over any files that are named, without libFuzzer. */
#include <stdio.h>

#include "fuzz.h"

int main(int argument_count, char **arguments)
{
    int count, refused = 0;
    LLVMFuzzerInitialize(&argument_count, &arguments);
    const byte_run *seeds = list_seeds(&count);
    for (int i = 0; i < count; i++) {
        if (!run_input(seeds[i].data, seeds[i].size)) {
            printf("FAILED: seed %d is refused: %.200s\n", i, (const char *)seeds[i].data);
            refused++;
        }
    }
    for (int i = 1; i < argument_count; i++)
        run_file(arguments[i]);
    printf("%d passed, %d failed\n", count - refused + argument_count - 1, refused);
    return refused > 0 || count == 0;
}
