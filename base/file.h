/* Small files of /proc and /sys, and papitree's own helper programs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Reads up to `size` - 1 bytes of the file that the format names, in one call, and ends them with
 * a NUL. Returns their number, or -1 with errno set. */
ssize_t file_read(char *buffer, size_t size, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));

/* Whether both paths exist and name one file; or one regular file, which a write would destroy. */
bool file_is_same(const char *one, const char *other);
bool file_is_same_regular(const char *one, const char *other);

/* Finds a helper program in libexec/papitree, beside this executable (a build tree) or one folder
 * up (an installation). `path` holds PATH_MAX bytes. */
bool file_find_helper(const char *name, char *path);

#define CPU_LIST_ONLINE "/sys/devices/system/cpu/online"
#define CPU_LIST_PRESENT "/sys/devices/system/cpu/present"

/* Reads a list of CPUs as sysfs writes it: "0-3,8". Returns their numbers in an array for the
 * caller to free, or NULL with errno set. */
int *cpu_list_read(const char *path, size_t *count);
