# shellcheck disable=SC2016
load helpers
load report

traced() {
    "$PAPITREE" --source=none "$@"
}

files() {
    find . -mindepth 1 -printf '%P\n' | sort | xargs
}

@test "%h, %p, %n and %% in a name are the host, the pid, the repeat and a percent sign" {
    traced -q -r 2 --json '%h-%p-%n-100%%' -- sh -c 'echo $PPID >pid'
    holds '.format == 1' "$(uname -n)-$(<pid)-1-100%"
    holds '.format == 1' "$(uname -n)-$(<pid)-2-100%"
}

@test "an output that can't work is refused before the command starts" {
    unset OMPI_COMM_WORLD_RANK PMIX_RANK PMI_RANK SLURM_PROCID
    ln -s loop loop
    ln -s same link
    refused "cannot write missing/x: No such file" --json missing/x -- touch ran
    refused "the shell leaves a ~ as it is" --json=~/x -- touch ran
    refused "Is a directory" --csv . -- touch ran
    refused "Too many levels" -o loop -- touch ran
    refused "File name too long" -o "$(printf %0300d 0)" -- touch ran
    refused "cannot write /proc/x" -o /proc/x -- touch ran
    refused "'%x' stands for nothing" --json 'a%x' -- touch ran
    refused "'%' stands for nothing" --json 'a%' -- touch ran
    refused "no launcher" --json 'a%r' -- touch ran
    refused "put %n in the name" -r 2 --json a -- touch ran
    refused "one report covers all" -r 2 -o 'a%n' -- touch ran
    refused "both write to" --json same --csv ./link -- touch ran
    refused "both write to standard output" --json - --csv - -- touch ran
    equal "$(files)" "link loop"
}

@test "a read-only file is refused, and a writable one in a read-only folder is written" {
    ((EUID != 0)) || skip "root may write anything"
    mkdir locked
    touch kept locked/run.json
    chmod a-w kept locked
    refused "Permission denied" --json kept -- true
    traced -q --json locked/run.json -- true
    chmod u+w locked
    holds '.format == 1' locked/run.json
}

@test "an existing file stays as it is during the run, and keeps its permissions" {
    echo old >run.json
    chmod 640 run.json
    equal "$(traced -q --json run.json -- sh -c 'cat run.json; ls -A')" $'old\nrun.json'
    holds '.format == 1'
    equal "$(stat -c %a run.json)" 640
}

@test "nothing is left behind, or lost, if papitree is killed or the command is missing" {
    echo old >run.json
    run -137 traced --json run.json --csv new.csv -o new.txt -- sh -c 'kill -KILL $PPID'
    run -127 traced --json run.json --csv new.csv -o new.txt -- ./missing
    equal "$(files) $(<run.json)" "run.json old"
}

@test "a symbolic link is followed, even to a file that is yet to be made" {
    mkdir links real
    ln -s ../real/run.json links/latest
    for _ in new existing; do
        traced -q --json links/latest -- true
        [ -L links/latest ]
        holds '.format == 1' real/run.json
    done
}

@test "/dev/null, a FIFO and an inherited descriptor are written, not replaced" {
    mkfifo fifo
    timeout 60 cat fifo >run.json 3>&- &
    echo before >log
    traced -o /dev/null --html /dev/null --json fifo --csv /dev/fd/7 -- true 7>>log
    wait $!
    [ -p fifo ]
    holds '.format == 1'
    equal "$(head -c 16 log)" $'before\nid,parent'
}

@test "an output on stdout follows the command's own, even when stdout is a file" {
    for name in - /dev/stdout out; do
        traced -q --csv $name -- echo first >out
        equal "$(head -c 15 out)" $'first\nid,parent'
    done
}

@test "the report goes to stderr, unless -o or -q says otherwise" {
    equal "$(traced -- true 2>err)" ""
    contains "$(<err)" "true: exit 0"
    equal "$(traced -q -- true 2>&1)$(traced -q -o out -- true 2>&1)" ""
    contains "$(<out)" "true: exit 0"
}

@test "outputs land where they were named although the command deletes the folder" {
    mkdir -p build/reports
    traced -q --json build/reports/run.json -- rm -r build
    holds '.format == 1' build/reports/run.json
    (cd build && traced -q --json run.json -- sh -c 'cd .. && rm -r build && mkdir build')
    holds '.format == 1' build/run.json
}

@test "a full disk or a closed pipe loses only that output" {
    run -125 traced -o text --json /dev/full --csv csv -- touch ran
    contains "$output" "cannot write /dev/full: No space left on device"
    equal "$(files)" "csv ran text"

    mkfifo pipe
    { exec 8<pipe 8<&- && touch closed; } 3>&- &
    traced -q --json - --csv second -- sh -c 'until [ -e closed ]; do sleep 0.05; done' >pipe 2>err ||
        echo "exit $?" >>err
    contains "$(<err)" "exit 125"
    contains "$(<err)" "cannot write to standard output: Broken pipe"
    contains "$(<second)" "sh -c"
}

@test "a file that can't be finished leaves the old one whole" {
    echo old >run.json
    run -125 bash -c 'ulimit -f 2; "$0" --load "$1" -q --json run.json' "$PAPITREE" "$FIXTURE"
    contains "$output" "File too large"
    equal "$(files) $(<run.json)" "run.json old"
}

@test "a pipe that was left non-blocking still gets everything" {
    generate 5000 0
    # The shell reads a byte at a time, so the pipe is soon full.
    { dd oflag=nonblock count=0 status=none </dev/null && report; } |
        bash -c 'while IFS= read -r row; do echo "$row"; done' >out
    equal "$(grep -c '─ job' out)" 4999
}

@test "with -I, the file of -o can be read while the command runs" {
    need_perf_events
    "$PAPITREE" --source=perf -e page-faults -I 20 -o log -- \
        timeout 60 sh -c 'until grep -qs total log; do sleep 0.05; done'
    contains "$(<log)" ": exit 0"
}

@test "waiting for a FIFO's reader ends at Ctrl-C, sparing the other outputs, and at SIGTERM" {
    mkfifo fifo
    local waiting=("$PAPITREE" --source=none --json run.json --csv fifo -o text -- true)
    env --default-signal "${waiting[@]}" 2>err 3>&- &
    eventually test -e run.json
    kill -INT $!
    wait $! || echo "exit $?" >>err
    equal "$(<err)" $'papitree: cannot write fifo: nothing reads it, and papitree was told to end\nexit 125'
    contains "$(<text)" "true: exit 0"

    rm run.json
    env --default-signal "${waiting[@]}" 3>&- &
    eventually test -e run.json
    kill -TERM $!
    wait $! || echo "exit $?" >err
    equal "$(<err)" "exit 143"
}
