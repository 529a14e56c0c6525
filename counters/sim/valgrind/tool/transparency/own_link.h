/* The kernel's /proc/self/exe leads to the simulator. Valgrind hides that only for some spellings
 * and calls, and some versions leave the end of the true path in the program's buffer. */
#pragma once

#include "counters/sim/valgrind/tool/machine.h"

/* For a call of execve, execveat, readlink or readlinkat. If its path is that link, puts in its
 * place one that leads to the program, and returns true. */
bool own_link_redirect(struct call *call);
