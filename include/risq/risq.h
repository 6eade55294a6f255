/* risq: point-in-time window features and boosted trees, with the same bits on CPU and GPU. */
#ifndef RISQ_RISQ_H
#define RISQ_RISQ_H

#include "risq/boost.h"
#include "risq/calibration.h"
#include "risq/context.h"
#include "risq/embed.h"
#include "risq/features.h"
#include "risq/folds.h"
#include "risq/forest.h"
#include "risq/frame.h"
#include "risq/frame_operations.h"
#include "risq/grouping.h"
#include "risq/interchange.h"
#include "risq/join.h"
#include "risq/linear.h"
#include "risq/live.h"
#include "risq/metrics.h"
#include "risq/model.h"
#include "risq/options.h"
#include "risq/preprocessing.h"
#include "risq/review.h"
#include "risq/saved.h"
#include "risq/scorecard.h"
#include "risq/scorer.h"
#include "risq/search.h"
#include "risq/selection.h"
#include "risq/simulate.h"
#include "risq/transformer.h"
#include "risq/trees.h"
#include "risq/woe.h"

#endif
