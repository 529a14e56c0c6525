#!/usr/bin/env bats
# --fast, against the exact run of the same work.
# shellcheck disable=SC2016
load helpers
load sim
load translator

MIXTURE=$WORKLOADS/mixture
REGIONS=$WORKLOADS/regions
CACHES=(--sim-cache 'L1=32K:8,L2=256K:8,LLC=8M:16')

# both [OPTION]... -- COMMAND...: leaves the fast run in run.json, with the exact one as .exact
both() {
    local printed
    printed=$(sim "${CACHES[@]}" "$@")
    mv run.json exact.json
    equal "$(sim "${CACHES[@]}" --fast "$@")" "$printed"
    jq --slurpfile exact exact.json '.exact = $exact[0]' run.json >both.json
    mv both.json run.json
}

# child_is_covered EVENT...: its error holds the exact figure, and is under a third of that
child_is_covered() {
    local event exact error
    for event; do
        exact=$(field ".exact.processes[1].own[\"$event\"]")
        error=$(field ".processes[1].status[\"$event\"].error")
        between 1 "$error" "$exact / 3"
        between "$exact - $error" "$(field ".processes[1].own[\"$event\"]")" "$exact + $error"
    done
}

@test "instructions and accesses stay exact, with strings, prefetches, masks, faults and JIT code" {
    local model event
    for model in cpu lru; do
        both --sim-model $model -- "$MIXTURE" special
        holds '.processes[1].status["l1d-misses"] | .state == "estimated" and .coverage < 0.6'
        for event in instructions l1d-accesses; do
            equal "$(field ".processes[1].own[\"$event\"]")" "$(field ".exact.processes[1].own[\"$event\"]")"
            holds ".processes[1].status[\"$event\"] == null"
        done
    done
}

@test "a short process is simulated whole, and has no error" {
    both -- "$REGIONS" loads=100000
    holds '.processes[0].status | . == null or . == {}'
    holds '(.totals["memory-cost"] / .exact.totals["memory-cost"] - 1 | fabs) < 0.02'
}

@test "the errors cover the exact figures, for memory that was first touched in a gap" {
    both -- "$MIXTURE" walks
    child_is_covered l1d-misses l2-misses memory-cost miss-cost
    holds '.processes[1].status["l1d-misses"].coverage < 0.5'
    # All of it fits in the LLC, where the kernel has put it.
    between 0 "$(field '.processes[1].own["llc-misses"]')" 20000
}

@test "the breakdown is estimated too, but system calls are exact and the parts add up" {
    both --breakdown -- "$MIXTURE" walks
    child_is_covered estimated-cycles work-cost branches
    holds '.processes[1].own["system-calls"] == .exact.processes[1].own["system-calls"]'
    holds '.totals | .["estimated-cycles"] ==
        .["work-cost"] + .["miss-cost"] + .["branch-cost"] + .["code-cost"] + .["kernel-cost"]'
}

@test "samples stand for the gaps too, and keep their callers and their data across them" {
    sim "${CACHES[@]}" --fast --data -e l1d-misses --folded stacks.txt -- "$MIXTURE" walks
    local total early late
    total=$(field '.processes[1].own["l1d-misses"]')
    early=$(awk '/main;walks;early;walk / { sum += $NF } END { print sum }' stacks.txt)
    late=$(awk '/main;walks;late;walk / { sum += $NF } END { print sum }' stacks.txt)
    between "0.15 * $total" "$early" "0.35 * $total"
    between "0.6 * $total" "$late" "0.9 * $total"
    contains "$("$PAPITREE" --load run.json --data)" 'make_table'
}

@test "a region has its own counts, and not the rates of the work before it" {
    both -- "$MIXTURE" region
    local filter='.processes[1].regions[0].own["l1d-misses"]'
    between 100000 "$(field ".exact$filter")" 200000
    between "0.98 * $(field ".exact$filter")" "$(field "$filter")" "1.02 * $(field ".exact$filter")"
}

@test "threads whose windows are at different times still show their false sharing" {
    sim --fast -- "$MIXTURE" sharing
    holds '.processes[1].status["sharing-misses"].coverage < 0.6'
    holds '.processes[1].own | .["miss-cost"] > .["memory-cost"] / 2 and .["sharing-misses"] > 1e5'
}

@test "threads change form at any moment, under faults and signals, and compute the same" {
    local place toggler
    for place in high writable; do
        "$PAPITREE" --source=sim --paused -- "$WORKLOADS/random_code" faults $place 3001 40 \
            >toggled 2>paused &
        toggler=$!
        while [[ ! -s paused && -d /proc/$toggler ]]; do sleep 0.01; done
        while kill -USR2 $toggler 2>/dev/null; do sleep 0.003; done
        wait $toggler
        lacks "$(<paused)" "left the simulator"
        rm paused
        equal "$(<toggled)" "$("$WORKLOADS/random_code" faults $place 3001 40)"
    done
}

@test "a limit warns if the error could decide it, and only then" {
    sim --fast -- "$MIXTURE" walks
    run -0 "$PAPITREE" --compare run.json run.json --fail-above memory-cost=1%
    contains "$output" 'the error of --fast could decide this limit'
    run -0 "$PAPITREE" --compare run.json run.json --fail-above memory-cost=200%,instructions=1%
    lacks "$output" 'could decide'
}
