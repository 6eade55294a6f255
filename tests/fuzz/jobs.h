/* Scorers that are fitted to the sample payments. */
#ifndef FUZZ_JOBS_H
#define FUZZ_JOBS_H

#include "samples.h"

/* One tree on these features, which must outlive the job. Sources are "logins", whose time is
 * "seen", and any others. */
risq_scorer_options sample_job(const fuzzing *f, const risq_named_text *features, int64_t count);

/* In the scope, or NULL if the job is refused. */
risq_scorer *fit_job(const fuzzing *f, const risq_scorer_options *job);

/* Scorers with every window, every kind of model that one can hold, and every saved field. */
enum { SAMPLE_SCORERS = 48 };
risq_scorer *sample_scorer(const fuzzing *f, int number);

#endif
