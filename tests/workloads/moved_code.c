/* Runs `sweep`, which touches fresh pages, from memory that no mmap made executable. For x86-64.
 *
 *   moved_code mprotect|memfd   a copy of it, as a JIT compiler would, listed in a perf map
 *   moved_code mremap           its own page, moved elsewhere
 *   moved_code copy             an anonymous copy in its place, as for text in huge pages */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, SWEPT_BYTES = 32 << 20, RW = PROT_READ | PROT_WRITE };

#ifdef __x86_64__
void sweep(char *start, char *end);
__asm__(".text; .p2align 12; .type sweep, @function\nsweep: .cfi_startproc\n"
        "push %rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset rbp, 0; mov %rsp, %rbp\n"
        "1: movb $1, (%rdi); add $64, %rdi; cmp %rsi, %rdi; jb 1b\n"
        "pop %rbp; .cfi_adjust_cfa_offset -8; ret\n"
        ".cfi_endproc; .size sweep, . - sweep; .p2align 12");

static void *map(void *address, size_t size, int flags) {
    return mmap(address, size, RW, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

static void *list_in_perf_map(void *code) {
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *file = fopen(path, "w");
    fprintf(file, "%lx 20 compiled_sweep\n", (unsigned long)code);
    fclose(file);
    return code;
}

static void *move_sweep(const char *how) {
    void *copy = memcpy(map(NULL, PAGE_BYTES, 0), (void *)sweep, PAGE_BYTES);
    if (strcmp(how, "mremap") == 0)
        return mremap((void *)sweep, PAGE_BYTES, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, copy);
    if (strcmp(how, "memfd") == 0) {
        int fd = memfd_create("jit", 0);
        if (write(fd, copy, PAGE_BYTES) != PAGE_BYTES) return NULL;
        return list_in_perf_map(mmap(NULL, PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0));
    }
    if (strcmp(how, "copy") == 0)
        copy = memcpy(map((void *)sweep, PAGE_BYTES, MAP_FIXED), copy, PAGE_BYTES);
    else
        list_in_perf_map(copy);
    mprotect(copy, PAGE_BYTES, PROT_READ | PROT_EXEC);
    return copy;
}

int main(int argc, char **argv) {
    char *pages = map(NULL, SWEPT_BYTES, 0);
    madvise(pages, SWEPT_BYTES, MADV_NOHUGEPAGE);
    void (*moved)(char *, char *) = move_sweep(argc > 1 ? argv[1] : "");
    moved(pages, pages + SWEPT_BYTES);
    return 0;
}
#else
int main(void) {
    return 1;
}
#endif
