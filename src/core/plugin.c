#include "core/plugin.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "build_id.h"
#include "core/device.h"
#include "core/driver.h"

void set_fault(fault *found, const char *code, const char *cure, const char *cause, ...)
{
    va_list values;
    va_start(values, cause);
    vsnprintf(found->cause, sizeof found->cause, cause, values);
    va_end(values);
    snprintf(found->cure, sizeof found->cure, "%s", cure);
    found->code = code;
}

void plugin_path(const risq_context *context, char path[PATH_SIZE])
{
    if (context->plugin[0])
        memcpy(path, context->plugin, PATH_SIZE);
    else
        path_beside_library("librisq_cuda.so", path);
}

/* The plugin is never unloaded: the CUDA runtime inside it cannot be started twice. */
const backend *load_plugin(const risq_context *context, fault *found)
{
    char path[PATH_SIZE];
    plugin_path(context, path);
    if (access(path, F_OK) != 0) {
        set_fault(found, "no_plugin",
                  "Install the CUDA toolkit, and install risq again with nvcc on the PATH",
                  "this risq was built without nvcc (there is no %.600s)", path);
        return NULL;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    plugin_entry *entry = library ? (plugin_entry *)dlsym(library, "risq_plugin") : NULL;
    const backend *loaded = entry ? entry(BUILD_ID) : NULL;
    if (!entry)
        set_fault(found, "broken_plugin", "Install risq again on this machine",
                  "the CUDA plugin cannot be loaded (%.600s)", dlerror());
    else if (!loaded)
        set_fault(found, "foreign_plugin", "Install the library and its plugin together",
                  "%.600s comes from another build of risq", path);
    return loaded;
}

void list_architectures(const plugin_facts *facts, char text[FAULT_TEXT_SIZE])
{
    enum { LONGEST = 16 };
    int used = 0;
    text[0] = '\0';
    for (const int *each = facts->architectures; *each && used + LONGEST < FAULT_TEXT_SIZE; each++)
        used += snprintf(text + used, LONGEST, "%ssm_%d", used ? ", " : "", *each / 10);
}

static void explain_lack_of_code(const plugin_facts *facts, int card, const card_facts *about,
                                 fault *found)
{
    enum { OLDEST = 75 };
    char built[FAULT_TEXT_SIZE], cure[FAULT_TEXT_SIZE] = "Use a card from sm_75 (Turing) on";
    list_architectures(facts, built);
    if (about->architecture >= OLDEST)
        snprintf(cure, sizeof cure, "Install risq again on this machine, or with CUDAARCHS=%d",
                 about->architecture);
    set_fault(found, "no_code", cure, "cuda:%d (%s) is sm_%d, and risq was built for %.300s", card,
              about->name, about->architecture, built);
}

void explain_refusal(const plugin_facts *facts, int card, fault *found)
{
    cuda_driver driver;
    card_facts about;
    open_driver(&driver, facts->runtime, found);
    if (found->code || !describe_card(&driver, card, &about))
        return;
    card_code code = facts->find_code(card);
    if (code == CODE_IS_ABSENT)
        explain_lack_of_code(facts, card, &about, found);
    else if (code == CODE_IS_TOO_NEW)
        set_fault(found, "old_driver",
                  "Update the driver, or install risq again on this machine, so that the driver "
                  "has nothing to compile",
                  "the driver, for CUDA %d.%d, is too old to compile risq's code from CUDA %d.%d",
                  VERSION_PARTS(driver.version), VERSION_PARTS(facts->runtime));
}
