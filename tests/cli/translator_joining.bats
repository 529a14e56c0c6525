#!/usr/bin/env bats
# --source=sim -p: the translator enters a running process, and leaves nothing in it.
load helpers
load sim
load translator

# start COMMAND...: in the background, as $target, until it is ready
start() {
    local scope
    scope=$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)
    ((scope == 0 || (EUID == 0 && scope < 3))) || skip "Yama forbids joining a process"
    rm -f ready go
    "$@" >output 3>&- &
    target=$!
    eventually test -s ready
}

teardown() {
    touch "$BATS_TEST_TMPDIR/go"
}

join_briefly() {
    sim --duration 150ms "$@" -p "$target"
}

# All that the kernel shows of the process's memory, descriptors and signals.
outside_view() {
    cat "/proc/$target/maps" && ls "/proc/$target/fd"
    grep -hE '^(SigBlk|SigIgn|SigCgt|TracerPid)' "/proc/$target/task/"*/status
}

# ends_natively PROBE: it prints what it does when it is never joined
ends_natively() {
    touch go
    wait "$target"
    equal "$(<output)" "$("$FAITHFUL" "$1")"
}

is_simulated() {
    grep -q papitree-exchange "/proc/$target/maps"
}

@test "threads in a handler, in their red zone or in patched code are joined and left as they were" {
    local before options
    start "$FAITHFUL" awkward-threads
    before=$(outside_view)
    for options in --threads --stacks --data; do
        join_briefly $options
        holds '.processes[0] | .flags == ["running", "attached"] and (.threads | length == 4)'
        holds '.processes[0].own.instructions > 0'
        equal "$(outside_view)" "$before"
    done
    ends_natively awkward-threads
}

@test "threads that sleep in any call sleep on through a join, and then get their signals" {
    start "$FAITHFUL" sleepers-joined
    join_briefly
    holds '.processes[0].flags == ["running", "attached"]'
    for _ in {1..15}; do sim --duration 1ms -p "$target"; done # over before some have had a CPU
    lacks "$(outside_view)" memfd:papitree
    ends_natively sleepers-joined
}

@test "a trap that is on its way to a handler when papitree joins is not lost" {
    start "$FAITHFUL" keeps-trapping
    for _ in {1..20}; do sim --duration 2ms -p "$target"; done
    ends_natively keeps-trapping
}

@test "after a papitree that was killed, the next one joins the process and cleans up for both" {
    local before
    start "$FAITHFUL" sleepers-joined
    before=$(outside_view)
    "$PAPITREE" -q --source=sim -p "$target" 3>&- &
    eventually is_simulated
    kill -KILL $!
    wait $! || true
    join_briefly
    holds '.processes[0].flags == ["running", "attached"]'
    equal "$(outside_view)" "$before"
    ends_natively sleepers-joined
}

@test "a process that can't be simulated is left untouched, with the reason" {
    local probe reason before
    while read -r probe reason; do
        start "$FAITHFUL" "$probe"
        before=$(outside_view)
        join_briefly
        runs_natively 0 "faithful was not simulated: $reason"
        holds '.processes[0].own.instructions == null'
        equal "$(outside_view)" "$before"
        ends_natively "$probe"
    done <<'END'
uses-gs it uses the GS register
has-filter it runs under a seccomp filter
locks-memory it has called mlockall
END
}

@test "a stopped process stays stopped, and is not simulated" {
    start "$FAITHFUL" reads-at-random
    kill -STOP "$target"
    eventually is_in_state "$target" T
    run -0 join_briefly
    eventually is_in_state "$target" T
    kill -CONT "$target"
    runs_natively 0 'its threads did not all stop'
}

@test "the work of a joined process counts as it does in one that papitree has started" {
    local caches=--sim-cache=L1=32K:8,L2=256K:8,LLC=2M:16 event work
    start env READS=2000000 "$FAITHFUL" reads-at-random
    "$PAPITREE" -q --source=sim $caches --json joined.json -p "$target" 3>&- &
    eventually is_simulated
    touch go
    wait $!
    READS=0 sim $caches -- "$FAITHFUL" reads-at-random && mv run.json idle.json
    READS=2000000 sim $caches -- "$FAITHFUL" reads-at-random
    for event in instructions l1d-misses l2-misses llc-misses miss-cost; do
        work=$(($(field ".totals[\"$event\"]") - $(field ".totals[\"$event\"]" idle.json)))
        near "$(field ".totals[\"$event\"]" joined.json)" "$work" 5
    done
}

@test "memory that was there before the join has no faults, and may be shared" {
    start env READS=200000 "$FAITHFUL" reads-at-random
    "$PAPITREE" -q --source=sim -e kernel-cost --json run.json -p "$target" 3>&- &
    eventually is_simulated
    touch go
    wait $!
    holds '.totals["kernel-cost"] | . > 0 and . < 4096 * 500' # its pages, at a fraction of a fault

    start "$FAITHFUL" takes-turns
    "$PAPITREE" -q --source=sim -e sharing-misses --json run.json -p "$target" 3>&- &
    eventually is_simulated
    target=$(pgrep -P "$target") eventually is_simulated
    touch go
    wait $!
    holds '.processes | length == 2 and all(.own["sharing-misses"] >= 150)'
}

@test "children that a joined process has, forks and execs are all simulated" {
    # shellcheck disable=SC2016
    start sh -c '"$0" reads-at-random; /bin/true; :' "$FAITHFUL"
    "$PAPITREE" -q --source=sim --json run.json -p "$target" 3>&- &
    target=$(<ready) eventually is_simulated
    eventually is_simulated
    touch go
    wait $!
    holds '.processes | length == 3 and all(.own.instructions > 0 and .flags - ["attached"] == [])'
}

@test "a process of another user is joined through its own compartment" {
    ((EUID == 0)) || skip 'only root can run a process as another user'
    local before
    # shellcheck disable=SC2016
    start sh -c 'echo $$ >ready; exec setpriv --reuid=nobody --regid=nogroup --clear-groups sh -c "
        while read -r _; do :; done" <>/dev/zero'
    eventually grep -q '^Uid:.65534' "/proc/$target/status"
    eventually grep -qx sh "/proc/$target/comm"
    run -0 join_briefly
    before=$(outside_view)
    kill "$target"
    holds '.processes[0].own.instructions > 0'
    lacks "$before" memfd:papitree
}

@test "only --source=sim with the translator enters a running process" {
    run -125 "$PAPITREE" --sim-cache LLC=8M -p $$
    contains "$output" 'add --source=sim'
    need_valgrind_engine
    run -125 "$PAPITREE" --source=sim --sim-engine=valgrind -p $$
    contains "$output" 'cannot join a running process'
}
