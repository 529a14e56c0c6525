/* Points the kernel's /proc/PID/cmdline at the program's own arguments, instead of the simulator's.
 * ps and papitree then see them, and any title that the program writes over them. */
#include "counters/sim/valgrind/tool/transparency/transparency.h"

#include <sys/prctl.h>

enum { STAT_FIELDS = 52 };

/* The numbers in /proc/self/stat, indexed as in proc(5). The second field is the comm. */
static bool read_stat(uint64_t fields[STAT_FIELDS]) {
    char text[1024] = "";
    long fd = KERNEL(openat, VKI_AT_FDCWD, (long)"/proc/self/stat", VKI_O_RDONLY);
    if (fd < 0) return false;
    KERNEL(read, fd, (long)text, sizeof text - 1);
    KERNEL(close, fd);
    const char *at = VG_(strrchr)(text, ')');
    for (int i = 3; at && i < STAT_FIELDS; i++)
        if ((at = VG_(strchr)(at + 1, ' '))) fields[i] = VG_(strtoull10)(at + 1, NULL);
    return at;
}

/* PR_SET_MM_MAP needs no privilege, but sets every address of the memory map at once. */
void arguments_show(char *const *argv) {
    uint64_t fields[STAT_FIELDS];
    if (!*argv || !read_stat(fields)) return;
    char *const *last = argv;
    while (last[1]) last++;
    struct prctl_mm_map map = {
        .start_code = fields[26],
        .end_code = fields[27],
        .start_stack = fields[28],
        .start_data = fields[45],
        .end_data = fields[46],
        .start_brk = fields[47],
        .brk = KERNEL(brk, 0),
        .arg_start = (Addr)*argv,
        .arg_end = (Addr)*last + VG_(strlen)(*last) + 1,
        .env_start = fields[50],
        .env_end = fields[51],
        .exe_fd = -1,
    };
    KERNEL(prctl, PR_SET_MM, PR_SET_MM_MAP, (long)&map, sizeof map);
}
