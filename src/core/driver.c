#include "core/driver.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/process.h"

/* CUresult */
enum {
    STUB_LIBRARY = 34,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    SYSTEM_NOT_READY = 802,
    DRIVER_MISMATCH = 803,
    COMPATIBILITY_NOT_SUPPORTED = 804
};

/* CUdevice_attribute */
enum { MULTIPROCESSORS = 16, ECC_ENABLED = 32, MAJOR = 75, MINOR = 76 };

#define INSTALL_DRIVER "Install NVIDIA's driver, or start a container with --gpus all"

static void blame_age(const cuda_driver *driver, int runtime, fault *found)
{
    char cure[FAULT_TEXT_SIZE];
    int major = runtime / 1000;
    snprintf(cure, sizeof cure, "Update the driver to %s or later",
             major == 12   ? "525"
             : major == 13 ? "580"
                           : "that CUDA's");
    set_fault(found, "old_driver", cure,
              "the driver runs CUDA up to %d.%d, and risq was built with CUDA %d.%d",
              VERSION_PARTS(driver->version), VERSION_PARTS(runtime));
}

static void blame_start(int status, fault *found)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && (status == NO_DEVICE || status == INVALID_DEVICE))
        set_fault(found, "hidden_cards", "Unset it, or list the cards that nvidia-smi -L shows",
                  "CUDA_VISIBLE_DEVICES is \"%.300s\", which leaves no card visible", visible);
    else if (status == NO_DEVICE)
        set_fault(found, "no_card",
                  "Check that nvidia-smi shows one, and that this user may open /dev/nvidia*",
                  "the driver finds no card");
    else if (status == SYSTEM_NOT_READY)
        set_fault(found, "driver_failure",
                  "Start its services: cards joined by NVSwitch need nvidia-fabricmanager",
                  "the driver says that the system is not ready");
    else if (status == DRIVER_MISMATCH || status == COMPATIBILITY_NOT_SUPPORTED)
        set_fault(found, "driver_mismatch",
                  "Reboot if the driver was updated, and keep other copies of libcuda out of "
                  "LD_LIBRARY_PATH",
                  "libcuda.so.1 does not match the kernel's driver");
    else
        set_fault(found, "driver_failure", "See what nvidia-smi and dmesg say",
                  "the driver failed to start, with CUDA's error %d", status);
}

void open_driver(cuda_driver *driver, int runtime, fault *found)
{
    *driver = (cuda_driver){.library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL)};
    if (!driver->library) {
        set_fault(found, "no_driver", INSTALL_DRIVER, "there is no NVIDIA driver (%.600s)",
                  dlerror());
        return;
    }
    int status = CALL_BY_NAME(driver->library, "cuInit", (unsigned), 0);
    if (status == STUB_LIBRARY) {
        set_fault(found, "no_driver",
                  "Take the toolkit's stubs out of LD_LIBRARY_PATH. " INSTALL_DRIVER,
                  "libcuda.so.1 is the toolkit's stub, and no driver");
        return;
    }
    (void)CALL_BY_NAME(driver->library, "cuDriverGetVersion", (int *), &driver->version);
    if (status == 0) {
        claim_resource(RESOURCE_CUDA);
        status = CALL_BY_NAME(driver->library, "cuDeviceGetCount", (int *), &driver->card_count);
    }
    /* A driver runs any runtime of its own major version. */
    if (driver->version && driver->version / 1000 < runtime / 1000)
        blame_age(driver, runtime, found);
    else if (status != 0 || driver->card_count == 0)
        blame_start(status ? status : NO_DEVICE, found);
}

static int attribute(void *library, int device, int which)
{
    int value = 0;
    (void)CALL_BY_NAME(library, "cuDeviceGetAttribute", (int *, int, int), &value, which, device);
    return value;
}

bool describe_card(const cuda_driver *driver, int card, card_facts *about)
{
    void *library = driver->library;
    int device = 0;
    if (card >= driver->card_count ||
        CALL_BY_NAME(library, "cuDeviceGet", (int *, int), &device, card))
        return false;
    *about = (card_facts){.architecture = 10 * attribute(library, device, MAJOR) +
                                          attribute(library, device, MINOR),
                          .multiprocessors = attribute(library, device, MULTIPROCESSORS),
                          .has_ecc = attribute(library, device, ECC_ENABLED)};
    (void)CALL_BY_NAME(library, "cuDeviceGetName", (char *, int, int), about->name,
                       sizeof about->name - 1, device);
    (void)CALL_BY_NAME(library, "cuDeviceGetPCIBusId", (char *, int, int), about->bus,
                       sizeof about->bus - 1, device);
    (void)CALL_BY_NAME(library, "cuDeviceTotalMem_v2", (size_t *, int), &about->memory, device);
    return true;
}
