# libpapitree where it needs the whole machine. `spin` is 200,000,004 instructions.
load guest

setup_file() {
    guest_boot 2 examples/system-ipc tests/library/host tests/emulated/spin{,-on}
}

# has_spins N: the report on stdin has the instructions of N spins, and not of one more. The
# emulator's two CPUs take turns of up to a third of a spin, and one that is set aside in user mode
# counts the other's turn too. spin-on makes that rare, and the bound has room for two.
has_spins() {
    local spin=200000004
    between "$1 * $spin * 0.97" "$(awk '/^instructions exact/ { print $3 }')" "($1 + 0.75) * $spin"
}

@test "the example gives the system's IPC, which the emulator makes one half" {
    # The emulator counts an idle CPU's cycles, so something must run throughout.
    run -0 guest sh -c 'until [ -e done ]; do taskset 2 spin; done & taskset 1 system-ipc; : >done; wait'
    contains "$output" "IPC "
    between 0.45 "${output#IPC }" 0.55
}

@test "a system meter sums the CPUs" {
    guest env COMMAND='spin-on 0; spin-on 1' host machine instructions | has_spins 2
}

@test "a CPU's meter has all that ran there, and nothing that ran elsewhere" {
    guest taskset 1 env CPU=1 COMMAND='spin-on 1' host machine instructions | has_spins 1
    guest taskset 1 env CPU=0 COMMAND='spin-on 1' host machine instructions | has_spins 0
}

@test "an offline CPU is left out of a system meter, and refused by itself" {
    run -0 guest sh -c 'echo 0 >/sys/devices/system/cpu/cpu1/online
        COMMAND=spin host machine instructions
        CPU=1 host machine 2>&1
        echo 1 >/sys/devices/system/cpu/cpu1/online'
    has_spins 1 <<<"$output"
    contains "$output" "CPU 1 is offline or does not exist"
}

@test "a CPU that goes offline under a system meter makes its figures partial" {
    run -0 guest sh -c 'online=/sys/devices/system/cpu/cpu1/online
        COMMAND="echo 0 >$online" host machine instructions,cycles
        echo 1 >$online'
    grep -E '^ipc partial [0-9.e-]+ coverage nan: the CPU went offline$' <<<"$output"
}

@test "without privilege, a system meter names the setting that forbids it" {
    run -1 guest_user system-ipc
    contains "$output" perf_event_paranoid
}

@test "as root with tracepoints loaded, 1,000 opens in eight threads succeed" {
    guest mount -t debugfs debugfs /sys/kernel/debug
    # Some builds of libpfm4 load the tracepoints too, and this shows that they have.
    if grep -q debugfs "$GUEST_SYSROOT/usr/lib/aarch64-linux-gnu/libpfm.so.4"; then
        run -0 guest host everything perf::sched:sched_switch
    fi
    run -0 guest host threads page-faults,sched:sched_switch
    equal "$output" "0 descriptors left open"
    run -0 guest host papi page-faults,sched:sched_switch
    equal "${#lines[@]}" 3
}
