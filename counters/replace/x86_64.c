#include "counters/replace/arch.h"

#ifdef __x86_64__

const unsigned char replace_arch_code[] = {
    0xb8, 59,   0, 0, 0, /* mov $SYS_execve, %eax */
    0x0f, 0x05,          /* syscall */
    0xcc,                /* int3 */
};
const size_t replace_arch_code_size = sizeof replace_arch_code;

void replace_arch_load(struct user_regs_struct *registers, const struct exec_call *call) {
    registers->rdi = call->path;
    registers->rsi = call->argv;
    registers->rdx = call->envp;
}

struct replace_arch_state replace_arch_state(const struct user_regs_struct *registers) {
    return (struct replace_arch_state){registers->rip, registers->rsp, (long)registers->rax};
}

void replace_arch_finish_exec(struct user_regs_struct *registers) {
    registers->rax = 0;
}

#endif
