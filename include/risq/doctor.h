/* Whether this machine can run risq, and if not, why. */
#ifndef RISQ_DOCTOR_H
#define RISQ_DOCTOR_H

#include "risq/context.h"

RISQ_BEGIN

/* Something that is wrong or missing. docs/diagnosing.md lists the codes. */
typedef struct risq_finding {
    const char *code; /* such as "old_driver" */
    /* False for what only some calls need, and for having no GPU support where there is no card and
     * none was asked for. */
    bool is_failure;
    const char *cause;
    const char *cure;
} risq_finding;

typedef struct risq_card {
    risq_device device;
    const char *name;
    const char *architecture; /* such as "sm_90" */
    int64_t memory;           /* in bytes */
    int32_t multiprocessors;
    bool has_ecc; /* it is turned on */
    /* Since the driver was loaded. -1 if they are not counted. */
    int64_t corrected_errors;
    int64_t uncorrected_errors;
    bool passed; /* the self-test ran on it, and gave the CPU's bits */
} risq_card;

/* Text is NULL for what is absent or was not looked at. */
typedef struct risq_diagnosis {
    size_t size;
    const char *version;
    const char *build; /* a hash of the headers, which the plugin must share */
    int32_t threads;
    bool passed; /* the self-test on the CPU */
    const char *plugin;
    const char *runtime;       /* the version of CUDA in the plugin */
    const char *architectures; /* that it was compiled for */
    const char *driver;        /* its own version, from NVML */
    const char *driver_cuda;   /* the newest CUDA that it runs */
    const char *cublas;        /* these three are versions */
    const char *nccl;
    const char *nvml;
    const risq_card *cards;
    int64_t card_count;
    const risq_finding *findings;
    int64_t finding_count;
    bool is_healthy; /* no finding is a failure */
} risq_diagnosis;

/* Looks at the plugin, the driver, the cards and the libraries, and runs a self-test: the main job
 * on 15,000 simulated payments, whose model and scores must be the same on one thread, on all, and
 * on each card. The context's device says which cards: none for "cpu", one for "cuda:N", and
 * otherwise all. What is wrong with the machine is a finding, and not an error of the call.
 *
 * Cost: a tenth of a second, and starting CUDA on each card. */
RISQ_API risq_status risq_diagnose(risq_context *context, risq_diagnosis **diagnosis);

RISQ_API void risq_diagnosis_free(risq_diagnosis *diagnosis);

/* The bytes that this process could yet have on the host: the least that the machine, its container
 * and its limit on address space leave. */
RISQ_API int64_t risq_host_memory_available(void);

/* In bytes a second, between the host and a card. */
typedef struct risq_transfer_rates {
    size_t size;
    /* From and to ordinary memory, as the driver copies it. */
    double pageable_upload;
    double pageable_download;
    /* The same as risq copies it, with the context's threads. */
    double staged_upload;
    double staged_download;
    /* From and to pinned memory, which is the speed of the link. */
    double pinned_upload;
    double pinned_download;
} risq_transfer_rates;

/* Each rate is the best of four copies of `bytes`, on the context's card, or card 0. It takes twice
 * that much memory on each side. Set `rates->size` first. */
RISQ_API risq_status risq_transfer_rates_measure(risq_context *context, int64_t bytes,
                                                 risq_transfer_rates *rates);

RISQ_END

#endif
