/* Lays processes out on a timeline: a band for each depth of the tree, as few lanes as it needs. */
#pragma once

#include "report/runs/run.h"

/* Each process's lane, by id, for the caller to free. No two processes of a lane overlap in time,
 * and a child's lane is higher than its parent's. Lanes are numbered from 0, without gaps. */
size_t *lanes_assign(const struct run *run);
