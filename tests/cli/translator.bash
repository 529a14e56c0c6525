# For the tests of the translator.
export ENGINE=translator
export FAITHFUL=$WORKLOADS/faithful

setup() {
    [[ $(uname -m) == x86_64 ]] || skip 'the translator is for x86-64'
    cd "$BATS_TEST_TMPDIR" || return
    ulimit -Sc 0
}

# same_as_native COMMAND...: it prints the same, and ends the same way, when it is simulated
same_as_native() {
    local native simulated
    native=$("$@" && echo "status 0" || echo "status $?")
    simulated=$(sim -- "$@" && echo "status 0" || echo "status $?")
    equal "${*: -1}: $simulated" "${*: -1}: $native"
    lacks "$native" 'status 99'
}

# same_when_light COMMAND...: the same in the light translation, which is all that a paused run uses
same_when_light() {
    equal "light ${*: -1}: $(sim --paused -- "$@" && echo "status 0" || echo "status $?")" \
        "light ${*: -1}: $("$@" && echo "status 0" || echo "status $?")"
    lacks "$(jq -c .notices run.json)" 'left the simulator'
}

all_simulated() {
    holds 'all(.processes[]; (.flags | index("not-simulated") | not) and .own.instructions > 0)'
}

# probes_match SUBJECT
probes_match() {
    local probe probes
    probes=$("$FAITHFUL" "$1")
    for probe in $probes; do
        same_as_native "$FAITHFUL" "$probe"
        all_simulated
        same_when_light "$FAITHFUL" "$probe"
    done
}
