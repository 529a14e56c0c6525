/* Sends made-up samples of this very program's code and data through a task's sink. */
#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

#include "tracer/stacks/stacks.h"
#include "tracer/stacks/unwind/code_map.h"

enum { WEIGHT = 100, HEAP = 0x10000, FILE_START = 0x20000, STACK_TOP = 0x90000 };

static struct run *run;
static struct process *process;
static struct stacks *stacks;
static struct stacks_task *tasks[2];

static char zeroed_table[1 << 20];
static const volatile long constant_table[100] = {1};

#define NOT_MERGED __attribute__((noinline, used))

NOT_MERGED static uint64_t return_address(void) {
    __asm__ volatile("");
    return (uintptr_t)__builtin_return_address(0);
}

/* Each gives an address inside itself. The sum keeps the call from becoming a jump. */
NOT_MERGED static uint64_t in_producer(void) {
    return return_address() + (uint64_t)zeroed_table[constant_table[1]];
}

NOT_MERGED static uint64_t in_consumer(void) {
    return return_address() + (uint64_t)constant_table[2];
}

static const struct sample_sink *sink(int task) {
    return stacks_task_sink(tasks[task]);
}

static void announce_code(void) {
    struct code_map map = {0};
    code_map_read_proc(&map, run, getpid());
    for (size_t i = 0; i < map.count; i++)
        sink(0)->mapping(sink(0)->context, &map.ranges[i].mapping);
    code_map_clear(&map);
}

static void set_up(void) {
    run = run_create();
    run->source = "sim";
    run->sim_engine = "translator";
    run->sampled_event = "memory-cost";
    process = run_add_process(run);
    process->pid = getpid();
    stacks = stacks_create(run, (struct stacks_options){.data = true});
    tasks[0] = stacks_task_create(stacks, process, getpid());
    tasks[1] = stacks_task_create(stacks, process, getpid() + 1);
    announce_code();
}

static void tear_down(void) {
    stacks_task_destroy(tasks[0]);
    stacks_task_destroy(tasks[1]);
    stacks_destroy(stacks);
    run_destroy(run);
}

TestSuite(sampled_data, .init = set_up, .fini = tear_down);

static void send(int task, int times, struct sample sample, struct sample_access access) {
    static const uint64_t no_callers[1];
    if (!sample.ip) sample.ip = in_producer();
    if (!sample.callers) sample.callers = no_callers;
    sample.weight = WEIGHT;
    sample.access = &access;
    while (times--) sink(task)->sample(sink(task)->context, &sample);
}

static void send_address(int times, uint64_t address) {
    send(0, times, (struct sample){0}, (struct sample_access){.address = address});
}

static void send_site(int times, const struct allocation_site *site) {
    send(0, times, (struct sample){.place = PLACE_HEAP, .site = site},
         (struct sample_access){.address = HEAP});
}

static const struct data_object *expect(size_t index, enum data_kind kind, uint64_t samples,
                                        uint64_t bytes, uint64_t blocks) {
    stacks_publish(stacks);
    cr_assert_lt(index, process->data_count);
    const struct data_object *object = &process->data[index];
    cr_assert_eq(object->kind, kind);
    cr_assert_eq(object->samples, samples);
    cr_assert_eq(object->weight, samples * WEIGHT);
    cr_assert_eq(object->bytes, bytes);
    cr_assert_eq(object->blocks, blocks);
    return object;
}

Test(sampled_data, heap_blocks_go_by_their_call_stack_and_have_its_last_figures) {
    struct allocation_site one = {{in_producer(), in_consumer()}, 64, 1};
    struct allocation_site other = {{in_producer()}, 10, 2};
    struct allocation_site unsampled = {{in_consumer()}, 5, 5};
    send_site(1, &other);
    send_site(2, &one);
    one.bytes = 640, one.blocks = 10;
    sink(1)->site_totals(sink(1)->context, &one);
    sink(1)->site_totals(sink(1)->context, &unsampled);
    one.bytes = 128, one.blocks = 2;
    send_site(1, &one);

    expect(1, DATA_HEAP, 1, 10, 2);
    const struct data_object *object = expect(0, DATA_HEAP, 3, 640, 10);
    cr_assert_eq(process->data_count, 2);
    cr_assert_eq(object->allocation_depth, 2);
    cr_assert_str_eq(object->allocation[0].function, "in_producer");
    cr_assert_str_eq(object->allocation[1].function, "in_consumer");
}

Test(sampled_data, a_return_address_belongs_to_the_call_before_it) {
    struct allocation_site site = {{(uintptr_t)in_consumer + 1, (uintptr_t)in_consumer}, 1, 1};
    struct sample sample = {
        .callers = site.return_addresses, .caller_count = 2, .place = PLACE_HEAP, .site = &site};
    send(0, 1, sample, (struct sample_access){0});
    const struct frame *allocation = expect(0, DATA_HEAP, 1, 1, 1)->allocation;
    cr_assert_str_eq(allocation[0].function, "in_consumer");
    cr_assert_str_neq(allocation[1].function, "in_consumer");
    const struct profile *profile = process->profile;
    cr_assert_str_eq(profile->frames[profile->stacks[0].frames[1]].function, "in_consumer");
    cr_assert_str_neq(profile->frames[profile->stacks[0].frames[2]].function, "in_consumer");
}

Test(sampled_data, a_site_counts_on_after_an_exec_of_the_same_program) {
    struct allocation_site site = {{in_producer()}, 64, 1};
    send_site(1, &site);
    stacks_task_exec(tasks[0]);
    announce_code();
    send_site(1, &site);
    expect(0, DATA_HEAP, 2, 128, 2);
}

Test(sampled_data, globals_go_by_symbol_and_other_bytes_of_a_binary_by_section) {
    send_address(2, (uintptr_t)zeroed_table);
    send_address(2, (uintptr_t)zeroed_table + sizeof zeroed_table - 1);
    send_address(3, (uintptr_t)&constant_table[50]);
    send_address(1, in_producer());
    cr_assert_str_eq(expect(0, DATA_GLOBAL, 4, sizeof zeroed_table, 1)->name, "zeroed_table");
    cr_assert_str_eq(expect(1, DATA_GLOBAL, 3, sizeof constant_table, 1)->name, "constant_table");
    cr_assert_str_eq(process->data[2].name, ".text of unit");
}

Test(sampled_data, a_mapped_file_goes_by_its_path_even_where_a_binary_was) {
    struct mapping file = {.start = FILE_START, .end = FILE_START + 8192, .path = "/data/index"};
    sink(0)->data_mapping(sink(0)->context, &file);
    send_address(2, FILE_START + 8191);
    send_address(1, FILE_START + 8192);
    file.start = (uintptr_t)zeroed_table, file.end = file.start + 4096;
    sink(0)->data_mapping(sink(0)->context, &file);
    send_address(1, file.start);
    cr_assert_str_eq(expect(0, DATA_FILE, 3, 8192 + 4096, 2)->name, "/data/index");
    expect(1, DATA_OTHER, 1, 0, 0);
}

Test(sampled_data, stacks_are_one_object_with_a_block_for_each_whichever_thread_reads_it) {
    struct sample first = {.place = PLACE_STACK}, second = {.place = PLACE_STACK, .stack_id = 1};
    send(0, 1, first, (struct sample_access){.address = STACK_TOP});
    send(1, 1, first, (struct sample_access){.address = STACK_TOP - 5000});
    send(1, 1, second, (struct sample_access){.address = STACK_TOP / 2});
    expect(0, DATA_STACK, 3, 8192 + 4096, 2);
}

Test(sampled_data, each_line_that_touches_an_object_has_its_own_share_and_cause) {
    struct sample_access access = {.address = (uintptr_t)zeroed_table,
                                   .evidence = ACCESS_MISSED_L1 | ACCESS_DEPENDENT};
    send(0, 30, (struct sample){.ip = in_producer()}, access);
    access.evidence = ACCESS_MISSED_L1 | ACCESS_SET_CONFLICT;
    send(0, 40, (struct sample){.ip = in_consumer()}, access);

    const struct data_object *object = expect(0, DATA_GLOBAL, 70, sizeof zeroed_table, 1);
    cr_assert_eq(object->cause.kind, CAUSE_UNCLEAR);
    cr_assert_eq(object->use_count, 2);
    cr_assert_str_eq(object->uses[0].frame.function, "in_consumer");
    cr_assert_eq(object->uses[0].weight, 40 * WEIGHT);
    cr_assert_eq(object->uses[0].cause.kind, CAUSE_SET_CONFLICTS);
    cr_assert_str_eq(object->uses[1].frame.function, "in_producer");
    cr_assert_eq(object->uses[1].samples, 30);
    cr_assert_eq(object->uses[1].cause.kind, CAUSE_POINTER_CHASING);
    cr_assert_eq(process->profile->stacks[0].weight_squares, 30.0 * WEIGHT * WEIGHT);
}

Test(sampled_data, false_sharing_names_the_other_thread_on_that_line_though_its_object_is_another) {
    struct allocation_site left = {{in_producer()}, 8, 1}, right = {{in_consumer()}, 8, 1};
    struct sample producer = {.ip = in_producer(), .place = PLACE_HEAP, .site = &left};
    struct sample consumer = {.ip = in_consumer(), .place = PLACE_HEAP, .site = &right};
    struct sample_access access = {.address = HEAP,
                                   .evidence = ACCESS_FALSE_SHARING | ACCESS_STORE};
    send(0, 50, producer, access);
    access.address = HEAP + 32;
    send(1, 30, consumer, access);
    access.address = HEAP + 64;
    send(1, 40, (struct sample){.ip = in_producer()}, access);

    const struct cause *cause = &expect(0, DATA_HEAP, 50, 8, 1)->cause;
    cr_assert_eq(cause->kind, CAUSE_FALSE_SHARING);
    cr_assert_str_eq(cause->writers[0].function, "in_producer");
    cr_assert_str_eq(cause->writers[1].function, "in_consumer");
    cr_assert_eq(expect(1, DATA_OTHER, 40, 0, 0)->cause.kind, CAUSE_UNCLEAR);
}

Test(sampled_data, given_callers_make_the_stack_as_far_as_their_code_is_known) {
    uint64_t callers[] = {in_consumer(), HEAP, in_consumer()};
    send(0, 1, (struct sample){.callers = callers, .caller_count = 3}, (struct sample_access){0});
    stacks_publish(stacks);
    const struct profile *profile = process->profile;
    const uint32_t *frames = profile->stacks[0].frames;
    cr_assert_eq(profile->stacks[0].depth, 3);
    cr_assert_str_eq(profile->frames[frames[0]].function, "in_producer");
    cr_assert_str_eq(profile->frames[frames[1]].function, "in_consumer");
    cr_assert_str_eq(profile->frames[frames[2]].function, "[truncated]");
}
