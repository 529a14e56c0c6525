#include "counters/sim/translator/runtime/counting/call_costs.h"

#include <sys/syscall.h>

enum {
    COST_ENTRY = 400, /* into the kernel and out again, and a little work there */
    COST_TRANSFER = 800,
    COST_MAPPING = 2500,
    COST_PATH = 3000,
    COST_SWITCH = 3000, /* to sleep or wake another task */
    COST_NEW_TASK = 40000,
    COST_FORK = 200000,
    COPIED_PER_CYCLE = 2,
};

/* glibc makes threads and spawns with clone3, and forks with clone. */
static const struct {
    uint16_t number;
    uint32_t cost;
} costs[] = {
    {SYS_read, COST_TRANSFER},       {SYS_write, COST_TRANSFER},
    {SYS_pread64, COST_TRANSFER},    {SYS_pwrite64, COST_TRANSFER},
    {SYS_readv, COST_TRANSFER},      {SYS_writev, COST_TRANSFER},
    {SYS_recvfrom, COST_TRANSFER},   {SYS_recvmsg, COST_TRANSFER},
    {SYS_getdents64, COST_TRANSFER}, {SYS_sendto, COST_SWITCH},
    {SYS_sendmsg, COST_SWITCH},      {SYS_futex, COST_SWITCH},
    {SYS_ppoll, COST_SWITCH},        {SYS_pselect6, COST_SWITCH},
    {SYS_epoll_pwait, COST_SWITCH},  {SYS_clock_nanosleep, COST_SWITCH},
    {SYS_wait4, COST_SWITCH},        {SYS_mmap, COST_MAPPING},
    {SYS_munmap, COST_MAPPING},      {SYS_mremap, COST_MAPPING},
    {SYS_mprotect, COST_MAPPING},    {SYS_madvise, COST_MAPPING},
    {SYS_brk, COST_MAPPING},         {SYS_openat, COST_PATH},
    {SYS_newfstatat, COST_PATH},     {SYS_statx, COST_PATH},
    {SYS_faccessat, COST_PATH},      {SYS_readlinkat, COST_PATH},
    {SYS_unlinkat, COST_PATH},       {SYS_execve, COST_PATH},
    {SYS_clone3, COST_NEW_TASK},     {SYS_clone, COST_FORK},
    {SYS_poll, COST_SWITCH},         {SYS_select, COST_SWITCH},
    {SYS_epoll_wait, COST_SWITCH},   {SYS_open, COST_PATH},
    {SYS_stat, COST_PATH},           {SYS_lstat, COST_PATH},
    {SYS_access, COST_PATH},         {SYS_readlink, COST_PATH},
    {SYS_unlink, COST_PATH},         {SYS_vfork, COST_NEW_TASK},
    {SYS_fork, COST_FORK},
};

uint32_t call_cost(uint64_t number) {
    for (size_t i = 0; i < sizeof costs / sizeof *costs; i++)
        if (costs[i].number == number) return costs[i].cost;
    return COST_ENTRY;
}

uint64_t call_copy_cost(const struct finished_call *call) {
    switch (call->number) {
    case SYS_read:
    case SYS_write:
    case SYS_pread64:
    case SYS_pwrite64:
    case SYS_readv:
    case SYS_writev:
    case SYS_preadv:
    case SYS_pwritev:
    case SYS_recvfrom:
    case SYS_sendto:
    case SYS_recvmsg:
    case SYS_sendmsg:
    case SYS_sendfile:
    case SYS_copy_file_range:
    case SYS_getdents64: return call->result / COPIED_PER_CYCLE;
    default: return 0;
    }
}
