#include "core/host.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "core/portable.h"

enum { KIB = 1024 };

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double clock_seconds(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

double rough_clock_seconds(void)
{
    return seconds_on(CLOCK_MONOTONIC_COARSE);
}

/* The number after `label` in one of the kernel's files, or 0. It allocates nothing, since it is
 * asked when memory has run out. */
static int64_t number_in(const char *path, const char *label)
{
    char text[4096] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const char *found = read(file, text, sizeof text - 1) > 0 ? strstr(text, label) : NULL;
    close(file);
    return found ? strtoll(found + strlen(label), NULL, 10) : 0;
}

int64_t host_total_bytes(void)
{
    return (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

int64_t host_free_bytes(void)
{
    int64_t bytes = number_in("/proc/meminfo", "MemAvailable:") * KIB;
    int64_t container = number_in("/sys/fs/cgroup/memory.max", "");
    if (container)
        bytes = MIN(bytes, container - number_in("/sys/fs/cgroup/memory.stat", "anon "));
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur < INT64_MAX)
        bytes =
            MIN(bytes, (int64_t)space.rlim_cur - number_in("/proc/self/status", "VmSize:") * KIB);
    return MAX(bytes, 0);
}

/* getrusage would count the peak of the process that started this one. */
int64_t host_peak_bytes(void)
{
    return number_in("/proc/self/status", "VmHWM:") * KIB;
}
