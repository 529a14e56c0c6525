#include "counters/sim/valgrind/tool/machine.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define AT(name) offsetof(VexGuestArchState, guest_##name)

#ifdef __x86_64__

#include <asm/prctl.h>

enum { NUMBER_AT = AT(RAX), RESULT_AT = AT(RAX) };
static const int arguments_at[] = {AT(RDI), AT(RSI), AT(RDX), AT(R10), AT(R8), AT(R9)};

long machine_call(const struct call *call) {
    const long *in = call->arguments;
    register long r10 __asm__("r10") = in[3], r8 __asm__("r8") = in[4], r9 __asm__("r9") = in[5];
    long result = call->number;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(in[0]), "S"(in[1]), "d"(in[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

uint64_t machine_swap_thread_pointer(uint64_t value) {
    uint64_t old = 0;
    KERNEL(arch_prctl, ARCH_GET_FS, (long)&old);
    KERNEL(arch_prctl, ARCH_SET_FS, (long)value);
    return old;
}

void machine_guest_registers(ThreadId tid, uint64_t registers[SAMPLE_REGISTERS]) {
    /* Valgrind keeps them in the order of their encoding. */
    static const uint8_t encodings[16] = {0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15};
    uint64_t encoded[16];
    VG_(get_shadow_regs_area)(tid, (UChar *)encoded, 0, AT(RAX), sizeof encoded);
    for (size_t i = 0; i < sizeof encodings; i++) registers[i] = encoded[encodings[i]];
}

bool machine_is_trap(const uint8_t *instruction) {
    return instruction[0] == 0x0f && instruction[1] == 0x0b; /* ud2 */
}

struct prefixes {
    const uint8_t *opcode; /* the first byte after them */
    bool rep;
};

static struct prefixes skip_prefixes(const uint8_t *at) {
    enum {
        OPERAND_SIZE = 0x66,
        ADDRESS_SIZE = 0x67,
        FS = 0x64,
        REPNE = 0xf2,
        REP = 0xf3,
        REX = 0x40
    };
    bool rep = false;
    for (; *at == OPERAND_SIZE || *at == ADDRESS_SIZE || *at == FS || *at == REPNE || *at == REP;
         at++)
        rep |= *at == REPNE || *at == REP;
    return (struct prefixes){at + ((*at & 0xf0) == REX), rep};
}

enum record_hint machine_hint_of(const uint8_t *instruction) {
    enum { ESCAPE = 0x0f, VEX2 = 0xc5, VEX3 = 0xc4, VEX_MAP = 0x1f };
    enum {
        PREFETCHW = 0x0d,
        PREFETCH = 0x18,
        MOVNTPS = 0x2b,
        CLFLUSH = 0xae,
        MOVNTI = 0xc3,
        MOVNTDQ = 0xe7
    };
    const uint8_t *at = skip_prefixes(instruction).opcode;
    size_t escape_size = *at == ESCAPE                           ? 1
                         : *at == VEX2                           ? 2
                         : *at == VEX3 && (at[1] & VEX_MAP) == 1 ? 3
                                                                 : 0;
    if (!escape_size) return HINT_NONE;
    uint8_t opcode = at[escape_size];
    if (opcode == MOVNTPS || opcode == MOVNTI || opcode == MOVNTDQ) return HINT_STREAMED;
    if (opcode != PREFETCHW && opcode != PREFETCH && opcode != CLFLUSH) return HINT_NONE;
    /* ModRM must name memory, and its middle field completes the opcode. */
    uint8_t modrm = at[escape_size + 1], extension = modrm >> 3 & 7;
    if (modrm >> 6 == 3) return HINT_NONE;
    if (opcode == CLFLUSH) return extension == 7 ? HINT_FLUSH : HINT_NONE;
    return extension < 4 ? HINT_PREFETCH : HINT_NONE;
}

bool machine_is_repeated(const uint8_t *instruction) {
    enum { MOVSB = 0xa4, CMPSD = 0xa7, STOSB = 0xaa, SCASD = 0xaf };
    struct prefixes prefixes = skip_prefixes(instruction);
    uint8_t opcode = *prefixes.opcode;
    return prefixes.rep &&
           ((opcode >= MOVSB && opcode <= CMPSD) || (opcode >= STOSB && opcode <= SCASD));
}

int machine_early_push(const uint8_t *instruction) {
    if (instruction[0] >> 4 == 4) instruction++; /* a REX prefix */
    bool push = instruction[0] >> 3 == 0x50 >> 3;
    bool call =
        instruction[0] == 0xe8 || (instruction[0] == 0xff && (instruction[1] >> 3 & 7) == 2);
    return push || call ? 8 : 0;
}

bool machine_jumps_to(Addr start, Addr end, Addr target) {
    enum { CALL = 0xe8, JUMP = 0xe9, SHORT_JUMP = 0xeb };
    const uint8_t *after = (const uint8_t *)end;
    if (end - start >= 2 && after[-2] == SHORT_JUMP && end + (int8_t)after[-1] == target)
        return true;
    return end - start >= 5 && (after[-5] == CALL || after[-5] == JUMP) &&
           end + ((const int32_t *)end)[-1] == target;
}

#else

enum { NUMBER_AT = AT(X8), RESULT_AT = AT(X0) };
static const int arguments_at[] = {AT(X0), AT(X1), AT(X2), AT(X3), AT(X4), AT(X5)};

long machine_call(const struct call *call) {
    const long *in = call->arguments;
    register long x0 __asm__("x0") = in[0], x1 __asm__("x1") = in[1], x2 __asm__("x2") = in[2];
    register long x3 __asm__("x3") = in[3], x4 __asm__("x4") = in[4], x5 __asm__("x5") = in[5];
    register long x8 __asm__("x8") = call->number;
    __asm__ volatile("svc #0"
                     : "+r"(x0)
                     : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
                     : "memory");
    return x0;
}

uint64_t machine_swap_thread_pointer(uint64_t value) {
    uint64_t old;
    __asm__ volatile("mrs %0, tpidr_el0\n\tmsr tpidr_el0, %1" : "=&r"(old) : "r"(value));
    return old;
}

void machine_guest_registers(ThreadId tid, uint64_t registers[SAMPLE_REGISTERS]) {
    _Static_assert(AT(XSP) == AT(X0) + 31 * sizeof *registers, "sp follows x30");
    VG_(get_shadow_regs_area)(tid, (UChar *)registers, 0, AT(X0), 32 * sizeof *registers);
}

bool machine_is_trap(const uint8_t *instruction) {
    return instruction[2] == 0 && instruction[3] == 0; /* udf */
}

enum record_hint machine_hint_of(const uint8_t *instruction) {
    uint32_t word = *(const uint32_t *)instruction;
    /* prfm with an immediate offset, with a register offset, and prfum */
    bool prefetches = (word & 0xffc00000) == 0xf9800000 || (word & 0xffe00c00) == 0xf8a00800 ||
                      (word & 0xffe00c00) == 0xf8800000;
    return prefetches ? HINT_PREFETCH : HINT_NONE;
}

bool machine_is_repeated(const uint8_t *instruction) {
    (void)instruction;
    return false;
}

int machine_early_push(const uint8_t *instruction) {
    uint32_t word = *(const uint32_t *)instruction;
    bool pushes_pair = (word & 0xffe003e0) == 0xa9a003e0; /* stp xM, xN, [sp, #-SIZE]! */
    bool pushes_one = (word & 0xfff00fe0) == 0xf8100fe0;  /* str xN, [sp, #-SIZE]! */
    if (pushes_pair) return (128 - (int)(word >> 15 & 127)) * 8;
    return pushes_one ? 512 - (int)(word >> 12 & 511) : 0;
}

bool machine_jumps_to(Addr start, Addr end, Addr target) {
    (void)target;
    return end > start && (((const uint32_t *)end)[-1] >> 26) % 32 == 5; /* b or bl */
}

#endif

void *machine_map_shared(long fd, size_t size, int protection) {
    long flags = fd < 0 ? MAP_SHARED | MAP_ANONYMOUS : MAP_SHARED;
    long address = KERNEL(mmap, 0, (long)size, protection, flags, fd);
    return address < 0 ? NULL : (void *)address;
}

void *machine_map_file(const char *path, int protection, size_t *size) {
    long fd = KERNEL(openat, AT_FDCWD, (long)path, O_RDWR | O_CLOEXEC);
    if (fd < 0) return NULL;
    /* If papitree has ended, its pid and descriptor may by now be somebody else's. */
    bool sealed = KERNEL(fcntl, fd, F_GET_SEALS) == (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
    *size = KERNEL(lseek, fd, 0, SEEK_END);
    void *memory = sealed ? machine_map_shared(fd, *size, protection) : NULL;
    KERNEL(close, fd);
    return memory;
}

static long guest_word(ThreadId tid, int offset) {
    long word;
    VG_(get_shadow_regs_area)(tid, (UChar *)&word, 0, offset, sizeof word);
    return word;
}

struct call machine_guest_call(ThreadId tid) {
    struct call call = {.number = guest_word(tid, NUMBER_AT)};
    for (int i = 0; i < CALL_ARGUMENTS; i++) call.arguments[i] = guest_word(tid, arguments_at[i]);
    return call;
}

long machine_guest_result(ThreadId tid) {
    return guest_word(tid, RESULT_AT);
}

void machine_set_guest_result(ThreadId tid, long result) {
    VG_(set_shadow_regs_area)(tid, 0, RESULT_AT, sizeof result, (const UChar *)&result);
}
