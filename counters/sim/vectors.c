#include "counters/sim/geometry.h"

#ifdef __x86_64__

/* Before glibc 2.33 only the compiler can tell, and it knows nothing of GLIBC_TUNABLES. */
#if __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#define HAS(glibc_name, compiler_name) CPU_FEATURE_ACTIVE(glibc_name)
#else
#define HAS(glibc_name, compiler_name) __builtin_cpu_supports(compiler_name)
#endif

enum model_vectors vectors_of_this_cpu(void) {
    if (!HAS(AVX2, "avx2") || !HAS(BMI1, "bmi") || !HAS(BMI2, "bmi2") || !HAS(POPCNT, "popcnt"))
        return MODEL_PLAIN;
    /* In glibc 2.36, CPU_FEATURE_ACTIVE(AVX512VL) overflows an int. */
    bool avx512 = HAS(AVX512F, "avx512f") && HAS(AVX512BW, "avx512bw") &&
                  HAS(AVX512CD, "avx512cd") && HAS(AVX512DQ, "avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
    return avx512 ? MODEL_AVX512 : MODEL_AVX2;
}

#else

enum model_vectors vectors_of_this_cpu(void) {
    return MODEL_PLAIN;
}

#endif
