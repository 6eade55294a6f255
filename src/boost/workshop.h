/* The memory and the grower that a booster's rounds work with. */
#ifndef BOOST_WORKSHOP_H
#define BOOST_WORKSHOP_H

#include "boost/boost.h"

/* Gives the booster its workshop, for coarse pairs of so many parts, unless it has one. */
risq_status equip_booster(risq_context *context, boosting *b, int32_t parts);

#endif
