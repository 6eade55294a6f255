#include "doctor/libraries.h"

#include <glob.h>
#include <stdio.h>

void find_cublas(const plugin_facts *facts, char version[VERSION_SIZE], fault *found)
{
    void *library = facts->open_cublas();
    int parts[3] = {0};
    version[0] = '\0';
    if (!library) {
        set_fault(
            found, "no_cublas",
            "Install it from the CUDA toolkit or with pip install nvidia-cublas, and put its "
            "folder in LD_LIBRARY_PATH",
            "cuBLAS cannot be loaded (%.500s). Linear models, PCA and covariances need it on a "
            "GPU; features and trees do not",
            dlerror());
        return;
    }
    for (int i = 0; i < COUNT_OF(parts); i++)
        (void)CALL_BY_NAME(library, "cublasGetProperty", (int, int *), i, &parts[i]);
    snprintf(version, VERSION_SIZE, "%d.%d.%d", parts[0], parts[1], parts[2]);
}

void find_nccl(char version[VERSION_SIZE])
{
    void *library = dlopen("libnccl.so.2", RTLD_LAZY | RTLD_LOCAL);
    int code = 0;
    version[0] = '\0';
    if (CALL_BY_NAME(library, "ncclGetVersion", (int *), &code) == 0)
        snprintf(version, VERSION_SIZE, "%d.%d.%d", code / 10000, code / 100 % 100, code % 100);
}

/* NULL if it is absent or cannot start. It counts its users, so stopping it disturbs no other. */
static void *start_nvml(void)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    return CALL_BY_NAME(library, "nvmlInit_v2", (void), ) == 0 ? library : NULL;
}

static void stop_nvml(void *library)
{
    (void)CALL_BY_NAME(library, "nvmlShutdown", (void), );
}

void find_nvml(char version[VERSION_SIZE], char driver_version[VERSION_SIZE])
{
    void *library = start_nvml();
    version[0] = driver_version[0] = '\0';
    (void)CALL_BY_NAME(library, "nvmlSystemGetNVMLVersion", (char *, unsigned), version,
                       VERSION_SIZE);
    (void)CALL_BY_NAME(library, "nvmlSystemGetDriverVersion", (char *, unsigned), driver_version,
                       VERSION_SIZE);
    stop_nvml(library);
}

static int64_t ecc_errors(void *library, void *device, int kind)
{
    enum { SINCE_LOADING = 0 };
    unsigned long long count = 0;
    int status =
        CALL_BY_NAME(library, "nvmlDeviceGetTotalEccErrors",
                     (void *, int, int, unsigned long long *), device, kind, SINCE_LOADING, &count);
    return status == 0 ? (int64_t)count : -1;
}

/* NVML numbers the cards in its own way, so they are matched by their place on the bus. */
void count_ecc_errors(const card_facts *about, risq_card *card)
{
    enum { CORRECTED, UNCORRECTED };
    void *library = start_nvml(), *device = NULL;
    card->corrected_errors = card->uncorrected_errors = -1;
    if (CALL_BY_NAME(library, "nvmlDeviceGetHandleByPciBusId_v2", (const char *, void **),
                     about->bus, &device) == 0) {
        card->corrected_errors = ecc_errors(library, device, CORRECTED);
        card->uncorrected_errors = ecc_errors(library, device, UNCORRECTED);
    }
    stop_nvml(library);
}

static bool begins_with(const char *folder, const char *name, const char *start)
{
    char path[PATH_SIZE], text[16] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool matches = fgets(text, sizeof text, file) && strncmp(text, start, strlen(start)) == 0;
    fclose(file);
    return matches;
}

bool has_nvidia_hardware(void)
{
    const char *nvidia = "0x10de", *display = "0x03";
    glob_t devices;
    bool has_one = false;
    if (glob("/sys/bus/pci/devices/*", GLOB_NOSORT, NULL, &devices) != 0)
        return false;
    for (size_t i = 0; i < devices.gl_pathc && !has_one; i++)
        has_one = begins_with(devices.gl_pathv[i], "vendor", nvidia) &&
                  begins_with(devices.gl_pathv[i], "class", display);
    globfree(&devices);
    return has_one;
}
