#!/usr/bin/env bats
# Signals sent to papitree, its own death, and descendants that outlive the command.
# shellcheck disable=SC2154,SC2016
load hazards

# start SOURCE SCRIPT [OPTION]...: in the background and in a process group of its own, as $pid.
# The script writes its pid to `ready`.
start() {
    use_source "$1"
    rm -f ready run.json
    set -m
    "${tracer[@]}" "${@:3}" -- bash -c "$2" 3>&- &
    pid=$!
    set +m
    eventually test -s ready
    root=$(<ready)
}

finish() {
    status=0
    wait "$pid" || status=$?
}

WAIT='echo $$ >ready; until [ -e go ]; do sleep 0.05; done'

teardown() {
    touch go
}

@test "signals sent to papitree reach the command, and the report still comes" {
    for signal in TERM HUP INT QUIT USR2; do
        start none "trap 'exit 5' $signal; $WAIT"
        kill -"$signal" "$pid"
        finish
        equal "$signal: $status $(field .exit.code)" "$signal: 5 5"
    done
}

@test "a command that SIGTERM kills takes papitree with it, after the report" {
    for source in $(sources); do
        start "$source" "$WAIT"
        kill -TERM "$pid"
        finish
        equal "$status $(field .exit.signal)" '143 15'
    done
}

@test "SIGTERM reaches the command while papitree waits for a reader of its intervals" {
    mkfifo unread
    start none "$WAIT" -I 10 -o unread
    sleep 0.1
    kill -TERM "$pid"
    eventually test -s run.json || { kill -KILL "$pid" && false; }
    equal "$(field .exit.signal)" 15
}

@test "a signal sent to the whole process group reaches the command once" {
    need_program perl
    echo '$SIG{TERM} = sub { $n++ }; open F, ">ready"; print F $$; close F;
        select undef, undef, undef, 0.05 until -e "go"; exit $n' >count.pl
    start none 'exec perl count.pl'
    kill -TERM -- "-$pid"
    sleep 0.3
    touch go
    finish
    equal "$status" 1
}

@test "SIGUSR1 prints the tree so far, and changes no count" {
    need_perf_events
    "$PAPITREE" -e page-faults --json run.json -- bash -c "$HAZARDS pages 0 3000; $WAIT" 2>report 3>&- &
    pid=$!
    eventually test -s ready
    kill -USR1 "$pid"
    eventually grep -q 'hazards pages' report
    grep -q running report
    touch go
    finish
    equal "$status" 0
    between 3000 "$(field '.processes[2].own["page-faults"]')" 3100
    holds '.processes[0] | .own == .execs[0].own'
}

@test "if papitree is killed the command runs on, and can still fork and exec" {
    for source in $(sources); do
        rm -f go finished
        start "$source" "$WAIT; /bin/echo yes >finished"
        kill -KILL "$pid"
        finish
        touch go
        eventually test -s finished
    done
}

@test "a daemon is left alive and untraced, and its row is marked" {
    for source in $(sources); do
        rm -f go finished ready
        run -0 traced "$source" -- bash -c \
            "setsid bash -c '$WAIT; /bin/echo yes >finished' &>/dev/null 3>&- & until [ -s ready ]; do sleep 0.05; done"
        daemon=$(<ready)
        equal "$(field ".processes[] | select(.pid == $daemon) | [.flags, .exit]")" '[["running"],null]'
        holds ".processes[] | select(.pid == $daemon) | .own | all(. != null)"
        equal "$(tracer_of "$daemon")" 0
        touch go
        eventually test -s finished
    done
}

@test "a descendant that was stopped stays stopped after papitree leaves" {
    traced none -- bash -c 'sleep 60 &>/dev/null 3>&- & echo $! >ready; kill -STOP $!
        until grep -q "^State:.t" /proc/$!/status; do :; done; sleep 0.1'
    eventually is_in_state "$(<ready)" T
    kill -KILL "$(<ready)"
}

@test "a signal ends the wait for daemons, not the daemons" {
    start none "bash -c '$WAIT' & exit 4" --wait-all
    eventually eval '! pgrep -P "$pid"'
    kill -INT "$pid"
    finish
    equal "$status $(field ".processes[] | select(.pid == $root) | .flags[0]")" '4 running'
    is_in_state "$root" RSD
}

@test "papitree stops with the command, and goes on when either is continued" {
    for whom in pid root; do
        start none 'echo $$ >ready; kill -STOP $$; exit 6'
        eventually is_in_state "$pid" T
        kill -CONT "${!whom}"
        eventually eval '! is_in_state "$pid" T'
        wait -f "$pid" || status=$?
        equal "$(field .exit.code)" 6
    done
}

@test "a stopped command that is killed doesn't leave papitree stopped" {
    start none 'echo $$ >ready; kill -STOP $$'
    eventually is_in_state "$pid" T
    kill -KILL "$root"
    eventually eval 'equal "$(field .exit.signal)" 9'
}
