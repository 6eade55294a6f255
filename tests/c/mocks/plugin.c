/* The guarded backend, posing as a CUDA plugin with the flaw that MOCK_FLAW names. */
#include "core/plugin.h"

#include <dlfcn.h>
#include <stdlib.h>

static const backend *guarded;
static backend posing;

static bool has_flaw(const char *name)
{
    const char *flaw = getenv("MOCK_FLAW");
    return flaw && strcmp(flaw, name) == 0;
}

static card_code find_code(int card)
{
    if (has_flaw("architecture") && card == 1)
        return CODE_IS_ABSENT;
    return has_flaw("new code") ? CODE_IS_TOO_NEW : CODE_RUNS;
}

/* The library finds nothing in this program, and leaves the version at 0. */
static void *open_cublas(void)
{
    return dlopen(has_flaw("cublas") ? "libabsent.so" : NULL, RTLD_NOW);
}

static risq_status connect_card(executor *on, int card, const host_callbacks *host)
{
    if (!getenv("MOCK_START") && !getenv("MOCK_CUDA") && !has_flaw("busy") &&
        find_code(card) == CODE_RUNS)
        return guarded->connect(on, card, host);
    memcpy(on->message, "it is busy", sizeof "it is busy");
    return RISQ_DEVICE_ERROR;
}

/* The lowest bit of the last of the scores. */
static risq_status download(const executor *on, void *host, const void *memory, int64_t size)
{
    TRY(guarded->download(on, host, memory, size));
    if (has_flaw("bit") && size >= 100000)
        ((char *)host)[size - 8] ^= 1;
    return RISQ_OK;
}

const backend *risq_plugin(const char *build_id)
{
    static const int architectures[] = {800, 900, 0};
    static const plugin_facts facts = {13000, architectures, find_code, open_cublas};
    void *library = dlopen(GUARDED_PLUGIN, RTLD_NOW);
    plugin_entry *entry = library ? (plugin_entry *)dlsym(library, "risq_plugin") : NULL;
    guarded = entry ? entry(has_flaw("build") ? "another" : build_id) : NULL;
    if (!guarded)
        return NULL;
    posing = *guarded;
    posing.facts = &facts;
    posing.connect = connect_card;
    posing.download = download;
    return &posing;
}
