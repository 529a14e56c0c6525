#!/usr/bin/env bats
# Which source serves --breakdown, --working-set and --fast, and what the hardware counts for them.
# shellcheck disable=SC2154
load fake_pmu

# breakdown CPU SOURCE: the weights are those of tests/fake-pmu/cpus.c
breakdown() {
    FAKE_PMU_CPU=$1 count --source="$2" --breakdown
    equal "$1 $2: $(field '.totals | keys_unsorted | join(" ")')" \
        "$1 $2: cycles instructions branches branch-misses l1i-misses"
    equal "$1 $2: $(weights)" "$1 $2: 2000 4000 800 24 13"
    holds '[.. | .status? // empty | length] | add // 0 == 0'
}

@test "--breakdown counts five events at once through perf, on every kind of CPU" {
    for cpu in haswell skylake sapphire-rapids alder-lake sierra-forest zen2 zen5 cortex-a72 neoverse-n1 unknown; do
        breakdown $cpu perf
    done
}

@test "--breakdown counts the same through PAPI" {
    need_intel_tables
    for cpu in haswell skylake sapphire-rapids zen2 zen3; do breakdown $cpu papi; done
}

@test "an event of --breakdown that the CPU lacks is left out, with a notice" {
    FAKE_PMU_CPU=big-little count --breakdown
    equal "$(weights)" "2000 4000 24 13"
    contains "$(<said)" "left out branches"
}

@test "--breakdown's events come after the typed ones, and get counters before those of cache" {
    count --breakdown -e page-faults
    equal "$(weights)" "1 2000 4000 800 24 13"
    FAKE_PMU_COUNTERS=5 count --breakdown -e cache
    equal "$(field '.totals | keys | join(" ")')" \
        "branch-misses branches cycles instructions l1d-accesses l1d-misses l1i-misses"
}

@test "with no PMU --breakdown simulates, and is refused where that can't be done" {
    need_translator
    FAKE_PMU_CPU=no-pmu fake --breakdown -- true
    equal "$(field .source)" sim
    FAKE_PMU_CPU=no-pmu refused --breakdown --per-cpu
    contains "$output" "cannot count the events of --breakdown"
    FAKE_PMU_CPU=no-pmu FAKE_PMU_NO_MEMFD=1 refused --breakdown
    refused --breakdown --source=none
    contains "$output" "drop --breakdown"
}

@test "working sets and --fast choose the simulator, and named hardware counters refuse them" {
    for source in perf papi; do
        for option in --working-set --contention; do
            refused --source=$source $option
            contains "$output" "contention is in the measured figures already"
        done
        refused --source=$source --fast
        contains "$output" "--fast is a way to simulate"
    done
    need_translator
    for option in --working-set --contention --fast; do
        fake $option -- true
        equal "$(field .source)" sim
    done
}

@test "the Valgrind engine refuses what only the translator has" {
    for option in --breakdown --events=branch-misses --fast; do
        refused --sim-engine=valgrind $option
        contains "$output" "the valgrind engine cannot"
        contains "$output" "--sim-engine=translator"
    done
}
