#!/usr/bin/env bats
load helpers
load sim

CACHES=--sim-cache=L1=12K:3,L2=160K:10,LLC=1536K:12

# extra EVENT SAVED: how much more of an event run.json has than another run
extra() {
    echo $(($(field ".totals[\"$1\"]") - $(field ".totals[\"$1\"]" "$2")))
}

@test "a sweep misses every line of each level that it outgrows, and none of the others" {
    local kib expected name lines
    while read -r name kib expected; do
        sim "$CACHES" -- "$CASES" "$name" "$kib" 10
        mv run.json short.json
        sim "$CACHES" -- "$CASES" "$name" "$kib" 30
        lines=$((20 * kib * 1024 / 64))
        equal "$(extra l1d-accesses short.json)" "$lines"
        equal "$(for level in l1d l2 llc; do
            printf %s $((($(extra $level-misses short.json) + 20) / lines))
        done)" "$expected"
        holds '.totals | .["l2-accesses"] == .["l1d-misses"] and .["llc-accesses"] == .["l2-misses"]'
    done <<<'sweep 12 000
             sweep 16 100
             sweep 200 110
             sweep 2048 111
             sweep-high 200 110'
}

# cachegrind COMMAND...: prints its instructions, data accesses and L1d misses
cachegrind() {
    valgrind --tool=cachegrind --cache-sim=yes --D1=32768,8,64 --I1=32768,8,64 --LL=8388608,16,64 \
        --cachegrind-out-file=cachegrind.out "$@" >/dev/null 2>&1
    awk '/^summary:/ { print $2, $5 + $8, $6 + $9 }' cachegrind.out
}

@test "gzip and sort agree with Cachegrind: instructions to 0.5%, accesses and misses to 2%" {
    need_program valgrind
    local command instructions accesses misses
    awk 'BEGIN { for (x = 1; n++ < 50000;) print x = x * 16807 % 2147483647 }' >numbers
    for command in 'gzip -c' 'sort -n --parallel=1'; do
        read -ra command <<<"$command numbers"
        read -r instructions accesses misses < <(cachegrind "${command[@]}")
        sim --sim-cache L1=32K:8 -- "${command[@]}" >/dev/null
        near "$(field .totals.instructions)" "$instructions" 0.5
        near "$(field '.totals["l1d-accesses"]')" "$accesses" 2
        near "$(field '.totals["l1d-misses"]')" "$misses" 2
    done
}

@test "a forked child starts from zero, with its parent's lines still in the caches" {
    sim "$CACHES" -- "$CASES" sweep-then-fork 128 100
    near "$(field '.processes[1].own["l1d-accesses"]')" 204800 1
    near "$(field '.processes[1].own["l1d-misses"]')" 204800 1
    between 0 "$(field '.processes[1].own["l2-misses"]')" 500
}

@test "counts survive exec and SIGKILL" {
    sim "$CACHES" -- "$CASES" sweep-then-exec 128 500
    near "$(field '.processes[0].execs[0].own["l1d-misses"]')" 1024000 1
    between 100 "$(field '.processes[0].execs[1].own["l1d-misses"]')" 20000
    run -137 sim "$CACHES" -- "$CASES" sweep-then-die 128 500
    near "$(field '.processes[0].own["l1d-misses"]')" 1024000 1
}

@test "each thread is credited with its own accesses" {
    sim "$CACHES" -- "$CASES" sweep-in-thread 128 500
    between 100 "$(field '.processes[0].threads[0].own["l1d-misses"]')" 20000
    near "$(field '.processes[0].threads[1].own["l1d-misses"]')" 1024000 1
}

@test "a loop without accesses or system calls still publishes its counts" {
    run -137 sim -I 10 -- "$CASES" spin-until-killed
    holds '.totals.instructions > 1000000'
    holds '([.intervals[].totals.instructions] | add) == .totals.instructions'
}

@test "-e picks simulated events by any of their names" {
    sim -e ' papi_tot_ins,L1-dcache-load-misses,cache,' -- true
    holds '.totals | .papi_tot_ins == .instructions and .["L1-dcache-load-misses"] == .["l1d-misses"]'
    holds '.totals.instructions > 10000'
}

@test "what the simulator cannot do is refused with the reason, before the command starts" {
    local options reason
    while IFS='|' read -r options reason; do
        read -ra options <<<"$options"
        run -125 sim "${options[@]}" -- touch ran
        contains "$output" "$reason"
    done <<<"-e cache,page-faults|cannot simulate the event 'page-faults'
             --domain=all|only user mode
             --sim-cache L1=32K:7|whole number of sets
             --stacks -e instructions|samples only misses"
    [[ ! -e ran ]]
}

@test "without its simulator papitree says what is missing" {
    mkdir -p far/away
    cp "$PAPITREE" far/away
    SIMULATOR=far/away/papitree run -125 sim -- true
    contains "$output" 'is not installed'
}

@test "--sim-only simulates the matching programs at any depth, and keeps the other rows" {
    sim --sim-only 'sim_c*' --sim-only '*/sort' -- \
        sh -c "sh -c '$CASES sweep 64 10; :'; cat /dev/null; sort /dev/null; :"
    equal "$(field '[.processes[].execs[-1].own.instructions != null]')" '[false,false,true,false,true]'
    holds '.processes[3].cpu_ns > 0 and .notices == []'
}
