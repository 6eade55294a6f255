/* Files. Under a plan each read and write is also short, and every other one is interrupted. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "faults/plan.h"

enum { LEAST_PART = 512 };

/* The file that the library is writing on this thread. */
static _Thread_local struct {
    char path[PATH_SIZE];
    int descriptor; /* 0 once it is closed */
    bool is_flushed;
} draft;

static bool fails_with(int error)
{
    if (!must_fail(FILE_OPERATION, 0))
        return false;
    errno = error;
    return true;
}

static bool is_interrupted(void)
{
    static _Thread_local bool was_interrupted;
    if (!is_under_plan(FILE_OPERATION))
        return false;
    errno = EINTR;
    return was_interrupted = !was_interrupted;
}

static size_t part_of(size_t size)
{
    return is_under_plan(FILE_OPERATION) && size > LEAST_PART ? size / 2 : size;
}

static bool is_draft(int descriptor)
{
    return draft.descriptor && descriptor == draft.descriptor;
}

static void note_removal(const char *path)
{
    if (draft.path[0] && strcmp(path, draft.path) == 0) {
        counted.temporary_files--;
        draft.path[0] = '\0';
    }
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
int __real_open(const char *path, int flags, ...);
int __real_stat(const char *path, struct stat *facts);
int __real_fstat(int descriptor, struct stat *facts);
char *__real_realpath(const char *path, char *resolved);
ssize_t __real_pread(int descriptor, void *data, size_t size, off_t offset);
ssize_t __real_write(int descriptor, const void *data, size_t size);
int __real_fsync(int descriptor);
int __real_close(int descriptor);
int __real_rename(const char *source, const char *target);
int __real_unlink(const char *path);

int __wrap_open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    /* The library does without what the kernel does not tell it. */
    bool is_kernels = strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/sys/", 5) == 0;
    int descriptor = !is_kernels && fails_with(ENFILE) ? -1 : __real_open(path, flags, mode);
    counted.descriptors += descriptor >= 0;
    if (descriptor >= 0 && flags & O_CREAT && calls.depth > 0) {
        counted.temporary_files++;
        strncpy(draft.path, path, PATH_SIZE - 1);
        draft.descriptor = descriptor;
        draft.is_flushed = false;
    }
    return descriptor;
}

int __wrap_stat(const char *path, struct stat *facts)
{
    return fails_with(EIO) ? -1 : __real_stat(path, facts);
}

int __wrap_fstat(int descriptor, struct stat *facts)
{
    return fails_with(EIO) ? -1 : __real_fstat(descriptor, facts);
}

char *__wrap_realpath(const char *path, char *resolved)
{
    return fails_with(ENOMEM) ? NULL : __real_realpath(path, resolved);
}

ssize_t __wrap_pread(int descriptor, void *data, size_t size, off_t offset)
{
    if (is_interrupted() || fails_with(EIO))
        return -1;
    return __real_pread(descriptor, data, part_of(size), offset);
}

ssize_t __wrap_write(int descriptor, const void *data, size_t size)
{
    if (!is_draft(descriptor))
        return __real_write(descriptor, data, size);
    draft.is_flushed = false;
    if (is_interrupted() || fails_with(ENOSPC))
        return -1;
    return __real_write(descriptor, data, part_of(size));
}

/* A sweep flushes too often to wait for the disk each time. */
int __wrap_fsync(int descriptor)
{
    if (fails_with(EIO))
        return -1;
    draft.is_flushed |= is_draft(descriptor);
    return is_retracing() ? 0 : __real_fsync(descriptor);
}

/* Only a file that was written can lose anything here, and it is closed even then. */
int __wrap_close(int descriptor)
{
    int result = __real_close(descriptor);
    counted.descriptors--;
    if (!is_draft(descriptor))
        return result;
    draft.descriptor = 0;
    return fails_with(EDQUOT) ? -1 : result;
}

int __wrap_rename(const char *source, const char *target)
{
    if (calls.depth > 0 && (draft.descriptor || !draft.is_flushed))
        report_flaw("%s was replaced by a file that was not flushed and closed", target);
    if (fails_with(ENOSPC) || __real_rename(source, target) != 0)
        return -1;
    counted.renames++;
    note_removal(source);
    return 0;
}

int __wrap_unlink(const char *path)
{
    int result = __real_unlink(path);
    if (result == 0)
        note_removal(path);
    return result;
}
// NOLINTEND(bugprone-reserved-identifier)
