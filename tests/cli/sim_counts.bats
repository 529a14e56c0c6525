#!/usr/bin/env bats
load helpers
load sim

CACHES=--sim-cache=L1=12K:3,L2=160K:10,LLC=1536K:12

# Under lru, address randomisation moves lines between sets.
sim_unrandomised() {
    setarch -R "$PAPITREE" --sim-engine "$ENGINE" -q --json run.json "$@"
}

# extra EVENT SAVED: how much more of an event run.json has than another run
extra() {
    echo $(($(field ".totals[\"$1\"]") - $(field ".totals[\"$1\"]" "$2")))
}

@test "under lru a sweep misses every line of each level that it outgrows, and none of the others" {
    local name kib levels_missed level lines missed
    for ENGINE in $(engines); do
        while read -r name kib levels_missed; do
            sim_unrandomised --sim-model lru "$CACHES" -- "$CASES" "$name" "$kib" 10
            mv run.json short.json
            sim_unrandomised --sim-model lru "$CACHES" -- "$CASES" "$name" "$kib" 30
            lines=$((20 * kib * 1024 / 64))
            equal "$(extra l1d-accesses short.json)" "$lines"
            for level in l1d l2 llc; do
                missed=$((levels_missed-- > 0 ? lines : 0))
                between $((missed - 20)) "$(extra $level-misses short.json)" $((missed + 20))
            done
            holds '.totals | .["l2-accesses"] == .["l1d-misses"] and .["llc-accesses"] == .["l2-misses"]'
        done <<<'sweep 12 0
                 sweep 16 1
                 sweep 200 2
                 sweep 2048 3
                 sweep-high 200 2'
    done
}

# cachegrind COMMAND...: prints its instructions, data accesses and L1d misses
cachegrind() {
    valgrind --tool=cachegrind --cache-sim=yes --D1=32768,8,64 --I1=32768,8,64 --LL=8388608,16,64 \
        --cachegrind-out-file=cachegrind.out "$@" >/dev/null 2>&1
    awk '/^summary:/ { print $2, $5 + $8, $6 + $9 }' cachegrind.out
}

@test "gzip and sort agree with Cachegrind: instructions to 0.5%, accesses and misses to 2%" {
    need_program valgrind
    local command instructions accesses misses chase
    awk 'BEGIN { for (x = 1; n++ < 20000;) print x = x * 16807 % 2147483647 }' >numbers
    # Valgrind shows a plainer CPU, for which glibc picks other string functions.
    export GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-RTM
    for ENGINE in $(engines); do
        # By default Valgrind also counts a few instructions that a branch has skipped.
        chase=$([[ $ENGINE == valgrind ]] && echo yes || echo no)
        for command in 'gzip -c' 'sort -n --parallel=1'; do
            read -ra command <<<"$command numbers"
            read -r instructions accesses misses < <(cachegrind "--vex-guest-chase=$chase" "${command[@]}")
            sim --sim-model lru --sim-cache L1=32K:8 -- "${command[@]}" >/dev/null
            near "$(field .totals.instructions)" "$instructions" 0.5
            near "$(field '.totals["l1d-accesses"]')" "$accesses" 2
            near "$(field '.totals["l1d-misses"]')" "$misses" 2
        done
    done
}

@test "a forked child starts from zero, with its parent's lines still in the caches" {
    for ENGINE in $(engines); do
        sim "$CACHES" -- "$CASES" sweep-then-fork 128 100
        near "$(field '.processes[1].own["l1d-accesses"]')" 204800 1
        near "$(field '.processes[1].own["l1d-misses"]')" 204800 1
        between 0 "$(field '.processes[1].own | .["l2-misses"] + .["prefetched-lines"]')" 500
    done
}

@test "counts survive exec and SIGKILL" {
    for ENGINE in $(engines); do
        sim "$CACHES" -- "$CASES" sweep-then-exec 128 500
        near "$(field '.processes[0].execs[0].own["l1d-misses"]')" 1024000 1
        between 100 "$(field '.processes[0].execs[1].own["l1d-misses"]')" 20000
        run -137 sim "$CACHES" -- "$CASES" sweep-then-die 128 500
        near "$(field '.processes[0].own["l1d-misses"]')" 1024000 1
    done
}

@test "each thread is credited with its own accesses" {
    for ENGINE in $(engines); do
        sim "$CACHES" -- "$CASES" sweep-in-thread 128 500
        between 100 "$(field '.processes[0].threads[0].own["l1d-misses"]')" 20000
        near "$(field '.processes[0].threads[1].own["l1d-misses"]')" 1024000 1
    done
}

@test "a loop without accesses or system calls still publishes its counts" {
    for ENGINE in $(engines); do
        run -137 sim -I 10 -- "$CASES" spin-until-killed
        holds '.totals.instructions > 1000000'
        holds '([.intervals[].totals.instructions] | add) == .totals.instructions'
    done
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
             --sim-engine qemu|no simulator engine 'qemu'
             --sim-model fifo|no cache model 'fifo'
             --sim-model lru -e memory-cost|--sim-model=cpu
             --stacks -e instructions|samples only misses"
    [[ ! -e ran ]]
}

@test "--sim-only simulates the matching programs at any depth, and keeps the other rows" {
    for ENGINE in $(engines); do
        sim --sim-only 'sim_c*' --sim-only '*/sort' -- \
            sh -c "sh -c '$CASES sweep 64 10; :'; cat /dev/null; sort /dev/null; :"
        equal "$(field '[.processes[].execs[-1].own.instructions != null]')" '[false,false,true,false,true]'
        holds '.processes[3].cpu_ns > 0 and .notices == []'
    done
}

@test "a --sim-only that matches nothing gets a notice, which names only that glob" {
    sim --sim-only cat --sim-only 'dog*' -- sh -c 'cat /dev/null; :'
    equal "$(field '.notices | length')" 1
    contains "$(field '.notices[0]')" "no program matched --sim-only 'dog*':"
}

@test "a run records its engine and model, which may be typed in any letter case" {
    local engine
    for engine in $(engines); do
        sim --sim-engine " ${engine^^} " --sim-model Lru -- true
        equal "$(field '[.sim_engine, .sim_model, (.totals | length)]')" "[\"$engine\",\"lru\",7]"
    done
    sim -- true
    equal "$(field '[.sim_engine, .sim_model, (.totals | length)]')" "[\"$(engines | head -n 1)\",\"cpu\",13]"
}

@test "--stacks samples the cost of misses, or else the whole cost, or else the first miss event" {
    sim --stacks -- true
    equal "$(field .sampled_event)" miss-cost
    sim --stacks -e llc-misses,memory-cost -- true
    equal "$(field .sampled_event)" memory-cost
    sim --stacks -e instructions,l2-misses,l1d-misses -- true
    equal "$(field .sampled_event)" l2-misses
}
