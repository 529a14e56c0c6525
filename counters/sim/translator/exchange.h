/* papitree's side of the exchange: lends each task a slot, and reads its counts and messages. */
#pragma once

#include <sys/types.h>

#include "counters/sim/translator/protocol.h"
#include "counters/sim/translator/shared_file.h"

/* Numbers that were in use before, and are free again. */
struct free_list {
    uint32_t *numbers;
    uint32_t count;
};

struct exchange_file {
    struct shared_file file;
    struct exchange *shared;
    uint32_t slot_count, ring_count, rings_at;
    uint32_t used_count, used_rings; /* the service reads the first, and `tids` */
    pid_t *tids;
    struct free_list free_slots, free_rings;
    uint64_t last_serial;
};

/* A slot, as lent to one task. The task can write to the slot, so what matters is kept here. */
struct lease {
    uint64_t ticket;
    struct slot *slot;
    struct ring *ring;           /* or NULL */
    uint64_t counts[SIM_COUNTS]; /* as last read */
    uint64_t taken, lost_samples;
    bool let_go; /* the task lives on, and may yet write to the slot */
};

bool exchange_create(struct exchange_file *exchange, const struct run_settings *settings,
                     struct error *error);
void exchange_destroy(struct exchange_file *exchange);

/* False if every slot is taken. */
bool exchange_lend(struct exchange_file *exchange, pid_t tid, struct lease *lease);
void exchange_take_back(struct exchange_file *exchange, const struct lease *lease);

/* The task goes native at its next check. */
void lease_let_go(struct lease *lease);

/* Brings the lease's counts up to date. */
void lease_read(struct lease *lease);

/* Passes on the task's waiting messages. */
void lease_drain(struct lease *lease, const struct run_settings *settings,
                 const struct sample_sink *sink);
