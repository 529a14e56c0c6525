#!/usr/bin/env bats
# --delay, --duration and --paused. tests/workloads/regions.c explains the steps. papitree acts on a
# deadline or a SIGUSR2 before it serves the next ptrace stop, so nothing here depends on its speed.
# shellcheck disable=SC2154,SC2016
load hazards

REGIONS=$WORKLOADS/regions
SWITCH='kill -USR2 $PPID'

teardown() {
    touch "$BATS_TEST_TMPDIR/go"
}

# work_of FILTER: the page faults that touching pages caused, or under sim the thousands of loads
work_of() {
    field "$1 | .[\"page-faults\"] // (.[\"l1d-accesses\"] / 1000)"
}

# script SOURCE OPTION... SCRIPT: runs a shell script in which `work N` does N of work_of's units
script() {
    local work="$REGIONS \${1}"
    [[ $1 != sim ]] || work="$REGIONS loads=\${1}000"
    local events=(-e page-faults)
    [[ $1 != sim ]] || events=()
    traced "$1" "${events[@]}" "${@:2:$#-2}" -- sh -c "work() { $work; }; ${*: -1}"
}

sums_add_up() {
    holds '. as $run | [.totals | keys[] as $event | .[$event] as $total | $run
        | ([.processes[].own[$event]] | add == $total),
          ([.processes[].threads[].own[$event]] | add == $total),
          ([.intervals[].totals[$event]] | add == $total)] | all'
    holds '.processes[0] | ([.execs[].own[]] | add) == ([.own[]] | add)'
}

@test "SIGUSR2 opens and closes windows, and only the work inside them is counted" {
    for source in $(sources); do
        [[ $source != none ]] || skip "nothing can count here"
        script "$source" --paused -I 20 \
            "work 1000; $SWITCH; work 3000; $SWITCH; work 1000; $SWITCH; work 2000; $SWITCH; work 1000; :"
        between 3000 "$(work_of '.processes[2].own')" 3200
        between 2000 "$(work_of '.processes[4].own')" 2200
        between 5000 "$(work_of .totals)" 5500
        holds '[.processes[1, 3, 5].own[]] | all(. == 0)'
        holds '[.windows[] | .start_ns, .end_ns] + [.elapsed_ns] | length == 5 and . == sort'
        sums_add_up
    done
}

@test "--delay leaves out the start, and its window lasts to the end" {
    for source in $(sources); do
        [[ $source != none ]] || skip "nothing can count here"
        script "$source" --delay 200ms 'sleep 0.2; work 2000; :'
        between 2000 "$(work_of '.processes[-1].own')" 2200
        holds '.elapsed_ns as $last | .windows | length == 1 and .[0].start_ns >= 200e6 and .[0].end_ns == $last'
    done
}

@test "after --duration the command goes on to its end, uncounted" {
    for source in $(sources); do
        run -7 script "$source" --duration 200ms 'sleep 0.2; work 2000; exit 7'
        holds '.processes[-1] | .exit.code == 0 and (.own | all(. == 0))'
        holds '.windows | length == 1 and .[0].start_ns == 0 and .[0].end_ns >= 200e6'
    done
}

@test "a run whose window never opens has no counts, and says why" {
    for source in $(sources); do
        script "$source" --delay 60m 'work 100'
        holds '.windows == [] and ([.totals[], .processes[].own[]] | all(. == null))'
        contains "$(field .notices)" 'nothing was counted: the run ended before --delay did'
    done
    traced none --paused -- true
    contains "$(field .notices)" 'no SIGUSR2 switched counting on'
}

@test "a process outside the window has no rates" {
    need_sim
    "$PAPITREE" --source=sim --paused --all-rows -o report -- sh -c "$REGIONS 1; $SWITCH; $REGIONS 2; :"
    [[ $(grep 'regions 2$' report) == *%*%*%* ]]
    [[ $(grep 'regions 1$' report) != *%*%* ]]
}

@test "a window splits the counts of one process, its threads and its regions" {
    need_perf_events
    for source in perf papi; do
        traced "$source" -e page-faults --paused -- "$REGIONS" +before 900 -before +around 900 \
            repeat=2 +step 900 -step 'done' switch 100 +step 200 -step thread 300 switch 900 'done' \
            900 +after 900 -after -around
        between 600 "$(work_of .totals)" 650
        between 300 "$(work_of '.processes[0].threads[1].own')" 320
        equal "$(field '[.processes[0].regions[] | "\(.name)*\(.calls)"] | join(" ")')" 'around*1 around/step*1'
        between 300 "$(work_of '.processes[0].regions[0].own')" 330
        between 200 "$(work_of '.processes[0].regions[1].own')" 205
    done
}

@test "a region that is open around a whole window counts it" {
    need_perf_events
    traced perf --paused -- "$REGIONS" +around 900 switch 300 switch 900 -around
    holds '.processes[0].regions | length == 1 and .[0].calls == 1'
    between 300 "$(work_of '.processes[0].regions[0].own')" 310
}

@test "a simulated window splits the counts of one process, under each engine" {
    need_sim
    local engines=()
    ! has_translator || engines+=(translator)
    ! compgen -G "$BUILD/libexec/papitree/sim-*" >/dev/null || engines+=(valgrind)
    for engine in "${engines[@]}"; do
        # The fork ends the warm-up.
        traced sim --sim-engine="$engine" --paused -- "$REGIONS" loads=3000000 switch fork 'done' \
            +inside loads=2000000 -inside switch +outside loads=3000000 -outside
        near "$(work_of .totals)" 2000 2
        equal "$(field '[.processes[0].regions[].name] | join(" ")')" inside
    done
}

@test "CPU time is of the window alone, for processes and threads" {
    traced none --paused -- "$REGIONS" loads=300000000 switch thread 1 'done' switch loads=300000000 \
        fork loads=1000000 'done'
    cp run.json window.json
    traced none -- "$REGIONS" loads=300000000
    local one_side
    one_side=$(field '.processes[0].cpu_ns')
    holds "[.processes[0] | .cpu_ns, .threads[].cpu_ns] | all(0 < . and . < $one_side / 3)" window.json
    holds '.processes[1].cpu_ns == 0' window.json
}

@test "a program that could not be simulated outside the window leaves the totals exact" {
    need_sim
    traced sim --paused --sim-only sh --sim-only regions -- sh -c "env true; $SWITCH; $REGIONS loads=1000000; :"
    holds '.totals.instructions > 1000000 and ([.. | .status? // empty | length] | add // 0 == 0)'
}

@test "stacks are of the window alone" {
    for source in $(SOURCES='perf sim' sources); do
        [[ $source != none ]] || skip "nothing can sample here"
        traced "$source" --stacks --paused -- sh -c "$REGIONS 20000; $SWITCH; $REGIONS 20000; $SWITCH; $REGIONS 20000; :"
        equal "$source $(field '[.processes[1:][] | .profile != null]')" "$source [false,true,false]"
    done
}

@test "whole CPUs, a tree by CPU and a released program are counted in the window alone" {
    need_perf_events
    export FAKE_PMU_PARANOID=0
    for option in -a --per-cpu --release=regions; do
        "$FAKE_PMU" --source=perf -e instructions "$option" --paused -I 20 --json run.json -- "$REGIONS" \
            9000 switch wait 2000 2>live 3>&- &
        eventually test -e ready
        # An untraced program has no stop to wait in. Later intervals show that the signal was seen.
        eventually eval "((\$(wc -l <live) > $(wc -l <live) + 10))"
        touch go
        wait $!
        between 2000 "$(field '.totals.instructions / 4000')" 2100
        holds '.windows | length == 1'
        rm go ready
    done
}

@test "with -p, or -a alone, the end of --duration ends the run and the process lives on" {
    need_perf_events
    FAKE_PMU_PARANOID=0 timeout 60 "$FAKE_PMU" -a --duration 50ms -q --json run.json
    holds '.windows | length == 1'

    scope=$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)
    ((scope == 0 || (EUID == 0 && scope < 3))) || skip "Yama forbids joining a process"
    "$REGIONS" wait 3>&- &
    target=$!
    eventually test -e ready
    traced perf -p "$target" --delay 50ms --duration 50ms
    holds '.windows | length == 1 and .[0].end_ns - .[0].start_ns >= 50e6'
    holds '.processes[0].flags | contains(["running"])'
    equal "$(tracer_of "$target")" 0
}

@test "SIGUSR2 reaches the command, unless the run is --paused" {
    local waits='trap "echo got" USR2; kill -USR2 $PPID; sleep 0.01; until [ "$1" ] || [ -e go ]; do sleep 0.01; done'
    equal "$(traced none --paused -- sh -c "$waits" sh no-wait)" ''
    equal "$(traced none --duration 60m -- sh -c "${waits/echo got/echo got; touch go}")" got
}
