/* The part of replacing an image that is machine code. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

/* The addresses, in the task, of execve's three arguments. */
struct exec_call {
    uint64_t path, argv, envp;
};

struct replace_arch_state {
    uint64_t ip, sp;
    long result; /* of the last system call */
};

/* Calls execve with the arguments that replace_arch_load left, and traps if that returns. It loads
 * the call's number itself, because the first exec's result has yet to land in its register. */
extern const unsigned char replace_arch_code[];
extern const size_t replace_arch_code_size;

void replace_arch_load(struct user_regs_struct *registers, const struct exec_call *call);
struct replace_arch_state replace_arch_state(const struct user_regs_struct *registers);

/* Turns the registers of an exec stop into those that the program's first instruction sees. */
void replace_arch_finish_exec(struct user_regs_struct *registers);
