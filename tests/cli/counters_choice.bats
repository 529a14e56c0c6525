load fake_pmu

EPERM=1 ENOMEM=12 EACCES=13 EBUSY=16 EINVAL=22 ENFILE=23 EMFILE=24 ENOSYS=38 EOPNOTSUPP=95
CAP_SYS_ADMIN=21 CAP_PERFMON=38

@test "auto takes PAPI where it works, and says nothing beforehand" {
    fake -- sh -c 'echo started >&2'
    equal "$(field '[.source, .notices]')" '["papi",[]]'
    equal "$(head -1 said)" started
}

@test "auto takes perf on a CPU that PAPI does not know, and PAPI by name is an error" {
    for cpu in granite-rapids zen4-desktop alder-lake; do
        FAKE_PMU_CPU=$cpu count
        equal "$(field .source)" perf
        FAKE_PMU_CPU=$cpu refused --source=papi
        contains "$output" "this CPU"
        contains "$output" "use --source=perf"
    done
}

# libraries OPTION...: the names of the files that the dynamic loader looked for
libraries() {
    LD_DEBUG=files LD_DEBUG_OUTPUT=loader fake "$@" -- true
    sed -n 's/.*file=\([^ ]*\).*/\1/p' loader.* | sort -u
    rm loader.*
}

@test "PAPI and libpfm4 are loaded only for a run that needs them" {
    contains "$(libraries --source=papi)" libpapi
    contains "$(libraries --source=perf -e perf::PAGE-FAULTS)" libpfm
    lacks "$(libraries --source=perf)" libp
    lacks "$(FAKE_PMU_CPU=no-pmu libraries -e page-faults)" libp
    lacks "$(FAKE_PMU_CPU=alder-lake libraries)" libp
}

@test "where PAPI can't be loaded, auto takes perf, and PAPI by name says why" {
    mkdir broken
    echo junk >"broken/$(grep -o 'libpapi[^"]*' "$BUILD/on-demand-sonames.inc")"
    export LD_LIBRARY_PATH=$PWD/broken
    count
    equal "$(field .source) $(weights)" "perf 4000 1000 100 100 40 40 10"
    refused --source=papi
    contains "$output" "cannot load PAPI and libpfm4: $PWD/broken/libpapi"
}

@test "with no PMU, software events go through perf" {
    FAKE_PMU_CPU=no-pmu count -e page-faults
    equal "$(field '[.source, .notices]')" '["perf",[]]'
    FAKE_PMU_CPU=no-pmu refused --source=papi -e page-faults
    contains "$output" "without hardware counters"
}

@test "with no PMU, auto simulates, and says so in one line, once, with the way to hide it" {
    need_sim
    FAKE_PMU_CPU=no-pmu fake -- sh -c 'echo started >&2'
    equal "$(field .source)" sim
    equal "$(sed -n 2p said)" started
    contains "$(head -1 said)" "has no hardware counters, so the caches are simulated, which is slower (--source=sim hides"
    lacks "$(<said)" "cannot count"
    equal "$(grep -c 'hardware counters' said)" 1
    FAKE_PMU_CPU=no-pmu fake --source=sim -- sh -c 'echo started >&2'
    equal "$(head -1 said)" started
}

@test "where a setting forces the simulator, its remedy comes too, and both come once" {
    need_sim
    FAKE_PMU_PARANOID=3 fake -- true
    contains "$(sed -n 1p said)" "perf_event_paranoid is 3"
    contains "$(sed -n 2p said)" "sysctl kernel.perf_event_paranoid=2"
    equal "$(grep -c paranoid said)" 2
}

@test "counters that give no hit rate are passed over for the simulator" {
    need_sim
    FAKE_PMU_SILENT=81d0,08d1,10d1,20d1 fake -- true
    equal "$(field .source)" sim
    contains "$(head -1 said)" "give no cache hit rate"
}

@test "with neither counters nor a simulator, auto still gives the tree" {
    FAKE_PMU_CPU=no-pmu FAKE_PMU_NO_MEMFD=1 count
    equal "$(field '[.source, .events, (.processes | length)]')" '["none",[],2]'
    contains "$(field '.notices[0]')" "no hardware counters"
    contains "$(<said)" simulator
    contains "$(field '.notices[-1]')" "only the tree, time and memory"
}

@test "a source that was named never falls back" {
    for source in papi PERF; do
        FAKE_PMU_CPU=no-pmu refused --source=$source
        contains "$output" "no hardware counters"
    done
    FAKE_PMU_CPU=no-pmu PAPITREE_SOURCE=perf refused
    refused --source=pappi
    contains "$output" "no source 'pappi'"
}

@test "simulated and kernel events can't be mixed" {
    FAKE_PMU_CPU=no-pmu refused -e cache,page-faults
    contains "$output" "no hardware counters"
    contains "$output" "cannot simulate the event 'page-faults'"
}

@test "the simulator's options choose the simulator" {
    need_sim
    fake --sim-cache L1=16K:4 -- true
    equal "$(field .source)" sim
}

@test "what a source can't do is refused with the reason" {
    while IFS='|' read -r reason options; do
        # shellcheck disable=SC2086
        refused $options
        contains "$output" "$reason"
    done <<EOF
sim source cannot count whole CPUs|--source=sim -a
sim source cannot split counts by CPU|--source=sim --per-cpu
sim source cannot count whole CPUs|--sim-cache L1=16K:4 -a
papi source cannot sample|--source=papi --stacks
none source cannot sample|--source=none --stacks
none source cannot count whole CPUs|--source=none -a
counts no events|--source=none -e cycles
mean nothing to --source=perf|--source=perf --sim-only cc1
EOF
}

@test "only the translator joins a process, and only when the simulator is named" {
    run -125 "$FAKE_PMU" --sim-cache L1=16K:4 -p 2147483647
    contains "$output" "add --source=sim"
    run -125 "$FAKE_PMU" --source=sim --sim-engine=valgrind -p 2147483647
    contains "$output" "the valgrind engine cannot join a running process"
}

@test "with no PMU, -p counts software events, and says how to get cache rates" {
    mkfifo go
    # shellcheck disable=SC2016
    timeout 60 sh -c 'echo $$ >pid; read -r _ <go; exec "$0" pages 2000 5000' "$HAZARDS" 3>&- &
    eventually test -s pid
    [[ $(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null) != [123] ]] || ((EUID == 0)) || {
        echo >go
        skip "Yama forbids joining a running process"
    }
    FAKE_PMU_CPU=no-pmu fake -p "$(<pid)" 3>&- &
    eventually grep -q $'^TracerPid:\t[1-9]' "/proc/$(<pid)/status"
    echo >go
    wait $!
    contains "$(<said)" "counting only page-faults; for cache rates, --source=sim"
    between 5000 "$(field '.processes[1].own."page-faults"')" 5050
}

@test "with no PMU, --per-cpu and -a count software events and say so" {
    FAKE_PMU_CPU=no-pmu count --per-cpu
    equal "$(field '[.events[].name]')" '["task-clock","page-faults"]'
    contains "$(<said)" "cache rates can't be had for each CPU"
    FAKE_PMU_CPU=no-pmu FAKE_PMU_PARANOID=0 count -a -e cache,minor-faults
    equal "$(field '[.events[].name]')" '["minor-faults"]'
    contains "$(<said)" "cache rates can't be had for whole CPUs"
}

@test "with neither counters nor a simulator, --stacks samples time" {
    FAKE_PMU_CPU=no-pmu FAKE_PMU_NO_MEMFD=1 count --stacks
    equal "$(field .sampled_event)" task-clock
}

@test "each level of perf_event_paranoid gets the level that would do" {
    while read -r level needed option; do
        FAKE_PMU_PARANOID=$level refused --source=perf "$option"
        contains "$output" "kernel.perf_event_paranoid is $level"
        contains "$output" "sysctl kernel.perf_event_paranoid=$needed"
    done <<EOF
4 2 --domain=user
3 2 --domain=user
3 1 --domain=all
2 1 --domain=kernel
2 1 --events=context-switches
2 0 -a
1 0 -a
EOF
    FAKE_PMU_PARANOID=2 count --source=perf
}

# advice LEVEL OPTION
advice() {
    FAKE_PMU_PARANOID=$1 refused --source=perf "$2"
}

@test "CAP_PERFMON is advised only where it is enough, and never to someone who has it" {
    advice 2 -a
    contains "$output" "with CAP_PERFMON"
    advice 3 -a
    contains "$output" "with CAP_SYS_ADMIN"
    lacks "$output" CAP_PERFMON

    export FAKE_PMU_CAPABILITY=$CAP_PERFMON
    FAKE_PMU_PARANOID=2 count --source=perf --domain=all
    for option in --domain=user --domain=all -a; do
        advice 4 $option
        contains "$output" "all counting, even with CAP_PERFMON"
        contains "$output" "sysctl kernel.perf_event_paranoid=2"
    done
    FAKE_PMU_CAPABILITY=$CAP_SYS_ADMIN FAKE_PMU_PARANOID=4 count --source=perf --domain=all
}

@test "a level that this kernel treats as 2 is not said to forbid everything" {
    export FAKE_PMU_ALL_BARRED=4
    FAKE_PMU_PARANOID=3 count --source=perf
    advice 3 --domain=all
    contains "$output" "forbids this user counting in kernel mode"
    contains "$output" "with CAP_PERFMON"
}

@test "root without the capability is not told to run as root" {
    FAKE_PMU_UID=0 advice 2 -a
    contains "$output" "--cap-add PERFMON"
    lacks "$output" "run as root"
}

@test "a container is advised the capability that it lacks, and that would do" {
    export FAKE_PMU_ERRNO=$EPERM FAKE_PMU_SECCOMP=1
    advice 2 --domain=user
    contains "$output" "--cap-add PERFMON"
    advice 4 --domain=user
    contains "$output" "--cap-add SYS_ADMIN"
    FAKE_PMU_CAPABILITY=$CAP_PERFMON advice 2 --domain=user
    lacks "$output" --cap-add
}

@test "auto does not answer a request for kernel mode with something else" {
    FAKE_PMU_PARANOID=2 refused --domain=all
    contains "$output" "forbids this user counting in kernel mode"
}

@test "no permission is advised where there is no PMU to permit" {
    FAKE_PMU_CPU=no-pmu FAKE_PMU_PARANOID=3 refused --source=perf
    contains "$output" "no hardware counters"
    lacks "$output" paranoid
}

@test "a seccomp filter is told from perf_event_paranoid" {
    for code in $EPERM $ENOSYS; do
        FAKE_PMU_ERRNO=$code FAKE_PMU_SECCOMP=1 FAKE_PMU_PARANOID=4 refused --source=perf
        contains "$output" "seccomp filter"
        lacks "$output" paranoid
    done
    FAKE_PMU_SECCOMP=1 FAKE_PMU_PARANOID=3 refused --source=perf
    lacks "$output" seccomp
}

@test "each other refusal at the start gets its own cause" {
    while read -r code cause; do
        FAKE_PMU_PARANOID=2 FAKE_PMU_ERRNO=$code refused --source=perf -e cycles
        contains "$output" "$cause"
    done <<EOF
$EACCES a security policy
$EBUSY exclusive use of the counters
$EMFILE ran out of file descriptors
$ENFILE the system ran out of file descriptors
$ENOMEM ran out of memory
$EOPNOTSUPP not supported by this CPU
$EINVAL Invalid argument
EOF
}

@test "a task that can't be counted gets the kernel's reason, from PAPI too, and runs on" {
    for source in papi perf; do
        while read -r code cause; do
            FAKE_PMU_TASK_ERRNO=$code count --source=$source
            holds '.exit.code == 0 and .totals.instructions == null'
            contains "$(field '.processes[1].status.instructions.reason')" "$cause"
        done <<EOF
$EACCES no permission to count it
$EMFILE ran out of file descriptors
$EBUSY exclusive use
EOF
    done
}

@test "out of descriptors, some rows say so and the others are whole" {
    for source in papi perf; do
        (ulimit -n 100 && fake --source=$source -- "$HAZARDS" alive 40)
        holds '.exit.code == 0 and (.processes | length) == 41'
        equal "$(field '[.processes[].status.instructions.reason] | unique')" \
            '[null,"papitree ran out of file descriptors"]'
        holds 'all(.processes[].own | select(.instructions); .instructions == 400 * ."llc-misses")'
    done
}

@test "no descriptor of PAPI's reaches the command, even on a repeat or with -a" {
    command=(sh -c '/bin/true; ls /proc/self/fd')
    once=$(timeout 60 "${command[@]}")
    equal "$(timeout 60 "$FAKE_PMU" --source=papi -q -r 2 "${command[@]}")" "$once"$'\n'"$once"
    equal "$(FAKE_PMU_PARANOID=0 timeout 60 "$FAKE_PMU" --source=papi -q -a "${command[@]}")" "$once"
}

@test "a run with ten thousand tasks under PAPI is pointed to perf" {
    fake --source=papi -e page-faults -- "$WORKLOADS/brief_threads" 10000
    contains "$(field .notices)" "--source=perf"
    fake --source=papi -e page-faults -- "$WORKLOADS/brief_threads" 100
    equal "$(field .notices)" "[]"
}
