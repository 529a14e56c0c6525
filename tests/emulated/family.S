/* Four processes, each with its own number of instructions. One waits for another before it goes
 * on, so that they are always made in this order. */
#include "tests/emulated/steps.inc"

_start: /* 2,000,001 + 5 + 6 + 5 + 6 + 3 = 2,000,026 */
    spin 1000000
    fork elder
    reap
    fork younger
    reap
    exit

elder: /* 1 + 4,000,001 + 5 + 6 + 3 = 4,000,016 */
    spin 2000000
    fork grandchild
    reap
    exit

grandchild: /* 1 + 6,000,001 + 3 = 6,000,005 */
    spin 3000000
    exit

younger: /* 1 + 8,000,001 + 5 = 8,000,007, and then all of spin */
    spin 4000000
    exec program

program:
    .asciz "/opt/papitree/spin"
