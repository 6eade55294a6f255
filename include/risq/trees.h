/* What all tree models share. */
#ifndef RISQ_TREES_H
#define RISQ_TREES_H

#include "risq/boost.h"

#endif
