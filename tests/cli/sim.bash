# For the tests of the simulator.
export CASES=$WORKLOADS/sim_cases
export KERNELS=$WORKLOADS/kernels

has_valgrind_engine() {
    compgen -G "$BUILD/libexec/papitree/sim-*-linux" >/dev/null
}

need_valgrind_engine() {
    has_valgrind_engine || skip "built without Valgrind's files"
}

# The engines that this build should have.
engines() {
    ! has_translator || echo translator
    ! has_valgrind_engine || echo valgrind
}

setup() {
    [[ $(engines) ]] || skip 'built without a simulator'
    cd "$BATS_TEST_TMPDIR" || return
}

# sim [OPTION]... -- COMMAND...: saves run.json. ENGINE may name an engine, and SIMULATOR another
# papitree.
sim() {
    "${SIMULATOR:-$PAPITREE}" --source=sim ${ENGINE:+"--sim-engine=$ENGINE"} -q --json run.json "$@"
}

teardown() {
    [[ -z ${ENGINE-} ]] || echo "the engine was $ENGINE"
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
