/* A write to a file shows in its private mappings too, in every process that has one. So a file's
 * modules are retired as soon as a task gets a way to change it, whether or not it then does. */
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>

#include "counters/sim/translator/runtime/code/within.h"
#include "counters/sim/translator/runtime/slot/slot.h"

enum { CALL_URING_SETUP = 425, CALL_URING_ENTER = 426, CALL_OPENAT2 = 437 };

static bool has_live_module(const struct cache_header *cache, const struct file_identity *file) {
    uint32_t place = module_index_start(file);
    for (unsigned number; (number = cache_next_module(cache, file, &place));)
        if (!module_is_retired(cache_module(cache, number))) return true;
    return false;
}

/* papitree lists a new module before it reads the filter, so one of the two sees the other. */
void note_writer(struct thread *thread, const struct stat *status) {
    struct file_identity file = file_identity_of(status);
    if (!S_ISREG(status->st_mode)) return;
    written_files_add(&thread->process->exchange->written_files, &file);
    if (!has_live_module(thread->process->cache, &file) || !is_followed(thread)) return;
    request_of(thread)->key.file = file;
    request_send(thread, REQUEST_RETIRE);
}

static bool note_writer_of_path(struct thread *thread, int folder, uint64_t path) {
    struct stat status;
    if (KERNEL(SYS_newfstatat, folder, path, &status, 0) != 0) return false;
    note_writer(thread, &status);
    return true;
}

static bool opens_for_writing(uint64_t flags) {
    return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
}

static bool is_proc_mem(uint64_t fd, const struct stat *status) {
    struct statfs system;
    return status->st_mode == (S_IFREG | S_IRUSR | S_IWUSR) && status->st_size == 0 &&
           KERNEL(SYS_fstatfs, fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static void after_open(struct thread *thread, uint64_t fd, uint64_t flags) {
    struct stat status;
    if (!opens_for_writing(flags) || KERNEL(SYS_fstat, fd, &status) != 0) return;
    if (is_proc_mem(fd, &status)) go_native(thread, NATIVE_PROC_MEM);
    note_writer(thread, &status);
}

/* ---- io_uring, whose opens are found in the submission queue before the kernel takes them ---- */

/* The parts of <linux/io_uring.h> that are needed, since older systems lack it. */
enum {
    URING_WIDE_ENTRIES = 1 << 10, /* IORING_SETUP_SQE128 */
    URING_NO_MMAP = 1 << 14,
    URING_NO_ARRAY = 1 << 16,
    URING_REGISTERED = 1 << 4, /* IORING_ENTER_REGISTERED_RING */
    URING_RINGS_OFFSET = 0,
    URING_SUBMISSIONS_OFFSET = 0x10000000,
    URING_OPENAT = 18,
    URING_OPENAT2 = 28,
};

struct uring_parameters {
    uint32_t entries, completions, flags, others[7];
    uint32_t head, tail, more_offsets[4], array, reserved;
    uint64_t submissions_address;
    uint32_t completion_offsets[8];
    uint64_t rings_address;
};

struct submission {
    uint8_t opcode, others[3];
    int32_t folder;
    uint64_t how, path;
    uint32_t mode, open_flags;
    uint64_t rest[4];
};

static uint64_t submission_size(const struct uring *uring) {
    return sizeof(struct submission) << !!(uring->flags & URING_WIDE_ENTRIES);
}

static struct uring *find_uring(struct process_code *code, int fd) {
    for (struct uring *uring = code->urings; uring < code->urings + code->uring_count; uring++)
        if (uring->fd == fd) return uring;
    return NULL;
}

static void after_uring_setup(struct thread *thread, int fd,
                              const struct uring_parameters *parameters) {
    struct process_code *code = &thread->process->code;
    struct uring made = {.fd = fd,
                         .flags = parameters->flags,
                         .entries = parameters->entries,
                         .head_offset = parameters->head,
                         .tail_offset = parameters->tail,
                         .array_offset = parameters->array};
    if (made.flags & URING_NO_MMAP) {
        uint64_t rings = parameters->rings_address, submissions = parameters->submissions_address;
        uint64_t array_size =
            made.flags & URING_NO_ARRAY ? PAGE_BYTES : made.entries * sizeof(uint32_t);
        made.rings = (struct address_range){rings, rings + made.array_offset + array_size};
        made.submissions = (struct address_range){
            submissions, submissions + made.entries * submission_size(&made)};
    }
    code_lock(thread);
    struct uring *uring = find_uring(code, fd);
    if (!uring) {
        uring = &code->urings[code->urings_made++ % MAX_URINGS];
        code->uring_count += code->uring_count < MAX_URINGS;
    }
    *uring = made;
    code_unlock(thread);
}

/* The descriptor may have come to mean another file, but then the queue has been mapped before. */
static void after_mapping(struct thread *thread, int fd, uint64_t offset,
                          struct address_range range) {
    code_lock(thread);
    struct uring *uring = find_uring(&thread->process->code, fd);
    if (uring && offset == URING_RINGS_OFFSET && !uring->rings.end) uring->rings = range;
    if (uring && offset == URING_SUBMISSIONS_OFFSET && !uring->submissions.end)
        uring->submissions = range;
    code_unlock(thread);
}

static void forget_overlap(struct address_range *range, uint64_t start, uint64_t size) {
    if (ranges_overlap(start, size, range->start, range->end - range->start))
        *range = (struct address_range){0};
}

void writers_forget_memory(struct thread *thread, uint64_t start, uint64_t size) {
    struct process_code *code = &thread->process->code;
    if (!LOAD_ACQUIRE(code->uring_count)) return;
    code_lock(thread);
    for (struct uring *uring = code->urings; uring < code->urings + code->uring_count; uring++) {
        forget_overlap(&uring->rings, start, size);
        forget_overlap(&uring->submissions, start, size);
    }
    code_unlock(thread);
}

static bool copy_from(struct address_range range, uint64_t offset, void *bytes, size_t size) {
    if (offset + size > range.end - range.start) return false;
    __builtin_memcpy(bytes, (const void *)(range.start + offset), size);
    return true;
}

/* Copies the first open among the waiting submissions from number `*skipped` on, and moves that
 * number past it. Needs the lock, which keeps the queue mapped. */
static bool next_open(const struct uring *uring, uint32_t *skipped, struct submission *submission) {
    uint32_t head, tail;
    if (!copy_from(uring->rings, uring->head_offset, &head, sizeof head) ||
        !copy_from(uring->rings, uring->tail_offset, &tail, sizeof tail))
        return false;
    while (*skipped < tail - head && *skipped < uring->entries) {
        uint32_t index = (head + (*skipped)++) & (uring->entries - 1);
        if (((uring->flags & URING_NO_ARRAY) ||
             copy_from(uring->rings, uring->array_offset + index * sizeof index, &index,
                       sizeof index)) &&
            copy_from(uring->submissions, index * submission_size(uring), submission,
                      sizeof *submission) &&
            (submission->opcode == URING_OPENAT || submission->opcode == URING_OPENAT2))
            return true;
    }
    return false;
}

/* struct open_how starts with the flags. */
static uint64_t flags_in(uint64_t how) {
    return is_readable(how, sizeof(uint64_t)) ? *(const uint64_t *)how : O_RDONLY;
}

static void note_opens(struct thread *thread, const struct uring *uring) {
    struct submission open;
    for (uint32_t skipped = 0;;) {
        code_lock(thread);
        bool found = next_open(uring, &skipped, &open);
        code_unlock(thread);
        if (!found) return;
        /* A file that is yet to be created could get any inode. */
        if (opens_for_writing(open.opcode == URING_OPENAT ? open.open_flags : flags_in(open.how)) &&
            !note_writer_of_path(thread, open.folder, open.path))
            written_files_add_all(&thread->process->exchange->written_files);
    }
}

/* A duplicated or registered descriptor could be that of any queue. */
void writers_before_call(struct thread *thread, uint32_t number) {
    struct process_code *code = &thread->process->code;
    if (number != CALL_URING_ENTER || !(uint32_t)call_argument(thread, 1)) return;
    const struct uring *named = call_argument(thread, 3) & URING_REGISTERED
                                    ? NULL
                                    : find_uring(code, (int)call_argument(thread, 0));
    for (uint32_t i = 0; i < LOAD_ACQUIRE(code->uring_count); i++)
        if (!named || named == &code->urings[i]) note_opens(thread, &code->urings[i]);
}

/* ---- System calls ---- */

void writers_after_success(struct thread *thread, uint32_t number) {
    uint64_t result = call_result(thread);
    switch (number) {
    case SYS_creat: after_open(thread, result, O_WRONLY); break;
    case SYS_open: after_open(thread, result, call_argument(thread, 1)); break;
    case SYS_openat:
    case SYS_open_by_handle_at: after_open(thread, result, call_argument(thread, 2)); break;
    case CALL_OPENAT2: after_open(thread, result, flags_in(call_argument(thread, 2))); break;
    case SYS_truncate: note_writer_of_path(thread, AT_FDCWD, call_argument(thread, 0)); break;
    case CALL_URING_SETUP:
        after_uring_setup(thread, (int)result,
                          (const struct uring_parameters *)call_argument(thread, 1));
        break;
    case SYS_mmap:
        if (LOAD_ACQUIRE(thread->process->code.uring_count))
            after_mapping(thread, (int)call_argument(thread, 4), call_argument(thread, 5),
                          (struct address_range){result, result + call_argument(thread, 1)});
        break;
    default: break;
    }
}
