/* What papitree makes a thread of a running process do (join/borrow.h). If papitree dies at any
 * moment, the thread finishes that and goes back to the program by itself. */
#include <asm/unistd.h>

#include "counters/sim/translator/runtime/asm.h"

#define SIG_SETMASK 2

        .intel_syntax noprefix
        .text

/* papitree copies this over the unused end of the vDSO, and stops the thread again after the first
 * instruction. Should papitree have died, it unmaps rbx bytes at rbp, or else at the address that
 * the call has returned. Nothing here uses the stack, or changes a flag. */
GLOBAL(borrow_stub)
        syscall
        mov rcx, rbp
        jrcxz 1f
        mov rax, rbp
1:      mov rdi, rax
        mov rsi, rbx
        mov eax, __NR_munmap
        syscall
        mov edi, SIG_SETMASK
        lea rsi, [rip + saved_mask]
        mov edx, 0
        mov r10d, 8
        mov eax, __NR_rt_sigprocmask
        syscall
        .irp name, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11
        mov \name, [rip + saved_\name]
        .endr
        jmp qword ptr [rip + saved_rip]
        .irp name, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, rip, mask
saved_\name:
        .quad 0
        .endr
GLOBAL(borrow_stub_end)

/* Calls rcx(rdi) on the stack rdx. Then goes to the stub, at rsi, to unmap as many bytes at rdi as
 * that has returned: they may hold this very code. */
GLOBAL(borrowed_call)
        xchg rsp, rdx
        push rdx
        pushfq
        push rsi
        push rdi
        push 2
        popfq
        call rcx
        mov rsi, rax
        pop rdi
        pop rcx
        popfq
        pop rsp
        mov eax, __NR_munmap
        jmp rcx

/* On the thread's own runtime stack, with struct thread in rdi. */
GLOBAL(join_enter)
        call join_thread
        jmp enter_ready

        .section .note.GNU-stack, "", @progbits
