/* A queue in front of a destination, which a thread of its own writes out. The tracing thread must
 * never block in open(2) or write(2): traced tasks would stay in their ptrace stops, and signals in
 * the signalfd. O_NONBLOCK is no way out, since it does nothing for files, and the command shares
 * the flags of stdout and stderr.
 *
 * Only the main thread calls these functions. */
#pragma once

#include "tracer/cli/output/destination.h"

enum {
    SPOOL_LIMIT_MIB = 4,  /* what is offered is dropped while this much is waiting */
    SPOOL_PATIENCE_S = 2, /* once papitree is told to end, how long a reader may take nothing */
};

struct spool;

/* Takes the destination. All that goes to stderr shares one spool, and so stays in order. */
struct spool *spool_create(struct destination *destination);
/* That spool; NULL if stderr is closed. */
struct spool *spool_of_stderr(void);
/* Discards what is not yet written or published. Leaves the spool of stderr as it is. */
void spool_destroy(struct spool *spool);

const struct destination *spool_destination(const struct spool *spool);

/* Queues a copy of the text, to be written and published, and never waits. False if it was
 * dropped. */
bool spool_offer(struct spool *spool, const char *text);
/* The same, while nothing is traced: writes at once if poll(2) says that it wouldn't block. */
void spool_write_or_offer(struct spool *spool, const char *text);
bool spool_is_idle(struct spool *spool);

/* False if a write has failed. Nothing is written after that. */
bool spool_check(struct spool *spool, struct error *error);

/* A stream that waits for the reader and drops nothing; not for use while tasks are traced.
 * NULL if memory ran out, which spool_finish then reports. */
FILE *spool_stream(struct spool *spool);
/* Waits until all is written, and publishes a new file. */
bool spool_finish(struct spool *spool, struct error *error);

/* papitree was told to end, so every wait from now on is limited by SPOOL_PATIENCE_S. A pending
 * SIGINT has the same effect. */
void spool_limit_waits(void);
