/* What papitree inherited from its parent, kept so that the command inherits exactly the same. It
 * belongs to the process, and so is this module's global state. */
#pragma once

/* First thing in main. Notes the state, then changes it to suit a supervisor. */
void inherited_capture(void);

/* In the command's process, just before exec. */
void inherited_restore(void);

/* Between these two, the last few descriptors can't be opened. Counters are attached there, so
 * that however many there are, /proc can still be read and the reports written. */
void inherited_reserve_descriptors(void);
void inherited_free_descriptors(void);
