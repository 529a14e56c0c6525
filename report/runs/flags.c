#include "report/runs/flags.h"

#include "base/memory.h"

const struct flag flags_named[] = {
    {"running", "running", "still alive when this report was made"},
    {"released", "released", "ran untraced; its row stands for its descendants too"},
    {"not-simulated", "not simulated", NULL},
    {"argv-cut", "args cut", NULL},
    {"parent-guessed", "parent guessed", "the process that made it died before telling"},
    {"unverified", "unverified", "read after its death, when a lost counter can't be noticed"},
    {"lost-privilege", "lost privilege", "its set-uid or set-gid bit was ignored under ptrace"},
    {"attached", "attached", "already running at the start; its earlier work is left out"},
};
const size_t flags_count = LENGTH(flags_named);
