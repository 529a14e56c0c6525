# Counting by CPU, with two of them. QEMU runs them in turns of up to 100 ms, so nothing here happens
# on time, and a CPU whose turn ends in user mode is charged for the other's whole turn. So spin-on
# lets the other fall idle first, and counts are then only a little high.
load guest

setup_file() {
    guest_boot 2 tests/emulated/spin{,-on}
}

teardown() {
    [[ -n ${GUEST_UNAVAILABLE:-} ]] || guest sh -c 'echo 1 >/sys/devices/system/cpu/cpu1/online'
}

SPIN=200000004

# about_spins COUNT N: the count is that of N runs of spin
about_spins() {
    between $(($2 * SPIN)) "$1" $(($2 * SPIN * 104 / 100))
}

about_idle() {
    between 0 "$1" $((SPIN / 50))
}

# system SOURCE ARG...
system() {
    guest papitree --json run.json --source="$1" -e instructions,cycles -a "${@:2}"
    equal "$(field .source)" "$1"
}

@test "-a sums every CPU for as long as the command runs" {
    local source
    for source in papi perf; do
        run -0 system $source -- sh -c 'spin-on 0; spin-on 1'
        about_spins "$(field .totals.instructions)" 2
        near "$(field '.totals.cycles / .totals.instructions')" 2 1
        contains "$output" IPC
        contains "$output" 0.50
    done
}

@test "-a counts a process that is not the command's" {
    local source
    for source in papi perf; do
        guest sh -c "mkfifo go done; (cat go; spin-on 1; : >done) &
            papitree -q --json run.json --source=$source -e instructions -a -- sh -c ': >go; cat done'
            rm go done"
        about_spins "$(field .totals.instructions)" 1
    done
}

@test "-a passes on the command's exit status" {
    run -7 guest papitree -a -e instructions -- sh -c 'exit 7'
}

@test "-a --per-cpu puts the work on the CPU that did it" {
    local source cpu
    for source in papi perf; do
        for cpu in 0 1; do
            system $source -q --per-cpu -- spin-on $cpu
            equal "$(field '[.cpus[].cpu]')" '[0,1]'
            about_spins "$(field ".cpus[$cpu].totals.instructions")" 1
            about_idle "$(field ".cpus[1 - $cpu].totals.instructions")"
            holds '([.cpus[].totals.instructions] | add) == .totals.instructions'
        done
    done
}

@test "-a -I gives intervals that add up to the total, for each CPU too" {
    local source
    for source in papi perf; do
        system $source -q --per-cpu -I 100 -- sh -c 'spin-on 1; sleep 0.5'
        about_spins "$(field .cpus[1].totals.instructions)" 1
        holds '.intervals | length >= 3'
        holds '([.intervals[].totals.instructions] | add) == .totals.instructions'
        holds '([.intervals[].cpus[1].totals.instructions] | add) == .cpus[1].totals.instructions'
    done
}

@test "-a without a command counts until SIGINT, and then reports" {
    local source
    for source in papi perf; do
        # The shell becomes papitree, since a background job would ignore SIGINT. The first interval
        # shows that counting has begun.
        guest taskset 1 sh -c "(until [ -s report ]; do sleep 0.1; done; spin; kill -INT \$\$) &
            exec papitree --json run.json --source=$source -e instructions -a -I 100 2>report"
        about_spins "$(field .totals.instructions)" 1
        equal "$(field '[.command, .processes]')" '[[],[]]'
        contains "$(<report)" "Counted by"
    done
}

@test "an offline CPU is left out, and the report says so" {
    local source
    guest sh -c 'echo 0 >/sys/devices/system/cpu/cpu1/online'
    for source in papi perf; do
        run -0 system $source --per-cpu -- spin
        equal "$(field '[.cpus[].cpu]')" '[0]'
        about_spins "$(field .totals.instructions)" 1
        contains "$output" offline
    done
}

@test "a CPU that goes offline during the run keeps what it counted, marked as partial" {
    local source events
    for source in papi perf; do
        for events in instructions instructions,cycles; do
            guest papitree -q --json run.json --source=$source -e $events -a --per-cpu -I 100 -- sh -c '
                cpu=/sys/devices/system/cpu/cpu1/online
                spin-on 1; sleep 0.3; echo 0 >$cpu; echo 1 >$cpu; spin-on 1'
            about_spins "$(field .cpus[1].totals.instructions)" 1
            equal "$(field '.cpus[1].status.instructions | [.state, .reason]')" \
                '["partial","the CPU went offline"]'
        done
    done
}

@test "-a without privilege is refused before the command runs, with the setting that allows it" {
    local source
    for source in auto papi perf; do
        run -125 guest_user papitree --source=$source -e instructions -a -- touch ran
        contains "$output" "perf_event_paranoid is 2"
        contains "$output" root
        [[ ! -e ran ]]
    done
    guest sysctl -qw kernel.perf_event_paranoid=0
    for source in papi perf; do
        guest_user papitree -q --json run.json --source=$source -e instructions -a -- spin-on 1
        about_spins "$(field .totals.instructions)" 1
    done
}

@test "--per-cpu splits a user's tree by where it ran" {
    local source
    for source in auto perf; do
        guest_user papitree -q --json run.json --source=$source -e instructions --per-cpu -- \
            sh -c 'spin-on 0; spin-on 1; spin-on 1'
        about_spins "$(field .cpus[0].totals.instructions)" 1
        about_spins "$(field .cpus[1].totals.instructions)" 2
        holds '([.cpus[].totals.instructions] | add) == .totals.instructions'
        holds '.status.instructions == null'
    done
}

@test "under taskset, --per-cpu has everything on that CPU" {
    guest_user taskset 2 papitree -q --json run.json -e instructions --per-cpu -- spin
    equal "$(field .cpus[0].totals.instructions)" 0
    about_spins "$(field .cpus[1].totals.instructions)" 1
}
