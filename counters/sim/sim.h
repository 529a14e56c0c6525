/* The `sim` source: a cache model that an engine runs inside each process. */
#pragma once

#include "counters/source.h"

/* Takes the engine that was named, or else the first that passes a trial. Fails, with the cause, if
 * none does, or if the request has an event, a domain or a geometry that it can't serve. */
struct source *sim_probe(const struct request *request, struct error *error);

/* What the source can do, known without probing. */
enum { SIM_ABILITIES = CAN_SAMPLE | CAN_READ_DEAD | CAN_NAME_DATA | CAN_JOIN_RUNNING };
