/* Named regions for papitree, which reports the counts between each begin and its end:
 *
 *     papitree_region_begin("solve");
 *     ...
 *     papitree_region_end("solve");
 *
 * This one file is all that a program needs, in C or C++. Without papitree, a call tests one
 * variable. Both calls keep errno, and are safe in threads and signal handlers. They are empty
 * with -DPAPITREE_NO_REGIONS, and anywhere but 64-bit Linux on x86 or Arm.
 *
 * A thread tells papitree of a region by sending itself a signal that is ignored by default. The
 * kernel stops a traced thread even for such a signal, and discards it for any other.
 *
 * SPDX-License-Identifier: MIT */
#ifndef PAPITREE_REGION_H
#define PAPITREE_REGION_H

/* ---- What papitree and the programs built with any version of this file agree on ---- */

enum { PAPITREE_REGION_MAGIC = 0x70617052, PAPITREE_REGION_BEGIN = 1, PAPITREE_REGION_END = 2 };

/* The signal has the magic number as its si_errno, and the address of this as its si_ptr. */
struct papitree_region_message {
    unsigned long magic, kind;
    const char *name;
    unsigned long answered; /* set by papitree */
};

/* Each source file has one. `off` is set when a message goes unanswered. `papitree -p` finds the
 * switch by its first two fields, and turns it on again. */
struct papitree_region_switch {
    unsigned long magic;
    struct papitree_region_switch *self;
    unsigned long off;
};

#if !defined(PAPITREE_NO_REGIONS) && defined(__GNUC__) && defined(__linux__) &&                    \
    defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__))

/* ---- The program's side. It calls no libc, and so needs no feature macro and no symbol. ---- */

#include <asm/unistd.h>

#ifdef __cplusplus
#define PAPITREE_REGION_WORD(pointer) reinterpret_cast<long>(pointer)
#else
#define PAPITREE_REGION_WORD(pointer) ((long)(pointer))
#endif

static __inline__ long papitree_region_call(long number, long a, long b, long c, long d) {
#ifdef __x86_64__
    __asm__ __volatile__("{movq %4, %%r10|mov r10, %4}\n\tsyscall"
                         : "+a"(number)
                         : "D"(a), "S"(b), "d"(c), "r"(d)
                         : "rcx", "r10", "r11", "memory");
#else
    __asm__ __volatile__("mov x8, %0\n\tmov x0, %1\n\tmov x1, %2\n\tmov x2, %3\n\tmov x3, %4\n\t"
                         "svc 0\n\tmov %0, x0"
                         : "+r"(number)
                         : "r"(a), "r"(b), "r"(c), "r"(d)
                         : "x0", "x1", "x2", "x3", "x8", "memory");
#endif
    return number;
}

static __inline__ int papitree_region_has_handler(int number) {
    unsigned long action[4] = {2, 0, 0, 0}; /* the handler comes first; SIG_IGN is 1 */
    papitree_region_call(__NR_rt_sigaction, number, 0, PAPITREE_REGION_WORD(action), 8);
    return action[0] > 1;
}

/* Whether TracerPid in /proc/thread-self/status is other than 0. */
static __inline__ int papitree_region_is_traced(void) {
    enum { current_folder = -100, close_on_exec = 0x80000 };
    const char *path = "/proc/thread-self/status", *key = "\nTracerPid:\t";
    char text[256] = {0};
    long at, size, matched = 0;
    long fd = papitree_region_call(__NR_openat, current_folder, PAPITREE_REGION_WORD(path),
                                   close_on_exec, 0);
    if (fd < 0) return 0;
    size = papitree_region_call(__NR_read, fd, PAPITREE_REGION_WORD(text), sizeof text, 0);
    papitree_region_call(__NR_close, fd, 0, 0, 0);
    for (at = 0; at < size && key[matched]; at++)
        matched = text[at] == key[matched] ? matched + 1 : text[at] == '\n';
    return at < size && text[at] != '0';
}

/* SIGURG, or else SIGWINCH, if the program can't notice it: it has no handler and is not pending.
 * Failing that, SIGURG if there is a tracer to take it away. Or 0. */
static __inline__ int papitree_region_signal(void) {
    enum { urgent = 23, window_change = 28 };
    unsigned long pending = 0;
    papitree_region_call(__NR_rt_sigpending, PAPITREE_REGION_WORD(&pending), 8, 0, 0);
    if (!(pending >> (urgent - 1) & 1) && !papitree_region_has_handler(urgent)) return urgent;
    if (!(pending >> (window_change - 1) & 1) && !papitree_region_has_handler(window_change))
        return window_change;
    if (!(pending >> (urgent - 1) & 1) && papitree_region_is_traced()) return urgent;
    return 0;
}

/* Returns whether papitree answered. */
static __inline__ int papitree_region_send(unsigned long kind, const char *name) {
    enum { block = 0, unblock = 1, queued = -1 };
    struct papitree_region_message message = {PAPITREE_REGION_MAGIC, 0, "", 0};
    struct { /* siginfo_t */
        int number, error, code, padding, pid, uid;
        long value, rest[12];
    } info = {0, PAPITREE_REGION_MAGIC, queued, 0, 0, 0, 0, {0}};
    unsigned long only, blocked = 0;
    long pid = papitree_region_call(__NR_getpid, 0, 0, 0, 0);
    long tid = papitree_region_call(__NR_gettid, 0, 0, 0, 0);

    info.number = papitree_region_signal();
    if (!info.number) return 0;
    info.value = PAPITREE_REGION_WORD(&message);
    message.kind = kind;
    message.name = name;
    only = 1UL << (info.number - 1);
    papitree_region_call(__NR_rt_sigprocmask, unblock, PAPITREE_REGION_WORD(&only),
                         PAPITREE_REGION_WORD(&blocked), 8);
    papitree_region_call(__NR_rt_tgsigqueueinfo, pid, tid, info.number,
                         PAPITREE_REGION_WORD(&info));
    if (blocked & only)
        papitree_region_call(__NR_rt_sigprocmask, block, PAPITREE_REGION_WORD(&only), 0, 8);
    return message.answered != 0;
}

static __attribute__((noinline, cold, unused)) void
papitree_region_tell(struct papitree_region_switch *state, unsigned long kind, const char *name) {
    if (!papitree_region_send(kind, name)) __atomic_store_n(&state->off, 1, __ATOMIC_RELAXED);
}

static __inline__ void papitree_region_mark(unsigned long kind, const char *name) {
    static struct papitree_region_switch state = {PAPITREE_REGION_MAGIC, &state, 0};
    if (!__atomic_load_n(&state.off, __ATOMIC_RELAXED)) papitree_region_tell(&state, kind, name);
}

#undef PAPITREE_REGION_WORD

#else

static __inline__ void papitree_region_mark(unsigned long kind, const char *name) {
    (void)kind, (void)name;
}

#endif

/* ---- The two calls. A name need last only for the call. ---- */

static __inline__ void papitree_region_begin(const char *name) {
    papitree_region_mark(PAPITREE_REGION_BEGIN, name);
}

static __inline__ void papitree_region_end(const char *name) {
    papitree_region_mark(PAPITREE_REGION_END, name);
}

#endif
