/* Offsets and codes that translated code, the runtime's assembly and C all use. Only macros, so
 * that the assembler can include it. */
#pragma once

/* The image: one reservation in each simulated process, aligned to a huge page. Its parts lie at
 * fixed distances, so translated code reaches them relative to rip and needs no relocation. */
#define IMAGE_PROCESS 0        /* private: struct process, which starts with the module bases */
#define IMAGE_RUNTIME 0x1c0000 /* the runtime's code, which starts with struct runtime_entries */
#define IMAGE_CACHE 0x200000   /* the code cache: shared by the whole run, and read-only */
#define IMAGE_ALIGNMENT 0x200000

/* The start of struct thread, which GS points at. Translated code keeps the journal's cursor in r11
 * and uses r10 as scratch, so the program's own r10 and r11 always live here. Its other registers
 * do while the runtime runs, or while inserted code has borrowed one. */
#define THREAD_REGISTER(number) (8 * (number))
#define THREAD_FLAGS 0x80
#define THREAD_CURSOR 0x88
#define THREAD_LIMIT 0x90 /* a check leaves for the runtime when the cursor has reached this */
#define THREAD_BIAS 0x98  /* 2^63 minus the limit, for the check that must not touch the flags */
#define THREAD_SELF 0xa0
#define THREAD_TARGET 0xa8 /* an address of the program's, whose meaning depends on the exit */
#define THREAD_RESUME 0xb0 /* where translated code goes on */
#define THREAD_EXIT 0xb8
#define THREAD_PENDING 0xbc /* not 0 if a signal has to be dealt with before any system call */
#define THREAD_FS_BASE 0xc0
#define THREAD_STACK 0xc8           /* the top of the runtime's own stack */
#define THREAD_CALLER_SP 0xd0       /* the runtime's stack pointer during the program's syscall */
#define THREAD_LOG 0xd8             /* the next free entry of the call log */
#define THREAD_RETURNS_ADDRESS 0xe0 /* the address of THREAD_RETURNS, for its form */
#define THREAD_STRING 0xe8          /* rcx, rsi and rdi before a rep instruction */
#define THREAD_INDEXES 0x100        /* a gather's vector of indexes */
#define THREAD_LANES 0x140          /* and its mask */
#define THREAD_SCRATCH 0x160        /* five words, for the routines of entry.S */
#define THREAD_MASKS 0x188          /* the next free entry of the log of AVX-512 masks */
#define THREAD_PATH 0x190           /* the next free word of the path (model/block.h) */

/* Arrays behind struct thread. A key is the complement of a program address, so that zeroed memory
 * matches none. The two return arrays are indexed by the low 16 bits of the stack pointer, and are
 * staggered so that they and the stack itself fall in different cache sets. */
#define THREAD_RETURN_KEYS 0x2540
#define THREAD_RETURNS 0x13a80
#define RETURN_ARRAY_SIZE 0x10000
#define THREAD_JUMPS 0x24000 /* pairs of a key and its translation, for indirect branches */
#define JUMP_ENTRIES 8192
#define TO_LIGHT_ARRAYS 0x42000 /* the light form has its own three, so much further on */
#define THREAD_JOURNAL 0x86000

/* The cursor is three numbers in one register, so that one addition moves them all. Its lower half
 * is the offset of the journal's next record, which translated code reaches as gs:[r11d]. Above
 * that are two counts since the journal was last played: the hits that have no record
 * (stack_runs.h), and the instructions. Those are on top, so a signed comparison with the limit
 * goes by them. */
#define CURSOR_HITS_SHIFT 32
#define CURSOR_INSTRUCTIONS_SHIFT 46

/* The light form writes no records. Its cursor starts and moves as if it did, but has the
 * instructions right above, so that an addition needs only a 32-bit constant. */
#define LIGHT_INSTRUCTIONS_SHIFT 24
#define LIGHT_BATCH_INSTRUCTIONS 65536

/* Between two checks a thread runs through no more than three units. The cursor's fields and the
 * journal have room for that after a full batch. */
#define MAX_UNIT_INSTRUCTIONS 16000
#define MAX_UNIT_HITS 2000
#define BATCH_INSTRUCTIONS 8192
#define JOURNAL_SIZE 0xf0000
/* With --stacks, 32 bits at this distance from a record say which instruction wrote it. */
#define JOURNAL_TO_MARKS (JOURNAL_SIZE + 0x800)

/* The low byte of THREAD_EXIT says why translated code has called the runtime. */
#define EXIT_CHECK 0   /* the cursor has reached the limit */
#define EXIT_LOOKUP 1  /* a branch to THREAD_TARGET, which is in no table of the thread's */
#define EXIT_SYSCALL 2 /* THREAD_TARGET is the address after the instruction */
#define EXIT_STRING 3  /* after a rep instruction; the upper bytes are a struct bulk_access */
#define EXIT_GATHER 4  /* before a gather or scatter from THREAD_TARGET; likewise */
#define EXIT_STALE 5   /* the program's code is no longer what was translated */
#define EXIT_NATIVE 6  /* the upper bytes are an enum native_reason */
#define EXIT_RETURN 7  /* as EXIT_CHECK, in a return to THREAD_TARGET */
#define EXIT_READY 8   /* the runtime itself has set up the thread's state */

/* With --stacks, each call and return adds a struct log_entry to the call log. So does each jump
 * out of a unit, if functions are counted. */
#define LOG_CURSOR 0
#define LOG_KIND 8
#define LOG_UNIT 12 /* the position of the unit that is left, if functions are counted */
#define LOG_SP 16
#define LOG_VALUE 24
#define LOG_SECOND_VALUE 32
#define LOG_FRAME_POINTER 40
#define LOG_ENTRY_SIZE 48

#define LOG_UNIT_STUB 0 /* the unit is an entry of a PLT */

#define LOG_CALL 0     /* the value is the return address */
#define LOG_RETURN 1   /* the value is rax, and the second is the address that it returns to */
#define LOG_JUMP 2     /* has no values */
#define LOG_ALLOCATE 3 /* an allocator is entered; the value is the size */
#define LOG_ALLOCATE_ARRAY 4 /* the size is the product of the two values */
#define LOG_ALLOCATE_INTO 5  /* posix_memalign: the second value is where the pointer goes */

/* What rbx holds across clone(2), until papitree puts the new task's ticket there. */
#define CLONE_COOKIE 0x7061706974726565
