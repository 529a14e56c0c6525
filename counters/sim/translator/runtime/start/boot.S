/* The table of entries that starts the runtime's code, and the way from an exec stop to C. */
#include <asm/unistd.h>

#include "counters/sim/translator/boot_block.h"
#include "counters/sim/translator/runtime/asm.h"

#define PROT_READ_EXEC 5
#define MAP_PRIVATE_FIXED 0x12
#define MAP_PRIVATE_ANONYMOUS_NORESERVE 0x4022
#define AF_UNIX 1
#define SOCK_DGRAM 2
#define MSG_DONTWAIT 0x40
#define MAX_ERROR 4095

        .intel_syntax noprefix
        .section .entries, "ax"
GLOBAL(runtime_entries)
        .irp name, start, boot_stub, boot_stub_end, \
                borrow_stub, borrow_stub_end, borrowed_call, join_prepare, join_enter, \
                remove_simulator, enter, enter_check, enter_fault, syscall_done, \
                syscall_kicked, dispatch_start, dispatch_end, not_in_table
        .long \name - runtime_entries
        .endr
        .irp set, plain_full, plain_light, logged_full, logged_light
        .irp name, _prefix, _prefix_end, _call_rcx, _call, _return, _jump, _jump_end
        .long \set\name - runtime_entries
        .endr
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

.macro close_at offset
        mov edi, [rbx + \offset]
        mov eax, __NR_close
        syscall
.endm

/* papitree copies this over the unused end of the new program's vDSO, and starts it there with rbx
 * pointing at struct boot. It reserves the image, and maps the runtime's code into that. A call that
 * fails leaves a negative descriptor, with which the later ones fail too. */
boot_stub:
        cmp dword ptr [rbx + BOOT_RECEIVES], 0
        je open_runtime
        mov edi, AF_UNIX
        mov esi, SOCK_DGRAM
        xor edx, edx
        lea r10, [rbx + BOOT_SOCKETS]
        mov eax, __NR_socketpair
        syscall
        mov edi, [r10]
        lea rsi, [rbx + BOOT_MESSAGE]
        mov dl, MSG_DONTWAIT
        mov r10d, [r10 + 4] /* for handover.c */
        mov eax, __NR_recvmsg
        syscall
        close_at BOOT_SOCKETS
        close_at BOOT_SOCKETS + 4
        jmp reserve
open_runtime:
        lea rdi, [rbx + BOOT_RUNTIME_PATH]
        xor esi, esi
        mov eax, __NR_open
        syscall
        mov [rbx + BOOT_FDS], eax

reserve:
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
        jae 1f

        lea rdi, [rbp + IMAGE_ALIGNMENT - 1]
        and rdi, -IMAGE_ALIGNMENT
        add rdi, IMAGE_RUNTIME
        mov rsi, [rbx + BOOT_RUNTIME_SIZE]
        mov dl, PROT_READ_EXEC
        mov r10d, MAP_PRIVATE_FIXED
        mov r8d, [rbx + BOOT_FDS]
        mov eax, __NR_mmap
        syscall
1:      mov r12, rax
        close_at BOOT_FDS
        cmp r12, -MAX_ERROR
        jae undo

        mov eax, [r12]
        add rax, r12
        mov rsp, rbx
        call rax /* start, which comes back only if it has failed */
undo:
        close_at BOOT_FDS + 4
        close_at BOOT_FDS + 8
        mov rdi, rbp /* munmap refuses an error code, which is not aligned to a page */
        mov rsi, [rbx + BOOT_RESERVATION_SIZE]
        mov eax, __NR_munmap
        syscall
        mov r11, [rbx + BOOT_ENTRY]
        wipe_boot_scratch
        mov rsp, rdx
        xor edx, edx /* the only register that the ABI gives a meaning here */
        jmp r11
boot_stub_end:
        .org boot_stub + BOOT_STUB_ROOM /* fails if the stub has outgrown it */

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
