/* Valgrind catches SIGTSTP, SIGTTIN and SIGTTOU, and then does nothing where the program would
 * stop. So while the program has the default action for one of them, the kernel has that too. */
#pragma once

/* Gives the kernel the default action where the program has it. */
void job_control_take(void);

/* Gives the core its handlers back, as it checks them whenever the program sets an action. */
void job_control_give_back(void);
