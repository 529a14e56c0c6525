#!/usr/bin/env bats
# The short form of `scripts/soak hunt`.
load ../cli/helpers

setup() {
    need_translator
    cd "$BATS_TEST_TMPDIR" || return
}

@test "signals, ways out and a slowed or killed papitree change nothing that a program prints" {
    run -0 "$BATS_TEST_DIRNAME/hunt" 1 60
    equal "${lines[-1]}" '60 passed, 0 failed'
}

@test "each of the hunt's ways out really takes a process out of the simulator" {
    local way
    for way in gs seccomp mlockall limit proc-mem far-return shadow-stack rseq overlap untraced; do
        "$PAPITREE" -q --source=sim --json run.json -- env LD_PRELOAD="$BUILD/tests/soak/disturb.so" \
            DISTURB="1 $way 500 1 0 0" sleep 0.2
        contains "$way: $(field '.notices[]')" 'sleep left the simulator'
    done
}
