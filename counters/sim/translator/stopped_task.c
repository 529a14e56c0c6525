#include "counters/sim/translator/stopped_task.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/task_memory.h"
#include "counters/sim/translator/runtime/thread.h"
#include "counters/sim/translator/runtime_image.h"

#define FIELD(name) offsetof(struct user_regs_struct, name)

static const size_t field_of[GPR_COUNT] = {
    FIELD(rax), FIELD(rcx), FIELD(rdx), FIELD(rbx), FIELD(rsp), FIELD(rbp), FIELD(rsi), FIELD(rdi),
    FIELD(r8),  FIELD(r9),  FIELD(r10), FIELD(r11), FIELD(r12), FIELD(r13), FIELD(r14), FIELD(r15),
};

unsigned long long *user_register(struct user_regs_struct *registers, unsigned gpr) {
    return (unsigned long long *)((char *)registers + field_of[gpr]);
}

/* close(2) has done its work even when it is interrupted. */
void stopped_task_hide_interruption(pid_t tid) {
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &registers) == 0 && (long)registers.rax == -EINTR &&
        (long)registers.orig_rax >= 0 && registers.orig_rax != SYS_close)
        ptrace(PTRACE_POKEUSER, tid, FIELD(rax), (long)-ERESTARTNOHAND);
}

bool stopped_task_is_stopped_or_gone(pid_t tid) {
    struct user_regs_struct registers;
    return ptrace(PTRACE_GETREGS, tid, NULL, &registers) == 0 || kill(tid, 0) != 0;
}

bool stopped_task_awaits_ticket(pid_t tid) {
    errno = 0;
    return ptrace(PTRACE_PEEKUSER, tid, FIELD(rbx), NULL) == CLONE_COOKIE;
}

bool stopped_task_give_ticket(pid_t tid, uint64_t ticket) {
    return ptrace(PTRACE_POKEUSER, tid, FIELD(rbx), ticket) == 0;
}

struct view {
    pid_t tid;
    struct user_regs_struct cpu;
    struct thread thread;
    uint64_t image, position; /* the second is rip's, in the image */
};

static bool read_memory(pid_t tid, uint64_t address, void *bytes, size_t size) {
    return task_memory_read(tid, address, bytes, size) == size;
}

static bool look(struct view *view, pid_t tid, uint64_t thread) {
    view->tid = tid;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &view->cpu) != 0 ||
        !read_memory(tid, thread, &view->thread, offsetof(struct thread, calls)))
        return false;
    view->image = (uintptr_t)view->thread.process - IMAGE_PROCESS;
    view->position = view->cpu.rip - view->image;
    return (uintptr_t)view->thread.self == thread;
}

static bool is_at(const struct view *view, uint32_t entry) {
    return view->position == IMAGE_RUNTIME + entry;
}

/* In the runtime proper, the program's registers are in struct thread. */
static bool is_in_runtime(const struct view *view) {
    const struct runtime_entries *entries = runtime_image();
    uint64_t offset = view->position - IMAGE_RUNTIME;
    return offset < runtime_image_size() &&
           (offset < entries->dispatch_start || offset >= entries->dispatch_end);
}

/* Once the task has gone native, the program may have mapped something else there. */
static bool is_in_cache(const struct view *view, const struct cache_header *cache) {
    return view->position - IMAGE_CACHE < cache->size && view->thread.life.phase == PHASE_RUNNING;
}

static bool has_memory_fault(struct view *view, pid_t tid, uint64_t thread, siginfo_t *info) {
    return look(view, tid, thread) && ptrace(PTRACE_GETSIGINFO, tid, NULL, info) == 0 &&
           info->si_code > 0 && (info->si_signo == SIGSEGV || info->si_signo == SIGBUS) &&
           !view->thread.signals.probing && view->thread.life.phase == PHASE_RUNNING;
}

bool stopped_task_fix_up(pid_t tid, uint64_t thread, const struct cache_header *cache) {
    struct view view;
    siginfo_t info;
    if (!has_memory_fault(&view, tid, thread, &info) || !is_in_cache(&view, cache)) return false;
    uint32_t fixup = cache_fault_fixup(cache, (uint32_t)(view.position - IMAGE_CACHE));
    view.cpu.rip = view.image + IMAGE_CACHE + fixup;
    return fixup && ptrace(PTRACE_SETREGS, tid, NULL, &view.cpu) == 0;
}

bool stopped_task_rescue(pid_t tid, uint64_t thread, const struct cache_header *cache) {
    struct view view;
    siginfo_t info;
    if (!has_memory_fault(&view, tid, thread, &info)) return false;
    bool in_our_memory = (uintptr_t)info.si_addr - view.image < IMAGE_CACHE + cache->size ||
                         (uintptr_t)info.si_addr - thread < THREAD_JOURNAL + JOURNAL_SIZE;
    if (!is_in_runtime(&view) && !(is_in_cache(&view, cache) && in_our_memory)) return false;
    view.cpu.r10 = view.cpu.rip;
    view.cpu.rip = view.image + IMAGE_RUNTIME + runtime_image()->enter_fault;
    return ptrace(PTRACE_SETREGS, tid, NULL, &view.cpu) == 0;
}

static void take_saved(struct view *view, unsigned gpr) {
    *user_register(&view->cpu, gpr) = view->thread.registers[gpr];
}

static const struct point *move_to_program(struct view *view, const struct cache_header *cache,
                                           uint64_t address) {
    const struct unit *unit;
    const struct point *point =
        cache_locate(cache, (uint32_t)(address - view->image - IMAGE_CACHE), &unit);
    uint64_t base = 0;
    read_memory(view->tid, view->image + IMAGE_PROCESS + unit->module * sizeof base, &base,
                sizeof base);
    view->cpu.rip = base + unit->start + point->offset;
    return point;
}

static void show_from_runtime(struct view *view, const struct cache_header *cache) {
    bool after_call = is_at(view, runtime_image()->syscall_done);
    for (unsigned gpr = after_call ? RCX : RAX; gpr < GPR_COUNT; gpr++) take_saved(view, gpr);
    view->cpu.eflags = view->thread.flags;
    view->cpu.rip = view->thread.rip + (after_call ? SYSCALL_LENGTH : 0);
    if (!view->cpu.rip && view->thread.resume) move_to_program(view, cache, view->thread.resume);
}

/* A signal that was sent may land in a dispatch routine, where the registers stay as they are. */
void stopped_task_show_program(pid_t tid, uint64_t thread, const struct cache_header *cache) {
    struct view view;
    if (!look(&view, tid, thread)) return;
    if (view.thread.signals.probing || is_in_runtime(&view)) {
        show_from_runtime(&view, cache);
    } else if (is_in_cache(&view, cache)) {
        unsigned borrowed = move_to_program(&view, cache, view.cpu.rip)->flags & POINT_BORROWED;
        if (borrowed) take_saved(&view, borrowed - 1);
        take_saved(&view, R10);
        take_saved(&view, R11);
    } else {
        return;
    }
    view.cpu.gs_base = 0;
    ptrace(PTRACE_SETREGS, tid, NULL, &view.cpu);
}

void stopped_task_kick(pid_t tid, uint64_t thread) {
    struct view view;
    if (look(&view, tid, thread) && is_at(&view, runtime_image()->syscall_done))
        ptrace(PTRACE_POKEUSER, tid, FIELD(rip),
               view.image + IMAGE_RUNTIME + runtime_image()->syscall_kicked);
}
