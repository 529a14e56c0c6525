/* papitree's side of the memory that it shares with simulated tasks. Both files are anonymous, so
 * they vanish with their last user, however it ends. */
#pragma once

#include "base/error.h"
#include "counters/sim/protocol.h"

struct board {
    int fd, translations_fd;
    struct sim_board *shared;
    size_t size, ring_count;
    uint64_t last_serial;
    uint32_t *free_slots; /* those that were used before */
    size_t free_count, used_count;
};

/* A slot, as lent to one task. */
struct seat {
    uint64_t ticket;
    uint64_t counts[SIM_COUNTS]; /* as last read */
    uint64_t lost_samples;       /* those passed on */
    bool started;                /* the task has published counts */
};

bool board_open(struct board *board, struct error *error);
void board_close(struct board *board);

/* False if every slot is taken. */
bool board_lend(struct board *board, struct seat *seat);
void board_take_back(struct board *board, const struct seat *seat);

/* Brings the seat's counts up to date, and returns the task's enum sim_trouble. */
unsigned board_read(const struct board *board, struct seat *seat);

/* Passes on the task's waiting messages. */
void board_drain(struct board *board, struct seat *seat, const struct sample_sink *sink);
