/* Gives a starting program its compartment's memfds, where it may not open /proc/PID/fd of
 * papitree, or can't see that. The boot stub makes a socket pair, and calls recvmsg on one end with
 * the other's number in r10. As it enters that call, papitree copies that descriptor with
 * pidfd_getfd, and sends the memfds through it. Had papitree gone, the call would fail at once. */
#pragma once

#include "counters/sim/translator/compartments.h"

/* Whether the kernel has pidfd_getfd, which came with Linux 5.6, and no seccomp filter bars it. */
bool handover_is_possible(void);

/* Sends the memfds through the process's own descriptor, one end of a socket pair. */
void handover_send(pid_t pid, int fd, const struct compartment *compartment);

/* At each of the stub's system call stops. Returns false until it has come to recvmsg. If the
 * memfds can't be sent, that call fails and the program runs natively. */
bool handover_step(pid_t pid, const struct compartment *compartment);
