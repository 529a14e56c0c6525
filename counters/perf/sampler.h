/* Makes a task's counting perf event deliver stack samples too. Shares the memory that may be
 * locked for ring buffers among all such events, and merges their records by time. */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "counters/sample.h"

struct sampler; /* all the ring buffers of a run, and their share of locked memory */
struct ring;    /* one event's */

struct sampler *sampler_create(struct error *error);
void sampler_destroy(struct sampler *sampler);

/* Readable when sampler_drain has work. */
int sampler_fd(const struct sampler *sampler);
void sampler_drain(struct sampler *sampler);

/* Adds the sampling fields to an event that is otherwise ready to be opened. It is the same event
 * for every task, has PERF_FORMAT_TOTAL_TIME_ENABLED, and either leads its group or lacks
 * PERF_FORMAT_GROUP. `role` may be NULL. */
void sampler_prepare(struct sampler *sampler, struct perf_event_attr *attr, const char *role);

/* Collects the samples of an event that sampler_prepare set up. The descriptor stays the caller's,
 * and outlives the ring. A ring that can't be mapped reports its samples as lost; NULL only if
 * malloc fails. */
struct ring *ring_create(struct sampler *sampler, int event_fd, const struct sample_sink *sink);

/* Records are merged by time, so draining or closing one ring may also deliver other rings'
 * samples. */
void ring_drain(struct ring *ring);
void ring_destroy(struct ring *ring);

/* Whether the kernel has paused the event for sampling too fast, so that its count falls short. */
bool ring_throttled(const struct ring *ring);
