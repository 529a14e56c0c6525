/* Each thread's counts, and its place in the memory that it shares with papitree. A task without a
 * place, as after papitree has ended, simply counts for nobody. */
#pragma once

#include "counters/sim/valgrind/protocol.h"
#include "counters/sim/valgrind/tool/core.h"

struct task {
    uint64_t ticket;
    uint64_t counts[SIM_COUNTS];
    uint32_t ring;          /* 1 + its index, or 0 */
    uint32_t mappings_sent; /* the generation of those that papitree has */
};

void tasks_open(const char *shared_path);

/* Whether another program of the run has mapped code from a file; and notes that this one has.
 * `file` is made of the device and the inode. */
bool tasks_file_is_used(uint64_t file);
void tasks_use_file(uint64_t file);

/* Called on a new thread, or in a new process, before its first instruction. */
void task_begin(ThreadId tid);

struct task *task_of(ThreadId tid);
void task_publish(const struct task *task);
void task_note_trouble(const struct task *task, enum sim_trouble trouble);
void task_note_lost_sample(const struct task *task);

/* False if there is no room. `reserve` bytes stay free for messages that matter more. */
bool task_send(struct task *task, const struct sim_message *message, const void *tail,
               size_t reserve);
