/* What the exchanges through Arrow and DLPack have in common. */
#ifndef COLUMN_FOREIGN_H
#define COLUMN_FOREIGN_H

#include "column/frame.h"
#include "risq/interchange.h"

/* Makes current the device that Arrow and DLPack, which number them alike, call (type, id). */
risq_status use_foreign_device(risq_context *context, int32_t type, int64_t id);

int32_t foreign_device_type(risq_device device);

/* Another library's items of `width` bytes on the current device: shared, or copied if they are
 * not aligned. */
risq_status borrow_items(risq_context *context, const void *owner, const void *memory, int64_t size,
                         int width, buffer **items);

/* A float32 column from the bits of 16-bit floats. It has no bitmap. */
risq_status column_from_halves(risq_context *context, const risq_column *bits, bool is_bfloat,
                               risq_column **column);

/* Keeps a buffer alive for `owner`, and marks it as one that another library may be reading. */
risq_status lend_buffer(risq_context *context, void *owner, buffer *lent);

#endif
