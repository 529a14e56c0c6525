# No output holds up the command or a signal, however long its reader stalls.
# shellcheck disable=SC2016
load helpers

# The FIFO `stalled` is full, and its reader is descriptor 8, which nothing reads yet.
stall() {
    mkfifo stalled
    exec 8<>stalled
    yes '' | dd of=stalled bs=4096 iflag=fullblock oflag=nonblock status=none 2>/dev/null || true
}

# Reads the FIFO into `out` until papitree has closed it.
resume() {
    exec 9<stalled 8<&-
    cat <&9 >out
}

# Each sleep needs papitree to serve its fork, exec and exit.
WORK='for i in 1 2 3 4 5; do sleep 0.02; done; touch finished'

in_background() {
    env --default-signal "$PAPITREE" "$@" 3>&- 8<&- &
}

ends_with() {
    local status=0
    eventually is_gone $!
    wait $! || status=$?
    equal "$status" "$1"
}

is_gone() {
    [[ $(state_of "$1") == '' || $(state_of "$1") == Z ]]
}

@test "the command runs to its end while the reader of -o stalls, and no interval is lost" {
    stall
    in_background --source=none -I 10 -o stalled --json run.json -- sh -c "$WORK" 2>err
    eventually test -e run.json
    resume
    ends_with 0
    equal "$(grep -cE ' s +total ' out)" "$(field '.intervals | length')"
    contains "$(<out)" ": exit 0"
    equal "$(<err)" ""
}

@test "the command runs to its end before the FIFO of -o has a reader" {
    mkfifo unopened
    in_background --source=none -I 10 -o unopened -- sh -c "$WORK"
    eventually test -e finished
    contains "$(<unopened)" ": exit 0"
    ends_with 0
}

@test "SIGTERM ends the command and papitree while the reader stalls, and the run is saved" {
    stall
    in_background --source=none -I 10 -o stalled --json run.json -- sh -c "$WORK; exec sleep 60" 2>err
    eventually test -e finished
    kill -TERM $!
    ends_with 143
    equal "$(field .exit.signal)" 15
    equal "$(<err)" "papitree: cannot write stalled: nothing reads it, and papitree was told to end"
}

@test "a stalled stderr holds up neither a notice, a snapshot nor an interval" {
    stall
    sleep 60 3>&- 8<&- &
    local target=$!
    in_background --source=none -I 10 --json run.json -p "$target" 2>stalled
    eventually eval '[[ $(tracer_of "$target") == "$!" ]]'
    kill -USR1 $!
    kill "$target"
    eventually test -e run.json
    resume
    ends_with 0
    equal "$(grep -m1 . out)" "papitree: counting; press Ctrl-C to stop and see the report"
}

@test "a terminal that was stopped with Ctrl-S doesn't hold up the command" {
    need_program script
    mkfifo keys
    exec 8<>keys
    SHELL=$BASH script -qec "until [ -e go ]; do sleep 0.02; done
        '$PAPITREE' --source=none -I 10 -- sh -c '$WORK'" /dev/null <keys >out 3>&- &
    printf '\023' >&8
    sleep 0.2
    touch go
    eventually test -e finished
    lacks "$(<out)" ": exit 0"
    printf '\021' >&8
    ends_with 0
    contains "$(<out)" ": exit 0"
}

@test "past 4 MiB of waiting output the rest is dropped, and counted" {
    stall
    # Each snapshot shows 100 command lines of 4,000 bytes, so eleven fill the queue.
    in_background --source=none -q --full-args --json run.json -- sh -c '
        long=$(printf %04000d 0)
        for i in $(seq 100); do /bin/true "$long"; done
        for i in $(seq 30); do kill -USR1 $PPID; sleep 0.01; done' 2>stalled
    eventually test -e run.json
    resume
    ends_with 0
    between 4194304 "$(wc -c <out)" 5000000
    equal "$(grep -c 'still running, ' out)" 11
    [[ $(tail -n1 out) =~ ^papitree:\ dropped\ ([0-9]+)\ snapshots\ while\ 4\ MiB ]]
    between 1 "${BASH_REMATCH[1]}" 19
}

@test "a full disk under -I is reported once, while the command goes on" {
    run -125 bash -c '"$0" --source=none -I 10 -o /dev/full -- \
        timeout 60 sh -c "until grep -q space err; do sleep 0.02; done" 2>err' "$PAPITREE"
    equal "$(<err)" "papitree: cannot write /dev/full: No space left on device"
}
