#!/usr/bin/env bats
# Functions by counting, under the translator. call_shapes.c spends whole units of 10,000 instructions.
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_translator
}

# count_shapes MODE [OPTION...]
count_shapes() {
    "$PAPITREE" --source=sim --stacks "${@:2}" --json run.json -o report.txt -- "$WORKLOADS/call_shapes" "$1"
}

# of FUNCTION FILTER: a part of its entry in process number $PROCESS, by default the first
of() {
    field ".processes[${PROCESS:-0}].functions[] | select(.function == \"$1\") | $2"
}

# has FUNCTION CALLS OWN TOTAL, the last two in units
has() {
    equal "$1: $(of "$1" '[.calls, (.own, .total | .instructions / 10000 | floor)] | join(" ")')" "$1: ${*:2}"
}

callers_of() {
    field ".processes[0].functions as \$all | \$all[] | select(.function == \"$1\")
        | [.callers[] | \"\(\$all[.function].function) \(.calls)\"] | sort | join(\", \")"
}

add_up() {
    holds 'all(.processes[]; . as $p | all(.own | keys[];
        . as $event | $p.own[$event] == ([$p.functions[].own[$event]] | add)))'
}

@test "a function has its own instructions, its callees' and its calls, of which a tail call is one" {
    count_shapes calls
    has leaf 200 200 200
    has jumper 100 200 300
    has middle 100 300 700
    has calls 1 0 700
    equal "$(callers_of leaf)" 'jumper 100, middle 100'
    add_up
}

@test "a recursive function counts once in its own total" {
    count_shapes recursion
    has even 101 101 301
    has odd 100 200 300
    has recursion 1 0 302
    count_shapes depths
    equal "$(callers_of digger)" 'depths 1, digger 100000'
    has calls 1 0 700
}

@test "longjmp and exceptions end the calls that they leave" {
    count_shapes longjmps
    near "$(of catcher .own.instructions)" 5000000 0.1
    near "$(of catcher .total.instructions)" 6000000 0.5
    near "$(of passer .total.instructions)" 1000000 2
    need_program c++
    cat >throws.cc <<'END'
#define APART extern "C" __attribute__((noinline))
APART void spend() { for (long i = 5000000; i--;) __asm__ volatile(""); }
APART void thrower() { throw 1; }
APART void passer() { thrower(); __asm__ volatile(""); }
int main() { try { passer(); } catch (int) { spend(); } }
END
    c++ -O1 -o throws throws.cc
    "$PAPITREE" -q --source=sim --stacks --json run.json -- ./throws
    equal "$(callers_of spend)" 'main 1'
    between 1000 "$(of passer .total.instructions)" 1000000
}

@test "a signal's handler is called by what it interrupts, even on a higher stack" {
    count_shapes signals
    has handler 100 200 300
    near "$(of interrupted .total.instructions)" 8000000 0.5
    near "$(of signals .total.instructions)" 8000000 0.5
    add_up
}

@test "threads add up, though they never return" {
    count_shapes threads
    has middle 300 900 2100
    near "$(of worker .total.instructions)" 21000000 0.1
}

@test "the child of a fork starts from zero, under its parent's callers" {
    count_shapes forks
    has leaf 1 1 1
    PROCESS=1 has leaf 200 200 200
    PROCESS=1 has main 0 0 700
    add_up
}

@test "a process that is killed keeps its functions, and one that leaves has them marked partial" {
    run count_shapes killed
    has middle 100 300 700
    near "$(of main .total.instructions)" 7000000 0.1
    count_shapes leaves
    has middle 100 300 700
    equal "$(of middle .status.instructions.state)" partial
}

@test "generated code is counted under its perf map's name" {
    count_shapes generated
    rm -f "/tmp/perf-$(field '.processes[0].pid').map"
    has compiled_loop 1 100 100
}

@test "a library that takes the place of an unloaded one doesn't take its counts" {
    need_program cc
    for name in first second; do
        echo "void $name(void) { for (long i = 500000; i--;) __asm__ volatile(\"\"); }" |
            cc -O1 -shared -fPIC -o $name.so -x c -
    done
    count_shapes plugins
    equal "$(of first .calls) $(of second .calls)" '1 1'
}

@test "a call through the PLT is the caller's own, even the one that binds it" {
    count_shapes mallocs
    holds '.processes[0].functions as $all | any($all[] | select(.function | test("malloc$"));
        [.callers[] | select($all[.function].function | test("_user$")) | .calls] == [1000, 1000])'
}

@test "accesses and misses go to the function that made them, under both models" {
    for model in cpu lru; do
        count_shapes misses --sim-model=$model
        equal "$(of strider '.own."l1d-accesses"')" $((10 * (16384 + 1)))
        near "$(of strider '.own."l1d-misses"')" $((10 * 16384)) 0.1
        equal "$(of sitter '.own."l1d-accesses"')" $((1000 * (100 + 1)))
        between 0 "$(of sitter '.own."l1d-misses"')" 20
        add_up
    done
}

@test "a program that switches stacks has own counts, and no totals" {
    "$PAPITREE" -o report.txt --source=sim --stacks --json run.json -- "$WORKLOADS/fibers" ucontext
    contains "$(<report.txt)" 'switches stacks has its callers'
    grep -A3 ' FUNCTION,' report.txt | grep -q ' from '
    holds 'all(.processes[0].functions[]; .total.instructions == null)'
    add_up
}

@test "every function of a real program has Callgrind's instructions" {
    need_program callgrind_annotate
    need_program cc
    need_zlib_examples
    cc -O2 -o enough "/usr/share/doc/zlib1g-dev/examples/enough.c"
    valgrind -q --tool=callgrind --separate-recs=1 --callgrind-out-file=theirs ./enough 40 9 15 >/dev/null
    "$PAPITREE" -q --source=sim --stacks --json run.json -- ./enough 40 9 15 >/dev/null
    callgrind_annotate --auto=no --threshold=99 theirs | tr -d , |
        sed -n 's/^ *\([0-9]*\) .*???:\([a-z_.0-9]*\) \[.*enough\]$/\2 \1/p' >expected
    between 2 "$(wc -l <expected)" 100
    while read -r function instructions; do
        near "$(of "$function" .own.instructions)" "$instructions" 0.5
    done <expected
}

@test "with --breakdown, every part of the cycles adds up over the functions" {
    count_shapes misses --breakdown
    add_up
    near "$(of strider .own.branches)" $((10 * (16384 + 1))) 0.01
    near "$(of sitter .own.branches)" $((1000 * (100 + 1))) 0.1
    between 16384 "$(of strider '.own."kernel-cost"')" 1e9
    grep -qE 'SHARE +CYCLES .* WORK +MISSES +BRANCHES +CODE +KERNEL +FUNCTION' report.txt
    equal "$(grep -A1 FUNCTION report.txt | grep -c ' strider ')" 1
}

@test "a program keeps its functions across an exec" {
    "$PAPITREE" -q --source=sim --stacks --json run.json -- env "$WORKLOADS/call_shapes" calls
    has middle 100 300 700
    holds 'any(.processes[0].functions[]; .object // "" | endswith("/env"))'
    add_up
}

@test "a window has only what its functions did in it" {
    count_shapes window --paused
    has middle 100 300 700
    near "$(of window .total.instructions)" 7000000 0.5
    equal "$(of even .calls)$(of catcher .calls)" ''
    near "$(field '[.processes[].functions[]?.own.instructions] | add')" "$(field .totals.instructions)" 0.01
}

# rows OPTION...: the list of functions, with its spaces squeezed
rows() {
    "$PAPITREE" --load run.json "$@" | sed -n '/ FUNCTION,/,/^ *total/p' | tr -s ' ' | sed 's/^ //; s/ ([^)]*)//'
}

@test "the list has the counts and the calls, with and without callees, from a saved run too" {
    count_shapes calls -e instructions,l1d-misses
    equal "$("$PAPITREE" --load run.json)" "$(<report.txt)"
    jq '.sampled_event = "instructions"' run.json >ranked.json
    mv ranked.json run.json
    run -0 rows
    equal "${lines[0]%,*}" 'SHARE INSTR CALLS FUNCTION'
    [[ ${lines[1]} =~ ^4[0-2]\..%\ 3.0M\ 100\ middle.*\ from\ calls$ ]]
    [[ $output =~ 2.0M\ 200\ leaf.*\ from\ (jumper|middle)\ 50%,\ (jumper|middle)\ 50% ]]
    run -0 rows --callees
    [[ ${lines[1]} =~ \ 7.0M\ 1\ (main|calls) && $output =~ \ 3.0M\ 100\ jumper ]]
    lacks "$(grep -o '.* from ' <<<"$output")" __libc_start
}

@test "a library's function has a row for each caller, with that caller's calls" {
    count_shapes mallocs -e instructions,l1d-misses
    jq '.sampled_event = "instructions"' run.json >ranked.json
    mv ranked.json run.json
    run -0 rows --functions 30
    equal "$(grep -cE '^[0-9.]+% [0-9.k]+ 1000 [_a-zGI]*malloc via (steady|growing)_user' <<<"$output")" 2
}

@test "--callgrind has every event and the numbers of calls" {
    need_program callgrind_annotate
    count_shapes calls --callgrind run.cg
    annotate() {
        callgrind_annotate --auto=no --threshold=100 --show-percs=no "$@" run.cg 2>&1 | tr -d , | tr -s ' ' | sed 's/^ //'
    }
    equal "$(grep -c '^event: ' run.cg)" "$(field '.events | length')"
    run -0 annotate --show=Instructions,L1dAccesses,MissCost --sort=Instructions
    lacks "$output" WARNING
    contains "$output" "$(field '.totals | "\(.instructions) \(."l1d-accesses") \(."miss-cost")"') PROGRAM TOTALS"
    grep -q "^$(of middle '.own | "\(.instructions) \(."l1d-accesses") \(."miss-cost")"') .*:middle " <<<"$output"
    run -0 annotate --show=Instructions --sort=Instructions --inclusive=yes --tree=caller
    grep -q "^$(of middle .total.instructions) \* .*:middle" <<<"$output"
    grep -q "^$(field .totals.instructions) \* .*:process " <<<"$output"
    equal "$(grep -B2 '\* .*:leaf' <<<"$output" | grep -cE '< .*:(jumper|middle) \(100x\)')" 2
}

# changed MODE EXTRA: the functions that --compare names between no EXTRA and that one
changed() {
    "$PAPITREE" -q --source=sim --stacks --json old.json -- "$WORKLOADS/call_shapes" "$1" "${2//?/0}"
    "$PAPITREE" -q --source=sim --stacks --json new.json -- "$WORKLOADS/call_shapes" "$1" "$2"
    "$PAPITREE" --compare old.json new.json --json change.json -o change.txt --markdown change.md
    field '[.functions[] | .via // .name] | unique | join(" ")' change.json
}

@test "--compare names a function that gains 1% of the instructions, and none between equal runs" {
    equal "$(changed calls 720)" middle
    equal "$(field '.functions[0].figure | "\(.name) \(.new - .old)"' change.json)" 'instructions 72000'
    grep -qE '^  instructions +3.0M +3.1M +\+2.4%  middle in call_shapes' change.txt
    equal "$(changed calls 0)" ''
    contains "$(<change.txt)" "No function's counts changed"
}

@test "--compare names the caller when malloc or memcpy grows" {
    equal "$(changed mallocs 500)" growing_user
    contains "$(<change.txt)" 'malloc via growing_user'
    contains "$(<change.md)" 'malloc via growing_user'
    equal "$(changed copier 1500)" copier
    grep -qE 'mem(cpy|move).* via copier' change.txt
}
