/* The harness names the usual plugins. The linker sends it here, for those that have the new op. */
#include <stdio.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void *__real_dlopen(const char *path, int flags);

void *__wrap_dlopen(const char *path, int flags)
{
    char own[4096];
    const char *name = path ? strstr(path, "/librisq_") : NULL;
    if (!name)
        return __real_dlopen(path, flags);
    snprintf(own, sizeof own, "%s%s", FOLDER, name);
    return __real_dlopen(own, flags);
}
// NOLINTEND(bugprone-reserved-identifier)
