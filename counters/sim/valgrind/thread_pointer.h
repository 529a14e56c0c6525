/* The thread pointer of a task in a ptrace stop. protocol.h says what it is used for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Both set errno on failure. */
bool thread_pointer_get(pid_t tid, uint64_t *value);
bool thread_pointer_set(pid_t tid, uint64_t value);
