# Exact counts from the kernel's real PMU driver. The expected numbers are worked out in family.S
# and spin.S.
load guest

setup_file() {
    guest_boot 1 tests/emulated/{family,spin} tests/workloads/regions
}

SPIN=200000004
FAMILY="[2000026,4000016,6000005,$((8000007 + SPIN))]"
# The PMU has six counters, and a seventh for cycles alone. The raw codes only fill them.
SEVEN=instructions,cycles,r0,r9,ra,rb,r1c
EIGHT=$SEVEN,r1a

# counts_family guest|guest_user SOURCE
counts_family() {
    "$1" papitree -q --json run.json --source="$2" -e instructions,cycles -- family
    equal "$(field .source)" "$2"
    equal "$(field '[.processes[].parent]')" '[null,0,1,0]'
    equal "$(field '[.processes[].own.instructions]')" "$FAMILY"
    equal "$(field '[.processes[].own.cycles / 2]')" "$FAMILY"
    equal "$(field '.processes[3].execs[0].own.instructions')" "$SPIN"
    equal "$(field .totals.instructions)" "$(jq add <<<"$FAMILY")"
    holds 'all(.processes[]; .status == null or .status == {})'
}

@test "PAPI gives root each process's exact count" {
    counts_family guest papi
}

@test "PAPI gives a user each process's exact count" {
    counts_family guest_user papi
}

@test "perf gives root each process's exact count" {
    counts_family guest perf
}

@test "perf gives a user each process's exact count" {
    counts_family guest_user perf
}

@test "processes that take turns on a CPU keep their own counts" {
    local source
    for source in papi perf; do
        guest papitree -q --json run.json --source=$source -e instructions -- sh -c 'spin & spin & wait'
        equal "$(field '[.processes[1:][].execs[-1].own.instructions]')" "[$SPIN,$SPIN]"
    done
}

# At 2 ns an instruction, spin takes 400 ms of the guest's time, and fills its second 100.
@test "an interval holds the instructions that ran in it, for a tree and for the system" {
    local source scope
    for source in papi perf; do
        for scope in --wait-all -a; do
            guest papitree -q --json run.json --source=$source -e instructions $scope -I 100 -- spin
            between 200e6 "$(field '.intervals[1].end_ns')" 250e6
            near "$(field '.intervals | (.[1].end_ns - .[0].end_ns) / .[1].totals.instructions')" 2 10
        done
    done
}

@test "the report shows half an instruction to a cycle, counted by PAPI" {
    run -0 guest_user papitree -e instructions,cycles -- spin
    contains "$output" "Counted by PAPI"
    contains "$output" IPC
    grep -qE ' 200\.0M .* 400\.0M +0\.50 .*spin' <<<"$output"
}

@test "a set that just fills the PMU is exact" {
    local source
    for source in papi perf; do
        guest papitree -q --json run.json --source=$source -e $SEVEN -- spin
        equal "$(field '.totals | [.instructions, .cycles / 2]')" "[$SPIN,$SPIN]"
    done
}

@test "a larger set is multiplexed to within 1%, and marked" {
    guest papitree -q --json run.json -e $EIGHT,r6a,r68 -- spin
    near "$(field .totals.instructions)" $SPIN 1
    near "$(field .totals.cycles)" $((2 * SPIN)) 1
    equal "$(field .processes[0].status.instructions.state)" estimated
    between 0.2 "$(field .processes[0].status.instructions.coverage)" 0.95
}

# PAPI itself accepts an eighth event on an attached set, and then reads zero for all of them.
@test "one event too many is refused by PAPI and estimated by perf, and never reads as zeros" {
    run -125 guest papitree --source=papi -e $EIGHT -- spin
    contains "$output" "more counters than are free"
    guest papitree -q --json run.json --source=perf -e $EIGHT -- spin
    near "$(field .totals.instructions)" $SPIN 1
}

@test "cache events that only ever read zero give no hit rate" {
    run -0 guest papitree --source=papi --json run.json -- spin
    equal "$(field .totals.instructions)" $SPIN
    equal "$(field '.totals["l1d-accesses"]')" null
    lacks "$output" HIT
}

@test "presets and native names count exactly, and those that only read zero are refused" {
    local source
    [[ $(guest env PAPI_VERBOSE=1 papitree --list PAPI_ 2>&1) != *'Missing event INST_RETIRED'* ]] ||
        skip "this release's libpfm4 encodes no event for the emulated PMU"
    for source in papi perf; do
        guest papitree -q --json run.json --source=$source -e PAPI_TOT_INS,CPU_CYCLES -- spin
        equal "$(field '.totals | [.PAPI_TOT_INS, .CPU_CYCLES / 2]')" "[$SPIN,$SPIN]"
    done
    run -125 guest papitree -e PAPI_L1_DCA,PAPI_L1_DCM -- true
    contains "$output" "always reads 0"
}

@test "the user and kernel domains add up to all" {
    local source domain
    local -A count
    for source in papi perf; do
        for domain in user kernel all; do
            guest papitree -q --json run.json --source=$source --domain=$domain -e instructions -- spin
            count[$domain]=$(field .totals.instructions)
        done
        equal "${count[user]}" $SPIN
        between 1000 "${count[kernel]}" $((SPIN / 20))
        near "$((count[all] - SPIN))" "${count[kernel]}" 30
    done
}

@test "the simulator counts the same instructions on arm64" {
    guest_user papitree -q --json run.json --source=sim -- family
    equal "$(field '[.processes[].parent]')" '[null,0,1,0]'
    jq -e --argjson expected "$FAMILY" \
        '[[.processes[].own.instructions], $expected] | transpose | all(.[0] - .[1] | fabs <= 5)' run.json
}

@test "a region's instructions grow with its loop, on arm64 and a PMU" {
    guest_user papitree -q --json run.json -e instructions,page-faults -- \
        regions loads=1 1 +few loads=100000 -few +many loads=300000 -many +pages 50 -pages
    near "$(field '.processes[0].regions | .[1].own.instructions / .[0].own.instructions')" 3 2
    between 45 "$(field '.processes[0].regions[2].own["page-faults"]')" 55
}
