/* Code from a file that changes, or goes away, under its private mapping. */
#include "code.h"

#if __has_include(<linux/io_uring.h>)
#include <linux/io_uring.h>
#endif

static void write_file(const char *name, int value) {
    char page[PAGE] = "";
    write_return(page, value);
    int fd = open(name, O_WRONLY | O_CREAT, 0600);
    need(write(fd, page, sizeof page) == sizeof page && close(fd) == 0);
}

static void *map_file(const char *name, void *address) {
    int fd = open(name, O_RDONLY);
    void *code =
        mmap(address, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | (address ? MAP_FIXED : 0), fd, 0);
    close(fd);
    return code;
}

/* As dlclose and dlopen leave it; and one file in two places at once. */
void replaced_file(void) {
    write_file("one", 1);
    write_file("two", 2);
    void *code = map_file("one", NULL), *twin = map_file("one", NULL);
    for (int i = 0; i < 6; i++) {
        printf("%d%d ", call(code), call(twin));
        if (i % 3) munmap(code, PAGE);
        map_file(i % 2 ? "one" : "two", code);
    }
    puts("");
}

void written_file(void) {
    write_file("written", 1);
    void *code = map_file("written", NULL);
    int first = call(code);
    if (fork() == 0) {
        write_file("written", 2);
        _exit(0);
    }
    wait(NULL);
    int second = call(code);
    write_file("written", 3);
    printf("%d %d %d\n", first, second, call(code));
}

/* Only the first store through a mapping changes the file's times. */
void file_written_through_mapping(void) {
    write_file("patched", 1);
    int fd = open("patched", O_RDWR);
    void *writable = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    for (int i = 1; i <= 3; i++) {
        write_return(writable, i);
        char *code = map_file("patched", NULL);
        try_to_call(code);
        write_return(writable, 10 * i);
        try_to_call(code);
        munmap(code, PAGE);
    }
    puts("");
}

static void write_value(int fd, int value) {
    need(pwrite(fd, &value, sizeof value, 1) == sizeof value);
}

/* Another process has the descriptor, from before the file was first run. It may not have had a
 * CPU by then, hence the rounds. */
static int results_with_earlier_descriptor(void) {
    int go[2];
    unlink("held");
    write_file("held", 1);
    int fd = open("held", O_WRONLY);
    need(pipe(go) == 0);
    if (fork() == 0) {
        need(read(go[0], &(char){0}, 1) == 1);
        write_value(fd, 2);
        _exit(0);
    }
    close(fd);
    char *code = map_file("held", NULL);
    int first = call(code);
    need(write(go[1], "", 1) == 1);
    wait(NULL);
    close(go[0]);
    close(go[1]);
    return 10 * first + call(code);
}

void file_written_by_earlier_descriptor(void) {
    for (int round = 0; round < 40; round++) printf("%d ", results_with_earlier_descriptor());
    puts("");
}

/* -1 if io_uring is missing or forbidden. */
static int open_by_io_uring(const char *name, int flags) {
#ifdef IORING_FEAT_RW_CUR_POS
    struct io_uring_params parameters = {0};
    int ring = (int)syscall(SYS_io_uring_setup, 4, &parameters);
    if (ring < 0) return -1;
    char *rings = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entries = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
    entries[2] = (struct io_uring_sqe){
        .opcode = IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = (uintptr_t)name, .open_flags = flags};
    *(unsigned *)(rings + parameters.sq_off.array) = 2;
    *(unsigned *)(rings + parameters.sq_off.tail) = 1;
    need(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
    return ((const struct io_uring_cqe *)(rings + parameters.cq_off.cqes))->res;
#else
    (void)name, (void)flags;
    return -1;
#endif
}

void file_opened_by_io_uring(void) {
    write_file("ringed", 1);
    char *code = map_file("ringed", NULL);
    try_to_call(code);
    int fd = open_by_io_uring("ringed", O_WRONLY);
    if (fd >= 0) write_value(fd, 2);
    try_to_call(code);
    puts("");
}

void truncated_file(void) {
    write_file("cut", 1);
    char *code = map_file("cut", NULL);
    try_to_call(code);
    need(truncate("cut", 0) == 0);
    try_to_call(code);
    try_to_call(map_file("cut", NULL));
    write_file("cut", 2);
    try_to_call(code);
    need(truncate("cut", 0) == 0); /* by now it is changeable code, which is read to be compared */
    try_to_call(code);
    puts("");
}

/* The hole takes the three upper bytes of the value that the code returns. */
void file_with_hole(void) {
    write_file("holed", 0x01010101);
    char *code = map_file("holed", NULL);
    try_to_call(code);
    printf("%d ",
           fallocate(open("holed", O_WRONLY), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 2, 3));
    try_to_call(code);
    puts("");
}

/* The process that papitree opened the file for has gone, and so has the file's name. */
void file_deleted_while_mapped(void) {
    write_file("gone", 1);
    int fd = open("gone", O_WRONLY);
    char second[8];
    write_return(second, 2);
    need(pwrite(fd, second, sizeof second, 64) == sizeof second && close(fd) == 0);
    char *code = map_file("gone", NULL);
    if (fork() == 0) _exit(call(code));
    wait(NULL);
    try_to_call(code);
    unlink("gone");
    try_to_call(code + 64);
    puts("");
}

void advised_file(void) {
    write_file("advised", 1);
    char *code = map_file("advised", NULL), *guarded = map_file("advised", NULL);
    char *copied = map_file("advised", NULL);
    need(call(code) + call(guarded) + call(copied) == 3 && madvise(code, PAGE, MADV_DONTFORK) == 0);
    try_to_call(code);
    if (fork() == 0) {
        try_to_call(code);
        _exit(0);
    }
    wait(NULL);

    printf("%d ", madvise(guarded, PAGE, ADVICE_GUARD_INSTALL));
    try_to_call(guarded);

    need(mprotect(copied, PAGE, ANY_ACCESS) == 0);
    write_return(copied, 2);
    need(mprotect(copied, PAGE, PROT_READ | PROT_EXEC) == 0);
    try_to_call(copied);
    need(madvise(copied, PAGE, MADV_DONTNEED) == 0);
    try_to_call(copied);
    puts("");
}
