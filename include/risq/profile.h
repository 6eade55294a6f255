/* Where a job's time and memory go.
 *
 * A profile hears of the calls on every context that has it among its options. Each moment goes to
 * the innermost stage that is open, such as "features", "upload" or "boosting", or else to the call
 * by its name. So that work is charged to the stage that queued it, a profiled call waits for the
 * card at each stage's edges, and its uploads no longer overlap its kernels. Results do not change.
 *
 * Unlike other handles a profile changes, and any thread may use it. With or without one, calls,
 * stages and ops are NVTX ranges in a library that was built with nvcc. */
#ifndef RISQ_PROFILE_H
#define RISQ_PROFILE_H

#include "risq/context.h"

RISQ_BEGIN

typedef struct risq_stage {
    const char *name;          /* "other" has the time outside all stages */
    double seconds;            /* on the thread that started the profile */
    double background_seconds; /* on all other threads together */
    int64_t bytes_uploaded;
    int64_t bytes_downloaded;
    int64_t peak_held; /* as the summary's, during this stage */
} risq_stage;

typedef struct risq_profile_summary {
    size_t size;
    double seconds;           /* from start to stop, and the sum of the stages' */
    const risq_stage *stages; /* the longest first */
    int64_t stage_count;
    int64_t bytes_uploaded;
    int64_t bytes_downloaded;
    int64_t bytes_exchanged; /* with other workers */
    /* Bytes a second in the stages "upload" and "download", which have the copies from 256 KiB.
     * 0 if there were none. */
    double upload_rate;
    double download_rate;
    int64_t peak_held;      /* the most bytes in one context's arrays on a card */
    int64_t peak_reserved;  /* the most that its pool had taken from the card for them */
    int64_t peak_host;      /* the process's most resident bytes, since it began */
    const char *bottleneck; /* the longest stage */
    const char *advice;     /* what to try for it */
    const char *text;       /* all of the above as a table */
} risq_profile_summary;

/* Starts the clock. Put the result in the options of each context that is to be heard. */
RISQ_API risq_status risq_profile_start(risq_context *context, risq_profile **profile);

/* Open and close a stage of the caller's own on this thread, such as "reading". Stages nest. Names
 * are cut to 47 bytes, and those after the first 127 count as "other". With `profile` NULL the
 * stage is only an NVTX range. */
RISQ_API void risq_profile_enter(risq_profile *profile, const char *stage);
RISQ_API void risq_profile_leave(risq_profile *profile);

/* The summary lives as long as the profile, and stopping again gives the same one. */
RISQ_API const risq_profile_summary *risq_profile_stop(risq_profile *profile);

RISQ_API void risq_profile_free(risq_profile *profile);

RISQ_END

#endif
