/* When a block faults, brings the guest's registers up to date before the core looks at them. */
#include "counters/sim/valgrind/tool/x86_64/block.h"

typedef void handler(Int signal, vki_siginfo_t *info, struct vki_ucontext *context);

extern Bool VG_(in_generated_code);
extern const char __executable_start[], etext[];

static handler *core_handler;

static uint64_t guest_ip(Addr host_ip) {
    const uint64_t *word = (const uint64_t *)VG_ROUNDUP(host_ip, sizeof *word);
    while (*word != BLOCK_TABLE_MAGIC) word++;
    const struct block_table *table = (const void *)word;
    uint32_t offset = table->offset - ((Addr)table - host_ip);
    int32_t ip = 0;
    for (uint32_t i = 0; i < table->count && table->places[i].offset <= offset; i++)
        ip = table->places[i].ip;
    return table->address + ip;
}

static void on_fault(Int signal, vki_siginfo_t *info, struct vki_ucontext *context) {
    const struct vki_sigcontext *host = &context->uc_mcontext;
    bool in_helper = host->rip >= (Addr)__executable_start && host->rip < (Addr)etext;
    if (info->si_code > 0 && VG_(in_generated_code) && !in_helper) {
        char *guest = (char *)host->rbp;
        *(uint64_t *)(guest + BLOCK_IP_AT) = guest_ip(host->rip);
        *(uint64_t *)(guest + BLOCK_CURSOR_AT) = host->r11;
    }
    core_handler(signal, info, context);
}

static bool is_function(const void *action) {
    return action != VKI_SIG_DFL && action != VKI_SIG_IGN;
}

/* The core has one handler for all faults, and checks that it gets back what it installed. */
WRAP(Int, vgPlain_sigaction,
     (Int signal, const vki_sigaction_toK_t *action, vki_sigaction_fromK_t *old)) {
    vki_sigaction_toK_t ours;
    if ((signal == VKI_SIGSEGV || signal == VKI_SIGBUS || signal == VKI_SIGFPE) && action &&
        is_function(action->ksa_handler)) {
        core_handler = (handler *)(void *)action->ksa_handler;
        ours = *action;
        ours.ksa_handler = (void *)on_fault;
        action = &ours;
    }
    Int result = REAL(vgPlain_sigaction)(signal, action, old);
    if (result == 0 && old && (void *)old->ksa_handler == on_fault)
        old->ksa_handler = (void *)core_handler;
    return result;
}
