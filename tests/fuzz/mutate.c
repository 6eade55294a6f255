#include "mutate.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned start)
{
    uint64_t random = start;
    int count;
    const byte_run *seeds = list_seeds(&count);
    byte_run donor = seeds[draw(&random, (size_t)count)];
    bool is_file = donor.size > 0 && donor.data[0] == 0x89;
    return (is_file ? mutate_archive : mutate_text)(&random, data, size, most, donor);
}
