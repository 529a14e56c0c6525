/* Makes the program's arguments, environment, auxiliary vector and name what execve gave it. */
#pragma once

#include "counters/sim/valgrind/tool/core.h"

/* Returns the program's first stack pointer. */
Addr startup_disguise(void);
