/* The `sim` source: a cache model that an engine runs inside each process. */
#pragma once

#include "counters/source.h"

/* What the source can do, known without probing. */
enum { SIM_ABILITIES = CAN_SAMPLE | CAN_READ_DEAD | CAN_NAME_DATA };

/* Takes the engine that was named, or else the first that passes a trial. Fails, with the cause, if
 * none does, or if the request has an event, a domain or a geometry that it can't serve. */
struct source *sim_probe(const struct request *request, struct error *error);

/* trial.c: has the source count a tiny program, as the tracer would. False, with the reason, if the
 * program gets no counts or comes to harm. True also if the program can't be started at all, as
 * that says nothing about the engine. */
bool sim_trial(struct source *source, struct error *error);
