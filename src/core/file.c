#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct input_file {
    object base;
    int descriptor;
    const char *path;
};

risq_topic risq_system_error_topic(int32_t system_error)
{
    static const int of_a_bad_path[] = {EACCES,       EEXIST, EINVAL,  EISDIR, ELOOP,
                                        ENAMETOOLONG, ENOENT, ENOTDIR, ENXIO,  EPERM};
    for (int i = 0; i < COUNT_OF(of_a_bad_path); i++)
        if (system_error == of_a_bad_path[i])
            return RISQ_TOPIC_GENERAL;
    return system_error ? RISQ_TOPIC_DISK : RISQ_TOPIC_GENERAL;
}

static risq_status fail_with_errno(risq_context *context, const char *verb, const char *path)
{
    char reason[256];
    int number = errno;
    set_message(context, "cannot %s %s: %s", verb, path, strerror_r(number, reason, sizeof reason));
    context->failure.notice.system_error = number;
    context->failure.notice.topic = risq_system_error_topic(number);
    return RISQ_IO_ERROR;
}

static risq_status fail_not_a_file(risq_context *context, const char *verb, const char *path,
                                   const struct stat *facts)
{
    return FAIL(context, RISQ_IO_ERROR, "cannot %s %s: it is %s, not a file", verb, path,
                S_ISDIR(facts->st_mode) ? "a folder" : "a device or a pipe");
}

static void close_file(void *self)
{
    close(((input_file *)self)->descriptor);
}

risq_status file_open(risq_context *context, const char *path, const input_file **file,
                      int64_t *size)
{
    input_file *opened;
    struct stat facts;
    TRY(NEW_OBJECT(context, opened));
    opened->path = path;
    opened->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would block */
    if (opened->descriptor < 0)
        return fail_with_errno(context, "read", path);
    opened->base.finalize = close_file;
    if (fstat(opened->descriptor, &facts) != 0)
        return fail_with_errno(context, "read", path);
    if (!S_ISREG(facts.st_mode))
        return fail_not_a_file(context, "read", path, &facts);
    *file = opened;
    *size = facts.st_size;
    return RISQ_OK;
}

risq_status file_read_start(risq_context *context, const input_file *file, void *data, int64_t size)
{
    for (int64_t done = 0; done < size;) {
        ssize_t got = pread(file->descriptor, (char *)data + done, (size_t)(size - done), done);
        if (got == 0)
            return FAIL(context, RISQ_IO_ERROR, "%s shrank while it was read", file->path);
        if (got < 0 && errno != EINTR)
            return fail_with_errno(context, "read", file->path);
        done += MAX(got, 0);
    }
    return RISQ_OK;
}

/* The length of the path up to and including its last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* mkstemp would ignore the umask and make the file private. */
static int create_beside(const char *path, mode_t mode, char *temporary)
{
    for (int attempt = 0;; attempt++) {
        if (snprintf(temporary, PATH_SIZE, "%.*s.risq-%d-%d.tmp", folder_length(path), path,
                     (int)getpid(), attempt) >= PATH_SIZE) {
            errno = ENAMETOOLONG;
            return -1;
        }
        int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

static bool write_and_flush(int descriptor, const char *data, int64_t size)
{
    for (int64_t done = 0; done < size;) {
        ssize_t written = write(descriptor, data + done, (size_t)(size - done));
        if (written < 0 && errno != EINTR)
            return false;
        done += MAX(written, 0);
    }
    return fsync(descriptor) == 0;
}

/* Leaves the first failure in errno. A network's file system may report one only on closing. */
static bool write_and_close(int descriptor, const char *data, int64_t size)
{
    if (write_and_flush(descriptor, data, size))
        return close(descriptor) == 0;
    int error = errno;
    close(descriptor);
    errno = error;
    return false;
}

/* Makes the rename last. That a folder may not be read, or that its file system has no way to flush
 * it, is no failure. */
static risq_status flush_folder(risq_context *context, const char *path)
{
    char folder[PATH_SIZE];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_done = (descriptor >= 0 && fsync(descriptor) == 0) || errno == EACCES ||
                   errno == EPERM || errno == EINVAL || errno == ENOTSUP || errno == EBADF;
    risq_status status =
        is_done ? RISQ_OK : fail_with_errno(context, "make sure that a crash will keep", path);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

risq_status file_replace(risq_context *context, const char *path, const void *data, int64_t size)
{
    struct stat old;
    char target[PATH_MAX], temporary[PATH_SIZE];
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return fail_not_a_file(context, "write", path, &old);
    if (exists ? !realpath(path, target) : errno != ENOENT)
        return fail_with_errno(context, "write", path);
    path = exists ? target : path;                    /* a link stays a link */
    mode_t mode = exists ? old.st_mode & 0777 : 0666; /* a private file stays private */
    int descriptor = create_beside(path, mode, temporary);
    if (descriptor < 0)
        return fail_with_errno(context, "write", path);
    if (exists)
        fchmod(descriptor, mode); /* gives back what the umask took, where there are modes */
    if (write_and_close(descriptor, data, size) && rename(temporary, path) == 0)
        return flush_folder(context, path);
    risq_status status = fail_with_errno(context, "write", path);
    unlink(temporary);
    return status;
}
