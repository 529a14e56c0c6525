# For tests under the fake PMU, where a hardware event reads as the page faults times a weight.
# tests/fake-pmu/fake.h lists the settings, and cpus.c the weights.
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_perf_events
}

# fake ARG...: saves run.json, and what papitree said in the file `said`
fake() {
    timeout 240 "$FAKE_PMU" --json run.json "$@" 2>said
}

# count OPTION...: the same, for a parent with 200 page faults and a child with 500, plus start-up
count() {
    fake "$@" -- "$HAZARDS" pages 200 500
}

# refused OPTION...: papitree fails before the command starts, and says why in $output
refused() {
    run -125 timeout 60 "$FAKE_PMU" "$@" -- touch ran
    [[ ! -e ran ]]
}

# weights [COUNTS]: each count for each page fault, given that a fault stands for 4000 instructions
weights() {
    field "${1:-.totals} | (.instructions / 4000) as \$faults | [.[] / \$faults | round] | join(\" \")"
}

need_two_cpus() {
    taskset -c 0 true 2>/dev/null && taskset -c 1 true 2>/dev/null && return
    skip "CPUs 0 and 1 are not both available"
}

need_intel_tables() {
    [[ $(uname -m) == x86_64 ]] || skip "libpfm4 has x86's events only on x86"
}
