/* Both ends of the channel in one process, the sample clock, and the effects of system calls. */
#include <criterion/criterion.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/memory.h"
#include "counters/sim/channel/receiver.h"
#include "counters/sim/channel/task/call_effects.h"
#include "counters/sim/channel/task/sample_clock.h"
#include "counters/sim/channel/task/sender.h"
#ifdef HAVE_TRANSLATOR
#include "counters/sim/translator/exchange.h"
#endif

struct task {
    struct slot_lease lease;
    struct sender sender;
};

static struct receiver receiver;
static uint64_t samples, lost, waits;

/* Sample N has the weight N, and N % 100 callers, of which the last is N too. */
static void on_sample(void *context, const struct sample *sample) {
    (void)context;
    cr_assert_eq(sample->weight, samples);
    cr_assert_eq(sample->caller_count, samples % 100);
    if (sample->caller_count) cr_assert_eq(sample->callers[sample->caller_count - 1], samples);
    samples++;
}

static void on_lost(void *context, uint64_t count) {
    (void)context;
    lost += count;
}

static const struct sample_sink sink = {.sample = on_sample, .lost = on_lost};

static bool drain(void *task) {
    waits++;
    receiver_drain(&receiver, &((struct task *)task)->lease, &sink);
    return true;
}

static bool give_up(void *task) {
    (void)task;
    return false;
}

static bool send_sample(struct task *task, uint64_t number, sender_wait *wait) {
    uint64_t callers[100];
    for (size_t i = 0; i < LENGTH(callers); i++) callers[i] = number;
    struct message message = {.kind = MESSAGE_SAMPLE,
                              .tail_size = number % 100 * sizeof *callers,
                              .sample.weight = number};
    return sender_send(&task->sender, &message, callers, wait, task);
}

static struct task start_task(void) {
    struct task task;
    struct error error;
    cr_assert(receiver_lend(&receiver, &task.lease, &error));
    sender_start(&task.sender, receiver.channel, task.lease.ticket);
    return task;
}

static void set_up(void) {
    struct channel_shape one_small_ring = {64, sizeof(struct channel_slot), 4096, 1, 0};
    struct error error;
    cr_assert(receiver_create(&receiver, "test", one_small_ring, &error), "%s", error.cause);
}

static void tear_down(void) {
    receiver_destroy(&receiver);
}

TestSuite(sim_channel, .init = set_up, .fini = tear_down, .timeout = 60);

Test(sim_channel, a_tally_that_was_only_half_published_is_not_read) {
    struct task task = start_task();
    task.sender.tally.counts[SIM_COUNTS - 1] = 7;
    sender_publish(&task.sender);
    struct channel_slot *slot = task.sender.slot;
    slot->tallies[(slot->version + 1) % 2][SIM_INSTRUCTIONS] = 99;
    receiver_read(&task.lease);
    cr_assert_arr_eq(&task.lease.tally, &task.sender.tally, sizeof task.lease.tally);
}

Test(sim_channel, a_task_that_has_lost_its_slot_does_not_write_to_the_next_owner) {
    struct task old = start_task();
    receiver_take_back(&receiver, &old.lease);
    struct task new = start_task();
    cr_assert_eq(new.lease.slot, old.lease.slot);
    sender_publish(&old.sender);
    cr_assert_not(send_sample(&old, 0, give_up));
    receiver_read(&new.lease);
    drain(&new);
    cr_assert(!new.lease.published &&samples + lost == 0);
}

Test(sim_channel, a_sender_waits_for_a_full_ring_and_its_messages_arrive_whole_and_in_order) {
    struct task task = start_task();
    for (uint64_t i = 0; i < 1000; i++) cr_assert(send_sample(&task, i, drain));
    cr_assert_gt(waits, 100);
    drain(&task);
    cr_assert(samples == 1000 && lost == 0);
}

Test(sim_channel, samples_without_a_ring_are_counted_as_lost_until_one_is_given_back) {
    struct task first = start_task(), second = start_task();
    cr_assert(send_sample(&first, 0, give_up));
    cr_assert_not(send_sample(&second, 1, give_up));
    drain(&second);
    cr_assert(samples == 0 && lost == 1);
    drain(&first);
    receiver_take_back(&receiver, &first.lease);
    cr_assert(send_sample(&second, 1, give_up));
    drain(&second);
    cr_assert(samples == 2 && lost == 1);
}

Test(sim_channel, a_message_with_an_impossible_size_is_dropped) {
    struct task task = start_task();
    cr_assert(send_sample(&task, 0, give_up));
    ((struct message *)receiver.channel.ring_bytes)->tail_size = 5000;
    drain(&task);
    cr_assert_eq(samples, 0);
    cr_assert(send_sample(&task, 0, give_up));
    drain(&task);
    cr_assert_eq(samples, 1);
}

#ifdef HAVE_TRANSLATOR
Test(sim_channel, the_slot_of_a_task_that_died_in_a_request_is_lent_again_once_that_is_answered) {
    struct exchange_file exchange = {0};
    struct slot_lease dead, second, third;
    struct error error;
    cr_assert(exchange_create(&exchange, &(struct run_settings){0}, &error));
    cr_assert(exchange_lend_slot(&exchange, 100, &dead, &error));
    exchange_slot(&dead)->state = REQUEST_ASKED;
    exchange_take_slot_back(&exchange, &dead);
    cr_assert_eq(exchange.shared->asked[0], 1);
    cr_assert(exchange_lend_slot(&exchange, 101, &second, &error));
    cr_assert_neq(second.slot, dead.slot);
    exchange_slot(&dead)->state = REQUEST_IDLE;
    cr_assert(exchange_lend_slot(&exchange, 102, &third, &error));
    cr_assert_eq(third.slot, dead.slot);
    exchange_destroy(&exchange);
}
#endif

Test(sim_channel, the_weights_of_samples_add_up_to_the_count_and_their_gaps_grow) {
    struct sample_clock clock = {0};
    sample_clock_start(&clock, SIM_L1_MISSES);
    cr_assert_eq(sample_clock_mean_gap(&clock), 128);
    uint64_t weights = 0;
    for (uint64_t count = 1000; count <= 4000000; count += 1000) {
        clock.sampler.to_go -= 1000;
        weights += sample_clock_take(&clock);
        cr_assert(weights <= count && count < weights + clock.gap);
    }
    cr_assert_eq(sample_clock_mean_gap(&clock), 8192);
    sample_clock_start(&clock, SIM_MISS_COST);
    cr_assert_eq(sample_clock_mean_gap(&clock), 128 * 64);
}

Test(sim_channel, a_system_call_has_the_effects_that_its_arguments_and_result_tell) {
    enum { AT = 1 << 30, HUGE = 2 << 20, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };
    static const struct {
        struct finished_call call;
        size_t count;
        enum model_memory_event last_event;
        uint64_t size;
    } cases[] = {
        {{SYS_read, {0, AT, 100}, .result = 60}, 1, MEMORY_FILLED, 60},
        {{SYS_recvfrom, {0, AT, 100}, .result = 900}, 1, MEMORY_FILLED, 100},
        {{SYS_read, {0, AT, 100}, .result = -EINTR}, .count = 0},
        {{SYS_write, {0, AT, 100}, .result = 100}, .count = 0},
        {{SYS_mmap, {0, 1, 0, MAP_PRIVATE}, .result = AT}, 1, MEMORY_MAPPED_FILE, 4096},
        {{SYS_mmap, {0, 1, 0, MAP_PRIVATE}, AT, .file_was_used = true},
         1,
         MEMORY_MAPPED_USED_FILE,
         4096},
        {{SYS_mmap, {0, HUGE, 0, ANONYMOUS}, .result = AT}, 1, MEMORY_MAPPED_ZEROES, HUGE},
        {{SYS_mmap, {0, HUGE, 0, ANONYMOUS}, AT, .always_huge = true}, 2, MEMORY_HUGE_PAGES, HUGE},
        {{SYS_mmap, {0, HUGE, 0, ANONYMOUS | MAP_STACK}, AT, .always_huge = true},
         1,
         MEMORY_MAPPED_ZEROES,
         HUGE},
        {{SYS_madvise, {AT, HUGE, MADV_HUGEPAGE}, .result = 0}, 1, MEMORY_HUGE_PAGES, HUGE},
        {{SYS_madvise, {AT, HUGE, MADV_RANDOM}, .result = 0}, .count = 0},
        {{SYS_mremap, {4096, 1, 5000}, .result = AT}, 1, MEMORY_REMAPPED, 8192},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct memory_change changes[MAX_CALL_EFFECTS];
        size_t count = call_effects(&cases[i].call, changes);
        cr_assert_eq(count, cases[i].count, "case %zu", i);
        if (!count) continue;
        const struct memory_change *last = &changes[count - 1];
        cr_assert(last->event == cases[i].last_event && last->start == AT &&
                      last->size == cases[i].size,
                  "case %zu", i);
    }
}
