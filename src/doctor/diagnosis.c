#include <stddef.h>
#include <stdio.h>

#include "build_id.h"
#include "core/device.h"
#include "core/host.h"
#include "core/process.h"
#include "doctor/libraries.h"
#include "doctor/self_test.h"
#include "primitives/openblas.h"

typedef struct exam {
    object base;
    risq_diagnosis result;
    risq_card *cards;
    risq_finding *findings;
} exam;

/* What the steps of one call share. */
typedef struct visit {
    risq_context *context;
    exam *made;
    test_result expected; /* empty if the CPU failed */
    const backend *plugin;
    cuda_driver driver;
    bool can_use_cards;
} visit;

static risq_status keep_text(const visit *v, const char *text, const char **kept)
{
    return owned_text(v->context, v->made, text[0] ? text : NULL, kept);
}

static risq_status keep_cuda_version(const visit *v, int version, const char **kept)
{
    char text[VERSION_SIZE] = "";
    if (version)
        snprintf(text, sizeof text, "%d.%d", VERSION_PARTS(version));
    return keep_text(v, text, kept);
}

static risq_status add_finding(const visit *v, const fault *found, bool is_failure)
{
    exam *made = v->made;
    if (!found->code)
        return RISQ_OK;
    TRY(GROW_ARRAY(v->context, made, made->findings, made->result.finding_count));
    risq_finding *added = &made->findings[made->result.finding_count++];
    *added = (risq_finding){.code = found->code, .is_failure = is_failure};
    made->result.findings = made->findings;
    made->result.is_healthy &= !is_failure;
    TRY(keep_text(v, found->cause, &added->cause));
    return keep_text(v, found->cure, &added->cure);
}

static risq_status test_on(const visit *v, risq_device device, bool *passed)
{
    fault found = {0};
    test_result result;
    scope_mark mark = scope_open(v->context);
    TRY(run_self_test(v->context, device, v->context->options.threads,
                      v->expected.bytes ? &v->expected : NULL, &result, &found));
    scope_close(v->context, mark);
    *passed = !found.code && v->expected.bytes;
    return add_finding(v, &found, true);
}

static risq_status examine_host(visit *v)
{
    fault found = {0}, lack = {0};
    const openblas *routines;
    TRY(run_self_test(v->context, RISQ_HOST, 1, NULL, &v->expected, &found));
    TRY(add_finding(v, &found, true));
    if (!found.code)
        TRY(test_on(v, RISQ_HOST, &v->made->result.passed));
    if (borrow_openblas(v->context, &routines) != RISQ_OK)
        set_fault(
            &lack, "no_openblas", "Install the system's OpenBLAS, or install risq with pip",
            "OpenBLAS with LAPACK cannot be loaded. Linear models, PCA and covariances need it");
    forget_failure(v->context);
    return add_finding(v, &lack, false);
}

static risq_status describe_plugin(const visit *v)
{
    risq_diagnosis *result = &v->made->result;
    const plugin_facts *facts = v->plugin->facts;
    char text[PATH_SIZE];
    fault found = {0};
    plugin_path(v->context, text);
    TRY(keep_text(v, text, &result->plugin));
    if (!facts)
        return RISQ_OK;
    TRY(keep_cuda_version(v, facts->runtime, &result->runtime));
    list_architectures(facts, text);
    TRY(keep_text(v, text, &result->architectures));
    find_cublas(facts, text, &found);
    TRY(keep_text(v, text, &result->cublas));
    return add_finding(v, &found, false);
}

static risq_status examine_software(visit *v)
{
    risq_diagnosis *result = &v->made->result;
    fault of_plugin = {0}, of_driver = {0};
    v->plugin = load_plugin(v->context, &of_plugin);
    open_driver(&v->driver, v->plugin && v->plugin->facts ? v->plugin->facts->runtime : 0,
                &of_driver);
    v->can_use_cards = !of_plugin.code && !of_driver.code;
    bool lacks_any = of_driver.code && (strcmp(of_driver.code, "no_driver") == 0 ||
                                        strcmp(of_driver.code, "no_card") == 0);
    bool expects_card = !lacks_any || asks_for_card(v->context) || has_nvidia_hardware();
    TRY(add_finding(v, &of_driver, expects_card));
    TRY(add_finding(v, &of_plugin, expects_card));
    if (v->plugin)
        TRY(describe_plugin(v));

    char version[VERSION_SIZE], driver_version[VERSION_SIZE];
    TRY(keep_cuda_version(v, v->driver.version, &result->driver_cuda));
    find_nvml(version, driver_version);
    TRY(keep_text(v, version, &result->nvml));
    TRY(keep_text(v, driver_version, &result->driver));
    find_nccl(version);
    return keep_text(v, version, &result->nccl);
}

static risq_status try_card(const visit *v, risq_card *card)
{
    fault found = {0};
    if (v->plugin->facts)
        explain_refusal(v->plugin->facts, card->device, &found);
    return found.code ? add_finding(v, &found, true) : test_on(v, card->device, &card->passed);
}

static risq_status examine_card(const visit *v, int number)
{
    exam *made = v->made;
    card_facts about;
    fault found = {0};
    char architecture[VERSION_SIZE];
    if (!describe_card(&v->driver, number, &about)) {
        set_fault(&found, "no_card", "Choose another, or check CUDA_VISIBLE_DEVICES",
                  "there is no cuda:%d among the %d that are visible", number,
                  v->driver.card_count);
        return add_finding(v, &found, true);
    }
    TRY(GROW_ARRAY(v->context, made, made->cards, made->result.card_count));
    risq_card *card = &made->cards[made->result.card_count++];
    made->result.cards = made->cards;
    *card = (risq_card){.device = number,
                        .memory = (int64_t)about.memory,
                        .multiprocessors = about.multiprocessors,
                        .has_ecc = about.has_ecc};
    snprintf(architecture, sizeof architecture, "sm_%d", about.architecture);
    TRY(keep_text(v, architecture, &card->architecture));
    TRY(keep_text(v, about.name, &card->name));
    count_ecc_errors(&about, card);
    if (card->uncorrected_errors > 0)
        set_fault(&found, "ecc_errors", "Have the card reset, and replaced if they come back",
                  "the memory of cuda:%d has had errors that ECC could not correct (%lld)", number,
                  (long long)card->uncorrected_errors);
    TRY(add_finding(v, &found, true));
    return v->can_use_cards ? try_card(v, card) : RISQ_OK;
}

static risq_status examine_cards(visit *v)
{
    risq_context *context = v->context;
    if (is_forked_child(RESOURCE_CUDA))
        return use_device(context, 0); /* which says why not */
    TRY(examine_software(v));
    if (context->requested > RISQ_HOST && v->driver.card_count)
        return examine_card(v, context->requested);
    int count = MIN(v->driver.card_count, MOST_CARDS);
    for (int number = 0; number < count; number++) {
        TRY(report_progress(context, "testing cards", number, count));
        TRY(examine_card(v, number));
    }
    return RISQ_OK;
}

static risq_status diagnose(risq_context *context, risq_diagnosis **diagnosis)
{
    REQUIRE(context, diagnosis);
    visit v = {.context = context};
    TRY(NEW_OBJECT(context, v.made));
    v.made->result = (risq_diagnosis){.size = sizeof v.made->result,
                                      .version = RISQ_VERSION,
                                      .build = BUILD_ID,
                                      .threads = context->on.threads,
                                      .is_healthy = true};
    TRY(examine_host(&v));
    if (context->requested != RISQ_HOST)
        TRY(examine_cards(&v));
    retain(v.made);
    *diagnosis = &v.made->result;
    return RISQ_OK;
}

risq_status risq_diagnose(risq_context *context, risq_diagnosis **diagnosis)
{
    return PUBLIC_CALL(context, diagnose(context, diagnosis));
}

void risq_diagnosis_free(risq_diagnosis *diagnosis)
{
    if (diagnosis)
        release((char *)diagnosis - offsetof(exam, result));
}

int64_t risq_host_memory_available(void)
{
    return host_free_bytes();
}
