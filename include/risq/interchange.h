/* Frames in and out through Arrow and DLPack, sharing memory wherever the layouts agree.
 *
 * An import takes over its array, stream or tensor and releases it, when the call fails too. The
 * producer must not change the memory while the frame lives. Data stays on its device. An export
 * is ready to read on any stream, and stays valid after the frame and the context are freed. */
#ifndef RISQ_INTERCHANGE_H
#define RISQ_INTERCHANGE_H

#include "risq/arrow_abi.h"
#include "risq/frame.h"

RISQ_BEGIN

/* A struct array gives a column a field; any other array gives one column. The schema stays the
 * caller's.
 *
 * Shared: integers, float32, float64, dates, timestamps, and the int32 codes of a dictionary of
 * distinct strings. Converted: bool; float16 to float32; the null type to float64
 * that expressions take for any type; other
 * dictionaries; and, on the host, strings (large and view too) and decimals, which become int64 if
 * their scale is 0 and they fit, and else the nearest float64. Other types are refused. */
RISQ_API risq_status risq_frame_from_arrow(risq_context *context, const struct ArrowSchema *schema,
                                           struct ArrowArray *array, risq_frame **frame);
RISQ_API risq_status risq_frame_from_arrow_device(risq_context *context,
                                                  const struct ArrowSchema *schema,
                                                  struct ArrowDeviceArray *array,
                                                  risq_frame **frame);

/* The same for all the batches of a stream. Several batches are joined, which copies them. */
RISQ_API risq_status risq_frame_from_arrow_stream(risq_context *context,
                                                  struct ArrowArrayStream *stream,
                                                  risq_frame **frame);
RISQ_API risq_status risq_frame_from_arrow_device_stream(risq_context *context,
                                                         struct ArrowDeviceArrayStream *stream,
                                                         risq_frame **frame);

/* Whether it came from the null type. An export does not show that: it has float64 nulls. */
RISQ_API bool risq_column_is_untyped(const risq_column *column);

/* Text leaves as a dictionary of large strings. A NaN that risq computed leaves as null. The
 * functions without `device` in their names download what is on a GPU. Streams have one batch. */
RISQ_API risq_status risq_column_to_arrow(risq_context *context, const risq_column *column,
                                          struct ArrowSchema *schema, struct ArrowArray *array);
RISQ_API risq_status risq_column_to_arrow_device(risq_context *context, const risq_column *column,
                                                 struct ArrowSchema *schema,
                                                 struct ArrowDeviceArray *array);
RISQ_API risq_status risq_frame_to_arrow(risq_context *context, const risq_frame *frame,
                                         struct ArrowSchema *schema, struct ArrowArray *array);
RISQ_API risq_status risq_frame_to_arrow_device(risq_context *context, const risq_frame *frame,
                                                struct ArrowSchema *schema,
                                                struct ArrowDeviceArray *array);
RISQ_API risq_status risq_frame_to_arrow_stream(risq_context *context, const risq_frame *frame,
                                                struct ArrowArrayStream *stream);
RISQ_API risq_status risq_frame_to_arrow_device_stream(risq_context *context,
                                                       const risq_frame *frame,
                                                       struct ArrowDeviceArrayStream *stream);

/* Defined by dlpack.h, version 1. */
struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* The context's cudaStream_t on a card. Before a tensor on that card is imported through the same
 * context, its producer must have finished writing it or have made this stream wait for that. */
RISQ_API risq_status risq_context_stream(risq_context *context, risq_device card, void **stream);

/* A vector gives one column and a matrix, of any strides, one for each of its columns. They are
 * named x0, x1 and so on. Only float16 and bfloat16, which become float32, and memory that is not
 * aligned to its type are copied. */
RISQ_API risq_status risq_frame_from_dlpack(risq_context *context,
                                            struct DLManagedTensorVersioned *tensor,
                                            risq_frame **frame);

/* How to export a tensor, as flags. Shared memory is marked read-only, and a copy is not. */
enum {
    RISQ_DLPACK_COPY = 1,    /* always copy */
    RISQ_DLPACK_NO_COPY = 2, /* fail rather than copy */
    RISQ_DLPACK_HOST = 4,    /* download what is on a GPU */
    RISQ_DLPACK_WRITABLE = 8 /* the caller knows that nothing else will read this memory */
};

/* Numbers only: a vector, or a matrix with a column for each of the frame's. Where there may be
 * nulls, which become NaN, or the types differ, it is of float64, or float32 if all are so. */
RISQ_API risq_status risq_column_to_dlpack(risq_context *context, const risq_column *column,
                                           int32_t flags, struct DLManagedTensorVersioned **tensor);
RISQ_API risq_status risq_frame_to_dlpack(risq_context *context, const risq_frame *frame,
                                          int32_t flags, struct DLManagedTensorVersioned **tensor);

/* The same for `height * width` rows, such as a panel's cells: a tensor [height][width] of the
 * column, or [column][height][width] of the frame. */
RISQ_API risq_status risq_column_to_dlpack_grid(risq_context *context, const risq_column *column,
                                                int64_t height, int64_t width, int32_t flags,
                                                struct DLManagedTensorVersioned **tensor);
RISQ_API risq_status risq_frame_to_dlpack_grid(risq_context *context, const risq_frame *frame,
                                               int64_t height, int64_t width, int32_t flags,
                                               struct DLManagedTensorVersioned **tensor);

/* Between DLPack 1 and the struct before it. Each takes over its argument as an import does. */
RISQ_API risq_status risq_dlpack_from_legacy(risq_context *context, struct DLManagedTensor *legacy,
                                             struct DLManagedTensorVersioned **tensor);
RISQ_API risq_status risq_dlpack_to_legacy(risq_context *context,
                                           struct DLManagedTensorVersioned *tensor,
                                           struct DLManagedTensor **legacy);

RISQ_END

#endif
