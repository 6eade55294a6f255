/* Simulated data, for demonstrations and tests. */
#ifndef RISQ_SIMULATE_H
#define RISQ_SIMULATE_H

#include "risq/frame.h"

RISQ_BEGIN

/* Card payments over the 90 days from 2025-01-01, in time order, about 1% of them fraud:
 *
 *     id int64, time (microseconds), card int32, terminal int32, device int32,
 *     amount float64, fraud int8
 *
 * A compromised terminal makes most of its payments frauds for four weeks. A stolen card is used
 * for some days from the thief's device, for larger amounts.
 *
 * The frame is on the context's device, or the host for "auto". Its values depend only on `rows`
 * and `seed`. Cost: O(rows). */
RISQ_API risq_status risq_simulate_payments(risq_context *context, int64_t rows, uint64_t seed,
                                            risq_frame **payments);

RISQ_END

#endif
