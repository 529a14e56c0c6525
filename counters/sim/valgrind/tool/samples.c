#include "counters/sim/valgrind/tool/samples.h"

#include "counters/sim/valgrind/tool/machine.h"
#include "counters/sim/valgrind/tool/tasks.h"

/* How much of the stack is copied. */
enum { SAMPLE_STACK_SIZE = 16 << 10, CRASH_STACK_SIZE = MAX_MESSAGE_TAIL };

static uint32_t mappings_generation = 1;

void samples_note_new_code(void) {
    mappings_generation++;
}

struct position samples_position(ThreadId tid) {
    struct position position = {.ip = VG_(get_IP)(tid), .sp = VG_(get_SP)(tid)};
    machine_guest_registers(tid, position.registers);
    return position;
}

static bool send_mapping(struct task *task, const NSegment *segment) {
    const char *path = VG_(am_get_filename)(segment);
    if (!segment->hasX || !path) return true;
    struct message message = {.kind = MESSAGE_CODE,
                              .tail_size = VG_(strlen)(path) + 1,
                              .mapping = {segment->start, segment->end + 1, segment->offset,
                                          segment->ino, segment->dev, 0}};
    return task_send(task, &message, path);
}

/* Those that could not be sent are tried again before the next sample. */
static void send_mappings(struct task *task) {
    if (task->mappings_sent == mappings_generation) return;
    Addr *starts = NULL;
    Int count = -64; /* the core returns minus the room that it needs, if that is more */
    while (count < 0) {
        starts = VG_(realloc)("papitree.mappings", starts, -count * sizeof *starts);
        count = VG_(am_get_segment_starts)(SkFileC, starts, -count);
    }
    bool sent = true;
    for (Int i = 0; i < count && sent; i++)
        sent = send_mapping(task, VG_(am_find_nsegment)(starts[i]));
    VG_(free)(starts);
    if (sent) task->mappings_sent = mappings_generation;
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

static void send(struct task *task, enum message_kind kind, const struct position *position,
                 uint64_t weight) {
    bool crash = kind == MESSAGE_CRASH;
    Addr start = position->sp - MACHINE_RED_ZONE;
    size_t size = find_stack(&start, crash ? CRASH_STACK_SIZE : SAMPLE_STACK_SIZE);
    struct message message = {.kind = kind,
                              .tail_size = size,
                              .sample = {.weight = weight, .ip = position->access_ip},
                              .snapshot = {.ip = position->ip, .stack_address = start}};
    VG_(memcpy)(message.snapshot.registers, position->registers, sizeof position->registers);
    send_mappings(task);
    task_send(task, &message, (void *)start);
}

void samples_send(ThreadId tid, const struct position *position, uint64_t weight) {
    send(task_of(tid), MESSAGE_SNAPSHOT, position, weight);
}

void samples_send_crash(ThreadId tid, const struct position *position) {
    struct position crash = *position;
    if (!VG_(am_is_valid_for_client)(crash.sp, 1, VKI_PROT_WRITE) &&
        VG_(am_is_valid_for_client)(crash.ip, 4, VKI_PROT_READ))
        crash.registers[MACHINE_SP_REGISTER] += machine_early_push((const uint8_t *)crash.ip);
    send(task_of(tid), MESSAGE_CRASH, &crash, 0);
}
