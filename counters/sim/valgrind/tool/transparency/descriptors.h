/* Valgrind keeps its own descriptors just below the limit, and moves the limit to make room. This
 * shows the program neither. */
#pragma once

#include "counters/sim/valgrind/tool/machine.h"

void descriptors_init(void);

/* As the program sees it, and as its next image must get it. */
struct vki_rlimit descriptors_limit(void);

/* Answers a call that gets or sets the limit, and returns false for any other. */
bool descriptors_handle_limit(const struct call *call, long *result);

/* After getdents64, takes Valgrind's descriptors out of a listing of /proc/self/fd. Returns the
 * listing's new size. */
long descriptors_hide(const struct call *call, long size);
