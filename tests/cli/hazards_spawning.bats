#!/usr/bin/env bats
# shellcheck disable=SC2154
load hazards

@test "the exit status passes through" {
    answers '1 1 0 42' '' exit 42
}

@test "every child of a fan-out is found, whichever is reported first" {
    answers '51 1 0 0' '' fanout 50
}

@test "a chain of forks is a chain of rows" {
    PARENTS=$(jq -nc '[range(30)]') answers '31 1 0 7' '' chain 30
}

@test "processes that are all alive at once are all counted" {
    answers '41 1 0 0' '' alive 40
}

@test "only successful execs are recorded, all in one row" {
    answers '1 6 0 7' '' reexec 5
}

@test "vfork doesn't deadlock" {
    PARENTS='[0,0]' answers '3 2 0 0' '' vfork
}

@test "posix_spawn's child is found" {
    answers '2 2 0 0' '' spawn
}

@test "a child whose exec fails keeps its parent's name" {
    answers '2 1 0 0' '' spawn-fail
    holds '.processes[-1].argv == .processes[-2].argv'
}

@test "clone3's child is found, where there is a clone3: the simulator has none" {
    SOURCES='perf papi' answers '2 1 0 0' '' clone3
}

@test "a clone without an exit signal is a process, not a thread" {
    answers '2 1 0 0' '' clone-nosig
}

@test "a child hangs under its creator, not under the parent that it was given" {
    PARENTS='[0,1]' answers '3 1 0 0' '' clone-parent
}

@test "a CLONE_UNTRACED child runs, unseen" {
    answers '1 1 0 0' '' clone-untraced
}

@test "pids in another namespace don't confuse the tree" {
    PARENTS='[0,1]' answers '3 1 0 0' 'init=1 child=2' pidns
}

@test "a pid that is used again gets a new row" {
    unshare -Urpf --mount-proc true || skip "user namespaces are not available"
    for source in $(SOURCES='perf papi' sources); do
        use_source "$source"
        for shell in exec ''; do
            unshare -Urpf --mount-proc "${tracer[@]}" -- \
                sh -c "$shell $HAZARDS pid-reuse 20; exit \$?"
            equal "$(field '.processes[-21:] | map(.pid) | unique | length')" 1
            equal "$(field '.processes[-21:] | map(.parent) | unique')" "$(field '[.processes[-22].id]')"
        done
    done
}
