/* What a run records of the place where papitree was started, for --load and --compare. */
#pragma once

#include "report/runs/run.h"

/* This process's rank under Open MPI, MPICH or Slurm, or NOT_MEASURED. */
int surroundings_rank(void);

/* The size of papitree's environment, which a command inherits. No name or value is kept. */
void surroundings_record_environment(struct run *run);

void surroundings_record_cpu_features(struct run *run);
