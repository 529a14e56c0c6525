/* papitree's side of the memory that it shares with simulated tasks. Both files are anonymous, so
 * they vanish with their last user, however it ends. */
#pragma once

#include "base/error.h"
#include "counters/sim/valgrind/protocol.h"

struct shared_memory {
    int fd, translations_fd;
    struct sim_shared *shared;
    size_t size, ring_count;
    uint64_t last_serial;
    uint32_t *free_slots; /* those that were used before */
    size_t free_count, used_count;
};

/* A slot, as lent to one task. */
struct slot_lease {
    uint64_t ticket;
    uint64_t counts[SIM_COUNTS]; /* as last read */
    uint64_t lost_samples;       /* those passed on */
    bool started;                /* the task has published counts */
};

bool shared_memory_open(struct shared_memory *memory, struct error *error);
void shared_memory_close(struct shared_memory *memory);

/* False if every slot is taken. */
bool slot_acquire(struct shared_memory *memory, struct slot_lease *lease);
void slot_release(struct shared_memory *memory, const struct slot_lease *lease);

/* Brings the lease's counts up to date, and returns the task's enum sim_trouble. */
unsigned slot_read(const struct shared_memory *memory, struct slot_lease *lease);

/* Passes on the task's waiting messages. */
void slot_drain(struct shared_memory *memory, struct slot_lease *lease,
                const struct sample_sink *sink);
