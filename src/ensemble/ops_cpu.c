#include "core/cpu.h"
#include "ensemble/ops.h"

DEFINE_CPU_OPS(ensemble, ENSEMBLE_OPS);
