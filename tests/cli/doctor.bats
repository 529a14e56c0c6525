load fake_pmu

diagnose() {
    run timeout 120 "$FAKE_PMU" --doctor --source=none
}

# says PATTERN: a line of $output matches, with runs of spaces as one
says() {
    tr -s ' ' <<<"$output" | grep -qE "^ ?$1" && return
    printf 'no line matches: %s\nin: %s\n' "$1" "$output" >&2
    return 1
}

@test "the simulator passes the self-check, at any geometry" {
    need_sim
    for geometry in L1=32K:8,L2=256K:4,LLC=2M:16 L1=1K:2,L2=4K:4,LLC=3M:12; do
        run -0 timeout 120 "$PAPITREE" --doctor --source=sim --sim-cache $geometry
        equal "$(grep -c '^  ok ' <<<"$output")" 7
        says "The counts agree"
    done
}

@test "counts that disagree with the known answers fail the self-check" {
    run -1 timeout 120 "$FAKE_PMU" --doctor
    says "Self-check of papi"
    says "WRONG chase .* l1d-misses"
    says "The counts disagree"
    says "l2-misses = MEM_LOAD_RETIRED:L2_MISS"
    says "L2 HIT = 1 - l2-misses / l2-accesses"
}

@test "a self-check that can't run is a failure" {
    cp "$FAKE_PMU" alone
    run -1 ./alone --doctor
    says "It could not run: .*self-check is not installed"
}

@test "the counters are found by trial, also where too large a group opens" {
    for counters in 2 8; do
        FAKE_PMU_COUNTERS=$counters diagnose
        says "counters $counters free per hardware thread"
    done
    FAKE_PMU_OVERFULL=1 FAKE_PMU_CPU=neoverse-n1 diagnose
    says "counters 6 free"
    says "recipe Arm cache refills"
}

@test "each type of core has its own number of counters" {
    FAKE_PMU_CPU=alder-lake diagnose
    says "counters cpu_atom: 6 free"
    says "cpu_core: 6 free"
    says "papi no: .*only one of this CPU's types of core"
}

@test "no PMU, an unknown CPU and a CPU that only PAPI lacks are told apart" {
    FAKE_PMU_CPU=no-pmu diagnose
    says "perf no: .*virtual machine has no hardware counters"
    says "count user mode yes"
    FAKE_PMU_CPU=unknown diagnose
    says "recipe none: this CPU is unknown"
    says "perf only instructions, l1d-accesses, l1d-misses, llc-accesses, llc-misses$"
    FAKE_PMU_CPU=granite-rapids diagnose
    says "recipe Intel retired loads"
    says "papi no: PAPI does not support this CPU"
    says "perf yes"
}

@test "each level of perf_event_paranoid forbids what it should" {
    FAKE_PMU_PARANOID=2 diagnose
    says "count user mode yes"
    says "count the kernel no: .*paranoid is 2"
    says "count with -a no: .*paranoid is 2"
    for level in 3 4; do
        FAKE_PMU_PARANOID=$level diagnose
        says "count user mode no: .*paranoid is $level"
        says "remedy: .*sysctl kernel.perf_event_paranoid=2"
    done
}

@test "a container's seccomp filter gets a container's remedy" {
    FAKE_PMU_ERRNO=1 FAKE_PMU_SECCOMP=1 diagnose
    says "perf no: .*seccomp filter"
    says "remedy: .*--cap-add PERFMON"
}

@test "Yama's scopes forbid joining first, and then all tracing" {
    FAKE_PMU_YAMA=1 diagnose
    says "trace a command yes"
    says "join with -p no: Yama .* is 1"
    FAKE_PMU_YAMA=2 diagnose
    says "trace a command no: Yama .* is 2"
    says "remedy: .*ptrace_scope=1"
    FAKE_PMU_YAMA=3 diagnose
    says "remedy: .*next boot"
}

@test "a named source that can't work fails the check, and a mistyped one is an error" {
    FAKE_PMU_CPU=no-pmu run -1 "$FAKE_PMU" --doctor --source=perf
    says "A run would be refused"
    run -125 "$FAKE_PMU" --doctor --source=pappi
}
