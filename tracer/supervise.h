/* Runs or joins a command, follows all its descendants, and returns the record. */
#pragma once

#include "base/error.h"
#include "counters/source.h"
#include "tracer/job.h"

enum supervision {
    SUPERVISED,
    SUPERVISED_INTERRUPTED, /* the record is whole, but the user has asked papitree to stop */
    SUPERVISION_FAILED,
    COMMAND_NOT_EXECUTABLE,
    COMMAND_NOT_FOUND,
};

/* Gives the caller a run in the first two cases, and an error in the others. */
enum supervision supervise(const struct job *job, struct source *source, struct run **run,
                           struct error *error);
