/* Steps of a known number of instructions. */
#include <asm/unistd.h>

/* 2 * turns + 1 */
.macro spin turns
    ldr x9, =\turns
1:  subs x9, x9, 1
    b.ne 1b
.endm

/* 5 in the parent, and 1 in the child, which goes on at the label. */
.macro fork child
    mov x0, 17 /* SIGCHLD */
    mov x1, 0
    mov x8, __NR_clone
    svc 0
    cbz x0, \child
.endm

/* 6. Without WNOHANG or a signal handler, the call is made exactly once. */
.macro reap
    mov x0, -1
    mov x1, 0
    mov x2, 0
    mov x3, 0
    mov x8, __NR_wait4
    svc 0
.endm

/* 5 */
.macro exec path
    adr x0, \path
    mov x1, 0
    mov x2, 0
    mov x8, __NR_execve
    svc 0
.endm

/* 3 */
.macro exit
    mov x0, 0
    mov x8, __NR_exit_group
    svc 0
.endm

.global _start
