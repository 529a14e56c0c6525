/* Makes the program start as it would without Valgrind: its arguments, environment and name. */
#pragma once

/* After the core has built the first stack, and before the first instruction. */
void startup_disguise(void);
