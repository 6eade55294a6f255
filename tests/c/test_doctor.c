/* Each failure is provoked with the mocks, which once loaded take the real driver's place. So these
 * tests run once, and not on every backend. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "check.h"
#include "risq/doctor.h"

typedef struct flaw {
    const char *variable;
    const char *value;
    const char *plugin;
    const char *code;
    const char *cause; /* a part of it */
    const char *cure;
    bool stops_calls;
} flaw;

static const flaw flaws[] = {
    {"MOCK_FLAW", "", "absent.so", "no_plugin", "without nvcc", "nvcc on the PATH", true},
    {"MOCK_FLAW", "", MOCK_DRIVER, "broken_plugin", "risq_plugin", "Install risq again", true},
    {"MOCK_FLAW", "build", MOCK_PLUGIN, "foreign_plugin", "another build", "together", true},
    {"MOCK_START", "34", MOCK_PLUGIN, "no_driver", "stub", "LD_LIBRARY_PATH", true},
    {"MOCK_CUDA", "12040", MOCK_PLUGIN, "old_driver", "12.4, and risq was built with CUDA 13.0",
     "580", true},
    {"MOCK_FLAW", "new code", MOCK_PLUGIN, "old_driver", "too old to compile", "Update", true},
    {"MOCK_START", "803", MOCK_PLUGIN, "driver_mismatch", "does not match", "Reboot", true},
    {"MOCK_START", "802", MOCK_PLUGIN, "driver_failure", "not ready", "fabricmanager", true},
    {"MOCK_START", "999", MOCK_PLUGIN, "driver_failure", "999", "dmesg", true},
    {"MOCK_START", "100", MOCK_PLUGIN, "no_card", "finds no card", "/dev/nvidia", true},
    {"MOCK_FLAW", "architecture", MOCK_PLUGIN, "no_code",
     "cuda:1 (Small) is sm_75, and risq was built for sm_80, sm_90", "CUDAARCHS=75", true},
    {"MOCK_FLAW", "busy", MOCK_PLUGIN, "self_test_failed", "it is busy", "risq top", false},
    {"MOCK_FLAW", "bit", MOCK_PLUGIN, "wrong_result", "cuda:1 gave other bits", "hardware", false},
};

static risq_status choose(risq_context *caller, const char *device, const char *plugin)
{
    risq_context_options options;
    risq_context_defaults(&options, sizeof options);
    options.device = device;
    options.plugin = plugin;
    options.threads = 2;
    return risq_context_configure(caller, &options);
}

typedef struct held_diagnosis {
    object base;
    risq_diagnosis *found;
} held_diagnosis;

static void let_go(void *self)
{
    risq_diagnosis_free(((held_diagnosis *)self)->found);
}

static risq_status diagnose(risq_context *context, risq_context *caller, const char *device,
                            const char *plugin, const risq_diagnosis **found)
{
    held_diagnosis *held;
    TRY(NEW_OBJECT(context, held));
    held->base.finalize = let_go;
    CHECK_OK(choose(caller, device, plugin));
    CHECK_OK(risq_diagnose(caller, &held->found));
    *found = held->found;
    return RISQ_OK;
}

/* OpenBLAS may be absent from the machine that runs the test. */
static const risq_finding *only_finding(const risq_diagnosis *found)
{
    int64_t first = found->finding_count && strcmp(found->findings[0].code, "no_openblas") == 0;
    return found->finding_count == first + 1 ? &found->findings[first] : NULL;
}

static risq_status is_told_apart(risq_context *context, risq_context *caller, const flaw *one)
{
    const risq_diagnosis *found;
    setenv(one->variable, one->value, true);
    TRY(diagnose(context, caller, "cuda:1", one->plugin, &found));
    const risq_finding *finding = only_finding(found);
    CHECK(finding && strcmp(finding->code, one->code) == 0);
    CHECK(strstr(finding->cause, one->cause) && strstr(finding->cure, one->cure));
    CHECK(finding->is_failure && !found->is_healthy && found->passed);
    CHECK(found->card_count == 0 || !found->cards[0].passed);
    if (one->stops_calls) {
        CHECK_FAILS(PUBLIC_CALL(caller, use_device(caller, 1)), RISQ_DEVICE_ERROR, one->cause);
        CHECK(strstr(risq_context_message(caller), one->cure));
    }
    unsetenv(one->variable);
    return RISQ_OK;
}

static risq_status each_failure_has_its_own_cause_and_cure(risq_context *context,
                                                           risq_context *caller)
{
    const flaw hidden = {"MOCK_START", "100",   MOCK_PLUGIN, "hidden_cards",
                         "is \"7\"",   "Unset", true};
    for (int i = 0; i < COUNT_OF(flaws); i++)
        TRY(locate(context, is_told_apart(context, caller, &flaws[i]), "%s", flaws[i].code));
    setenv("CUDA_VISIBLE_DEVICES", "7", true);
    return is_told_apart(context, caller, &hidden);
}

static risq_status a_sound_machine_is_described(risq_context *context, risq_context *caller)
{
    const risq_diagnosis *found;
    TRY(diagnose(context, caller, "auto", MOCK_PLUGIN, &found));
    CHECK(found->is_healthy && found->passed && found->card_count == 2);
    CHECK(strcmp(found->driver, "590.1") == 0 && strcmp(found->driver_cuda, "13.1") == 0);
    CHECK(strcmp(found->runtime, "13.0") == 0 && strcmp(found->architectures, "sm_80, sm_90") == 0);
    const risq_card *large = &found->cards[0], *small = &found->cards[1];
    CHECK(large->passed && large->has_ecc && large->memory == INT64_C(80) << 30);
    CHECK(large->corrected_errors == 3 && large->uncorrected_errors == 0);
    CHECK(small->passed && !small->has_ecc && small->corrected_errors == -1);
    CHECK(strcmp(small->architecture, "sm_75") == 0 && small->multiprocessors == 40);
    return RISQ_OK;
}

static risq_status only_some_findings_are_failures(risq_context *context, risq_context *caller)
{
    const risq_diagnosis *found;
    setenv("MOCK_FLAW", "cublas", true);
    TRY(diagnose(context, caller, "cuda:0", MOCK_PLUGIN, &found));
    CHECK(only_finding(found) && strcmp(only_finding(found)->code, "no_cublas") == 0);
    CHECK(found->is_healthy && !found->cublas && found->cards[0].passed);
    unsetenv("MOCK_FLAW");
    setenv("MOCK_ECC_ERRORS", "2", true);
    TRY(diagnose(context, caller, "cuda:0", MOCK_PLUGIN, &found));
    CHECK(only_finding(found) && strcmp(only_finding(found)->code, "ecc_errors") == 0);
    CHECK(!found->is_healthy && found->cards[0].uncorrected_errors == 2);
    TRY(diagnose(context, caller, "cpu", MOCK_PLUGIN, &found));
    CHECK(found->is_healthy && found->card_count == 0 && !found->plugin);
    unsetenv("MOCK_ECC_ERRORS");
    return RISQ_OK;
}

static risq_status every_way_of_copying_is_timed(risq_context *context, risq_context *caller)
{
    risq_transfer_rates rates = {.size = sizeof rates};
    CHECK_OK(choose(caller, "cpu", MOCK_PLUGIN));
    CHECK_FAILS(risq_transfer_rates_measure(caller, 1, &rates), RISQ_INVALID, "on a card");
    CHECK_OK(choose(caller, "auto", MOCK_PLUGIN));
    CHECK_FAILS(risq_transfer_rates_measure(caller, 0, &rates), RISQ_INVALID, "one byte");
    SWEEP(NULL, risq_transfer_rates_measure(caller, 1 << 20, &rates));
    CHECK(rates.pageable_upload > 0 && rates.staged_upload > 0 && rates.pinned_upload > 0);
    CHECK(rates.pageable_download > 0 && rates.staged_download > 0 && rates.pinned_download > 0);
    return RISQ_OK;
}

static risq_status examine_one_card(risq_context *context, risq_context *caller, void *state)
{
    (void)state;
    const risq_diagnosis *found;
    TRY(diagnose(context, caller, "cuda:0", MOCK_PLUGIN, &found));
    CHECK(found->passed && found->card_count == 1);
    CHECK(found->is_healthy || strstr(only_finding(found)->cause, "memory"));
    return RISQ_OK;
}

/* Only a card's lack of memory is a finding. The host's is an error. */
static risq_status a_lack_of_memory_is_not_blamed_on_the_library(risq_context *context,
                                                                 risq_context *caller)
{
    return sweep_scenario(context, caller, examine_one_card, NULL);
}

int main(void)
{
    const test tests[] = {
        TEST(a_sound_machine_is_described),
        TEST(only_some_findings_are_failures),
        TEST(every_way_of_copying_is_timed),
        TEST(a_lack_of_memory_is_not_blamed_on_the_library),
        TEST(each_failure_has_its_own_cause_and_cure),
    };
    unsetenv("CUDA_VISIBLE_DEVICES");
    if (!dlopen(MOCK_DRIVER, RTLD_NOW) || !dlopen(MOCK_NVML, RTLD_NOW))
        abort();
    return run_tests_once(tests, COUNT_OF(tests));
}
