#!/usr/bin/env bats
# shellcheck disable=SC2154
load hazards

@test "a stopped child stays stopped until it is continued" {
    answers '2 1 0 0' 'stopped=1 frozen=1 resumed=1' stop-cont
}

@test "racy: queued signals arrive, in order and with their values" {
    answers '2 1 0 0' 'received=100 in_order=100' rt-signals 100
}

@test "the program's own SIGTRAPs reach it" {
    answers '1 1 0 0' 'traps=2' sigtrap
}

# These three differences are unavoidable, and docs/behaviour.md lists them.

check_eintr() {
    equal "$shape" '7 1 0'
    between 0 "$status" 4
    equal "$(grep -c '^EINTR' <<<"$output")" "$status"
    lacks "$output" nanosleep
}

@test "an ignored signal interrupts only calls that the kernel never restarts" {
    each_way check_eintr eintr
}

check_short_write() {
    equal "$shape $status" '2 1 0 0'
    between 1 "${output#wrote=}" 4194304
}

@test "an ignored signal may cut a pipe write short, but not fail it" {
    each_way check_short_write short-write
}

@test "a traced program can't be traced again, unless it is released" {
    answers '2 1 0 1' 'traceme: Operation not permitted' ptrace
    run -0 traced none --release hazards -- "$HAZARDS" ptrace
    equal "$output" 'traceme: ok'
}
