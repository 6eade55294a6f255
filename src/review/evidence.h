/* What one feature's bins tell of the label. On the host. */
#ifndef REVIEW_EVIDENCE_H
#define REVIEW_EVIDENCE_H

#include "review/ops.h"

/* The fields are those of risq_review_leaks. */
typedef struct evidence {
    double auc;
    double missing_share, missing_auc, missing_rate, present_rate;
    double decided_share, decided_label;
    int telling_bin; /* MISSING_BIN if it has no other */
    const char *finding;
} evidence;

/* `bins` begin with MISSING_BIN, and there are at most MOST_BINS. */
evidence weigh_evidence(const bin_counts *bins, int count, bool is_ordered, bool is_classifier);

#endif
