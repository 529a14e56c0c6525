#!/usr/bin/env bats
# shellcheck disable=SC2154
load hazards

@test "racy: children killed before their first stop keep their rows" {
    answers '41 1 0 0' '' kill-child 40
    equal "$(field '.processes[-40:] | map(.exit.signal) | unique')" '[9]'
}

check_kill_parent() {
    equal "$status" 0
    equal "processes=${shape%% *}" "$output"
}

@test "racy: children of a parent killed in mid-fork are all found" {
    each_way check_kill_parent kill-parent 20
}

@test "racy: --wait-all follows a daemon to its end, and returns the command's status" {
    PARENTS='[0,1,2]' answers '4 2 0 3' 'args=1 bytes=6' daemon 30
}

@test "papitree dies of the signal that killed the command" {
    need_program perl
    # shellcheck disable=SC2016
    run perl -e 'system @ARGV; print $? & 255' "$PAPITREE" --source=none -q -- "$HAZARDS" segv
    equal "$output" 11 # the signal, without the bit for a core dump
}

check_segv() {
    equal "$shape $status" '2 1 0 139'
    equal "$(field ".processes[$shells:] | map(.exit.signal)")" '[11,11]'
}

@test "a fatal signal is recorded in each row that it ended" {
    each_way check_segv segv
}
