# What papitree says when the kernel's settings stand in its way.
load guest

setup_file() {
    guest_boot 1 tests/emulated/spin
}

@test "at paranoid 2 a user may count user mode, and is told how to count the kernel" {
    local source
    for source in auto papi perf; do
        run -125 guest_user papitree --source=$source --domain=all -e instructions -- true
        contains "$output" "perf_event_paranoid is 2"
    done
    guest sysctl -qw kernel.perf_event_paranoid=1
    guest_user papitree -q --domain=all -e instructions -- true
}

@test "at paranoid 3 a user is told the setting, and the value that would do" {
    local source
    guest sysctl -qw kernel.perf_event_paranoid=3
    for source in papi perf; do
        run -125 guest_user papitree --source=$source -e instructions -- true
        contains "$output" "perf_event_paranoid is 3"
        grep -qE "paranoid=2|to 2" <<<"$output"
    done
    run guest_user papitree --doctor --source=perf
    contains "$output" "perf_event_paranoid is 3"
    lacks "$output" "no PMU"
}

@test "at paranoid 3 a user gets the simulator, and the true reason" {
    guest sysctl -qw kernel.perf_event_paranoid=3
    run -0 guest_user papitree --json run.json -- true
    equal "$(field .source)" sim
    contains "$output" "perf_event_paranoid is 3"
}

@test "at paranoid 3, which turns PAPI off, root still counts exactly through perf" {
    guest sysctl -qw kernel.perf_event_paranoid=3
    guest papitree -q --json run.json -e instructions -- spin
    equal "$(field '[.source, .totals.instructions]')" '["perf",200000004]'
    run -125 guest papitree --source=papi -e instructions -- true
    contains "$output" perf_event_paranoid
}

@test "--doctor finds the counters by trial, passes instructions, and fails the dead cache events" {
    run -1 guest papitree --doctor --source=papi
    contains "$output" "6 free"
    grep -qE 'instructions .* ok' <<<"$output"
    contains "$output" "DEAD through papi: cannot count 'l1d-misses'"
    lacks "$output" WRONG
}

@test "on Debian's kernel at paranoid 3, a user is advised CAP_SYS_ADMIN, and at 2 CAP_PERFMON" {
    run -125 guest_user papitree --source=perf -a -e instructions -- true
    contains "$output" "with CAP_PERFMON"
    guest sysctl -qw kernel.perf_event_paranoid=3
    run -125 guest_user papitree --source=perf -a -e instructions -- true
    contains "$output" "all counting"
    contains "$output" "with CAP_SYS_ADMIN"
}

@test "Yama's scope 1 lets a user run a command, and explains why -p is refused" {
    guest sysctl -qw kernel.yama.ptrace_scope=1
    guest_user papitree -q -e instructions -- true
    # shellcheck disable=SC2016
    run -125 guest_user sh -c 'sleep 1000 & papitree -e instructions -p $!; status=$?; kill $!; exit $status'
    contains "$output" "ptrace_scope is 1"
    run guest_user papitree --doctor --source=perf
    contains "$output" "ptrace_scope is 1"
}

@test "Yama's scope 2 stops a user, before the command runs, but not root" {
    guest sysctl -qw kernel.yama.ptrace_scope=2
    run -125 guest_user papitree -e instructions -- touch ran
    contains "$output" "ptrace_scope is 2"
    [[ ! -e ran ]]
    run guest_user papitree --doctor
    contains "$output" "ptrace_scope is 2"
    guest papitree -q -e instructions -- true
}

# Last, because only a reboot undoes it.
@test "Yama's scope 3 stops root too, but -a needs no tracing" {
    guest sysctl -qw kernel.yama.ptrace_scope=3
    run -125 guest papitree -e instructions -- true
    contains "$output" "ptrace_scope is 3"
    run guest papitree --doctor
    contains "$output" "ptrace_scope is 3"
    contains "$output" "next boot"
    guest papitree -q -e instructions -a -- true
}
