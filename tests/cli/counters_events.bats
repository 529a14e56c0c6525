load fake_pmu

make_tracefs() {
    mkdir -p tracefs/events/sched/sched_{switch,wakeup}
    echo 3 >tracefs/events/sched/sched_switch/id
    echo 5 >tracefs/events/sched/sched_wakeup/id
    touch tracefs/events/header_page
    export FAKE_PMU_TRACEFS=$PWD/tracefs
}

@test "page faults land on the process that made them, through perf and PAPI" {
    for source in perf papi; do
        fake --source=$source -e page-faults -- "$HAZARDS" pages 2000 5000
        equal "$(field .source)" $source
        between 2000 "$(field '.processes[0].own."page-faults"')" 2150
        between 5000 "$(field '.processes[1].own."page-faults"')" 5050
    done
}

@test "a build's page faults are within 2% of perf stat's" {
    need_program perf
    need_zlib_examples
    build=(make -s -j2 -f "$ROOT/tests/workloads/zlib-examples.mk")
    mkdir ours theirs
    perf stat -x, -o stat -e page-faults:u "${build[@]}" -C theirs
    "$PAPITREE" --source=perf -q --json run.json -e page-faults -- "${build[@]}" -C ours
    near "$(field '.totals."page-faults"')" "$(awk -F, '/page-faults/ { print $1 }' stat)" 2
}

@test "each of many tasks, one after another, starts from zero under PAPI" {
    # shellcheck disable=SC2016
    fake --source=papi -e instructions,page-faults -- \
        sh -c 'for pages in 900 100 500; do "$0" pages 0 $pages; done' "$HAZARDS"
    equal "$(field '[.processes[2, 4, 6].own."page-faults" / 100 | floor]')" "[9,1,5]"
    holds 'all(.processes[].own; .instructions == 4000 * ."page-faults")'
}

@test "events are keyed as typed, in any letter case, with spaces and a trailing comma" {
    count -e ' instructions , Branch-Misses,FAULTS,branch-misses,'
    equal "$(field '.totals | keys_unsorted | join(" ")')" "instructions Branch-Misses FAULTS"
    equal "$(weights)" "4000 24 1"
}

@test "native names and raw codes count the same under both sources" {
    need_intel_tables
    for source in papi perf; do
        count --source=$source -e instructions,mem_load_retired:l2_miss,skl::MEM_LOAD_RETIRED.L3_MISS,r82d0
        equal "$(weights)" "4000 40 10 350"
    done
}

@test "presets that add and subtract native events work under both sources" {
    need_intel_tables
    for source in papi perf; do
        count --source=$source -e instructions,papi_lst_ins,PAPI_L2_DCM
        equal "$(weights)" "4000 $((1000 + 350)) $((70 - 11))"
        holds '.events[2].terms[1] | startswith("-L2_RQSTS")'
    done
}

@test "a preset that is a weighted sum gets its weights" {
    need_intel_tables
    for source in papi perf; do
        count --source=$source -e instructions,PAPI_DP_OPS
        # Scalar, 128-bit, 256-bit and 512-bit operations, each of the fake's default weight.
        equal "$(weights)" "4000 $((7 * (1 + 2 + 4 + 8)))"
    done
}

@test "a difference that comes out below zero is not counted" {
    need_intel_tables
    FAKE_PMU_SILENT=4f2e count -e PAPI_L2_DCM
    holds '.totals.PAPI_L2_DCM == null'
    contains "$(<said)" "subtracts exceeded"
}

@test "derived columns appear when their events do" {
    count -e instructions,cycles,branches,branch-misses,dTLB-loads,dTLB-load-misses
    for column in IPC 2.00 "BR MISS" 3.0% "dTLB MISS" 2.0% "BR MPKI" 6.00; do
        contains "$(<said)" "$column"
    done
}

@test "of two events with one meaning, rates use the recipe's" {
    FAKE_PMU_COUNTERS=8 count -e L1-dcache-load-misses,cache
    contains "$(<said)" "90.0%"
    lacks "$(<said)" "95.5%"
}

@test "the kernel domain counts the faults that the kernel takes, and the domains add up" {
    ((EUID == 0)) || skip "counting kernel mode needs root"
    for source in papi perf; do
        fake --source=$source --domain=all -e faults,faults:u,faults:k -- \
            dd if=/dev/zero of=/dev/null bs=4M count=1
        holds '.totals | .faults == ."faults:u" + ."faults:k" and ."faults:k" > 0 and ."faults:u" > 0'
    done
}

@test "context switches are counted although the domain is user mode" {
    ((EUID == 0)) || skip "counting kernel mode needs root"
    for source in papi perf; do
        fake --source=$source -e context-switches -- sleep 0.01
        holds '.totals."context-switches" >= 1'
    done
}

@test "a tracepoint is found by name in any letter case" {
    make_tracefs
    count -e instructions,SCHED:sched_switch,sched:sched_wakeup
    equal "$(weights)" "4000 3 5"
}

@test "a tracepoint that can't be looked up gets the way to mount tracefs" {
    FAKE_PMU_TRACEFS=$PWD refused -e sched:sched_switch
    contains "$output" "mount -t tracefs"
}

@test "a mistyped event gets the nearest names" {
    make_tracefs
    while read -r typed nearest; do
        refused -e "cycles,$typed"
        contains "$output" "cannot count '$typed'"
        contains "$output" "did you mean $nearest"
    done <<EOF
page-fualts page-faults?
l2_misses l2-misses?
cahce cache?
instr instructions
sched:sched_swich sched:sched_switch?
EOF
    refused -e qqqqqqqq
    lacks "$output" "did you mean"
}

@test "a mistyped preset or native event gets the nearest names" {
    need_intel_tables
    refused -e PAPI_TOT_INSS
    contains "$output" "did you mean PAPI_TOT_INS?"
    refused -e MEM_LOAD_RETIRED:L3_MIS
    contains "$output" "did you mean skl::MEM_LOAD_RETIRED:L3_MISS?"
    refused -e MEM_LOAD_RETIRED
    contains "$output" "needs a mask"
}

@test "an event that the CPU lacks is refused, not simulated" {
    refused -e node-loads
    contains "$output" "cannot count 'node-loads': not supported by this CPU"
    FAKE_PMU_CPU=unknown refused -e l2-misses
    contains "$output" "no suitable event is known"
}

@test "lists that are empty, too long or in perf's slash syntax are refused" {
    refused -e ,
    contains "$output" "empty"
    refused -e "$(printf 'r%x,' {1..65})"
    contains "$output" "at most 64"
    refused -e cpu/event=0xd1,umask=0x08/
    contains "$output" "raw code"
}

@test "--list shows what an event is made of and whether it opens" {
    FAKE_PMU_CPU=zen3 run -0 "$FAKE_PMU" --list L2-MISSES
    [[ $output =~ l2-misses\ +yes\ .*\ =\ .*INT_CACHE:.*MEM_IO_RMT ]]
    FAKE_PMU_CPU=arrow-lake run -0 "$FAKE_PMU" --list llc-misses
    contains "$output" "L2_MISS/ - cpu_atom/MEM_LOAD_UOPS_RETIRED:L3_HIT/ + cpu_core/"
    lacks "$output" "page-faults"
    run -0 "$FAKE_PMU" --list 'node-*s'
    [[ $output =~ node-loads\ +no\ \[1\] ]]
    contains "$output" "[1] not supported by this CPU"
}

@test "--list has presets, native, software and tracepoint events" {
    need_intel_tables
    make_tracefs
    "$FAKE_PMU" --list >list
    grep -E '^  PAPI_L2_DCM +yes .* = LLC_REFERENCES - L2_RQSTS:CODE_RD_MISS$' list
    grep -E '^  skl::MEM_LOAD_RETIRED:L2_MISS +yes .* = r10d1$' list
    grep -E '^  page-faults +yes' list
    grep -E '^  sched:sched_switch +yes$' list
}

@test "--list says which events only the simulator counts" {
    need_sim
    FAKE_PMU_CPU=no-pmu "$FAKE_PMU" --list >list
    grep -E '^  l1d-misses +sim \[1\]' list
    grep -E '^  cycles +no \[1\]' list
    grep -F '[1] this virtual machine has no hardware counters' list
}

@test "--list fails if nothing matches, or if it can't be written" {
    run -125 "$FAKE_PMU" --list no-such-thing
    contains "$output" "no event matches 'no-such-thing'"
    # shellcheck disable=SC2016
    run -125 sh -c '"$0" --list cycles >/dev/full' "$FAKE_PMU"
    contains "$output" "No space left"
}
