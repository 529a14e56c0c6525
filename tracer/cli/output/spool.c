#include "tracer/cli/output/spool.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "tracer/cli/output/destination.h"
#include "tracer/signals/signals.h"

enum { LIMIT_BYTES = SPOOL_LIMIT_MIB << 20, BUFFER_BYTES = 64 * 1024, STACK_BYTES = 512 * 1024 };
enum { SIGNAL_CHECK_MS = 50, STALLED = -1 };

struct piece {
    struct piece *next;
    size_t size, written;
    char bytes[];
};

struct spool {
    struct destination *destination;
    struct file_writer
        writer; /* the thread's while the queue holds anything, else the main thread's */
    FILE *stream;
    char buffer[BUFFER_BYTES];
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct piece *first, *last; /* a piece stays queued until it is written */
    size_t backlog;             /* bytes */
    int failure;                /* 0, an errno value or STALLED */
    bool closing;
};

static struct spool *stderr_spool;
static bool waits_are_limited;

static struct spool *allocate(struct destination *destination) {
    struct spool *spool = xcalloc(1, sizeof *spool);
    spool->destination = destination;
    spool->writer = writer_for(destination);
    pthread_mutex_init(&spool->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&spool->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    return spool;
}

static void release(struct spool *spool) {
    for (struct piece *piece; (piece = spool->first); free(piece)) spool->first = piece->next;
    writer_close(&spool->writer);
    destination_destroy(spool->destination);
    pthread_mutex_destroy(&spool->lock);
    pthread_cond_destroy(&spool->changed);
    free(spool);
}

struct spool *spool_create(struct destination *destination) {
    if (destination->standard != stderr) return allocate(destination);
    if (!stderr_spool) return stderr_spool = allocate(destination);
    destination_destroy(destination);
    return stderr_spool;
}

struct spool *spool_of_stderr(void) {
    struct error error;
    struct destination *destination =
        stderr_spool ? NULL : destination_create("/dev/stderr", &error);
    return destination ? spool_create(destination) : stderr_spool;
}

const struct destination *spool_destination(const struct spool *spool) {
    return spool->destination;
}

/* A pipe takes PIPE_BUF bytes without mixing in another writer's, so a write ends at a line's end
 * within that. Small writes also show that a slow reader is still reading. */
static size_t next_write_size(const struct piece *piece) {
    const char *rest = piece->bytes + piece->written;
    if (piece->size - piece->written <= PIPE_BUF) return piece->size - piece->written;
    const char *newline = memrchr(rest, '\n', PIPE_BUF);
    return newline ? (size_t)(newline - rest) + 1 : PIPE_BUF;
}

/* Called with the lock, which it gives up while it writes. */
static void write_next(struct spool *spool) {
    struct piece *piece = spool->first;
    size_t size = next_write_size(piece);
    bool is_last = piece->written + size == piece->size;
    pthread_mutex_unlock(&spool->lock);
    int failure = writer_write(&spool->writer, piece->bytes + piece->written, size);
    if (!failure && is_last) failure = writer_publish(&spool->writer);
    pthread_mutex_lock(&spool->lock);

    if (!spool->failure) spool->failure = failure;
    piece->written += size;
    spool->backlog -= size;
    if (is_last) {
        spool->first = piece->next;
        free(piece);
    }
    pthread_cond_broadcast(&spool->changed);
}

static void *write_queue(void *argument) {
    struct spool *spool = argument;
    pthread_mutex_lock(&spool->lock);
    while (!spool->closing) {
        if (spool->first && !spool->failure)
            write_next(spool);
        else
            pthread_cond_wait(&spool->changed, &spool->lock);
    }
    pthread_mutex_unlock(&spool->lock);
    release(spool);
    return NULL;
}

/* The thread inherits a full signal mask. A signal that it took would bypass the signalfd. */
static void start_thread(struct spool *spool) {
    sigset_t all, former;
    pthread_attr_t attributes;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    spool->has_thread = pthread_create(&spool->thread, &attributes, write_queue, spool) == 0;
    pthread_sigmask(SIG_SETMASK, &former, NULL);
    pthread_attr_destroy(&attributes);
}

/* Called with the lock. If RLIMIT_NPROC refuses the thread, the queue waits for the next try. */
static void enqueue(struct spool *spool, const char *bytes, size_t size) {
    if (size == 0) return;
    struct piece *piece = xcalloc(1, sizeof *piece + size);
    memcpy(piece->bytes, bytes, size);
    piece->size = size;
    *(spool->first ? &spool->last->next : &spool->first) = piece;
    spool->last = piece;
    spool->backlog += size;
    if (!spool->has_thread) start_thread(spool);
    pthread_cond_broadcast(&spool->changed);
}

bool spool_offer(struct spool *spool, const char *text) {
    pthread_mutex_lock(&spool->lock);
    bool has_room = !spool->failure && spool->backlog < LIMIT_BYTES;
    if (has_room) enqueue(spool, text, strlen(text));
    pthread_mutex_unlock(&spool->lock);
    return has_room;
}

bool spool_is_idle(struct spool *spool) {
    pthread_mutex_lock(&spool->lock);
    bool idle = !spool->first && !spool->failure;
    pthread_mutex_unlock(&spool->lock);
    return idle;
}

void spool_write_or_offer(struct spool *spool, const char *text) {
    assert(spool->destination->standard);
    struct pollfd stream = {.fd = fileno(spool->destination->standard), .events = POLLOUT};
    if (spool_is_idle(spool) && poll(&stream, 1, 0) == 1)
        writer_write(&spool->writer, text, strlen(text));
    else
        spool_offer(spool, text);
}

bool spool_check(struct spool *spool, struct error *error) {
    pthread_mutex_lock(&spool->lock);
    int failure = spool->failure;
    pthread_mutex_unlock(&spool->lock);
    if (failure == STALLED)
        return destination_error(spool->destination, ETIMEDOUT,
                                 "nothing reads it, and papitree was told to end", error);
    return !failure || destination_error(spool->destination, failure, strerror(failure), error);
}

void spool_limit_waits(void) {
    waits_are_limited = true;
}

/* Called with the lock. SIGINT stays blocked after a run and can't end the wait, so the loop checks
 * whether one is pending. */
static void wait_for_backlog(struct spool *spool, size_t most) {
    for (unsigned stalled_ms = 0; !spool->failure && spool->backlog > most;) {
        if (!spool->has_thread) {
            write_next(spool);
            continue;
        }
        uint64_t ns = clock_ns(CLOCK_MONOTONIC) + SIGNAL_CHECK_MS * UINT64_C(1000000);
        struct timespec until = {(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
        if (pthread_cond_timedwait(&spool->changed, &spool->lock, &until) == 0)
            stalled_ms = 0;
        else if (waits_are_limited || signals_interrupt_waits())
            stalled_ms += SIGNAL_CHECK_MS;
        if (stalled_ms >= SPOOL_PATIENCE_S * 1000) spool->failure = STALLED;
    }
}

/* A regular file has no reader to wait for, so it is written without the queue. */
static ssize_t write_stream(void *cookie, const char *bytes, size_t size) {
    struct spool *spool = cookie;
    const struct destination *destination = spool->destination;
    bool is_regular = destination_is_file(destination) || S_ISREG(destination->identity.st_mode);
    pthread_mutex_lock(&spool->lock);
    wait_for_backlog(spool, is_regular ? 0 : BUFFER_BYTES);
    if (!spool->failure && is_regular)
        spool->failure = writer_write(&spool->writer, bytes, size);
    else if (!spool->failure)
        enqueue(spool, bytes, size);
    bool failed = spool->failure;
    pthread_mutex_unlock(&spool->lock);
    return failed ? 0 : (ssize_t)size;
}

static void set_failure(struct spool *spool, int failure) {
    pthread_mutex_lock(&spool->lock);
    if (!spool->failure) spool->failure = failure;
    pthread_mutex_unlock(&spool->lock);
}

FILE *spool_stream(struct spool *spool) {
    if (spool->stream) return spool->stream;
    spool->stream = fopencookie(spool, "w", (cookie_io_functions_t){.write = write_stream});
    if (spool->stream) {
        setvbuf(spool->stream, spool->buffer, _IOFBF, sizeof spool->buffer);
        __fsetlocking(spool->stream, FSETLOCKING_BYCALLER);
    } else {
        set_failure(spool, ENOMEM);
    }
    return spool->stream;
}

bool spool_finish(struct spool *spool, struct error *error) {
    if (spool->stream) fflush(spool->stream);
    pthread_mutex_lock(&spool->lock);
    wait_for_backlog(spool, 0);
    if (!spool->failure) spool->failure = writer_publish(&spool->writer);
    pthread_mutex_unlock(&spool->lock);
    return spool_check(spool, error);
}

/* The thread releases the spool, since it may be in a write(2) that never returns. */
void spool_destroy(struct spool *spool) {
    if (!spool || spool == stderr_spool) return;
    pthread_t thread = spool->thread;
    set_failure(spool, ECANCELED);
    if (spool->stream) fclose(spool->stream);
    if (!spool->has_thread) {
        release(spool);
        return;
    }
    pthread_mutex_lock(&spool->lock);
    bool may_be_blocked = spool->first != NULL;
    spool->closing = true;
    pthread_cond_broadcast(&spool->changed);
    pthread_mutex_unlock(&spool->lock);
    if (may_be_blocked)
        pthread_detach(thread);
    else
        pthread_join(thread, NULL);
}
