/* Lists of CPUs as sysfs writes them: "0-3,8". */
#pragma once

#include <stddef.h>

#define CPU_LIST_ONLINE "/sys/devices/system/cpu/online"
#define CPU_LIST_PRESENT "/sys/devices/system/cpu/present"

/* Returns the CPUs' numbers in an array for the caller to free, or NULL with errno set. */
int *cpu_list_read(const char *path, size_t *count);
