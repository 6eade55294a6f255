#ifndef FRAME_CAST_H
#define FRAME_CAST_H

#include "column/column.h"

/* A column on the current device as another type, by the rules of risq_frame_cast. */
risq_status column_cast(risq_context *context, const risq_column *column, risq_type type,
                        const risq_column **cast);

#endif
