/* A stand-in for libcuda.so.1 and libnvidia-ml.so.1, with two cards. The second supports hardly any
 * reading. Variables named MOCK_... make things go wrong. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default"))) int

enum { SUCCESS = 0, NOT_SUPPORTED = 3, INSUFFICIENT_SIZE = 7 };

typedef unsigned long long amount;

static int cards[2];

static int setting(const char *name, int usual)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : usual;
}

static int give_text(char *place, unsigned size, const char *text)
{
    snprintf(place, size, "%s", text);
    return SUCCESS;
}

static int give(int *place, int value)
{
    *place = value;
    return SUCCESS;
}

static int supports(const int *card)
{
    return card == cards ? SUCCESS : NOT_SUPPORTED;
}

// clang-format off
EXPORT cuInit(unsigned flags) { return flags ? 1 : setting("MOCK_START", SUCCESS); }
EXPORT cuDriverGetVersion(int *version) { return give(version, setting("MOCK_CUDA", 13010)); }
EXPORT cuDeviceGetCount(int *count) { return give(count, 2); }
EXPORT cuDeviceGet(int *device, int number) { return give(device, number); }
EXPORT cuDeviceGetName(char *name, int size, int device) { return give_text(name, size, device ? "Small" : "Large"); }
EXPORT cuDeviceGetPCIBusId(char *bus, int size, int device) { return give_text(bus, size, device ? "1" : "0"); }

EXPORT nvmlInit_v2(void) { return setting("MOCK_NVML_START", SUCCESS); }
EXPORT nvmlInitWithFlags(unsigned flags) { return flags ? 1 : nvmlInit_v2(); }
EXPORT nvmlShutdown(void) { return SUCCESS; }
EXPORT nvmlSystemGetDriverVersion(char *text, unsigned size) { return give_text(text, size, "590.1"); }
EXPORT nvmlSystemGetNVMLVersion(char *text, unsigned size) { return give_text(text, size, "13.590.1"); }
EXPORT nvmlDeviceGetCount_v2(int *count) { return give(count, 2); }
EXPORT nvmlDeviceGetName(const int *card, char *name, int size) { return cuDeviceGetName(name, size, card != cards); }
EXPORT nvmlDeviceGetTemperature(const int *card, int sensor, int *degrees) { return give(degrees, 61 + sensor) + supports(card); }
EXPORT nvmlDeviceGetPowerUsage(const int *card, int *milliwatts) { return give(milliwatts, 312500) + supports(card); }
EXPORT nvmlDeviceGetEnforcedPowerLimit(const int *card, int *milliwatts) { return give(milliwatts, 700000) + supports(card); }
EXPORT nvmlDeviceGetUtilizationRates(const int *card, int *rates) { return give(rates, 87) + give(rates + 1, 0) + supports(card); }
// clang-format on

EXPORT cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    *bytes = (size_t)(device ? 8 : 80) << 30;
    return SUCCESS;
}

EXPORT cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const int values[2][80] = {{[16] = 132, [32] = 1, [75] = 9}, {[16] = 40, [75] = 7, [76] = 5}};
    return give(value, values[device][attribute]);
}

EXPORT nvmlDeviceGetHandleByIndex_v2(unsigned index, int **card)
{
    *card = &cards[index];
    return SUCCESS;
}

EXPORT nvmlDeviceGetHandleByPciBusId_v2(const char *bus, int **card)
{
    return nvmlDeviceGetHandleByIndex_v2(bus[0] == '1', card);
}

EXPORT nvmlDeviceGetTotalEccErrors(const int *card, int is_uncorrected, int is_lifelong,
                                   amount *count)
{
    *count = is_lifelong ? 1000 : is_uncorrected ? setting("MOCK_ECC_ERRORS", 0) : 3;
    return supports(card);
}

EXPORT nvmlDeviceGetMemoryInfo(const int *card, amount *total_free_used)
{
    memcpy(total_free_used, (amount[]){80ULL << 30, 60ULL << 30, 20ULL << 30}, 3 * sizeof(amount));
    return supports(card);
}

typedef struct process {
    unsigned pid;
    amount memory;
    unsigned instances[2];
} process;

EXPORT nvmlDeviceGetComputeRunningProcesses_v3(const int *card, unsigned *count, process *processes)
{
    *count = 2;
    if (supports(card) != SUCCESS || !processes)
        return supports(card) != SUCCESS ? NOT_SUPPORTED : INSUFFICIENT_SIZE;
    processes[0] = (process){.pid = 2000000001, .memory = ~0ULL};
    processes[1] = (process){.pid = 2000000002, .memory = 512 << 20};
    return SUCCESS;
}

EXPORT nvmlSystemGetProcessName(unsigned pid, char *name, unsigned size)
{
    return pid % 2 ? NOT_SUPPORTED : give_text(name, size, "[red]train\033[2J\nrow");
}
