/* The program that the simulator is tried on before each run. It has no libc, so that there is next
 * to nothing to translate, and no file that the command will map too. */
#include <asm/unistd.h>

_Noreturn void trial(void);

void trial(void) {
    volatile long status = 0;
#ifdef __x86_64__
    __asm__ volatile("syscall" : : "a"(__NR_exit_group), "D"(status));
#else
    __asm__ volatile("mov x0, %1; mov x8, %0; svc 0" : : "i"(__NR_exit_group), "r"(status));
#endif
    __builtin_unreachable();
}
