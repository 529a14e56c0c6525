#include "counters/replace/arch.h"

#ifdef __aarch64__

/* The first argument travels in x3, as the first exec's result overwrites x0. */
const unsigned char replace_arch_code[] = {
    0xe0, 0x03, 0x03, 0xaa, /* mov x0, x3 */
    0xa8, 0x1b, 0x80, 0xd2, /* mov x8, #SYS_execve */
    0x01, 0x00, 0x00, 0xd4, /* svc #0 */
    0x00, 0x00, 0x20, 0xd4, /* brk #0 */
};
const size_t replace_arch_code_size = sizeof replace_arch_code;

void replace_arch_load(struct user_regs_struct *registers, const struct exec_call *call) {
    registers->regs[3] = call->path;
    registers->regs[1] = call->argv;
    registers->regs[2] = call->envp;
}

struct replace_arch_state replace_arch_state(const struct user_regs_struct *registers) {
    return (struct replace_arch_state){registers->pc, registers->sp, (long)registers->regs[0]};
}

void replace_arch_finish_exec(struct user_regs_struct *registers) {
    registers->regs[0] = 0;
}

#endif
