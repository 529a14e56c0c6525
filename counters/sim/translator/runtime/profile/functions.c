#include "counters/sim/translator/runtime/profile/functions.h"

#include "counters/sim/translator/runtime/profile/call_graph.h"
#include "counters/sim/translator/runtime/profile/shadow_stack.h"
#include "counters/sim/translator/runtime/threads/threads.h"

/* The first call through a PLT goes to the dynamic loader, which then jumps to the function. */
enum arrival { ARRIVAL_PLAIN, ARRIVAL_TO_BIND_CALL, ARRIVAL_TO_BIND_JUMP };

/* A function that has been entered and not left. One that was reached by a jump, as in a tail call,
 * has the `sp` of the one that jumped, so they are left together. */
struct open_call {
    uint64_t sp; /* where its return address is */
    struct edge *edge;
    struct link *unit;
    uint32_t position; /* of the unit */
    bool is_outermost; /* among the open calls of its unit */
    uint8_t arrival;   /* enum arrival */
};

enum { MAX_OPEN_CALLS = MAX_FRAMES };

/* The same code is compiled for SSE2 and for AVX2, and for each width of an edge. */
#define SPECIALIZED __attribute__((target("sse2"), always_inline)) static inline

typedef uint64_t wide_counts __attribute__((vector_size(32), aligned(8), may_alias));
_Static_assert(sizeof(wide_counts) == EDGE_VECTOR_WORDS * sizeof(uint64_t), "edges hold these");

enum { MOST_VECTORS = MODEL_CUT_WORDS / EDGE_VECTOR_WORDS };

/* The task's counts at some point, each plus 1, as struct edge needs them. */
struct moment {
    wide_counts vectors[MOST_VECTORS];
};

/* The state of the thread's stack while a batch is replayed. */
struct replay {
    struct moment last; /* up to which everything has been given to some function */
    struct thread *thread;
    struct open_call *top;
    uint64_t call_sp; /* as in struct thread_functions */
    size_t vectors;   /* in a set of counts */
};

void functions_reserve(struct process *process) {
    if (!process->settings.functions) return;
    process->profile.functions_offset = threads_reserve(
        process, LOG_ENTRIES * (sizeof(struct model_cut) + sizeof(struct log_entry *)) +
                     MAX_OPEN_CALLS * sizeof(struct open_call) + CALL_GRAPH_SIZE);
}

void functions_start(struct thread *thread) {
    struct thread_functions *functions = &thread->profile.functions;
    if (!thread->process->settings.functions) return;
    functions->cuts =
        (struct model_cut *)((char *)thread + thread->process->profile.functions_offset);
    functions->entries = (const struct log_entry **)(functions->cuts + LOG_ENTRIES);
    functions->calls = (struct open_call *)(functions->entries + LOG_ENTRIES);
    if (!functions->top) functions->top = functions->calls;
    functions->calls[0] = (struct open_call){.sp = UINT64_MAX};
    functions->inherited = functions->top - functions->calls;
    functions->top = functions->calls;
    functions->flaws = 0;
    for (size_t i = 0; i < MODEL_CUT_WORDS; i++) functions->last[i] = 1;
    call_graph_start(&functions->graph, functions->calls + MAX_OPEN_CALLS);
}

static bool is_counting(const struct thread *thread) {
    return thread->process->settings.functions &&
           !(thread->profile.functions.flaws & EDGES_MISSING);
}

/* Jumps within a unit, as by a switch, and entries of allocators need no cut. This has no branches,
 * since they would be as hard to predict as the program's own. */
static bool needs_cut(const struct log_entry *entry, bool is_last) {
    bool stays =
        !is_last & (entry[!is_last].kind <= LOG_JUMP) & (entry[!is_last].unit == entry->unit);
    return entry->kind < (uint32_t)LOG_ALLOCATE - stays;
}

void functions_before_play(struct thread *thread, struct model_input *input) {
    _Static_assert(LOG_JUMP + 1 == LOG_ALLOCATE, "needs_cut compares kinds");
    struct thread_functions *functions = &thread->profile.functions;
    if (!is_counting(thread)) return;
    struct model_cut *cuts = input->cuts = functions->cuts;
    const struct log_entry **entries = functions->entries, *end = thread->log_end;
    size_t count = 0;
    for (const struct log_entry *entry = thread->profile.log; entry < end; entry++) {
        uint64_t cursor = entry->cursor;
        cuts[count].record = (uint32_t)records_before(cursor);
        cuts[count].counts[SIM_INSTRUCTIONS] = (uint32_t)(cursor >> CURSOR_INSTRUCTIONS_SHIFT);
        cuts[count].counts[SIM_ACCESSES] =
            (uint32_t)(cursor % (1ULL << CURSOR_INSTRUCTIONS_SHIFT) >> CURSOR_HITS_SHIFT);
        entries[count] = entry;
        count += needs_cut(entry, entry + 1 == end);
    }
    functions->cut_count = input->cut_count = count;
    memcpy(functions->before, thread->slot.sender.tally.counts,
           sizeof thread->slot.sender.tally.counts);
}

/* The caller has the handler's return address above it, so that the code which that leads to, and
 * which calls rt_sigreturn, counts as part of the handler. */
void functions_enter_handler(struct thread *thread, uint64_t sp) {
    thread->profile.functions.call_sp = sp + sizeof(uint64_t);
}

/* ---- The stack ---- */

SPECIALIZED wide_counts *totals_of(const struct replay *replay, struct edge *edge) {
    return (wide_counts *)edge->words + replay->vectors;
}

/* False if there is no room for its edge. */
SPECIALIZED bool push(struct replay *replay, uint32_t position, uint64_t sp) {
    struct thread_functions *functions = &replay->thread->profile.functions;
    uint32_t caller = replay->top->position;
    struct link *link = call_graph_find(&functions->graph, caller, position);
    if (!link && !(link = call_graph_add(replay->thread, caller, position))) return false;
    bool is_outermost = link->unit->open_calls++ == 0;
    *++replay->top =
        (struct open_call){sp, link->edge, link->unit, position, is_outermost, ARRIVAL_PLAIN};
    wide_counts *totals = totals_of(replay, link->edge);
    if (!is_outermost) return true;
#pragma GCC unroll 8
    for (size_t i = 0; i < replay->vectors; i++) totals[i] -= replay->last.vectors[i];
    return true;
}

SPECIALIZED void pop(struct replay *replay) {
    const struct open_call *call = replay->top--;
    wide_counts *totals = totals_of(replay, call->edge);
    call->unit->open_calls--;
    if (!call->is_outermost) return;
#pragma GCC unroll 8
    for (size_t i = 0; i < replay->vectors; i++) totals[i] += replay->last.vectors[i];
}

/* A jump may go back to a unit that has jumped away, as from a function's cold part. Returns the
 * open call of that, or NULL. */
static const struct open_call *jumped_from(const struct thread_functions *functions,
                                           const struct open_call *top, uint32_t position) {
    const struct link *unit = call_graph_find(&functions->graph, UNIT_ITSELF, position);
    if (!unit || !unit->open_calls) return NULL;
    for (const struct open_call *call = top; call > functions->calls && call->sp == top->sp; call--)
        if (call->position == position) return call;
    return NULL;
}

/* Makes a unit the top of the stack. False if there is no room for its edge. */
SPECIALIZED bool enter(struct replay *replay, uint32_t position) {
    struct thread_functions *functions = &replay->thread->profile.functions;
    uint64_t call_sp = replay->call_sp;
    if (!call_sp) {
        if (position == replay->top->position) return true;
        const struct open_call *earlier = jumped_from(functions, replay->top, position);
        while (earlier && replay->top > earlier) pop(replay);
        if (earlier) return true;
        /* What has no return address is nobody's caller, as when ld.so jumps to the program. */
        if (replay->top->edge && replay->top->sp == UINT64_MAX) pop(replay);
    }
    if (replay->top == functions->calls + MAX_OPEN_CALLS - 1) {
        functions->flaws |= EDGES_CALLERS_UNKNOWN;
        while (replay->top > functions->calls) pop(replay);
    }
    if (!push(replay, position, call_sp ? call_sp : replay->top->sp)) return false;
    ++*(call_sp ? &replay->top->edge->calls : &replay->top->edge->jumps);
    if (functions->binds) {
        replay->top->arrival = call_sp ? ARRIVAL_TO_BIND_CALL : ARRIVAL_TO_BIND_JUMP;
        functions->binds = false;
    }
    replay->call_sp = 0;
    return true;
}

/* ---- Batches ---- */

/* Gives the top of the stack all that has happened up to a moment. */
SPECIALIZED void advance(struct replay *replay, const struct moment *now) {
    wide_counts *own = (wide_counts *)replay->top->edge->words;
#pragma GCC unroll 8
    for (size_t i = 0; i < replay->vectors; i++) {
        own[i] += now->vectors[i] - replay->last.vectors[i];
        replay->last.vectors[i] = now->vectors[i];
    }
}

SPECIALIZED void advance_to_cut(struct replay *replay, const struct moment *start,
                                const struct model_cut *cut) {
    struct moment now;
#pragma GCC unroll 8
    for (size_t i = 0; i < replay->vectors; i++) {
        const uint32_t *counts = cut->counts + i * EDGE_VECTOR_WORDS;
        now.vectors[i] =
            start->vectors[i] + (wide_counts){counts[0], counts[1], counts[2], counts[3]};
    }
    advance(replay, &now);
}

SPECIALIZED void set_moment(struct moment *moment, const uint64_t counts[SIM_COUNTS]) {
    uint64_t *words = (uint64_t *)moment;
    for (size_t i = 0; i < MODEL_CUT_WORDS; i++) words[i] = 1 + (i < SIM_COUNTS ? counts[i] : 0);
}

/* A PLT pushes two words for the loader. When that jumps on, the call is the caller's again. */
SPECIALIZED void follow_binding(struct replay *replay, const struct log_entry *jump) {
    const struct open_call *top = replay->top;
    if (jump->unit == LOG_UNIT_STUB) {
        uint64_t sp = replay->call_sp ? replay->call_sp : top->sp;
        replay->thread->profile.functions.binds = jump->sp + 2 * sizeof(uint64_t) == sp;
    } else if (top->arrival != ARRIVAL_PLAIN && jump->sp == top->sp) {
        if (top->arrival == ARRIVAL_TO_BIND_CALL) replay->call_sp = top->sp;
        pop(replay);
    }
}

/* A PLT stub counts as part of its caller, and the call that led to it goes on to its target. Calls
 * that longjmp or an exception has left are known by the stack pointer. */
SPECIALIZED bool replay_log(struct replay *replay) {
    const struct thread_functions *functions = &replay->thread->profile.functions;
    const struct model_cut *cut = functions->cuts, *end = cut + functions->cut_count;
    struct moment start;
    set_moment(&start, functions->before);
    for (const struct log_entry **next = functions->entries; cut < end; cut++) {
        const struct log_entry *entry = *next++;
        if (entry->unit != LOG_UNIT_STUB && !enter(replay, entry->unit)) return false;
        if (replay->top->edge) advance_to_cut(replay, &start, cut);
        uint64_t least_sp = entry->sp + (entry->kind != LOG_JUMP);
        while (replay->top->sp < least_sp) pop(replay);
        if (entry->kind == LOG_CALL) replay->call_sp = entry->sp;
        if (entry->kind == LOG_JUMP) follow_binding(replay, entry);
    }
    return true;
}

static bool is_leaving_handler(const struct thread *thread, const struct open_call *call) {
    return thread->exit == EXIT_SYSCALL && thread->registers[RAX] == SYS_rt_sigreturn &&
           thread->registers[RSP] == call->sp;
}

/* What follows the log's last entry belongs to the unit in which the thread stands. */
SPECIALIZED bool finish_batch(struct replay *replay) {
    const struct thread *thread = replay->thread;
    const struct cache_header *cache = thread->process->cache;
    struct moment now;
    set_moment(&now, thread->slot.sender.tally.counts);
    if ((int64_t)(now.vectors[0][SIM_INSTRUCTIONS] - replay->last.vectors[0][SIM_INSTRUCTIONS]) >
        0) {
        const struct unit *unit;
        if (thread->profile.functions.position >= thread->process->cache_size) return true;
        cache_locate(cache, thread->profile.functions.position, &unit);
        if (!enter(replay, unit->position)) return false;
    }
    if (replay->top->edge) advance(replay, &now);
    while (is_leaving_handler(thread, replay->top)) pop(replay);
    return true;
}

/* The open calls that a fork has copied still point at the parent's edges. */
SPECIALIZED bool reopen_inherited(struct replay *replay) {
    struct thread_functions *functions = &replay->thread->profile.functions;
    for (; functions->inherited; functions->inherited--)
        if (!push(replay, replay->top[1].position, replay->top[1].sp)) return false;
    return true;
}

SPECIALIZED bool replay_at_width(struct thread *thread, size_t width) {
    struct thread_functions *functions = &thread->profile.functions;
    struct replay replay = {.thread = thread,
                            .top = functions->top,
                            .call_sp = functions->call_sp,
                            .vectors = width / EDGE_VECTOR_WORDS};
    wide_counts *last = (wide_counts *)functions->last;
#pragma GCC unroll 8
    for (size_t i = 0; i < replay.vectors; i++) replay.last.vectors[i] = last[i];
    bool whole = reopen_inherited(&replay) && replay_log(&replay) && finish_batch(&replay);
#pragma GCC unroll 8
    for (size_t i = 0; i < replay.vectors; i++) last[i] = replay.last.vectors[i];
    functions->top = replay.top;
    functions->call_sp = replay.call_sp;
    return whole;
}

SPECIALIZED bool replay_batch(struct thread *thread) {
    return thread->process->settings.model.breakdown ? replay_at_width(thread, edge_width(true))
                                                     : replay_at_width(thread, edge_width(false));
}

__attribute__((target("sse2"))) static bool replay_with_sse2(struct thread *thread) {
    return replay_batch(thread);
}

__attribute__((target("avx2"))) static bool replay_with_avx2(struct thread *thread) {
    return replay_batch(thread);
}

void functions_after_play(struct thread *thread) {
    struct thread_functions *functions = &thread->profile.functions;
    if (!is_counting(thread)) return;
    bool plain = thread->process->settings.model.vectors == MODEL_PLAIN;
    if (!(plain ? replay_with_sse2(thread) : replay_with_avx2(thread)))
        functions->flaws |= EDGES_MISSING;
    /* The child of vfork returns from a call that it never made, which looks like a switch. */
    if (thread->profile.stack.switches && !thread->calls.vforked)
        functions->flaws |= EDGES_CALLERS_UNKNOWN;
    if (functions->flaws && sender_has_slot(&thread->slot.sender))
        STORE_RELEASE(thread->slot.sender.slot->edge_flaws, functions->flaws);
}
