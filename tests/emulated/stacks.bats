#!/usr/bin/env bats
# Stacks on arm64, sampled by a PMU's interrupts.
load guest
load ../cli/stacks

setup_file() {
    guest_boot 1 tests/workloads/hotspots tests/workloads/crashes
}

SAMPLE=(papitree --stacks -q --json run.json --folded run.folded)

# Emulated cycles have no jitter, so a short loop could stay in step with the period. Each of these
# calls takes many periods, and can gain or lose only one sample in some 500.
@test "two functions that take cycles 9 to 1 get their shares and their callers" {
    guest_user "${SAMPLE[@]}" -e cycles -- hotspots spins 4
    nine_to_one '^hotspots \([0-9]+\);_start;.*;main;spins'
    always_under ';main;spins;calls_heavy' heavy
}

@test "hardware counts with --stacks are within 1% of those without" {
    guest_user papitree -q --json plain.json -e cycles,instructions -- hotspots spins 1
    guest_user "${SAMPLE[@]}" -e cycles,instructions -- hotspots spins 1
    near "$(field .totals.cycles)" "$(field .totals.cycles plain.json)" 1
    near "$(field .totals.instructions)" "$(field .totals.instructions plain.json)" 1
    # The last period, and one that is cut short at each change, have no sample.
    near "$(events .)" "$(field .totals.cycles)" 10
}

@test "a kernel that allows few samples does not cost the count anything" {
    guest_user papitree -q --json plain.json -e cycles -- hotspots spins 1
    guest sysctl -qw kernel.perf_event_max_sample_rate=500
    guest_user "${SAMPLE[@]}" -e cycles -- hotspots spins 1
    guest sysctl -qw kernel.perf_event_max_sample_rate=100000
    near "$(field .totals.cycles)" "$(field .totals.cycles plain.json)" 1
    between 1 "$(events .)" infinite
}

@test "a count that the kernel throttled is marked as partial" {
    guest "${SAMPLE[@]}" -e cycles -- \
        sh -c 'sysctl -qw kernel.perf_event_max_sample_rate=1; hotspots spins 1; :'
    guest sysctl -qw kernel.perf_event_max_sample_rate=100000
    holds '.processes[-1].status.cycles | .state == "partial" and (.reason | test("throttled"))'
}

@test "cycles in the kernel are shown under the call that entered it" {
    guest "${SAMPLE[@]}" -e cycles --domain=kernel -- hotspots kernel 10
    equal "$(share ';\[kernel\]$')" 100
    between 80 "$(share ';main;reads_zeros;.*;\[kernel\]$')" 100
}

@test "arm64 stacks go through signal handlers, the vDSO and generated code" {
    guest_user "${SAMPLE[@]}" -e page-faults -- hotspots handler 2
    always_under ';main;in_handler;.*;\[signal\];handler;faults;calls_heavy' heavy
    guest_user "${SAMPLE[@]}" -e cycles -- hotspots clock 10
    between 20 "$(share ';main;reads_clock;clock_gettime;[^;]+$')" 100
    guest_user "${SAMPLE[@]}" -e page-faults -- hotspots generated 2
    always_under ';generated;\[generated code\];faults;calls_heavy' heavy
}

@test "with almost no memory to lock, samples are lost and reported, and counts are whole" {
    guest sysctl -qw kernel.perf_event_mlock_kb=0
    guest_user sh -c "ulimit -l 8; exec ${SAMPLE[*]} -e page-faults -- hotspots faults 20"
    guest sysctl -qw kernel.perf_event_mlock_kb=516
    near "$(field '.totals."page-faults"')" 20000 2
    near "$(field '.processes[0].profile.lost_samples')" '(20000 / 23)' 3
}

# The kernel tells of throttling only in a buffer, so it must not happen to a task that has none.
@test "a task without a buffer loses no count when the kernel lowers its sample rate" {
    local script='sysctl -qw kernel.perf_event_max_sample_rate=1; hotspots spins 1; :'
    guest papitree -q --json plain.json -e cycles -- sh -c "$script"
    guest sysctl -qw kernel.perf_event_max_sample_rate=100000 kernel.perf_event_mlock_kb=0
    guest sh -c "ulimit -l 8; exec ${SAMPLE[*]} -e cycles -- sh -c '$script'"
    guest sysctl -qw kernel.perf_event_max_sample_rate=100000 kernel.perf_event_mlock_kb=516
    holds '.processes[-1].profile | .stacks == [] and .lost_samples > 0'
    near "$(field '.processes[-1].own.cycles')" "$(field '.processes[-1].own.cycles' plain.json)" 1
}

@test "arm64 crashes have their stacks" {
    local mode
    declare -A expected=(
        [segv]='^writes_null outer main .* _start$'
        [null-call]='^0x0 calls_null outer main .* _start$'
        [handler]=' abort gives_up \[signal\] writes_null aborts_in_handler outer main '
        [overflow]='^(overflows )+\[truncated\]$'
        [smash]='^writes_null fills smashes .*\[truncated\]$'
    )
    for mode in "${!expected[@]}"; do
        guest_user papitree --source=none -q --json run.json -- sh -c "crashes $mode; :"
        matches "$(crash_of 1)" "${expected[$mode]}"
    done
}
