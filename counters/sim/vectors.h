/* Which of the model's code paths this machine can run. */
#pragma once

#include "counters/sim/model/model.h"

/* The widest that glibc finds usable, so GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F selects AVX2,
 * and -AVX2 selects plain code. */
enum model_vectors vectors_of_this_cpu(void);
