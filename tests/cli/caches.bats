#!/usr/bin/env bats
# Working sets, other cache sizes from one run, and processes that share caches and lines.
# shellcheck disable=SC2034
load helpers
load sim
load made_runs

NEIGHBOURS=$WORKLOADS/neighbours
SMALL=L1=32K:8,L2=512K:8,LLC=4M:16

# ratio EVENT: beside others over alone, for all but the first process
ratio() {
    field "[.processes[1:][] | [.beside_others[\"$1\"], .own[\"$1\"]]] | transpose | map(add) | .[0] / .[1]"
}

# hit_rate LEVEL FILE: in percent
hit_rate() {
    field ".totals | 100 - 100 * .[\"$1-misses\"] / .[\"$1-accesses\"]" "$2"
}

@test "a ring's working set is its size, and a cache just short of that misses at every step" {
    local kib model
    for ENGINE in $(engines); do
        for model in cpu lru; do
            for kib in 256 1400 9000; do
                sim --sim-model=$model --working-set -- "$NEIGHBOURS" in-turn 1 $kib 12
                between "$kib * 1024" "$(field '.processes[1].working_set.bytes')" "$kib * 1024 * 1.3"
                # Shuffling it adds up to three more fills for each line.
                between "$kib * 16 * 11" "$(field "[.processes[1].working_set.curve[] |
                    select(.bytes < $kib * 1024 * 0.95)][-1].lines")" "$kib * 16 * 16"
            done
        done
    done
}

@test "--working-set changes no count, and a plain run has no curves" {
    sim --sim-cache "$SMALL" -- "$NEIGHBOURS" in-turn 1 1024 5
    holds 'all(.processes[]; .working_set == null)'
    local plain
    plain=$(field '.processes[1].own["l2-misses"]')
    sim --sim-cache "$SMALL" --working-set -- "$NEIGHBOURS" in-turn 1 1024 5
    near "$(field '.processes[1].own["l2-misses"]')" "$plain" 0.1
}

@test "the text has the working set and the curve of a ring of 3 MiB" {
    run -0 "$PAPITREE" --working-set -- "$NEIGHBOURS" in-turn 1 3000 30
    contains "$output" 'WORKING SET'
    # 64 KiB to 2 MiB miss every step, and 4 MiB to 1 GiB none.
    LC_ALL=C run -0 "$PAPITREE" --working-set -- "$NEIGHBOURS" in-turn 1 3000 30
    [[ $output =~ 3\.0\ MiB\ +[0-9.]+M\ +######_________\ +neighbours ]]
}

@test "another L2 or LLC from the curve is within 3 points of a second run, and marked as an estimate" {
    local caches level work=("$KERNELS" chase-random 8192 1000000)
    sim --sim-cache "$SMALL" --working-set -- "${work[@]}"
    mv run.json first.json
    for caches in L2=128K,LLC=2M L2=2M,LLC=16M; do
        sim --sim-cache "L1=32K:8,$caches" -- "${work[@]}"
        "$PAPITREE" --load first.json --sim-cache $caches -q --json estimate.json
        for level in l2 llc; do
            between -3 "$(hit_rate $level estimate.json) - $(hit_rate $level run.json)" 3
        done
        near "$(field '.totals["miss-cost"]' estimate.json)" "$(field '.totals["miss-cost"]')" 15
        holds '.processes[0].status | .["llc-misses"].state == "estimated" and .instructions == null' estimate.json
    done
    run -0 "$PAPITREE" --load first.json --sim-cache ' llc = 96m '
    contains "$output" 'LLC=96M:16'
    contains "$output" 'Estimated from the miss curves'
}

@test "what a curve cannot give is refused with the reason" {
    sim --working-set -- true
    run -125 "$PAPITREE" --load run.json --sim-cache L1=16K
    contains "$output" 'not another L1'
    run -125 "$PAPITREE" --load run.json --sim-cache L2=32K
    contains "$output" 'starts at 64K'

    local option
    sim -- true
    made_run measured.json 'build | run'
    for option in --working-set --contention --sim-cache=LLC=96M; do
        run -125 "$PAPITREE" --load run.json $option
        contains "$output" 'saved without miss curves'
        run -125 "$PAPITREE" --load measured.json $option
        contains "$output" 'contention is in the measured figures already'
    done
    run -125 "$PAPITREE" --source=perf --contention -- true
    contains "$output" 'contention is in the measured figures already'
}

@test "four rings in a relay on one CPU lose their L2, and the same rings in turn lose nothing" {
    sim --sim-cache "$SMALL" --contention -- "$NEIGHBOURS" relay 4 256 200
    # A step from the LLC costs 50 cycles, and one from L2 10.
    between 2 "$(ratio miss-cost)" 5.5
    holds 'all(.processes[1:][]; .turns >= 100 and .pinned_cpu != null)'
    run -0 "$PAPITREE" --load run.json --contention
    contains "$output" 'loses lines from the L2 of CPU'
    # The prefetcher fetches a third of so small a ring ahead.
    [[ ${output//$'\n'/ } =~ its\ L2\ hit\ rate\ falls\ from\ \>?99\.[0-9]%\ to\ [23][0-9]\. ]]
    sim --sim-cache "$SMALL" --contention -- "$NEIGHBOURS" in-turn 4 256 200
    between 1 "$(ratio miss-cost)" 1.1
    # Turns outside the window don't count.
    sim --working-set --paused -- "$NEIGHBOURS" relay 2 64 200
    holds 'all(.processes[]; .turns == 0 and .working_set == null)'
}

# rings START_MS...: made-up processes that each walk a ring of MIB (20) mebibytes 100 times in
# 100 ms, on a host with CPUS (4) and LLCS (1). FILTER changes the run.
rings() {
    # shellcheck disable=SC2016
    made_run run.json '($mib * 16384) as $lines | (100 * $lines) as $steps |
        [$starts | splits(" ") | tonumber as $start |
         process(0; ["ring"]; {instructions: (3 * $steps), "l2-accesses": $steps, "l2-misses": $steps,
                               "llc-accesses": $steps, "llc-misses": 0, "miss-cost": (50 * $steps)})
         | during($start; $start + 100) | .simulator_rss_kib = 38000
         | .working_set = {bytes: (64 * $lines), curve: [
             {bytes: (64 * $lines - 64), misses: $steps, lines: $steps, llc_cost: (150 * $steps)},
             {bytes: (64 * $lines), misses: 0, lines: $lines}]}]
        | .[0].parent = null | run | simulated | .host_cpus = $cpus | .host_llcs = $llcs'" | ${FILTER:-.}" \
        --argjson llcs "${LLCS:-1}" --argjson cpus "${CPUS:-4}" --argjson mib "${MIB:-20}" --arg starts "$*"
}

# The percentage of its accesses to the LLC that each ring misses beside the others.
shared_misses() {
    "$PAPITREE" -q --contention --json shared.json --load "$@"
    field '[.processes[] | select(.working_set) |
        .beside_others["llc-misses"] / .own["llc-accesses"] * 100 | round]' shared.json
}

@test "rings that outgrow the LLC together miss it for as long as they overlap" {
    rings 0 75 500
    equal "$(shared_misses run.json)" '[25,25,0]'
    run -0 "$PAPITREE" --load run.json --contention
    contains "$output" 'ring (100) loses lines from the LLC, most of all to ring (101), which holds 16.0 MiB'
    contains "$output" 'Only 1 job like ring (100), of 20.0 MiB, fits the 32.0 MiB LLC; 2 ran at once, on 4 CPUs.'
    run -0 "$PAPITREE" --load run.json --contention --sim-cache LLC=64M
    contains "$output" 'No process loses much'
    contains "$output" 'Up to 3 jobs'
    LLCS=2 rings 0 75 500
    run -0 "$PAPITREE" --load run.json --contention
    contains "$output" 'No process loses much'
}

@test "only the overlap within the counted window matters" {
    FILTER='.windows = [{start_ns: 50000000, end_ns: 100000000}]' rings 0 75
    equal "$(shared_misses run.json)" '[50,100]'
}

@test "jobs that wait for a CPU evict each other once in a time slice, and not at every lap" {
    local starts
    read -ra starts < <(printf '0 %.0s' {1..48} && echo)
    MIB=1 CPUS=48 rings "${starts[@]}"
    equal "$(shared_misses run.json | jq -c unique)" '[100]'
    # A lap takes 16,384 steps of 51.5 cycles, and a slice 10 million.
    MIB=1 CPUS=2 rings "${starts[@]}"
    equal "$(shared_misses run.json | jq -c unique)" '[8]'
}

@test "ranks share the LLC of their own host only" {
    local rank hosts=(a a b)
    for rank in 0 1 2; do
        FILTER=".rank = $rank | .host = \"${hosts[rank]}\"" rings 0
        mv run.json rank$rank.json
    done
    equal "$(shared_misses rank?.json)" '[100,100,0]'
}

@test "a curve has all of a process's threads and execs, and only the counted window" {
    local misses='.processes[0].working_set.curve[] | select(.bytes == 128 * 1024).misses'
    seq 40000 >text
    for ENGINE in $(engines); do
        sim --working-set --sim-cache L1=32K:8,L2=128K:8 -- sh -c 'exec "$@"' sh xz -T2 --block-size=64K -1 -c text >/dev/null
        holds '.processes[0] | (.threads | length) > 2'
        near "$(field "$misses")" "$(field '.totals | .["l2-misses"] - .["sharing-misses"]')" 20
    done
    ENGINE=
    # shellcheck disable=SC2016
    sim --working-set --paused -- sh -c '"$0" in-turn 1 4096 3; kill -USR2 $PPID; sleep 1; "$0" in-turn 1 1024 3' "$NEIGHBOURS"
    between '1024 * 1024' "$(field '[.processes[].working_set.bytes] | max')" '1024 * 1024 * 1.3'
}

@test "the plain report points to --contention only if processes that overlapped outgrow the LLC" {
    rings 0 75
    run -0 "$PAPITREE" --load run.json
    contains "$output" 'each given the whole 32.0 MiB LLC; --contention'
    rings 0 100
    run -0 "$PAPITREE" --load run.json
    lacks "$output" --contention
    run -0 "$PAPITREE" --source=sim --sim-cache LLC=8M -- "$NEIGHBOURS" together 2 8192 30
    contains "$output" 'each given the whole 8.0 MiB LLC; --contention'
}

@test "two processes on one line have the sharing misses of two threads, however they came by it" {
    need_translator
    local how threads
    sim -- "$WORKLOADS/shared_line" threads 8
    threads=$(field '.totals["sharing-misses"]')
    between 500000 "$threads" 20000000
    for how in fork file segment; do
        sim -- "$WORKLOADS/shared_line" $how 8
        between "$threads / 2" "$(field '.totals["sharing-misses"]')" "$threads * 2"
    done
}

@test "processes share a line under either engine, but not lines that are apart or in separate mappings" {
    for ENGINE in $(engines); do
        sim -- "$WORKLOADS/shared_line" file 0
        holds 'all(.processes[].own["sharing-misses"]; . > 250000)'
        # The workers also look at each other's progress, 2,000 times.
        sim -- "$WORKLOADS/shared_line" fork 256
        between 0 "$(field '.totals["sharing-misses"]')" 4000
        sim -- "$WORKLOADS/shared_line" separate 8
        between 0 "$(field '.totals["sharing-misses"]')" 4000
    done
}

@test "--data names the lines of both processes in false sharing, and calls true sharing no such thing" {
    need_translator
    local how
    for how in fork file segment; do
        sim --data -- "$WORKLOADS/shared_line" $how 8
        equal "$(field '[.processes[].data[0].cause | .kind, .writers[].function] | join(" ")')" \
            'false-sharing count_requests count_replies false-sharing count_replies count_requests'
    done
    sim --data -- "$WORKLOADS/shared_line" fork 0
    holds 'all(.processes[].data[0].cause.kind; . != "false-sharing")'
}
