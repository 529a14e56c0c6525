#include "tests/unit/sim_subject.h"

#include <criterion/criterion.h>
#include <string.h>
#include <sys/mman.h>

/* With a guard page after it. */
static void *map_zeroes(size_t size) {
    char *memory = mmap(NULL, size + 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert(memory != MAP_FAILED && mprotect(memory, size, PROT_READ | PROT_WRITE) == 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

static void add_thread(struct subject *subject, int thread) {
    subject->threads[thread] =
        model_thread_init(map_zeroes(model_thread_size(&subject->config)), subject->process);
}

struct subject subject_create(struct model_config config, uint64_t first_stack_pointer) {
    struct subject subject = {.config = config};
    subject.process =
        model_process_init(map_zeroes(model_process_size(&config)), &config, first_stack_pointer);
    add_thread(&subject, 0);
    return subject;
}

void subject_destroy(struct subject *subject) {
    for (int i = 0; i < SUBJECT_THREADS; i++)
        if (subject->threads[i])
            munmap(subject->threads[i], model_thread_size(&subject->config) + 8192);
    munmap(subject->process, model_process_size(&subject->config) + 8192);
}

void subject_play(struct subject *subject, int thread, const uint64_t *slots, size_t count,
                  struct model_sampler *sampler) {
    enum { MOST = 8192 };
    static _Alignas(SIM_LINE) uint64_t journal[MOST + MODEL_SLOT_PADDING];
    static const uint64_t zeroes[MOST];
    if (count > MOST) cr_assert_fail("too many slots");
    if (!subject->threads[thread]) add_thread(subject, thread);
    memcpy(journal, slots, count * sizeof *slots);
    model_play(subject->threads[thread], journal, count, count, subject->counts[thread], sampler);
    if (memcmp(journal, zeroes, count * sizeof *slots) != 0) cr_assert_fail("a slot was left");
}
