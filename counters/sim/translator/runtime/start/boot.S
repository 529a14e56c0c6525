/* The table of entries that starts the runtime's code, and the way from an exec stop to C. */
#include <asm/unistd.h>

#include "counters/sim/translator/runtime/asm.h"

#define PROT_READ_EXEC 5
#define MAP_PRIVATE_FIXED 0x12
#define MAP_PRIVATE_ANONYMOUS_NORESERVE 0x4022
#define MAX_ERROR 4095

        .intel_syntax noprefix
        .section .entries, "ax"
GLOBAL(runtime_entries)
        .irp name, start, boot_stub, boot_stub_end, enter, enter_check, enter_fault, syscall_done, \
                syscall_kicked, dispatch_start, dispatch_end, jump, \
                plain_prefix, plain_prefix_end, plain_call_rcx, plain_call, plain_return, \
                logged_prefix, logged_prefix_end, logged_call_rcx, logged_call, logged_return
        .long \name - runtime_entries
        .endr

        .text

/* Leaves the stack below the program's as exec made it. rbx is struct boot. */
.macro wipe_boot_scratch
        mov rdx, [rbx + BOOT_STACK]
        lea rdi, [rdx - BOOT_SCRATCH_SIZE]
        mov ecx, BOOT_SCRATCH_SIZE
        xor eax, eax
        rep stosb
.endm

/* papitree copies this over the unused end of the new program's vDSO, and starts it there with rbx
 * pointing at struct boot. It reserves the image, and maps the runtime's code into that. */
boot_stub:
        xor edi, edi
        mov rsi, [rbx + BOOT_RESERVATION_SIZE]
        xor edx, edx
        mov r10d, MAP_PRIVATE_ANONYMOUS_NORESERVE
        or r8, -1
        xor r9d, r9d
        mov eax, __NR_mmap
        syscall
        mov rbp, rax
        cmp rax, -MAX_ERROR
        jae run_natively

        lea rdi, [rbx + BOOT_RUNTIME_PATH]
        xor esi, esi
        mov eax, __NR_open
        syscall
        mov r8, rax
        lea rdi, [rbp + IMAGE_ALIGNMENT - 1]
        and rdi, -IMAGE_ALIGNMENT
        add rdi, IMAGE_RUNTIME
        mov rsi, [rbx + BOOT_RUNTIME_SIZE]
        mov dl, PROT_READ_EXEC
        mov r10d, MAP_PRIVATE_FIXED
        mov eax, __NR_mmap
        syscall
        mov r12, rax
        mov edi, r8d
        mov eax, __NR_close
        syscall
        cmp r12, -MAX_ERROR
        jae 1f

        mov eax, [r12]
        add rax, r12
        mov rsp, rbx
        call rax /* start, which comes back only if it has failed */
1:      mov rdi, rbp
        mov rsi, [rbx + BOOT_RESERVATION_SIZE]
        mov eax, __NR_munmap
        syscall
run_natively:
        mov r11, [rbx + BOOT_ENTRY]
        wipe_boot_scratch
        mov rsp, rdx
        xor edx, edx /* the only register that the ABI gives a meaning here */
        jmp r11
boot_stub_end:

start:
        push rbx
        mov rdi, rbx
        mov rsi, rbp
        call runtime_map
        pop rbx
        test rax, rax
        jnz 1f
        ret
1:      mov rsp, [rax + THREAD_STACK]
        mov rdi, rax
        mov rsi, rbx
        call runtime_start
        wipe_boot_scratch
        jmp enter_ready

        .section .note.GNU-stack, "", @progbits
