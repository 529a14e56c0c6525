#include "counters/sim/valgrind/tool/samples.h"

#include "counters/sim/valgrind/tool/machine.h"
#include "counters/sim/valgrind/tool/tasks.h"

/* Samples leave this much of a ring for a crash and its mappings. */
enum { CRASH_RESERVE = 2 * SIM_CRASH_STACK };

static uint32_t mappings_generation = 1;

void samples_note_new_code(void) {
    mappings_generation++;
}

struct position samples_position(ThreadId tid) {
    struct position position = {.ip = VG_(get_IP)(tid), .sp = VG_(get_SP)(tid)};
    machine_guest_registers(tid, position.registers);
    return position;
}

uint64_t samples_next_gap(enum sim_count count, uint64_t so_far) {
    enum { LEAST_MEAN = 128, MOST_MEAN = 8192, GROWTH = 128, CYCLES_PER_MISS = 64 };
    static UInt seed = 1;
    uint64_t scale = count == SIM_COST ? CYCLES_PER_MISS : 1;
    uint64_t mean = VG_MIN(VG_MAX(so_far / GROWTH, LEAST_MEAN * scale), MOST_MEAN * scale);
    return mean / 2 + (VG_(random)(&seed) >> 8) % (mean + 1);
}

static bool send_mapping(struct task *task, const NSegment *segment, size_t reserve) {
    const char *path = VG_(am_get_filename)(segment);
    if (!segment->hasX || !path) return true;
    struct sim_message message = {
        .kind = SIM_MESSAGE_MAPPING,
        .tail_size = VG_(strlen)(path) + 1,
        .mapping = {segment->start, segment->end + 1, segment->offset, segment->ino}};
    return task_send(task, &message, path, reserve);
}

static bool send_mappings(struct task *task, size_t reserve) {
    if (task->mappings_sent == mappings_generation) return true;
    Addr *starts = NULL;
    Int count = -64; /* as the core asks for more room */
    while (count < 0) {
        starts = VG_(realloc)("papitree.mappings", starts, -count * sizeof *starts);
        count = VG_(am_get_segment_starts)(SkFileC, starts, -count);
    }
    bool sent = true;
    for (Int i = 0; i < count && sent; i++)
        sent = send_mapping(task, VG_(am_find_nsegment)(starts[i]), reserve);
    VG_(free)(starts);
    if (sent) task->mappings_sent = mappings_generation;
    return sent;
}

/* The part of the stack that can be read. An overflow leaves the pointer below all of it. */
static size_t find_stack(Addr *start, size_t most) {
    for (Addr end = *start + most; *start < end; *start = VG_PGROUNDDN(*start) + VKI_PAGE_SIZE) {
        const NSegment *segment = VG_(am_find_nsegment)(*start);
        if (segment && segment->kind == SkAnonC && segment->hasR)
            return VG_MIN(end, segment->end + 1) - *start;
    }
    return 0;
}

static bool send(struct task *task, enum sim_message_kind kind, const struct position *position,
                 uint64_t weight) {
    bool crash = kind == SIM_MESSAGE_CRASH;
    size_t reserve = crash ? 0 : CRASH_RESERVE;
    Addr start = position->sp - MACHINE_RED_ZONE;
    size_t size = find_stack(&start, crash ? SIM_CRASH_STACK : SIM_SAMPLE_STACK);
    struct sim_message message = {.kind = kind,
                                  .tail_size = size,
                                  .sample = {.ip = position->ip,
                                             .access_ip = position->access_ip,
                                             .stack_address = start,
                                             .weight = weight}};
    VG_(memcpy)(message.sample.registers, position->registers, sizeof position->registers);
    return send_mappings(task, reserve) && task_send(task, &message, (void *)start, reserve);
}

void samples_send(ThreadId tid, const struct position *position, uint64_t weight) {
    if (!send(task_of(tid), SIM_MESSAGE_SAMPLE, position, weight))
        task_note_lost_sample(task_of(tid));
}

void samples_send_crash(ThreadId tid, const struct position *position) {
    struct position crash = *position;
    if (!VG_(am_is_valid_for_client)(crash.sp, 1, VKI_PROT_WRITE) &&
        VG_(am_is_valid_for_client)(crash.ip, 4, VKI_PROT_READ))
        crash.registers[MACHINE_SP_REGISTER] += machine_early_push((const uint8_t *)crash.ip);
    send(task_of(tid), SIM_MESSAGE_CRASH, &crash, 0);
}
