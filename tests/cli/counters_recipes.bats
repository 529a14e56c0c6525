load fake_pmu

# The columns are instructions, then the accesses and misses of L1d, L2 and the last level.
INTEL="4000 1000 100 100 40 40 10"

# recipe CPU SOURCE WEIGHTS
recipe() {
    FAKE_PMU_CPU=$1 count --source="$2"
    equal "$1 $2: $(weights)" "$1 $2: $3"
    equal "$1 $2: $(weights '.processes[1].own')" "$1 $2: $3"
    holds '.processes[1].own.instructions / 4000 | 500 <= . and . <= 550'
    holds '[.. | .status? // empty | length] | add // 0 == 0'
}

@test "Intel's big cores count retired loads and their misses, through perf" {
    for cpu in ivy-bridge ivy-town haswell broadwell skylake ice-lake sapphire-rapids granite-rapids; do
        recipe $cpu perf "$INTEL"
        equal "$(field .recipe)" "Intel retired loads"
    done
}

@test "Intel's big cores give the same through PAPI" {
    need_intel_tables
    for cpu in ivy-bridge haswell broadwell skylake ice-lake sapphire-rapids; do
        recipe $cpu papi "$INTEL"
    done
}

@test "Intel's small cores use their own events" {
    recipe alder-lake-n perf "4000 500 50 50 20 20 5"
    recipe sierra-forest perf "4000 600 80 80 20 20 9"
}

@test "Nova Lake has L1d and L2 events only where it has no E-cores" {
    recipe nova-lake-p-cores perf "4000 1000 100 100 40 30 6"
    recipe nova-lake perf "4000 30 6"
    contains "$(<said)" "l2-misses: no suitable event is known for this CPU's E-cores"
}

# zen FILLS_FROM_AFAR
zen() {
    echo "4000 1200 $((90 + 24 + $1)) $((90 + 24 + $1)) $((24 + $1)) $((24 + $1)) $1"
}

@test "a Zen level's misses are the fills from everything beyond it, through perf" {
    recipe zen2 perf "$(zen 2)"
    recipe zen3 perf "$(zen 3)"
    for cpu in zen4 zen4-desktop zen5 zen5-d0 zen6; do recipe $cpu perf "$(zen 6)"; done
}

@test "Zen gives the same through PAPI" {
    need_intel_tables
    recipe zen2 papi "$(zen 2)"
    recipe zen3 papi "$(zen 3)"
    recipe zen4 papi "$(zen 6)"
}

@test "an Arm core counts each level's accesses and refills, the last level if there is room" {
    for cpu in neoverse-n1 neoverse-v2 neoverse-v3ae cortex-a76; do
        recipe $cpu perf "4000 1500 150 200 50"
        contains "$(<said)" "left out llc-accesses, llc-misses: too few hardware counters"
        FAKE_PMU_COUNTERS=7 recipe $cpu perf "4000 1500 150 200 50 60 12"
    done
}

@test "an Arm core with two levels of cache gets a rate for both" {
    recipe cortex-a72 perf "4000 1300 150 200 50"
    contains "$(<said)" "left out llc-accesses, llc-misses: no suitable event is known"
}

@test "a hybrid CPU that the kernel drives as one PMU gets no cache rate, and a raw code a notice" {
    export FAKE_PMU_CPU=alder-lake-one-pmu FAKE_PMU_NAME=generic_arch_v2+
    count --source=perf
    equal "$(field '.totals | keys')" '["instructions"]'
    contains "$(field .notices)" "does not tell the CPU's P-cores from its E-cores"
    refused --source=perf -e l2-misses
    contains "$output" "a kernel that is newer than the CPU"
    count -e r08d1
    contains "$(field .notices)" "r08d1 may count a different event on each"
    # All the cores of a server are alike, whether or not the kernel knows them.
    recipe granite-rapids perf "$INTEL"
}

@test "an unknown CPU gets the generic L1d and last-level events, and no L2" {
    recipe unknown perf "4000 900 45 30 6"
    equal "$(field '.totals | keys_unsorted | join(" ")')" \
        "instructions l1d-accesses l1d-misses llc-accesses llc-misses"
    equal "$(field .recipe)" "generic kernel events"
}

@test "a hybrid CPU counts on whichever type of core the task runs" {
    need_two_cpus
    while read -r cpu core expected; do
        FAKE_PMU_CPU=$cpu taskset -c "$core" "$FAKE_PMU" -q --json run.json "$HAZARDS" pages 200 500
        equal "$cpu $core: $(weights)" "$cpu $core: $expected"
        holds '[.. | .status? // empty | length] | add // 0 == 0'
    done <<EOF
alder-lake 0 $INTEL
alder-lake 1 4000 500 50 50 20 20 5
meteor-lake 0 $INTEL
meteor-lake 1 4000 600 80 80 20 20 8
arrow-lake 1 4000 600 80 80 20 20 $((20 - 16))
lunar-lake 1 4000 600 80 80 20 20 19
panther-lake 1 4000 600 80 80 20 20 9
wildcat-lake 1 4000 600 80 80 20 20 9
big-little 0 4000 1500 150 200 50
big-little 1 4000 700 150 200 50
unknown-hybrid 1 4000 900 45 30 6
EOF
}

# The shell's process starts on the big core, and touches its pages on the small one.
move_between_cores() {
    FAKE_PMU_CPU=alder-lake taskset -c 0 "$FAKE_PMU" -q --json run.json "$@" -- \
        taskset -c 1 "$HAZARDS" pages 2000 0
}

@test "a task that moves between types of core gets their sum, which is not an estimate" {
    need_two_cpus
    move_between_cores -e cache,page-faults
    holds '.processes[0] | .own.instructions == 4000 * .own."page-faults" and (.status | length) == 0'
    # A fault stands for 1000 loads on the big core and 500 on the small one.
    big=$(field '.processes[0].own | ."l1d-accesses" / 500 - ."page-faults"')
    between 10 "$big" 400
}

@test "on a hybrid CPU, coverage leaves out the time on the other type of core" {
    need_two_cpus
    FAKE_PMU_COUNTERS=4 move_between_cores -e cache,branches,branch-misses,page-faults
    near "$(field '.processes[0].status.branches.coverage')" 0.5 2
    near "$(field '.processes[0].own | .branches / ."page-faults"')" 800 2
}

@test "on real counters, instructions are within 1% of perf stat's" {
    need_program perf
    [[ $(perf stat -x, -e instructions:u true 2>&1) =~ ^[1-9] ]] ||
        skip "this machine has no hardware counters"
    seq 1000000 >numbers
    theirs=$(perf stat -x, --no-scale -e instructions:u gzip -kf numbers 2>&1 |
        awk -F, '{ sum += $1 } END { printf "%.0f", sum }')
    for source in auto perf; do
        "$PAPITREE" --source=$source -q --json run.json -e instructions -- gzip -kf numbers
        near "$(field .totals.instructions)" "$theirs" 1
    done
}
