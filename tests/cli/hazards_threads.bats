#!/usr/bin/env bats
# shellcheck disable=SC2154
load hazards

@test "threads are summed into their process" {
    answers '1 1 40 0' '' threads 40
    holds '.processes[-1] | . as $p | .own | to_entries |
        all(.key as $event | .value == ($p.threads | map(.own[$event]) | add))'
}

@test "a thread that execs takes over its process" {
    answers '1 2 2 7' '' thread-exec
    holds '.processes[-1] | . as $p | .own | to_entries |
        all(.key as $event | .value >= ($p.execs | map(.own[$event]) | add))'
}

@test "a process outlives its leader" {
    answers '2 1 1 7' '' leader-exit
}

@test "a thread's child belongs to the thread's process" {
    PARENTS='[0]' answers '2 1 1 0' '' thread-fork
}

check_exit_race() {
    read -r processes execs threads <<<"$shape"
    equal "$processes $execs $status" '11 1 0'
    between 20 "$threads" 2020
}

@test "racy: threads killed as they are born never become processes" {
    each_way check_exit_race exit-race 10
}
