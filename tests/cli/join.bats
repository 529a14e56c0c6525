#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016
load hazards

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_perf_events
    scope=$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)
    ((scope == 0 || (EUID == 0 && scope < 3))) || skip "Yama forbids joining a process"
}

teardown() {
    touch "$BATS_TEST_TMPDIR"/{go,end}
    [[ -z ${doomed-} ]] || kill -KILL "$doomed"
}

# join SOURCE PID [OPTION]...: in the background, as $pid; returns once the first interval is out
join() {
    use_source "$1"
    rm -f live
    "${tracer[0]}" --source="$1" -e page-faults --json run.json -I 20 -p "${@:2}" 2>live 3>&- &
    pid=$!
    eventually eval '(($(wc -l <live) > 3))'
}

await() {
    echo "until [ -e $1 ]; do sleep 0.02; done"
}

@test "existing descendants are counted from the join on, and new ones are followed" {
    for source in perf papi; do
        rm -f go ready
        sh -c "$HAZARDS pages 9000 0; (echo >ready; $(await go); exec $HAZARDS pages 2000 5000); exit 3" 3>&- &
        target=$!
        eventually test -e ready
        join "$source" "$target"
        touch go
        wait "$pid"
        equal "$(field '[.processes[0] | .pid, .exit.code, .flags[0]]')" "[$target,3,\"attached\"]"
        between 2000 "$(field '.processes[1].own["page-faults"]')" 4000
        between 5000 "$(field '.processes[-1].own["page-faults"]')" 5050
        equal "$(field '.processes[-1].parent')" 1
    done
}

@test "a saved run names a joined process in each interval as the live one did, although it execs" {
    # A subshell is a true fork, after which the parent faults, and so is listed.
    echo 'echo >ready; until [ -e go ]; do (sleep 0.02); done; exec /bin/true' >child
    sh -c 'sh child; :' 3>&- &
    target=$!
    eventually test -e ready
    join perf "$target"
    eventually grep -q ' sh child$' live
    touch go
    wait "$pid"
    equal "$(field '.processes[1] | [.joined_argv, .argv]')" '[["sh","child"],["/bin/true"]]'
    equal "$("$PAPITREE" --load run.json)" "$(sed 1d live)"
}

@test "every existing thread is joined, and Ctrl-C leaves them running untraced" {
    "$WORKLOADS/breeder" 5 3>&- &
    target=$!
    eventually test -e ready
    join perf "$target"
    equal "$(cat /proc/"$target"/task/*/status | grep -c "^TracerPid:.$pid")" 6
    kill -INT "$pid"
    wait "$pid"
    equal "$(field '.processes[0] | [(.threads | length), .flags]')" '[6,["running","attached"]]'
    equal "$(cat /proc/"$target"/task/*/status | grep -c '^TracerPid:.0')" 6
    touch end
    wait "$target"
}

@test "racy: children born during the join are not missed" {
    for ((round = 0; round < ${ROUNDS:-5}; round++)); do
        rm -f ready go end
        "$WORKLOADS/breeder" 4 >born 3>&- &
        target=$!
        eventually test -e ready
        use_source perf
        touch go
        "${tracer[@]}" -p "$target" 3>&- &
        pid=$!
        eventually eval '[[ $(tracer_of "$target") != 0 ]] && is_in_state "$target" S'
        touch end
        wait "$pid" "$target"
        equal "$(field '.processes[1:] | length')" "$(<born)"
    done
}

# ends_by_itself: the papitree in $pid exits with 0
ends_by_itself() {
    eventually eval '! is_in_state "$pid" RSD' || { kill -KILL "$pid" && false; }
    wait "$pid"
}

@test "the run ends with a joined process that execs a released program" {
    sh -c "$(await go); exec ./nap 0.2" 3>&- &
    target=$!
    ln -s "$(command -v sleep)" nap
    join perf "$target" --release nap
    touch go
    ends_by_itself
    equal "$(field '.processes[0] | [.argv, .flags]')" '[["./nap","0.2"],["released","attached"]]'
    holds '.elapsed_ns - .processes[0].execs[0].start_ns >= 2e8'
}

@test "a worker that execs after its leader has exited is still the same process" {
    for release in none sh; do
        rm -f go ready
        "$WORKLOADS/titles" exec-without-leader 3>&- &
        target=$!
        eventually is_in_state "$target" Z
        join perf "$target" --release "$release"
        touch go
        ends_by_itself
        equal "$(field '.processes | map([.pid, .argv[0], (.flags | index("running"))])')" "[[$target,\"sh\",null]]"
        [[ $release == sh ]] || equal "$(field .exit.code)" 7
    done
}

@test "the same in a descendant, whose row gets its exit status" {
    sh -c "$WORKLOADS/titles exec-without-leader; exit 3" 3>&- &
    target=$!
    eventually test -e ready
    eventually is_in_state "$(pgrep -P "$target")" Z
    join perf "$target"
    touch go
    ends_by_itself
    equal "$(field '.processes | map([.exit.code, .flags])')" '[[3,["attached"]],[7,["attached"]]]'
}

@test "a joined server's new workers have their own titles, not the master's" {
    "$WORKLOADS/titles" master 3>&- &
    target=$!
    eventually test -e ready
    join perf "$target"
    touch go
    wait "$pid"
    equal "$(field '.processes[0] | [.argv, .cwd]')" "[[\"db: master\"],\"$(pwd -P)\"]"
    equal "$(field '.processes | map(.title)')" '[null,"db: writer","db: reader","janitor",null,null]'
}

@test "a program that had found papitree absent marks its regions again once it is joined" {
    "$WORKLOADS/regions" +before wait -before +after 400 -after 3>&- &
    target=$!
    eventually test -e ready
    join perf "$target"
    touch go
    wait "$pid"
    equal "$(field '[.processes[0].regions[].name, (.notices[] | select(contains("region")))]')" '["after"]'
    between 395 "$(field '.processes[0].regions[0].own["page-faults"]')" 405
}

@test "a stopped process is still stopped afterwards" {
    sleep 60 3>&- &
    doomed=$!
    kill -STOP "$doomed"
    join perf "$doomed"
    kill -TERM "$pid"
    wait "$pid"
    eventually is_in_state "$doomed" T
}

@test "a joined tree can be split by CPU, and nothing is counted twice" {
    mkfifo gate
    sh -c "(echo >ready; read -r line <gate; $HAZARDS pages 2000 5000); :" 3>&- &
    target=$!
    eventually test -e ready
    join perf "$target" --per-cpu
    echo >gate
    wait "$pid"
    between 7000 "$(field '.totals["page-faults"]')" 7500
}

@test "without hardware counters it says that there are no cache rates, and gives the rest" {
    "$PAPITREE" --source=perf -q true && skip "this machine has hardware counters"
    sh -c 'while grep -q "^TracerPid:.0" /proc/$$/status; do sleep 0.02; done' 3>&- &
    run -0 "$PAPITREE" --json run.json -p $!
    contains "$output" 'running process'
    holds '.processes[0] | .argv[0] != null and .cpu_ns >= 0'
}

@test "a process that is missing, or has a tracer, is refused with the cause" {
    run -125 "$PAPITREE" --source=none -p 2147483647
    contains "$output" 'no such process'
    sh -c "$(await end)" 3>&- &
    target=$!
    join perf "$target"
    run -125 "$PAPITREE" --source=none -p "$target"
    contains "$output" "process $pid traces it already"
}
