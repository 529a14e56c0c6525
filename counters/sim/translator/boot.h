/* Starts the runtime in a program that is at its exec stop. papitree only writes to its memory and
 * registers: the program then sets itself up, or else runs natively, with no further stop. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "counters/sim/translator/protocol.h"

/* Gives a sink the mappings that a new process has from its parent. */
void boot_announce_mappings(pid_t pid, const struct run_settings *settings,
                            const struct sample_sink *sink);

/* `boot` has all that does not depend on the program's memory. With a sink, that gets the mappings
 * which exec has made. */
bool boot_program(pid_t pid, struct boot *boot, const struct run_settings *settings,
                  const struct sample_sink *sink, struct error *error);

/* Each is 0 if the process has no vDSO. A stub of ours goes at the second. */
uint64_t boot_vdso_address(pid_t pid);
uint64_t boot_stub_address(pid_t pid);

/* Readies the descriptors and the message of a `boot` that will lie at this address. */
void boot_expect_files(struct boot *boot, uint64_t address);
