#!/usr/bin/env bats
# The parts of the simulator, and of replacing an image, that have code of their own for arm64.
load guest

setup_file() {
    guest_boot 1 tests/workloads/sim_cases tests/workloads/crashes
}

sim() {
    guest papitree --source=sim -q --json run.json "$@"
}

@test "a simulated sweep misses each line of a level that it outgrows, on arm64" {
    sim --sim-cache L1=12K:3,L2=160K:10 -- sim_cases sweep-then-fork 128 100
    near "$(field '.processes[1].own["l1d-misses"]')" 204800 1
    between 0 "$(field '.processes[1].own["l2-misses"]')" 500
}

@test "simulated programs rewrite code and resume after faults, on arm64" {
    equal "$(sim -- sh -c 'sim_cases rewrite 5; sim_cases resume')" '100 5 6 5 6 5 6 1 7'
}

@test "a simulated stack overflow shows the recursion, on arm64" {
    run -139 guest papitree --source=sim -- crashes overflow
    contains "$output" ' times'
}

@test "if the simulator cannot be started, the program runs natively, on arm64" {
    # shellcheck disable=SC2016
    guest sh -c 'mkdir -p libexec/papitree && cp "$(which papitree)" . &&
        : >libexec/papitree/sim-arm64-linux && chmod +x libexec/papitree/* &&
        ./papitree --source=sim -q --json run.json -- sim_cases resume >out; rm -r papitree libexec'
    equal "$(<out)" '1 7'
    contains "$(field '.notices[]')" 'Exec format error'
}
