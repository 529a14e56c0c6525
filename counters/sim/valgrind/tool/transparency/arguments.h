/* Points the kernel's /proc/PID/cmdline at the program's own arguments, instead of the simulator's.
 * ps and papitree then see them, and any title that the program writes over them. */
#pragma once

/* Does nothing in a kernel without CONFIG_CHECKPOINT_RESTORE. */
void arguments_show(char *const *argv);
