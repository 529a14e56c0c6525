/* Calls, returns and indirect branches. None of this touches the flags, which are the program's:
 * values are compared by adding with lea, and tested with jrcxz.
 *
 * The program's stack holds only its own return addresses, as unwinders and garbage collectors
 * need, and yet the CPU's return predictor works. A translated call is a real call, with the
 * program's return address in r10. The callee's prefix swaps that for the translation's, which goes
 * into an array indexed by the stack pointer, beside its key. A return that finds its own key there
 * points rsp at the array's element and makes a real ret; the caller then restores rsp from r10.
 * Any other return, as after longjmp, is an indirect jump. */
#include "counters/sim/translator/runtime/asm.h"

        .intel_syntax noprefix
        .text

/* Uses rcx. */
.macro log kind, value
        mov rcx, gs:[THREAD_LOG]
        mov [rcx + LOG_CURSOR], r11
        mov dword ptr [rcx + LOG_KIND], \kind
        mov [rcx + LOG_SP], rsp
        mov [rcx + LOG_VALUE], \value
        mov [rcx + LOG_FRAME_POINTER], rbp
        .if \kind == LOG_RETURN
        mov [rcx + LOG_SECOND_VALUE], r10
        .endif
        lea rcx, [rcx + LOG_ENTRY_SIZE]
        mov gs:[THREAD_LOG], rcx
.endm

/* The journal's last record is left for the call's store to the stack. */
.macro take_call logged, arrays
        .if \logged
        log LOG_CALL, r10
        .endif
        .if \arrays == 0
        mov gs:[r11d - 8], rsp
        .endif
        movzx ecx, sp
        pop qword ptr gs:[rcx + THREAD_RETURNS + \arrays]
        push r10
        not r10
        mov gs:[rcx + THREAD_RETURN_KEYS + \arrays], r10
.endm

/* `arrays` is 0 for the full form, and TO_LIGHT_ARRAYS for the light one. */
.macro routines name, logged, arrays
GLOBAL(\name\()_prefix)
        mov gs:[SAVED_RCX], rcx
        take_call \logged, \arrays
        mov rcx, gs:[SAVED_RCX]
GLOBAL(\name\()_prefix_end)

/* A call to THREAD_TARGET; or to rcx, whose own value is saved. */
        .p2align 6
GLOBAL(\name\()_call_rcx)
        mov gs:[THREAD_TARGET], rcx
        mov rcx, gs:[SAVED_RCX]
GLOBAL(\name\()_call)
        mov gs:[SAVED_RCX], rcx
        take_call \logged, \arrays
        mov r10, gs:[THREAD_TARGET]
        find_and_jump \arrays

/* A return to r10, which is still on the stack. */
        .p2align 6
GLOBAL(\name\()_return)
        mov gs:[SAVED_RCX], rcx
        .if \logged
        log LOG_RETURN, rax
        .endif
        movzx ecx, sp
        mov rcx, gs:[rcx + THREAD_RETURN_KEYS + \arrays]
        lea rcx, [rcx + r10 + 1]
        jrcxz 1f
        jmp \name\()_unexpected_return
1:      mov rcx, gs:[THREAD_BIAS] /* as emit_check in emit_guards.c */
        lea rcx, [rcx + r11]
        bswap rcx
        movsx ecx, cl
        movzx ecx, ch
        jrcxz 2f
        jmp return_at_limit
2:      return_to_translation

        .p2align 6
GLOBAL(\name\()_jump)
        mov gs:[SAVED_RCX], rcx
        find_and_jump \arrays
GLOBAL(\name\()_jump_end)

\name\()_unexpected_return:
        lea rsp, [rsp + 8]
        find_and_jump \arrays
.endm

.macro return_to_translation
        lea r10, [rsp + 8]
        movzx ecx, sp
        mov rsp, gs:[THREAD_RETURNS_ADDRESS]
        lea rsp, [rsp + rcx]
        mov rcx, gs:[SAVED_RCX]
        ret
.endm

/* To r10, with rcx saved. jump_entry_of in tables.c computes the same index. */
.macro find_and_jump arrays
        mov gs:[SAVED_RAX], rax
        mov eax, r10d
        movzx eax, ah
        lea eax, [rax + r10]
        lea eax, [rax * 8]
        movzx eax, ax
        mov rcx, gs:[rax * 2 + THREAD_JUMPS + \arrays]
        lea rcx, [rcx + r10 + 1]
        jrcxz 1f
        jmp 2f
1:      mov r10, gs:[rax * 2 + THREAD_JUMPS + \arrays + 8]
        mov rax, gs:[SAVED_RAX]
        mov rcx, gs:[SAVED_RCX]
        jmp r10
2:      .byte 0xe9 /* a jmp that is never shortened */
        .long not_in_table - (. + 4)
.endm

GLOBAL(dispatch_start)
        routines plain_full, 0, 0
        routines plain_light, 0, TO_LIGHT_ARRAYS
        routines logged_full, 1, 0
        routines logged_light, 1, TO_LIGHT_ARRAYS

GLOBAL(not_in_table)
        mov rax, gs:[SAVED_RAX]
        mov rcx, gs:[SAVED_RCX]
        mov gs:[THREAD_TARGET], r10
        mov dword ptr gs:[THREAD_EXIT], EXIT_LOOKUP
        mov r10d, 0
        jmp enter

/* The runtime sees the return as done, and may come back here to make the real one. */
return_at_limit:
        mov rcx, gs:[SAVED_RCX]
        mov gs:[THREAD_TARGET], r10
        mov dword ptr gs:[THREAD_EXIT], EXIT_RETURN
        lea rsp, [rsp + 8]
        lea r10, [rip + 1f]
        jmp enter
1:      lea rsp, [rsp - 8]
        return_to_translation
GLOBAL(dispatch_end)

        .section .note.GNU-stack, "", @progbits
