#include "tests/unit/sim_subject.h"

#include <criterion/criterion.h>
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
    static uint64_t journal[MOST + MODEL_RECORD_PADDING];
    static size_t slot_of[MOST];
    if (count > MOST) cr_assert_fail("too many slots");
    if (!subject->threads[thread]) add_thread(subject, thread);
    size_t records = 0;
    for (size_t i = 0; i < count; i++)
        if (slots[i]) journal[records] = slots[i], slot_of[records++] = i;
    /* Padding that would show in the counts, were it played. */
    for (size_t i = 0; i < MODEL_RECORD_PADDING; i++)
        journal[records + i] = i % 2 || !records ? make_record(RECORD_HINT, 4096 * i + 60, 8, 1)
                                                 : journal[records - 1] | chained_record;
    bool samples = sampler && sampler->to_go > 0;
    struct model_input input = {.records = journal, .record_count = records, .instructions = count};
    model_play(subject->threads[thread], &input, &subject->tallies[thread], sampler);
    if (samples && sampler->to_go <= 0) sampler->index = slot_of[sampler->index];
}
