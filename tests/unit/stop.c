#include <criterion/criterion.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "tracer/stop.h"

static struct stop stopped(int event, int signal) {
    return stop_decode(event << 16 | W_STOPCODE(signal));
}

Test(stop, a_death_carries_its_code_or_signal) {
    struct stop exited = stop_decode(W_EXITCODE(7, 0));
    struct stop dumped = stop_decode(W_EXITCODE(0, SIGSEGV) | WCOREFLAG);
    cr_assert(exited.kind == STOP_DEATH && dumped.kind == STOP_DEATH);
    cr_assert(exited.outcome.kind == OUTCOME_CODE && exited.outcome.value == 7);
    cr_assert(dumped.outcome.kind == OUTCOME_SIGNAL && dumped.outcome.value == SIGSEGV);
}

Test(stop, all_three_ways_to_make_a_task_are_one_kind) {
    cr_assert_eq(stopped(PTRACE_EVENT_FORK, SIGTRAP).kind, STOP_SPAWN);
    cr_assert_eq(stopped(PTRACE_EVENT_VFORK, SIGTRAP).kind, STOP_SPAWN);
    cr_assert_eq(stopped(PTRACE_EVENT_CLONE, SIGTRAP).kind, STOP_SPAWN);
}

Test(stop, a_sigtrap_without_an_event_is_the_programs_own) {
    cr_assert_eq(stopped(0, SIGTRAP).kind, STOP_SIGNAL);
    cr_assert_eq(stopped(0, SIGTRAP).signal, SIGTRAP);
}

Test(stop, a_system_call_stop_is_no_signal) {
    cr_assert_eq(stopped(0, SIGTRAP | 0x80).kind, STOP_SYSCALL);
}

Test(stop, a_group_stop_differs_from_the_delivery_of_its_signal) {
    cr_assert_eq(stopped(0, SIGTSTP).kind, STOP_SIGNAL);
    cr_assert_eq(stopped(PTRACE_EVENT_STOP, SIGTSTP).kind, STOP_GROUP);
    cr_assert_eq(stopped(PTRACE_EVENT_STOP, SIGTSTP).signal, SIGTSTP);
    cr_assert_eq(stopped(PTRACE_EVENT_STOP, SIGTRAP).kind, STOP_PAUSE);
}
