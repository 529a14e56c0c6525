/* Names for generated code, from the /tmp/perf-PID.map that a JIT compiler can write. Each line is
 * "START SIZE NAME", in hexadecimal. Where memory was reused, the last line counts. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "tracer/stacks/files/process_root.h"
#include "tracer/stacks/names/query.h"

/* The process whose map it is. */
struct perf_map_writer {
    pid_t pid; /* in its own pid namespace */
    uid_t uid;
    int64_t started_unix_ns; /* a map from before is another process's; 0 if unknown */
};

/* Asks /proc, so the process must not have been reaped. Leaves `started_unix_ns` 0. */
struct perf_map_writer perf_map_writer_of(pid_t pid);

/* The queries are sorted. A map that is there but of no use, in whole or in part, gets a notice. */
void perf_map_find(struct run *run, const struct process_root *root,
                   const struct perf_map_writer *writer, const struct queries *queries);

/* Returns the number of malformed lines. */
size_t perf_map_parse(struct run *run, FILE *map, const struct queries *queries);
