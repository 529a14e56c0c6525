#include "counters/replace/replace.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "base/memory.h"
#include "base/task_memory.h"
#include "counters/replace/arch.h"

enum { MAX_CODE = 16, RED_ZONE = 128 };

struct replacement {
    pid_t pid;
    struct user_regs_struct registers; /* as they were at the exec stop */
    unsigned char code[MAX_CODE];      /* what the planted call covers */
    uint64_t block_address;            /* of the arguments, below the stack pointer */
    size_t block_size;
};

/* execve's arguments as they will lie in the task: both vectors, then the strings. */
struct block {
    char *bytes;
    uint64_t address;
    size_t vector_end, string_end;
};

/* Reading fails for a task of another word size, whose registers are fewer. The length that comes
 * back from a write says nothing: gVisor makes it 0. */
static bool transfer_registers(int request, pid_t pid, struct user_regs_struct *registers) {
    struct iovec vector = {registers, sizeof *registers};
    if (ptrace(request, pid, NT_PRSTATUS, &vector) != 0) return false;
    errno = ENOEXEC;
    return request == PTRACE_SETREGSET || vector.iov_len == sizeof *registers;
}

/* Adds the sizes of a vector and of its strings. */
static void measure(const char *const *words, size_t *vector_size, size_t *string_size) {
    for (*vector_size += sizeof *words; *words; words++) {
        *vector_size += sizeof *words;
        *string_size += strlen(*words) + 1;
    }
}

static uint64_t block_add_string(struct block *block, const char *text) {
    size_t start = block->string_end, size = strlen(text) + 1;
    memcpy(block->bytes + start, text, size);
    block->string_end += size;
    return block->address + start;
}

static uint64_t block_add_vector(struct block *block, const char *const *words) {
    size_t start = block->vector_end;
    uint64_t *vector = (uint64_t *)(block->bytes + start);
    for (; *words; words++) *vector++ = block_add_string(block, *words);
    block->vector_end = (char *)(vector + 1) - block->bytes;
    return block->address + start;
}

static bool write_arguments(struct replacement *replacement, const struct exec_plan *plan,
                            struct exec_call *call) {
    size_t vector_size = 0, string_size = strlen(plan->path) + 1;
    measure(plan->argv, &vector_size, &string_size);
    measure(plan->envp, &vector_size, &string_size);
    size_t size = vector_size + string_size;
    uint64_t address = (replace_arch_state(&replacement->registers).sp - RED_ZONE - size) & ~15ULL;

    struct block block = {xcalloc(size, 1), address, 0, vector_size};
    call->path = block_add_string(&block, plan->path);
    call->argv = block_add_vector(&block, plan->argv);
    call->envp = block_add_vector(&block, plan->envp);
    replacement->block_address = address;
    replacement->block_size = size;
    bool written = task_memory_poke(replacement->pid, address, block.bytes, size);
    free(block.bytes);
    return written;
}

/* Puts back the code, the registers and the zeroes below the stack pointer. */
static void restore(struct replacement *replacement) {
    uint64_t entry = replace_arch_state(&replacement->registers).ip;
    void *zeroes = xcalloc(replacement->block_size, 1);
    task_memory_poke(replacement->pid, replacement->block_address, zeroes, replacement->block_size);
    task_memory_poke(replacement->pid, entry, replacement->code, replace_arch_code_size);
    transfer_registers(PTRACE_SETREGSET, replacement->pid, &replacement->registers);
    free(zeroes);
}

static bool plant(struct replacement *replacement, const struct exec_plan *plan) {
    if (!transfer_registers(PTRACE_GETREGSET, replacement->pid, &replacement->registers))
        return false;
    struct user_regs_struct registers = replacement->registers;
    uint64_t entry = replace_arch_state(&registers).ip;
    if (!task_memory_peek(replacement->pid, entry, replacement->code, replace_arch_code_size))
        return false;

    struct exec_call call;
    bool written = write_arguments(replacement, plan, &call);
    replace_arch_load(&registers, &call);
    if (written &&
        task_memory_poke(replacement->pid, entry, replace_arch_code, replace_arch_code_size) &&
        transfer_registers(PTRACE_SETREGSET, replacement->pid, &registers))
        return true;
    int cause = errno;
    restore(replacement);
    errno = cause;
    return false;
}

struct replacement *replacement_create(pid_t pid, const struct exec_plan *plan,
                                       struct error *error) {
    struct replacement *replacement = xcalloc(1, sizeof *replacement);
    replacement->pid = pid;
    if (!plant(replacement, plan)) {
        error_set(error, errno, "cannot start the simulator: %s", strerror(errno));
        free(replacement);
        replacement = NULL;
    }
    return replacement;
}

/* A SIGTRAP that somebody sent can also arrive while the planted code runs. */
static bool is_planted_trap(const struct replacement *replacement, uint64_t ip) {
    siginfo_t info;
    uint64_t entry = replace_arch_state(&replacement->registers).ip;
    return ip > entry && ip <= entry + replace_arch_code_size &&
           ptrace(PTRACE_GETSIGINFO, replacement->pid, NULL, &info) == 0 && info.si_code > 0;
}

bool replacement_undo(struct replacement *replacement, struct error *why) {
    struct user_regs_struct registers;
    if (!transfer_registers(PTRACE_GETREGSET, replacement->pid, &registers)) return false;
    struct replace_arch_state state = replace_arch_state(&registers);
    if (!is_planted_trap(replacement, state.ip)) return false;

    replace_arch_finish_exec(&replacement->registers);
    restore(replacement);
    int cause = (int)-state.result;
    error_set(why, cause, "cannot start the simulator: %s", strerror(cause));
    return true;
}

void replacement_destroy(struct replacement *replacement) {
    free(replacement);
}
