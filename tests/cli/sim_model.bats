#!/usr/bin/env bats
# The cpu model on real programs: each engine must tell it all that it needs. The expected figures
# follow from the formula in docs/model.md.
load helpers
load sim

OPERATIONS=200000

# kernel NAME KIB: with caches that 8 MiB far outgrows
kernel() {
    sim --sim-cache L1=32K:8,L2=256K:16,LLC=512K:16 -- "$KERNELS" "$1" "$2" $OPERATIONS >/dev/null
}

# each EVENT: its count for one operation of the last kernel
each() {
    field ".processes[1].own[\"$1\"] / $OPERATIONS"
}

@test "a forward chase is fetched ahead, and a random one waits for memory at every node" {
    for ENGINE in $(engines); do
        kernel chase-forward 8192
        near "$(each prefetched-lines)" 1 1
        between 0 "$(each l2-misses)" 0.01
        kernel chase-random 8192
        near "$(each llc-misses)" 1 2
        # Two hits, memory, and the second level of the TLB.
        between 255 "$(each memory-cost)" 275
    done
}

@test "independent misses cost an eighth of the latency, or more as they lie further apart" {
    local gap
    for ENGINE in $(engines); do
        kernel gather 16384
        between 30 "$(each memory-cost)" 50
        kernel probe 8192
        gap=$(each instructions)
        near "$(each memory-cost)" "(250 * $gap / 128)" 10
    done
}

@test "a prefetch instruction turns a miss into a prefetched line" {
    for ENGINE in $(engines); do
        kernel probe-prefetching 8192
        near "$(each l1d-accesses)" 1 3
        between 0.9 "$(each prefetched-lines)" 1
        between 0 "$(each l1d-misses)" 0.01
    done
}

@test "MADV_HUGEPAGE ends the page walks" {
    [[ -e /sys/kernel/mm/transparent_hugepage ]] || skip 'this kernel has no transparent huge pages'
    for ENGINE in $(engines); do
        kernel probe 32768
        near "$(each dtlb-misses)" 0.75 3
        kernel probe-huge-pages 32768
        between 0 "$(each dtlb-misses)" 0.001
    done
}

@test "two threads' counters in one line are sharing misses, and a few lines apart are none" {
    local OPERATIONS=20000000
    for ENGINE in $(engines); do
        kernel counters-in-one-line 16
        # At most one miss for 16 instructions, less those before the line is found.
        between "$(each instructions) / 16 / 4" "$(each sharing-misses)" "$(each instructions) / 16"
        kernel counters-apart 16
        between 0 "$(each sharing-misses)" 0.00001
    done
}

@test "a program that the run has used before is in the LLC, and so is what read has filled" {
    local hit_rates='[.processes[1:][].own | 1 - .["llc-misses"] / .["llc-accesses"]]'
    head -c 2M /dev/zero >zeroes
    for ENGINE in $(engines); do
        sim --sim-cache LLC=32M:16 --sim-only true -- sh -c '/bin/true; /bin/true; :'
        holds "$hit_rates | .[0] < 0.1 and .[1] > 0.5"
        # Of a buffer that outgrows L2, the end is what the kernel wrote last.
        sim --sim-cache L2=256K:16 -- "$CASES" read-then-sweep-end 2048 128 <zeroes
        between 0 "$(field '.processes[1].own | .["l2-misses"] + .["prefetched-lines"]')" 500
    done
}

@test "the size of the environment moves no line to another set" {
    local size
    # Each run has its stack 64 bytes further on than the last, so one of them meets the full set.
    for ((size = 0; size < 4096; size += 64)); do
        echo "PADDING='$(printf '%*s' $size '')' $KERNELS full-set-and-stack 64 20000"
    done >script
    local misses='[.processes[] | select(.parent > 0).own["l1d-misses"]]'
    for ENGINE in $(engines); do
        sim --sim-cache L1=32K:8 -- sh script >/dev/null
        holds "$misses | length == 64 and max < 1.1 * min"
    done
}

@test "the two engines agree on the costs to 2%, and on the misses behind them" {
    [[ $(engines | wc -l) == 2 ]] || skip 'this build has only one engine'
    local work event
    for work in 'chase-random 8192' 'chase-forward 8192' 'gather 16384' 'scan 8192' 'columns 4096'; do
        for ENGINE in translator valgrind; do
            kernel "${work% *}" "${work#* }"
            mv run.json $ENGINE.json
        done
        for event in memory-cost miss-cost l1d-misses; do
            event=".processes[1].own[\"$event\"]"
            near "$(field "$event" valgrind.json)" "$(field "$event" translator.json)" 2
        done
    done
}

@test "miss-cost is memory-cost less what the accesses would cost as hits" {
    for ENGINE in $(engines); do
        # No load of a scan is chained, so a hit costs 1.
        kernel scan 8192
        near "$(each miss-cost)" "($(each memory-cost) - $(each l1d-accesses))" 1
        kernel chase-random 16
        between 0 "$(each miss-cost)" "$(each memory-cost) / 20"
    done
}

# same_without FEATURE: the counts don't change when the model may not use that CPU feature
same_without() {
    grep -qiw "$1" /proc/cpuinfo || skip "this CPU has no $1"
    getconf GNU_LIBC_VERSION | awk -F '[ .]' '{ exit $3 < 33 }' || skip 'glibc cannot hide a feature'
    local feature
    for ENGINE in $(engines); do
        # Only papitree is to see the setting, and not the command.
        for feature in NONE "$1"; do
            GLIBC_TUNABLES=glibc.cpu.hwcaps=-$feature setarch -R "$PAPITREE" --sim-engine "$ENGINE" \
                --sim-only sim_cases -q --json "$feature.json" -- env -i "$CASES" sweep 2048 3
        done
        equal "$(field '.processes[0].execs[-1].own' "$1.json")" "$(field '.processes[0].execs[-1].own' NONE.json)"
        between 32768 "$(field '.processes[0].execs[-1].own["memory-cost"]' NONE.json)" 1e9
    done
}

@test "the model gives the same counts without AVX-512" {
    same_without AVX512F
}

@test "the model gives the same counts in plain C, without AVX2" {
    same_without AVX2
}
