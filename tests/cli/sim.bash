# For the tests of the simulator.
export CASES=$WORKLOADS/sim_cases

setup() {
    need_sim
    cd "$BATS_TEST_TMPDIR" || return
}

# sim [OPTION]... -- COMMAND...: saves run.json. SIMULATOR may name another papitree.
sim() {
    "${SIMULATOR:-$PAPITREE}" --source=sim -q --json run.json "$@"
}

# as_native COMMAND...: the command prints the same when every process of it is simulated
as_native() {
    local native
    native=$("$@")
    equal "$(sim -- "$@")" "$native"
    holds 'all(.processes[]; .flags == [] and .own.instructions > 0)'
}

# runs_natively PROCESS_ID REASON: that row says so, and a notice says why
runs_natively() {
    holds ".processes[$1].flags | index(\"not-simulated\") != null"
    contains "$(field '.notices[]')" "$2"
}
