/* Between translated code, the runtime's C and the kernel. */
#include <asm/unistd.h>

#include "counters/sim/translator/runtime/asm.h"

/* Direction, nested task and alignment check, which C code needs clear. */
#define UNUSUAL_FLAGS 0x44400
#define SIG_SETMASK 2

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
        mov gs:[THREAD_IRET], rsp
        mov rsp, gs:[THREAD_STACK]
        lea rsp, [rsp - 8]
        pushfq
        lea rsp, [rsp - THREAD_FLAGS]
        caller_saved save_on_stack
        callee_saved save_on_stack
        save_on_stack r9, 9
        save_on_stack r11, 11
        mov rax, gs:[THREAD_IRET]
        save_on_stack rax, 4
        push 2
        popfq
        mov rdi, gs:[THREAD_SELF]
        mov rsi, r10
        mov rdx, rsp
        call handle_fault
        jmp enter_ready

/* The program's registers are in place while it waits in the kernel. If its process goes native
 * meanwhile, its own signal handlers then run on the right stack, and find the right registers.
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

/* GS may be the program's by now. A signal that was blocked arrives at the system call, and so
 * finds the program's stack. Only iretq can set rip, rsp and the flags together. */
GLOBAL(jump_natively)
        mov r9, rdi
        mov r8, rdx
        callee_saved load_by_r9
        load_by_r9 rsp, 4
        test rsi, rsi
        jz 1f
        mov edi, SIG_SETMASK
        xor edx, edx
        mov r10d, 8
        mov eax, __NR_rt_sigprocmask
        syscall
1:      lock dec dword ptr [r8]
        caller_saved load_by_r9
        load_by_r9 r10, 10
        load_by_r9 r11, 11
        lea rsp, [r9 + THREAD_IRET]
        load_by_r9 r9, 9
        iretq

GLOBAL(halt)
        hlt

/* The kernel leaves the alignment check flag as it was. */
GLOBAL(signal_trampoline)
        pushfq
        pop rax
        clear_unusual_flags
        mov rcx, gs:[THREAD_SELF]
        jmp signal_arrives

GLOBAL(return_from_signal)
        mov rsp, rdi
GLOBAL(signal_restorer)
        mov eax, __NR_rt_sigreturn
        syscall
        hlt

/* The stack is among what it unmaps. */
GLOBAL(unmap_and_exit)
        mov eax, __NR_munmap
        syscall
        mov edi, edx
        mov eax, __NR_exit
        syscall
        hlt

GLOBAL(kernel_call)
        mov rax, rdi
        mov rdi, rsi
        mov rsi, rdx
        mov rdx, rcx
        mov r10, r8
        mov r8, r9
        mov r9, [rsp + 8]
        syscall
        ret

        .section .note.GNU-stack, "", @progbits
