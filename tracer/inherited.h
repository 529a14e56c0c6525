/* The signal mask, ignored signals, RLIMIT_NOFILE and environment that papitree inherited, kept so
 * that the command inherits exactly the same. They are per process, so this module has globals. */
#pragma once

/* First thing in main. Notes the state, then changes it to suit a supervisor. */
void inherited_capture(void);

/* In the command's process, just before exec. */
void inherited_restore(void);

/* Between these two, the soft RLIMIT_NOFILE is a few below the hard one. Counters are attached
 * there, so that however many there are, /proc can still be read and the reports written. */
void inherited_reserve_descriptors(void);
void inherited_free_descriptors(void);
