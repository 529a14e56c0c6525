#include "counters/perf/perf_record.h"

#include <asm/perf_regs.h>

#if defined(__x86_64__)
/* The kernel sends AX to IP and then R8 to R15. */
#define REGISTER_MASK (((UINT64_C(2) << PERF_REG_X86_IP) - 1) | UINT64_C(0xff) << PERF_REG_X86_R8)
enum { SENT_IP = PERF_REG_X86_IP, SENT_SP = PERF_REG_X86_SP };

static void copy_registers(const uint64_t *sent, struct sample *sample) {
    static const int by_dwarf_number[] = {PERF_REG_X86_AX, PERF_REG_X86_DX, PERF_REG_X86_CX,
                                          PERF_REG_X86_BX, PERF_REG_X86_SI, PERF_REG_X86_DI,
                                          PERF_REG_X86_BP, PERF_REG_X86_SP};
    for (int i = 0; i < 8; i++) {
        sample->registers[i] = sent[by_dwarf_number[i]];
        sample->registers[8 + i] = sent[SENT_IP + 1 + i];
    }
}
#elif defined(__aarch64__)
#define REGISTER_MASK ((UINT64_C(2) << PERF_REG_ARM64_PC) - 1)
enum { SENT_IP = PERF_REG_ARM64_PC, SENT_SP = PERF_REG_ARM64_SP };

static void copy_registers(const uint64_t *sent, struct sample *sample) {
    for (int i = 0; i < SAMPLE_REGISTERS; i++) sample->registers[i] = sent[i];
}
#endif

struct mapping_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, length, file_offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
};

/* Weights come from the count, because PERF_SAMPLE_PERIOD makes a software event ignore its period
 * and sample every time. */
void perf_record_request(struct perf_event_attr *attr) {
    attr->sample_type =
        PERF_SAMPLE_TIME | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user = REGISTER_MASK;
    attr->sample_stack_user = STACK_COPY_BYTES;
    attr->sample_id_all = attr->mmap = attr->mmap2 = 1;
    /* PEBS gives the instruction pointer at the event. Only with PERF_SAMPLE_REGS_INTR does Intel's
     * driver take the other registers from there too, not from the later interrupt, and unwinding
     * needs them to match. The copy that this adds at the end of the record is never read. */
    if (attr->precise_ip == 0) return;
    attr->sample_type |= PERF_SAMPLE_REGS_INTR;
    attr->sample_regs_intr = REGISTER_MASK;
}

static const uint64_t *body_of(const struct perf_event_header *record) {
    return (const uint64_t *)(record + 1);
}

uint64_t perf_record_time_ns(const struct perf_event_header *record) {
    size_t words = (record->size - sizeof *record) / sizeof(uint64_t);
    return body_of(record)[record->type == PERF_RECORD_SAMPLE ? 0 : words - 1];
}

uint64_t perf_record_lost(const struct perf_event_header *record) {
    return body_of(record)[1];
}

void perf_record_mapping(const struct perf_event_header *record, struct mapping *mapping) {
    const struct mapping_record *sent = (const void *)record;
    *mapping = (struct mapping){
        .start = sent->start,
        .end = sent->start + sent->length,
        .file_offset = sent->file_offset,
        .inode = sent->inode,
        .path = sent->path,
    };
}

#define TIME_FORMATS (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

uint64_t perf_record_count(const uint64_t *words, uint64_t read_format) {
    if (!(read_format & PERF_FORMAT_GROUP)) return words[0];
    return words[1 + __builtin_popcountll(read_format & TIME_FORMATS)];
}

static size_t count_words(const uint64_t *words, uint64_t read_format) {
    size_t times = __builtin_popcountll(read_format & TIME_FORMATS);
    size_t each = 1 + __builtin_popcountll(read_format & ~(TIME_FORMATS | PERF_FORMAT_GROUP));
    return read_format & PERF_FORMAT_GROUP ? 1 + times + words[0] * each : times + each;
}

/* An interrupt can be late enough to land in the mode that its event does not count. */
static bool happened_in_kernel(const struct perf_event_header *record,
                               const struct perf_event_attr *attr) {
    if (attr->exclude_user != attr->exclude_kernel) return attr->exclude_user;
    return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
}

struct sample_totals perf_record_sample(const struct perf_event_header *record,
                                        const struct perf_event_attr *attr, struct sample *sample) {
    const uint64_t *next = body_of(record) + 1;
    struct sample_totals totals = {perf_record_count(next, attr->read_format), next[1]};
    next += count_words(next, attr->read_format);

    *sample = (struct sample){.in_kernel = happened_in_kernel(record, attr)};
    uint64_t abi = *next++;
    if (abi == PERF_SAMPLE_REGS_ABI_NONE) return totals;
    sample->ip = next[SENT_IP];
    if (abi != PERF_SAMPLE_REGS_ABI_64) return totals;
    copy_registers(next, sample);
    sample->stack_address = next[SENT_SP];
    next += __builtin_popcountll(REGISTER_MASK);

    uint64_t room = *next++;
    sample->stack = next;
    sample->stack_size = room ? next[room / sizeof *next] : 0;
    return totals;
}
