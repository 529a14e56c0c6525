/* What the model takes from this machine: the sizes of the caches, the use of huge pages, and the
 * vector instructions that it can run. */
#pragma once

#include "base/error.h"
#include "counters/sim/model/model.h"

struct geometry {
    struct sim_level levels[SIM_LEVELS];
};

enum { GEOMETRY_TEXT_SIZE = 96 };

/* The data caches that a folder such as /sys/devices/system/cpu/cpu0/cache describes. A level that
 * it lacks, or that can't be simulated, gets a common size. */
struct geometry geometry_from_sysfs(const char *folder);

/* Whether the kernel gives transparent huge pages to mappings that have not asked for them. */
bool huge_pages_are_always_on(void);

/* The widest that glibc finds usable, so GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F selects AVX2,
 * and -AVX2 selects plain code. */
enum model_vectors vectors_of_this_cpu(void);

/* Replaces the levels that a text such as "L1=32K:8,LLC=32M" names. A level without ways keeps
 * those that it had, or gets the nearest number that suits its size. */
bool geometry_parse(struct geometry *geometry, const char *text, struct error *error);

/* In the form that geometry_parse takes. */
void geometry_format(const struct geometry *geometry, char text[GEOMETRY_TEXT_SIZE]);
