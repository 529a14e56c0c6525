#include "counters/sim/vectors.h"

#ifdef __x86_64__

#include <sys/platform/x86.h>

enum model_vectors vectors_of_this_cpu(void) {
    if (!CPU_FEATURE_ACTIVE(AVX2) || !CPU_FEATURE_ACTIVE(BMI1) || !CPU_FEATURE_ACTIVE(BMI2) ||
        !CPU_FEATURE_ACTIVE(POPCNT))
        return MODEL_PLAIN;
    /* In glibc 2.36, CPU_FEATURE_ACTIVE(AVX512VL) overflows an int. */
    bool avx512 = CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) &&
                  CPU_FEATURE_ACTIVE(AVX512CD) && CPU_FEATURE_ACTIVE(AVX512DQ) &&
                  __builtin_cpu_supports("avx512vl");
    return avx512 ? MODEL_AVX512 : MODEL_AVX2;
}

#else

enum model_vectors vectors_of_this_cpu(void) {
    return MODEL_PLAIN;
}

#endif
