#!/usr/bin/env bats
# papitree_region.h. tests/workloads/regions.c explains the steps.
# shellcheck disable=SC2154,SC2016
load hazards

REGIONS=$WORKLOADS/regions

teardown() {
    touch "$BATS_TEST_TMPDIR/go"
}

# rows [PROCESS]: each region as NAME*CALLS
rows() {
    field "[.processes[${1:-0}].regions[]? | \"\(.name)*\(.calls)\"] | join(\" \")"
}

# has_faults PROCESS NAME COUNT
has_faults() {
    between "$3 - 5" "$(field ".processes[$1].regions[] | select(.name == \"$2\").own[\"page-faults\"]")" "$3 + 5"
}

region_notices() {
    field '[.notices[] | select(contains("region"))] | join("; ")'
}

@test "a region that touches N fresh pages has N faults, nested and repeated" {
    need_perf_events
    for source in perf papi; do
        traced "$source" -e page-faults -- "$REGIONS" 500 +solve 100 repeat=3 +step 200 -step 'done' -solve \
            700 +step 40 -step +empty -empty
        equal "$(rows)" 'solve*1 solve/step*3 step*1 empty*1'
        has_faults 0 solve 700
        has_faults 0 solve/step 600
        has_faults 0 step 40
        has_faults 0 empty 0
        equal "$(region_notices)" ''
    done
}

@test "a simulated region that makes N loads has N accesses" {
    need_sim
    traced sim -- "$REGIONS" loads=300000 +few loads=100000 -few +many loads=500000 -many
    equal "$(rows)" 'few*1 many*1'
    near "$(field '.processes[0].regions[0].own["l1d-accesses"]')" 100000 2
    near "$(field '.processes[0].regions[1].own["l1d-accesses"]')" 500000 2
}

@test "a thread's regions are its own, and add up in its process's rows" {
    for source in $(sources); do
        traced "$source" -- "$REGIONS" +main repeat=2 thread block +work 300 -work 'done' 'done' -main
        equal "$source $(rows)" "$source main*1 work*2"
        [[ $source != perf ]] || has_faults 0 work 600
        [[ $source != perf ]] || between 0 "$(field '.processes[0].regions[0].own["page-faults"]')" 50
    done
}

@test "a forked child starts inside its creator's regions, and has rows only if it uses them" {
    for source in $(sources); do
        traced "$source" -- sh -c "$REGIONS fork +own 100 -own done +outer fork 9 +inner 200 -inner done \
            fork 300 -outer done fork exec done -outer; :"
        equal "$(rows 1), $(rows 2), $(rows 3), $(rows 4), $(rows 5)" \
            'outer*1, own*1, outer*1 outer/inner*1, outer*1, '
        equal "$(region_notices)" ''
        [[ $source != perf ]] || has_faults 3 outer/inner 200
    done
}

@test "an end without a begin, and a begin without an end, each get a notice" {
    need_perf_events
    traced perf -- "$REGIONS" -never +outer +left 100 -outer 100 +last 50 exec
    equal "$(rows)" 'outer*1 outer/left*1 last*1'
    has_faults 0 outer/left 100
    contains "$(region_notices)" "region 'never' in regions was ended without a begin"
    contains "$(region_notices)" "region 'outer/left' in regions has no end"
    contains "$(region_notices)" "region 'last' in regions has no end"
}

@test "past the limits on depth, names and length, the outer regions stay right" {
    need_perf_events
    traced perf -- "$REGIONS" +all repeat=100 +r 'done' 100 repeat=100 -r 'done' -all 100
    equal "$(field '.processes[0].regions | length')" 32
    has_faults 0 all 100
    equal "$(region_notices)" 'a process has regions nested deeper than 32; the rest count only in the regions around them'

    mapfile -t steps < <(seq 1005 | sed 's/.*/+n&\n-n&/')
    traced perf -- "$REGIONS" "${steps[@]}" +n1 -n1
    equal "$(field '.processes[0].regions | [length, .[0].calls]')" '[1000,2]'
    contains "$(region_notices)" 'more names of regions than 1000'

    long=$(printf 'é%.0s' {1..200})
    traced perf -- "$REGIONS" "+$long" "-$long" + -
    equal "$(field '.processes[0].regions | map(.name) | [(.[0] | length), .[1]]')" '[127,"(unnamed)"]'
}

@test "the program's handlers, mask, pending signals and errno are as without regions" {
    for setup in '' block catch=23 'catch=23 catch=28' 'block raise=23' 'catch=23 raise=23 block'; do
        read -ra steps <<<"$setup"
        expected=$("$REGIONS" "${steps[@]}" state)
        equal "$setup: $("$REGIONS" "${steps[@]}" +a -a state)" "$setup: $expected"
        for source in $(SOURCES='perf sim' sources); do
            equal "$setup, $source: $(traced "$source" -- "$REGIONS" "${steps[@]}" +a -a state) $(rows)" \
                "$setup, $source: $expected a*1"
        done
    done
}

@test "a daemon's open region counts until it is let go, and it goes on unharmed" {
    for source in $(sources); do
        rm -f ready go state
        traced "$source" -- sh -c "$REGIONS +serve 300 wait -serve +later -later state >state 2>&1 3>&- &
            until [ -e ready ]; do sleep 0.05; done"
        equal "$(field '[.processes[].regions[]?.name]') $(region_notices)" '["serve"] '
        [[ $source != perf ]] || between 300 "$(field '.processes[].regions[]?.own["page-faults"]')" 310
        touch go
        eventually test -s state
        equal "$(<state)" 'caught=0 pending=00 blocked=00 errno=0'
    done
}

@test "without papitree, a million regions make no system call after the first" {
    need_program strace
    strace -o few "$REGIONS" +a -a
    strace -o many "$REGIONS" repeat=1000000 +a -a 'done'
    equal "$(wc -l <many) $(grep -c rt_tgsigqueueinfo many)" "$(wc -l <few) 1"
}

@test "the header is all that strict C89 and C++ need" {
    cp "$ROOT/include/papitree_region.h" .
    echo '#include "papitree_region.h"
        int main(void) { papitree_region_begin("a"); papitree_region_end("a"); return 0; }' >user.c
    for compiler in 'gcc -std=c89' 'gcc -O2 -fPIC -static' 'clang -O2 -std=c11' 'g++ -xc++ -Wold-style-cast' \
        'clang++ -xc++ -O2 -std=c++20'; do
        command -v "${compiler%% *}" >/dev/null || continue
        $compiler -pedantic -Wall -Wextra -Wshadow -Wconversion -Werror -o user user.c
        traced none -- ./user
        equal "$compiler: $(rows)" "$compiler: a*1"
    done
    gcc -DPAPITREE_NO_REGIONS -Wall -Wextra -Werror -o user user.c
    traced none -- ./user
    equal "$(rows)" ''
}

@test "the manual's example has the rows that it shows" {
    need_perf_events
    sed -n '/^```c$/,/^```$/ { /^```/!p }' "$ROOT/docs/regions.md" >benchmark.c
    gcc -O2 -idirafter "$ROOT/include" -o benchmark benchmark.c
    traced perf -- ./benchmark
    equal "$(rows)" 'solve*1 solve/fill*10'
    (($(getconf PAGESIZE) != 4096)) || has_faults 0 solve/fill 990
}
