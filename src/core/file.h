/* Reading and replacing whole files. Failures are RISQ_IO_ERROR and name the path. */
#ifndef CORE_FILE_H
#define CORE_FILE_H

#include "core/context.h"

typedef struct input_file input_file;

/* The scope closes the file. It borrows `path`. */
risq_status file_open(risq_context *context, const char *path, const input_file **file,
                      int64_t *size);

/* Reads the first `size` bytes. */
risq_status file_read_start(risq_context *context, const input_file *file, void *data,
                            int64_t size);

/* Writes beside `path`, flushes to the disk and renames: even after a crash, `path` holds all of
 * its old contents or all of the new. */
risq_status file_replace(risq_context *context, const char *path, const void *data, int64_t size);

#endif
