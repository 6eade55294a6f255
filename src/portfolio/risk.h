/* From the losses of many scenarios to a risq_risk. */
#ifndef PORTFOLIO_RISK_H
#define PORTFOLIO_RISK_H

#include "column/frame.h"
#include "core/sharing.h"
#include "portfolio/tail_math.h"
#include "risq/portfolio.h"

struct risq_risk {
    object base;
    risq_risk_info info;
    const risq_frame *contributions;
    const risq_column *losses;
};

/* A result that is being made, on the current device. */
typedef struct risk_draft {
    risq_risk *risk;
    double *losses;
    double *expected_losses; /* of each position */
    double *contributions[TAIL_MEASURES];
} risk_draft;

risq_status check_level(risq_context *context, double level);
risq_status check_scenarios(risq_context *context, int64_t scenarios);

risq_status start_risk(risq_context *context, double level, int64_t positions, int64_t scenarios,
                       risk_draft *draft);

/* Joins the workers, which all know the whole portfolio, and clears the losses for them. `own` gets
 * the scenarios that this one is to simulate. */
risq_status divide_scenarios(risq_context *context, const risk_draft *draft, uint64_t seed,
                             item_run *own);

/* Fills in the figures from the losses, which are NaN in scenarios that do not count, and lists the
 * scenarios that contributions come from. The expected loss must be filled in already.
 * O(scenarios). */
risq_status measure_tail(risq_context *context, const risk_draft *draft, bool is_simulated,
                         tail_list *tail);

int64_t tail_parts(const tail_list *tail);

/* Adds up the parts that an op has written, into the draft's contributions. */
risq_status add_tail_parts(risq_context *context, const tail_list *tail, const risk_draft *draft);

/* Gives the caller the result, on the device `home`. */
risq_status finish_risk(risq_context *context, const risk_draft *draft, risq_device home,
                        risq_risk **result);

#endif
