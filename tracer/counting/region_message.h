/* papitree's side of what include/papitree_region.h does in the program. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum { MAX_REGION_NAME = 255 };

struct region_message {
    enum { MESSAGE_NONE, MESSAGE_BEGIN, MESSAGE_END, MESSAGE_UNREADABLE } kind;
    char name[MAX_REGION_NAME + 2];
};

/* At a signal-delivery stop: reads and answers the message that the signal carries. Unless the
 * kind is MESSAGE_NONE, the signal must not be delivered. */
void region_message_take(pid_t tid, int signal, struct region_message *message);

/* A program that has found papitree absent sends no more messages. This makes it try again. */
void region_messages_switch_on(pid_t tid);
