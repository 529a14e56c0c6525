/* Between translated code, the runtime's C and the kernel. */
#include <asm/unistd.h>

#include "counters/sim/translator/runtime/asm.h"

/* Direction, nested task and alignment check, which C code needs clear. */
#define UNUSUAL_FLAGS 0x44400
#define SIG_SETMASK 2
#define MADV_DONTNEED 4
#define CONTEXT_RSP 120
#define CONTEXT_RIP 128
#define CONTEXT_FLAGS 136

        .intel_syntax noprefix
        .text

/* Applies `op NAME, NUMBER` to registers. */
.macro callee_saved op
        \op rbx, 3; \op rbp, 5; \op r12, 12; \op r13, 13; \op r14, 14; \op r15, 15
.endm
.macro caller_saved op /* but for r9, r10 and r11 */
        \op rax, 0; \op rcx, 1; \op rdx, 2; \op rsi, 6; \op rdi, 7; \op r8, 8
.endm
.macro save name, number
        mov gs:[THREAD_REGISTER(\number)], \name
.endm
.macro load name, number
        mov \name, gs:[THREAD_REGISTER(\number)]
.endm
.macro load_by_r9 name, number
        mov \name, [r9 + THREAD_REGISTER(\number)]
.endm
.macro save_on_stack name, number
        mov [rsp + THREAD_REGISTER(\number)], \name
.endm
.macro push_callee_saved
        .irp name, rbx, rbp, r12, r13, r14, r15
        push \name
        .endr
.endm
.macro pop_callee_saved
        .irp name, r15, r14, r13, r12, rbp, rbx
        pop \name
        .endr
.endm

/* rax holds the flags. popf is slow, so it is used only if it must be. */
.macro clear_unusual_flags
        test eax, UNUSUAL_FLAGS
        jz 1f
        push 2
        popfq
1:
.endm

/* r10 is where translated code can go on, or 0. */
GLOBAL(enter_check)
        mov dword ptr gs:[THREAD_EXIT], EXIT_CHECK
GLOBAL(enter)
        mov gs:[THREAD_RESUME], r10
        mov gs:[THREAD_CURSOR], r11
        caller_saved save
        callee_saved save
        save r9, 9
        save rsp, 4
        mov rsp, gs:[THREAD_STACK]
        pushfq
        pop rax
        mov gs:[THREAD_FLAGS], rax
        clear_unusual_flags
handle:
        mov rdi, gs:[THREAD_SELF]
        call handle_exit
        push qword ptr gs:[THREAD_FLAGS]
        popfq
        caller_saved load
        callee_saved load
        load r9, 9
        load rsp, 4
        mov r11, gs:[THREAD_CURSOR]
        jmp qword ptr gs:[THREAD_RESUME]

/* struct thread is all there is of the program's state. */
GLOBAL(enter_ready)
        mov rsp, gs:[THREAD_STACK]
        mov dword ptr gs:[THREAD_EXIT], EXIT_READY
        jmp handle

/* Our signal handler, or papitree, sends a thread here with the address of its fault in r10. Some
 * of the program's registers may be in struct thread, so the CPU's go on the stack. */
GLOBAL(enter_fault)
        mov gs:[THREAD_SCRATCH], rsp
        mov rsp, gs:[THREAD_STACK]
        lea rsp, [rsp - 8]
        pushfq
        lea rsp, [rsp - THREAD_FLAGS]
        caller_saved save_on_stack
        callee_saved save_on_stack
        save_on_stack r9, 9
        save_on_stack r11, 11
        mov rax, gs:[THREAD_SCRATCH]
        save_on_stack rax, 4
        push 2
        popfq
        mov rdi, gs:[THREAD_SELF]
        mov rsi, r10
        mov rdx, rsp
        call handle_fault
        jmp enter_ready

/* The program's registers are in place while it waits in the kernel. If its process goes native
 * meanwhile and it can't be woken, the program's handlers still find its stack and its registers.
 *
 * A signal that arrives from syscall_window up to the syscall instruction must be delivered before
 * the call is made, so our handler moves the thread to syscall_aborted. The same happens when the
 * kernel has stepped back to restart the call. */
GLOBAL(program_syscall)
        push_callee_saved
        mov gs:[THREAD_CALLER_SP], rsp
        caller_saved load
        callee_saved load
        load r9, 9
        load r10, 10
        load rsp, 4
        xor ecx, ecx
GLOBAL(syscall_window)
        cmp dword ptr gs:[THREAD_PENDING], 0
        jne syscall_aborted
        syscall
GLOBAL(syscall_done)
        mov ecx, 1
1:      save rax, 0
        mov eax, ecx
        mov rsp, gs:[THREAD_CALLER_SP]
        pop_callee_saved
        ret
2:      xor ecx, ecx
        jmp 1b
/* papitree moves a waiting thread to syscall_kicked. A restart steps back two bytes from there. */
GLOBAL(syscall_aborted)
        jmp 2b
GLOBAL(syscall_kicked)
        jmp syscall_done

/* The child's stack pointer is the program's, or the new one that the kernel has given it. */
GLOBAL(program_clone)
        push_callee_saved
        mov r12, rsp
        mov r13, rsi
        movabs rbx, CLONE_COOKIE
        caller_saved load
        load r10, 10
        load rsp, 4
        syscall
        test rax, rax
        jz 1f
        mov rsp, r12
        pop_callee_saved
        ret
1:      mov [r13 + SAVED_RSP], rsp
        mov rsp, [r13 + THREAD_STACK]
        mov rdi, r13
        mov rsi, rbx
        call spawn_child_starts
        jmp enter_ready

/* Only iretq can set rip, rsp and the flags together. */
GLOBAL(jump_by_iret)
        mov rsp, gs:[THREAD_SELF]
        add rsp, THREAD_SCRATCH
        caller_saved load
        callee_saved load
        load r9, 9
        load r10, 10
        load r11, 11
        iretq

/* GS may be the program's by now, and so may the handlers. The program's stack pointer and flags
 * are in place before a signal can come, so nothing after popfq may change a flag. */
GLOBAL(jump_to_call_site)
        mov r9, rdi
        push qword ptr [r9 + THREAD_FLAGS]
        popfq
        callee_saved load_by_r9
        load_by_r9 rsp, 4
        mov rcx, rsi
        jrcxz 1f
        mov edi, SIG_SETMASK
        mov edx, 0
        mov r10d, 8
        mov eax, __NR_rt_sigprocmask
        syscall
1:      mov rcx, [r9 + THREAD_SCRATCH + 8]
        jrcxz 3f
        mov rax, rcx
        mov rdi, [r9 + THREAD_SCRATCH + 16]
        mov rsi, [r9 + THREAD_SCRATCH + 24]
        mov rdx, [r9 + THREAD_SCRATCH + 32]
        syscall
        mov rcx, rax /* the top byte is 0 unless it is an error */
        bswap rcx
        movzx ecx, cl
        jrcxz 2f
        jmp 3f
2:      load_by_r9 rcx, 0
        lea rax, [rax + rcx]
        mov [r9 + SAVED_RAX], rax
3:      caller_saved load_by_r9
        load_by_r9 r10, 10
        load_by_r9 r11, 11
        mov rcx, [r9 + THREAD_SCRATCH]
        mov qword ptr [r9 + THREAD_SCRATCH], 0
        load_by_r9 r9, 9
        jmp rcx

GLOBAL(halt)
        hlt

/* The kernel leaves the alignment check flag as it was. */
GLOBAL(signal_trampoline)
        pushfq
        pop rax
        clear_unusual_flags
        mov rcx, gs:[THREAD_SELF]
        jmp signal_arrives

/* The registers lie in the order of struct sigcontext. */
GLOBAL(return_by_iret)
        mov rsp, rdi
        mov rax, [rsp + CONTEXT_RSP]
        mov rcx, [rsp + CONTEXT_FLAGS]
        mov [rsp + CONTEXT_RIP + 16], rcx
        mov [rsp + CONTEXT_RIP + 24], rax
        mov rax, cs
        mov [rsp + CONTEXT_RIP + 8], rax
        mov rax, ss
        mov [rsp + CONTEXT_RIP + 32], rax
        .irp name, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx
        pop \name
        .endr
        lea rsp, [rsp + 8]
        iretq

GLOBAL(return_from_signal)
        mov rsp, rdi
GLOBAL(signal_restorer)
        mov eax, __NR_rt_sigreturn
        syscall
        hlt

GLOBAL(discard_and_exit)
        mov r9, rdx
        mov r10, rcx
        mov edx, MADV_DONTNEED
        mov eax, __NR_madvise
        syscall
        lock and [r10], r8
        mov edi, r9d
        mov eax, __NR_exit
        syscall
        hlt

        .section .note.GNU-stack, "", @progbits
