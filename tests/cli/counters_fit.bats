load fake_pmu

kept() {
    field '.totals | keys_unsorted | join(" ")'
}

@test "with too few counters the default set loses its least useful events, and says so" {
    for source in papi perf; do
        FAKE_PMU_COUNTERS=3 count --source=$source
        equal "$(weights)" "4000 1000 100 100 40"
        contains "$(head -1 said)" "left out llc-accesses, llc-misses: too few hardware counters"
        FAKE_PMU_COUNTERS=2 count --source=$source
        equal "$(kept)" "instructions l1d-accesses l1d-misses"
    done
}

@test "where instructions have no counter of their own, the last level goes before them" {
    FAKE_PMU_CPU=zen3 FAKE_PMU_COUNTERS=4 count
    equal "$(kept)" "instructions l1d-accesses l1d-misses l2-accesses l2-misses"
}

@test "an event that counts alone but reads 0 in its group is left out, not shown as 100% hits" {
    for source in papi perf; do
        FAKE_PMU_WORKING=3 count --source=$source
        equal "$(weights)" "4000 1000 100 100 40"
        contains "$(field .notices)" "left out llc-accesses, llc-misses: this machine has fewer working"
        FAKE_PMU_WORKING=1 refused --source=$source -e l1d-accesses,l1d-misses
        contains "$output" "cannot count 'l1d-misses' beside the other events"
    done
    FAKE_PMU_WORKING=3 FAKE_PMU_COUNTERS=8 count -e cache,branches
    equal "$(weights)" "4000 1000 100 800"
}

@test "a dead term of a recipe's difference, or on one type of core, takes its level out" {
    need_two_cpus
    for machine in "arrow-lake 1cd1" "meteor-lake 02d4" "meteor-lake 20d1"; do
        FAKE_PMU_CPU=${machine% *} FAKE_PMU_SILENT=${machine#* } count
        equal "$(kept)" "instructions l1d-accesses l1d-misses l2-accesses l2-misses"
        contains "$(field .notices)" "left out llc-accesses, llc-misses"
    done
}

@test "a preset with a dead term is marked as partial, with a notice" {
    need_intel_tables
    for source in papi perf; do
        FAKE_PMU_SILENT=2424 count --source=$source -e PAPI_L2_DCM
        holds 'all(.processes[].status.PAPI_L2_DCM; .state == "partial" and (.reason | test("read 0")))'
        contains "$(field .notices)" "PAPI_L2_DCM is made of read 0"
    done
}

@test "a set that opens but is too large to count never reads as zeros" {
    for source in papi perf; do
        FAKE_PMU_OVERFULL=1 FAKE_PMU_COUNTERS=3 count --source=$source
        equal "$(weights)" "4000 1000 100 100 40"
    done
    FAKE_PMU_OVERFULL=1 count -e cache,branches
    equal "$(weights)" "4000 1000 100 100 40 40 10 800"
}

@test "a larger set takes turns through perf, scaled up and marked with its coverage" {
    count -e cache,branches,branch-misses,page-faults
    equal "$(field .source)" perf
    equal "$(weights)" "4000 1000 100 100 40 40 10 800 24 1"
    holds '.processes[1].status | .branches.state == "estimated" and (has("page-faults") | not)'
    near "$(field '.processes[1].status.branches.coverage')" 0.5 1
    contains "$(head -1 said)" "take turns in 2 groups"
}

@test "the halves of a rate take their turns together, however they were listed" {
    FAKE_PMU_UNEQUAL=1 count -e branches,r101,r102,r103,r104,branch-misses
    # Four events fill the first group, and so get two thirds of the time.
    equal "$(field '.processes[1].status | map(.coverage * 3 | round)')" "[2,2,2,1,1,2]"
}

@test "sixty-four events all get their turn" {
    count -e "instructions,$(printf 'r1%02x,' {1..63})"
    holds '.totals | (.instructions / 4000) as $faults | del(.instructions) |
        length == 63 and all(. / $faults | round == 7)'
}

@test "PAPI refuses a set that would have to take turns, and points to perf" {
    refused --source=papi -e cache,branches
    contains "$output" "more counters than are free"
    contains "$output" "--source=perf"
}

@test "a set that another program crowds is scaled and marked, not taken as exact" {
    FAKE_PMU_SHARE=25 count --source=perf -e cache,page-faults
    equal "$(weights)" "4000 1000 100 100 40 40 10 1"
    near "$(field '.processes[0].status."l1d-misses".coverage')" 0.25 1
}

@test "an event that never had a turn is null, not 0" {
    FAKE_PMU_SHARE=0 count --source=perf -e instructions,page-faults
    holds '.totals.instructions == null and .totals."page-faults" > 700'
    holds 'all(.processes[].status.instructions; .state == "not-counted" and (.reason | test("never")))'
}

@test "a process whose PAPI set lost its counters is flagged, and the others are not" {
    FAKE_PMU_LOSE_AT=450 count --source=papi
    holds '.processes[0] | (.status | length) == 0'
    holds '.processes[1] | .own.instructions == null and (.status.instructions.reason | test("took"))'
}

@test "a set lost after an exec keeps what it had, as a partial count" {
    need_two_cpus
    for machine in "skylake papi" "alder-lake perf"; do
        FAKE_PMU_CPU=${machine% *} FAKE_PMU_LOSE_AT=1000 taskset -c 0 "$FAKE_PMU" -q \
            --json run.json --source="${machine#* }" -- env "$HAZARDS" pages 2000 0
        holds '.processes[0] | .status.instructions.state == "partial" and
            0 < .own.instructions and .own.instructions < 4000 * 1000'
    done
}

@test "a level whose event always reads 0 is left out of the default set" {
    for source in papi perf; do
        FAKE_PMU_SILENT=20d1 count --source=$source
        equal "$(weights)" "4000 1000 100 100 40"
        contains "$(head -1 said)" "left out llc-accesses, llc-misses: the counter always reads 0"
    done
}

@test "a cache event that always reads 0 is refused when it is asked for by name" {
    FAKE_PMU_SILENT=08d1 refused -e l1d-misses
    contains "$output" "cannot count 'l1d-misses': the counter always reads 0"
}

@test "any other hardware event that read 0 throughout gets a notice" {
    FAKE_PMU_SILENT=1234 count -e r1234,r1235,major-faults
    equal "$(field '[.notices[] | select(test("read 0")) | split(" ")[0]]')" '["r1234"]'
}

@test "time on other CPUs is not taken for waiting for a counter" {
    need_two_cpus
    for source in papi perf; do
        taskset -c 0 "$FAKE_PMU" --source=$source -q --json run.json --per-cpu -- \
            taskset -c 1 "$HAZARDS" pages 2000 5000
        between 10 "$(field '.cpus[0].totals.instructions / 4000')" 400
        between 7000 "$(field '.cpus[1].totals.instructions / 4000')" 7300
        equal "$(weights '.cpus[1].totals')" "4000 1000 100 100 40 40 10"
        holds '[.. | .status? // empty | length] | add // 0 == 0'
    done
}

@test "events that take turns on one CPU are scaled by that CPU's time alone" {
    need_two_cpus
    taskset -c 0 "$FAKE_PMU" -q --json run.json --per-cpu -e cache,branches,page-faults -- \
        taskset -c 1 "$HAZARDS" pages 2000 5000
    for cpu in 0 1; do
        near "$(field ".cpus[$cpu].totals | .branches / .\"page-faults\"")" 800 2
        near "$(field ".cpus[$cpu].status.branches.coverage")" 0.5 2
    done
}

@test "each CPU of a hybrid is counted with its own type's events" {
    need_two_cpus
    FAKE_PMU_CPU=alder-lake FAKE_PMU_PARANOID=0 taskset -c 0 "$FAKE_PMU" -q --json run.json \
        -a --per-cpu -- taskset -c 1 "$HAZARDS" pages 200 500
    equal "$(field "[.cpus[0, 1].totals | .\"l1d-accesses\" * 4000 / .instructions]")" "[1000,500]"
}

@test "-a opens a counter on each CPU, through PAPI and perf" {
    need_two_cpus
    for source in papi perf; do
        FAKE_PMU_PARANOID=0 taskset -c 1 "$FAKE_PMU" --source=$source -q --json run.json \
            -a --per-cpu -- "$HAZARDS" pages 2000 5000
        holds '.cpus[0].totals.instructions == 0'
        between 7000 "$(field '.cpus[1].totals.instructions / 4000')" 7300
    done
}

@test "--stacks samples a single miss event of the recipe, or else the first event" {
    count --stacks
    equal "$(field '[.source, .sampled_event]')" '["perf","l1d-misses"]'
    equal "$(weights)" "4000 1000 100 100 40 40 10"
    count --stacks -e page-faults,cache
    equal "$(field .sampled_event)" page-faults
    need_two_cpus
    FAKE_PMU_CPU=arrow-lake refused --stacks -e llc-misses
    contains "$output" "a sum of several events"
}

@test "--stacks samples L1d and L2 misses on Zen and Gracemont, each with one combined mask" {
    while read -r cpu event code; do
        FAKE_PMU_CPU=$cpu FAKE_PMU_LOG=$cpu-$event count --stacks -e "$event"
        equal "$(cut -d' ' -f1 "$cpu-$event" | sort -u)" "$code"
    done <<EOF
zen2 cache 5b43
zen3 l2-misses 5e43
zen5 l1d-misses df43
alder-lake-n cache 8d1
alder-lake-n l2-misses 10d1
EOF
}

@test "--stacks takes the highest precise_ip that Intel's driver accepts, with registers to match" {
    local regs_intr=$((1 << 18))
    for level in 0 1 2 3; do
        FAKE_PMU_PRECISE=$level FAKE_PMU_LOG=log$level count --stacks
        read -r _ precise sample_type <log$level
        equal "$precise $((0x$sample_type & regs_intr))" "$level $((level ? regs_intr : 0))"
        holds '.processes[1].own."l1d-misses" > 0'
    done
    # AMD's driver would give a precise event to IBS, which counts something else.
    FAKE_PMU_CPU=zen4 FAKE_PMU_PRECISE=3 FAKE_PMU_LOG=amd count --stacks
    equal "$(cut -d' ' -f2 amd | sort -u)" 0
}
