/* Each thread's end of the channel. A task without a slot, as after papitree has ended, simply
 * counts for nobody. */
#pragma once

#include "counters/sim/channel/task/sender.h"
#include "counters/sim/valgrind/protocol.h"
#include "counters/sim/valgrind/tool/core.h"

struct task {
    struct sender sender;
    uint32_t mappings_sent; /* the generation of those that papitree has */
};

void tasks_open(const char *channel_path);

/* NULL if the channel could not be opened. */
struct shared_lines *tasks_shared_lines(void);

/* Whether another program of the run has mapped code from a file; and notes that this one has.
 * `file` is made of the device and the inode. */
bool tasks_file_is_used(uint64_t file);
void tasks_use_file(uint64_t file);

/* Called on a new thread, or in a new process, before its first instruction. */
void task_begin(ThreadId tid);

struct task *task_of(ThreadId tid);
void task_note_trouble(const struct task *task, enum sim_trouble trouble);

/* As sender_send. */
bool task_send(struct task *task, const struct message *message, const void *tail);
