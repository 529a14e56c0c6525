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

# examine STATUS [OPTION]...: --doctor, on a fake CPU whose counters are true unless told otherwise
examine() {
    FAKE_PMU_CACHES=1 run "-$1" timeout 120 "$FAKE_PMU" --doctor "${@:2}"
}

# Each of four kernels has seven counts, and a rate for each level that its loads reach.
FIGURES=$((4 * 7 + 1 + 2 + 3 + 3))

@test "the simulator passes the self-check, at any geometry" {
    need_sim
    for geometry in L1=32K:8,L2=256K:4,LLC=2M:16 L1=1K:2,L2=8K:4,LLC=768K:12; do
        run -0 timeout 120 "$PAPITREE" --doctor --sim-cache $geometry
        says "All $FIGURES figures agree"
    done
    run -0 timeout 120 "$PAPITREE" --doctor --sim-cache L1=32K:8,L2=1M:16,LLC=2M:16
    says "In LLC: not run"
}

@test "true counters pass at every level, through both papi and perf" {
    need_intel_tables
    for cpu in skylake zen3; do
        FAKE_PMU_CPU=$cpu examine 0
        says "expected papi perf verdict"
        says "L2 HIT 75 to 100% 100.0% 100.0% ok"
        says "All $FIGURES figures agree"
    done
    says "L2 HIT = 1 - l2-misses / l2-accesses"
    says "kernel $(uname -r)"
    examine 0 --source=perf
    says "l2-misses = MEM_LOAD_RETIRED:L2_MISS"
    says "expected perf verdict"
}

@test "a level that does not fit beside the others is checked by itself" {
    FAKE_PMU_CPU=neoverse-v2 examine 0 --source=perf
    says "All $FIGURES figures agree"
    FAKE_PMU_CPU=neoverse-v2 FAKE_PMU_WRONG=37=36 examine 1 --source=perf
    says "LLC HIT .* WRONG"
    FAKE_PMU_CPU=cortex-a72 examine 0 --source=perf
    says "Not checked through perf: .*llc-misses.*no suitable event"
}

@test "each event is caught when it counts what any other does, or nothing that matters" {
    for code in 81d0 08d1 10d1 20d1; do
        for other in 81d0 08d1 10d1 20d1 02d1 04d1 82d0; do
            [[ $code != "$other" ]] || continue
            FAKE_PMU_WRONG=$code=$other examine 1 --source=perf
            says "[0-9]+ of $FIGURES figures disagree"
        done
    done
}

@test "each event is caught when it is dead, or counts double" {
    for event in l1d-accesses=81d0 l1d-misses=08d1 l2-misses=10d1 llc-misses=20d1; do
        FAKE_PMU_SILENT=${event#*=} examine 1
        says "DEAD through perf: .*'${event%=*}'"
        FAKE_PMU_TIMES=${event#*=}=2 examine 1
        says "${event%=*} .* 2.000 WRONG"
    done
}

@test "dead counters fail the check even though a run would simulate" {
    need_sim
    FAKE_PMU_SILENT=81d0,08d1,10d1,20d1 examine 1
    says "A run would use sim"
    says "Some counters are dead"
}

@test "each type of core is checked, and a fault on one is caught" {
    need_two_cpus
    FAKE_PMU_CPU=arrow-lake examine 0
    says "Self-check of perf on CPU 1 \(cpu_atom\)"
    says "All $((2 * FIGURES)) figures agree"
    FAKE_PMU_CPU=meteor-lake FAKE_PMU_WRONG=02d4=80d1 examine 1
    lacks "${output#*(cpu_core):}" WRONG
}

@test "a kernel that gets no count fails the check, with the reason" {
    FAKE_PMU_SHARE=0 examine 1 --source=perf
    says "No count of l1d-misses through perf: .*never had a turn"
}

@test "a self-check that can't run is a failure" {
    cp "$FAKE_PMU" alone
    run -1 ./alone --doctor
    says "The self-check of perf could not run: .*self-check is not installed"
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
    run -125 "$FAKE_PMU" --doctor --sim-cache L9=1
}
